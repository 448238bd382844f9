//! A decimal number, and what can be done to one without a context.

use crate::error::{Res, raise};
use crate::library::numbers::decompose;
use crate::value::Value;
use crate::vm::Vm;
use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};
use std::cmp::Ordering;
use std::f64::consts::{LOG2_10, LOG10_2};

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    HalfEven,
    HalfUp,
    HalfDown,
    Up,
    Down,
    Ceiling,
    Floor,
    ZeroFiveUp,
}

const ROUNDINGS: [(&str, Rounding); 8] = [
    ("ROUND_HALF_EVEN", Rounding::HalfEven),
    ("ROUND_HALF_UP", Rounding::HalfUp),
    ("ROUND_HALF_DOWN", Rounding::HalfDown),
    ("ROUND_UP", Rounding::Up),
    ("ROUND_DOWN", Rounding::Down),
    ("ROUND_CEILING", Rounding::Ceiling),
    ("ROUND_FLOOR", Rounding::Floor),
    ("ROUND_05UP", Rounding::ZeroFiveUp),
];

impl Rounding {
    pub fn named(vm: &mut Vm, name: &Value) -> Res<Rounding> {
        let name = if let Value::Str(_, name) = vm.primitive(name) { name.as_str() } else { "" };
        match ROUNDINGS.iter().find(|(known, _)| *known == name) {
            Some((_, rounding)) => Ok(*rounding),
            None => raise!(TYPE_ERROR, "valid values for rounding are: {}", ROUNDINGS.map(|(name, _)| name).join(", ")),
        }
    }

    pub fn name(self) -> &'static str {
        ROUNDINGS.iter().find(|(_, rounding)| *rounding == self).map_or("", |(name, _)| name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Finite,
    Infinite,
    NaN,
}

/// `digits` times ten to the `exponent`. Both are zero unless it is finite.
#[derive(Clone)]
pub struct Decimal {
    pub kind: Kind,
    pub negative: bool,
    pub digits: BigUint,
    pub exponent: i64,
}

/// `digits` with `zeros` more after them, if that is above none.
pub fn shifted(vm: &mut Vm, digits: &BigUint, zeros: i64) -> Res<BigUint> {
    match zeros {
        _ if digits.is_zero() => Ok(BigUint::ZERO),
        ..=19 => Ok(digits * 10u64.pow(zeros.max(0) as u32)),
        _ => {
            vm.afford_int(digits.bits().saturating_add((zeros as f64 * LOG2_10) as u64))?;
            Ok(digits * BigUint::from(10u8).pow(zeros as u32))
        }
    }
}

pub fn power_of_ten(vm: &mut Vm, exponent: i64) -> Res<BigUint> {
    shifted(vm, &1u8.into(), exponent)
}

impl From<BigInt> for Decimal {
    fn from(number: BigInt) -> Decimal {
        let (sign, digits) = number.into_parts();
        Decimal::new(sign == Sign::Minus, digits, 0)
    }
}

impl From<f64> for Decimal {
    fn from(number: f64) -> Decimal {
        if !number.is_finite() {
            return Decimal::special(if number.is_nan() { Kind::NaN } else { Kind::Infinite }, number < 0.0);
        }
        // A half is five tenths.
        let (mantissa, twos) = decompose(number.abs());
        let digits = (BigUint::from(mantissa as u64) << twos.max(0)) * BigUint::from(5u8).pow((-twos).max(0) as u32);
        Decimal::new(number.is_sign_negative(), digits, twos.min(0))
    }
}

impl Decimal {
    pub fn new(negative: bool, digits: impl Into<BigUint>, exponent: i64) -> Decimal {
        Decimal { kind: Kind::Finite, negative, digits: digits.into(), exponent }
    }

    pub fn special(kind: Kind, negative: bool) -> Decimal {
        Decimal { kind, negative, digits: BigUint::ZERO, exponent: 0 }
    }

    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.digits.is_zero()
    }

    pub fn signed(self, negative: bool) -> Decimal {
        Decimal { negative, ..self }
    }

    /// How many digits it has.
    pub fn length(&self) -> i64 {
        if let Some(small) = self.digits.to_u128() {
            return i64::from(small.checked_ilog10().unwrap_or(0)) + 1;
        }
        let least = ((self.digits.bits() - 1) as f64 * LOG10_2) as u32 + 1;
        i64::from(least) + i64::from(self.digits >= BigUint::from(10u8).pow(least))
    }

