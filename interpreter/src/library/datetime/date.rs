//! `date`. Its methods serve `datetime` too, unless that has its own.

use super::fields::{self, FIRST_DAY, civil_date, date_fields, time_fields};
use super::strftime::{self, strftime};
use super::{DAY, Delta, Moment, iso, moment, receiver};
use crate::error::Res;
use crate::library::record::Layout;
use crate::ops::{BinaryOp, CompareOp};
use crate::value::{Args, Behaviour, Native, Type, Value, keyed_hash};
use crate::vm::Vm;
use jiff::civil;

pub struct Date(pub civil::Date);

static ISO_CALENDAR: Layout = Layout { name: "datetime.IsoCalendarDate", fields: &["year", "week", "weekday"] };
static STRUCT_TIME: Layout = Layout {
    name: "time.struct_time",
    fields: &["tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"],
};

pub static DATE: Type = Type {
    new: Some(Native::computes("date", "year month? day?", new)),
    methods: &[
        Native::computes("isoformat", "self", |_, args| Ok(this(args)?.to_string().into())),
        Native::computes("strftime", "self format", strftime::method),
        Native::computes("weekday", "self", |_, args| Ok(weekday(this(args)?).into())),
        Native::computes("isoweekday", "self", |_, args| Ok((weekday(this(args)?) + 1).into())),
        Native::computes("replace", "self year? month? day?", |vm, args| {
            let date = civil_date(fields::integers(vm, args, 1, date_fields(this(args)?))?)?;
            Ok(vm.object(Date(date)))
        }),
        Native::computes("toordinal", "self", |_, args| Ok(fields::ordinal(this(args)?).into())),
        Native::computes("isocalendar", "self", |vm, args| {
            let date = this(args)?;
            let parts = [date.iso_week_date().year().into(), date.iso_week_date().week().into(), weekday(date) + 1];
            Ok(ISO_CALENDAR.tuple(vm, parts.map(Value::from).into()))
        }),
        Native::computes("timetuple", "self", |vm, args| Ok(time_tuple(vm, this(args)?.into(), -1))),
        Native::computes("ctime", "self", |vm, args| {
            let year = this(args)?.year();
            Ok(format!("{} {year:04}", strftime(vm, &args[0], "%a %b %e %T")?).into())
        }),
    ],
    class_methods: &[
        Native::computes("today", "cls", |vm, _| {
            let now = moment::local(vm, vm.circumstances.now_micros.into())?;
            Ok(vm.object(Date(now.date())))
        }),
        Native::computes("fromisoformat", "cls date_string", |vm, args| {
            let date = iso::date(iso::text(vm, &args[1])?)?;
            Ok(vm.object(Date(date)))
        }),
        Native::computes("fromordinal", "cls ordinal", |vm, args| {
            let date = fields::from_ordinal(vm.int(&args[1])?)?;
            Ok(of_class(vm, &args[0], date))
        }),
        Native::computes("fromisocalendar", "cls year week day", |vm, args| {
            let date = fields::from_iso_week(fields::integers(vm, args, 1, [0; 3])?)?;
            Ok(of_class(vm, &args[0], date))
        }),
        Native::computes("fromtimestamp", "cls timestamp", |vm, args| {
            let civil = moment::timestamp(vm, &args[1]).and_then(|micros| moment::local(vm, micros))?;
            Ok(vm.object(Date(civil.date())))
        }),
    ],
    constants: &[
        ("min", |vm| Ok(vm.object(Date(FIRST_DAY)))),
        ("max", |vm| Ok(vm.object(Date(civil::Date::MAX)))),
        ("resolution", |vm| Ok(Delta::of(vm, DAY))),
    ],
    ..Type::named("date")
};

