//! `collections`.

mod counter;
mod deque;
mod named_tuple;

pub use counter::{COUNTER, by_count, combine_counters, compare_counters, is_counter};
pub use deque::{DEQUE, Deque};
pub use named_tuple::{NAMED_TUPLE, pair, split_names};

use super::dict::DICT;
use super::typing::protocols;
use crate::error::{Res, key_error, raise};
use crate::value::{Args, DictKind, Module, Native, Table, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;

pub static MODULE: Module = Module {
    name: "collections",
    functions: &[Native::computes("namedtuple", "typename field_names ; defaults?", named_tuple::from_names)],
    types: &[&COUNTER, &DEFAULT_DICT, &ORDERED_DICT, &DEQUE],
    constants: &[("abc", |_| Ok(Value::Module(Label::CLEAN, &protocols::MODULE)))],
};

pub static DEFAULT_DICT: Type = Type {
    base: Some(&DICT),
    new: Some(Native::selects("defaultdict", "* =**", |vm, args| {
        let factory = args.optional(0).cloned().unwrap_or(Value::NONE);
        if !factory.is_none() && !vm.is_callable(&factory) {
            raise!(TYPE_ERROR, "first argument must be callable or None");
        }
        let dict = vm.table(DictKind::Default(factory));
        vm.update_from(&dict, args.skip(1)).map(|()| dict)
    })),
    ..Type::named("defaultdict")
};

pub static ORDERED_DICT: Type = Type {
    base: Some(&DICT),
    new: Some(Native::selects("OrderedDict", "* =**", |vm, args| {
        let dict = vm.table(DictKind::Ordered);
        vm.update_from(&dict, args).map(|()| dict)
    })),
    methods: &[
        Native::selects("move_to_end", "self key last?", move_to_end).mutating(),
        Native::selects("popitem", "self last?", pop_item).mutating(),
    ],
    ..Type::named("OrderedDict")
};

fn move_to_end(vm: &mut Vm, args: Args) -> Res {
    let last = args.optional(2).map_or(Ok(true), |last| vm.truth(last))?;
    let (dict, _) = vm.open_table(&args[0])?;
    let moved = vm.find(dict, &args[1])?.1.and_then(|slot| dict.table.borrow_mut().remove(slot));
    let moved = moved.ok_or_else(|| key_error(&args[1]))?;
    let rest = if last { Table::default() } else { dict.table.take() };
    for entry in [&moved].into_iter().chain(rest.iter()) {
        dict.table.borrow_mut().push(entry.hash, entry.key.clone(), entry.value.clone());
    }
    vm.work(rest.len()).map(|()| Value::NONE)
}

fn pop_item(vm: &mut Vm, args: Args) -> Res {
    let last = args.optional(1).map_or(Ok(true), |last| vm.truth(last))?;
    let (dict, through) = vm.open_table(&args[0])?;
    let slot = if last { dict.table().last_slot() } else { dict.table().next_from(0).map(|(slot, _)| slot) };
    let entry = slot.and_then(|slot| dict.table.borrow_mut().remove(slot));
    let entry = entry.ok_or_else(|| key_error(&"dictionary is empty".into()))?;
    Ok(Value::tuple(vec![vm.marked(entry.key, through), vm.marked(entry.value, through)]))
}
