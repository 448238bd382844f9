//! `round`: exact, with ties going to the even digit.

use super::{exact_ratio, float_to_int, ratio_to_float};
use crate::error::{Res, raise};
use crate::value::{Args, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;

pub fn round(vm: &mut Vm, args: Args) -> Res {
    if let Some(result) = vm.call_special(&args[0], "__round__", args.given(1).map_or(&[], std::slice::from_ref))? {
        return Ok(result);
    }
    let places = match args.given(1) {
        Some(Value::Big(_, places)) => Some(if places.is_negative() { i64::MIN } else { i64::MAX }),
        places => places.map(|places| vm.int(places)).transpose()?,
    };
    match (vm.primitive(&args[0]), places) {
        (Value::Float(_, number), None) => float_to_int(number.round_ties_even()),
        (Value::Float(_, number), Some(places)) => round_float(*number, places).map(Value::from),
        (number @ Value::Int(..), None | Some(0..)) => Ok(number.clone()),
        (other, places) => match (other.as_big_int(), places) {
            (None, _) => raise!(TYPE_ERROR, "type {} doesn't define __round__ method", other.type_name()),
            (Some(number), None | Some(0..)) => Ok(number.into()),
            (Some(number), Some(places)) if places.unsigned_abs() > number.bits() / 3 + 1 => Ok(0i64.into()),
            (Some(number), Some(places)) => {
                vm.afford_int(number.bits())?;
                let unit = BigInt::from(10).pow(places.unsigned_abs() as u32);
                Ok((divide_to_even(&number, &unit) * unit).into())
            }
        },
    }
}

/// The integer nearest to `a / b`. `b` is not zero.
pub fn divide_to_even<T: Integer + Signed + Clone>(a: &T, b: &T) -> T {
    let (quotient, rest) = a.div_mod_floor(b);
    let order = rest.abs().cmp(&(b.abs() - rest.abs()));
    if order.is_gt() || order.is_eq() && quotient.is_odd() { quotient + T::one() } else { quotient }
}

fn round_float(number: f64, places: i64) -> Res<f64> {
    if !number.is_finite() || places > 323 {
        return Ok(number);
    }
    if let 0..=18 = places {
        // The product is inexact, but it stays on its side of a half, or lands on it.
        let unit = 10i64.pow(places as u32) as f64;
        let scaled = number * unit;
        if scaled.abs() < 1e15 && scaled.fract().abs() != 0.5 {
            return Ok(scaled.round() / unit);
        }
    }
    let ((numerator, denominator), unit) =
        (exact_ratio(number)?, BigInt::from(10).pow(places.unsigned_abs().min(323) as u32));
    let rounded = if places >= 0 {
        ratio_to_float(&divide_to_even(&(numerator * &unit), &denominator), &unit)
    } else {
        ratio_to_float(&(divide_to_even(&numerator, &(denominator * &unit)) * unit), &1.into())
    };
    if rounded.is_infinite() {
        raise!(OVERFLOW_ERROR, "rounded value too large to represent");
    }
    Ok(rounded.copysign(number))
}
