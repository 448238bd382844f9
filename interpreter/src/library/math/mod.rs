//! `math`.

mod integers;
mod sums;

pub use integers::{common_divisor, root};
pub use sums::exact_sum;

use super::numbers::{float_to_int, is_int};
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Args, Module, Native, Value};
use crate::vm::Vm;
use num_traits::{Signed, ToPrimitive};
use std::f64::consts;

/// A function of one float. `$infinite` is the error when a finite argument gives an infinite result.
macro_rules! real {
    ($name:literal, $function:expr) => {
        real!($name, $function, out_of_domain)
    };
    ($name:literal, $function:expr, $infinite:expr) => {
        Native::computes($name, "x", |vm, args| apply(vm.float(&args[0])?, $function, $infinite).map(Value::from))
    };
}

pub static MODULE: Module = Module {
    functions: &[
        real!("sqrt", f64::sqrt),
        Native::computes("floor", "x", |vm, args| to_integer(vm, &args[0], "__floor__", f64::floor)),
        Native::computes("ceil", "x", |vm, args| to_integer(vm, &args[0], "__ceil__", f64::ceil)),
        Native::computes("trunc", "x", |vm, args| to_integer(vm, &args[0], "__trunc__", f64::trunc)),
        Native::computes("log", "x base?", |vm, args| {
            let natural = logarithm(vm, &args[0], f64::ln)?.into();
            let Some(base) = args.optional(1) else { return Ok(natural) };
            let base = logarithm(vm, base, f64::ln)?.into();
            vm.binary(BinaryOp::Divide, &natural, &base)
        }),
        Native::computes("log2", "x", |vm, args| logarithm(vm, &args[0], f64::log2).map(Value::from)),
        Native::computes("log10", "x", |vm, args| logarithm(vm, &args[0], f64::log10).map(Value::from)),
        Native::computes("pow", "x y", |vm, args| {
            let (x, y) = pair(vm, args)?;
            match x.powf(y) {
                power if power.is_finite() || !x.is_finite() || !y.is_finite() => Ok(power.into()),
                power if power.is_nan() || x == 0.0 => out_of_domain(),
                _ => out_of_range(),
            }
        }),
        real!("exp", f64::exp, out_of_range),
        real!("fabs", f64::abs),
        real!("sin", f64::sin),
        real!("cos", f64::cos),
        real!("tan", f64::tan),
        real!("asin", f64::asin),
        real!("acos", f64::acos),
        real!("atan", f64::atan),
        real!("sinh", f64::sinh, out_of_range),
        real!("cosh", f64::cosh, out_of_range),
        real!("tanh", f64::tanh),
        real!("asinh", libm::asinh),
        real!("acosh", libm::acosh),
        real!("atanh", libm::atanh),
        real!("exp2", f64::exp2, out_of_range),
        real!("expm1", f64::exp_m1, out_of_range),
        real!("log1p", f64::ln_1p),
        real!("cbrt", f64::cbrt),
        real!("erf", libm::erf),
        real!("erfc", libm::erfc),
        real!("gamma", |x| if is_pole(x) { f64::NAN } else { libm::tgamma(x) }, out_of_range),
        real!("lgamma", |x| if is_pole(x) { f64::NAN } else { libm::lgamma(x) }, out_of_range),
        Native::computes("radians", "x", |vm, args| Ok((vm.float(&args[0])? * (consts::PI / 180.0)).into())),
        Native::computes("degrees", "x", |vm, args| Ok((vm.float(&args[0])? * (180.0 / consts::PI)).into())),
        Native::computes("isnan", "x", |vm, args| Ok(vm.float(&args[0])?.is_nan().into())),
        Native::computes("isinf", "x", |vm, args| Ok(vm.float(&args[0])?.is_infinite().into())),
        Native::computes("isfinite", "x", |vm, args| Ok(vm.float(&args[0])?.is_finite().into())),
        Native::computes("isclose", "a b ; rel_tol? abs_tol?", is_close),
        Native::computes("atan2", "y x", |vm, args| pair(vm, args).map(|(y, x)| y.atan2(x).into())),
        Native::computes("copysign", "x y", |vm, args| pair(vm, args).map(|(x, y)| x.copysign(y).into())),
        Native::computes("nextafter", "x y", |vm, args| pair(vm, args).map(|(x, y)| libm::nextafter(x, y).into())),
        Native::computes("fmod", "x y", |vm, args| remainder(vm, args, |x, y| x % y)),
        Native::computes("remainder", "x y", |vm, args| remainder(vm, args, libm::remainder)),
        Native::computes("ulp", "x", |vm, args| {
            let x = vm.float(&args[0])?.abs();
            Ok(if x.next_up().is_finite() {
                x.next_up() - x
            } else if x.is_finite() {
                x - x.next_down()
            } else {
                x
            }
            .into())
        }),
        Native::computes("modf", "x", |vm, args| {
            let (fraction, whole) = libm::modf(vm.float(&args[0])?);
            Ok(Value::tuple(vec![fraction.into(), whole.into()]))
        }),
        Native::computes("frexp", "x", |vm, args| {
            let (fraction, exponent) = libm::frexp(vm.float(&args[0])?);
            Ok(Value::tuple(vec![fraction.into(), i64::from(exponent).into()]))
        }),
        Native::computes("ldexp", "x i", |vm, args| {
            let (x, exponent) = (vm.float(&args[0])?, vm.big_int(&args[1])?);
            let exponent = exponent.to_i32().unwrap_or(if exponent.is_negative() { i32::MIN } else { i32::MAX });
            apply(x, |x| libm::scalbn(x, exponent.clamp(-4096, 4096)), out_of_range).map(Value::from)
        }),
        Native::computes("gcd", "*", integers::gcd),
        Native::computes("lcm", "*", integers::lcm),
        Native::computes("isqrt", "n", integers::isqrt),
        Native::computes("factorial", "n", integers::factorial),
        Native::computes("comb", "n k", integers::comb),
        Native::computes("perm", "n k?", integers::perm),
        Native::computes("prod", "iterable ; start?", sums::prod),
        Native::computes("fsum", "seq", |vm, args| exact_sum(floats(vm, &args[0])?).map(Value::from)),
        Native::computes("hypot", "*", sums::hypot),
        Native::computes("dist", "p q", sums::dist),
    ],
    constants: &[
        ("pi", |_| Ok(consts::PI.into())),
        ("e", |_| Ok(consts::E.into())),
        ("tau", |_| Ok(consts::TAU.into())),
        ("inf", |_| Ok(f64::INFINITY.into())),
        ("nan", |_| Ok(f64::NAN.into())),
    ],
    ..Module::named("math")
};

