//! Arithmetic on `bool`, `int` and `float`.

use super::{BinaryOp, UnaryOp};
use crate::Limit;
use crate::error::{Res, raise};
use crate::library::collections;
use crate::value::{DictKind, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use std::cmp::Ordering;

/// One multiplication or division cannot be interrupted, so their operands are bounded.
pub const MAX_INT_BITS: u64 = 1 << 20;
/// Integers up to this size are exact as floats.
const EXACT: u64 = 1 << 53;

#[inline(always)]
pub fn floor_divide(a: i64, b: i64) -> Option<i64> {
    // Narrow division is several times faster on many processors.
    if let (Ok(a), Ok(b)) = (u32::try_from(a), u32::try_from(b)) {
        return a.checked_div(b).map(i64::from);
    }
    let quotient = a.checked_div(b)?;
    Some(quotient - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

#[inline(always)]
pub fn modulo(a: i64, b: i64) -> Option<i64> {
    if let (Ok(a), Ok(b)) = (u32::try_from(a), u32::try_from(b)) {
        return a.checked_rem(b).map(i64::from);
    }
    let rest = a.checked_rem(b)?;
    Some(if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest })
}

pub fn big_to_float(number: &BigInt) -> Res<f64> {
    match number.to_f64() {
        Some(float) if float.is_finite() => Ok(float),
        _ => raise!(OVERFLOW_ERROR, "int too large to convert to float"),
    }
}

/// The exact order of two numbers: none if one is no number, and an inner none if one is NaN.
pub(super) fn order_numbers(a: &Value, b: &Value) -> Option<Option<Ordering>> {
    if let (Some(a), Some(b)) = (a.as_small_int(), b.as_small_int()) {
        return Some(Some(a.cmp(&b)));
    }
    Some(match (a, b) {
        (Value::Float(_, a), Value::Float(_, b)) => a.partial_cmp(b),
        (Value::Float(_, float), Value::Int(_, int)) if int.unsigned_abs() <= EXACT => {
            float.partial_cmp(&(*int as f64))
        }
        (Value::Float(_, float), other) => {
            let int = other.as_big_int()?;
            match BigInt::from_f64(float.trunc()) {
                Some(whole) => float.fract().partial_cmp(&0.0).map(|fraction| whole.cmp(&int).then(fraction)),
                None => float.partial_cmp(&0.0),
            }
        }
        (_, Value::Float(..)) => order_numbers(b, a)?.map(Ordering::reverse),
        _ => Some(a.as_big_int()?.cmp(&b.as_big_int()?)),
    })
}

fn small(op: BinaryOp, a: i64, b: i64) -> Option<Value> {
    let result = match op {
        BinaryOp::Add => a.checked_add(b)?,
        BinaryOp::Subtract => a.checked_sub(b)?,
        BinaryOp::Multiply => a.checked_mul(b)?,
        BinaryOp::Divide if b != 0 && a.unsigned_abs().max(b.unsigned_abs()) <= EXACT => {
            return Some((a as f64 / b as f64).into());
        }
        BinaryOp::FloorDivide => floor_divide(a, b)?,
        BinaryOp::Modulo => modulo(a, b)?,
        BinaryOp::Power => a.checked_pow(u32::try_from(b).ok()?)?,
        BinaryOp::LeftShift if (0..63).contains(&b) => a.checked_mul(1 << b)?,
        BinaryOp::RightShift if b >= 0 => a >> b.min(63),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        _ => return None,
    };
    Some(result.into())
}

/// Hashes and generators of random numbers overflow one word, and seldom two.
fn medium(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    let wide = |value: &Value| match value {
        Value::Big(_, number) => number.to_i128(),
        other => other.as_small_int().map(i128::from),
    };
    let (a, b) = (wide(a)?, wide(b)?);
    let result = match op {
        BinaryOp::Add => a.checked_add(b)?,
        BinaryOp::Multiply => a.checked_mul(b)?,
        BinaryOp::Modulo if b > 0 => a.rem_euclid(b),
        BinaryOp::RightShift if b >= 0 => a >> b.min(127),
        BinaryOp::And => a & b,
        BinaryOp::Xor => a ^ b,
        _ => return None,
    };
    Some(i64::try_from(result).map_or_else(|_| BigInt::from(result).into(), Value::from))
}

fn float_floor_divmod(a: f64, b: f64) -> (f64, f64) {
    let mut rest = a % b;
    let mut quotient = (a - rest) / b;
    if rest == 0.0 {
        rest = 0f64.copysign(b);
    } else if (rest < 0.0) != (b < 0.0) {
        (rest, quotient) = (rest + b, quotient - 1.0);
    }
    (if quotient == 0.0 { 0f64.copysign(a / b) } else { quotient.round() }, rest)
}

fn floats(op: BinaryOp, a: f64, b: f64) -> Res<Option<Value>> {
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide if b == 0.0 => raise!(ZERO_DIVISION_ERROR, "float division by zero"),
        BinaryOp::Divide => a / b,
        BinaryOp::FloorDivide if b == 0.0 => raise!(ZERO_DIVISION_ERROR, "float floor division by zero"),
        BinaryOp::FloorDivide => float_floor_divmod(a, b).0,
        BinaryOp::Modulo if b == 0.0 => raise!(ZERO_DIVISION_ERROR, "float modulo"),
        BinaryOp::Modulo => float_floor_divmod(a, b).1,
        BinaryOp::Power => match a.powf(b) {
            power if power.is_finite() || !a.is_finite() || !b.is_finite() => power,
            _ if a == 0.0 => raise!(ZERO_DIVISION_ERROR, "0.0 cannot be raised to a negative power"),
            power if power.is_nan() => raise!(VALUE_ERROR, "the result is a complex number, which plans do not have"),
            _ => raise!(OVERFLOW_ERROR, "(34, 'Numerical result out of range')"),
        },
        _ => return Ok(None),
    };
    Ok(Some(result.into()))
}

/// The float nearest to `a / b`.
fn divide_exactly(a: &BigInt, b: &BigInt) -> Res<f64> {
    // With a quotient of over 64 bits, whose last says if anything remained, one rounding gives the right answer.
    let shift = 66 + b.bits() as i64 - a.bits() as i64;
    let (quotient, rest) = (a.abs() << shift.max(0)).div_rem(&(b.abs() << (-shift).max(0)));
    let scaled = (quotient.to_u128().unwrap_or_default() | u128::from(!rest.is_zero())) as f64;
    let half = (-shift.clamp(-2200, 2200) / 2) as i32;
    let result = scaled * 2f64.powi(half) * 2f64.powi(-shift.clamp(-2200, 2200) as i32 - half);
    if result.is_infinite() {
        raise!(OVERFLOW_ERROR, "integer division result too large for a float");
    }
    Ok(if a.is_negative() != b.is_negative() { -result } else { result })
}

impl Vm<'_> {
    /// `a op b`, unless one is no number or the operator is not for them. It looks at nothing.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Res<Option<Value>> {
        use Value::{Big, Bool, Float, Int};
        match (a, b) {
            (Bool(_, a), Bool(_, b)) if matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => {
                Ok(small(op, i64::from(*a), i64::from(*b)).map(|bit| (bit.as_small_int() == Some(1)).into()))
            }
            (Float(..), Float(..) | Int(..) | Bool(..) | Big(..)) | (Int(..) | Bool(..) | Big(..), Float(..)) => {
                floats(op, self.float(a)?, self.float(b)?)
            }
            _ => match a.as_small_int().zip(b.as_small_int()).and_then(|(a, b)| small(op, a, b)) {
                Some(result) => Ok(Some(result)),
                None if let Some(result) = medium(op, a, b) => Ok(Some(result)),
                None => a.as_big_int().zip(b.as_big_int()).map_or(Ok(None), |(a, b)| self.large(op, a, b)),
            },
        }
    }

    /// Pays for making an integer of so many bits by multiplying or dividing.
    pub fn afford_int(&mut self, bits: u64) -> Res<()> {
        if bits > MAX_INT_BITS {
            return Err(Limit::IntegerSize.into());
        }
        let words = bits as usize / 64;
        self.work(words + words * words / 16)
    }

    fn large(&mut self, op: BinaryOp, a: BigInt, b: BigInt) -> Res<Option<Value>> {
        let longer = a.bits().max(b.bits());
        self.work(longer as usize / 64)?;
        if matches!(op, BinaryOp::Divide | BinaryOp::FloorDivide | BinaryOp::Modulo) && b.bits() > 64 {
            self.afford_int(longer)?;
        }
        let result = match op {
            BinaryOp::Add | BinaryOp::Subtract if longer > MAX_INT_BITS => return Err(Limit::IntegerSize.into()),
            BinaryOp::Add => a + b,
            BinaryOp::Subtract => a - b,
            BinaryOp::Multiply => {
                if a.bits().min(b.bits()) > 64 || longer > MAX_INT_BITS {
                    self.afford_int(a.bits() + b.bits())?;
                }
                a * b
            }
            BinaryOp::Divide if b.is_zero() => raise!(ZERO_DIVISION_ERROR, "division by zero"),
            BinaryOp::Divide => return Ok(Some(divide_exactly(&a, &b)?.into())),
            BinaryOp::FloorDivide if b.is_zero() => raise!(ZERO_DIVISION_ERROR, "integer division or modulo by zero"),
            BinaryOp::FloorDivide => a.div_floor(&b),
            BinaryOp::Modulo if b.is_zero() => raise!(ZERO_DIVISION_ERROR, "integer modulo by zero"),
            BinaryOp::Modulo => a.mod_floor(&b),
            BinaryOp::Power if b.is_negative() => return floats(op, big_to_float(&a)?, big_to_float(&b)?),
            BinaryOp::Power if a.bits() <= 1 => a.pow(if b.is_zero() { 0 } else { 2 - u32::from(b.is_odd()) }),
            BinaryOp::Power => {
                let exponent = b.to_u32().ok_or(Limit::IntegerSize)?;
                let bits_each = a.abs().to_f64().map_or(f64::MAX, f64::log2).min(a.bits() as f64);
                self.afford_int((bits_each * f64::from(exponent)) as u64)?;
                a.pow(exponent)
            }
            BinaryOp::LeftShift | BinaryOp::RightShift if b.is_negative() => {
                raise!(VALUE_ERROR, "negative shift count")
            }
            BinaryOp::LeftShift if a.is_zero() => a,
            BinaryOp::LeftShift => {
                let count = b.to_u64().filter(|count| count.saturating_add(a.bits()) <= MAX_INT_BITS);
                a << count.ok_or(Limit::IntegerSize)?
            }
            BinaryOp::RightShift => a >> b.to_u64().unwrap_or(u64::MAX).min(longer + 1),
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::MatrixMultiply => return Ok(None),
        };
        Ok(Some(result.into()))
    }

    pub fn unary(&mut self, op: UnaryOp, operand: &Value) -> Res {
        let (spelling, special) = match op {
            UnaryOp::Negative => ("unary -", "__neg__"),
            UnaryOp::Positive => ("unary +", "__pos__"),
            UnaryOp::Invert => ("unary ~", "__invert__"),
            UnaryOp::Absolute => ("abs()", "__abs__"),
        };
        if let Some(result) = self.call_special(operand, special, &[])? {
            return Ok(result);
        }
        self.look_deep(operand)?;
        let result = match (op, self.primitive(operand)) {
            (UnaryOp::Negative, Value::Float(_, number)) => Some((-number).into()),
            (UnaryOp::Positive, Value::Float(_, number)) => Some((*number).into()),
            (UnaryOp::Absolute, Value::Float(_, number)) => Some(number.abs().into()),
            (UnaryOp::Negative, Value::Int(_, number)) if *number != i64::MIN => Some((-number).into()),
            (UnaryOp::Absolute, Value::Int(_, number)) if *number != i64::MIN => Some(number.abs().into()),
            (_, Value::Object(_, object)) => object.behaviour().unary(self, op)?,
            (UnaryOp::Negative | UnaryOp::Positive, counter) if collections::is_counter(counter) => {
                let (empty, sign) = (
                    self.table(DictKind::Counter),
                    if op == UnaryOp::Positive { BinaryOp::Add } else { BinaryOp::Subtract },
                );
                collections::combine_counters(self, sign, &empty, counter)?
            }
            (_, other) => other.as_big_int().map(|number| match op {
                UnaryOp::Negative => (-number).into(),
                UnaryOp::Positive => number.into(),
                UnaryOp::Invert => (!number).into(),
                UnaryOp::Absolute => number.abs().into(),
            }),
        };
        match result {
            Some(result) => Ok(self.computed(result)),
            None => raise!(TYPE_ERROR, "bad operand type for {spelling}: '{}'", operand.type_name()),
        }
    }
}
