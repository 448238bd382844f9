//! Random integers, and choices among elements.

use super::Generator;
use crate::error::{Res, raise};
use crate::library::math::floats;
use crate::library::numbers::float_to_int;
use crate::value::{Args, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use std::collections::{HashMap, HashSet};

fn below(vm: &mut Vm, generator: &Generator, bound: usize) -> Res<usize> {
    vm.tick()?;
    Ok(generator.with(vm, |twister| twister.below(bound as u64)) as usize)
}

/// A draw from `start..stop`, if the numbers are small and there is one.
fn small_range(vm: &Vm, generator: &Generator, start: &Value, stop: &Value, more: i64) -> Option<Value> {
    let (start, stop) = (start.as_small_int()?, stop.as_small_int()?);
    let width = stop.checked_add(more)?.checked_sub(start).filter(|width| *width > 0)?;
    Some((start + generator.with(vm, |twister| twister.below(width as u64)) as i64).into())
}

fn bound(vm: &mut Vm, value: &Value, role: &str) -> Res<BigInt> {
    match value {
        Value::Float(_, number) if number.fract() == 0.0 => vm.big_int(&float_to_int(*number)?),
        Value::Float(..) => raise!(VALUE_ERROR, "non-integer {role} for randrange()"),
        _ => vm.big_int(value),
    }
}

fn any_range(vm: &mut Vm, generator: &Generator, start: BigInt, stop: BigInt, step: BigInt) -> Res {
    if step.is_zero() {
        raise!(VALUE_ERROR, "zero step for randrange()");
    }
    vm.afford_int(start.bits().max(stop.bits()).max(step.bits()))?;
    let count = (&stop - &start).div_ceil(&step);
    if !count.is_positive() && step.is_one() {
        let [start, stop, count] = [start, stop, count].map(|number| vm.repr(&number.into()));
        raise!(VALUE_ERROR, "empty range for randrange() ({}, {}, {})", start?, stop?, count?);
    } else if !count.is_positive() {
        raise!(VALUE_ERROR, "empty range for randrange()");
    }
    loop {
        vm.work(count.bits() as usize / 32)?;
        let position = BigInt::from(generator.with(vm, |twister| twister.bits(count.bits())));
        if position < count {
            return Ok((start + step * position).into());
        }
    }
}

pub fn randint(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    if let Some(number) = small_range(vm, generator, &args[0], &args[1], 1) {
        return Ok(number);
    }
    let (first, last) = (bound(vm, &args[0], "arg 1")?, bound(vm, &args[1], "stop")?);
    any_range(vm, generator, first, last + 1, 1.into())
}

pub fn randrange(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let zero = Value::from(0i64);
    let (start, stop) = args.given(1).map_or((&zero, &args[0]), |stop| (&args[0], stop));
    let step = match (args.optional(2), args.given(1)) {
        (None, _) if let Some(number) = small_range(vm, generator, start, stop, 0) => return Ok(number),
        (None, None) if !bound(vm, stop, "arg 1")?.is_positive() => raise!(VALUE_ERROR, "empty range for randrange()"),
        (None, _) => 1.into(),
        (Some(_), None) => raise!(TYPE_ERROR, "Missing a non-None stop argument"),
        (Some(step), _) => bound(vm, step, "step")?,
    };
    let (start, stop) = (bound(vm, start, "arg 1")?, bound(vm, stop, "stop")?);
    any_range(vm, generator, start, stop, step)
}

fn bit_count(vm: &mut Vm, count: &Value, each: u64) -> Res<u64> {
    let count =
        u64::try_from(vm.int(count)?).or_else(|_| raise!(VALUE_ERROR, "number of bits must be non-negative"))?;
    vm.reserve((count.saturating_mul(each) / 4) as usize)?;
    Ok(count * each)
}

pub fn getrandbits(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let count = bit_count(vm, &args[0], 1)?;
    vm.afford_int(count)?;
    Ok(BigInt::from(generator.with(vm, |twister| twister.bits(count))).into())
}

pub fn randbytes(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let count = bit_count(vm, &args[0], 8)?;
    let mut bytes = generator.with(vm, |twister| twister.bits(count)).to_bytes_le();
    bytes.resize(count as usize / 8, 0);
    Ok(Value::bytes(bytes))
}

/// The elements at these positions, which the draw steers.
fn elements(vm: &mut Vm, population: &Value, positions: Vec<usize>) -> Res {
    let element = |position: usize| {
        vm.tick()?;
        vm.get_item(population, &position.into())
    };
    let picked = positions.into_iter().map(element).collect::<Res<_>>()?;
    Ok(vm.list(picked))
}

pub fn choice(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    match vm.len(&args[0])? {
        0 => raise!(INDEX_ERROR, "Cannot choose from an empty sequence"),
        length => below(vm, generator, length).and_then(|position| vm.get_item(&args[0], &position.into())),
    }
}

pub fn shuffle(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let sequence = &args[0];
    vm.changing(sequence, |vm| {
        for last in (1..vm.len(sequence)?).rev() {
            let other = below(vm, generator, last + 1)?;
            if let Value::List(_, list) = sequence {
                list.edit(|items| items.swap(last, other));
                continue;
            }
            let (last, other) = (last.into(), other.into());
            let (ours, theirs) = (vm.get_item(sequence, &last)?, vm.get_item(sequence, &other)?);
            vm.set_item(sequence, &last, Some(theirs))?;
            vm.set_item(sequence, &other, Some(ours))?;
        }
        Ok(Value::NONE)
    })
}

/// `wanted` different numbers below `size`. CPython has one way for a small population and one for a large one.
fn distinct(vm: &mut Vm, generator: &Generator, size: usize, wanted: i64) -> Res<Vec<usize>> {
    let Some(wanted) = usize::try_from(wanted).ok().filter(|wanted| *wanted <= size) else {
        raise!(VALUE_ERROR, "Sample larger than population or is negative")
    };
    vm.reserve_values(wanted.saturating_mul(4))?;
    let table = if wanted > 5 { 4usize.pow((3 * wanted).ilog(4) + 1) } else { 0 };
    let (mut picks, mut moved, mut taken) = (Vec::with_capacity(wanted), HashMap::new(), HashSet::new());
    while picks.len() < wanted {
        if size <= 21 + table {
            // The last of those left fills the gap.
            let last = size - picks.len() - 1;
            let (gap, filler) = (below(vm, generator, last + 1)?, moved.get(&last).copied().unwrap_or(last));
            picks.push(moved.insert(gap, filler).unwrap_or(gap));
        } else {
            picks.extend(Some(below(vm, generator, size)?).filter(|pick| taken.insert(*pick)));
        }
    }
    Ok(picks)
}

pub fn sample(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    vm.look(&args[0]);
    if !matches!(args[0], Value::List(..) | Value::Tuple(..) | Value::Str(..) | Value::Bytes(..) | Value::Object(..)) {
        raise!(TYPE_ERROR, "Population must be a sequence.  For dicts or sets, use sorted(d).");
    }
    let (size, wanted) = (vm.len(&args[0])?, vm.int(&args[1])?);
    let Some(counts) = args.given_keyword("counts") else {
        return distinct(vm, generator, size, wanted).and_then(|picks| elements(vm, &args[0], picks));
    };
    let (mut ends, mut total) = (Vec::new(), 0i64);
    for count in vm.collect(counts)? {
        total = total.saturating_add(vm.int(&count)?);
        ends.push(total);
    }
    if ends.len() != size {
        raise!(VALUE_ERROR, "The number of counts does not match the population");
    } else if total <= 0 {
        raise!(VALUE_ERROR, "Total of counts must be greater than zero");
    }
    let picks = distinct(vm, generator, total as usize, wanted)?;
    elements(vm, &args[0], picks.into_iter().map(|pick| ends.partition_point(|end| *end <= pick as i64)).collect())
}

/// The running totals of the weights, if there are any.
fn running_weights(vm: &mut Vm, args: Args) -> Res<Option<Vec<f64>>> {
    vm.look(&args[1]);
    Ok(match (args.given(1), args.given_keyword("cum_weights")) {
        (None, None) => None,
        (None, Some(totals)) => Some(floats(vm, totals)?),
        (Some(Value::Int(_, k)), None) => raise!(TYPE_ERROR, "The number of choices must be a keyword argument: k={k}"),
        (Some(weights), None) => {
            let add = |total: &mut f64, weight| {
                *total += weight;
                Some(*total)
            };
            Some(floats(vm, weights)?.into_iter().scan(0.0, add).collect())
        }
        _ => raise!(TYPE_ERROR, "Cannot specify both weights and cumulative weights"),
    })
}

pub fn choices(vm: &mut Vm, generator: &Generator, args: Args) -> Res {
    let (size, totals) = (vm.len(&args[0])?, running_weights(vm, args)?);
    let wanted = args.keyword("k").map_or(Ok(1), |wanted| vm.int(wanted))?.max(0) as usize;
    let weighted = match totals.as_deref() {
        Some(totals) if totals.len() != size => {
            raise!(VALUE_ERROR, "The number of weights does not match the population")
        }
        Some([]) => raise!(INDEX_ERROR, "list index out of range"),
        Some([.., ..=0.0]) => raise!(VALUE_ERROR, "Total of weights must be greater than zero"),
        Some([ends @ .., total]) if total.is_finite() => Some((ends, *total)),
        Some(_) => raise!(VALUE_ERROR, "Total of weights must be finite"),
        None => None,
    };
    vm.reserve_values(wanted.saturating_mul(2))?;
    let pick = |_| {
        vm.tick()?;
        let unit = generator.unit(vm);
        Ok(weighted
            .map_or((unit * size as f64) as usize, |(ends, total)| ends.partition_point(|end| *end <= unit * total)))
    };
    let picks = (0..wanted).map(pick).collect::<Res<_>>()?;
    elements(vm, &args[0], picks)
}
