//! Types as schemas.

#![allow(unused)]
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Module, Type, Value};
use crate::vm::Vm;

/// The JSON Schema of a type, for the extractor. It looks at all that it reads.
pub fn json_schema(vm: &mut Vm, ty: &Value) -> Res<serde_json::Value> {
    raise!(NOT_IMPLEMENTED_ERROR, "not built yet")
}

/// `value` as an instance of `ty`, coerced as pydantic does, or a `ValidationError`.
pub fn validate(vm: &mut Vm, ty: &Value, value: &Value) -> Res {
    raise!(NOT_IMPLEMENTED_ERROR, "not built yet")
}

/// The plain value that stands for an instance or a named tuple in a tool's arguments, one level deep: a dict of the
/// fields of a model or a dataclass, or the value of an enum's member.
pub fn to_plain(vm: &mut Vm, instance: &Value) -> Res<Option<Value>> {
    Ok(None)
}
