//! `itertools`. Items pass through with their own labels.

mod combinatorics;
mod shared;

use super::iteration::cursors;
use super::kinds::ITERATOR;
use crate::error::{Res, raise};
use crate::ops::{BinaryOp, Cursor};
use crate::value::{Args, Module, Native, Type, Value};
use crate::vm::Vm;
use combinatorics::{combinations, permutations, product};

pub static MODULE: Module = Module {
    functions: &[
        Native::selects("islice", "iterable first second? step?", islice),
        Native::selects("groupby", "iterable key?", shared::groupby),
        Native::selects("product", "* repeat?", product),
        Native::selects("combinations", "iterable r", |vm, args| combinations(vm, args, false)),
        Native::selects("combinations_with_replacement", "iterable r", |vm, args| combinations(vm, args, true)),
        Native::selects("permutations", "iterable r?", permutations),
        Native::selects("accumulate", "iterable func? ; initial?", accumulate),
        Native::selects("zip_longest", "* fillvalue?", zip_longest),
        Native::selects("count", "start? step?", count),
        Native::selects("cycle", "iterable", cycle),
        Native::selects("repeat", "=object times?", repeat),
        Native::selects("pairwise", "iterable", pairwise),
        Native::selects("batched", "iterable n", batched),
        Native::selects("starmap", "function iterable", starmap),
        Native::selects("compress", "data selectors", compress),
        Native::selects("takewhile", "predicate iterable", takewhile),
        Native::selects("dropwhile", "predicate iterable", |vm, args| drop_passing(vm, args, true)),
        Native::selects("filterfalse", "predicate iterable", |vm, args| drop_passing(vm, args, false)),
        Native::selects("tee", "iterable n?", shared::tee),
    ],
    types: &[&CHAIN],
    ..Module::named("itertools")
};

static CHAIN: Type = Type {
    new: Some(Native::selects("chain", "=*", |vm, args| chain(vm, &Value::tuple(args.values.to_vec())))),
    class_methods: &[Native::selects("from_iterable", "cls iterable", |vm, args| chain(vm, &args[1]))],
    ..Type::named("chain")
};

fn iterator(vm: &mut Vm, step: impl FnMut(&mut Vm) -> Res<Option<Value>> + 'static) -> Res {
    Ok(vm.iterator(&ITERATOR, step))
}

fn chain(vm: &mut Vm, iterables: &Value) -> Res {
    let (mut iterables, mut current) = (vm.cursor(iterables)?, None);
    Ok(vm.iterator(&CHAIN, move |vm| {
        loop {
            if let Some(item) = current.as_mut().map_or(Ok(None), |cursor| vm.next_unseen(cursor))? {
                return Ok(Some(item));
            }
            let Some(next) = vm.next_unseen(&mut iterables)? else { return Ok(None) };
            current = Some(vm.cursor(&next)?);
        }
    }))
}

fn islice(vm: &mut Vm, args: Args) -> Res {
    let mut bound = |position, least, what: &str| match args.given(position).map(|it| vm.primitive(it).as_small_int()) {
        None => Ok(None),
        Some(Some(number)) if number >= least => Ok(Some(number)),
        _ if least > 0 => raise!(VALUE_ERROR, "Step for islice() must be a positive integer or None."),
        _ => raise!(VALUE_ERROR, "{what} for islice() must be None or an integer: 0 <= x <= sys.maxsize."),
    };
    let has_start = args.optional(2).is_some();
    let stop = bound(if has_start { 2 } else { 1 }, 0, "Stop argument")?.unwrap_or(i64::MAX);
    let mut next = if has_start { bound(1, 0, "Indices")?.unwrap_or(0) } else { 0 };
    let (step, mut cursor, mut taken) = (bound(3, 1, "")?.unwrap_or(1), vm.cursor(&args[0])?, 0);
    iterator(vm, move |vm| {
        while taken < next {
            taken += 1;
            if vm.next_unseen(&mut cursor)?.is_none() {
                return Ok(None);
            }
        }
        if taken >= stop {
            return Ok(None);
        }
        (taken, next) = (taken + 1, next.saturating_add(step).min(stop));
        vm.next_unseen(&mut cursor)
    })
}

fn accumulate(vm: &mut Vm, args: Args) -> Res {
    let (mut cursor, function) = (vm.cursor(&args[0])?, args.given(1).cloned());
    let (mut initial, mut total) = (args.given_keyword("initial").cloned(), None::<Value>);
    iterator(vm, move |vm| {
        let Some(item) = initial.take().map_or_else(|| vm.next_unseen(&mut cursor), |it| Ok(Some(it)))? else {
            return Ok(None);
        };
        total = Some(match (total.clone(), &function) {
            (None, _) => item,
            (Some(total), Some(function)) => vm.call_unseen(function, Args::of(&[total, item]))?,
            (Some(total), None) => vm.operation(|vm| vm.binary(BinaryOp::Add, &total, &item))?,
        });
        Ok(total.clone())
    })
}

