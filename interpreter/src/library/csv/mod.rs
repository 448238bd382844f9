//! `csv`.

mod read;
mod write;

pub use read::READER;
pub use write::WRITER;

use super::exceptions::{EXCEPTION, exception};
use super::text::only_char;
use crate::error::{Res, raise};
use crate::value::{Args, Module, Native, Str, Type, Value};
use crate::vm::Vm;
use std::rc::Rc;

macro_rules! with_dialect {
    ($positional:literal) => {
        concat!(
            $positional,
            " dialect? ; delimiter? quotechar? escapechar? doublequote? skipinitialspace? lineterminator? quoting?",
            " strict?"
        )
    };
}
use with_dialect;

static ERROR: Type = exception("Error", &EXCEPTION);

pub static MODULE: Module = Module {
    functions: &[
        Native::measures("reader", with_dialect!("csvfile"), read::reader),
        Native::measures("writer", with_dialect!("csvfile"), write::writer),
    ],
    types: &[&read::DICT_READER, &write::DICT_WRITER, &ERROR],
    constants: &[
        ("QUOTE_MINIMAL", |_| Ok(0i64.into())),
        ("QUOTE_ALL", |_| Ok(1i64.into())),
        ("QUOTE_NONNUMERIC", |_| Ok(2i64.into())),
        ("QUOTE_NONE", |_| Ok(3i64.into())),
    ],
    ..Module::named("csv")
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Minimal,
    All,
    NonNumeric,
    Never,
}

struct Dialect {
    delimiter: char,
    quote: Option<char>,
    escape: Option<char>,
    double_quote: bool,
    skip_space: bool,
    terminator: Rc<Str>,
    quoting: Quoting,
    strict: bool,
}

impl Dialect {
    /// The dialect whose name is `name`, as the keywords change it.
    fn new(vm: &mut Vm, name: Option<&Value>, args: Args) -> Res<Dialect> {
        let (delimiter, terminator, quoting) =
            match name.map(|name| vm.text(name)).transpose()?.map(|name| name.as_str()) {
                None | Some("excel") => (',', "\r\n", Quoting::Minimal),
                Some("excel-tab") => ('\t', "\r\n", Quoting::Minimal),
                Some("unix") => (',', "\n", Quoting::All),
                Some(_) => return Err(ERROR.error("unknown dialect")),
            };
        let letter = |vm: &mut Vm, name, usual| match args.keyword(name) {
            None => Ok(usual),
            Some(Value::None(_)) if name != "delimiter" => Ok(None),
            Some(given) => match only_char(vm.text(given)?) {
                None => raise!(TYPE_ERROR, "\"{name}\" must be a 1-character string"),
                letter => Ok(letter),
            },
        };
        let quote = letter(vm, "quotechar", Some('"'))?;
        let quoting = match (args.keyword("quoting").map(|quoting| vm.int(quoting)).transpose()?, quote) {
            (Some(3), _) | (None, None) => Quoting::Never,
            (None, _) => quoting,
            (Some(0..3), None) => raise!(TYPE_ERROR, "quotechar must be set if quoting enabled"),
            (Some(0), _) => Quoting::Minimal,
            (Some(1), _) => Quoting::All,
            (Some(2), _) => Quoting::NonNumeric,
            _ => raise!(TYPE_ERROR, "bad \"quoting\" value"),
        };
        Ok(Dialect {
            delimiter: letter(vm, "delimiter", None)?.unwrap_or(delimiter),
            quote,
            escape: letter(vm, "escapechar", None)?,
            double_quote: args.keyword("doublequote").map_or(Ok(true), |flag| vm.truth(flag))?,
            skip_space: vm.flag(args.keyword("skipinitialspace"))?,
            terminator: args.keyword("lineterminator").map_or(Ok(Str::new(terminator)), |it| vm.text(it).cloned())?,
            quoting,
            strict: vm.flag(args.keyword("strict"))?,
        })
    }
}
