//! `tzinfo` and `timezone`, and the questions that dates and times ask of any zone.

use super::{DAY, Delta, Moment, SECOND, receiver};
use crate::error::{Res, raise};
use crate::ops::{BinaryOp, CompareOp};
use crate::value::{Args, Behaviour, Native, Object, Str, Type, Value, keyed_hash};
use crate::vm::Vm;
use dyepack_taint::Label;
use std::rc::Rc;

pub static TZINFO: Type = Type {
    extensible: true,
    methods: &[
        Native::computes("utcoffset", "self dt", |_, _| unwritten("utcoffset")),
        Native::computes("dst", "self dt", |_, _| unwritten("dst")),
        Native::computes("tzname", "self dt", |_, _| unwritten("tzname")),
        Native::computes("fromutc", "self dt", from_utc),
    ],
    ..Type::named("tzinfo")
};

pub static TIMEZONE: Type = Type {
    base: Some(&TZINFO),
    new: Some(Native::computes("timezone", "offset name?", new)),
    methods: &[
        Native::computes("utcoffset", "self dt", |vm, args| Ok(Delta::of(vm, asked(args)?.offset))),
        Native::computes("dst", "self dt", |_, args| asked(args).map(|_| Value::NONE)),
        Native::computes("tzname", "self dt", |vm, args| asked(args)?.str(vm).map(Value::from)),
        Native::computes("fromutc", "self dt", |vm, args| {
            let moved = in_utc(args)?.plus(receiver::<Fixed>(args)?.offset.into())?;
            Ok(vm.object(moved))
        }),
    ],
    constants: &[
        ("utc", |vm| Ok(utc(vm))),
        ("min", |vm| fixed(vm, (60 * SECOND - DAY).into(), None)),
        ("max", |vm| fixed(vm, (DAY - 60 * SECOND).into(), None)),
    ],
    ..Type::named("timezone")
};

struct Fixed {
    /// In microseconds.
    offset: i64,
    name: Option<Rc<Str>>,
}

/// There is one a session, so that `is` works.
struct Utc(Value);

impl Default for Utc {
    fn default() -> Utc {
        Utc(Value::Object(Label::CLEAN, Rc::new(Object::new(Label::CLEAN, Fixed { offset: 0, name: None }))))
    }
}

pub fn utc(vm: &mut Vm) -> Value {
    vm.state::<Utc>().0.clone()
}

pub fn fixed(vm: &mut Vm, offset: i128, name: Option<Rc<Str>>) -> Res {
    let offset = within_a_day(offset)?;
    Ok(if offset == 0 && name.is_none() { utc(vm) } else { vm.object(Fixed { offset, name }) })
}

fn within_a_day(offset: i128) -> Res<i64> {
    if offset.abs() >= DAY.into() {
        raise!(
            VALUE_ERROR,
            "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24)."
        );
    }
    Ok(offset as i64)
}

fn new(vm: &mut Vm, args: Args) -> Res {
    let Some(offset) = args[0].downcast::<Delta>() else {
        raise!(TYPE_ERROR, "timezone() argument 1 must be datetime.timedelta, not {}", args[0].type_name())
    };
    let name = args.optional(1).map(|name| vm.text(name).cloned()).transpose()?;
    fixed(vm, offset.0, name)
}

fn unwritten(method: &str) -> Res {
    raise!(NOT_IMPLEMENTED_ERROR, "a tzinfo subclass must implement {method}()")
}

/// The `datetime` that a zone is asked about.
pub fn subject<'a>(args: Args<'a>) -> Res<Option<&'a Moment>> {
    match args.given(1).map(Value::downcast) {
        Some(None) => {
            raise!(TYPE_ERROR, "the argument must be a datetime instance or None, not {}", args[1].type_name())
        }
        moment => Ok(moment.flatten()),
    }
}

fn asked<'a>(args: Args<'a>) -> Res<&'a Fixed> {
    subject(args).and_then(|_| receiver(args))
}

/// The argument of `fromutc`.
pub fn in_utc<'a>(args: Args<'a>) -> Res<&'a Moment> {
    match subject(args)? {
        Some(moment) if moment.zone.is(&args[0]) => Ok(moment),
        Some(_) => raise!(VALUE_ERROR, "fromutc: dt.tzinfo is not self"),
        None => raise!(TYPE_ERROR, "fromutc: argument must be a datetime"),
    }
}

