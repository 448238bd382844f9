//! `statistics`.

mod moments;
mod order;
mod relations;

use super::exceptions::{VALUE_ERROR, exception};
use super::math::{self, exact_sum, floats};
use crate::error::Res;
use crate::value::{Args, Module, Native, Type, Value};
use crate::vm::Vm;

pub static MODULE: Module = Module {
    functions: &[
        Native::computes("mean", "data", moments::mean),
        Native::computes("median", "data", order::median),
        Native::computes("stdev", "data xbar?", |vm, args| moments::spread(vm, args, "stdev", 1)?.root(vm)),
        Native::computes("pstdev", "data mu?", |vm, args| moments::spread(vm, args, "pstdev", 0)?.root(vm)),
        Native::computes("variance", "data xbar?", |vm, args| moments::spread(vm, args, "variance", 1)?.value(vm)),
        Native::computes("pvariance", "data mu?", |vm, args| moments::spread(vm, args, "pvariance", 0)?.value(vm)),
        Native::computes("fmean", "data weights?", float_mean),
        Native::computes("geometric_mean", "data", geometric_mean),
        Native::computes("harmonic_mean", "data weights?", moments::harmonic_mean),
        Native::selects("median_low", "data", |vm, args| order::middle(vm, &args[0]).map(|(low, ..)| low)),
        Native::selects("median_high", "data", |vm, args| order::middle(vm, &args[0]).map(|(_, high, _)| high)),
        Native::computes("median_grouped", "data interval?", order::median_grouped),
        Native::selects("mode", "data", |vm, args| {
            order::modes(vm, &args[0])?.into_iter().next().map_or_else(|| fail("no mode for empty data"), Ok)
        }),
        Native::selects("multimode", "data", |vm, args| order::modes(vm, &args[0]).map(|modes| vm.list(modes))),
        Native::computes("quantiles", "data ; n? method?", order::quantiles),
        Native::computes("covariance", "x y", relations::covariance),
        Native::computes("correlation", "x y", relations::correlation),
        Native::computes("linear_regression", "x y ; proportional?", relations::linear_regression),
    ],
    types: &[&STATISTICS_ERROR],
    ..Module::named("statistics")
};

static STATISTICS_ERROR: Type = exception("StatisticsError", &VALUE_ERROR);

fn fail<T>(message: impl Into<String>) -> Res<T> {
    Err(STATISTICS_ERROR.error(message))
}

fn dot(xs: &[f64], ys: &[f64]) -> Res<f64> {
    exact_sum(xs.iter().zip(ys).map(|(x, y)| x * y))
}

fn average(numbers: &[f64]) -> Res<f64> {
    Ok(exact_sum(numbers.iter().copied())? / numbers.len() as f64)
}

fn float_mean(vm: &mut Vm, args: Args) -> Res {
    let data = floats(vm, &args[0])?;
    match args.given(1).map(|weights| floats(vm, weights)).transpose()? {
        None if data.is_empty() => fail("fmean requires at least one data point"),
        None => average(&data).map(Value::from),
        Some(weights) if weights.len() != data.len() => fail("data and weights must be the same length"),
        Some(weights) => match exact_sum(weights.iter().copied())? {
            0.0 => fail("sum of weights must be non-zero"),
            total => Ok((dot(&data, &weights)? / total).into()),
        },
    }
}

fn geometric_mean(vm: &mut Vm, args: Args) -> Res {
    const COMPLAINT: &str = "geometric mean requires a non-empty dataset containing positive numbers";
    let mut logarithms = Vec::new();
    for number in vm.collect(&args[0])? {
        vm.tick()?;
        if vm.compare(crate::ops::CompareOp::LessOrEqual, &number, &0i64.into())? {
            return fail(COMPLAINT);
        }
        logarithms.push(math::logarithm(vm, &number, f64::ln)?);
    }
    if logarithms.is_empty() { fail(COMPLAINT) } else { math::exp(average(&logarithms)?).map(Value::from) }
}
