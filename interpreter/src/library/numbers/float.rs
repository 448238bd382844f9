//! `float`, and exact conversions to and from it.

use super::{divide_to_even, is_number, parse};
use crate::error::{Res, raise};
use crate::ops::float_repr;
use crate::value::{Args, Native, Type, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive};

const FRACTION_BITS: i64 = 52;
/// The power of two of the smallest float.
const LEAST_EXPONENT: i64 = -1074;

pub static FLOAT: Type = Type {
    new: Some(Native::computes("float", "x?", new)),
    methods: &[
        Native::computes("is_integer", "self", |vm, args| Ok((vm.float(&args[0])?.fract() == 0.0).into())),
        Native::computes("as_integer_ratio", "self", |vm, args| {
            let (numerator, denominator) = exact_ratio(vm.float(&args[0])?)?;
            Ok(Value::tuple(vec![numerator.into(), denominator.into()]))
        }),
        Native::computes("conjugate", "self", |vm, args| vm.float(&args[0]).map(Value::from)),
        Native::computes("hex", "self", |vm, args| Ok(to_hex(vm.float(&args[0])?).into())),
    ],
    class_methods: &[Native::computes("fromhex", "cls string", from_hex)],
    ..Type::named("float")
};

fn new(vm: &mut Vm, args: Args) -> Res {
    let Some(given) = args.optional(0) else { return Ok(0.0.into()) };
    let value = vm.primitive(given);
    if is_number(value) || vm.special(given, "__float__").is_some() || vm.special(given, "__index__").is_some() {
        return vm.float(given).map(Value::from);
    }
    match parse::spelling(value).map(|text| parse::float(&text)) {
        Some(Some(number)) => Ok(number.into()),
        Some(None) => raise!(VALUE_ERROR, "could not convert string to float: {}", vm.repr(value)?),
        None => raise!(TYPE_ERROR, "float() argument must be a string or a real number, not '{}'", value.type_name()),
    }
}

/// Rounds toward zero.
#[inline]
pub fn float_to_int(number: f64) -> Res {
    if number.abs() < 9e18 {
        return Ok((number as i64).into());
    }
    match BigInt::from_f64(number) {
        Some(whole) => Ok(whole.into()),
        None if number.is_nan() => raise!(VALUE_ERROR, "cannot convert float NaN to integer"),
        None => raise!(OVERFLOW_ERROR, "cannot convert float infinity to integer"),
    }
}

/// A finite float as an odd integer, or zero, and the power of two that scales it.
pub fn decompose(number: f64) -> (i64, i64) {
    if number == 0.0 {
        return (0, 0);
    }
    let (mantissa, exponent, sign) = num_traits::Float::integer_decode(number);
    let zeros = mantissa.trailing_zeros();
    ((mantissa >> zeros) as i64 * i64::from(sign), i64::from(exponent) + i64::from(zeros))
}

/// In lowest terms.
pub fn exact_ratio(number: f64) -> Res<(BigInt, BigInt)> {
    if number.is_nan() {
        raise!(VALUE_ERROR, "cannot convert NaN to integer ratio");
    } else if number.is_infinite() {
        raise!(OVERFLOW_ERROR, "cannot convert Infinity to integer ratio");
    }
    let (mantissa, exponent) = decompose(number);
    Ok((BigInt::from(mantissa) << exponent.max(0), BigInt::from(1) << (-exponent).max(0)))
}

/// The nearest float, which may be infinite. The denominator is positive.
pub fn ratio_to_float(numerator: &BigInt, denominator: &BigInt) -> f64 {
    let scaled = |exponent: i64| (numerator.abs() << (-exponent).max(0), denominator << exponent.max(0));
    let magnitude = numerator.bits() as i64 - denominator.bits() as i64;
    let (top, bottom) = scaled(magnitude);
    let unit = (magnitude - i64::from(top < bottom) - FRACTION_BITS).max(LEAST_EXPONENT);
    let (top, bottom) = scaled(unit);
    let size = libm::scalbn(divide_to_even(&top, &bottom).to_f64().unwrap_or_default(), unit.min(4096) as i32);
    if numerator.is_negative() { -size } else { size }
}

fn to_hex(number: f64) -> String {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let (fraction, biased) = (number.to_bits() & ((1 << FRACTION_BITS) - 1), number.abs().to_bits() >> FRACTION_BITS);
    match biased {
        0x7ff => float_repr(number),
        0 if fraction == 0 => format!("{sign}0x0.0p+0"),
        0 => format!("{sign}0x0.{fraction:013x}p-1022"),
        _ => format!("{sign}0x1.{fraction:013x}p{:+}", biased as i64 - 1023),
    }
}

fn from_hex(vm: &mut Vm, args: Args) -> Res {
    let text = vm.text(&args[1])?.trim().to_ascii_lowercase();
    let (negative, unsigned) = parse::split_sign(&text);
    if let ("inf" | "infinity" | "nan", Some(number)) = (unsigned, parse::float(&text)) {
        return Ok(number.into());
    }
    let unsigned = unsigned.strip_prefix("0x").unwrap_or(unsigned);
    let (digits, exponent) = unsigned.split_once('p').unwrap_or((unsigned, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = [whole, fraction].concat();
    vm.afford_int(4 * digits.len() as u64)?;
    let is_hex = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let (true, Some(mantissa), Ok(exponent)) =
        (is_hex, BigInt::parse_bytes(digits.as_bytes(), 16), exponent.parse::<i64>())
    else {
        raise!(VALUE_ERROR, "invalid hexadecimal floating-point string")
    };
    // Past these bounds the answer is zero or too large, whatever the digits are.
    let exponent = exponent.saturating_sub(4 * fraction.len() as i64).clamp(-2000 - mantissa.bits() as i64, 2000);
    let size = ratio_to_float(&(mantissa << exponent.max(0)), &(BigInt::from(1) << (-exponent).max(0)));
    if size.is_infinite() {
        raise!(OVERFLOW_ERROR, "hexadecimal value too large to represent as a float");
    }
    Ok(if negative { -size } else { size }.into())
}
