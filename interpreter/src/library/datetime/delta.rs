//! `timedelta`.

use super::{DAY, SECOND, receiver};
use crate::error::{Res, raise};
use crate::library::kinds::not_implemented;
use crate::library::numbers::{divide_to_even, exact_ratio, float_to_int, is_int, ratio_to_float};
use crate::ops::{BinaryOp, CompareOp, UnaryOp};
use crate::value::{Args, Behaviour, Native, Type, Value, keyed_hash};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};

const MAX_DAYS: i128 = 999_999_999;
/// The constructor's parameters, in microseconds.
const UNITS: [(&str, i64); 7] = [
    ("days", DAY),
    ("seconds", SECOND),
    ("microseconds", 1),
    ("milliseconds", 1000),
    ("minutes", 60 * SECOND),
    ("hours", 3600 * SECOND),
    ("weeks", 7 * DAY),
];

/// In microseconds.
#[derive(Clone, Copy)]
pub struct Delta(pub i128);

pub static TIMEDELTA: Type = Type {
    new: Some(Native::computes("timedelta", "days? seconds? microseconds? milliseconds? minutes? hours? weeks?", new)),
    methods: &[
        Native::computes("total_seconds", "self", |_, args| {
            Ok(quotient(receiver::<Delta>(args)?.0, SECOND.into()).into())
        }),
        Native::computes("__divmod__", "self value", |vm, args| match args[1].downcast::<Delta>() {
            Some(_) => {
                let parts = [BinaryOp::FloorDivide, BinaryOp::Modulo].map(|op| vm.binary(op, &args[0], &args[1]));
                parts.into_iter().collect::<Res<_>>().map(Value::tuple)
            }
            None => not_implemented(vm),
        }),
    ],
    constants: &[
        ("min", |vm| Delta::checked(vm, -MAX_DAYS * i128::from(DAY))),
        ("max", |vm| Delta::checked(vm, (MAX_DAYS + 1) * i128::from(DAY) - 1)),
        ("resolution", |vm| Ok(Delta::of(vm, 1))),
    ],
    ..Type::named("timedelta")
};

fn new(vm: &mut Vm, args: Args) -> Res {
    let (mut micros, mut leftover) = (0i128, 0.0);
    for ((name, unit), given) in UNITS.into_iter().zip(args.values).filter(|(_, given)| !given.is_unbound()) {
        let whole = match vm.primitive(given) {
            Value::Float(_, number) => {
                let whole = float_to_int(*number)?;
                let fraction = number.fract() * unit as f64;
                (micros, leftover) = (micros + fraction as i128, leftover + fraction.fract());
                whole
            }
            whole if is_int(whole) => whole.clone(),
            other => raise!(TYPE_ERROR, "unsupported type for timedelta {name} component: {}", other.type_name()),
        };
        micros += match whole.as_small_int() {
            Some(small) => i128::from(small) * i128::from(unit),
            None => narrow(&(vm.big_int(&whole)? * unit))?,
        };
    }
    // A tie goes to the even total.
    let odd = f64::from(u8::from(micros.is_odd()));
    let nearest =
        if leftover.fract().abs() == 0.5 { (leftover + odd).round_ties_even() - odd } else { leftover.round() };
    Delta::checked(vm, micros + nearest as i128)
}

/// Leaves room to add a few.
fn narrow(micros: &BigInt) -> Res<i128> {
    match micros.to_i128() {
        Some(narrowed) if micros.bits() < 120 => Ok(narrowed),
        _ => raise!(OVERFLOW_ERROR, "Python int too large to convert to C int"),
    }
}

/// The nearest float to `a / b`.
pub fn quotient(a: i128, b: i128) -> f64 {
    if a.abs().max(b.abs()) < 1 << 53 {
        return a as f64 / b as f64;
    }
    ratio_to_float(&(a * b.signum()).into(), &b.abs().into())
}

impl Delta {
    /// Every `i64` is within the type's range.
    pub fn of(vm: &mut Vm, micros: i64) -> Value {
        vm.object(Delta(micros.into()))
    }

    pub fn checked(vm: &mut Vm, micros: i128) -> Res {
        match micros.div_euclid(DAY.into()) {
            days if days.abs() > i32::MAX.into() => raise!(OVERFLOW_ERROR, "Python int too large to convert to C int"),
            days if days.abs() > MAX_DAYS => raise!(OVERFLOW_ERROR, "days={days}; must have magnitude <= {MAX_DAYS}"),
            _ => Ok(vm.object(Delta(micros))),
        }
    }

    pub fn days(self) -> i64 {
        self.0.div_euclid(DAY.into()) as i64
    }

