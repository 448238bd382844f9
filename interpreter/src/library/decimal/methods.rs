//! `Decimal` as plans see it.

use super::arithmetic::{MAX_EXPONENT, first_nan};
use super::context::Context;
use super::invalid;
use super::number::{Decimal, Kind, Rounding};
use crate::error::{Res, raise};
use crate::library::datetime::receiver;
use crate::library::kinds::not_implemented;
use crate::library::math::common_divisor;
use crate::library::numbers::{exact_ratio, is_int};
use crate::library::record::Layout;
use crate::ops::{BinaryOp, CompareOp, MAX_INT_BITS, UnaryOp, float_repr};
use crate::value::{Args, Behaviour, Charge, Native, Type, Value, keyed_hash};
use crate::vm::Vm;
use num_bigint::BigInt;
use std::cmp::Ordering;

static PARTS: Layout = Layout { name: "DecimalTuple", fields: &["sign", "digits", "exponent"] };

/// A method that makes a `Decimal` of the receiver under a context, or of the receiver and another.
macro_rules! calculation {
    ($name:literal, $body:expr) => {
        Native::computes($name, "self context?", |vm, args| {
            let (number, context) = (this(vm, args)?, Context::read(vm, args.given(1))?);
            $body(context, vm, &number).map(|result| result.into_value(vm))
        })
    };
    ($name:literal with other, $body:expr) => {
        Native::computes($name, "self other context?", |vm, args| {
            let (number, other, context) = (this(vm, args)?, operand(vm, &args[1])?, Context::read(vm, args.given(2))?);
            $body(context, &mut *vm, number, other).map(|result: Decimal| result.into_value(vm))
        })
    };
}

macro_rules! question {
    ($name:literal, |$number:ident| $answer:expr) => {
        Native::computes($name, "self", |vm, args| this(vm, args).map(|$number| $answer.into()))
    };
}

macro_rules! to_int {
    ($name:literal, $rounding:ident) => {
        Native::computes($name, "self", |vm, args| this(vm, args)?.to_int(vm, Rounding::$rounding).map(Value::from))
    };
}

pub static DECIMAL: Type = Type {
    new: Some(Native::computes("Decimal", "value? context?", |vm, args| {
        Ok(convert(vm, args.optional(0))?.into_value(vm))
    })),
    methods: &[
        Native::computes("quantize", "self exp rounding? context?", |vm, args| {
            let (number, model) = (this(vm, args)?, operand(vm, &args[1])?);
            let context = Context::read(vm, args.given(3))?.changed(vm, None, args.given(2))?;
            context.quantize(vm, &number, &model).map(|result| result.into_value(vm))
        }),
        question!("__float__", |number| number.to_float()),
        to_int!("__int__", Down),
        to_int!("__trunc__", Down),
        to_int!("__floor__", Floor),
        to_int!("__ceil__", Ceiling),
        Native::computes("__round__", "self ndigits?", round),
        Native::computes("__divmod__", "self value", |vm, args| divmod(vm, &args[0], &args[1])),
        Native::computes("__rdivmod__", "self value", |vm, args| divmod(vm, &args[1], &args[0])),
        Native::computes("to_integral_value", "self rounding? context?", to_integral),
        Native::computes("to_integral_exact", "self rounding? context?", to_integral),
        Native::computes("to_integral", "self rounding? context?", to_integral),
        calculation!("normalize", normalize),
        calculation!("sqrt", Context::sqrt),
        calculation!("ln", Context::ln),
        calculation!("log10", Context::log10),
        calculation!("exp", Context::exp),
        calculation!("scaleb" with other, scale),
        calculation!("compare" with other, compare),
        calculation!("max" with other, |context, vm, a, b| extreme(context, vm, a, b, Ordering::Greater)),
        calculation!("min" with other, |context, vm, a, b| extreme(context, vm, a, b, Ordering::Less)),
        calculation!("copy_sign" with other, |_, _, a: Decimal, b: Decimal| Ok(a.signed(b.negative))),
        Native::computes("copy_abs", "self", |vm, args| Ok(this(vm, args)?.signed(false).into_value(vm))),
        Native::computes("copy_negate", "self", |vm, args| {
            this(vm, args).map(|number| Decimal { negative: !number.negative, ..number }.into_value(vm))
        }),
        question!("is_zero", |number| number.is_zero()),
        question!("is_signed", |number| number.negative),
        question!("is_finite", |number| number.is_finite()),
        question!("is_infinite", |number| (number.kind == Kind::Infinite)),
        question!("is_nan", |number| (number.kind == Kind::NaN)),
        question!("adjusted", |number| number.adjusted()),
        Native::computes("as_tuple", "self", as_tuple),
        Native::computes("as_integer_ratio", "self", |vm, args| {
            let number = this(vm, args)?;
            let (top, bottom) = if number.is_finite() { number.ratio(vm)? } else { exact_ratio(number.to_float())? };
            let common = common_divisor(vm, top.clone(), bottom.clone())?;
            Ok(Value::tuple(vec![(top / &common).into(), (bottom / common).into()]))
        }),
    ],
    class_methods: &[Native::computes("from_float", "cls f", |vm, args| match &args[1] {
        number if crate::library::numbers::is_number(number) => Ok(convert(vm, Some(number))?.into_value(vm)),
        _ => raise!(TYPE_ERROR, "argument must be int or float"),
    })],
    ..Type::named("Decimal")
};

