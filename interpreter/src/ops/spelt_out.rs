//! The special methods of the library's own types, called by name: `start.__add__(hour)`, `key=ages.__getitem__`.

use crate::library::datetime::{DATE, TIMEDELTA};
use crate::library::decimal::DECIMAL;
use crate::library::numbers::{FLOAT, INT};
use crate::library::typing::protocols::{self, CALLABLE, CONTAINER, ITERABLE, ITERATOR, MAPPING, SEQUENCE, SIZED};
use crate::library::{builtins, operator, range};
use crate::value::{Native, Value};
use crate::vm::Vm;

/// Those that `operator` has under the same name.
const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
const ARITHMETIC: [&str; 9] = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "neg", "abs"];

static CALL: Native = Native::selects("__call__", "self =* =**", |vm, args| vm.call_unseen(&args[0], args.skip(1)));
static STR: Native = Native::computes("__str__", "self", |vm, args| vm.str(&args[0]).map(Value::from));

impl Vm<'_> {
    /// The function that does what the special method `name` of `value` would.
    pub(super) fn spelt_out(&mut self, value: &Value, name: &str) -> Option<&'static Native> {
        let stem = name.strip_prefix("__")?.strip_suffix("__")?;
        // A plan's class defines its own, and those read from a class would be its instances'.
        if value.class().is_some() || matches!(value, Value::Instance(..) | Value::Class(..) | Value::Type(..)) {
            return None;
        }
        let has_arithmetic = [&INT, &FLOAT, &DECIMAL, &DATE, &TIMEDELTA].iter().any(|ty| value.is_instance_of(ty));
        let mut is = |protocol| protocols::describes(self, protocol, value);
        let module = match stem {
            "str" => return Some(&STR),
            "call" => return is(&CALLABLE).then_some(&CALL),
            "repr" => &builtins::BUILTINS,
            "len" if is(&SIZED) => &builtins::BUILTINS,
            "iter" if is(&ITERABLE) => &builtins::BUILTINS,
            "next" if is(&ITERATOR) => &builtins::BUILTINS,
            "contains" if is(&CONTAINER) => &operator::MODULE,
            "getitem" if is(&SEQUENCE) || is(&MAPPING) => &operator::MODULE,
            "add" | "mul" if is(&SEQUENCE) && !value.is_instance_of(&range::RANGE) => &operator::MODULE,
            _ if COMPARISONS.contains(&stem) || (has_arithmetic && ARITHMETIC.contains(&stem)) => &operator::MODULE,
            _ => return None,
        };
        module.functions.iter().find(|function| function.name == stem)
    }
}
