//! Checks the fields of dates and times, and counts days.

use super::{DAY, SECOND};
use crate::error::{Res, raise};
use crate::value::{Args, Value};
use crate::vm::Vm;
use jiff::SignedDuration;
use jiff::civil::{self, ISOWeekDate, Weekday};

pub const FIRST_DAY: civil::Date = civil::date(1, 1, 1);
/// The ordinal of 1970-01-01.
const UNIX_ORDINAL: i64 = 719_163;
const UNIX_EPOCH: civil::DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// The integer arguments from `first` on, with `usual` for those left out.
pub fn integers<const N: usize>(vm: &mut Vm, args: Args, first: usize, mut usual: [i64; N]) -> Res<[i64; N]> {
    for (position, field) in (first..).zip(&mut usual) {
        *field = args.optional(position).map_or(Ok(*field), |given| vm.int(given))?;
    }
    Ok(usual)
}

pub fn civil_date([year, month, day]: [i64; 3]) -> Res<civil::Date> {
    if !(1..=9999).contains(&year) {
        raise!(VALUE_ERROR, "year {year} is out of range");
    } else if !(1..=12).contains(&month) {
        raise!(VALUE_ERROR, "month must be in 1..12");
    }
    civil::Date::new(year as i16, month as i8, i8::try_from(day).unwrap_or(0))
        .or_else(|_| raise!(VALUE_ERROR, "day is out of range for month"))
}

pub fn civil_time(fields: [i64; 4]) -> Res<civil::Time> {
    let bounds = [("hour", 23), ("minute", 59), ("second", 59), ("microsecond", 999_999)];
    if let Some(((name, most), _)) = bounds.iter().zip(fields).find(|((_, most), field)| !(0..=*most).contains(field)) {
        raise!(VALUE_ERROR, "{name} must be in 0..{most}");
    }
    let [hour, minute, second, micro] = fields;
    Ok(civil::time(hour as i8, minute as i8, second as i8, micro as i32 * 1000))
}

pub fn date_fields(date: civil::Date) -> [i64; 3] {
    [date.year().into(), date.month().into(), date.day().into()]
}

pub fn time_fields(time: civil::Time) -> [i64; 4] {
    [time.hour().into(), time.minute().into(), time.second().into(), (time.subsec_nanosecond() / 1000).into()]
}

pub fn fold(vm: &mut Vm, given: Option<&Value>, usual: bool) -> Res<bool> {
    match given.map_or(Ok(usual.into()), |fold| vm.int(fold))? {
        fold @ (0 | 1) => Ok(fold == 1),
        _ => raise!(VALUE_ERROR, "fold must be either 0 or 1"),
    }
}

/// From the start of 1970, with no regard to zones.
pub fn to_micros(civil: civil::DateTime) -> i64 {
    let since = civil.duration_since(UNIX_EPOCH);
    since.as_secs() * SECOND + i64::from(since.subsec_micros())
}

pub fn from_micros(micros: i128) -> Res<civil::DateTime> {
    let since = i64::try_from(micros).ok().map(SignedDuration::from_micros);
    match since.and_then(|since| UNIX_EPOCH.checked_add(since).ok()) {
        Some(civil) if civil.year() >= 1 => Ok(civil),
        _ => raise!(OVERFLOW_ERROR, "date value out of range"),
    }
}

pub fn ordinal(date: civil::Date) -> i64 {
    date.duration_since(FIRST_DAY).as_hours() / 24 + 1
}

pub fn from_ordinal(ordinal: i64) -> Res<civil::Date> {
    if ordinal < 1 {
        raise!(VALUE_ERROR, "ordinal must be >= 1");
    }
    in_calendar(i128::from(ordinal - UNIX_ORDINAL) * i128::from(DAY)).map(civil::DateTime::date)
}

/// As [`from_micros`], for a number that the plan gave.
pub fn in_calendar(micros: i128) -> Res<civil::DateTime> {
    from_micros(micros).or_else(|_| {
        let year = 1970.0 + (micros as f64 / DAY as f64) / 365.2425;
        let year = if micros < 0 { year.floor().min(0.0) } else { year.floor().max(10_000.0) };
        raise!(VALUE_ERROR, "year {year} is out of range")
    })
}

pub fn from_iso_week([year, week, day]: [i64; 3]) -> Res<civil::Date> {
    if !(1..=9999).contains(&year) {
        raise!(VALUE_ERROR, "Year is out of range: {year}");
    }
    let Ok(monday) = ISOWeekDate::new(year as i16, i8::try_from(week).unwrap_or(0), Weekday::Monday) else {
        raise!(VALUE_ERROR, "Invalid week: {week}")
    };
    if !(1..=7).contains(&day) {
        raise!(VALUE_ERROR, "Invalid day: {day} (range is [1, 7])");
    }
    from_ordinal(ordinal(monday.date()) + day - 1)
}
