//! `json`.

mod read;
mod write;

use super::exceptions::{VALUE_ERROR, exception};
use super::io::write_to;
use super::text::codec::{Codec, Encoding};
use crate::error::{Res, raise};
use crate::value::{Args, Module, Native, Str, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use read::Reader;

macro_rules! reading {
    ($positional:literal) => {
        concat!($positional, " ; object_hook? object_pairs_hook? parse_float? parse_int? parse_constant? strict?")
    };
}

macro_rules! writing {
    ($positional:literal) => {
        concat!(
            $positional,
            " ; indent? sort_keys? default? ensure_ascii? separators? skipkeys? allow_nan? check_circular?"
        )
    };
}

pub static MODULE: Module = Module {
    functions: &[
        Native::measures("dumps", writing!("obj"), |vm, args| write::dumps(vm, args).map(Value::from)),
        Native::computes("loads", reading!("s"), |vm, args| read_document(vm, &args[0], args)),
        Native::selects("dump", writing!("=obj fp"), |vm, args| vm.call_with_first(&(&DUMP).into(), &args[1], args)),
        Native::computes("load", reading!("fp"), |vm, args| {
            let read = vm.get_attribute(&args[0], &Str::new("read"))?;
            vm.call(&read, &[]).and_then(|document| read_document(vm, &document, args))
        }),
    ],
    types: &[&DECODE_ERROR],
    constants: &[("decoder", |_| Ok(Value::Module(Label::CLEAN, &DECODER)))],
    ..Module::named("json")
};

/// Takes the file first, so that the write is noted before the value is looked at.
static DUMP: Native = Native::computes("dump", "file obj fp **", |vm, args| {
    let text = write::dumps(vm, args.skip(1))?;
    write_to(vm, &args[0], text).map(|_| Value::NONE)
})
.mutating();

pub static DECODER: Module = Module { types: &[&DECODE_ERROR], ..Module::named("json.decoder") };

pub static DECODE_ERROR: Type = Type {
    methods: &[Native::computes("__init__", "self msg doc pos", |vm, args| {
        let (message, document, index) = (vm.str(&args[1])?, vm.text(&args[2])?, vm.int(&args[3])?);
        for (name, value) in error_fields(&message, document, index.max(0) as usize) {
            let value = vm.computed(value);
            vm.store_attribute(&args[0], &Str::new(name), Some(value))?;
        }
        Ok(Value::NONE)
    })
    .mutating()],
    ..exception("JSONDecodeError", &VALUE_ERROR)
};

/// The attributes of an error at the character `index`.
fn error_fields(message: &str, document: &str, index: usize) -> [(&'static str, Value); 6] {
    let (mut line, mut line_start) = (1usize, 0);
    for (at, _) in document.chars().take(index).enumerate().filter(|(_, letter)| *letter == '\n') {
        (line, line_start) = (line + 1, at + 1);
    }
    let column = index - line_start + 1;
    [
        ("args", Value::tuple(vec![format!("{message}: line {line} column {column} (char {index})").into()])),
        ("msg", message.into()),
        ("doc", document.into()),
        ("pos", index.into()),
        ("lineno", line.into()),
        ("colno", column.into()),
    ]
}

/// `json.loads(text)`.
pub fn loads(vm: &mut Vm, text: &str) -> Res {
    Reader::new(vm, text, Args::default())?.document(vm)
}

fn read_document(vm: &mut Vm, document: &Value, options: Args) -> Res {
    match vm.primitive(document) {
        Value::Str(_, text) => Reader::new(vm, text, options)?.document(vm),
        Value::Bytes(_, bytes) => {
            let encoding = match ***bytes {
                [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [_, 0, ..] => Encoding::Utf16 { marked: true, big_endian: false },
                [0, _, ..] => Encoding::Utf16 { marked: false, big_endian: true },
                _ => Encoding::Utf8 { marked: true },
            };
            let text = Codec { encoding, errors: "strict" }.decode(vm, bytes)?;
            Reader::new(vm, &text, options)?.document(vm)
        }
        other => raise!(TYPE_ERROR, "the JSON object must be str, bytes or bytearray, not {}", other.type_name()),
    }
}
