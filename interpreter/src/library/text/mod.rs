//! `str` and `bytes`.

mod bytes;
mod case;
pub mod classes;
pub mod codec;
mod edit;
mod search;
pub mod split;

pub use bytes::{BYTES, bytes_of, hex_digits};
pub use edit::expand_tabs;

use super::format::{self, template};
use crate::error::{Res, raise};
use crate::library::quick;
use crate::value::{Args, Module, Native, Type, Value};
use crate::vm::Vm;
use search::Side::{Left, Right};

/// Methods that may read only a little of a long string are `measures`, and pay for what they read.
pub static STR: Type = Type {
    new: Some(Native::computes("str", "object? encoding? errors?", new).with_quick(quick::str)),
    methods: &[
        Native::computes("split", "self sep? maxsplit?", |vm, args| split::split(vm, args, Left))
            .with_quick(quick::split),
        Native::computes("lower", "self", case::lower).with_quick(quick::lower),
        Native::computes("strip", "self chars?", |vm, args| split::strip(vm, args, true, true))
            .with_quick(quick::strip),
        Native::measures("join", "self iterable", edit::join),
        Native::measures("startswith", "self prefix start? end?", |vm, args| search::has_affix(vm, args, Left))
            .with_quick(quick::starts_with),
        Native::measures("endswith", "self suffix start? end?", |vm, args| search::has_affix(vm, args, Right))
            .with_quick(quick::ends_with),
        Native::computes("upper", "self", case::upper).with_quick(quick::upper),
        Native::computes("replace", "self old new count?", edit::replace),
        Native::measures("find", "self sub start? end?", |vm, args| search::find(vm, args, Left)),
        Native::measures("count", "self sub start? end?", search::count),
        Native::computes("format", "self * **", template::format),
        Native::computes("isdigit", "self", |vm, args| all(vm, args, classes::is_digit)).with_quick(quick::is_digit),
        Native::computes("isalpha", "self", |vm, args| all(vm, args, classes::is_alpha)).with_quick(quick::is_alpha),
        Native::computes("isalnum", "self", |vm, args| all(vm, args, classes::is_alphanumeric))
            .with_quick(quick::is_alphanumeric),
        Native::computes("isspace", "self", |vm, args| all(vm, args, classes::is_space)),
        Native::computes("rstrip", "self chars?", |vm, args| split::strip(vm, args, false, true)),
        Native::computes("lstrip", "self chars?", |vm, args| split::strip(vm, args, true, false)),
        Native::computes("splitlines", "self keepends?", split::split_lines),
        Native::computes("partition", "self sep", |vm, args| split::partition(vm, args, Left)),
        Native::computes("rpartition", "self sep", |vm, args| split::partition(vm, args, Right)),
        Native::computes("rsplit", "self sep? maxsplit?", |vm, args| split::split(vm, args, Right)),
        Native::measures("index", "self sub start? end?", |vm, args| search::index(vm, args, Left)),
        Native::measures("rfind", "self sub start? end?", |vm, args| search::find(vm, args, Right)),
        Native::measures("rindex", "self sub start? end?", |vm, args| search::index(vm, args, Right)),
        Native::computes("title", "self", case::title).with_quick(quick::title),
        Native::computes("capitalize", "self", |vm, args| Ok(capitalized(vm.text(&args[0])?).into())),
        Native::computes("casefold", "self", case::casefold),
        Native::computes("swapcase", "self", case::swapcase),
        Native::computes("encode", "self encoding? errors?", codec::encode),
        Native::computes("removeprefix", "self prefix", |vm, args| {
            let text = vm.text(&args[0])?;
            Ok(text.strip_prefix(vm.text(&args[1])?.as_str()).unwrap_or(text).into())
        }),
        Native::computes("removesuffix", "self suffix", |vm, args| {
            let text = vm.text(&args[0])?;
            Ok(text.strip_suffix(vm.text(&args[1])?.as_str()).unwrap_or(text).into())
        }),
        Native::computes("ljust", "self width fillchar?", |vm, args| edit::pad(vm, args, |_, _| 0)),
        Native::computes("rjust", "self width fillchar?", |vm, args| edit::pad(vm, args, |room, _| room)),
        Native::computes("center", "self width fillchar?", |vm, args| {
            edit::pad(vm, args, |room, width| room / 2 + (room & width & 1))
        }),
        Native::computes("zfill", "self width", edit::zfill),
        Native::computes("expandtabs", "self tabsize?", |vm, args| {
            let (text, size) = (vm.text(&args[0])?, args.optional(1).map_or(Ok(8), |size| vm.int(size))?);
            expand_tabs(vm, text, size).map(Value::from)
        }),
        Native::computes("translate", "self table", edit::translate),
        Native::computes("format_map", "self mapping", template::format_map),
        Native::computes("isupper", "self", |vm, args| case::is_all(vm, args, char::is_uppercase)),
        Native::computes("islower", "self", |vm, args| case::is_all(vm, args, char::is_lowercase)),
        Native::computes("istitle", "self", case::is_title),
        Native::computes("isdecimal", "self", |vm, args| all(vm, args, classes::is_decimal)),
        Native::computes("isnumeric", "self", |vm, args| all(vm, args, classes::is_numeric)),
        Native::computes("isascii", "self", |vm, args| Ok(vm.text(&args[0])?.is_ascii().into())),
        Native::computes("isidentifier", "self", |vm, args| Ok(classes::is_identifier(vm.text(&args[0])?).into())),
        Native::computes("isprintable", "self", |vm, args| {
            Ok(vm.text(&args[0])?.chars().all(classes::is_printable).into())
        }),
    ],
    class_methods: &[Native::computes("maketrans", "cls x y? z?", edit::make_table)],
    ..Type::named("str")
};