fn new(vm: &mut Vm, args: Args) -> Res {
    // `datetime.date` names this type, so it must do the job of the method that it hides.
    if let (Some(moment), 1) = (args[0].downcast::<Moment>(), args.values.len()) {
        return Ok(vm.object(Date(moment.civil.date())));
    }
    if let Some((position, name)) = [(1, "month"), (2, "day")].into_iter().find(|(at, _)| args.optional(*at).is_none())
    {
        crate::error::raise!(TYPE_ERROR, "function missing required argument '{name}' (pos {})", position + 1);
    }
    let date = civil_date(fields::integers(vm, args, 0, [0; 3])?)?;
    Ok(vm.object(Date(date)))
}

/// The day of a `date` or a `datetime`.
pub fn day_of(value: &Value) -> Option<civil::Date> {
    value.downcast::<Date>().map(|date| date.0).or_else(|| value.downcast::<Moment>().map(|moment| moment.civil.date()))
}

fn this(args: Args) -> Res<civil::Date> {
    day_of(&args[0]).map_or_else(|| receiver::<Date>(args).map(|date| date.0), Ok)
}

fn of_class(vm: &mut Vm, class: &Value, date: civil::Date) -> Value {
    match class {
        Value::Type(_, ty) if ty.is(&DATE) => vm.object(Date(date)),
        _ => vm.object(Moment::naive(date.into())),
    }
}

/// From 0, for Monday.
pub fn weekday(date: civil::Date) -> i64 {
    date.weekday().to_monday_zero_offset().into()
}

pub fn time_tuple(vm: &mut Vm, civil: civil::DateTime, is_dst: i64) -> Value {
    let ([year, month, day], [hour, minute, second, _]) = (date_fields(civil.date()), time_fields(civil.time()));
    let parts = [year, month, day, hour, minute, second, weekday(civil.date()), civil.day_of_year().into(), is_dst];
    STRUCT_TIME.tuple(vm, parts.map(Value::from).into())
}

pub fn attribute(date: civil::Date, name: &str) -> Option<Value> {
    let field: i64 = match name {
        "year" => date.year().into(),
        "month" => date.month().into(),
        "day" => date.day().into(),
        _ => return None,
    };
    Some(field.into())
}

impl Behaviour for Date {
    fn ty(&self) -> &'static Type {
        &DATE
    }

    fn repr(&self, _: &mut Vm) -> Res<String> {
        let [year, month, day] = date_fields(self.0);
        Ok(format!("datetime.date({year}, {month}, {day})"))
    }

    fn str(&self, _: &mut Vm) -> Res<String> {
        Ok(self.0.to_string())
    }

    fn format(&self, vm: &mut Vm, spec: &str) -> Res<Option<String>> {
        strftime::write(vm, self.0.into(), None, spec).map(Some)
    }

    fn to_plain(&self, _: &mut Vm) -> Res<Option<Value>> {
        Ok(Some(self.0.to_string().into()))
    }

    fn compare(&self, _: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        Ok(other.downcast::<Date>().map(|other| op.holds(self.0.cmp(&other.0))))
    }

    fn hash(&self, _: &mut Vm) -> Res<Option<u32>> {
        Ok(Some(keyed_hash(&self.0)))
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok(attribute(self.0, name))
    }

    fn binary(&self, vm: &mut Vm, op: BinaryOp, _: &Value, other: &Value, reflected: bool) -> Res<Option<Value>> {
        let start = fields::to_micros(self.0.into());
        let days = match (op, reflected, other.downcast::<Delta>(), other.downcast::<Date>()) {
            (BinaryOp::Add, _, Some(delta), _) => delta.days(),
            (BinaryOp::Subtract, false, Some(delta), _) => -delta.days(),
            (BinaryOp::Subtract, false, _, Some(other)) => {
                return Ok(Some(Delta::of(vm, start - fields::to_micros(other.0.into()))));
            }
            _ => return Ok(None),
        };
        let moved = fields::from_micros(i128::from(start) + i128::from(days) * i128::from(DAY))?;
        Ok(Some(vm.object(Date(moved.date()))))
    }
}
