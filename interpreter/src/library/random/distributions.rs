//! Random floats. Each takes the same draws as CPython's does, so that the sequences agree.

use super::Generator;
use crate::error::Res;
use crate::library::math;
use crate::ops::BinaryOp;
use crate::value::{Args, Value};
use crate::vm::Vm;
use std::f64::consts::TAU;

fn parameters(vm: &mut Vm, args: Args, [first, second]: [f64; 2]) -> Res<(f64, f64)> {
    let mut read = |position, usual| args.optional(position).map_or(Ok(usual), |given| vm.float(given));
    Ok((read(0, first)?, read(1, second)?))
}

pub fn uniform(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let (low, high) = parameters(vm, args, [0.0, 1.0])?;
    Ok((low + (high - low) * generator.unit(vm)).into())
}

/// By Box and Muller's method.
pub fn gauss(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let (mean, deviation) = parameters(vm, args, [0.0, 1.0])?;
    let standard = generator.with(vm, |twister| {
        twister.spare_gauss.take().unwrap_or_else(|| {
            let (angle, radius) = (twister.unit() * TAU, (-2.0 * (1.0 - twister.unit()).ln()).sqrt());
            twister.spare_gauss = Some(angle.sin() * radius);
            angle.cos() * radius
        })
    });
    Ok((mean + standard * deviation).into())
}

/// By Kinderman and Monahan's ratio of uniforms.
fn normal_number(vm: &mut Vm, generator: &Generator, args: Args) -> Res<f64> {
    let ((mean, deviation), spread) = (parameters(vm, args, [0.0, 1.0])?, 4.0 * (-0.5f64).exp() / 2f64.sqrt());
    loop {
        vm.tick()?;
        let (across, up) = (generator.unit(vm) - 0.5, 1.0 - generator.unit(vm));
        let standard = spread * across / up;
        if standard * standard / 4.0 <= -up.ln() {
            return Ok(mean + standard * deviation);
        }
    }
}

pub fn normal(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    normal_number(vm, generator, args).map(Value::from)
}

pub fn log_normal(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    math::exp(normal_number(vm, generator, args)?).map(Value::from)
}

fn waiting_time(vm: &Vm, generator: &Generator) -> Value {
    (-(1.0 - generator.unit(vm)).ln()).into()
}

pub fn exponential(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    vm.binary(BinaryOp::Divide, &waiting_time(vm, generator), &args[0])
}

pub fn weibull(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let (time, exponent) = (waiting_time(vm, generator), vm.binary(BinaryOp::Divide, &1.0.into(), &args[1])?);
    let power = vm.binary(BinaryOp::Power, &time, &exponent)?;
    vm.binary(BinaryOp::Multiply, &args[0], &power)
}

pub fn pareto(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let (base, exponent) = (1.0 - generator.unit(vm), vm.binary(BinaryOp::Divide, &(-1.0).into(), &args[0])?);
    vm.binary(BinaryOp::Power, &base.into(), &exponent)
}

pub fn triangular(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let ((low, high), unit) = (parameters(vm, args, [0.0, 1.0])?, generator.unit(vm));
    let peak = match args.given(2) {
        None => 0.5,
        Some(_) if low == high => return Ok(args.optional(0).cloned().unwrap_or(low.into())),
        Some(mode) => (vm.float(mode)? - low) / (high - low),
    };
    let (from, to, area) =
        if unit > peak { (high, low, (1.0 - unit) * (1.0 - peak)) } else { (low, high, unit * peak) };
    Ok((from + (to - from) * area.sqrt()).into())
}