struct Held {
    number: Decimal,
    _charge: Charge,
}

impl Held {
    /// Pays for work on its digits.
    fn number(&self, vm: &mut Vm) -> Res<Decimal> {
        vm.afford_int(self.number.digits.bits())?;
        Ok(self.number.clone())
    }
}

impl Decimal {
    pub fn of(value: &Value) -> Option<&Decimal> {
        value.downcast::<Held>().map(|held| &held.number)
    }

    pub fn into_value(self, vm: &mut Vm) -> Value {
        vm.object(Held { _charge: Charge::new(self.digits.bits() as usize / 8), number: self })
    }
}

fn this(vm: &mut Vm, args: Args) -> Res<Decimal> {
    receiver::<Held>(args)?.number(vm)
}

fn is_operand(value: &Value) -> bool {
    is_int(value) || Decimal::of(value).is_some()
}

/// A `Decimal` or an `int`.
pub fn operand(vm: &mut Vm, value: &Value) -> Res<Decimal> {
    match (value.downcast::<Held>(), vm.primitive(value).as_big_int()) {
        (Some(held), _) => held.number(vm),
        (_, Some(whole)) => vm.afford_int(whole.bits()).map(|()| whole.into()),
        _ => raise!(TYPE_ERROR, "conversion from {} to Decimal is not supported", value.type_name()),
    }
}

fn convert(vm: &mut Vm, value: Option<&Value>) -> Res<Decimal> {
    match value.map(|value| vm.primitive(value)) {
        None => Ok(BigInt::ZERO.into()),
        Some(Value::Str(_, text)) => Decimal::parse(vm, text),
        Some(Value::Float(_, number)) => Ok((*number).into()),
        Some(parts @ (Value::Tuple(..) | Value::List(..))) => from_parts(vm, parts),
        Some(other) => operand(vm, other),
    }
}

fn from_parts(vm: &mut Vm, parts: &Value) -> Res<Decimal> {
    let Ok([sign, digits, exponent]) = <[Value; 3]>::try_from(vm.collect(parts)?) else {
        raise!(VALUE_ERROR, "argument must be a sequence of length 3")
    };
    let negative = match sign.as_small_int() {
        Some(sign @ (0 | 1)) => sign == 1,
        _ => raise!(VALUE_ERROR, "sign must be an integer with the value 0 or 1"),
    };
    let spelt = |digit: &Value| char::from_digit(digit.as_small_int()?.try_into().ok()?, 10);
    let Some(digits) = vm.collect(&digits)?.iter().map(spelt).collect::<Option<String>>() else {
        raise!(VALUE_ERROR, "coefficient must be a tuple of digits")
    };
    match &exponent {
        Value::Str(_, kind) if kind.as_str() == "F" => Ok(Decimal::special(Kind::Infinite, negative)),
        Value::Str(_, kind) if kind.as_str() == "n" => Ok(Decimal::special(Kind::NaN, negative)),
        Value::Int(_, exponent) => Ok(Decimal::parse(vm, &format!("0{digits}e{exponent}"))?.signed(negative)),
        _ => raise!(VALUE_ERROR, "exponent must be an integer"),
    }
}

