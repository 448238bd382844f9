//! `int`, `float` and `bool`, and the builtins that work on numbers.

mod float;
mod int;
mod parse;
mod round;

pub use float::{FLOAT, decompose, exact_ratio, float_to_int, ratio_to_float};
pub use int::INT;
pub use parse::{ascii_number, split_sign};
pub use round::divide_to_even;

use crate::error::{Res, raise};
use crate::library::quick;
use crate::ops::{BinaryOp, UnaryOp};
use crate::value::{Args, Module, Native, Type, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

pub static BOOL: Type = Type {
    base: Some(&INT),
    new: Some(Native::measures("bool", "x?", |vm, args| vm.flag(args.optional(0)).map(Value::from))),
    ..Type::named("bool")
};

pub static BUILTINS: Module = Module {
    functions: &[
        Native::computes("abs", "x", |vm, args| vm.unary(UnaryOp::Absolute, &args[0])).with_quick(quick::abs),
        Native::computes("round", "number ndigits?", round::round),
        Native::computes("divmod", "x y", divmod).with_quick(quick::divmod),
        Native::computes("pow", "base exp mod?", pow),
        Native::computes("bin", "number", |vm, args| spell(vm, &args[0], "0b", 2)),
        Native::computes("oct", "number", |vm, args| spell(vm, &args[0], "0o", 8)),
        Native::computes("hex", "number", |vm, args| spell(vm, &args[0], "0x", 16)),
    ],
    types: &[&INT, &FLOAT, &BOOL],
    ..Module::named("builtins")
};

pub fn is_int(value: &Value) -> bool {
    matches!(value, Value::Int(..) | Value::Bool(..) | Value::Big(..))
}

pub fn is_number(value: &Value) -> bool {
    is_int(value) || matches!(value, Value::Float(..))
}

/// The attributes that make an `int` or a `float` a rational or a complex number.
pub fn attribute(number: &Value, name: &str) -> Option<Value> {
    match (number, name) {
        (Value::Float(_, number), "real") => Some((*number).into()),
        (Value::Float(..), "imag") => Some(0.0.into()),
        (Value::Float(..), _) => None,
        (_, "real" | "numerator") => number.as_big_int().map(Value::from),
        (_, "imag") => Some(0i64.into()),
        (_, "denominator") => Some(1i64.into()),
        _ => None,
    }
}

fn spell(vm: &mut Vm, number: &Value, prefix: &str, radix: u32) -> Res {
    let number = vm.big_int(number)?;
    vm.reserve(number.bits() as usize)?;
    let sign = if number.is_negative() { "-" } else { "" };
    Ok([sign, prefix, &number.magnitude().to_str_radix(radix)].concat().into())
}

fn divmod(vm: &mut Vm, args: Args) -> Res {
    let (a, b) = (vm.primitive(&args[0]), vm.primitive(&args[1]));
    if is_number(a) && is_number(b) {
        if !(is_int(a) && is_int(b) || vm.truth(b)?) {
            raise!(ZERO_DIVISION_ERROR, "float divmod()");
        }
        return Ok(Value::tuple(vec![vm.binary(BinaryOp::FloorDivide, a, b)?, vm.binary(BinaryOp::Modulo, a, b)?]));
    }
    for (this, name, other) in [(a, "__divmod__", b), (b, "__rdivmod__", a)] {
        if let Some(result) = vm.try_special(this, name, other)? {
            return Ok(result);
        }
    }
    raise!(TYPE_ERROR, "unsupported operand type(s) for divmod(): '{}' and '{}'", a.type_name(), b.type_name())
}

fn pow(vm: &mut Vm, args: Args) -> Res {
    let Some(modulus) = args.given(2) else { return vm.binary(BinaryOp::Power, &args[0], &args[1]) };
    if let Some(result) = vm.call_special(&args[0], "__pow__", args.skip(1).values)? {
        return Ok(result);
    }
    let operands = [&args[0], &args[1], modulus].map(|operand| vm.primitive(operand).as_big_int());
    let [Some(mut base), Some(exponent), Some(modulus)] = operands else {
        raise!(TYPE_ERROR, "pow() 3rd argument not allowed unless all arguments are integers")
    };
    if modulus.is_zero() {
        raise!(VALUE_ERROR, "pow() 3rd argument cannot be 0");
    }
    vm.afford_int(base.bits().max(modulus.bits()))?;
    base = base.mod_floor(&modulus);
    if exponent.is_negative() {
        base = inverse(vm, base, modulus.abs())?;
    }
    // Bit by bit, so that a limit can stop it.
    let mut power = BigInt::from(1).mod_floor(&modulus);
    for bit in (0..exponent.bits()).rev() {
        vm.afford_int(modulus.bits())?;
        power = (&power * &power).mod_floor(&modulus);
        if exponent.magnitude().bit(bit) {
            power = (power * &base).mod_floor(&modulus);
        }
    }
    Ok(power.into())
}

fn inverse(vm: &mut Vm, number: BigInt, modulus: BigInt) -> Res<BigInt> {
    let (mut a, mut b, mut factor, mut next) = (number, modulus, BigInt::from(1), BigInt::ZERO);
    while !b.is_zero() {
        vm.work((b.bits() + next.bits()) as usize / 64)?;
        let (quotient, rest) = a.div_mod_floor(&b);
        let following = factor - quotient * &next;
        (a, b, factor, next) = (b, rest, next, following);
    }
    if a != BigInt::from(1) {
        raise!(VALUE_ERROR, "base is not invertible for the given modulus");
    }
    Ok(factor)
}
