//! The functions of `math` on integers.

use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Args, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

/// Euclid's, step by step, so that a limit can stop it.
pub fn common_divisor(vm: &mut Vm, mut a: BigInt, mut b: BigInt) -> Res<BigInt> {
    while !b.is_zero() {
        if let (Some(a), Some(b)) = (a.magnitude().to_u64(), b.magnitude().to_u64()) {
            return Ok(a.gcd(&b).into());
        }
        vm.work((a.bits().saturating_sub(b.bits()) / 1024 + 1) as usize * (b.bits() / 64 + 16) as usize)?;
        a %= &b;
        std::mem::swap(&mut a, &mut b);
    }
    Ok(a.abs())
}

pub fn gcd(vm: &mut Vm, args: Args) -> Res {
    if let [Value::Int(_, a), Value::Int(_, b)] = args.values
        && let Ok(divisor) = i64::try_from(a.unsigned_abs().gcd(&b.unsigned_abs()))
    {
        return Ok(divisor.into());
    }
    let mut divisor = BigInt::ZERO;
    for value in args.values {
        vm.tick()?;
        divisor = vm.big_int(value).and_then(|number| common_divisor(vm, number, divisor))?;
    }
    Ok(divisor.into())
}

pub fn lcm(vm: &mut Vm, args: Args) -> Res {
    let mut multiple = BigInt::from(1);
    for value in args.values {
        let number = vm.big_int(value)?.abs();
        vm.afford_int(multiple.bits() + number.bits())?;
        let divisor = common_divisor(vm, multiple.clone(), number.clone())?;
        multiple = if divisor.is_zero() { divisor } else { number / divisor * multiple };
    }
    Ok(multiple.into())
}

fn natural(vm: &mut Vm, value: &Value, complaint: &str) -> Res<BigInt> {
    Some(vm.big_int(value)?)
        .filter(|number| !number.is_negative())
        .map_or_else(|| raise!(VALUE_ERROR, "{complaint}"), Ok)
}

pub fn isqrt(vm: &mut Vm, args: Args) -> Res {
    if let Value::Int(_, number @ 0..) = args[0] {
        return Ok(number.isqrt().into());
    }
    let number = natural(vm, &args[0], "isqrt() argument must be nonnegative")?;
    root(vm, &number).map(Value::from)
}

/// Newton's, from the root of the upper half of the bits, so that a limit can stop it.
pub fn root(vm: &mut Vm, number: &BigInt) -> Res<BigInt> {
    if let Some(small) = number.to_u128() {
        return Ok(small.isqrt().into());
    }
    let shift = number.bits() / 4;
    let mut guess: BigInt = (root(vm, &(number >> (2 * shift)))? + 1) << shift;
    loop {
        vm.afford_int(number.bits())?;
        let better = (&guess + number / &guess) >> 1;
        if better >= guess {
            return Ok(guess);
        }
        guess = better;
    }
}

/// The product of `count` integers from `top` down. With `unordered`, that over the factorial of `count`.
fn falling(vm: &mut Vm, top: &BigInt, count: &BigInt, unordered: bool) -> Res {
    let (mut product, mut factor, one) = (Value::from(1i64), Value::from(top.clone()), Value::from(1i64));
    for taken in 1..=count.to_i64().unwrap_or(i64::MAX) {
        vm.tick()?;
        product = vm.binary(BinaryOp::Multiply, &product, &factor)?;
        if unordered {
            product = vm.binary(BinaryOp::FloorDivide, &product, &taken.into())?;
        }
        factor = vm.binary(BinaryOp::Subtract, &factor, &one)?;
    }
    Ok(product)
}

pub fn factorial(vm: &mut Vm, args: Args) -> Res {
    let number = natural(vm, &args[0], "factorial() not defined for negative values")?;
    // By Stirling's lower bound, so that a hopeless one is refused at once.
    let size = number.to_f64().unwrap_or(f64::MAX);
    vm.afford_int((size * (size / std::f64::consts::E).log2()) as u64)?;
    falling(vm, &number, &number, false)
}

fn choose(vm: &mut Vm, args: Args, unordered: bool) -> Res {
    let n = natural(vm, &args[0], "n must be a non-negative integer")?;
    let k = natural(vm, &args[1], "k must be a non-negative integer")?;
    if k > n {
        return Ok(0i64.into());
    }
    let count = if unordered { (&n - &k).min(k) } else { k };
    // Each factor at least doubles the result.
    vm.afford_int(count.to_u64().unwrap_or(u64::MAX))?;
    falling(vm, &n, &count, unordered)
}

pub fn comb(vm: &mut Vm, args: Args) -> Res {
    choose(vm, args, true)
}

pub fn perm(vm: &mut Vm, args: Args) -> Res {
    if args.given(1).is_some() { choose(vm, args, false) } else { factorial(vm, args) }
}
