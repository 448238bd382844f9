//! The builtins that make iterators.

use super::exceptions::STOP_ITERATION;
use super::kinds::ITERATOR;
use super::quick;
use crate::error::{Res, raise};
use crate::ops::{BinaryOp, Cursor};
use crate::value::{Args, Native, Type, Value};
use crate::vm::Vm;
use std::mem::take;

pub static ENUMERATE: Type =
    Type { new: Some(Native::selects("enumerate", "iterable start?", enumerate)), ..Type::named("enumerate") };
pub static ZIP: Type = Type { new: Some(Native::selects("zip", "* strict?", zip)), ..Type::named("zip") };
pub static MAP: Type = Type { new: Some(Native::selects("map", "function iterable *", map)), ..Type::named("map") };
pub static FILTER: Type =
    Type { new: Some(Native::selects("filter", "function iterable", filter)), ..Type::named("filter") };
pub static REVERSED: Type =
    Type { new: Some(Native::selects("reversed", "sequence", reversed)), ..Type::named("reversed") };

/// What a generator expression does at once to its first iterable. A sequence can wait for the loop.
pub static BEGIN: Native = Native::selects("iter", "iterable", |vm, args| match &args[0] {
    Value::List(..) | Value::Tuple(..) | Value::Str(..) | Value::Iter(..) => Ok(args[0].clone()),
    range if range.is_instance_of(&super::range::RANGE) => Ok(range.clone()),
    other => vm.iter(other),
})
.with_quick(quick::begin);

pub fn iter(vm: &mut Vm, args: Args) -> Res {
    let Some(sentinel) = args.optional(1).cloned() else { return vm.iter(&args[0]) };
    let function = args[0].clone();
    Ok(vm.iterator(&ITERATOR, move |vm| {
        let item = vm.call_unseen(&function, Args::default())?;
        Ok((!vm.equal(&item, &sentinel)?).then_some(item))
    }))
}

/// The next item of an instance that has `__next__`.
pub fn next_of_instance(vm: &mut Vm, instance: &Value) -> Res<Option<Value>> {
    match vm.guarded(|vm| vm.call_special_unseen(instance, "__next__", &[]))? {
        Err(stop) if stop.is(&STOP_ITERATION) => Ok(None),
        result => result,
    }
}

fn enumerate(vm: &mut Vm, args: Args) -> Res {
    let mut cursor = vm.cursor(&args[0])?;
    let mut count = args.optional(1).map_or(Ok(0i64.into()), |start| vm.big_int(start).map(Value::from))?;
    Ok(vm.iterator(&ENUMERATE, move |vm| {
        let Some(item) = vm.next_unseen(&mut cursor)? else { return Ok(None) };
        let next = match count {
            Value::Int(_, number) if let Some(next) = number.checked_add(1) => next.into(),
            _ => vm.binary(BinaryOp::Add, &count, &1i64.into())?,
        };
        let number = vm.computed(std::mem::replace(&mut count, next));
        Ok(Some(vm.pairs.pair(|[a, b]| {
            a.fill(number);
            b.fill(item);
        })))
    }))
}

pub fn cursors(vm: &mut Vm, iterables: &[Value]) -> Res<Vec<Cursor>> {
    iterables.iter().map(|iterable| vm.cursor(iterable)).collect()
}

/// Fills `row` with an item from each cursor, up to the first that has none.
#[inline]
fn fill_row(vm: &mut Vm, cursors: &mut [Cursor], row: &mut Vec<Value>) -> Res<()> {
    row.clear();
    row.reserve_exact(cursors.len());
    for cursor in cursors {
        let Some(item) = vm.next_unseen(cursor)? else { break };
        row.push(item);
    }
    Ok(())
}

fn zip(vm: &mut Vm, args: Args) -> Res {
    let (mut cursors, strict) = (cursors(vm, args.values)?, vm.flag(args.keyword("strict"))?);
    let mut row = Vec::new();
    Ok(vm.iterator(&ZIP, move |vm| {
        if let [left, right] = &mut *cursors {
            row.clear();
            if let Some(first) = vm.next_unseen(left)? {
                match vm.next_unseen(right)? {
                    Some(second) => {
                        return Ok(Some(vm.pairs.pair(|[a, b]| {
                            a.fill(first);
                            b.fill(second);
                        })));
                    }
                    None => row.push(first),
                }
            }
        } else {
            fill_row(vm, &mut cursors, &mut row)?;
        }
        let uneven = |position: usize, how| {
            let others = if position == 1 { " 1".into() } else { format!("s 1-{position}") };
            raise!(VALUE_ERROR, "zip() argument {} is {how} than argument{others}", position + 1)
        };
        match row.len() {
            0 if strict => {
                for (position, cursor) in cursors.iter_mut().enumerate().skip(1) {
                    if vm.next_unseen(cursor)?.is_some() {
                        return uneven(position, "longer");
                    }
                }
                Ok(None)
            }
            0 => Ok(None),
            full if full == cursors.len() => Ok(Some(Value::tuple(take(&mut row)))),
            short if strict => uneven(short, "shorter"),
            _ => Ok(None),
        }
    }))
}

fn map(vm: &mut Vm, args: Args) -> Res {
    let (function, mut cursors) = (args[0].clone(), cursors(vm, args.skip(1).values)?);
    let mut row = Vec::new();
    Ok(vm.iterator(&MAP, move |vm| {
        fill_row(vm, &mut cursors, &mut row)?;
        let item = (row.len() == cursors.len()).then(|| vm.call_unseen(&function, Args::of(&row))).transpose();
        row.clear();
        item
    }))
}

fn filter(vm: &mut Vm, args: Args) -> Res {
    let (function, mut cursor) = (args.given(0).cloned(), vm.cursor(&args[1])?);
    Ok(vm.iterator(&FILTER, move |vm| {
        while let Some(item) = vm.next_unseen(&mut cursor)? {
            let verdict =
                function.as_ref().map(|function| vm.call_unseen(function, Args::of(std::slice::from_ref(&item))));
            if vm.truth(verdict.transpose()?.as_ref().unwrap_or(&item))? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }))
}

fn reversed(vm: &mut Vm, args: Args) -> Res {
    if let Some(iterator) = vm.call_special(&args[0], "__reversed__", &[])? {
        return Ok(iterator);
    }
    let sequence = match &args[0] {
        Value::Str(..) | Value::Bytes(..) | Value::List(..) | Value::Tuple(..) => args[0].clone(),
        other if other.is_instance_of(&super::range::RANGE) => other.clone(),
        other @ Value::Instance(..) if vm.special(other, "__getitem__").is_some() => other.clone(),
        other @ (Value::Dict(..) | Value::Object(..) | Value::Class(..)) => Value::tuple(vm.collect_unseen(other)?),
        other => raise!(TYPE_ERROR, "'{}' object is not reversible", other.type_name()),
    };
    let mut positions = 0..vm.len(&sequence)?;
    Ok(vm.iterator(&REVERSED, move |vm| match positions.next_back() {
        Some(position) if position < vm.len(&sequence)? => vm.get_item(&sequence, &position.into()).map(Some),
        _ => Ok(None),
    }))
}