fn as_tuple(vm: &mut Vm, args: Args) -> Res {
    let number = this(vm, args)?;
    let (digits, exponent) = match number.kind {
        Kind::Finite => (number.digits.to_radix_be(10), number.exponent.into()),
        Kind::Infinite => (vec![0], "F".into()),
        Kind::NaN => (Vec::new(), "n".into()),
    };
    vm.reserve_values(digits.len())?;
    let digits = Value::tuple(digits.into_iter().map(|digit| i64::from(digit).into()).collect());
    Ok(PARTS.tuple(vm, vec![i64::from(number.negative).into(), digits, exponent]))
}

fn round(vm: &mut Vm, args: Args) -> Res {
    let number = this(vm, args)?;
    let Some(places) = args.given(1) else { return number.to_int(vm, Rounding::HalfEven).map(Value::from) };
    let model = Decimal::new(false, 1u8, vm.int(places)?.saturating_neg());
    Context::read(vm, None)?.quantize(vm, &number, &model).map(|result| result.into_value(vm))
}

fn divmod(vm: &mut Vm, a: &Value, b: &Value) -> Res {
    if !is_operand(a) || !is_operand(b) {
        return not_implemented(vm);
    }
    let rest = vm.binary(BinaryOp::Modulo, a, b)?;
    Ok(Value::tuple(vec![vm.binary(BinaryOp::FloorDivide, a, b)?, rest]))
}

fn to_integral(vm: &mut Vm, args: Args) -> Res {
    let (number, context) = (this(vm, args)?, Context::read(vm, args.given(2))?.changed(vm, None, args.given(1))?);
    Ok(if number.exponent < 0 { number.rescaled(vm, 0, context.rounding)? } else { number }.into_value(vm))
}

fn normalize(context: Context, vm: &mut Vm, number: &Decimal) -> Res<Decimal> {
    let number = context.fit(vm, number.clone())?;
    if number.is_zero() { Ok(Decimal { exponent: 0, ..number }) } else { number.trimmed(vm, MAX_EXPONENT) }
}

fn scale(context: Context, vm: &mut Vm, number: Decimal, places: Decimal) -> Res<Decimal> {
    if let Some(nan) = first_nan(&number, &places) {
        return Ok(nan);
    } else if !places.is_finite() || places.exponent != 0 {
        return invalid();
    }
    match i64::try_from(places.coefficient()) {
        Ok(places) if places.unsigned_abs() > 2 * (MAX_EXPONENT + context.precision) as u64 => invalid(),
        Ok(_) if !number.is_finite() => Ok(number),
        Ok(places) => context.fit(vm, Decimal { exponent: number.exponent + places, ..number }),
        Err(_) => invalid(),
    }
}

fn compare(_: Context, vm: &mut Vm, a: Decimal, b: Decimal) -> Res<Decimal> {
    let order = a.order(vm, &b)?.map_or(0, |order| order as i8);
    Ok(first_nan(&a, &b).unwrap_or_else(|| BigInt::from(order).into()))
}

/// A NaN gives way to a number, and equal numbers are told apart by sign and then by exponent.
fn extreme(context: Context, vm: &mut Vm, a: Decimal, b: Decimal, wanted: Ordering) -> Res<Decimal> {
    let rank = |number: &Decimal| (!number.negative, if number.negative { -number.exponent } else { number.exponent });
    let first = a.order(vm, &b)?.map_or(b.kind == Kind::NaN, |order| order.then(rank(&a).cmp(&rank(&b))) == wanted);
    context.fit(vm, if first { a } else { b })
}