/// For a plan's own zone: adds the standard offset, and then what daylight saving adds at that time.
fn from_utc(vm: &mut Vm, args: Args) -> Res {
    let moment = in_utc(args)?;
    let required = |vm: &mut Vm, method, moment: &Moment| match offset(vm, &args[0], method, Some(moment))? {
        Some(offset) => Ok(i128::from(offset)),
        None => raise!(VALUE_ERROR, "fromutc: non-None {method}() result required"),
    };
    let standard = moment.plus(required(vm, "utcoffset", moment)? - required(vm, "dst", moment)?)?;
    let saving = Delta(required(vm, "dst", &standard)?);
    let (standard, saving) = (vm.object(standard), vm.object(saving));
    vm.binary(BinaryOp::Add, &standard, &saving)
}

/// A `tzinfo` argument, or `usual` if it was left out.
pub fn argument(given: Option<&Value>, usual: &Value) -> Res {
    match given {
        None => Ok(usual.clone()),
        Some(zone) if zone.is_none() || zone.is_instance_of(&TZINFO) => Ok(zone.clone()),
        Some(other) => {
            raise!(TYPE_ERROR, "tzinfo argument must be None or of a tzinfo subclass, not type '{}'", other.type_name())
        }
    }
}

pub fn ask(vm: &mut Vm, zone: &Value, method: &str, about: Option<&Moment>) -> Res {
    if zone.is_none() {
        return Ok(Value::NONE);
    }
    let method = vm.get_attribute(zone, &Str::new(method))?;
    let about = about.map_or(Value::NONE, |moment| vm.object(moment.clone()));
    let about = vm.computed(about);
    vm.nested(|vm| vm.call(&method, &[about]))
}

/// The answer to `utcoffset` or `dst`, in microseconds.
pub fn offset(vm: &mut Vm, zone: &Value, method: &str, about: Option<&Moment>) -> Res<Option<i64>> {
    if let Some(fixed) = zone.downcast::<Fixed>() {
        return Ok((method == "utcoffset").then_some(fixed.offset));
    }
    let answer = ask(vm, zone, method, about)?;
    match answer.downcast::<Delta>() {
        Some(delta) => within_a_day(delta.0).map(Some),
        None if answer.is_none() => Ok(None),
        None => raise!(TYPE_ERROR, "tzinfo.{method}() must return None or timedelta, not '{}'", answer.type_name()),
    }
}

/// As [`offset`], for the plan.
pub fn offset_value(vm: &mut Vm, zone: &Value, method: &str, about: Option<&Moment>) -> Res {
    Ok(offset(vm, zone, method, about)?.map_or(Value::NONE, |micros| Delta::of(vm, micros)))
}

/// `+01:00`, with seconds and less only if there are any.
pub fn offset_text(offset: i64, colon: &str) -> String {
    let (sign, seconds, micros) = (if offset < 0 { '-' } else { '+' }, offset.abs() / SECOND, offset.abs() % SECOND);
    let start = format!("{sign}{:02}{colon}{:02}", seconds / 3600, seconds / 60 % 60);
    match (seconds % 60, micros) {
        (0, 0) => start,
        (seconds, 0) => format!("{start}{colon}{seconds:02}"),
        (seconds, _) => format!("{start}{colon}{seconds:02}.{micros:06}"),
    }
}

impl Behaviour for Fixed {
    fn ty(&self) -> &'static Type {
        &TIMEZONE
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        let offset = Delta(self.offset.into()).repr(vm)?;
        Ok(match &self.name {
            None if self.offset == 0 => "datetime.timezone.utc".into(),
            None => format!("datetime.timezone({offset})"),
            Some(name) => format!("datetime.timezone({offset}, {})", vm.repr(&name.clone().into())?),
        })
    }

    fn str(&self, vm: &mut Vm) -> Res<String> {
        Ok(match &self.name {
            None if self.offset == 0 => "UTC".into(),
            None => format!("UTC{}", offset_text(self.offset, ":")),
            Some(name) => vm.str(&name.clone().into())?,
        })
    }

    fn to_plain(&self, vm: &mut Vm) -> Res<Option<Value>> {
        Ok(Some(self.str(vm)?.into()))
    }

    fn compare(&self, _: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        Ok(other.downcast::<Fixed>().and_then(|other| op.by_equality(self.offset == other.offset)))
    }

    fn hash(&self, _: &mut Vm) -> Res<Option<u32>> {
        Ok(Some(keyed_hash(&self.offset)))
    }
}
