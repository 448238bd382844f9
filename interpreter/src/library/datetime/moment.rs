//! `datetime.datetime`.

use super::fields::{self, FIRST_DAY, civil_date, date_fields};
use super::{DATE, Date, Delta, SECOND, TIME, TIMEDELTA, TIMEZONE, TZINFO, Time};
use super::{date, delta, iso, receiver, strftime, strptime, time, zone};
use crate::error::{Res, raise};
use crate::library::numbers::float_to_int;
use crate::ops::{BinaryOp, CompareOp};
use crate::value::{Args, Behaviour, Native, Str, Type, Value, keyed_hash};
use crate::vm::Vm;
use jiff::civil;

#[derive(Clone)]
pub struct Moment {
    pub civil: civil::DateTime,
    /// A `tzinfo` or `None`.
    pub zone: Value,
    /// Whether it is the later of two that a clock shows alike.
    pub fold: bool,
}

pub static DATETIME: Type = Type {
    base: Some(&DATE),
    new: Some(Native::computes(
        "datetime",
        "year month day hour? minute? second? microsecond? tzinfo? ; fold?",
        |vm, args| Moment::naive(FIRST_DAY.into()).replace(vm, args),
    )),
    methods: &[
        Native::computes("date", "self", |vm, args| Ok(vm.object(Date(this(args)?.civil.date())))),
        Native::computes("time", "self", |vm, args| Ok(vm.object(Time { zone: Value::NONE, ..this(args)?.time() }))),
        Native::computes("isoformat", "self sep? timespec?", iso_format),
        Native::computes(
            "replace",
            "self year? month? day? hour? minute? second? microsecond? tzinfo? ; fold?",
            |vm, args| this(args)?.replace(vm, args.skip(1)),
        ),
        Native::computes("timestamp", "self", |vm, args| {
            Ok(delta::quotient(this(args)?.instant(vm)?.into(), SECOND.into()).into())
        }),
        Native::computes("astimezone", "self tz?", as_time_zone),
        Native::computes("timetz", "self", |vm, args| Ok(vm.object(this(args)?.time()))),
        Native::computes("utcoffset", "self", |vm, args| offset_value(vm, args, "utcoffset")),
        Native::computes("dst", "self", |vm, args| offset_value(vm, args, "dst")),
        Native::computes("tzname", "self", |vm, args| zone::ask(vm, &this(args)?.zone, "tzname", Some(this(args)?))),
        Native::computes("timetuple", "self", |vm, args| {
            let moment = this(args)?;
            let is_dst = zone::offset(vm, &moment.zone, "dst", Some(moment))?.map_or(-1, |saving| (saving != 0).into());
            Ok(date::time_tuple(vm, moment.civil, is_dst))
        }),
        Native::computes("utctimetuple", "self", |vm, args| {
            let in_utc = this(args)?.plus((-this(args)?.offset(vm)?.unwrap_or(0)).into())?;
            Ok(date::time_tuple(vm, in_utc.civil, 0))
        }),
    ],
    class_methods: &[
        Native::computes("strptime", "cls date_string format", strptime::strptime),
        Native::computes("fromisoformat", "cls date_string", |vm, args| {
            let text = iso::text(vm, &args[1])?;
            iso::moment(vm, text).map(|moment| vm.object(moment))
        }),
        Native::computes("now", "cls tz?", |vm, args| at(vm, vm.circumstances.now_micros.into(), args.given(1))),
        Native::computes("today", "cls", |vm, _| at(vm, vm.circumstances.now_micros.into(), None)),
        Native::computes("utcnow", "cls", |vm, _| naive_utc(vm, vm.circumstances.now_micros.into())),
        Native::computes("combine", "cls date time tzinfo?", combine),
        Native::computes("fromtimestamp", "cls timestamp tz?", |vm, args| {
            timestamp(vm, &args[1]).and_then(|micros| at(vm, micros, args.given(2)))
        }),
        Native::computes("utcfromtimestamp", "cls timestamp", |vm, args| {
            timestamp(vm, &args[1]).and_then(|micros| naive_utc(vm, micros))
        }),
    ],
    constants: &[
        ("min", |vm| Ok(vm.object(Moment::naive(FIRST_DAY.into())))),
        ("max", |vm| Ok(vm.object(Moment::naive(civil::Date::MAX.to_datetime(time::LAST))))),
        ("resolution", |vm| Ok(Delta::of(vm, 1))),
        // With no import, `datetime` is this class, and plans use it as the module too.
        ("datetime", |_| Ok((&DATETIME).into())),
        ("date", |_| Ok((&DATE).into())),
        ("time", |_| Ok((&TIME).into())),
        ("timedelta", |_| Ok((&TIMEDELTA).into())),
        ("timezone", |_| Ok((&TIMEZONE).into())),
        ("tzinfo", |_| Ok((&TZINFO).into())),
        ("UTC", |vm| Ok(zone::utc(vm))),
    ],
    ..Type::named("datetime")
};

