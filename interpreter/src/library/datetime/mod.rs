//! `datetime`.

#![allow(unused)]
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Module, Type, Value};
use crate::vm::Vm;

pub static MODULE: Module = Module::named("datetime");

/// The `datetime`, `date` or `time` that ISO text spells under the JSON Schema format `date-time`, `date` or `time`.
pub fn from_json_format(vm: &mut Vm, format: &str, text: &str) -> Option<Value> {
    None
}
