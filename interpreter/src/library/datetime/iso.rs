//! ISO 8601 text, as Python 3.11 reads and writes it.

use super::fields::{civil_date, civil_time, from_iso_week, time_fields};
use super::{Moment, SECOND, Time, zone};
use crate::error::{Res, raise};
use crate::ops::write_str_repr;
use crate::value::Value;
use crate::vm::Vm;
use jiff::civil;

/// The argument of `fromisoformat`.
pub fn text<'v>(vm: &mut Vm, value: &'v Value) -> Res<&'v str> {
    match vm.primitive(value) {
        Value::Str(_, text) => Ok(text),
        _ => raise!(TYPE_ERROR, "fromisoformat: argument must be str"),
    }
}

pub fn quoted(text: &str) -> String {
    let mut out = String::new();
    write_str_repr(&mut out, text);
    out
}

fn invalid<T>(text: &str) -> Res<T> {
    raise!(VALUE_ERROR, "Invalid isoformat string: {}", quoted(text))
}

/// Takes a number of exactly `count` digits from the front.
pub fn digits(rest: &mut &str, count: usize) -> Option<i64> {
    let (digits, after) = rest.split_at_checked(count)?;
    let add = |number, digit: u8| digit.is_ascii_digit().then(|| number * 10 + i64::from(digit - b'0'));
    let number = digits.bytes().try_fold(0, add)?;
    *rest = after;
    Some(number)
}

/// Takes `letter` from the front, if it is there.
pub fn take(rest: &mut &str, letter: char) -> bool {
    rest.strip_prefix(letter).map(|after| *rest = after).is_some()
}

pub fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// An inner error is that of a field out of its range.
fn take_date(rest: &mut &str) -> Option<Res<civil::Date>> {
    let (year, dashed) = (digits(rest, 4)?, take(rest, '-'));
    if take(rest, 'W') {
        let week = digits(rest, 2)?;
        // What follows the week may be its day, or a separator and the time.
        let has_day = match rest.strip_prefix('-') {
            Some(after) if dashed => leading_digits(after) == 1,
            _ => {
                !dashed
                    && (leading_digits(rest) == 1 || leading_digits(rest) > 0 && leading_digits(rest).is_multiple_of(2))
            }
        };
        let day = if has_day && take(rest, '-') == dashed { digits(rest, 1)? } else { 1 };
        return from_iso_week([year, week, day]).ok().map(Ok);
    }
    let month = digits(rest, 2)?;
    let day = if dashed && !take(rest, '-') { None } else { digits(rest, 2) }?;
    Some(civil_date([year, month, day]))
}

fn clock(mut text: &str) -> Option<[i64; 4]> {
    let (rest, mut fields) = (&mut text, [0; 4]);
    let colons = rest.contains(':');
    let [whole @ .., micros] = &mut fields;
    for (position, field) in whole.iter_mut().enumerate() {
        if position > 0 && (rest.is_empty() || rest.starts_with(['.', ','])) {
            break;
        }
        *field = if position > 0 && take(rest, ':') != colons { None } else { digits(rest, 2) }?;
    }
    if take(rest, '.') || take(rest, ',') {
        let count = Some(leading_digits(rest)).filter(|count| *count > 0 && *count == rest.len())?.min(6);
        *micros = digits(rest, count)? * 10i64.pow(6 - count as u32);
        return Some(fields);
    }
    rest.is_empty().then_some(fields)
}

/// The fields of a time, and its offset in microseconds.
fn clock_and_offset(text: &str) -> Option<([i64; 4], Option<i64>)> {
    let (local, offset) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let offset = match offset.split_at_checked(1) {
        None => return Some((clock(local)?, None)),
        Some(("Z", "")) => 0,
        Some(("Z", _)) => return None,
        Some((sign, size)) => {
            let [hours, minutes, seconds, micros] = clock(size)?;
            ((hours * 3600 + minutes * 60 + seconds) * SECOND + micros) * if sign == "-" { -1 } else { 1 }
        }
    };
    // CPython lets one character stand before the offset, and people write a space there.
    Some((clock(local.strip_suffix(' ').unwrap_or(local))?, Some(offset)))
}

fn zoned(vm: &mut Vm, (fields, offset): ([i64; 4], Option<i64>)) -> Res<Time> {
    let zone = offset.map_or(Ok(Value::NONE), |offset| zone::fixed(vm, offset.into(), None))?;
    Ok(Time { civil: civil_time(fields)?, zone, fold: false })
}

pub fn date(text: &str) -> Res<civil::Date> {
    let mut rest = text;
    take_date(&mut rest).filter(|_| rest.is_empty()).unwrap_or_else(|| invalid(text))
}

pub fn time(vm: &mut Vm, text: &str) -> Res<Time> {
    clock_and_offset(text.strip_prefix('T').unwrap_or(text)).map_or_else(|| invalid(text), |time| zoned(vm, time))
}

pub fn moment(vm: &mut Vm, text: &str) -> Res<Moment> {
    let mut rest = text;
    let date = take_date(&mut rest);
    let mut letters = rest.chars();
    let time = letters.next().map_or(Some(([0; 4], None)), |_separator| clock_and_offset(letters.as_str()));
    let (Some(date), Some(time)) = (date, time) else { return invalid(text) };
    date.and_then(|date| Ok(zoned(vm, time)?.on(date)))
}

/// How many characters of `HH:MM:SS.ffffff` a `timespec` keeps. None means as many as are needed.
pub fn precision(vm: &mut Vm, timespec: Option<&Value>) -> Res<Option<usize>> {
    Ok(Some(match timespec.map(|timespec| vm.text(timespec)).transpose()?.map(|timespec| timespec.as_str()) {
        None | Some("auto") => return Ok(None),
        Some("hours") => 2,
        Some("minutes") => 5,
        Some("seconds") => 8,
        Some("milliseconds") => 12,
        Some("microseconds") => 15,
        _ => raise!(VALUE_ERROR, "Unknown timespec value"),
    }))
}

pub fn time_text(time: civil::Time, precision: Option<usize>, offset: Option<i64>) -> String {
    let [hour, minute, second, micro] = time_fields(time);
    let mut text = format!("{hour:02}:{minute:02}:{second:02}.{micro:06}");
    text.truncate(precision.unwrap_or(if micro == 0 { 8 } else { 15 }));
    text.extend(offset.map(|offset| zone::offset_text(offset, ":")));
    text
}
