//! Decimals to and from text.

use super::number::{Decimal, Kind, Rounding};
use super::{invalid, undefined};
use crate::error::{Res, raise};
use crate::library::format::Spec;
use crate::library::numbers::{ascii_number, split_sign};
use crate::vm::Vm;
use num_bigint::BigUint;
use std::num::IntErrorKind;

/// Keeps any sum of a few exponents within a machine word.
const MAX_WRITTEN_EXPONENT: u64 = 999_999_999_999_999_999;

impl Decimal {
    pub fn parse(vm: &mut Vm, text: &str) -> Res<Decimal> {
        let text = ascii_number(text).replace('_', "").to_ascii_lowercase();
        let (negative, text) = split_sign(&text);
        match text {
            "inf" | "infinity" => return Ok(Decimal::special(Kind::Infinite, negative)),
            "nan" => return Ok(Decimal::special(Kind::NaN, negative)),
            _ => {}
        }
        let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return undefined("ConversionSyntax");
        }
        let exponent = match exponent.parse::<i64>() {
            Ok(exponent) if exponent.unsigned_abs() <= MAX_WRITTEN_EXPONENT => exponent,
            Err(error) if matches!(error.kind(), IntErrorKind::Empty | IntErrorKind::InvalidDigit) => {
                return undefined("ConversionSyntax");
            }
            _ => return invalid(),
        };
        vm.afford_int(digits.len() as u64 * 10 / 3)?;
        let digits = BigUint::parse_bytes(digits.as_bytes(), 10).unwrap_or_default();
        Ok(Decimal::new(negative, digits, exponent - fraction.len() as i64))
    }

    /// Python's `str`.
    pub fn text(&self) -> String {
        [if self.negative { "-" } else { "" }, &self.spelt(self.usual_point(), 'E', false)].concat()
    }

    /// How many digits come before the point, unless a format says otherwise.
    fn usual_point(&self) -> i64 {
        if self.exponent <= 0 && self.adjusted() >= -6 { self.adjusted() + 1 } else { 1 }
    }

    /// Without its sign, and with `point` digits before the point.
    fn spelt(&self, point: i64, marker: char, always_marked: bool) -> String {
        let digits = match self.kind {
            Kind::Finite => self.digits.to_string(),
            Kind::Infinite => return "Infinity".into(),
            Kind::NaN => return "NaN".into(),
        };
        let zeros = |count: i64| "0".repeat(count as usize);
        let mantissa = match digits.split_at_checked(point.max(0) as usize) {
            Some(("", _)) => ["0.", &zeros(-point), &digits].concat(),
            Some((whole, fraction)) if !fraction.is_empty() => [whole, ".", fraction].concat(),
            _ => [digits.as_str(), &zeros(point - digits.len() as i64)].concat(),
        };
        match self.exponent + digits.len() as i64 - point {
            0 if !always_marked => mantissa,
            exponent => format!("{mantissa}{marker}{exponent:+}"),
        }
    }

    pub fn format(mut self, vm: &mut Vm, spec: &str, rounding: Rounding) -> Res<String> {
        let mut spec = Spec::parse(spec, "decimal.Decimal")?;
        let (kind, percent) = (spec.kind.unwrap_or('G'), if spec.kind == Some('%') { "%" } else { "" });
        if !"eEfFgGn%".contains(kind) || spec.alternate || spec.grouping == Some('_') {
            raise!(VALUE_ERROR, "invalid format string");
        }
        let precision = spec.precision.map(|precision| precision.min(u32::MAX as usize) as i64);
        let point = match (kind, precision) {
            _ if !self.is_finite() => {
                spec.zero = false;
                1
            }
            ('e' | 'E', Some(places)) if self.is_zero() => 1 - places,
            ('e' | 'E', Some(places)) => {
                self = self.rounded(vm, places + 1, rounding)?;
                1
            }
            ('e' | 'E', None) => 1,
            ('f' | 'F' | '%', _) => {
                self.exponent += if percent.is_empty() { 0 } else { 2 };
                if precision.is_some() || self.is_zero() && self.exponent > 0 {
                    self = self.rescaled(vm, -precision.unwrap_or(0), rounding)?;
                }
                self.adjusted() + 1
            }
            (_, Some(length)) if self.length() > length.max(1) => {
                self = self.rounded(vm, length.max(1), rounding)?;
                self.usual_point()
            }
            _ => self.usual_point(),
        };
        vm.reserve(point.unsigned_abs() as usize)?;
        let body = self.spelt(point, if kind.is_uppercase() { 'E' } else { 'e' }, matches!(kind, 'e' | 'E')) + percent;
        let mut out = String::new();
        spec.write_number(vm, &mut out, self.negative && !(spec.no_negative_zero && self.is_zero()), "", &body)?;
        Ok(out)
    }
}