impl Behaviour for Held {
    fn ty(&self) -> &'static Type {
        &DECIMAL
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        Ok(format!("Decimal('{}')", self.str(vm)?))
    }

    fn str(&self, vm: &mut Vm) -> Res<String> {
        Ok(self.number(vm)?.text())
    }

    fn format(&self, vm: &mut Vm, spec: &str) -> Res<Option<String>> {
        let rounding = Context::read(vm, None)?.rounding;
        self.number(vm)?.format(vm, spec, rounding).map(Some)
    }

    /// A number if JSON can spell it with no loss, and else text.
    fn to_plain(&self, vm: &mut Vm) -> Res<Option<Value>> {
        let number = self.number(vm)?;
        if number.is_finite() && number.exponent >= 0 && number.adjusted() < 18 {
            return Ok(Some(number.to_int(vm, Rounding::Down)?.into()));
        }
        let float = number.to_float();
        let same =
            float.is_finite() && Decimal::parse(vm, &float_repr(float))?.order(vm, &number)? == Some(Ordering::Equal);
        Ok(Some(if same { float.into() } else { number.text().into() }))
    }

    fn compare(&self, vm: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        let other = match vm.primitive(other) {
            Value::Float(_, number) => (*number).into(),
            other if is_operand(other) => operand(vm, other)?,
            _ => return Ok(None),
        };
        let order = self.number(vm)?.order(vm, &other)?;
        order.map(|order| op.holds(order)).or(op.by_equality(false)).map_or_else(invalid, |answer| Ok(Some(answer)))
    }

    fn hash(&self, vm: &mut Vm) -> Res<Option<u32>> {
        let number = self.number(vm)?.trimmed(vm, i64::MAX)?;
        let could_be_int =
            number.exponent >= 0 && (number.adjusted() as f64) < MAX_INT_BITS as f64 / std::f64::consts::LOG2_10;
        if number.is_zero() || number.is_finite() && could_be_int {
            let whole = number.to_int(vm, Rounding::Down)?.into();
            return vm.hash(&whole).map(Some);
        }
        let float = number.to_float();
        Ok(match number.order(vm, &float.into())? {
            Some(Ordering::Equal) => Some(vm.hash(&float.into())?),
            Some(_) => Some(keyed_hash(&(number.negative, number.digits, number.exponent))),
            None => None,
        })
    }

    fn truth(&self, _: &mut Vm) -> Res<bool> {
        Ok(!self.number.is_zero())
    }

    fn binary(&self, vm: &mut Vm, op: BinaryOp, _: &Value, other: &Value, reflected: bool) -> Res<Option<Value>> {
        let calculate = match op {
            _ if !is_operand(other) => return Ok(None),
            BinaryOp::Add => Context::add,
            BinaryOp::Subtract => Context::subtract,
            BinaryOp::Multiply => Context::multiply,
            BinaryOp::Divide => Context::divide,
            BinaryOp::FloorDivide => Context::divide_whole,
            BinaryOp::Modulo => Context::remainder,
            BinaryOp::Power => Context::power,
            _ => return Ok(None),
        };
        let (own, other, context) = (self.number(vm)?, operand(vm, other)?, Context::read(vm, None)?);
        let (a, b) = if reflected { (&other, &own) } else { (&own, &other) };
        calculate(context, vm, a, b).map(|result| Some(result.into_value(vm)))
    }

    fn unary(&self, vm: &mut Vm, op: UnaryOp) -> Res<Option<Value>> {
        let negative = match op {
            UnaryOp::Negative => !self.number.negative,
            UnaryOp::Positive => self.number.negative,
            UnaryOp::Absolute => false,
            UnaryOp::Invert => return Ok(None),
        };
        let (number, context) = (self.number(vm)?, Context::read(vm, None)?);
        context.with_sign(vm, number, negative).map(|result| Some(result.into_value(vm)))
    }
}
