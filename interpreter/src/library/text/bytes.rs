//! `bytes`.
//!
//! Most of its methods are those of `str`, run on a stand-in string with one character for each byte.

use super::search::Side::{self, Left, Right};
use super::{STR, codec, only_char, search, split};
use crate::error::{Res, raise};
use crate::value::{Args, Native, Type, Value};
use crate::vm::Vm;

/// A private-use block, whose characters have no case and belong to no class, as is so of bytes beyond ASCII.
const STAND_INS: u32 = 0xF700;

macro_rules! methods {
    ([$($own:expr,)*] $($name:literal $signature:literal,)*) => {
        &[$($own,)* $(Native::computes($name, $signature, |vm, args| as_text_method(vm, args, $name)),)*]
    };
}

pub static BYTES: Type = Type {
    new: Some(Native::computes("bytes", "source? encoding? errors?", new)),
    methods: methods! {
        [
            Native::computes("decode", "self encoding? errors?", codec::decode),
            Native::computes("hex", "self sep? bytes_per_sep?", to_hex),
            Native::computes("join", "self iterable", join),
            Native::computes("find", "self sub start? end?", |vm, args| find(vm, args, Left)),
            Native::computes("rfind", "self sub start? end?", |vm, args| find(vm, args, Right)),
            Native::computes("index", "self sub start? end?", |vm, args| found(find(vm, args, Left)?)),
            Native::computes("rindex", "self sub start? end?", |vm, args| found(find(vm, args, Right)?)),
            Native::computes("count", "self sub start? end?", |vm, args| seek(vm, args, search::count)),
            Native::computes("isascii", "self", |_, args| Ok(bytes_of(&args[0])?.is_ascii().into())),
            Native::computes("translate", "self table delete?", translate),
            Native::computes("splitlines", "self keepends?", |vm, args| {
                as_text(vm, args, |vm, args| split::split_lines_at(vm, args, |letter| matches!(letter, '\n' | '\r')))
            }),
        ]
        "split" "self sep? maxsplit?", "rsplit" "self sep? maxsplit?", "partition" "self sep", "rpartition" "self sep",
        "strip" "self chars?", "lstrip" "self chars?", "rstrip" "self chars?", "replace" "self old new count?",
        "startswith" "self prefix start? end?", "endswith" "self suffix start? end?",
        "removeprefix" "self prefix", "removesuffix" "self suffix",
        "lower" "self", "upper" "self", "title" "self", "capitalize" "self", "swapcase" "self",
        "ljust" "self width fillchar?", "rjust" "self width fillchar?", "center" "self width fillchar?",
        "zfill" "self width", "expandtabs" "self tabsize?",
        "isalnum" "self", "isalpha" "self", "isdigit" "self", "isspace" "self",
        "islower" "self", "isupper" "self", "istitle" "self",
    },
    class_methods: &[
        Native::computes("fromhex", "cls string", from_hex),
        Native::computes("maketrans", "cls frm to", make_table),
    ],
    ..Type::named("bytes")
};

/// It does not look at the value's label.
pub fn bytes_of(value: &Value) -> Res<&[u8]> {
    match value {
        Value::Bytes(_, bytes) => Ok(bytes),
        other => raise!(TYPE_ERROR, "a bytes-like object is required, not '{}'", other.type_name()),
    }
}

fn byte_of(vm: &mut Vm, value: &Value, subject: &str) -> Res<u8> {
    match u8::try_from(vm.int(value)?) {
        Ok(byte) => Ok(byte),
        Err(_) => raise!(VALUE_ERROR, "{subject} must be in range(0, 256)"),
    }
}

fn new(vm: &mut Vm, args: Args) -> Res {
    let bytes = match (vm.primitive(&args[0]), args.optional(1)) {
        (Value::Str(..), Some(_)) => return codec::encode(vm, args),
        (Value::Str(..), None) => raise!(TYPE_ERROR, "string argument without an encoding"),
        _ if args.values.len() > 1 => raise!(TYPE_ERROR, "encoding without a string argument"),
        (Value::Unbound(_), _) => Vec::new(),
        (same @ Value::Bytes(..), _) => return Ok(same.clone()),
        (count @ (Value::Int(..) | Value::Bool(..) | Value::Big(..)), _) => {
            let Ok(count) = usize::try_from(vm.int(count)?) else { raise!(VALUE_ERROR, "negative count") };
            vm.reserve(count)?;
            vec![0; count]
        }
        (other @ (Value::None(_) | Value::Float(..)), _) => {
            raise!(TYPE_ERROR, "cannot convert '{}' object to bytes", other.type_name())
        }
        (items, _) => vm.collect(items)?.iter().map(|item| byte_of(vm, item, "bytes")).collect::<Res<_>>()?,
    };
    Ok(Value::bytes(bytes))
}

/// The string that stands in for bytes, or a tuple of them.
fn disguise(vm: &mut Vm, value: &Value) -> Res {
    let letter = |byte: &u8| match byte {
        // Strings take these four for white space, and bytes do not.
        0x1C..=0x1F | 0x80.. => char::from_u32(STAND_INS + u32::from(*byte)).unwrap_or_default(),
        ascii => char::from(*ascii),
    };
    vm.tick()?;
    match vm.primitive(value) {
        Value::Bytes(_, bytes) => {
            vm.reserve(3 * bytes.len())?;
            Ok(bytes.iter().map(letter).collect::<String>().into())
        }
        Value::Str(..) => raise!(TYPE_ERROR, "a bytes-like object is required, not 'str'"),
        Value::Tuple(_, items) => {
            vm.nested(|vm| items.iter().map(|item| disguise(vm, item)).collect::<Res<_>>().map(Value::tuple))
        }
        other => Ok(other.clone()),
    }
}

