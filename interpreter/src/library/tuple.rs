//! `tuple`, and the methods that it shares with `list`.

use crate::error::{Res, raise};
use crate::ops::Slice;
use crate::value::{Args, Native, Type, Value};
use crate::vm::Vm;
use std::ops::Range;

pub static TUPLE: Type = Type {
    new: Some(Native::selects("tuple", "iterable?", |vm, args| {
        args.optional(0).map_or(Ok(Vec::new()), |items| vm.collect_unseen(items)).map(Value::tuple)
    })),
    methods: &[
        Native::measures("index", "self value start? stop?", index),
        Native::measures("count", "self value", count),
    ],
    ..Type::named("tuple")
};

pub(super) fn find(vm: &mut Vm, sequence: &Value, wanted: &Value, within: Range<usize>) -> Res<Option<usize>> {
    for at in within {
        let Some(item) = vm.element(sequence, at) else { break };
        vm.tick()?;
        if vm.equal(&item, wanted)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

pub(super) fn index(vm: &mut Vm, args: Args) -> Res {
    let length = vm.len(&args[0])?;
    let span =
        Slice([2, 3, 4].map(|position| args.optional(position).cloned().unwrap_or(Value::NONE))).span(vm, length)?;
    match find(vm, &args[0], &args[1], span.start as usize..span.start as usize + span.count)? {
        Some(at) => Ok(at.into()),
        None if matches!(args[0], Value::Tuple(..)) => raise!(VALUE_ERROR, "tuple.index(x): x not in tuple"),
        None => raise!(VALUE_ERROR, "{} is not in list", vm.repr(&args[1])?),
    }
}

pub(super) fn count(vm: &mut Vm, args: Args) -> Res {
    let mut count = 0usize;
    for item in vm.collect_unseen(&args[0])? {
        count += usize::from(vm.equal(&item, &args[1])?);
    }
    Ok(count.into())
}
