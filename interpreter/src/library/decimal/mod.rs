//! `decimal`, with the default traps and exponent range. A context has a precision and a rounding mode.

mod arithmetic;
mod context;
mod methods;
mod number;
mod powers;
mod text;

pub use context::LOCAL_CONTEXT;
pub use methods::DECIMAL;
pub use number::Decimal;

use super::exceptions::{ARITHMETIC_ERROR, ZERO_DIVISION_ERROR, exception};
use super::math::common_divisor;
use crate::error::{Cause, Res};
use crate::ops::Blueprint;
use crate::value::{Args, Module, Native, Str, Type};
use crate::vm::Vm;
use context::Context;
use num_bigint::BigInt;

pub static MODULE: Module = Module {
    functions: &[
        Native::selects("getcontext", "", |vm, _| context::current(vm)),
        Native::selects("setcontext", "context", |vm, args| context::install(vm, &args[0])),
        Native::computes("localcontext", "ctx? ; prec? rounding?", context::local),
    ],
    types: &[&DECIMAL, &context::CONTEXT, &DECIMAL_EXCEPTION, &INVALID_OPERATION, &DIVISION_BY_ZERO, &OVERFLOW],
    constants: &[
        ("ROUND_HALF_UP", |_| Ok("ROUND_HALF_UP".into())),
        ("ROUND_HALF_EVEN", |_| Ok("ROUND_HALF_EVEN".into())),
        ("ROUND_HALF_DOWN", |_| Ok("ROUND_HALF_DOWN".into())),
        ("ROUND_UP", |_| Ok("ROUND_UP".into())),
        ("ROUND_DOWN", |_| Ok("ROUND_DOWN".into())),
        ("ROUND_CEILING", |_| Ok("ROUND_CEILING".into())),
        ("ROUND_FLOOR", |_| Ok("ROUND_FLOOR".into())),
        ("ROUND_05UP", |_| Ok("ROUND_05UP".into())),
    ],
    ..Module::named("decimal")
};

static DECIMAL_EXCEPTION: Type = exception("DecimalException", &ARITHMETIC_ERROR);
static INVALID_OPERATION: Type = exception("InvalidOperation", &DECIMAL_EXCEPTION);
static DIVISION_BY_ZERO: Type = exception("DivisionByZero", &DECIMAL_EXCEPTION);
static OVERFLOW: Type = exception("Overflow", &DECIMAL_EXCEPTION);

fn signal_text(condition: &str) -> String {
    format!("[<class 'decimal.{condition}'>]")
}

/// An `InvalidOperation` of some kind.
fn undefined<T>(condition: &str) -> Res<T> {
    Err(INVALID_OPERATION.error(signal_text(condition)))
}

fn invalid<T>() -> Res<T> {
    undefined(INVALID_OPERATION.name)
}

fn overflow<T>() -> Res<T> {
    Err(OVERFLOW.error(signal_text(OVERFLOW.name)))
}

/// It is a `ZeroDivisionError` too, and only a class can have two bases.
fn division_by_zero<T>(vm: &mut Vm) -> Res<T> {
    let class = vm.make_class(Blueprint {
        name: Str::new(DIVISION_BY_ZERO.name),
        bases: &[(&DIVISION_BY_ZERO).into(), (&ZERO_DIVISION_ERROR).into()],
        keywords: &[],
        attributes: Default::default(),
        annotations: Vec::new(),
    })?;
    Err(Cause::Raised(vm.instantiate(&class, Args::of(&[signal_text(DIVISION_BY_ZERO.name).into()]))?).into())
}

/// `top / bottom`, or its square root, rounded once by the current context.
pub fn quotient(vm: &mut Vm, top: BigInt, bottom: BigInt, rooted: bool) -> Res {
    let (context, common) = (Context::read(vm, None)?, common_divisor(vm, top.clone(), bottom.clone())?);
    let (top, bottom) = (Decimal::from(top / &common), Decimal::from(bottom / &common));
    let result = match rooted {
        false => context.divide(vm, &top, &bottom)?,
        true if top.is_zero() => Decimal::new(false, 0u8, -1),
        true => context
            .finer(context.precision + 8)
            .divide(vm, &top, &bottom)
            .and_then(|square| context.sqrt(vm, &square))?,
    };
    Ok(result.into_value(vm))
}
