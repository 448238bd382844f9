//! `calendar`. Its functions start the week on Monday; a `Calendar` starts it on any day.

use super::datetime::{self, DAYS, Date, MONTHS, civil_date, from_ordinal, integers, ordinal, receiver};
use super::exceptions::{VALUE_ERROR, exception};
use super::kinds::ITERATOR;
use crate::error::{Res, raise};
use crate::value::{Args, Behaviour, Module, Native, Type, Value};
use crate::vm::Vm;
use jiff::civil;

pub static MODULE: Module = Module {
    functions: &[
        Native::computes("monthrange", "year month", |vm, args| {
            let month = Month::of(vm, args, 0)?;
            Ok(Value::tuple(vec![month.blanks.into(), month.length.into()]))
        }),
        Native::computes("isleap", "year", |vm, args| Ok(like(vm.int(&args[0])?, 1, 1)?.in_leap_year().into())),
        Native::computes("leapdays", "y1 y2", |vm, args| {
            let before = |year: i64| {
                [4, -100, 400].map(|every: i64| year.saturating_sub(1).div_euclid(every.abs()) * every.signum())
            };
            let [from, to] = integers(vm, args, 0, [0; 2])?.map(|year| before(year).iter().sum::<i64>());
            Ok((to - from).into())
        }),
        Native::computes("weekday", "year month day", |vm, args| {
            let [year, month, day] = integers(vm, args, 0, [0; 3])?;
            Ok(datetime::weekday(like(year, month, day)?).into())
        }),
        Native::computes("monthcalendar", "year month", |vm, args| Month::of(vm, args, 0)?.weeks(vm, Month::day)),
        Native::computes("month", "theyear themonth w? l?", month_text),
        Native::computes("weekheader", "width", |vm, args| {
            let width = vm.int(&args[0])?.max(0) as usize;
            vm.reserve(width.saturating_mul(16))?;
            Ok(week_header(width).into())
        }),
        Native::computes("timegm", "tuple", timegm),
    ],
    types: &[&CALENDAR, &ILLEGAL_MONTH],
    constants: &[
        ("day_name", |vm| names(vm, &[&DAYS], usize::MAX)),
        ("day_abbr", |vm| names(vm, &[&DAYS], 3)),
        ("month_name", |vm| names(vm, &[&[""], &MONTHS], usize::MAX)),
        ("month_abbr", |vm| names(vm, &[&[""], &MONTHS], 3)),
        ("mdays", |vm| Ok(vm.list([0i64, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31].map(Value::from).into()))),
        ("MONDAY", |_| Ok(0i64.into())),
        ("TUESDAY", |_| Ok(1i64.into())),
        ("WEDNESDAY", |_| Ok(2i64.into())),
        ("THURSDAY", |_| Ok(3i64.into())),
        ("FRIDAY", |_| Ok(4i64.into())),
        ("SATURDAY", |_| Ok(5i64.into())),
        ("SUNDAY", |_| Ok(6i64.into())),
    ],
    ..Module::named("calendar")
};

static ILLEGAL_MONTH: Type = exception("IllegalMonthError", &VALUE_ERROR);

macro_rules! view {
    ($name:literal, $layout:ident, $cell:ident) => {
        Native::computes($name, "self year month", |vm, args| {
            Month::of(vm, args.skip(1), receiver::<Calendar>(args)?.first_weekday)?.$layout(vm, Month::$cell)
        })
    };
}

static CALENDAR: Type = Type {
    new: Some(Native::computes("Calendar", "firstweekday?", |vm, args| {
        let [first] = integers(vm, args, 0, [0])?;
        Ok(vm.object(Calendar { first_weekday: first.rem_euclid(7) }))
    })),
    methods: &[
        view!("itermonthdates", iterator, date),
        view!("itermonthdays", iterator, day),
        view!("itermonthdays2", iterator, day_and_weekday),
        view!("monthdatescalendar", weeks, date),
        view!("monthdayscalendar", weeks, day),
        view!("monthdays2calendar", weeks, day_and_weekday),
        Native::computes("iterweekdays", "self", |vm, args| {
            let first = receiver::<Calendar>(args)?.first_weekday;
            let mut days = first..first + 7;
            Ok(vm.iterator(&ITERATOR, move |vm| Ok(days.next().map(|day| vm.computed(day % 7)))))
        }),
    ],
    ..Type::named("Calendar")
};

struct Calendar {
    first_weekday: i64,
}

impl Behaviour for Calendar {
    fn ty(&self) -> &'static Type {
        &CALENDAR
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok((name == "firstweekday").then(|| self.first_weekday.into()))
    }
}

fn cut(name: &str, length: usize) -> &str {
    name.get(..length).unwrap_or(name)
}

fn names(vm: &mut Vm, names: &[&[&str]], length: usize) -> Res {
    Ok(vm.list(names.concat().into_iter().map(|name| cut(name, length).into()).collect()))
}

