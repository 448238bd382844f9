//! `strptime`, in the C locale. Like CPython's, it takes the first way in which the format fits the start of the text.

use super::date::weekday;
use super::fields::{civil_date, civil_time, from_iso_week, from_ordinal, ordinal};
use super::iso::{digits, leading_digits, quoted, take};
use super::strftime::{DAYS, MONTHS, expansion};
use super::{Moment, SECOND, zone};
use crate::error::{Res, raise};
use crate::value::{Args, Str, Value};
use crate::vm::Vm;
use std::borrow::Cow;

const DIRECTIVES: &str = "aAbBdfGHIjmMpSuUVwWyYzZ";

/// Each directive that has matched, with its number.
type Found = Vec<(char, i64)>;

pub fn strptime(vm: &mut Vm, args: Args) -> Res {
    let mut text_at = |position: usize| match vm.primitive(&args[position]) {
        Value::Str(_, text) => Ok(text.as_str()),
        other => raise!(TYPE_ERROR, "strptime() argument {position} must be str, not {}", other.type_name()),
    };
    let (text, format, mut found) = (text_at(1)?, text_at(2)?, Found::with_capacity(8));
    match fit(vm, &checked(format)?, text, &mut found)? {
        Some("") => assemble(vm, &found, text).map(|moment| vm.object(moment)),
        Some(rest) => raise!(VALUE_ERROR, "unconverted data remains: {rest}"),
        None => raise!(VALUE_ERROR, "time data {} does not match format {}", quoted(text), quoted(format)),
    }
}

/// The format with `%c`, `%x` and `%X` spelt out. No directive comes twice, which bounds the search for a fit.
fn checked(format: &str) -> Res<Cow<'_, str>> {
    let (mut letters, mut seen) = (format.chars(), 0u32);
    while letters.any(|letter| letter == '%') {
        let Some(letter) = letters.next() else { raise!(VALUE_ERROR, "stray % in format '{format}'") };
        match (DIRECTIVES.find(letter), expansion(letter)) {
            (Some(bit), _) if seen & 1 << bit == 0 => seen |= 1 << bit,
            (Some(_), _) => raise!(VALUE_ERROR, "'{letter}' comes twice in format '{format}'"),
            (_, Some(long)) if matches!(letter, 'c' | 'x' | 'X') => {
                let before = format.get(..format.len() - letters.as_str().len() - 2).unwrap_or_default();
                return Ok(checked(&[before, &long.replace("%e", "%d"), letters.as_str()].concat())?
                    .into_owned()
                    .into());
            }
            _ if letter == '%' => {}
            _ => raise!(VALUE_ERROR, "'{letter}' is a bad directive in format '{format}'"),
        }
    }
    Ok(format.into())
}

/// What is left of `text` after the format.
fn fit<'t>(vm: &mut Vm, mut format: &str, mut text: &'t str, found: &mut Found) -> Res<Option<&'t str>> {
    vm.work((format.len() + text.len()) / 16)?;
    loop {
        let (mut wanted, mut given) = (format.chars(), text.chars());
        let Some(letter) = wanted.next() else { return Ok(Some(text)) };
        if letter == '%'
            && let Some(directive) = wanted.next().filter(|directive| *directive != '%')
        {
            for (number, rest) in (0..6).map_while(|attempt| read(directive, text, attempt)).flatten() {
                found.push((directive, number));
                if let Some(rest) = fit(vm, wanted.as_str(), rest, found)? {
                    return Ok(Some(rest));
                }
                found.pop();
            }
            return Ok(None);
        }
        (format, text) = match given.next() {
            Some(space) if space.is_whitespace() && letter.is_whitespace() => (format.trim_start(), text.trim_start()),
            Some(same) if same == letter || same.to_lowercase().eq(letter.to_lowercase()) => {
                (wanted.as_str(), given.as_str())
            }
            _ => return Ok(None),
        };
    }
}

