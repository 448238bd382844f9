//! Coerces numbers, text and times as pydantic's lax mode does.

use super::kind::Scalar;
use super::validator::{Checked, Fit, Validator};
use super::{call_library, call_method};
use crate::error::Res;
use crate::library::datetime::{self, DATE, DATETIME, TIME, TIMEDELTA};
use crate::library::decimal::DECIMAL;
use crate::library::enums;
use crate::value::{Str, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_traits::FromPrimitive;

/// As in CPython, since reading more takes quadratic time.
const MAX_DIGITS: usize = 4300;
/// Larger timestamps are in milliseconds.
const MAX_SECONDS: f64 = 2e10;
/// Just short of what a `timedelta` holds.
const MAX_DURATION_SECONDS: f64 = 8.6e13;

/// The new value, or the code of the error and what the input should be.
type Coerced = Result<Value, (&'static str, &'static str)>;

impl Validator {
    pub fn scalar(&mut self, vm: &mut Vm, scalar: Scalar, input: &Value) -> Checked {
        let is_exact = match (scalar, input) {
            (Scalar::Str, Value::Str(..)) => !self.strips_text,
            (Scalar::Int, Value::Int(..) | Value::Big(..))
            | (Scalar::Float, Value::Float(..))
            | (Scalar::Bool, Value::Bool(..))
            | (Scalar::Bytes, Value::Bytes(..))
            | (Scalar::None, Value::None(_)) => true,
            (Scalar::Datetime(None), _) => input.library_type().is(&DATETIME),
            (Scalar::Date, _) => input.library_type().is(&DATE),
            (Scalar::Time, _) => input.library_type().is(&TIME),
            (Scalar::Duration, _) => input.library_type().is(&TIMEDELTA),
            _ => false,
        };
        if is_exact {
            return Ok(Some(input.clone()));
        }
        let value = &enums::value_of(vm, input)?.unwrap_or_else(|| input.clone());
        vm.look_deep(value)?;
        self.loosen(match (scalar, value) {
            (Scalar::Float, Value::Int(..) | Value::Big(..)) | (Scalar::Str | Scalar::Email, Value::Str(..)) => {
                Fit::Widened
            }
            _ => Fit::Coerced,
        });
        let coerced = match (scalar, value) {
            (Scalar::None, _) => Err(("none_required", "None")),
            (Scalar::Bool, _) => to_bool(value),
            (Scalar::Int, _) => to_int(value),
            (Scalar::Float, Value::Big(..)) => Ok(vm.float(value)?.into()),
            (Scalar::Float, _) => to_float(value),
            (Scalar::Str, Value::Str(_, text)) => Ok(if self.strips_text { text.trim() } else { text }.into()),
            (Scalar::Str, _) if !value.is(input) => Ok(vm.str(value)?.into()),
            (Scalar::Str, Value::Bytes(_, bytes)) => str::from_utf8(bytes)
                .map(Value::from)
                .map_err(|_| ("string_unicode", "a valid string, unable to parse raw data as a unicode string")),
            (Scalar::Email, Value::Str(_, text)) => match to_email(text) {
                Ok(address) if address == text.as_str() => return Ok(Some(value.clone())),
                Ok(address) => Ok(address.into()),
                Err(why) => {
                    return self.fail("value_error", format!("value is not a valid email address: {why}"), input);
                }
            },
            (Scalar::Str | Scalar::Email, _) => Err(("string_type", "a valid string")),
            (Scalar::Bytes, Value::Str(_, text)) => Ok(Value::bytes(text.as_bytes().to_vec())),
            (Scalar::Bytes, _) => Err(("bytes_type", "a valid bytes")),
            (Scalar::Datetime(aware), _) => match (to_datetime(vm, value)?, aware) {
                (Ok(moment), Some(aware)) if vm.get_attribute(&moment, &Str::new("tzinfo"))?.is_none() == aware => {
                    let (code, not) = if aware { ("timezone_aware", "") } else { ("timezone_naive", " not") };
                    return self.fail(code, format!("Input should{not} have timezone info"), input);
                }
                (Ok(moment), _) if moment.is(input) => return Ok(Some(input.clone())),
                (coerced, _) => coerced,
            },
            (Scalar::Date, _) => match to_datetime(vm, value)? {
                Ok(moment) if is_midnight(vm, &moment)? => Ok(call_method(vm, &moment, "date", &[])?),
                Ok(_) => {
                    let message = "Datetimes provided to dates should have zero time - e.g. be exact dates";
                    return self.fail("date_from_datetime_inexact", message, input);
                }
                Err(("datetime_type", _)) => Err(("date_type", "a valid date")),
                Err(_) => Err(("date_from_datetime_parsing", "a valid date or datetime, in ISO 8601 format")),
            },
            (Scalar::Time, Value::Str(_, text)) => {
                datetime::from_json_format(vm, "time", text).ok_or(("time_parsing", "in a valid time format"))
            }
            (Scalar::Time, _) => Err(("time_type", "a valid time")),
            (Scalar::Duration, _) => to_duration(vm, value)?,
            (Scalar::Decimal, _) => to_decimal(vm, value)?,
        };
        match coerced {
            Ok(new) => Ok(Some(vm.computed(new))),
            Err((code, wanted)) => self.fail(code, format!("Input should be {wanted}"), input),
        }
    }
}

fn to_decimal(vm: &mut Vm, value: &Value) -> Res<Coerced> {
    let is_number =
        matches!(value, Value::Int(..) | Value::Big(..) | Value::Float(..)) || value.is_instance_of(&DECIMAL);
    if !is_number && !matches!(value, Value::Str(..)) {
        return Ok(Err(("decimal_type", "a valid decimal")));
    }
    let text = [vm.str(value)?.into()];
    let Ok(number) = vm.guarded(|vm| call_library(vm, "decimal", "Decimal", &text, &[]))? else {
        return Ok(Err(("decimal_parsing", "a valid decimal")));
    };
    let is_finite = call_method(vm, &number, "is_finite", &[])?;
    Ok(if vm.truth(&is_finite)? { Ok(number) } else { Err(("finite_number", "a finite number")) })
}

fn to_duration(vm: &mut Vm, value: &Value) -> Res<Coerced> {
    let seconds = match value {
        Value::Int(..) | Value::Float(..) => Some(vm.float(value)?),
        Value::Str(_, text) => {
            vm.work(text.len() / 16)?;
            text.strip_prefix('-').map_or_else(|| seconds_in(text), |rest| seconds_in(rest).map(|seconds| -seconds))
        }
        _ => return Ok(Err(("time_delta_type", "a valid timedelta"))),
    };
    match seconds.filter(|seconds| seconds.abs() < MAX_DURATION_SECONDS) {
        Some(seconds) => call_library(vm, "datetime", "timedelta", &[0i64.into(), seconds.into()], &[]).map(Ok),
        None => Ok(Err(("time_delta_parsing", "a valid timedelta, in ISO 8601 format"))),
    }
}

/// Of `P1DT2H30M` or `02:30:00`. As in pydantic, a year has 365 days and a month 30.
fn seconds_in(duration: &str) -> Option<f64> {
    const DAY: f64 = 86_400.0;
    let number = |digits: &str| {
        digits.bytes().all(|it| it.is_ascii_digit() || it == b'.').then(|| digits.parse::<f64>().ok())?
    };
    let total = |mut rest: &str, units: &[(char, f64)]| {
        let mut seconds = 0.0;
        for (letter, length) in units {
            if let Some((digits, after)) = rest.split_once(*letter) {
                (seconds, rest) = (seconds + number(digits)? * length, after);
            }
        }
        rest.is_empty().then_some(seconds)
    };
    let Some(iso) = duration.strip_prefix('P') else {
        let (hours, rest) = duration.split_once(':')?;
        let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "0"));
        return Some(number(hours)? * 3600.0 + number(minutes)? * 60.0 + number(seconds)?);
    };
    let (date, time) = iso.split_once('T').unwrap_or((iso, ""));
    let days = total(date, &[('Y', 365.0 * DAY), ('M', 30.0 * DAY), ('W', 7.0 * DAY), ('D', DAY)])?;
    let seconds = days + total(time, &[('H', 3600.0), ('M', 60.0), ('S', 1.0)])?;
    (!date.is_empty() || !time.is_empty()).then_some(seconds)
}

