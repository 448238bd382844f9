//! `typing`.

#![allow(unused)]
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Module, Type, Value};
use crate::vm::Vm;

pub static MODULE: Module = Module::named("typing");

/// `base[key]`, for a type or a class. All that `key` holds has been looked at.
pub fn subscript(vm: &mut Vm, base: &Value, key: &Value) -> Res {
    raise!(NOT_IMPLEMENTED_ERROR, "not built yet")
}

/// `a | b`, if both are types.
pub fn union(vm: &mut Vm, a: &Value, b: &Value) -> Res<Option<Value>> {
    Ok(None)
}

/// What a class extends when it names `base`: `Generic` for `Generic[T]`.
pub fn as_base(base: &Value) -> Value {
    base.clone()
}

/// The classes that a union or a bare alias such as `List` stands for in `isinstance`.
pub fn classes_of(value: &Value) -> Option<Vec<Value>> {
    None
}
