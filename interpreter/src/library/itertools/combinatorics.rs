//! `product`, `combinations` and `permutations`.

use super::iterator;
use crate::error::{Res, raise};
use crate::value::{Args, Charge, Value};
use crate::vm::Vm;

/// Tuples of items from `pools`, which repeat. `advance` moves `indices` on, unless they were the last.
fn arrangements(
    vm: &mut Vm,
    pools: Vec<Vec<Value>>,
    first: Option<Vec<usize>>,
    mut advance: impl FnMut(&mut [usize], &[Vec<Value>]) -> Option<()> + 'static,
    width: usize,
) -> Res {
    let held = pools.iter().map(|pool| 2 + pool.len()).sum::<usize>() + first.as_ref().map_or(0, Vec::len);
    let (charge, mut indices, mut has_begun) = (Charge::new(held * size_of::<Value>()), first, false);
    iterator(vm, move |vm| {
        let (Some(indices), _held) = (&mut indices, &charge) else { return Ok(None) };
        vm.work(width)?;
        if std::mem::replace(&mut has_begun, true) && advance(indices, &pools).is_none() {
            return Ok(None);
        }
        let items = indices.iter().take(width).zip(pools.iter().cycle()).filter_map(|(at, pool)| pool.get(*at));
        let mut row = Vec::with_capacity(width);
        row.extend(items.cloned());
        Ok(Some(Value::tuple(row)))
    })
}

fn width(vm: &mut Vm, count: &Value) -> Res<usize> {
    usize::try_from(vm.int(count)?).or_else(|_| raise!(VALUE_ERROR, "r must be non-negative"))
}

pub fn product(vm: &mut Vm, args: Args) -> Res {
    let Ok(repeat) = usize::try_from(args.keyword("repeat").map_or(Ok(1), |repeat| vm.int(repeat))?) else {
        raise!(VALUE_ERROR, "repeat argument cannot be negative")
    };
    let (mut pools, mut held) = (Vec::new(), 0);
    for iterable in args.values.iter().filter(|_| repeat > 0) {
        let pool = vm.collect_unseen(iterable)?;
        held += size_of_val(pool.as_slice());
        vm.grow(held, 0)?;
        pools.push(pool);
    }
    let width = pools.len().saturating_mul(repeat);
    vm.reserve_values(width)?;
    let first = pools.iter().all(|pool| !pool.is_empty()).then(|| vec![0; width]);
    let advance = |indices: &mut [usize], pools: &[Vec<Value>]| {
        indices.iter_mut().rev().zip(pools.iter().rev().cycle()).find_map(|(at, pool)| {
            *at = if *at + 1 < pool.len() { *at + 1 } else { 0 };
            (*at > 0).then_some(())
        })
    };
    arrangements(vm, pools, first, advance, width)
}

pub fn combinations(vm: &mut Vm, args: Args, with_replacement: bool) -> Res {
    let (pool, width) = (vm.collect_unseen(&args[0])?, width(vm, &args[1])?);
    let (size, gap) = (pool.len(), usize::from(!with_replacement));
    let exists = width <= size || (with_replacement && size > 0);
    vm.reserve_values(if exists { width } else { 0 })?;
    let first = exists.then(|| (0..width).map(|place| place * gap).collect());
    let advance = move |indices: &mut [usize], _: &[Vec<Value>]| {
        let can_grow = |(place, at): &(usize, &usize)| **at + 1 + (width - 1 - place) * gap < size;
        let (place, &at) = indices.iter().enumerate().rfind(can_grow)?;
        indices.iter_mut().skip(place).enumerate().for_each(|(offset, later)| *later = at + 1 + offset * gap);
        Some(())
    };
    arrangements(vm, vec![pool], first, advance, width)
}

pub fn permutations(vm: &mut Vm, args: Args) -> Res {
    let pool = vm.collect_unseen(&args[0])?;
    let (size, width) = (pool.len(), args.given(1).map_or(Ok(pool.len()), |count| width(vm, count))?);
    // The unused indices follow the used ones, in rising order. The first of them that is greater takes over.
    let advance = move |indices: &mut [usize], _: &[Vec<Value>]| {
        for place in (0..width).rev() {
            let (used, unused) = indices.get_mut(place..)?.split_first_mut()?;
            let greater = unused.partition_point(|other| other < used);
            match unused.get_mut(greater) {
                Some(greater) => {
                    std::mem::swap(used, greater);
                    return Some(());
                }
                None => indices.get_mut(place..)?.rotate_left(1),
            }
        }
        None
    };
    arrangements(vm, vec![pool], (width <= size).then(|| (0..size).collect()), advance, width)
}