    fn parts(self) -> [(&'static str, i64); 3] {
        let rest = self.0.rem_euclid(DAY.into()) as i64;
        [("days", self.days()), ("seconds", rest / SECOND), ("microseconds", rest % SECOND)]
    }

    /// As ISO 8601 spells a duration.
    pub fn iso(self) -> String {
        let [(_, days), (_, seconds), (_, micros)] = Delta(self.0.abs()).parts();
        let part = |count: i64, unit: char| if count == 0 { String::new() } else { format!("{count}{unit}") };
        let last = match micros {
            0 if self.0 == 0 => "0S".into(),
            0 => part(seconds % 60, 'S'),
            _ => format!("{}.{}S", seconds % 60, format!("{micros:06}").trim_end_matches('0')),
        };
        let (sign, days) = (if self.0 < 0 { "-" } else { "" }, part(days, 'D'));
        let whole = format!("{sign}P{days}T{}{}{last}", part(seconds / 3600, 'H'), part(seconds / 60 % 60, 'M'));
        whole.trim_end_matches('T').into()
    }

    fn with_delta(self, vm: &mut Vm, op: BinaryOp, other: i128) -> Res<Option<Value>> {
        let micros = match op {
            BinaryOp::Add => self.0 + other,
            BinaryOp::Subtract => self.0 - other,
            BinaryOp::Divide if other == 0 => raise!(ZERO_DIVISION_ERROR, "division by zero"),
            BinaryOp::FloorDivide if other == 0 => raise!(ZERO_DIVISION_ERROR, "integer division or modulo by zero"),
            BinaryOp::Modulo if other == 0 => raise!(ZERO_DIVISION_ERROR, "integer modulo by zero"),
            BinaryOp::Divide => return Ok(Some(quotient(self.0, other).into())),
            BinaryOp::FloorDivide => return Ok(Some(BigInt::from(Integer::div_floor(&self.0, &other)).into())),
            BinaryOp::Modulo => self.0.mod_floor(&other),
            _ => return Ok(None),
        };
        Delta::checked(vm, micros).map(Some)
    }

    fn scaled(self, vm: &mut Vm, op: BinaryOp, number: &Value) -> Res<Option<Value>> {
        let (top, bottom) = match (op, number, number.as_big_int()) {
            (BinaryOp::Multiply | BinaryOp::Divide, Value::Float(_, number), _) => exact_ratio(*number)?,
            (BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::FloorDivide, _, Some(whole)) => (whole, 1.into()),
            _ => return Ok(None),
        };
        vm.work(top.bits() as usize / 64)?;
        let micros = match op {
            BinaryOp::Multiply => divide_to_even(&(top * self.0), &bottom),
            _ if top.is_zero() => raise!(ZERO_DIVISION_ERROR, "integer division or modulo by zero"),
            BinaryOp::Divide => divide_to_even(&(bottom * self.0), &top),
            _ => BigInt::from(self.0).div_floor(&top),
        };
        Delta::checked(vm, narrow(&micros)?).map(Some)
    }
}

impl Behaviour for Delta {
    fn ty(&self) -> &'static Type {
        &TIMEDELTA
    }

    fn repr(&self, _: &mut Vm) -> Res<String> {
        let parts = self.parts().into_iter().filter(|(_, count)| *count != 0);
        let parts: Vec<String> = parts.map(|(name, count)| format!("{name}={count}")).collect();
        Ok(format!("datetime.timedelta({})", if parts.is_empty() { "0".into() } else { parts.join(", ") }))
    }

    fn str(&self, _: &mut Vm) -> Res<String> {
        let [(_, days), (_, seconds), (_, micros)] = self.parts();
        let days = match days {
            0 => String::new(),
            1 | -1 => format!("{days} day, "),
            _ => format!("{days} days, "),
        };
        let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
        Ok(format!("{days}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60))
    }

    fn to_plain(&self, _: &mut Vm) -> Res<Option<Value>> {
        Ok(Some(self.iso().into()))
    }

    fn compare(&self, _: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        Ok(other.downcast::<Delta>().map(|other| op.holds(self.0.cmp(&other.0))))
    }

    fn hash(&self, _: &mut Vm) -> Res<Option<u32>> {
        Ok(Some(keyed_hash(&self.0)))
    }

    fn truth(&self, _: &mut Vm) -> Res<bool> {
        Ok(self.0 != 0)
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok(self.parts().into_iter().find(|(own, _)| *own == name).map(|(_, count)| count.into()))
    }

    fn binary(&self, vm: &mut Vm, op: BinaryOp, _: &Value, other: &Value, reflected: bool) -> Res<Option<Value>> {
        match other.downcast::<Delta>() {
            _ if reflected && op != BinaryOp::Multiply => Ok(None),
            Some(other) => self.with_delta(vm, op, other.0),
            None => self.scaled(vm, op, other),
        }
    }

    fn unary(&self, vm: &mut Vm, op: UnaryOp) -> Res<Option<Value>> {
        let micros = match op {
            UnaryOp::Negative => -self.0,
            UnaryOp::Positive => self.0,
            UnaryOp::Absolute => self.0.abs(),
            UnaryOp::Invert => return Ok(None),
        };
        Delta::checked(vm, micros).map(Some)
    }
}
