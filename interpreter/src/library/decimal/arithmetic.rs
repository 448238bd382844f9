//! The four operations and `quantize`, as the General Decimal Arithmetic specification has them.

use super::context::Context;
use super::number::{Decimal, Kind, Rounding, shifted};
use super::{division_by_zero, invalid, overflow, undefined};
use crate::error::Res;
use crate::vm::Vm;
use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::Zero;

pub const MAX_EXPONENT: i64 = 999_999;

pub fn first_nan(a: &Decimal, b: &Decimal) -> Option<Decimal> {
    [a, b].into_iter().find(|number| number.kind == Kind::NaN).cloned()
}

/// Digits that were cut short, changed so that no rounding takes them for exact or for a tie.
pub fn inexact(digits: BigUint) -> BigUint {
    if (&digits % 5u8).is_zero() { digits + 1u8 } else { digits }
}

impl Context {
    pub fn least_exponent(self) -> i64 {
        1 - MAX_EXPONENT - self.precision
    }

    /// Rounds to the precision and checks the range.
    pub fn fit(self, vm: &mut Vm, mut number: Decimal) -> Res<Decimal> {
        if number.digits.is_zero() {
            return Ok(Decimal { exponent: number.exponent.clamp(self.least_exponent(), MAX_EXPONENT), ..number });
        }
        if number.exponent.max(number.adjusted() + 1 - self.precision) < self.least_exponent() {
            number = number.rescaled(vm, self.least_exponent(), self.rounding)?;
        } else if number.length() > self.precision {
            number = number.rounded(vm, self.precision, self.rounding)?;
        }
        if number.adjusted() > MAX_EXPONENT { overflow() } else { Ok(number) }
    }

    /// `number` with this sign, as unary plus and minus give it.
    pub fn with_sign(self, vm: &mut Vm, number: Decimal, negative: bool) -> Res<Decimal> {
        let negative = match number.kind {
            Kind::NaN => number.negative,
            _ => negative && (!number.is_zero() || self.rounding == Rounding::Floor),
        };
        self.fit(vm, number.signed(negative))
    }

    pub fn add(self, vm: &mut Vm, a: &Decimal, b: &Decimal) -> Res<Decimal> {
        match (a.kind, b.kind) {
            _ if let Some(nan) = first_nan(a, b) => return Ok(nan),
            (Kind::Infinite, Kind::Infinite) if a.negative != b.negative => return invalid(),
            (Kind::Infinite, _) => return Ok(a.clone()),
            (_, Kind::Infinite) => return Ok(b.clone()),
            _ => {}
        }
        let (coarse, fine) = if a.exponent >= b.exponent { (a, b) } else { (b, a) };
        // Anything below this place rounds the sum alike, so the digits need not be lined up that far.
        let negligible = coarse.exponent + (coarse.length() - self.precision - 2).min(-1);
        let stand_in = Decimal::new(fine.negative, u8::from(!fine.is_zero()), negligible);
        let fine = if !coarse.is_zero() && fine.adjusted() < negligible { &stand_in } else { fine };
        let sum = coarse.rescaled(vm, fine.exponent, self.rounding)?.coefficient() + fine.clone().coefficient();
        let mut sum = Decimal { exponent: fine.exponent, ..sum.into() };
        if sum.is_zero() {
            sum.negative = if a.negative == b.negative { a.negative } else { self.rounding == Rounding::Floor };
        }
        self.fit(vm, sum)
    }

    pub fn subtract(self, vm: &mut Vm, a: &Decimal, b: &Decimal) -> Res<Decimal> {
        first_nan(a, b).map_or_else(|| self.add(vm, a, &b.clone().signed(!b.negative)), Ok)
    }

    pub fn multiply(self, vm: &mut Vm, a: &Decimal, b: &Decimal) -> Res<Decimal> {
        let negative = a.negative != b.negative;
        if let Some(nan) = first_nan(a, b) {
            return Ok(nan);
        } else if !a.is_finite() || !b.is_finite() {
            return if a.is_zero() || b.is_zero() { invalid() } else { Ok(Decimal::special(Kind::Infinite, negative)) };
        }
        vm.afford_int(a.digits.bits() + b.digits.bits())?;
        self.fit(vm, Decimal::new(negative, &a.digits * &b.digits, a.exponent + b.exponent))
    }