fn this<'a>(args: Args<'a>) -> Res<&'a Moment> {
    receiver(args)
}

fn offset_value(vm: &mut Vm, args: Args, method: &str) -> Res {
    zone::offset_value(vm, &this(args)?.zone, method, Some(this(args)?))
}

/// Seconds since 1970, as microseconds.
pub fn timestamp(vm: &mut Vm, seconds: &Value) -> Res<i128> {
    let (whole, micros) = match vm.primitive(seconds) {
        Value::Float(_, seconds) => (vm.int(&float_to_int(*seconds)?)?, (seconds.fract() * 1e6).round_ties_even()),
        whole => (vm.int(whole)?, 0.0),
    };
    Ok(i128::from(whole) * i128::from(SECOND) + micros as i128)
}

fn local_offset(vm: &Vm) -> i64 {
    i64::from(vm.circumstances.utc_offset_seconds) * SECOND
}

pub fn local(vm: &Vm, instant: i128) -> Res<civil::DateTime> {
    fields::in_calendar(instant + i128::from(local_offset(vm)))
}

fn naive_utc(vm: &mut Vm, instant: i128) -> Res {
    Ok(vm.object(Moment::naive(fields::in_calendar(instant)?)))
}

/// What the clocks of `zone`, or else the local ones, show at `instant`.
fn at(vm: &mut Vm, instant: i128, zone: Option<&Value>) -> Res {
    let zone = zone::argument(zone, &Value::NONE)?;
    if zone.is_none() {
        return local(vm, instant).map(|civil| vm.object(Moment::naive(civil)));
    }
    let in_utc = Moment { civil: fields::in_calendar(instant)?, zone, fold: false };
    zone::ask(vm, &in_utc.zone, "fromutc", Some(&in_utc))
}

fn as_time_zone(vm: &mut Vm, args: Args) -> Res {
    let moment = this(args)?;
    let zone = match args.given(1) {
        Some(zone) if zone.is(&moment.zone) => return Ok(args[0].clone()),
        Some(zone) => zone.clone(),
        None => zone::fixed(vm, local_offset(vm).into(), (local_offset(vm) == 0).then(|| Str::new("UTC")))?,
    };
    let instant = moment.instant(vm)?.into();
    fields::from_micros(instant)?;
    at(vm, instant, Some(&zone))
}

fn combine(vm: &mut Vm, args: Args) -> Res {
    let Some(date) = date::day_of(&args[1]) else {
        raise!(TYPE_ERROR, "combine() argument 1 must be datetime.date, not {}", args[1].type_name())
    };
    let Some(time) = args[2].downcast::<Time>() else {
        raise!(TYPE_ERROR, "combine() argument 2 must be datetime.time, not {}", args[2].type_name())
    };
    Ok(vm.object(Time { zone: zone::argument(args.optional(3), &time.zone)?, ..time.clone() }.on(date)))
}

fn iso_format(vm: &mut Vm, args: Args) -> Res {
    let separator = match args.optional(1).map(|separator| vm.primitive(separator)) {
        None => "T",
        Some(Value::Str(_, separator)) if separator.char_count() == 1 => separator.as_str(),
        Some(other) => {
            raise!(TYPE_ERROR, "isoformat() argument 1 must be a unicode character, not {}", other.type_name())
        }
    };
    let precision = iso::precision(vm, args.optional(2))?;
    this(args)?.iso(vm, separator, precision).map(Value::from)
}

impl Moment {
    pub fn naive(civil: civil::DateTime) -> Moment {
        Moment { civil, zone: Value::NONE, fold: false }
    }

    pub fn time(&self) -> Time {
        Time { civil: self.civil.time(), zone: self.zone.clone(), fold: self.fold }
    }

    /// On the clock's face: the zone plays no part.
    pub fn plus(&self, micros: i128) -> Res<Moment> {
        let civil = fields::from_micros(i128::from(fields::to_micros(self.civil)) + micros)?;
        Ok(Moment { civil, zone: self.zone.clone(), fold: false })
    }

    fn replace(&self, vm: &mut Vm, args: Args) -> Res {
        let date = civil_date(fields::integers(vm, args, 0, date_fields(self.civil.date()))?)?;
        self.time().replace(vm, args.skip(3)).map(|time| vm.object(time.on(date)))
    }

    fn offset(&self, vm: &mut Vm) -> Res<Option<i64>> {
        zone::offset(vm, &self.zone, "utcoffset", Some(self))
    }