pub use case::capitalized;

pub static BUILTINS: Module = Module {
    types: &[&STR, &BYTES],
    functions: &[
        Native::computes("ord", "c", ord),
        Native::computes("chr", "i", |vm, args| match character(vm.int(&args[0])?)? {
            Some(letter) => Ok(letter.into()),
            None => raise!(VALUE_ERROR, "chr() arg not in range(0x110000)"),
        }),
        Native::computes("format", "value format_spec?", |vm, args| {
            let spec = args.optional(1).map(|spec| vm.text(spec)).transpose()?;
            format::format_value(vm, &args[0], spec.map_or("", |spec| spec)).map(Value::from)
        }),
    ],
    ..Module::named("builtins")
};

fn new(vm: &mut Vm, args: Args) -> Res {
    match (&args[0], args.values.len()) {
        (Value::Unbound(_), _) => Ok("".into()),
        (text @ Value::Str(..), 1) => Ok(text.clone()),
        (Value::Int(_, number), 1) => Ok(itoa::Buffer::new().format(*number).into()),
        (other, 1) => vm.str(other).map(Value::from),
        (Value::Bytes(..), _) => codec::decode(vm, args),
        (Value::Str(..), _) => raise!(TYPE_ERROR, "decoding str is not supported"),
        (other, _) => raise!(TYPE_ERROR, "decoding to str: need a bytes-like object, {} found", other.type_name()),
    }
}

#[inline]
fn all(vm: &mut Vm, args: Args, test: impl Fn(char) -> bool) -> Res {
    let text = vm.text(&args[0])?;
    Ok((!text.is_empty() && text.chars().all(test)).into())
}

/// The character with this code, unless that is out of range.
pub fn character(code: i64) -> Res<Option<char>> {
    if (0xD800..0xE000).contains(&code) {
        raise!(VALUE_ERROR, "a string cannot hold the lone surrogate U+{code:X}: use the whole character's code");
    }
    Ok(u32::try_from(code).ok().and_then(char::from_u32))
}

/// The only character of `text`, if it has just one.
pub fn only_char(text: &str) -> Option<char> {
    let mut letters = text.chars();
    letters.next().filter(|_| letters.next().is_none())
}

fn ord(vm: &mut Vm, args: Args) -> Res {
    let length = match vm.primitive(&args[0]) {
        Value::Str(_, text) => match only_char(text) {
            Some(letter) => return Ok((letter as i64).into()),
            None => text.char_count(),
        },
        Value::Bytes(_, bytes) => match ***bytes {
            [byte] => return Ok(i64::from(byte).into()),
            _ => bytes.len(),
        },
        other => raise!(TYPE_ERROR, "ord() expected string of length 1, but {} found", other.type_name()),
    };
    raise!(TYPE_ERROR, "ord() expected a character, but string of length {length} found")
}