    pub fn divide(self, vm: &mut Vm, a: &Decimal, b: &Decimal) -> Res<Decimal> {
        let (negative, ideal) = (a.negative != b.negative, a.exponent - b.exponent);
        match (a.kind, b.kind) {
            _ if let Some(nan) = first_nan(a, b) => return Ok(nan),
            (Kind::Infinite, Kind::Infinite) => return invalid(),
            (Kind::Infinite, _) => return Ok(Decimal::special(Kind::Infinite, negative)),
            (_, Kind::Infinite) => return Ok(Decimal::new(negative, 0u8, self.least_exponent())),
            _ if b.is_zero() => return if a.is_zero() { undefined("DivisionUndefined") } else { division_by_zero(vm) },
            _ if a.is_zero() => return self.fit(vm, Decimal::new(negative, 0u8, ideal)),
            _ => {}
        }
        let zeros = (b.length() - a.length() + self.precision + 1).max(0);
        let (digits, rest) = shifted(vm, &a.digits, zeros)?.div_rem(&b.digits);
        let quotient = match rest.is_zero() {
            true => Decimal::new(negative, digits, ideal - zeros).trimmed(vm, ideal)?,
            false => Decimal::new(negative, inexact(digits), ideal - zeros),
        };
        self.fit(vm, quotient)
    }

    /// The quotient cut toward zero, and what remains, of a finite number by one that is not zero.
    fn split(self, vm: &mut Vm, a: &Decimal, b: &Decimal) -> Res<(Decimal, Decimal)> {
        let (negative, gap) = (a.negative != b.negative, a.exponent - b.exponent);
        if !b.is_finite() || gap <= 0 && a.adjusted() < b.adjusted() {
            return Ok((Decimal::new(negative, 0u8, 0), a.clone()));
        } else if !a.is_zero() && a.adjusted() - b.adjusted() > self.precision {
            return undefined("DivisionImpossible");
        }
        let (quotient, rest) = shifted(vm, &a.digits, gap)?.div_rem(&shifted(vm, &b.digits, -gap)?);
        let quotient = Decimal::new(negative, quotient, 0);
        if quotient.length() > self.precision {
            return undefined("DivisionImpossible");
        }
        Ok((quotient, Decimal::new(a.negative, rest, a.exponent.min(b.exponent))))
    }

    pub fn divide_whole(self, vm: &mut Vm, a: &Decimal, b: &Decimal) -> Res<Decimal> {
        if !a.is_finite() || b.kind == Kind::NaN || b.is_zero() {
            return self.divide(vm, a, b);
        }
        Ok(self.split(vm, a, b)?.0)
    }

    pub fn remainder(self, vm: &mut Vm, a: &Decimal, b: &Decimal) -> Res<Decimal> {
        match first_nan(a, b) {
            Some(nan) => Ok(nan),
            None if a.is_zero() && b.is_zero() => undefined("DivisionUndefined"),
            None if !a.is_finite() || b.is_zero() => invalid(),
            None => self.split(vm, a, b).and_then(|(_, rest)| self.fit(vm, rest)),
        }
    }

    /// `number` with the exponent of `model`.
    pub fn quantize(self, vm: &mut Vm, number: &Decimal, model: &Decimal) -> Res<Decimal> {
        match (number.kind, model.kind) {
            _ if let Some(nan) = first_nan(number, model) => return Ok(nan),
            (Kind::Infinite, Kind::Infinite) => return Ok(number.clone()),
            (Kind::Finite, Kind::Finite) if (self.least_exponent()..=MAX_EXPONENT).contains(&model.exponent) => {}
            _ => return invalid(),
        }
        if !number.is_zero() && number.adjusted() - model.exponent >= self.precision {
            return invalid();
        }
        let result = number.rescaled(vm, model.exponent, self.rounding)?;
        if result.length() > self.precision || result.adjusted() > MAX_EXPONENT { invalid() } else { Ok(result) }
    }
}