fn to_bool(value: &Value) -> Coerced {
    let known = match value {
        Value::Str(_, text) if text.len() <= "false".len() => match text.to_ascii_lowercase().as_str() {
            "1" | "on" | "t" | "true" | "y" | "yes" => Some(true),
            "0" | "off" | "f" | "false" | "n" | "no" => Some(false),
            _ => None,
        },
        Value::Str(..) => None,
        Value::Int(_, number) => matches!(number, 0 | 1).then_some(*number == 1),
        Value::Float(_, number) if number.fract() == 0.0 => [0.0, 1.0].contains(number).then_some(*number == 1.0),
        _ => return Err(("bool_type", "a valid boolean")),
    };
    known.map(Value::from).ok_or(("bool_parsing", "a valid boolean, unable to interpret input"))
}

/// `text` with no outer spaces, and none of the underscores that may part digits.
fn numeral(text: &str) -> Option<String> {
    let text = text.trim();
    (!text.starts_with('_') && !text.ends_with('_') && !text.contains("__")).then(|| text.replace('_', ""))
}

pub fn to_int(value: &Value) -> Coerced {
    match value {
        Value::Bool(_, flag) => Ok(i64::from(*flag).into()),
        Value::Int(..) | Value::Big(..) => Ok(value.clone()),
        Value::Float(_, number) => match BigInt::from_f64(*number) {
            None => Err(("finite_number", "a finite number")),
            Some(whole) if number.fract() == 0.0 => Ok(whole.into()),
            Some(_) => Err(("int_from_float", "a valid integer, got a number with a fractional part")),
        },
        Value::Str(_, text) => numeral(text)
            .filter(|digits| digits.len() <= MAX_DIGITS)
            .and_then(|digits| {
                let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, "0"));
                whole.parse::<BigInt>().ok().filter(|_| !fraction.is_empty() && fraction.bytes().all(|it| it == b'0'))
            })
            .map(Value::from)
            .ok_or(("int_parsing", "a valid integer, unable to parse string as an integer")),
        _ => Err(("int_type", "a valid integer")),
    }
}

