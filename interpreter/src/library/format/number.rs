//! The digits of integers and floats.

use super::spec::{Spec, unknown_kind};
use crate::error::{Res, raise};
use crate::library::text::character;
use crate::ops::float_repr;
use crate::value::Value;
use crate::vm::Vm;
use compact_str::{CompactString, format_compact};
use num_traits::Signed;
use std::iter::repeat_n;

/// Past this many digits, any float has only zeros left.
const EXACT_DIGITS: usize = 1100;

pub fn write_int(vm: &mut Vm, out: &mut String, value: &Value, spec: &Spec) -> Res<()> {
    match spec.kind.unwrap_or('d') {
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%' => {
            vm.float(value).and_then(|number| write_float(vm, out, number, spec))
        }
        kind if !matches!(kind, 'd' | 'n' | 'b' | 'o' | 'x' | 'X' | 'c') => Err(unknown_kind(kind, value.type_name())),
        _ if spec.precision.is_some() => raise!(VALUE_ERROR, "Precision not allowed in integer format specifier"),
        _ if spec.no_negative_zero => {
            raise!(VALUE_ERROR, "Negative zero coercion (z) not allowed in integer format specifier")
        }
        'c' if spec.sign.is_some() => raise!(VALUE_ERROR, "Sign not allowed with integer format specifier 'c'"),
        'c' if spec.alternate => {
            raise!(VALUE_ERROR, "Alternate form (#) not allowed with integer format specifier 'c'")
        }
        'c' => {
            letter(vm, value).and_then(|letter| spec.write_number(vm, out, false, "", letter.encode_utf8(&mut [0; 4])))
        }
        _ => write_digits(vm, out, value, spec),
    }
}

pub fn letter(vm: &mut Vm, code: &Value) -> Res<char> {
    match character(vm.primitive(code).as_small_int().unwrap_or(-1))? {
        Some(letter) => Ok(letter),
        None => raise!(OVERFLOW_ERROR, "%c arg not in range(0x110000)"),
    }
}

/// Writes an integer. A precision, which only `%` allows, is the least number of digits.
pub fn write_digits(vm: &mut Vm, out: &mut String, value: &Value, spec: &Spec) -> Res<()> {
    let (radix, prefix) = match spec.kind {
        Some('b') => (2, "0b"),
        Some('o') => (8, "0o"),
        Some('x') => (16, "0x"),
        Some('X') => (16, "0X"),
        _ => (10, ""),
    };
    let (negative, mut digits): (bool, CompactString) = match (value.as_small_int(), radix) {
        (Some(number), 10) => (number < 0, itoa::Buffer::new().format(number.unsigned_abs()).into()),
        (Some(number), 16) => (number < 0, format_compact!("{:x}", number.unsigned_abs())),
        (Some(number), 2) => (number < 0, format_compact!("{:b}", number.unsigned_abs())),
        (None, 10) => vm.repr(value).map(|text| (text.starts_with('-'), text.trim_start_matches('-').into()))?,
        _ => {
            let number = vm.big_int(value)?;
            vm.reserve(number.bits() as usize)?;
            (number.is_negative(), number.magnitude().to_str_radix(radix).into())
        }
    };
    if spec.kind == Some('X') {
        digits.make_ascii_uppercase();
    }
    if let Some(zeros) = spec.precision.and_then(|least| least.checked_sub(digits.len())) {
        vm.reserve(zeros)?;
        digits.insert_str(0, &"0".repeat(zeros));
    }
    spec.write_number(vm, out, negative, if spec.alternate { prefix } else { "" }, &digits)
}

pub fn write_float(vm: &mut Vm, out: &mut String, number: f64, spec: &Spec) -> Res<()> {
    let precision = spec.precision.unwrap_or(6);
    if precision > EXACT_DIGITS {
        vm.reserve(precision)?;
    }
    let size = if spec.kind == Some('%') { number.abs() * 100.0 } else { number.abs() };
    let mut body = match spec.kind {
        Some(kind) if !matches!(kind, 'f' | 'F' | '%' | 'e' | 'E' | 'g' | 'G' | 'n') => {
            return Err(unknown_kind(kind, "float"));
        }
        _ if !size.is_finite() => float_repr(size).into(),
        Some('f' | 'F' | '%') => fixed(size, precision),
        Some('e' | 'E') => with_exponent(scientific(size, precision)),
        None if spec.precision.is_none() => float_repr(size).into(),
        _ => general(size, precision.max(1), spec),
    };
    if spec.alternate && size.is_finite() && !body.contains('.') {
        body.insert(body.find('e').unwrap_or(body.len()), '.');
    }
    let is_zero = || size.is_finite() && !body.contains(|digit| matches!(digit, '1'..='9'));
    let negative = number.is_sign_negative() && !number.is_nan() && !(spec.no_negative_zero && is_zero());
    match spec.kind {
        Some('%') => body.push('%'),
        Some('E' | 'F' | 'G') => body.make_ascii_uppercase(),
        _ => {}
    }
    spec.write_number(vm, out, negative, "", &body)
}

/// `size` times ten to the `places`, rounded half to even, where whole-number arithmetic can do that exactly.
#[inline]
fn scaled(size: f64, places: usize) -> Option<u64> {
    let bits = size.to_bits();
    let shift = 1075u64.checked_sub(bits >> 52).filter(|shift| (1..128).contains(shift))?;
    let product =
        u128::from(bits & ((1 << 52) - 1) | 1 << 52) * u128::from(10u64.checked_pow(places.try_into().ok()?)?);
    let (whole, rest, half) = (product >> shift, product & ((1 << shift) - 1), 1 << (shift - 1));
    u64::try_from(whole + u128::from(rest > half || rest == half && whole & 1 == 1)).ok()
}

#[inline]
fn fixed(size: f64, places: usize) -> CompactString {
    let Some(scaled) = scaled(size, places) else {
        let mut text = format_compact!("{size:.*}", places.min(EXACT_DIGITS));
        text.extend(repeat_n('0', places.saturating_sub(EXACT_DIGITS)));
        return text;
    };
    let (mut buffer, mut text) = (itoa::Buffer::new(), CompactString::default());
    let digits = buffer.format(scaled);
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    text.push_str(if whole.is_empty() { "0" } else { whole });
    if places > 0 {
        text.push('.');
        (fraction.len()..places).for_each(|_| text.push('0'));
        text.push_str(fraction);
    }
    text
}

fn scientific(size: f64, places: usize) -> (CompactString, i64) {
    let text = format_compact!("{size:.*e}", places.min(EXACT_DIGITS));
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    let digits = digits.chars().chain(repeat_n('0', places.saturating_sub(EXACT_DIGITS)));
    (digits.collect(), exponent.parse().unwrap_or_default())
}

fn with_exponent((digits, exponent): (CompactString, i64)) -> CompactString {
    format_compact!("{digits}e{exponent:+03}")
}

/// The `g` style, or with no kind, its variant that always shows a fraction.
fn general(size: f64, significant: usize, spec: &Spec) -> CompactString {
    let trimmed = |digits: CompactString| match !spec.alternate && digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').into(),
        false => digits,
    };
    let (digits, exponent) = scientific(size, significant - 1);
    if exponent < -4 || exponent >= significant as i64 - i64::from(spec.kind.is_none()) {
        return with_exponent((trimmed(digits), exponent));
    }
    let mut text = trimmed(fixed(size, (significant as i64 - 1 - exponent) as usize));
    if spec.kind.is_none() && !text.contains('.') {
        text.push_str(".0");
    }
    text
}
