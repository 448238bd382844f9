//! `int`, `float` and `bool`.

#![allow(unused)]
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Module, Type, Value};
use crate::vm::Vm;

pub static INT: Type = Type::named("int");
pub static FLOAT: Type = Type::named("float");
pub static BOOL: Type = Type { base: Some(&INT), ..Type::named("bool") };
pub static BUILTINS: Module = Module { types: &[&INT, &FLOAT, &BOOL], ..Module::named("builtins") };