    /// The power of ten of its first digit.
    pub fn adjusted(&self) -> i64 {
        self.exponent + self.length() - 1
    }

    /// The digits, signed.
    pub fn coefficient(self) -> BigInt {
        BigInt::from_biguint(if self.negative { Sign::Minus } else { Sign::Plus }, self.digits)
    }

    /// With digits added or rounded away until it has this exponent.
    pub fn rescaled(&self, vm: &mut Vm, exponent: i64, rounding: Rounding) -> Res<Decimal> {
        if exponent <= self.exponent {
            return Ok(Decimal::new(self.negative, shifted(vm, &self.digits, self.exponent - exponent)?, exponent));
        }
        // Once it is all below half a unit, dropping more changes nothing.
        let unit = power_of_ten(vm, (exponent - self.exponent).min(self.digits.bits() as i64 / 3 + 2))?;
        let (kept, dropped) = self.digits.div_rem(&unit);
        let to_half = (&dropped << 1u8).cmp(&unit);
        let grows = match rounding {
            _ if dropped.is_zero() => false,
            Rounding::HalfEven => to_half.is_gt() || to_half.is_eq() && kept.is_odd(),
            Rounding::HalfUp => to_half.is_ge(),
            Rounding::HalfDown => to_half.is_gt(),
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::Ceiling => !self.negative,
            Rounding::Floor => self.negative,
            Rounding::ZeroFiveUp => (&kept % 5u8).is_zero(),
        };
        Ok(Decimal::new(self.negative, kept + u8::from(grows), exponent))
    }

    /// With exactly `length` digits.
    pub fn rounded(&self, vm: &mut Vm, length: i64, rounding: Rounding) -> Res<Decimal> {
        let rounded = self.rescaled(vm, self.adjusted() + 1 - length, rounding)?;
        if rounded.length() > length { rounded.rescaled(vm, rounded.exponent + 1, rounding) } else { Ok(rounded) }
    }

    /// Without the zeros at its end, as far as the exponent `limit`.
    pub fn trimmed(mut self, vm: &mut Vm, limit: i64) -> Res<Decimal> {
        for zeros in [16, 4, 1] {
            let unit = 10u64.pow(zeros as u32);
            while self.exponent + zeros <= limit && !self.digits.is_zero() && (&self.digits % unit).is_zero() {
                vm.work(self.digits.bits() as usize / 32)?;
                (self.digits, self.exponent) = (self.digits / unit, self.exponent + zeros);
            }
        }
        Ok(self)
    }

    pub fn is_whole(&self, vm: &mut Vm) -> Res<bool> {
        Ok(self.is_zero() || self.is_finite() && self.clone().trimmed(vm, 0)?.exponent >= 0)
    }

    pub fn to_int(&self, vm: &mut Vm, rounding: Rounding) -> Res<BigInt> {
        match self.kind {
            Kind::Finite => Ok(self.rescaled(vm, 0, rounding)?.coefficient()),
            Kind::Infinite => raise!(OVERFLOW_ERROR, "cannot convert Infinity to integer"),
            Kind::NaN => raise!(VALUE_ERROR, "cannot convert NaN to integer"),
        }
    }

    pub fn to_float(&self) -> f64 {
        self.text().parse().unwrap_or(f64::NAN)
    }

    /// Not in lowest terms.
    pub fn ratio(&self, vm: &mut Vm) -> Res<(BigInt, BigInt)> {
        let top = self.rescaled(vm, self.exponent.min(0), Rounding::Down)?.coefficient();
        Ok((top, power_of_ten(vm, -self.exponent)?.into()))
    }

    /// None if either is NaN.
    pub fn order(&self, vm: &mut Vm, other: &Decimal) -> Res<Option<Ordering>> {
        if self.kind == Kind::NaN || other.kind == Kind::NaN {
            return Ok(None);
        }
        let side = |number: &Decimal| if number.is_zero() { 0 } else { 1 - 2 * i8::from(number.negative) };
        if side(self) != side(other) || self.is_zero() {
            return Ok(Some(side(self).cmp(&side(other))));
        }
        let size = |number: &Decimal| (!number.is_finite(), number.adjusted());
        let mut order = size(self).cmp(&size(other));
        if order.is_eq() {
            let gap = self.exponent - other.exponent;
            order = shifted(vm, &self.digits, gap)?.cmp(&shifted(vm, &other.digits, -gap)?);
        }
        Ok(Some(if self.negative { order.reverse() } else { order }))
    }
}
