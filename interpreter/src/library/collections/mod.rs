//! `collections`.

#![allow(unused)]
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Module, Type, Value};
use crate::vm::Vm;

pub static COUNTER: Type = Type { base: Some(&super::dict::DICT), ..Type::named("Counter") };
pub static ORDERED_DICT: Type = Type { base: Some(&super::dict::DICT), ..Type::named("OrderedDict") };
pub static DEFAULT_DICT: Type = Type { base: Some(&super::dict::DICT), ..Type::named("defaultdict") };

/// `a op b` for two counters. All that both hold has been looked at.
pub fn combine_counters(vm: &mut Vm, op: BinaryOp, a: &Value, b: &Value) -> Res<Option<Value>> {
    raise!(NOT_IMPLEMENTED_ERROR, "not built yet")
}

/// A counter's entries, the commonest first.
pub fn by_count(vm: &mut Vm, counter: &Value) -> Res<Vec<(Value, Value)>> {
    raise!(NOT_IMPLEMENTED_ERROR, "not built yet")
}
