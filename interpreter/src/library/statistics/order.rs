//! Medians, quantiles and modes.

use super::fail;
use crate::error::{Res, raise};
use crate::ops::BinaryOp;
use crate::value::{Args, DictKind, Value};
use crate::vm::Vm;

/// The two middle items, which are the same if the count is odd, and all of them in order.
pub fn middle(vm: &mut Vm, data: &Value) -> Res<(Value, Value, Vec<Value>)> {
    let sorted = vm.collect(data).and_then(|items| vm.sort(items, None, false))?;
    match (sorted.get(sorted.len().saturating_sub(1) / 2), sorted.get(sorted.len() / 2)) {
        (Some(low), Some(high)) => Ok((low.clone(), high.clone(), sorted)),
        _ => fail("no median for empty data"),
    }
}

pub fn median(vm: &mut Vm, args: Args) -> Res {
    let (low, high, sorted) = middle(vm, &args[0])?;
    if sorted.len() % 2 == 1 {
        return Ok(low);
    }
    let sum = vm.binary(BinaryOp::Add, &low, &high)?;
    vm.binary(BinaryOp::Divide, &sum, &2i64.into())
}

pub fn median_grouped(vm: &mut Vm, args: Args) -> Res {
    let (_, midpoint, sorted) = middle(vm, &args[0])?;
    let (mut below, mut within) = (0.0, 0.0);
    for item in &sorted {
        vm.tick()?;
        below += f64::from(u8::from(vm.less(item, &midpoint)?));
        within += f64::from(u8::from(vm.equal(item, &midpoint)?));
    }
    let interval = args.optional(1).map_or(Ok(1.0), |interval| vm.float(interval))?;
    Ok((vm.float(&midpoint)? - interval / 2.0 + interval * (sorted.len() as f64 / 2.0 - below) / within).into())
}

/// The commonest items, in the order in which they first come.
pub fn modes(vm: &mut Vm, data: &Value) -> Res<Vec<Value>> {
    let (items, mut most) = (vm.collect(data)?, 0);
    let counts = vm.table(DictKind::Plain);
    for item in items {
        vm.tick()?;
        let count = vm.lookup(&counts, &item)?.and_then(|count| count.as_small_int()).unwrap_or(0) + 1;
        vm.insert(&counts, item, count.into())?;
        most = most.max(count);
    }
    Ok(vm
        .pairs(&counts)?
        .into_iter()
        .filter(|(_, count)| count.as_small_int() == Some(most))
        .map(|(item, _)| item)
        .collect())
}

pub fn quantiles(vm: &mut Vm, args: Args) -> Res {
    let parts = args.keyword("n").map_or(Ok(4), |parts| vm.int(parts))?;
    if parts < 1 {
        return fail("n must be at least 1");
    }
    let sorted = vm.collect(&args[0]).and_then(|items| vm.sort(items, None, false))?;
    let count = sorted.len() as i64;
    if count < 2 {
        return fail("must have at least two data points");
    }
    let inclusive = match args.keyword("method").map(|method| vm.text(method)).transpose()?.map(|name| name.as_str()) {
        None | Some("exclusive") => false,
        Some("inclusive") => true,
        Some(other) => raise!(VALUE_ERROR, "Unknown method: {}", vm.repr(&other.into())?),
    };
    vm.reserve_values(parts as usize)?;
    let cut = |part: i64| {
        vm.tick()?;
        // Where the cut falls among the items, counted in `parts` to a step.
        let place = if inclusive { part * (count - 1) } else { part * (count + 1) - parts };
        let left = (place / parts).clamp(0, count - 2);
        let (neighbours, past) = (Args::of(&sorted).skip(left as usize), place - left * parts);
        let low = vm.binary(BinaryOp::Multiply, &neighbours[0], &(parts - past).into())?;
        let high = vm.binary(BinaryOp::Multiply, &neighbours[1], &past.into())?;
        let sum = vm.binary(BinaryOp::Add, &low, &high)?;
        vm.binary(BinaryOp::Divide, &sum, &parts.into())
    };
    let cuts = (1..parts).map(cut).collect::<Res<_>>()?;
    Ok(vm.list(cuts))
}