fn to_float(value: &Value) -> Coerced {
    match value {
        Value::Float(..) => Ok(value.clone()),
        Value::Str(_, text) => numeral(text)
            .and_then(|digits| digits.parse::<f64>().ok())
            .map(Value::from)
            .ok_or(("float_parsing", "a valid number, unable to parse string as a number")),
        _ => value.as_small_int().map(|number| (number as f64).into()).ok_or(("float_type", "a valid number")),
    }
}

/// The address alone, with its domain in lower case.
fn to_email(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let address = text.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).map_or(text, |(_, inner)| inner.trim());
    let (local, domain) = address.rsplit_once('@').ok_or("An email address must have an @-sign.")?;
    let is_word = |word: &str, marks: &str| {
        !word.is_empty() && word.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter))
    };
    let is_host = |word: &str| is_word(word, "-") && !word.starts_with('-') && !word.ends_with('-');
    match (local, domain) {
        ("", _) => Err("There must be something before the @-sign."),
        (_, "") => Err("There must be something after the @-sign."),
        _ if address.len() > 254 => Err("The email address is too long."),
        _ if !local.split('.').all(|word| is_word(word, "!#$%&'*+-/=?^_`{|}~")) => {
            Err("The part before the @-sign is not valid.")
        }
        _ if !domain.contains('.') => Err("The part after the @-sign is not valid. It should have a period."),
        _ if !domain.split('.').all(is_host) => Err("The part after the @-sign is not valid."),
        _ => Ok(format!("{local}@{}", domain.to_lowercase())),
    }
}

fn to_datetime(vm: &mut Vm, value: &Value) -> Res<Coerced> {
    let unreadable = ("datetime_from_date_parsing", "a valid datetime or date, in ISO 8601 format");
    let text = match (value, value.is_instance_of(&DATE)) {
        _ if value.is_instance_of(&DATETIME) => return Ok(Ok(value.clone())),
        (Value::Str(..), _) | (_, true) => vm.str(value)?,
        (Value::Int(..) | Value::Float(..), _) => {
            let number = vm.float(value)?;
            return Ok(from_timestamp(vm, number)?.ok_or(unreadable));
        }
        _ => return Ok(Err(("datetime_type", "a valid datetime"))),
    };
    if let Ok(number) = text.parse() {
        return Ok(from_timestamp(vm, number)?.ok_or(unreadable));
    }
    let moment = datetime::from_json_format(vm, "date-time", &text);
    Ok(moment.or_else(|| datetime::from_json_format(vm, "date-time", &format!("{text}T00:00:00"))).ok_or(unreadable))
}

fn from_timestamp(vm: &mut Vm, number: f64) -> Res<Option<Value>> {
    let seconds = if number.abs() > MAX_SECONDS { number / 1000.0 } else { number };
    // From the year 1 to the year 9999.
    let in_range = (-62_135_596_800.0..253_402_300_799.0).contains(&seconds);
    let Some(epoch) = datetime::from_json_format(vm, "date-time", "1970-01-01T00:00:00Z").filter(|_| in_range) else {
        return Ok(None);
    };
    let since = call_library(vm, "datetime", "timedelta", &[0i64.into(), seconds.into()], &[])?;
    vm.binary(crate::ops::BinaryOp::Add, &epoch, &since).map(Some)
}

fn is_midnight(vm: &mut Vm, moment: &Value) -> Res<bool> {
    let time = call_method(vm, moment, "time", &[])?;
    Ok(vm.str(&time)? == "00:00:00")
}