pub fn floats(vm: &mut Vm, iterable: &Value) -> Res<Vec<f64>> {
    let items = vm.collect(iterable)?;
    vm.work(items.len())?;
    items.iter().map(|item| vm.float(item)).collect()
}

fn out_of_domain<T>() -> Res<T> {
    raise!(VALUE_ERROR, "math domain error")
}

fn out_of_range<T>() -> Res<T> {
    raise!(OVERFLOW_ERROR, "math range error")
}

#[inline]
fn apply(x: f64, function: impl Fn(f64) -> f64, infinite: fn() -> Res<f64>) -> Res<f64> {
    match function(x) {
        result if result.is_nan() && !x.is_nan() => out_of_domain(),
        result if result.is_infinite() && x.is_finite() => infinite(),
        result => Ok(result),
    }
}

fn pair(vm: &mut Vm, args: Args) -> Res<(f64, f64)> {
    Ok((vm.float(&args[0])?, vm.float(&args[1])?))
}

fn is_pole(x: f64) -> bool {
    x <= 0.0 && x.fract() == 0.0
}

fn to_integer(vm: &mut Vm, value: &Value, hook: &str, round: fn(f64) -> f64) -> Res {
    match vm.call_special(value, hook, &[])? {
        Some(result) => Ok(result),
        None if is_int(vm.primitive(value)) => vm.big_int(value).map(Value::from),
        None => float_to_int(round(vm.float(value)?)),
    }
}

pub fn logarithm(vm: &mut Vm, value: &Value, log: fn(f64) -> f64) -> Res<f64> {
    match value {
        // Too large for a float, so the power of two is taken out.
        Value::Big(_, number) if number.bits() >= 1024 => {
            let fraction = (&***number >> (number.bits() - 64)).to_f64().unwrap_or_default() / 2f64.powi(64);
            Ok(apply(fraction, log, out_of_domain)? + log(2.0) * number.bits() as f64)
        }
        _ => apply(vm.float(value)?, log, out_of_domain),
    }
}

fn remainder(vm: &mut Vm, args: Args, rest: fn(f64, f64) -> f64) -> Res {
    let (x, y) = pair(vm, args)?;
    Ok(if y.is_nan() { y } else { apply(x, |x| rest(x, y), out_of_domain)? }.into())
}

fn is_close(vm: &mut Vm, args: Args) -> Res {
    let (a, b) = pair(vm, args)?;
    let mut tolerance = |name, usual| args.keyword(name).map_or(Ok(usual), |given| vm.float(given));
    let (relative, absolute) = (tolerance("rel_tol", 1e-9)?, tolerance("abs_tol", 0.0)?);
    if relative < 0.0 || absolute < 0.0 {
        raise!(VALUE_ERROR, "tolerances must be non-negative");
    }
    let allowed = (relative * a.abs().max(b.abs())).max(absolute);
    Ok((a == b || a.is_finite() && b.is_finite() && (a - b).abs() <= allowed).into())
}

pub fn exp(x: f64) -> Res<f64> {
    apply(x, f64::exp, out_of_range)
}
