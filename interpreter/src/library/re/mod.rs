//! `re`.
//!
//! Patterns and matches never change and hold only text, so the label of a reference to one covers all of it.

mod class;
mod found;
mod matcher;
mod parse;
mod pattern;
mod program;
mod replace;
mod scan;
mod source;

pub use found::MATCH;
pub use pattern::PATTERN;

use super::exceptions::{EXCEPTION, exception};
use crate::error::{Res, raise};
use crate::value::{Args, Module, Native, Str, Type, Value};
use crate::vm::Vm;
use matcher::Mode;
use pattern::{Pattern, compile};
use scan::Scan;
use std::rc::Rc;

const IGNORECASE: u32 = 2;
const MULTILINE: u32 = 8;
const DOTALL: u32 = 16;
const UNICODE: u32 = 32;
const VERBOSE: u32 = 64;
const ASCII: u32 = 256;

macro_rules! flags {
    ($($short:literal $flag:ident),*) => {
        &[
            ("NOFLAG", |_| Ok(0i64.into())),
            $(($short, |_| Ok(i64::from($flag).into())), (stringify!($flag), |_| Ok(i64::from($flag).into())),)*
        ]
    };
}

pub static ERROR: Type = exception("error", &EXCEPTION);

pub static MODULE: Module = Module {
    functions: &[
        Native::measures("search", "pattern string flags?", |vm, args| scan(vm, args, 1, 2)?.first(vm, Mode::Search)),
        Native::measures("match", "pattern string flags?", |vm, args| scan(vm, args, 1, 2)?.first(vm, Mode::Match)),
        Native::measures("findall", "pattern string flags?", |vm, args| scan(vm, args, 1, 2)?.find_all(vm)),
        Native::measures("sub", "pattern repl string count? flags?", |vm, args| {
            let scan = scan(vm, args, 2, 4)?;
            replace::sub(vm, scan, args)
        }),
        Native::measures("compile", "pattern flags?", |vm, args| {
            compile(vm, &args[0], args.optional(1)).map(|regex| vm.object(Pattern(regex)))
        }),
        Native::measures("fullmatch", "pattern string flags?", |vm, args| {
            scan(vm, args, 1, 2)?.first(vm, Mode::FullMatch)
        }),
        Native::measures("finditer", "pattern string flags?", |vm, args| Ok(scan(vm, args, 1, 2)?.iterate(vm))),
        Native::measures("split", "pattern string maxsplit? flags?", |vm, args| scan(vm, args, 1, 3)?.split(vm, args)),
        Native::measures("subn", "pattern repl string count? flags?", |vm, args| {
            let scan = scan(vm, args, 2, 4)?;
            replace::subn(vm, scan, args)
        }),
        Native::computes("escape", "pattern", escape),
    ],
    types: &[&PATTERN, &MATCH, &ERROR],
    constants: flags!("I" IGNORECASE, "M" MULTILINE, "S" DOTALL, "U" UNICODE, "X" VERBOSE, "A" ASCII),
    ..Module::named("re")
};

/// A scan by the first argument, given the positions of the string and the flags.
fn scan(vm: &mut Vm, args: Args, string: usize, flags: usize) -> Res<Scan> {
    let regex = compile(vm, &args[0], args.optional(flags))?;
    Scan::new(vm, regex, &args[string], Args::default())
}

/// A string, or bytes as a string with a character for each.
#[derive(Clone)]
struct Text {
    letters: Rc<Str>,
    is_bytes: bool,
}

impl Text {
    #[inline]
    fn of(vm: &mut Vm, value: &Value) -> Res<Text> {
        match vm.primitive(value) {
            Value::Str(_, letters) => Ok(Text { letters: letters.clone(), is_bytes: false }),
            Value::Bytes(_, bytes) => {
                vm.reserve(2 * bytes.len())?;
                Ok(Text {
                    letters: Str::new(bytes.iter().copied().map(char::from).collect::<String>()),
                    is_bytes: true,
                })
            }
            other => raise!(TYPE_ERROR, "expected string or bytes-like object, got '{}'", other.type_name()),
        }
    }

    /// `letters` as a value of the same type as this.
    #[inline]
    fn alike(&self, letters: &str) -> Value {
        if self.is_bytes { Value::bytes(letters.chars().map(|letter| letter as u8).collect()) } else { letters.into() }
    }

    fn value(&self) -> Value {
        if self.is_bytes { self.alike(&self.letters) } else { self.letters.clone().into() }
    }
}

fn escape(vm: &mut Vm, args: Args) -> Res {
    let (text, mut out) = (Text::of(vm, &args[0])?, String::new());
    vm.reserve(2 * text.letters.len())?;
    for letter in text.letters.chars() {
        out.extend("()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(letter).then_some('\\'));
        out.push(letter);
    }
    Ok(text.alike(&out))
}
