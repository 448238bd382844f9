//! Roots, powers and logarithms of decimals.

use super::arithmetic::{first_nan, inexact};
use super::context::Context;
use super::number::{Decimal, Kind, Rounding, power_of_ten, shifted};
use super::{invalid, overflow};
use crate::error::Res;
use crate::library::math::root;
use crate::vm::Vm;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, ToPrimitive, Zero};

/// How many digits beyond the precision the series are summed to.
const GUARD: i64 = 24;

fn one() -> Decimal {
    Decimal::new(false, 1u8, 0)
}

/// The logarithm of `number / unit`, which is from 1 to 10, in units: twice the series for the inverse of tanh.
fn fixed_ln(vm: &mut Vm, number: &BigInt, unit: &BigInt) -> Res<BigInt> {
    let mut power = (number - unit) * unit / (number + unit);
    let (ratio, mut sum, mut odd) = (&power * &power / unit, BigInt::ZERO, 1u64);
    while !power.is_zero() {
        vm.afford_int(2 * unit.bits())?;
        sum += &power / odd;
        (power, odd) = (power * &ratio / unit, odd + 2);
    }
    Ok(sum * 2)
}

impl Context {
    pub fn sqrt(self, vm: &mut Vm, number: &Decimal) -> Res<Decimal> {
        let ideal = number.exponent.div_euclid(2);
        match number.kind {
            Kind::NaN => return Ok(number.clone()),
            _ if number.is_zero() => return self.fit(vm, Decimal::new(number.negative, 0u8, ideal)),
            _ if number.negative => return invalid(),
            Kind::Infinite => return Ok(number.clone()),
            Kind::Finite => {}
        }
        let exponent = ideal - (self.precision + 2 - number.length() / 2).max(0);
        let square = shifted(vm, &number.digits, number.exponent - 2 * exponent)?;
        let digits = root(vm, &square.clone().into())?.into_parts().1;
        let root = match &digits * &digits == square {
            true => Decimal::new(false, digits, exponent).trimmed(vm, ideal)?,
            false => Decimal::new(false, inexact(digits), exponent),
        };
        self.finer(0).fit(vm, root)
    }

    pub fn ln(self, vm: &mut Vm, number: &Decimal) -> Res<Decimal> {
        match number.kind {
            Kind::NaN => return Ok(number.clone()),
            _ if number.is_zero() => return Ok(Decimal::special(Kind::Infinite, true)),
            _ if number.negative => return invalid(),
            Kind::Infinite => return Ok(number.clone()),
            _ if number.order(vm, &one())?.is_some_and(|order| order.is_eq()) => {
                return Ok(Decimal::new(false, 0u8, 0));
            }
            Kind::Finite => {}
        }
        // Near 1, as many leading places may cancel as the number has digits.
        let places = self.precision + GUARD + number.length();
        let unit = BigInt::from(power_of_ten(vm, places)?);
        let mantissa = shifted(vm, &number.digits, places + 1 - number.length())?.into();
        let sum = fixed_ln(vm, &mantissa, &unit)? + fixed_ln(vm, &(&unit * 10), &unit)? * number.adjusted();
        self.finer(0).fit(vm, Decimal { exponent: -places, ..sum.into() })
    }

    pub fn log10(self, vm: &mut Vm, number: &Decimal) -> Res<Decimal> {
        if !number.negative && number.clone().trimmed(vm, i64::MAX)?.digits.is_one() {
            return self.finer(0).fit(vm, BigInt::from(number.adjusted()).into());
        }
        let work = self.finer(GUARD);
        let (natural, of_ten) = (work.ln(vm, number)?, work.ln(vm, &Decimal::new(false, 1u8, 1))?);
        self.finer(0).divide(vm, &natural, &of_ten)
    }

    pub fn exp(self, vm: &mut Vm, number: &Decimal) -> Res<Decimal> {
        match (number.kind, number.negative) {
            (Kind::NaN, _) | (Kind::Infinite, false) => return Ok(number.clone()),
            (Kind::Infinite, true) => return Ok(Decimal::new(false, 0u8, 0)),
            _ if number.is_zero() => return Ok(one()),
            (_, true) if number.adjusted() > 7 => return Ok(Decimal::new(false, 0u8, self.least_exponent())),
            (_, false) if number.adjusted() > 7 => return overflow(),
            _ => {}
        }
        let places = self.precision + GUARD;
        let unit = BigInt::from(power_of_ten(vm, places)?);
        let fixed = number.rescaled(vm, -places, Rounding::Down)?.coefficient();
        let (tens, rest) = fixed.div_mod_floor(&fixed_ln(vm, &(&unit * 10), &unit)?);
        let (mut sum, mut term, mut index) = (BigInt::ZERO, unit.clone(), 1u64);
        while !term.is_zero() {
            vm.afford_int(2 * unit.bits())?;
            sum += &term;
            (term, index) = (term * &rest / &unit / index, index + 1);
        }
        self.finer(0).fit(vm, Decimal { exponent: tens.to_i64().unwrap_or_default() - places, ..sum.into() })
    }

    pub fn power(self, vm: &mut Vm, base: &Decimal, exponent: &Decimal) -> Res<Decimal> {
        if let Some(nan) = first_nan(base, exponent) {
            return Ok(nan);
        } else if exponent.is_zero() {
            return if base.is_zero() { invalid() } else { Ok(one()) };
        }
        let count = exponent.is_whole(vm)?.then(|| exponent.to_int(vm, Rounding::Down)).transpose()?;
        if base.negative && !base.is_zero() && count.is_none() {
            return invalid();
        }
        let to_one = base.clone().signed(false).order(vm, &one())?.unwrap_or(std::cmp::Ordering::Equal);
        if base.digits.is_zero() || !exponent.is_finite() && to_one.is_ne() {
            let kind = if to_one.is_gt() == exponent.negative { Kind::Finite } else { Kind::Infinite };
            return Ok(Decimal::special(kind, base.negative && count.is_some_and(|count| count.is_odd())));
        }
        let result = match count {
            Some(count) => self.finer(exponent.adjusted() + 3).whole_power(vm, base, &count)?,
            None if to_one.is_eq() => one().rounded(vm, self.precision, self.rounding)?,
            None => {
                let work = self.finer(GUARD);
                let logarithm = work.ln(vm, base).and_then(|logarithm| work.multiply(vm, &logarithm, exponent))?;
                self.finer(GUARD / 2).exp(vm, &logarithm)?
            }
        };
        self.fit(vm, result)
    }

    fn whole_power(self, vm: &mut Vm, base: &Decimal, count: &BigInt) -> Res<Decimal> {
        let base = if *count < BigInt::ZERO { self.divide(vm, &one(), base)? } else { base.clone() };
        let mut power = base.clone();
        for bit in (0..count.bits() - 1).rev() {
            power = self.multiply(vm, &power, &power)?;
            if count.magnitude().bit(bit) {
                power = self.multiply(vm, &power, &base)?;
            }
        }
        Ok(power)
    }
}
