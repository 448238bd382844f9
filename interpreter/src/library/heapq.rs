//! `heapq`. Items move as they do in CPython, so that a heap prints alike.

use super::kinds::ITERATOR;
use crate::error::{Res, raise};
use crate::ops::Cursor;
use crate::value::{Args, List, Module, Native, Value};
use crate::vm::Vm;

pub static MODULE: Module = Module {
    functions: &[
        Native::selects("heappush", "heap =item", |vm, args| {
            let heap = Heap::of(&args[0])?;
            heap.list.edit(|items| items.push(args[1].clone()));
            heap.raise(vm, 0, heap.list.len() - 1).map(|()| Value::NONE)
        })
        .mutating(),
        Native::selects("heappop", "heap", |vm, args| {
            let (heap, through) = (Heap::of(&args[0])?, vm.open(&args[0]));
            match heap.list.edit(Vec::pop) {
                Some(last) if heap.list.len() == 0 => Ok(vm.marked(last, through)),
                Some(last) => heap.replace(vm, last),
                None => raise!(INDEX_ERROR, "index out of range"),
            }
        })
        .mutating(),
        Native::selects("heapreplace", "heap =item", |vm, args| Heap::of(&args[0])?.replace(vm, args[1].clone()))
            .mutating(),
        Native::selects("heappushpop", "heap =item", |vm, args| {
            let heap = Heap::of(&args[0])?;
            match vm.element(&args[0], 0) {
                Some(least) if vm.less(&least, &args[1])? => heap.replace(vm, args[1].clone()),
                _ => Ok(args[1].clone()),
            }
        })
        .mutating(),
        Native::selects("heapify", "heap", |vm, args| {
            let heap = Heap::of(&args[0])?;
            (0..heap.list.len() / 2).rev().try_for_each(|at| heap.sink(vm, at)).map(|()| Value::NONE)
        })
        .mutating(),
        Native::selects("nsmallest", "n iterable key?", |vm, args| first(vm, args, false)),
        Native::selects("nlargest", "n iterable key?", |vm, args| first(vm, args, true)),
        Native::selects("merge", "* key? reverse?", merge),
    ],
    ..Module::named("heapq")
};

struct Heap<'a> {
    value: &'a Value,
    list: &'a List,
}

impl Heap<'_> {
    fn of(value: &Value) -> Res<Heap<'_>> {
        match value {
            Value::List(_, list) => Ok(Heap { value, list }),
            _ => raise!(TYPE_ERROR, "a heap must be a list, not {}", value.type_name()),
        }
    }

    /// Whether the item at `a` is less than that at `b`. Both positions are still in the list afterwards.
    fn is_less(&self, vm: &mut Vm, a: usize, b: usize) -> Res<bool> {
        vm.tick()?;
        let (length, items) = (self.list.len(), vm.element(self.value, a).zip(vm.element(self.value, b)));
        let answer = items.map(|(a, b)| vm.less(&a, &b)).transpose()?;
        vm.open(self.value);
        match answer {
            Some(answer) if self.list.len() == length => Ok(answer),
            _ => raise!(RUNTIME_ERROR, "list changed size during iteration"),
        }
    }

    /// Moves the item at `at` toward `top`, while it is less than its parent.
    fn raise(&self, vm: &mut Vm, top: usize, mut at: usize) -> Res<()> {
        while at > top && self.is_less(vm, at, (at - 1) / 2)? {
            self.list.edit(|items| items.swap(at, (at - 1) / 2));
            at = (at - 1) / 2;
        }
        Ok(())
    }

    /// Moves the item at `top` down to a leaf, and then back up to its place.
    fn sink(&self, vm: &mut Vm, top: usize) -> Res<()> {
        let (mut at, length) = (top, self.list.len());
        while 2 * at + 1 < length {
            let left = 2 * at + 1;
            let child = if left + 1 < length && !self.is_less(vm, left, left + 1)? { left + 1 } else { left };
            self.list.edit(|items| items.swap(at, child));
            at = child;
        }
        self.raise(vm, top, at)
    }

    fn replace(&self, vm: &mut Vm, item: Value) -> Res {
        let Some(least) = vm.element(self.value, 0) else { raise!(INDEX_ERROR, "index out of range") };
        self.list.edit(|items| items.first_mut().map(|first| first.set(item)));
        self.sink(vm, 0).map(|()| least)
    }
}

fn first(vm: &mut Vm, args: Args, largest: bool) -> Res {
    let count = vm.int(&args[0])?.max(0) as usize;
    let items = if count == 0 { Vec::new() } else { vm.collect_unseen(&args[1])? };
    let mut items = vm.sort(items, args.given(2), largest)?;
    items.truncate(count);
    items.shrink_to_fit();
    Ok(vm.list(items))
}

/// The next item of one of the iterables that are being merged.
struct Head {
    key: Value,
    item: Value,
    rank: usize,
    rest: Cursor,
}

fn merge(vm: &mut Vm, args: Args) -> Res {
    let (key, reverse) = (args.given_keyword("key").cloned(), vm.flag(args.keyword("reverse"))?);
    let mut unread: Vec<_> = super::iteration::cursors(vm, args.values)?.into_iter().enumerate().collect();
    // In order, with the one to come out next at the end.
    let mut heads: Vec<Head> = Vec::new();
    Ok(vm.iterator(&ITERATOR, move |vm| {
        for (rank, mut rest) in unread.drain(..) {
            let Some(item) = vm.next_unseen(&mut rest)? else { continue };
            let made = key.as_ref().map(|key| vm.call_unseen(key, Args::of(std::slice::from_ref(&item))));
            let new = Head { key: made.transpose()?.unwrap_or_else(|| item.clone()), item, rank, rest };
            let at = super::bisect::partition(0, heads.len(), |at| {
                let Some(old) = heads.get(at) else { return Ok(false) };
                let (earlier, later) = if new.rank < old.rank { (&new, old) } else { (old, &new) };
                let (a, b) = if reverse { (earlier, later) } else { (later, earlier) };
                Ok(vm.less(&a.key, &b.key)? != (new.rank < old.rank))
            })?;
            vm.work((heads.len() - at) / 2)?;
            heads.insert(at, new);
        }
        Ok(heads.pop().map(|head| {
            unread.push((head.rank, head.rest));
            head.item
        }))
    }))
}
