//! Types as schemas: what models, dataclasses and the extractor have in common.

mod bounds;
pub mod dump;
mod issue;
mod json_schema;
mod kind;
pub mod layout;
mod records;
mod scalars;
mod validator;

pub use issue::VALIDATION_ERROR;
pub use json_schema::json_schema;
pub use kind::{AWARE_DATETIME, EMAIL, NAIVE_DATETIME};
pub use records::{assign, fill};

use super::{builtins, enums};
use crate::error::{Res, raise};
use crate::value::{Args, Keyword, Native, Value};
use crate::vm::Vm;
use layout::{Layout, Style};
use validator::Validator;

/// `value` as an instance of `ty`, coerced as pydantic does, or a `ValidationError`.
pub fn validate(vm: &mut Vm, ty: &Value, value: &Value) -> Res {
    vm.look_deep(ty)?;
    let mut validator = Validator::default();
    let valid = validator.check(vm, ty, value)?;
    validator.finish(vm, ty, valid)
}

/// Raises a `ValidationError` with one issue.
pub fn reject(vm: &mut Vm, ty: &Value, code: &str, message: String, input: &Value) -> Res {
    let mut validator = Validator::default();
    let nothing = validator.fail(code, message, input)?;
    validator.finish(vm, ty, nothing)
}

/// The plain value that stands for an instance or a named tuple in a tool's arguments, one level deep: a dict of the
/// fields of a model or a dataclass, or the value of an enum's member.
pub fn to_plain(vm: &mut Vm, instance: &Value) -> Res<Option<Value>> {
    match Layout::of(vm, instance) {
        Some(layout) if layout.style == Style::NamedTuple => Ok(Some(Value::tuple(vm.collect_unseen(instance)?))),
        Some(layout) => {
            let fields = layout.entries(vm, instance)?;
            vm.dict_of(fields.into_iter().map(|(name, value)| (name.into(), value))).map(Some)
        }
        None => enums::value_of(vm, instance),
    }
}

/// The tuple that a frozen model or a dataclass is hashed as.
pub fn hashed_fields(vm: &mut Vm, record: &Value) -> Res {
    match Layout::of(vm, record) {
        Some(layout) if layout.style != Style::Model || layout.config.is_on("frozen") => layout.essence(vm, record),
        _ => raise!(TYPE_ERROR, "unhashable type: '{}'", record.type_name()),
    }
}

pub const HASH: Native = Native::measures("__hash__", "self", |vm, args| {
    hashed_fields(vm, &args[0]).and_then(|fields| builtins::stable_hash(vm, &fields)).map(Value::from)
});

/// Calls a function of the library as a plan would, and looks at the result.
pub fn call_library(vm: &mut Vm, module: &str, name: &str, values: &[Value], keywords: &[Keyword]) -> Res {
    let Some(function) = super::module(module).and_then(|module| module.member(vm, name)).transpose()? else {
        raise!(NOT_IMPLEMENTED_ERROR, "{module}.{name} is not available")
    };
    let result = vm.call_unseen(&function, Args { values, keywords })?;
    vm.look_deep(&result).map(|()| result)
}

/// `receiver.name(*args)`, looked at.
pub fn call_method(vm: &mut Vm, receiver: &Value, name: &str, args: &[Value]) -> Res {
    let method = vm.get_attribute(receiver, &crate::value::Str::new(name))?;
    vm.call(&method, args)
}
