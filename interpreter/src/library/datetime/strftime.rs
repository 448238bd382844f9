//! `strftime`, as CPython has it on Linux in the C locale.

use super::date::weekday;
use super::fields::{date_fields, time_fields, to_micros};
use super::iso::leading_digits;
use super::{Moment, SECOND, zone};
use crate::error::{Res, raise};
use crate::value::{Args, Value};
use crate::vm::Vm;
use jiff::civil;
use std::borrow::Cow;

pub const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
#[rustfmt::skip]
pub const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];

/// A zone, and what to ask it about.
type Zoned<'a> = Option<(&'a Value, Option<&'a Moment>)>;

enum Field {
    /// With its usual width and padding.
    Number(i64, usize, char),
    Text(Cow<'static, str>),
}

pub fn method(vm: &mut Vm, args: Args) -> Res {
    let format = vm.text(&args[1])?;
    strftime(vm, &args[0], format).map(Value::from)
}

pub fn strftime(vm: &mut Vm, subject: &Value, format: &str) -> Res<String> {
    if let Value::Object(_, object) = subject
        && (subject.is_instance_of(&super::DATE) || subject.is_instance_of(&super::TIME))
        && let Some(text) = object.behaviour().format(vm, format)?
    {
        return Ok(text);
    }
    raise!(TYPE_ERROR, "strftime() does not apply to a '{}' object", subject.type_name())
}

/// What a directive that stands for several others is short for.
pub fn expansion(directive: char) -> Option<&'static str> {
    Some(match directive {
        'c' => "%a %b %e %H:%M:%S %Y",
        'D' | 'x' => "%m/%d/%y",
        'F' => "%Y-%m-%d",
        'r' => "%I:%M:%S %p",
        'R' => "%H:%M",
        'T' | 'X' => "%H:%M:%S",
        _ => return None,
    })
}

pub fn write(vm: &mut Vm, civil: civil::DateTime, zoned: Zoned, mut format: &str) -> Res<String> {
    let mut out = String::with_capacity(format.len() + 16);
    while let Some((literal, directive)) = format.split_once('%') {
        out.push_str(literal);
        let unflagged = directive.trim_start_matches(['-', '_', '0', '^', '#']);
        let flags = directive.strip_suffix(unflagged).unwrap_or_default();
        let (width, rest) = unflagged.split_at(leading_digits(unflagged));
        let mut letters = rest.strip_prefix(['E', 'O']).unwrap_or(rest).chars();
        let letter = letters.next().unwrap_or_default();
        let Some(field) = field(vm, civil, zoned, letter)? else {
            out.push('%');
            format = directive;
            continue;
        };
        format = letters.as_str();
        let mut number = itoa::Buffer::new();
        let (text, usual_width, usual_padding) = match &field {
            Field::Number(value, width, padding) => (number.format(*value).into(), *width, *padding),
            Field::Text(text) if flags.contains('#') && matches!(letter, 'p' | 'Z') => {
                (text.to_lowercase().into(), 0, ' ')
            }
            Field::Text(text) if flags.contains(['^', '#']) => (text.to_uppercase().into(), 0, ' '),
            Field::Text(text) => (Cow::from(&**text), 0, ' '),
        };
        let (usual_width, padding) = match flags.chars().rfind(|flag| matches!(flag, '-' | '_' | '0')) {
            Some('-') => (0, ' '),
            Some('_') => (usual_width, ' '),
            Some(_) => (usual_width, '0'),
            None => (usual_width, usual_padding),
        };
        let width = if width.is_empty() { 0 } else { width.parse().unwrap_or(usize::MAX) }.max(usual_width);
        vm.grow(out.len(), width.max(text.len()))?;
        out.extend(std::iter::repeat_n(padding, width.saturating_sub(text.len())));
        out.push_str(&text);
    }
    out.push_str(format);
    Ok(out)
}

fn field(vm: &mut Vm, civil: civil::DateTime, zoned: Zoned, letter: char) -> Res<Option<Field>> {
    let ([year, month, day], [hour, minute, second, micro]) = (date_fields(civil.date()), time_fields(civil.time()));
    let (two, text) = (|number| Field::Number(number, 2, '0'), |text: &'static str| Field::Text(text.into()));
    let name = |names: &[&'static str], index: i64, is_short: bool| {
        let name = names.get(index as usize).copied().unwrap_or_default();
        text(name.get(..3).filter(|_| is_short).unwrap_or(name))
    };
    let week = |days_into_week: i64| two((i64::from(civil.day_of_year()) + 6 - days_into_week) / 7);
    let (weekday, (zone, about)) = (|| weekday(civil.date()), zoned.unwrap_or((&Value::NONE, None)));
    Ok(Some(match letter {
        'Y' => Field::Number(year, 1, '0'),
        'm' => two(month),
        'd' => two(day),
        'H' => two(hour),
        'M' => two(minute),
        'S' => two(second),
        'f' => Field::Number(micro, 6, '0'),
        'y' => two(year % 100),
        'C' => Field::Number(year / 100, 1, '0'),
        'e' => Field::Number(day, 2, ' '),
        'k' => Field::Number(hour, 2, ' '),
        'I' => two((hour + 11) % 12 + 1),
        'l' => Field::Number((hour + 11) % 12 + 1, 2, ' '),
        'p' => text(if hour < 12 { "AM" } else { "PM" }),
        'P' => text(if hour < 12 { "am" } else { "pm" }),
        'a' | 'A' => name(&DAYS, weekday(), letter == 'a'),
        'b' | 'h' | 'B' => name(&MONTHS, month - 1, letter != 'B'),
        'j' => Field::Number(civil.day_of_year().into(), 3, '0'),
        'u' => Field::Number(weekday() + 1, 1, '0'),
        'w' => Field::Number((weekday() + 1) % 7, 1, '0'),
        'U' => week((weekday() + 1) % 7),
        'W' => week(weekday()),
        'V' => two(civil.iso_week_date().week().into()),
        'G' => Field::Number(civil.iso_week_date().year().into(), 1, '0'),
        'g' => two(i64::from(civil.iso_week_date().year()) % 100),
        's' => {
            Field::Number(to_micros(civil).div_euclid(SECOND) - i64::from(vm.circumstances.utc_offset_seconds), 1, ' ')
        }
        'z' => zone::offset(vm, zone, "utcoffset", about)?
            .map_or(text(""), |offset| Field::Text(zone::offset_text(offset, "").into())),
        'Z' => match zone::ask(vm, zone, "tzname", about)? {
            Value::None(_) => text(""),
            name => Field::Text(vm.text(&name)?.to_string().into()),
        },
        'n' => text("\n"),
        't' => text("\t"),
        '%' => text("%"),
        _ => match expansion(letter) {
            Some(format) => Field::Text(write(vm, civil, zoned, format)?.into()),
            None => return Ok(None),
        },
    }))
}
