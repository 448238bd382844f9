//! Binary operators, on all types.

use super::BinaryOp;
use crate::error::{Res, raise};
use crate::library::{collections, format, kinds, set, typing};
use crate::value::{DictKind, Value};
use crate::vm::Vm;

impl Vm<'_> {
    pub fn binary(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Res {
        self.look(a);
        self.look(b);
        if let Some(number) = self.arithmetic(op, a, b)? {
            return Ok(self.computed(number));
        }
        let [plain, reflected, _] = op.spelling().1;
        if let Some(result) = self.try_special(a, plain, b)? {
            return Ok(result);
        }
        if let Some(result) = self.on_library_types(op, a, b)? {
            return Ok(result);
        }
        if let Some(result) = self.try_special(b, reflected, a)? {
            return Ok(result);
        }
        let (left, right) = (a.type_name(), b.type_name());
        match (op, a, b) {
            (BinaryOp::Add, Value::Str(..) | Value::List(..) | Value::Tuple(..), _) => {
                raise!(TYPE_ERROR, "can only concatenate {left} (not \"{right}\") to {left}")
            }
            (BinaryOp::Multiply, Value::Str(..) | Value::List(..) | Value::Tuple(..), other)
            | (BinaryOp::Multiply, other, Value::Str(..) | Value::List(..) | Value::Tuple(..)) => {
                raise!(TYPE_ERROR, "can't multiply sequence by non-int of type '{}'", other.type_name())
            }
            _ => raise!(TYPE_ERROR, "unsupported operand type(s) for {}: '{left}' and '{right}'", op.spelling().0),
        }
    }

    /// Calls a special method of two operands, unless there is none or it answers `NotImplemented`.
    pub fn try_special(&mut self, this: &Value, name: &str, other: &Value) -> Res<Option<Value>> {
        let result = self.call_special(this, name, std::slice::from_ref(other))?;
        Ok(result.filter(|result| !kinds::is_not_implemented(result)))
    }

    fn on_library_types(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Res<Option<Value>> {
        use Value::*;
        let (a, b, given) = (self.primitive(a), self.primitive(b), b);
        let new = match (op, a, b) {
            (BinaryOp::Add, List(..), List(..)) | (BinaryOp::Add, Tuple(..), Tuple(..)) => {
                let mut items = self.collect_unseen(a)?;
                items.append(&mut self.collect_unseen(b)?);
                return Ok(Some(self.sequence_like(a, items)));
            }
            (
                BinaryOp::Multiply,
                repeated @ (Str(..) | Bytes(..) | List(..) | Tuple(..)),
                Int(..) | Bool(..) | Big(..),
            ) => {
                return self.repeat(repeated, b).map(Some);
            }
            (
                BinaryOp::Multiply,
                Int(..) | Bool(..) | Big(..),
                repeated @ (Str(..) | Bytes(..) | List(..) | Tuple(..)),
            ) => {
                return self.repeat(repeated, a).map(Some);
            }
            (_, Set(..), Set(..)) => return set::combine(self, op, a, b),
            (_, Dict(_, left), Dict(_, right))
                if matches!((&left.kind, &right.kind), (DictKind::Counter, DictKind::Counter)) =>
            {
                self.look_deep(a)?;
                self.look_deep(b)?;
                collections::combine_counters(self, op, a, b)?
            }
            (BinaryOp::Or, Dict(..), Dict(..)) => {
                let merged = self.copy_table(a)?;
                self.update(&merged, b)?;
                return Ok(Some(merged));
            }
            (BinaryOp::Add, Str(_, left), Str(_, right)) => {
                self.reserve(left.len() + right.len())?;
                Some(crate::value::Str::joined(left, right).into())
            }
            (BinaryOp::Add, Bytes(_, left), Bytes(_, right)) => {
                self.reserve(left.len() + right.len())?;
                Some(Value::bytes([&***left, &***right].concat()))
            }
            (BinaryOp::Modulo, Str(..) | Bytes(..), _) => {
                self.look_deep(given)?;
                Some(format::percent(self, a, given)?)
            }
            _ => self.on_objects(op, a, b)?,
        };
        Ok(new.map(|new| self.computed(new)))
    }

    fn on_objects(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Res<Option<Value>> {
        if let Some(number) = self.arithmetic(op, a, b)? {
            return Ok(Some(number));
        }
        for (this, other, reflected) in [(a, b, false), (b, a, true)] {
            if let Value::Object(_, object) = this {
                self.look_deep(this)?;
                self.look_deep(other)?;
                if let Some(result) = object.behaviour().binary(self, op, this, other, reflected)? {
                    return Ok(Some(result));
                }
            }
        }
        if op == BinaryOp::Or { typing::union(self, a, b) } else { Ok(None) }
    }

    /// A list if `model` is one, else a tuple.
    pub(super) fn sequence_like(&mut self, model: &Value, items: Vec<Value>) -> Value {
        if matches!(model, Value::List(..)) { self.list(items) } else { Value::tuple(items) }
    }

    fn repeat(&mut self, repeated: &Value, count: &Value) -> Res {
        if let Value::Big(_, count) = count
            && count.sign() == num_bigint::Sign::Plus
        {
            return Err(crate::Limit::Memory.into());
        }
        let count = usize::try_from(self.int(count)?).unwrap_or(0);
        let new = match repeated {
            Value::Str(_, text) => {
                self.reserve(text.len().saturating_mul(count))?;
                text.repeat(if text.is_empty() { 0 } else { count }).into()
            }
            Value::Bytes(_, bytes) => {
                self.reserve(bytes.len().saturating_mul(count))?;
                Value::bytes(bytes.repeat(if bytes.is_empty() { 0 } else { count }))
            }
            _ => {
                let once = self.collect_unseen(repeated)?;
                let total = once.len().saturating_mul(count);
                self.reserve_values(total)?;
                let mut items = Vec::with_capacity(total);
                items.extend(once.iter().cycle().take(total).cloned());
                return Ok(self.sequence_like(repeated, items));
            }
        };
        Ok(self.computed(new))
    }

    /// `a op= b`. A container that is changed in place is given back as it is: the result is to be stored in its stead.
    pub fn augmented(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Res {
        let in_place = match a {
            Value::List(..) => matches!(op, BinaryOp::Add | BinaryOp::Multiply),
            Value::Dict(_, dict) => op == BinaryOp::Or || matches!(dict.kind, DictKind::Counter),
            Value::Set(_, set) => matches!(set.kind, DictKind::Set),
            _ => false,
        };
        if in_place {
            self.apart(|vm| vm.changing(a, |vm| vm.change_in_place(op, a, b)))?;
            return Ok(a.clone());
        }
        self.operation(|vm| {
            vm.look(a);
            if matches!(a, Value::Instance(..) | Value::Object(..)) {
                let [.., name] = op.spelling().1;
                if let Some(result) = vm.try_special(a, name, b)? {
                    return Ok(result);
                }
            }
            vm.binary(op, a, b)
        })
    }

    fn change_in_place(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Res<()> {
        match (op, a) {
            (BinaryOp::Add, Value::List(_, list)) => crate::library::list::extend(self, list, b)?,
            (BinaryOp::Or, Value::Dict(_, dict)) if !matches!(dict.kind, DictKind::Counter) => self.update(a, b)?,
            (BinaryOp::Or | BinaryOp::Subtract, Value::Set(..)) if matches!(b, Value::Set(..)) => {
                set::absorb(self, op, a, b)?;
            }
            (_, Value::List(_, list)) => {
                let result = self.binary(op, a, b)?;
                let items = self.collect_unseen(&result)?;
                list.edit(|old| *old = items);
            }
            (_, Value::Dict(_, table) | Value::Set(_, table)) => {
                let result = self.binary(op, a, b)?;
                if let Value::Dict(_, new) | Value::Set(_, new) = self.copy_table(&result)? {
                    table.table.swap(&new.table);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
