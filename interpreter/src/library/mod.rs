//! The builtins and modules that plans may use. `docs/architecture.md` says how a function here treats labels.

pub mod abc;
pub mod base64;
pub mod bisect;
pub mod builtins;
pub mod calendar;
pub mod collections;
pub mod copy;
pub mod csv;
pub mod dataclasses;
pub mod datetime;
pub mod decimal;
pub mod dict;
pub mod enums;
pub mod exceptions;
pub mod format;
pub mod functools;
pub mod hashlib;
pub mod heapq;
pub mod io;
pub mod iteration;
pub mod itertools;
pub mod json;
pub mod kinds;
pub mod list;
pub mod math;
pub mod numbers;
pub mod operator;
pub mod pydantic;
mod quick;
pub mod random;
pub mod range;
pub mod re;
pub mod record;
pub mod schema;
pub mod set;
pub mod statistics;
pub mod string;
pub mod text;
pub mod textwrap;
pub mod tuple;
pub mod typing;
pub mod urllib;
pub mod zoneinfo;

pub use kinds::OBJECT;

use crate::value::Module;

/// What `import` can reach.
pub static MODULES: &[&Module] = &[
    // Text.
    &json::MODULE,
    &json::DECODER,
    &re::MODULE,
    &string::MODULE,
    &textwrap::MODULE,
    &base64::MODULE,
    &base64::BINASCII,
    &hashlib::MODULE,
    &io::MODULE,
    &csv::MODULE,
    &urllib::PACKAGE,
    &urllib::PARSE,
    // Numbers and time.
    &datetime::MODULE,
    &math::MODULE,
    &calendar::MODULE,
    &decimal::MODULE,
    &random::MODULE,
    &statistics::MODULE,
    &zoneinfo::MODULE,
    // Types and containers.
    &typing::MODULE,
    &typing::protocols::MODULE,
    &pydantic::MODULE,
    &enums::MODULE,
    &collections::MODULE,
    &copy::MODULE,
    &dataclasses::MODULE,
    &abc::MODULE,
    &itertools::MODULE,
    &functools::MODULE,
    &operator::MODULE,
    &heapq::MODULE,
    &bisect::MODULE,
];

/// Python's builtins.
pub static BUILTINS: &[&Module] = &[&builtins::BUILTINS, &exceptions::BUILTINS, &text::BUILTINS, &numbers::BUILTINS];

/// Names that need no import, beside the builtins and the modules themselves: models often leave these out.
pub static PRELUDE: &[(&str, &[&str])] = &[
    ("pydantic", &["BaseModel", "Field", "EmailStr", "NaiveDatetime", "FieldInfo", "ValidationError"]),
    ("enum", &["Enum"]),
    ("datetime", &["datetime", "date", "time", "timedelta", "timezone"]),
    ("typing", &["Any", "Dict", "List", "Literal", "Optional", "Set", "Tuple", "Union"]),
    ("typing", &["Annotated", "NamedTuple", "TypedDict"]),
    ("dataclasses", &["dataclass"]),
    ("collections", &["Counter", "defaultdict"]),
    ("decimal", &["Decimal"]),
    ("zoneinfo", &["ZoneInfo"]),
];

pub fn module(name: &str) -> Option<&'static Module> {
    let name = match name {
        "typing_extensions" => "typing",
        "pydantic.fields" | "pydantic.types" | "pydantic.networks" => "pydantic",
        _ => name,
    };
    MODULES.iter().copied().find(|module| module.name == name)
}

/// Types that no module names. Whatever walks all the library's methods finds theirs here.
pub static UNNAMED_TYPES: &[&crate::value::Type] = &[
    // Core.
    &dict::KEYS,
    &dict::ITEMS,
    &set::ANY_SET,
    &crate::vm::GENERATOR,
    &crate::tools::RESPONSE,
    &crate::tools::HEADERS,
    // Text.
    &csv::READER,
    &csv::WRITER,
    &hashlib::HASH,
    // Numbers and time.
    &decimal::LOCAL_CONTEXT,
    // Types and containers.
    &functools::CACHED,
    &pydantic::RECORD,
];

/// Every type in the library, some of them more than once.
pub fn types() -> impl Iterator<Item = &'static crate::value::Type> {
    MODULES.iter().chain(BUILTINS).flat_map(|module| module.types).chain(UNNAMED_TYPES).copied()
}

/// Whether some type has a method of this name that changes its receiver.
pub fn names_a_mutating_method(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
        types().flat_map(|ty| ty.methods).filter(|method| method.mutates).map(|method| method.name).collect()
    });
    NAMES.contains(&name)
}
