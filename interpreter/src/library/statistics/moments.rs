//! Means and variances, which are exact until one last rounding to the data's own type.

use super::fail;
use crate::error::{Res, raise};
use crate::library::decimal::{self, Decimal};
use crate::library::math::{common_divisor, root};
use crate::library::numbers::{exact_ratio, ratio_to_float};
use crate::ops::BinaryOp;
use crate::value::{Args, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Int,
    Float,
    Decimal,
}

/// A fraction, and the type in which to give it.
pub struct Exact {
    kind: Kind,
    top: BigInt,
    bottom: BigInt,
    /// The sum of the data that are not finite. It stands for the whole.
    unbounded: Option<Value>,
}

/// The sum of `data`, and that of their squares over the square of the same denominator.
fn sums(vm: &mut Vm, data: &[Value]) -> Res<(Exact, BigInt)> {
    let mut sum = Exact { kind: Kind::Int, top: BigInt::ZERO, bottom: 1.into(), unbounded: None };
    let mut squares = BigInt::ZERO;
    for item in data {
        let (kind, ratio) = match (vm.primitive(item), Decimal::of(item)) {
            (Value::Float(_, number), _) => {
                (Kind::Float, number.is_finite().then(|| exact_ratio(*number)).transpose()?)
            }
            (_, Some(number)) => (Kind::Decimal, number.is_finite().then(|| number.ratio(vm)).transpose()?),
            (other, _) => match other.as_big_int() {
                Some(whole) => (sum.kind, Some((whole, 1.into()))),
                None => raise!(TYPE_ERROR, "can't convert type '{}' to numerator/denominator", other.type_name()),
            },
        };
        if sum.kind != Kind::Int && sum.kind != kind {
            let both = if kind == Kind::Float { "Decimal and float" } else { "float and Decimal" };
            raise!(TYPE_ERROR, "don't know how to coerce {both}");
        }
        sum.kind = kind;
        let Some((mut top, bottom)) = ratio else {
            sum.unbounded = Some(vm.binary(BinaryOp::Add, &sum.unbounded.unwrap_or(0i64.into()), item)?);
            continue;
        };
        vm.afford_int(2 * (top.bits() + sum.bottom.bits().max(bottom.bits())))?;
        if bottom != sum.bottom {
            if !sum.bottom.is_multiple_of(&bottom) {
                let finer = &bottom / common_divisor(vm, sum.bottom.clone(), bottom.clone())?;
                (squares, sum.top, sum.bottom) = (squares * &finer * &finer, sum.top * &finer, sum.bottom * &finer);
            }
            top *= &sum.bottom / bottom;
        }
        squares += &top * &top;
        sum.top += top;
    }
    Ok((sum, squares))
}

impl Exact {
    pub fn value(self, vm: &mut Vm) -> Res {
        vm.afford_int(self.top.bits().max(self.bottom.bits()))?;
        match (self.unbounded, self.kind) {
            (Some(unbounded), _) => Ok(unbounded),
            (_, Kind::Decimal) => decimal::quotient(vm, self.top, self.bottom, false),
            (_, Kind::Int) if self.top.is_multiple_of(&self.bottom) => Ok((self.top / self.bottom).into()),
            _ => finite(ratio_to_float(&self.top, &self.bottom)),
        }
    }

    pub fn root(self, vm: &mut Vm) -> Res {
        if self.unbounded.is_some() {
            raise!(VALUE_ERROR, "inf or nan encountered in data");
        } else if self.kind == Kind::Decimal {
            return decimal::quotient(vm, self.top, self.bottom, true);
        }
        // With bits to spare, of which the last says if anything remained, one rounding gives the nearest float.
        let shift = 64 + self.bottom.bits().saturating_sub(self.top.bits()) / 2;
        vm.afford_int(self.top.bits() + 2 * shift)?;
        let (square, rest) = (self.top << (2 * shift)).div_rem(&self.bottom);
        let root = root(vm, &square)?;
        let inexact = !rest.is_zero() || &root * &root != square;
        finite(ratio_to_float(&(root | BigInt::from(u8::from(inexact))), &(BigInt::from(1) << shift)))
    }
}

fn finite(number: f64) -> Res {
    if number.is_infinite() {
        raise!(OVERFLOW_ERROR, "integer division result too large for a float");
    }
    Ok(number.into())
}

pub fn mean(vm: &mut Vm, args: Args) -> Res {
    let data = vm.collect(&args[0])?;
    if data.is_empty() {
        return fail("mean requires at least one data point");
    }
    let (sum, _) = sums(vm, &data)?;
    Exact { bottom: sum.bottom * data.len(), ..sum }.value(vm)
}

/// The variance, with `spent` degrees of freedom taken from the count.
pub fn spread(vm: &mut Vm, args: Args, name: &str, spent: usize) -> Res<Exact> {
    let mut data = vm.collect(&args[0])?;
    let count = data.len();
    if count <= spent {
        return fail(format!(
            "{name} requires at least {}",
            if spent == 0 { "one data point" } else { "two data points" }
        ));
    }
    let Some(centre) = args.given(1) else {
        let (sum, squares) = sums(vm, &data)?;
        let (top, bottom) =
            (squares * count - &sum.top * &sum.top, &sum.bottom * &sum.bottom * count * (count - spent));
        return Ok(Exact { top, bottom, ..sum });
    };
    for item in &mut data {
        vm.tick()?;
        let distance = vm.binary(BinaryOp::Subtract, item, centre)?;
        *item = vm.binary(BinaryOp::Multiply, &distance, &distance)?;
    }
    let (sum, _) = sums(vm, &data)?;
    Ok(Exact { bottom: sum.bottom * (count - spent), ..sum })
}

pub fn harmonic_mean(vm: &mut Vm, args: Args) -> Res {
    let data = vm.collect(&args[0])?;
    let weights = args.given(1).map_or_else(|| Ok(vec![1i64.into(); data.len()]), |weights| vm.collect(weights))?;
    if data.is_empty() {
        return fail("harmonic_mean requires at least one data point");
    } else if weights.len() != data.len() {
        return fail("Number of weights does not match data size");
    }
    let (zero, mut shares) = (Value::from(0i64), Vec::new());
    for (item, weight) in data.iter().zip(&weights) {
        vm.tick()?;
        if vm.less(item, &zero)? || vm.less(weight, &zero)? {
            return fail("harmonic mean does not support negative values");
        } else if data.len() == 1 && args.given(1).is_none() {
            return Ok(item.clone());
        }
        match (vm.truth(weight)?, vm.truth(item)?) {
            (true, true) => shares.push(vm.binary(BinaryOp::Divide, weight, item)?),
            (true, false) => return Ok(zero),
            (false, _) => {}
        }
    }
    let ((weight, _), (total, _)) = (sums(vm, &weights)?, sums(vm, &shares)?);
    if let Some(unbounded) = &total.unbounded {
        return vm.binary(BinaryOp::Divide, &1i64.into(), unbounded);
    } else if !total.top.is_positive() {
        return fail("Weighted sum must be positive");
    }
    Exact { top: weight.top * &total.bottom, bottom: weight.bottom * &total.top, ..total }.value(vm)
}