fn reveal(value: &Value) -> Value {
    match value {
        Value::Str(_, text) => Value::bytes(text.chars().map(|letter| letter as u8).collect()),
        Value::Tuple(_, items) => Value::tuple(items.iter().map(reveal).collect()),
        Value::List(_, list) => {
            list.edit(|items| items.iter_mut().for_each(|item| *item = reveal(item)));
            value.clone()
        }
        other => other.clone(),
    }
}

fn as_text(vm: &mut Vm, args: Args, body: impl FnOnce(&mut Vm, Args) -> Res) -> Res {
    bytes_of(&args[0])?;
    let values: Vec<Value> = args.values.iter().map(|value| disguise(vm, value)).collect::<Res<_>>()?;
    body(vm, Args::of(&values)).map(|result| reveal(&result))
}

fn as_text_method(vm: &mut Vm, args: Args, name: &str) -> Res {
    match STR.method(name) {
        Some(method) => as_text(vm, args, method.body),
        None => raise!(ATTRIBUTE_ERROR, "'bytes' object has no attribute '{name}'"),
    }
}

/// Runs a search, whose needle may be a number.
fn seek(vm: &mut Vm, args: Args, body: impl FnOnce(&mut Vm, Args) -> Res) -> Res {
    let mut values = args.values.to_vec();
    if let Some(needle @ (Value::Int(..) | Value::Bool(..))) = values.get_mut(1) {
        *needle = Value::bytes(vec![byte_of(vm, needle, "byte")?]);
    }
    as_text(vm, Args::of(&values), body)
}

fn find(vm: &mut Vm, args: Args, side: Side) -> Res {
    seek(vm, args, |vm, args| search::find(vm, args, side))
}

fn found(index: Value) -> Res {
    if index.as_small_int() == Some(-1) {
        raise!(VALUE_ERROR, "subsection not found");
    }
    Ok(index)
}

fn join(vm: &mut Vm, args: Args) -> Res {
    let (separator, mut out) = (bytes_of(&args[0])?, Vec::new());
    for (index, item) in vm.collect(&args[1])?.iter().enumerate() {
        let Value::Bytes(_, bytes) = item else {
            raise!(TYPE_ERROR, "sequence item {index}: expected a bytes-like object, {} found", item.type_name())
        };
        vm.grow(out.len(), separator.len() + bytes.len())?;
        out.extend_from_slice(if index > 0 { separator } else { &[] });
        out.extend_from_slice(bytes);
    }
    Ok(Value::bytes(out))
}

pub fn hex_digits(byte: u8) -> [char; 2] {
    [byte >> 4, byte & 15].map(|digit| char::from_digit(digit.into(), 16).unwrap_or_default())
}

fn to_hex(vm: &mut Vm, args: Args) -> Res {
    let (bytes, group) = (bytes_of(&args[0])?, args.optional(2).map_or(Ok(1), |group| vm.int(group))?);
    let separator = match args.optional(1) {
        None => None,
        Some(Value::Bytes(_, separator)) if separator.len() == 1 => separator.first().copied().map(char::from),
        Some(other) => match only_char(vm.text(other)?) {
            None => raise!(VALUE_ERROR, "sep must be length 1."),
            separator => separator,
        },
    };
    if separator.is_some_and(|separator| !separator.is_ascii()) {
        raise!(VALUE_ERROR, "sep must be ASCII.");
    }
    vm.reserve(3 * bytes.len())?;
    let mut out = String::with_capacity(2 * bytes.len());
    for (at, byte) in bytes.iter().enumerate() {
        let counted = if group > 0 { bytes.len() - at } else { at };
        out.extend(separator.filter(|_| at > 0 && counted.is_multiple_of(group.unsigned_abs() as usize)));
        out.extend(hex_digits(*byte));
    }
    Ok(out.into())
}

fn from_hex(vm: &mut Vm, args: Args) -> Res {
    let (mut letters, mut out) = (vm.text(&args[1])?.chars().enumerate(), Vec::new());
    let digit = |at: usize, letter: char| match letter.to_digit(16) {
        Some(digit) => Ok(digit as u8),
        None => raise!(VALUE_ERROR, "non-hexadecimal number found in fromhex() arg at position {at}"),
    };
    while let Some((at, high)) = letters.find(|(_, letter)| !matches!(letter, ' ' | '\t'..='\r')) {
        out.push(digit(at, high)? << 4 | digit(at + 1, letters.next().map_or(' ', |(_, low)| low))?);
    }
    Ok(Value::bytes(out))
}

fn translate(_: &mut Vm, args: Args) -> Res {
    let table = args.given(1).map(bytes_of).transpose()?;
    if table.is_some_and(|table| table.len() != 256) {
        raise!(VALUE_ERROR, "translation table must be 256 characters long");
    }
    let dropped = args.optional(2).map_or(Ok(&[][..]), bytes_of)?;
    let images: Vec<Option<u8>> = (0..=u8::MAX)
        .map(|byte| {
            table.map_or(Some(byte), |table| table.get(usize::from(byte)).copied()).filter(|_| !dropped.contains(&byte))
        })
        .collect();
    Ok(Value::bytes(bytes_of(&args[0])?.iter().filter_map(|byte| *images.get(usize::from(*byte))?).collect()))
}

fn make_table(_: &mut Vm, args: Args) -> Res {
    let (from, to, mut table) = (bytes_of(&args[1])?, bytes_of(&args[2])?, Vec::from_iter(0..=u8::MAX));
    if from.len() != to.len() {
        raise!(VALUE_ERROR, "maketrans arguments must have same length");
    }
    for (from, to) in from.iter().zip(to) {
        table.get_mut(usize::from(*from)).into_iter().for_each(|image| *image = *to);
    }
    Ok(Value::bytes(table))
}
