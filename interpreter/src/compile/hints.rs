//! What to write instead of things that plans do not have.

use crate::library::MODULES;

const USE_TOOLS: &str = "A plan reaches files, programs and the network only through its tools.";
const NAME_FIELDS: &str = "Use `value.model_dump()`, `dataclasses.asdict(value)`, or name the fields.";
const NO_REFLECTION: &str = "Plans cannot inspect the interpreter. Keep what you need in a dict.";

/// For a builtin that was left out on purpose, or a module that is often used without an import.
pub fn for_missing_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "eval" | "exec" | "compile" | "__import__" => {
            "Write the code itself. To read data, use `json.loads`, `int` or `float`."
        }
        "open" => "Read and write files with the file tools, such as `fs.read(path)`, where you were given them.",
        "input" => "A plan cannot ask the user. Print the question and end.",
        "vars" | "dir" => NAME_FIELDS,
        "globals" | "locals" | "help" | "breakpoint" | "__builtins__" => NO_REFLECTION,
        "id" => "Compare objects with `is`.",
        "exit" | "quit" => "Put the code in a function and `return`, or `raise` an error.",
        "bytearray" | "memoryview" => "Use `bytes`, or a list of integers.",
        "complex" => "Use a pair of floats.",
        "os" | "sys" | "subprocess" => USE_TOOLS,
        _ if is_dunder(name) => NO_REFLECTION,
        _ => return None,
    })
}

/// For a module that models often reach for.
pub fn instead_of_module(name: &str) -> Option<&'static str> {
    Some(match name {
        "os" | "sys" | "subprocess" | "pathlib" | "shutil" | "glob" | "tempfile" | "socket" | "smtplib"
        | "requests" | "httpx" | "urllib" => USE_TOOLS,
        "time" => "Use `datetime.now()`. A plan cannot sleep.",
        "asyncio" | "threading" | "multiprocessing" | "concurrent" => "Call tools one after another.",
        "dateutil" => "Use `datetime.fromisoformat`, `datetime.strptime` and `timedelta`.",
        "pytz" => "Use `zoneinfo.ZoneInfo`.",
        "logging" | "warnings" | "traceback" => "Use `print`.",
        "pprint" => "Print `json.dumps(value, indent=2, default=str)`.",
        "numpy" | "pandas" | "scipy" => "Use lists and dicts, with `csv`, `math` and `statistics`.",
        "uuid" | "secrets" => "Use `random`, as in `f\"{random.getrandbits(128):032x}\"`.",
        "fractions" => "Use `decimal`, or a pair of integers.",
        "contextlib" => "Use `try`, or a class with `__enter__` and `__exit__`.",
        "bs4" | "lxml" | "fnmatch" | "difflib" => "Use `re` and the methods of `str`.",
        "ast" => "To read data, use `json.loads`.",
        _ => return None,
    })
}

/// For a member that a module lacks, and that models often reach for.
pub fn for_missing_member(module: &str, name: &str) -> Option<&'static str> {
    Some(match (module, name) {
        ("datetime", "now" | "today" | "utcnow" | "strptime" | "fromisoformat" | "fromtimestamp" | "combine") => {
            "Here `datetime` is the module. Write `datetime.datetime` for the class."
        }
        ("json", "JSONEncoder") => "Pass `default=` to `json.dumps`.",
        ("json", "JSONDecoder") => "Use `json.loads`.",
        ("collections", "ChainMap") => "Merge the dicts with `|`.",
        ("enum", "Flag" | "IntFlag") => "Use a set of `Enum` members.",
        ("io", "BytesIO") => "Use `io.StringIO`, or join a list of `bytes`.",
        ("pydantic", "validator") => "Use `field_validator`.",
        ("pydantic", "root_validator") => "Use `model_validator`.",
        ("pydantic", "RootModel") => "Use the type itself as the schema, or a `TypeAdapter`.",
        ("pydantic", "computed_field") => "Use `@property`.",
        _ => return None,
    })
}

pub fn for_missing_module(name: &str) -> String {
    let advice = match name.split('.').next().unwrap_or(name) {
        "http" => USE_TOOLS,
        package => instead_of_module(package).unwrap_or("Tools need no import."),
    };
    let mut modules: Vec<_> = MODULES.iter().map(|module| module.name).collect();
    modules.sort_unstable();
    format!("{advice} The modules are: {}.", modules.join(", "))
}

fn is_dunder(name: &str) -> bool {
    name.len() > 4 && name.starts_with("__") && name.ends_with("__")
}

/// For an attribute that only reflection would read.
pub fn for_attribute(name: &str) -> Option<&'static str> {
    const ALLOWED: &str = "name members init post_init str repr hash iter next enter exit call len contains getitem \
        eq ne lt le gt ge add sub mul truediv floordiv mod pow neg abs setattr";
    match name {
        _ if !is_dunder(name) || ALLOWED.split(' ').any(|stem| stem == name.trim_matches('_')) => None,
        "__cause__" | "__context__" | "__traceback__" => Some("Keep the first exception in a variable."),
        "__class__" => Some("Use `type(value)`."),
        "__dict__" => Some(NAME_FIELDS),
        _ => Some("Plans cannot inspect the interpreter. Use the builtin or the operator that does the same."),
    }
}

/// For a method that a class may not define, because nothing would ever call it.
pub fn for_method(name: &str) -> Option<&'static str> {
    const IGNORED: &[&str] = &[
        "__new__",
        "__del__",
        "__getattr__",
        "__getattribute__",
        "__setattr__",
        "__delattr__",
        "__init_subclass__",
        "__class_getitem__",
        "__get__",
        "__set__",
        "__delete__",
        "__set_name__",
    ];
    IGNORED.contains(&name).then_some("Use `__init__`, a `@property` or an ordinary method.")
}

/// "Did you mean" the nearest of `known`, if one is near.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let comparable = known.filter(|known| name.len() < 64 && known.len().abs_diff(name.len()) < 4);
    let (distance, nearest) = comparable.map(|known| (strsim::osa_distance(name, known), known)).min()?;
    (distance <= name.len() / 3).then(|| format!("Did you mean `{nearest}`?"))
}

/// Some of `names`, for a hint.
pub fn some_of<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 40;
    let names: Vec<_> = names.take(SHOWN + 1).collect();
    let more = if names.len() > SHOWN { ", ..." } else { "" };
    format!("{}{more}", names.get(..SHOWN).unwrap_or(&names).join(", "))
}
