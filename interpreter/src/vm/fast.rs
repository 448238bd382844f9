//! The common cases of instructions, which need no more of the machine than the monitor.
//!
//! Each gives the label that the general case would, or declines. One that declines has changed nothing that the
//! general case will not change too.

use crate::bytecode::Dst;
use crate::flow::Monitor;
use crate::ops::{BinaryOp, CompareOp, floor_divide, modulo};
use crate::value::{Dict, DictKind, Value, keyed_hash};
use dyepack_taint::Label;
use std::rc::Rc;

/// Longer strings are compared and joined by the general case, which pays for them in steps.
const SHORT: usize = 256;

#[inline(always)]
#[expect(clippy::indexing_slicing, reason = "a frame has every register that its code names")]
pub fn register(registers: &mut [Value], register: u32) -> &mut Value {
    &mut registers[register as usize]
}

impl Monitor {
    /// The label that `dst` gets for a value labelled `label`.
    #[inline(always)]
    pub(super) fn destined(&mut self, dst: Dst, label: Label) -> Label {
        if dst.is_lasting() { self.written(label) } else { label }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, registers: &mut [Value], dst: Dst, value: Value) {
        let label = self.destined(dst, value.label());
        register(registers, dst.register()).set(value.with_label(label));
    }

    /// The label of something new that an operation which can fail makes from operands labelled `seen`.
    #[inline(always)]
    pub(super) fn outcome(&mut self, dst: Dst, seen: Label) -> Option<Label> {
        if !self.settles(seen) {
            return None;
        }
        let label = self.labels.computed(seen);
        Some(self.destined(dst, label))
    }

    /// The answer to a test, and all that it looks at.
    #[inline(always)]
    pub(super) fn test(&mut self, op: CompareOp, left: &Value, right: &Value) -> Option<(bool, Label)> {
        let seen = self.join(left.label(), right.label());
        let is_order = !matches!(op, CompareOp::Is | CompareOp::IsNot | CompareOp::In | CompareOp::NotIn);
        let answer = match (left, right) {
            (Value::Int(_, a), Value::Int(_, b)) if is_order => op.holds(a.cmp(b)),
            (Value::Float(_, a), Value::Float(_, b)) if is_order => op.holds(a.partial_cmp(b)?),
            (Value::Str(_, a), Value::Str(_, b)) if is_order && a.len() < SHORT => op.holds(a.as_str().cmp(b)),
            (_, Value::None(_)) if matches!(op, CompareOp::Is | CompareOp::IsNot) => {
                left.is_none() == (op == CompareOp::Is)
            }
            (_, Value::Dict(via, table) | Value::Set(via, table)) if matches!(op, CompareOp::In | CompareOp::NotIn) => {
                let found = slot_of(table, left)?.is_some();
                let through = self.read(*via, &table.shape);
                return Some((found == (op == CompareOp::In), self.join(seen, through)));
            }
            _ => return None,
        };
        Some((answer, seen))
    }

    #[inline(always)]
    pub(super) fn truth(&mut self, value: &Value) -> Option<(bool, Label)> {
        Some(match value {
            Value::Bool(label, flag) => (*flag, *label),
            Value::Int(label, number) => (*number != 0, *label),
            Value::None(label) => (false, *label),
            Value::Str(label, text) => (!text.is_empty(), *label),
            Value::List(via, list) => (list.len() > 0, self.read(*via, &list.shape)),
            _ => return None,
        })
    }

    #[inline(always)]
    pub(super) fn get_item(&mut self, container: &Value, key: &Value) -> Option<Value> {
        let (item, through) = match (container, key) {
            (Value::List(via, list), Value::Int(_, index)) => {
                let items = list.items();
                (items.get(position(*index, items.len()))?.clone(), self.read(*via, &list.shape))
            }
            (Value::Tuple(via, tuple), Value::Int(_, index)) => {
                (tuple.get(position(*index, tuple.len()))?.clone(), *via)
            }
            (Value::Dict(via, dict), _) => {
                let through = self.read(*via, &dict.shape);
                if matches!(dict.kind, DictKind::Default(_)) && !self.labels.covers(through, key.label()) {
                    return None;
                }
                let slot = slot_of(dict, key)??;
                (dict.table().value_at(slot)?.clone(), through)
            }
            _ => return None,
        };
        self.taken(item, through, key.label())
    }