/// One way to read a directive, the longest first: none if there are no more, and an inner none if this one fails.
fn read(directive: char, mut text: &str, attempt: usize) -> Option<Option<(i64, &str)>> {
    let among = |names: &[&str], is_short: bool| {
        let fits = |(index, name): (usize, &&str)| {
            let name = name.get(..3).filter(|_| is_short).unwrap_or(name);
            let (start, rest) = text.split_at_checked(name.len())?;
            start.eq_ignore_ascii_case(name).then_some((index as i64, rest))
        };
        (attempt == 0).then(|| names.iter().enumerate().find_map(fits))
    };
    let (shortest, longest, range) = match directive {
        'Y' | 'G' => (4, 4usize, 0..=9999),
        'y' => (2, 2, 0..=99),
        'm' | 'I' => (1, 2, 1..=12),
        'd' if take(&mut text, ' ') => (1, 1, 1..=9),
        'd' => (1, 2, 1..=31),
        'H' => (1, 2, 0..=23),
        'M' => (1, 2, 0..=59),
        'S' => (1, 2, 0..=61),
        'f' => (1, 6, 0..=999_999),
        'j' => (1, 3, 1..=366),
        'U' | 'W' | 'V' => (1, 2, 0..=53),
        'w' => (1, 1, 0..=6),
        'u' => (1, 1, 1..=7),
        'a' | 'A' => return among(&DAYS, directive == 'a'),
        'b' | 'B' => return among(&MONTHS, directive == 'b'),
        'p' => return among(&["AM", "PM"], false),
        // The number is how much of the text was left, so that the name can be found as it was written.
        'Z' => return among(&["UTC", "GMT"], false).map(|name| name.map(|(_, rest)| (rest.len() as i64, rest))),
        _ => return (attempt == 0).then(|| read_offset(text)),
    };
    let count = longest.checked_sub(attempt).filter(|count| *count >= shortest)?;
    let scale = if directive == 'f' { 10i64.pow(attempt as u32) } else { 1 };
    Some(digits(&mut text, count).filter(|number| range.contains(number)).map(|number| (number * scale, text)))
}

/// In microseconds.
fn read_offset(mut text: &str) -> Option<(i64, &str)> {
    if take(&mut text, 'Z') {
        return Some((0, text));
    }
    let sign = if take(&mut text, '-') { -1 } else { take(&mut text, '+').then_some(1)? };
    let (hours, colons) = (digits(&mut text, 2)?, take(&mut text, ':'));
    let mut micros = (hours * 60 + digits(&mut text, 2).filter(|minutes| *minutes < 60)?) * 60 * SECOND;
    let mut rest = text;
    if take(&mut rest, ':') == colons
        && let Some(seconds @ 0..60) = digits(&mut rest, 2)
    {
        (micros, text) = (micros + seconds * SECOND, rest);
        if take(&mut rest, '.')
            && let count @ 1.. = leading_digits(rest).min(6)
        {
            (micros, text) = (micros + digits(&mut rest, count)? * 10i64.pow(6 - count as u32), rest);
        }
    }
    Some((sign * micros, text))
}

fn assemble(vm: &mut Vm, found: &Found, text: &str) -> Res<Moment> {
    let (mut year, mut month, mut day, mut time) = (None, 1, 1, [0; 4]);
    let (mut day_of_week, mut week) = (None, None);
    let number_of = |wanted| found.iter().find(|(directive, _)| *directive == wanted).map(|(_, number)| *number);
    let [hour, minute, second, micro] = &mut time;
    for &(directive, number) in found {
        match directive {
            'Y' => year = Some(number),
            'y' => year = Some(number + if number <= 68 { 2000 } else { 1900 }),
            'm' => month = number,
            'b' | 'B' => month = number + 1,
            'd' => day = number,
            'H' => *hour = number,
            'I' => *hour = number % 12 + 12 * number_of('p').unwrap_or(0),
            'M' => *minute = number,
            'S' => *second = number,
            'f' => *micro = number,
            'a' | 'A' => day_of_week = Some(number),
            'u' | 'w' => day_of_week = Some((number + 6) % 7),
            // With how many days before Monday the week starts.
            'U' | 'W' => week = Some((number, i64::from(directive == 'U'))),
            _ => {}
        }
    }
    let new_year = || civil_date([year.unwrap_or(1900), 1, 1]);
    let date = match (number_of('G').filter(|_| year.is_none()), number_of('V'), day_of_week, number_of('j'), week) {
        (Some(year), Some(week), Some(day), None, _) => from_iso_week([year, week, day + 1])?,
        (Some(_), ..) => raise!(
            VALUE_ERROR,
            "ISO year directive '%G' must be used with the ISO week directive '%V' and a weekday directive ('%A', '%a', \
             '%w', or '%u')."
        ),
        (None, Some(_), _, _, None) => raise!(
            VALUE_ERROR,
            "ISO week directive '%V' must be used with the ISO year directive '%G' and a weekday directive ('%A', '%a', \
             '%w', or '%u')."
        ),
        (.., Some(day_of_year), _) => from_ordinal(ordinal(new_year()?) + day_of_year - 1)?,
        (_, _, Some(day), _, Some((week, early))) => {
            let (first, day) = ((weekday(new_year()?) + early) % 7, (day + early) % 7);
            let week_start = if week == 0 { -first } else { (7 - first) % 7 + 7 * (week - 1) };
            from_ordinal(ordinal(new_year()?) + week_start + day)?
        }
        _ => civil_date([year.unwrap_or(1900), month, day])?,
    };
    let name = number_of('Z').and_then(|left| text.get(text.len() - left as usize - 3..)?.get(..3)).map(Str::new);
    let zone = number_of('z').map_or(Ok(Value::NONE), |offset| zone::fixed(vm, offset.into(), name))?;
    Ok(Moment { civil: date.to_datetime(civil_time(time)?), zone, fold: false })
}
