//! `list`.

use super::tuple::{count, index};
use crate::error::{Res, raise};
use crate::value::{Args, List, Native, Type, Value};
use crate::vm::Vm;

pub static LIST: Type = Type {
    new: Some(Native::selects("list", "iterable?", |vm, args| {
        args.optional(0).map_or(Ok(Vec::new()), |items| vm.collect_unseen(items)).map(|items| vm.list(items))
    })),
    methods: &[
        Native::selects("append", "self =object", |_, args| edit(args, |items| items.push(args[1].clone()))).mutating(),
        Native::selects("extend", "self iterable", |vm, args| extend(vm, this(args)?, &args[1]).map(|()| Value::NONE))
            .mutating(),
        Native::selects("insert", "self index =object", insert).mutating(),
        Native::selects("pop", "self index?", pop).mutating(),
        Native::selects("remove", "self value", remove).mutating(),
        Native::selects("clear", "self", |_, args| edit(args, |items| *items = Vec::new())).mutating(),
        Native::selects("reverse", "self", |vm, args| {
            vm.work(this(args)?.len())?;
            edit(args, |items| items.reverse())
        })
        .mutating(),
        Native::selects("sort", "self ; key? reverse?", |vm, args| {
            let sorted = sorted(vm, args)?;
            edit(args, |items| *items = sorted)
        })
        .mutating(),
        Native::selects("copy", "self", |vm, args| vm.collect_unseen(&args[0]).map(|items| vm.list(items))),
        Native::measures("index", "self value start? stop?", index),
        Native::measures("count", "self value", count),
    ],
    ..Type::named("list")
};

fn this<'a>(args: Args<'a>) -> Res<&'a List> {
    match args.values {
        [Value::List(_, list), ..] => Ok(list),
        _ => raise!(TYPE_ERROR, "a method of 'list' does not apply to a '{}' object", args[0].type_name()),
    }
}

fn edit(args: Args, change: impl FnOnce(&mut Vec<Value>)) -> Res {
    this(args)?.edit(change);
    Ok(Value::NONE)
}

/// Appends to a list that is being changed. An iterator may read the list or fail, so its items are added one by one.
pub fn extend(vm: &mut Vm, list: &List, iterable: &Value) -> Res<()> {
    if !matches!(iterable, Value::Iter(..) | Value::Instance(..)) {
        let mut more = vm.collect_unseen(iterable)?;
        list.edit(|items| items.append(&mut more));
        return Ok(());
    }
    let mut cursor = vm.cursor(iterable)?;
    while let Some(item) = vm.next_unseen(&mut cursor)? {
        if list.len() == list.items().capacity() {
            vm.reserve_values(list.len())?;
        }
        vm.monitor.reshape(&list.shape, vm.monitor.seen);
        list.edit(|items| items.push(item));
    }
    Ok(())
}

/// The items of the first argument, in the order that `key` and `reverse` ask for.
pub fn sorted(vm: &mut Vm, args: Args) -> Res<Vec<Value>> {
    let (items, reverse) = (vm.collect_unseen(&args[0])?, vm.flag(args.keyword("reverse"))?);
    vm.sort(items, args.given_keyword("key"), reverse)
}

fn insert(vm: &mut Vm, args: Args) -> Res {
    let (index, length) = (vm.int(&args[1])?, this(args)?.len() as i64);
    let at = (if index < 0 { index + length } else { index }).clamp(0, length);
    vm.work((length - at) as usize / 8)?;
    edit(args, |items| items.insert(at as usize, args[2].clone()))
}

fn pop(vm: &mut Vm, args: Args) -> Res {
    let (list, through) = (this(args)?, vm.open(&args[0]));
    let index = args.optional(1).map_or(Ok(-1), |index| vm.int(index))?;
    match vm.position("list", &index.into(), list.len())? {
        Some(at) => {
            vm.work((list.len() - at) / 8)?;
            Ok(vm.marked(list.edit(|items| items.remove(at)), through))
        }
        None if list.len() == 0 => raise!(INDEX_ERROR, "pop from empty list"),
        None => raise!(INDEX_ERROR, "pop index out of range"),
    }
}

fn remove(vm: &mut Vm, args: Args) -> Res {
    let Some(at) = super::tuple::find(vm, &args[0], &args[1], 0..usize::MAX)? else {
        raise!(VALUE_ERROR, "list.remove(x): x not in list")
    };
    vm.work(this(args)?.len() / 8)?;
    // The plan's own `__eq__` may have shortened the list.
    edit(args, |items| drop((at < items.len()).then(|| items.remove(at))))
}
