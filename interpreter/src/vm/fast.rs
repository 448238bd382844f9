//! The common cases of instructions on numbers and variables, which need no more of the machine than the monitor.
//!
//! Each gives the label that the general case would, or declines. One that declines has changed nothing that the
//! general case will not change too.

use super::registers::{copy, put, register};
use crate::bytecode::{Code, Dst, Src};
use crate::flow::Labeller;
use crate::ops::{BinaryOp, CompareOp, UnaryOp, floor_divide, modulo};
use crate::value::{SHORT, Value};
use dyepack_taint::Label;

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// The label that `dst` gets for a value labelled `label`.
    #[inline(always)]
    pub(super) fn destined(&mut self, dst: Dst, label: Label) -> Label {
        self.join(label, self.gained_by(dst))
    }

    #[inline(always)]
    fn gained_by(&self, dst: Dst) -> Label {
        let gained = self.gained_by_writes();
        if dst.is_lasting() { gained } else { Label::CLEAN }
    }

    /// The label of something new that an operation which can fail makes from operands labelled `left` and `right`.
    #[inline(always)]
    pub(super) fn outcome(&mut self, dst: Dst, left: Label, right: Label) -> Option<Label> {
        let seen = self.join(left, right);
        self.settles(seen).then(|| self.made(dst, seen))
    }

    /// The label that `dst` gets for something new that is made from what is labelled `seen`.
    #[inline(always)]
    pub(super) fn made(&mut self, dst: Dst, seen: Label) -> Label {
        let label = self.computed(seen);
        self.destined(dst, label)
    }

    /// The answer to a test, and all that it looks at.
    #[inline(always)]
    pub(super) fn test(&mut self, op: CompareOp, left: &Value, right: &Value) -> Option<(bool, Label)> {
        match (left, right) {
            (&Value::Int(ours, a), &Value::Int(theirs, b)) if op.is_order() => {
                Some((op.holds(a.cmp(&b)), self.join(ours, theirs)))
            }
            _ => self.again().test_others(op, left, right),
        }
    }

    #[inline(never)]
    fn test_others(mut self, op: CompareOp, left: &Value, right: &Value) -> Option<(bool, Label)> {
        let seen = self.join(left.label(), right.label());
        let answer = match (op, left, right) {
            (CompareOp::In | CompareOp::NotIn, ..) => {
                return self.holds(right, left, seen).map(|(found, seen)| (found == (op == CompareOp::In), seen));
            }
            (CompareOp::Is | CompareOp::IsNot, _, Value::None(_)) => left.is_none() == (op == CompareOp::Is),
            (CompareOp::Is | CompareOp::IsNot, ..) => return None,
            (_, Value::Str(_, a), Value::Str(_, b)) if a.len() < SHORT => match op.is_equality() {
                true => a.equals(b) == (op == CompareOp::Equal),
                false => op.holds(a.as_str().cmp(b)),
            },
            (_, Value::Float(_, a), Value::Float(_, b)) => op.holds(a.partial_cmp(b)?),
            (_, Value::Float(_, a), &Value::Int(_, b)) => op.holds(a.partial_cmp(&exactly(b)?)?),
            (_, &Value::Int(_, a), Value::Float(_, b)) => op.holds(exactly(a)?.partial_cmp(b)?),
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

    #[inline(never)]
    pub(super) fn compare(
        mut self,
        registers: &mut [Value],
        code: &Code,
        op: CompareOp,
        dst: Dst,
        left: Src,
        right: Src,
    ) -> Option<()> {
        let (left, right) = (left.read_in(registers, code), right.read_in(registers, code));
        let (answer, label) = if matches!(op, CompareOp::Is | CompareOp::IsNot) {
            // This cannot fail, so it is no path to a handler.
            let seen = self.join(left.label(), right.label());
            (left.is(right) == (op == CompareOp::Is), self.made(dst, seen))
        } else {
            let (answer, seen) = self.test(op, left, right)?;
            (answer, self.outcome(dst, seen, Label::CLEAN)?)
        };
        put!(register(registers, dst.register()), Value::Bool(label, answer));
        Some(())
    }

    #[inline(never)]
    pub(super) fn negate(
        mut self,
        registers: &mut [Value],
        code: &Code,
        op: UnaryOp,
        dst: Dst,
        src: Src,
    ) -> Option<()> {
        let (UnaryOp::Negative, &Value::Int(label, number)) = (op, src.read_in(registers, code)) else { return None };
        let (number, label) = (number.checked_neg()?, self.outcome(dst, label, Label::CLEAN)?);
        put!(register(registers, dst.register()), Value::Int(label, number));
        Some(())
    }

    #[inline(never)]
    pub(super) fn load_shared(mut self, registers: &mut [Value], _: &Code, dst: Dst, holder: u32) -> Option<()> {
        let Value::Variable(via, variable) = registers.get(holder as usize)? else { return None };
        let (through, value) = (self.read(*via, &variable.shape), variable.value.borrow());
        if value.is_unbound() || variable.may_be_unbound.get() && self.is_watching() || !self.settles(through) {
            return None;
        }
        let label = self.join(value.label(), through);
        copy!(&*value, self.destined(dst, label), {
            drop(value);
            register(registers, dst.register())
        });
        Some(())
    }
}

fn exactly(number: i64) -> Option<f64> {
    i32::try_from(number).ok().map(f64::from)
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
                BinaryOp::LeftShift if (0..63).contains(&b) => a.checked_mul(1 << b)?,
                BinaryOp::Power if (0..64).contains(&b) => a.checked_pow(b as u32)?,
                BinaryOp::Divide if b != 0 => return Some(Number::Float(exactly(a)? / exactly(b)?)),
                _ => return None,
            }));
        }
        _ => {
            // This puts the test for integers first.
            std::hint::cold_path();
            match (left, right) {
                (&Value::Float(_, a), &Value::Float(_, b)) => (a, b),
                (&Value::Float(_, a), &Value::Int(_, b)) => (a, b as f64),
                (&Value::Int(_, a), &Value::Float(_, b)) => (a as f64, b),
                (&Value::Int(_, count), &Value::Bool(_, flag)) if op == BinaryOp::Add => {
                    return count.checked_add(flag.into()).map(Number::Int);
                }
                _ => return None,
            }
        }
    };
    Some(Number::Float(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide if b != 0.0 => a / b,
        BinaryOp::Modulo if a > 0.0 && b > 0.0 => a % b,
        _ => return None,
    }))
}
