//! `urllib.parse`, for URLs that are strings. It opens nothing.

mod parts;
mod query;
mod url;

use crate::value::{Module, Native, Value};
use dyepack_taint::Label;

pub static PACKAGE: Module =
    Module { constants: &[("parse", |_| Ok(Value::Module(Label::CLEAN, &PARSE)))], ..Module::named("urllib") };

pub static PARSE: Module = Module {
    functions: &[
        Native::computes("quote", "string safe? encoding? errors?", |vm, args| query::quote(vm, args, false)),
        Native::computes("quote_plus", "string safe? encoding? errors?", |vm, args| query::quote(vm, args, true)),
        Native::computes("unquote", "string encoding? errors?", |vm, args| query::unquote(vm, args, false)),
        Native::computes("unquote_plus", "string encoding? errors?", |vm, args| query::unquote(vm, args, true)),
        Native::computes("urlencode", "query doseq? safe? encoding? errors? quote_via?", query::encode),
        Native::computes(
            "parse_qs",
            "qs keep_blank_values? strict_parsing? ; encoding? errors? separator?",
            query::to_dict,
        ),
        Native::computes(
            "parse_qsl",
            "qs keep_blank_values? strict_parsing? ; encoding? errors? separator?",
            query::to_list,
        ),
        Native::computes("urlparse", "url scheme? allow_fragments?", |vm, args| parts::parse(vm, args, &parts::PARSED)),
        Native::computes("urlsplit", "url scheme? allow_fragments?", |vm, args| parts::parse(vm, args, &parts::SPLIT)),
        Native::computes("urldefrag", "url", parts::defrag),
        Native::computes("urlunparse", "components", |vm, args| parts::assemble(vm, &args[0], &parts::PARSED)),
        Native::computes("urlunsplit", "components", |vm, args| parts::assemble(vm, &args[0], &parts::SPLIT)),
        Native::computes("urljoin", "base url allow_fragments?", |vm, args| {
            let (base, other) = (vm.text(&args[0])?, vm.text(&args[1])?);
            let fragments = args.optional(2).map_or(Ok(true), |flag| vm.truth(flag))?;
            vm.reserve(size_of::<&str>() * (base.len() + other.len()))?;
            url::join(base, other, fragments).map(Value::from)
        }),
    ],
    types: &[&parts::PARSE_RESULT, &parts::SPLIT_RESULT],
    ..Module::named("urllib.parse")
};