/// The same day in a year that dates can have: the calendar repeats every 400 years.
fn like(year: i64, month: i64, day: i64) -> Res<civil::Date> {
    civil_date([2000 + year.rem_euclid(400), month, day])
}

/// A month laid out in whole weeks.
#[derive(Clone, Copy)]
struct Month {
    year: i64,
    number: i64,
    first_weekday: i64,
    /// The cells before its first day.
    blanks: i64,
    length: i64,
}

type Cell = fn(Month, &mut Vm, i64) -> Res;

impl Month {
    fn of(vm: &mut Vm, args: Args, first_weekday: i64) -> Res<Month> {
        let [year, number] = integers(vm, args, 0, [0; 2])?;
        let first = like(year, number, 1)
            .map_err(|_| ILLEGAL_MONTH.error(format!("bad month number {number}; must be 1-12")))?;
        let blanks = (datetime::weekday(first) - first_weekday).rem_euclid(7);
        Ok(Month { year, number, first_weekday, blanks, length: first.days_in_month().into() })
    }

    fn week_count(self) -> i64 {
        (self.blanks + self.length + 6) / 7
    }

    fn day_in(self, cell: i64) -> Option<i64> {
        Some(cell - self.blanks + 1).filter(|day| (1..=self.length).contains(day))
    }

    fn day(self, _: &mut Vm, cell: i64) -> Res {
        Ok(self.day_in(cell).unwrap_or(0).into())
    }

    fn day_and_weekday(self, vm: &mut Vm, cell: i64) -> Res {
        Ok(Value::tuple(vec![self.day(vm, cell)?, ((self.first_weekday + cell) % 7).into()]))
    }

    fn date(self, vm: &mut Vm, cell: i64) -> Res {
        let date = from_ordinal(ordinal(civil_date([self.year, self.number, 1])?) + cell - self.blanks)?;
        Ok(vm.object(Date(date)))
    }

    fn weeks(self, vm: &mut Vm, make: Cell) -> Res {
        let week = |week| {
            let days = (7 * week..7 * week + 7).map(|cell| make(self, vm, cell)).collect::<Res<_>>()?;
            Ok(vm.list(days))
        };
        let weeks = (0..self.week_count()).map(week).collect::<Res<_>>()?;
        Ok(vm.list(weeks))
    }

    fn iterator(self, vm: &mut Vm, make: Cell) -> Res {
        let mut cells = 0..7 * self.week_count();
        Ok(vm.iterator(&ITERATOR, move |vm| {
            cells.next().map(|cell| make(self, vm, cell).map(|item| vm.computed(item))).transpose()
        }))
    }
}

/// As `str.center`.
fn centred(text: &str, width: usize) -> String {
    let room = width.saturating_sub(text.len());
    let before = room / 2 + (room & width & 1);
    [&" ".repeat(before), text, &" ".repeat(room - before)].concat()
}

fn week_header(width: usize) -> String {
    DAYS.map(|name| centred(cut(name, if width >= 9 { width } else { width.min(3) }), width)).join(" ")
}

fn month_text(vm: &mut Vm, args: Args) -> Res {
    let (month, [width, spacing]) = (Month::of(vm, args, 0)?, integers(vm, args, 2, [0; 2])?);
    let (width, spacing) = (width.max(2) as usize, spacing.max(1) as usize);
    vm.reserve(width.saturating_mul(128).saturating_add(spacing.saturating_mul(16)))?;
    let title = format!("{} {}", MONTHS.get(month.number as usize - 1).unwrap_or(&""), month.year);
    let day = |cell| centred(&month.day_in(cell).map(|day| format!("{day:2}")).unwrap_or_default(), width);
    let weeks = (0..month.week_count()).map(|week| (7 * week..7 * week + 7).map(day).collect::<Vec<_>>().join(" "));
    let lines = [centred(&title, 7 * width + 6), week_header(width)].into_iter().chain(weeks);
    Ok(lines.map(|line| [line.trim_end(), &"\n".repeat(spacing)].concat()).collect::<String>().into())
}

fn timegm(vm: &mut Vm, args: Args) -> Res {
    let parts = vm.collect(&args[0])?;
    if parts.len() < 6 {
        raise!(VALUE_ERROR, "not enough values to unpack (expected 6, got {})", parts.len());
    }
    let [year, month, day, hour, minute, second] = integers(vm, Args::of(&parts), 0, [0; 6])?;
    let days = i128::from(ordinal(civil_date([year, month, 1])?) - ordinal(civil::date(1970, 1, 2))) + i128::from(day);
    let minutes = (days * 24 + i128::from(hour)) * 60 + i128::from(minute);
    Ok(num_bigint::BigInt::from(minutes * 60 + i128::from(second)).into())
}