fn zip_longest(vm: &mut Vm, args: Args) -> Res {
    let mut cursors: Vec<Option<Cursor>> = cursors(vm, args.values)?.into_iter().map(Some).collect();
    let fill = args.keyword("fillvalue").cloned().unwrap_or(Value::NONE);
    iterator(vm, move |vm| {
        vm.reserve_values(cursors.len())?;
        let mut row = Vec::with_capacity(cursors.len());
        for cursor in &mut cursors {
            let item = cursor.as_mut().map_or(Ok(None), |cursor| vm.next_unseen(cursor))?;
            cursor.take_if(|_| item.is_none());
            row.push(item.unwrap_or_else(|| fill.clone()));
        }
        Ok(cursors.iter().any(Option::is_some).then(|| Value::tuple(row)))
    })
}

fn count(vm: &mut Vm, args: Args) -> Res {
    let [mut next, step] = [0, 1].map(|position| args.optional(position).cloned().unwrap_or(position.into()));
    if [&next, &step]
        .iter()
        .any(|it| !matches!(it, Value::Int(..) | Value::Big(..) | Value::Float(..) | Value::Bool(..)))
    {
        raise!(TYPE_ERROR, "a number is required");
    }
    iterator(vm, move |vm| {
        let after = vm.binary(BinaryOp::Add, &next, &step)?;
        Ok(Some(std::mem::replace(&mut next, after)))
    })
}

fn cycle(vm: &mut Vm, args: Args) -> Res {
    // No plan can reach the saved items, so the iterator's position stands for their shape.
    let (mut source, mut at) = (Some(vm.cursor(&args[0])?), 0);
    let saved = crate::value::List::new(dyepack_taint::Label::CLEAN, Vec::new());
    iterator(vm, move |vm| {
        if let Some(item) = source.as_mut().map_or(Ok(None), |cursor| vm.next_unseen(cursor))? {
            saved.edit(|items| items.push(item.clone()));
            return Ok(Some(item));
        }
        source = None;
        at = if at >= saved.len() { 1 } else { at + 1 };
        Ok(saved.item(at - 1))
    })
}

fn repeat(vm: &mut Vm, args: Args) -> Res {
    let (item, times) = (args[0].clone(), args.optional(1).map_or(Ok(i64::MAX), |times| vm.int(times))?);
    let mut left = 0..times;
    iterator(vm, move |_| Ok(left.next().map(|_| item.clone())))
}

fn pairwise(vm: &mut Vm, args: Args) -> Res {
    let (mut cursor, mut last) = (vm.cursor(&args[0])?, None);
    iterator(vm, move |vm| {
        let Some(first) = last.take().map_or_else(|| vm.next_unseen(&mut cursor), |it| Ok(Some(it)))? else {
            return Ok(None);
        };
        last = vm.next_unseen(&mut cursor)?;
        Ok(last.clone().map(|second| Value::tuple(vec![first, second])))
    })
}

fn batched(vm: &mut Vm, args: Args) -> Res {
    let (mut cursor, size) = (vm.cursor(&args[0])?, vm.int(&args[1])?);
    if size < 1 {
        raise!(VALUE_ERROR, "n must be at least one");
    }
    iterator(vm, move |vm| {
        let mut batch = Vec::new();
        while batch.len() < size as usize
            && let Some(item) = vm.next_unseen(&mut cursor)?
        {
            vm.grow(size_of_val(batch.as_slice()), size_of::<Value>())?;
            batch.push(item);
        }
        Ok((!batch.is_empty()).then(|| Value::tuple(batch)))
    })
}

fn starmap(vm: &mut Vm, args: Args) -> Res {
    let (function, mut cursor) = (args[0].clone(), vm.cursor(&args[1])?);
    iterator(vm, move |vm| {
        let row = vm.next_unseen(&mut cursor)?.map(|row| vm.collect_unseen(&row)).transpose()?;
        row.map(|row| vm.call_unseen(&function, Args::of(&row))).transpose()
    })
}

fn compress(vm: &mut Vm, args: Args) -> Res {
    let (mut items, mut selectors) = (vm.cursor(&args[0])?, vm.cursor(&args[1])?);
    iterator(vm, move |vm| {
        while let Some(item) = vm.next_unseen(&mut items)?
            && let Some(selector) = vm.next_unseen(&mut selectors)?
        {
            if vm.truth(&selector)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    })
}

/// What `function` makes of `item`, unseen, or with `None` for a function, the item itself.
fn apply(vm: &mut Vm, function: &Value, item: &Value) -> Res {
    match function {
        Value::None(_) | Value::Unbound(_) => Ok(item.clone()),
        _ => vm.call_unseen(function, Args::of(std::slice::from_ref(item))),
    }
}

fn takewhile(vm: &mut Vm, args: Args) -> Res {
    let (test, mut cursor) = (args[0].clone(), vm.cursor(&args[1])?);
    iterator(vm, move |vm| {
        let Some(item) = vm.next_unseen(&mut cursor)? else { return Ok(None) };
        Ok(apply(vm, &test, &item).and_then(|verdict| vm.truth(&verdict))?.then_some(item))
    })
}

/// Leaves out the items that pass the test: all of them, or `only_leading` ones.
fn drop_passing(vm: &mut Vm, args: Args, only_leading: bool) -> Res {
    let (test, mut cursor, mut is_testing) = (args[0].clone(), vm.cursor(&args[1])?, true);
    iterator(vm, move |vm| {
        while let Some(item) = vm.next_unseen(&mut cursor)? {
            if !is_testing || !apply(vm, &test, &item).and_then(|verdict| vm.truth(&verdict))? {
                is_testing = !only_leading;
                return Ok(Some(item));
            }
        }
        Ok(None)
    })
}