    fn offset_at_fold(&self, vm: &mut Vm, fold: bool) -> Res<Option<i64>> {
        Moment { fold, ..self.clone() }.offset(vm)
    }

    /// Microseconds since 1970 in UTC. With no zone, the time is local.
    fn instant(&self, vm: &mut Vm) -> Res<i64> {
        Ok(fields::to_micros(self.civil) - self.offset(vm)?.unwrap_or(local_offset(vm)))
    }

    fn iso(&self, vm: &mut Vm, separator: &str, precision: Option<usize>) -> Res<String> {
        Ok(format!(
            "{}{separator}{}",
            self.civil.date(),
            iso::time_text(self.civil.time(), precision, self.offset(vm)?)
        ))
    }

    /// In microseconds. None if just one of the two has an offset.
    fn since(&self, vm: &mut Vm, other: &Moment) -> Res<Option<i64>> {
        let on_the_clock = fields::to_micros(self.civil) - fields::to_micros(other.civil);
        if self.zone.is(&other.zone) {
            return Ok(Some(on_the_clock));
        }
        Ok(match (self.offset(vm)?, other.offset(vm)?) {
            (Some(ours), Some(theirs)) => Some(on_the_clock - ours + theirs),
            (None, None) => Some(on_the_clock),
            _ => None,
        })
    }

    /// Such a time equals none in another zone, so that equal times can hash alike.
    fn is_repeated_or_skipped(&self, vm: &mut Vm) -> Res<bool> {
        Ok(self.offset_at_fold(vm, false)? != self.offset_at_fold(vm, true)?)
    }
}

impl Behaviour for Moment {
    fn ty(&self) -> &'static Type {
        &DATETIME
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        let ([year, month, day], [time, zone, fold]) = (date_fields(self.civil.date()), self.time().arguments(vm)?);
        Ok(format!("datetime.datetime({year}, {month}, {day}, {time}{fold}{zone})"))
    }

    fn str(&self, vm: &mut Vm) -> Res<String> {
        self.iso(vm, " ", None)
    }

    fn format(&self, vm: &mut Vm, spec: &str) -> Res<Option<String>> {
        strftime::write(vm, self.civil, Some((&self.zone, Some(self))), spec).map(Some)
    }

    fn to_plain(&self, vm: &mut Vm) -> Res<Option<Value>> {
        Ok(Some(self.iso(vm, "T", None)?.into()))
    }

    fn children(&self, found: &mut Vec<Value>) {
        // The library's zones never change, and the reference to this covers them.
        found.extend(matches!(self.zone, Value::Instance(..)).then(|| self.zone.clone()));
    }

    fn compare(&self, vm: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        let Some(other) = other.downcast::<Moment>() else {
            if other.downcast::<Date>().is_some() && !op.is_equality() {
                raise!(TYPE_ERROR, "can't compare datetime.datetime to datetime.date");
            }
            return Ok(None);
        };
        if self.zone.is(&other.zone) {
            return Ok(Some(op.holds(self.civil.cmp(&other.civil))));
        }
        Ok(match self.since(vm, other)? {
            Some(0) if op.is_equality() => {
                op.by_equality(!self.is_repeated_or_skipped(vm)? && !other.is_repeated_or_skipped(vm)?)
            }
            Some(since) => Some(op.holds(since.cmp(&0))),
            None if op.is_equality() => op.by_equality(false),
            None => raise!(TYPE_ERROR, "can't compare offset-naive and offset-aware datetimes"),
        })
    }

    fn hash(&self, vm: &mut Vm) -> Res<Option<u32>> {
        Ok(Some(keyed_hash(&(fields::to_micros(self.civil) - self.offset_at_fold(vm, false)?.unwrap_or(0)))))
    }

    fn attribute(&self, vm: &mut Vm, name: &str) -> Res<Option<Value>> {
        date::attribute(self.civil.date(), name).map_or_else(|| self.time().attribute(vm, name), |part| Ok(Some(part)))
    }

    fn binary(&self, vm: &mut Vm, op: BinaryOp, _: &Value, other: &Value, reflected: bool) -> Res<Option<Value>> {
        Ok(Some(match (op, reflected, other.downcast::<Delta>(), other.downcast::<Moment>()) {
            (BinaryOp::Add, _, Some(delta), _) => vm.object(self.plus(delta.0)?),
            (BinaryOp::Subtract, false, Some(delta), _) => vm.object(self.plus(-delta.0)?),
            (BinaryOp::Subtract, false, _, Some(other)) => match self.since(vm, other)? {
                Some(since) => Delta::of(vm, since),
                None => raise!(TYPE_ERROR, "can't subtract offset-naive and offset-aware datetimes"),
            },
            _ => return Ok(None),
        }))
    }
}
