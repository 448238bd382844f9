//! `time`.

use super::fields::{self, civil_time, time_fields};
use super::{Delta, Moment, iso, receiver, strftime, zone};
use crate::error::{Res, raise};
use crate::ops::CompareOp;
use crate::value::{Args, Behaviour, Native, Type, Value, keyed_hash};
use crate::vm::Vm;
use jiff::civil;

#[derive(Clone)]
pub struct Time {
    pub civil: civil::Time,
    /// A `tzinfo` or `None`.
    pub zone: Value,
    pub fold: bool,
}

pub static TIME: Type = Type {
    new: Some(Native::computes("time", "hour? minute? second? microsecond? tzinfo? ; fold?", |vm, args| {
        // `datetime.time` names this type, so it must do the job of the method that it hides.
        let time = match (args[0].downcast::<Moment>(), args.values.len()) {
            (Some(moment), 1) => Time { zone: Value::NONE, ..moment.time() },
            _ => Time::naive(civil::Time::MIN).replace(vm, args)?,
        };
        Ok(vm.object(time))
    })),
    methods: &[
        Native::computes("strftime", "self format", strftime::method),
        Native::computes("isoformat", "self timespec?", |vm, args| {
            let precision = iso::precision(vm, args.optional(1))?;
            receiver::<Time>(args)?.iso(vm, precision).map(Value::from)
        }),
        Native::computes("replace", "self hour? minute? second? microsecond? tzinfo? ; fold?", |vm, args| {
            receiver::<Time>(args)?.replace(vm, args.skip(1)).map(|time| vm.object(time))
        }),
        Native::computes("utcoffset", "self", |vm, args| zone::offset_value(vm, zone_of(args)?, "utcoffset", None)),
        Native::computes("dst", "self", |vm, args| zone::offset_value(vm, zone_of(args)?, "dst", None)),
        Native::computes("tzname", "self", |vm, args| zone::ask(vm, zone_of(args)?, "tzname", None)),
    ],
    class_methods: &[Native::computes("fromisoformat", "cls time_string", |vm, args| {
        let text = iso::text(vm, &args[1])?;
        iso::time(vm, text).map(|time| vm.object(time))
    })],
    constants: &[
        ("min", |vm| Ok(vm.object(Time::naive(civil::Time::MIN)))),
        ("max", |vm| Ok(vm.object(Time::naive(LAST)))),
        ("resolution", |vm| Ok(Delta::of(vm, 1))),
    ],
    ..Type::named("time")
};

pub const LAST: civil::Time = civil::time(23, 59, 59, 999_999_000);

fn zone_of<'a>(args: Args<'a>) -> Res<&'a Value> {
    receiver::<Time>(args).map(|time| &time.zone)
}

impl Time {
    pub fn naive(civil: civil::Time) -> Time {
        Time { civil, zone: Value::NONE, fold: false }
    }

    /// `args` are the hour, minute, second, microsecond and zone.
    pub fn replace(&self, vm: &mut Vm, args: Args) -> Res<Time> {
        Ok(Time {
            civil: civil_time(fields::integers(vm, args, 0, time_fields(self.civil))?)?,
            zone: zone::argument(args.optional(4), &self.zone)?,
            fold: fields::fold(vm, args.keyword("fold"), self.fold)?,
        })
    }

    pub fn on(self, date: civil::Date) -> Moment {
        Moment { civil: date.to_datetime(self.civil), zone: self.zone, fold: self.fold }
    }

    fn offset(&self, vm: &mut Vm) -> Res<Option<i64>> {
        zone::offset(vm, &self.zone, "utcoffset", None)
    }

    fn micros(&self) -> i64 {
        self.civil.duration_since(civil::Time::MIN).as_micros() as i64
    }

    fn iso(&self, vm: &mut Vm, precision: Option<usize>) -> Res<String> {
        Ok(iso::time_text(self.civil, precision, self.offset(vm)?))
    }

    /// For `repr`: the numbers, the zone and the fold.
    pub fn arguments(&self, vm: &mut Vm) -> Res<[String; 3]> {
        let numbers = match time_fields(self.civil) {
            [hour, minute, 0, 0] => format!("{hour}, {minute}"),
            [hour, minute, second, 0] => format!("{hour}, {minute}, {second}"),
            [hour, minute, second, micro] => format!("{hour}, {minute}, {second}, {micro}"),
        };
        let zone = if self.zone.is_none() { String::new() } else { format!(", tzinfo={}", vm.repr(&self.zone)?) };
        Ok([numbers, zone, if self.fold { ", fold=1" } else { "" }.into()])
    }
}

impl Behaviour for Time {
    fn ty(&self) -> &'static Type {
        &TIME
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        Ok(format!("datetime.time({})", self.arguments(vm)?.concat()))
    }

    fn str(&self, vm: &mut Vm) -> Res<String> {
        self.iso(vm, None)
    }

    fn format(&self, vm: &mut Vm, spec: &str) -> Res<Option<String>> {
        strftime::write(vm, civil::date(1900, 1, 1).to_datetime(self.civil), Some((&self.zone, None)), spec).map(Some)
    }

    fn to_plain(&self, vm: &mut Vm) -> Res<Option<Value>> {
        Ok(Some(self.iso(vm, None)?.into()))
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.extend(matches!(self.zone, Value::Instance(..)).then(|| self.zone.clone()));
    }

    fn compare(&self, vm: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        let Some(other) = other.downcast::<Time>() else { return Ok(None) };
        let shift = match (self.offset(vm)?, other.offset(vm)?) {
            (Some(ours), Some(theirs)) => ours - theirs,
            (None, None) => 0,
            _ if op.is_equality() => return Ok(op.by_equality(false)),
            _ => raise!(TYPE_ERROR, "can't compare offset-naive and offset-aware times"),
        };
        Ok(Some(op.holds((self.micros() - shift).cmp(&other.micros()))))
    }

    fn hash(&self, vm: &mut Vm) -> Res<Option<u32>> {
        Ok(Some(keyed_hash(&(self.micros() - self.offset(vm)?.unwrap_or(0)))))
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        let [hour, minute, second, microsecond] = time_fields(self.civil);
        Ok(Some(match name {
            "hour" => hour.into(),
            "minute" => minute.into(),
            "second" => second.into(),
            "microsecond" => microsecond.into(),
            "tzinfo" => self.zone.clone(),
            "fold" => i64::from(self.fold).into(),
            _ => return Ok(None),
        }))
    }
}
