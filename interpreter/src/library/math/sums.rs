//! The functions of `math` on many numbers.

use super::floats;
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::Args;
use crate::vm::Vm;

pub fn prod(vm: &mut Vm, args: Args) -> Res {
    let start = args.keyword("start").cloned().unwrap_or(1i64.into());
    vm.collect(&args[0])?.iter().try_fold(start, |product, factor| {
        vm.tick()?;
        vm.binary(BinaryOp::Multiply, &product, factor)
    })
}

/// The rounded sum, and what rounding took from it.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
    (a + b, small - (a + b - large))
}

/// The float nearest to the true sum, by Shewchuk's method.
pub fn exact_sum(numbers: impl IntoIterator<Item = f64>) -> Res<f64> {
    // The parts do not overlap, rise in size, and add up to the sum so far.
    let (mut parts, mut infinite, mut has_nan) = (Vec::<f64>::new(), 0.0, false);
    for mut carry in numbers {
        if !carry.is_finite() {
            (infinite, has_nan) = (infinite + if carry.is_nan() { 0.0 } else { carry }, has_nan || carry.is_nan());
            continue;
        }
        parts.retain_mut(|part| {
            (carry, *part) = two_sum(carry, *part);
            *part != 0.0
        });
        if !carry.is_finite() {
            raise!(OVERFLOW_ERROR, "intermediate overflow in fsum");
        }
        parts.extend((carry != 0.0).then_some(carry));
    }
    if infinite.is_nan() {
        raise!(VALUE_ERROR, "-inf + inf in fsum");
    } else if has_nan || infinite != 0.0 {
        return Ok(if has_nan { f64::NAN } else { infinite });
    }
    let (mut sum, mut lost) = (0.0, 0.0);
    while lost == 0.0
        && let Some(part) = parts.pop()
    {
        (sum, lost) = two_sum(sum, part);
    }
    // What looked like a tie is none if the smaller parts lean the same way.
    let leans = parts.last().is_some_and(|part| (*part < 0.0) == (lost < 0.0));
    Ok(if leans && sum + 2.0 * lost - sum == 2.0 * lost { sum + 2.0 * lost } else { sum })
}

fn norm(coordinates: &[f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
    if largest.is_finite() && coordinates.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    } else if largest.is_infinite() || largest == 0.0 {
        return largest;
    }
    // Scaled so that no square overflows, and summed at twice the precision.
    let (scale, mut sum, mut lost) = (libm::frexp(largest).1, 0.0, 0.0);
    for x in coordinates.iter().map(|x| libm::scalbn(*x, -scale)) {
        let (next, error) = two_sum(sum, x * x);
        (sum, lost) = (next, lost + error + x.mul_add(x, -(x * x)));
    }
    let root = sum.sqrt();
    libm::scalbn(root + (root.mul_add(-root, sum) + lost) / (2.0 * root), scale)
}

pub fn hypot(vm: &mut Vm, args: Args) -> Res {
    Ok(norm(&args.values.iter().map(|value| vm.float(value)).collect::<Res<Vec<_>>>()?).into())
}

pub fn dist(vm: &mut Vm, args: Args) -> Res {
    let (p, q) = (floats(vm, &args[0])?, floats(vm, &args[1])?);
    if p.len() != q.len() {
        raise!(VALUE_ERROR, "both points must have the same number of dimensions");
    }
    Ok(norm(&p.iter().zip(q).map(|(p, q)| p - q).collect::<Vec<_>>()).into())
}
