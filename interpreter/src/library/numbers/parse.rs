//! Reads numbers from text.

use crate::error::{Res, raise};
use crate::value::Value;
use crate::vm::Vm;
use num_bigint::BigInt;
use std::borrow::Cow;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// CPython refuses to read longer integers, as that takes quadratic time.
const MAX_DIGITS: usize = 4300;

/// `text` without the space round it, and with the digits of every script in ASCII.
pub fn ascii_number(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if text.is_ascii() { text.into() } else { text.chars().map(ascii_digit).collect() }
}

fn ascii_digit(letter: char) -> char {
    let is_digit = |letter: &char| letter.general_category() == GeneralCategory::DecimalNumber;
    // Unicode lays out each script's digits in a row, from zero.
    let place = ('\0'..=letter).rev().take_while(is_digit).count().checked_sub(1);
    place.and_then(|place| char::from_digit(place as u32 % 10, 10)).unwrap_or(letter)
}

/// The text of a string or of bytes, ready to be read as a number.
pub fn spelling(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Str(_, text) => Some(ascii_number(text)),
        Value::Bytes(_, bytes) => Some(String::from_utf8_lossy(bytes.trim_ascii())),
        _ => None,
    }
}

/// None unless each underscore stands between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<Cow<'_, str>> {
    if !text.contains('_') {
        return Some(text.into());
    }
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(|byte| char::from(*byte).is_digit(radix));
    let placed = text.match_indices('_').all(|(at, _)| is_digit(at.wrapping_sub(1)) && is_digit(at + 1));
    placed.then(|| text.replace('_', "").into())
}

pub fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

pub fn float(text: &str) -> Option<f64> {
    without_underscores(text, 10)?.parse().ok()
}

/// With a `base` of 0, the prefix decides.
pub fn int(vm: &mut Vm, text: &str, base: u32) -> Res<Option<Value>> {
    if let (10, Ok(number)) = (base, text.parse::<i64>()) {
        return Ok(Some(number.into()));
    }
    let (negative, text) = split_sign(text);
    let prefixed = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    };
    let (radix, digits) = match (prefixed, text.get(2..)) {
        (Some(radix), Some(rest)) if base == 0 || base == radix => (radix, rest.strip_prefix('_').unwrap_or(rest)),
        _ if base == 0 && text.starts_with('0') && text.contains(|digit| !matches!(digit, '0' | '_')) => {
            return Ok(None);
        }
        _ => (if base == 0 { 10 } else { base }, text),
    };
    let digits = without_underscores(digits, radix).filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)));
    let Some(digits) = digits else { return Ok(None) };
    if !radix.is_power_of_two() && digits.len() > MAX_DIGITS {
        let count = digits.len();
        raise!(
            VALUE_ERROR,
            "Exceeds the limit ({MAX_DIGITS} digits) for integer string conversion: value has {count} digits"
        );
    }
    vm.afford_int(digits.trim_start_matches('0').len() as u64 * u64::from(radix.ilog2()))?;
    Ok(BigInt::parse_bytes(digits.as_bytes(), radix).map(|number| if negative { -number } else { number }.into()))
}
