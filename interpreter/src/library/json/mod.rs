//! `json`.

#![allow(unused)]
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Module, Type, Value};
use crate::vm::Vm;

pub static MODULE: Module = Module::named("json");

/// `json.loads(text)`.
pub fn loads(vm: &mut Vm, text: &str) -> Res {
    raise!(NOT_IMPLEMENTED_ERROR, "not built yet")
}
