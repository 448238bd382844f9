//! Format specs and `%`.

#![allow(unused)]
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Module, Type, Value};
use crate::vm::Vm;

/// `format(value, spec)`. All that `value` holds has been looked at.
pub fn format_value(vm: &mut Vm, value: &Value, spec: &str) -> Res<String> {
    raise!(NOT_IMPLEMENTED_ERROR, "not built yet")
}

/// `template % values`, for a string or bytes. All that both hold has been looked at.
pub fn percent(vm: &mut Vm, template: &Value, values: &Value) -> Res {
    raise!(NOT_IMPLEMENTED_ERROR, "not built yet")
}
