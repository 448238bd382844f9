//! `bisect`.

use crate::error::{Res, raise};
use crate::value::{Args, Module, Native, Str, Value};
use crate::vm::Vm;

const SIGNATURE: &str = "a =x lo? hi? ; key?";

pub static MODULE: Module = Module {
    functions: &[
        Native::measures("bisect_left", SIGNATURE, |vm, args| place(vm, args, &args[1], true).map(Value::from)),
        Native::measures("bisect_right", SIGNATURE, |vm, args| place(vm, args, &args[1], false).map(Value::from)),
        Native::measures("bisect", SIGNATURE, |vm, args| place(vm, args, &args[1], false).map(Value::from)),
        Native::selects("insort_left", SIGNATURE, |vm, args| insert(vm, args, true)).mutating(),
        Native::selects("insort_right", SIGNATURE, |vm, args| insert(vm, args, false)).mutating(),
        Native::selects("insort", SIGNATURE, |vm, args| insert(vm, args, false)).mutating(),
    ],
    ..Module::named("bisect")
};

/// The first position from `low` up to `high` of which `is_before` does not hold.
pub fn partition(mut low: usize, mut high: usize, mut is_before: impl FnMut(usize) -> Res<bool>) -> Res<usize> {
    while low < high {
        let middle = low.midpoint(high);
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

fn key_of(vm: &mut Vm, args: Args, item: Value) -> Res {
    match args.given_keyword("key") {
        Some(key) => vm.call_unseen(key, Args::of(&[item])),
        None => Ok(item),
    }
}

fn place(vm: &mut Vm, args: Args, wanted: &Value, left: bool) -> Res<usize> {
    let Ok(low) = usize::try_from(args.optional(2).map_or(Ok(0), |low| vm.int(low))?) else {
        raise!(VALUE_ERROR, "lo must be non-negative")
    };
    let high = match args.given(3).map_or(Ok(-1), |high| vm.int(high))? {
        -1 => vm.len(&args[0])?,
        high => high.max(0) as usize,
    };
    partition(low, high, |at| {
        vm.tick()?;
        let key = vm.get_item(&args[0], &at.into()).and_then(|item| key_of(vm, args, item))?;
        if left { vm.less(&key, wanted) } else { vm.less(wanted, &key).map(|less| !less) }
    })
}

fn insert(vm: &mut Vm, args: Args, left: bool) -> Res {
    let at = key_of(vm, args, args[1].clone()).and_then(|key| place(vm, args, &key, left))?;
    let (insert, at) = (vm.get_attribute(&args[0], &Str::new("insert"))?, vm.computed(at));
    // A list's own method would count as a second write, and one that nothing foresaw.
    vm.monitor.reshape(args[0].shape().unwrap_or(&Default::default()), vm.monitor.seen);
    vm.call_unseen(&insert, Args::of(&[at, args[1].clone()])).map(|_| Value::NONE)
}