    /// An element that was reached by the way labelled `through`, and picked by something labelled `picker`.
    #[inline(always)]
    pub(super) fn taken(&mut self, item: Value, through: Label, picker: Label) -> Option<Value> {
        let way = self.steer(through, picker);
        let label = self.join(item.label(), way);
        self.settles(way).then(|| item.with_label(label))
    }

    /// Replaces an element that is already there.
    #[inline(always)]
    pub(super) fn set_item(&mut self, container: &Value, key: &Value, value: &Value) -> Option<()> {
        let shape = container.shape()?;
        let way = self.read(container.label(), shape);
        let seen = self.join(way, key.label());
        if !self.settles(seen) {
            return None;
        }
        match (container, key) {
            (Value::List(_, list), Value::Int(_, index)) => {
                let at = position(*index, list.len());
                drop(list.edit(|items| Some(std::mem::replace(items.get_mut(at)?, value.clone())))?);
            }
            (Value::Dict(_, dict), _) => {
                let slot = slot_of(dict, key)??;
                dict.table.borrow_mut().replace(slot, value.clone());
            }
            _ => return None,
        }
        self.write(container.label(), shape);
        self.reshape(shape, key.label());
        Some(())
    }
}

/// Out of range if the index is.
#[inline(always)]
fn position(index: i64, length: usize) -> usize {
    (if index < 0 { index + length as i64 } else { index }) as usize
}

/// The slot of a string or an integer, unless some other kind of key might equal it.
#[inline(always)]
pub fn slot_of(dict: &Dict, key: &Value) -> Option<Option<usize>> {
    let mut is_sure = true;
    let mut other_kind = || {
        is_sure = false;
        false
    };
    let found = match key {
        Value::Str(_, key) => dict.table().find(key.hash(), |_, known| match known {
            Value::Str(_, known) => Rc::ptr_eq(key, known) || key.as_str() == known.as_str(),
            _ => other_kind(),
        }),
        Value::Int(_, key) => dict.table().find(keyed_hash(key), |_, known| match known {
            Value::Int(_, known) => key == known,
            _ => other_kind(),
        }),
        _ => return None,
    };
    (found.is_some() || is_sure).then_some(found)
}

pub enum Number {
    Int(i64),
    Float(f64),
}

#[inline(always)]
pub fn arithmetic(op: BinaryOp, left: &Value, right: &Value) -> Option<Number> {
    let (a, b) = match (left, right) {
        (&Value::Int(_, a), &Value::Int(_, b)) => {
            return Some(Number::Int(match op {
                BinaryOp::Add => a.checked_add(b)?,
                BinaryOp::Subtract => a.checked_sub(b)?,
                BinaryOp::Multiply => a.checked_mul(b)?,
                BinaryOp::Modulo => modulo(a, b)?,
                BinaryOp::FloorDivide => floor_divide(a, b)?,
                BinaryOp::And => a & b,
                BinaryOp::Or => a | b,
                BinaryOp::Xor => a ^ b,
                BinaryOp::RightShift if b >= 0 => a >> b.min(63),
                _ => return None,
            }));
        }
        (&Value::Float(_, a), &Value::Float(_, b)) => (a, b),
        (&Value::Float(_, a), &Value::Int(_, b)) => (a, b as f64),
        (&Value::Int(_, a), &Value::Float(_, b)) => (a as f64, b),
        _ => return None,
    };
    Some(Number::Float(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide if b != 0.0 => a / b,
        _ => return None,
    }))
}
