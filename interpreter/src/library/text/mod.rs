//! `str` and `bytes`.

#![allow(unused)]
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Module, Type, Value};
use crate::vm::Vm;

pub static STR: Type = Type::named("str");
pub static BYTES: Type = Type::named("bytes");
pub static BUILTINS: Module = Module { types: &[&STR, &BYTES], ..Module::named("builtins") };
