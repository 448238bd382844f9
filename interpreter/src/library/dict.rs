//! `dict`, and its views.

use super::kinds::ITERATOR;
use super::set;
use crate::error::{Res, key_error};
use crate::ops::{BinaryOp, CompareOp, Cursor, Part};
use crate::value::{Args, Behaviour, DictKind, Native, Table, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;

pub static DICT: Type = Type {
    new: Some(Native::selects("dict", "* =**", |vm, args| {
        let dict = vm.table(DictKind::Plain);
        vm.update_from(&dict, args).map(|()| dict)
    })),
    methods: &[
        Native::selects("get", "self key =default?", |vm, args| {
            Ok(vm.lookup(&args[0], &args[1])?.unwrap_or_else(|| fallback(args)))
        }),
        Native::selects("keys", "self", |vm, args| view(vm, args, Part::Keys)),
        Native::selects("values", "self", |vm, args| view(vm, args, Part::Values)),
        Native::selects("items", "self", |vm, args| view(vm, args, Part::Items)),
        Native::selects("setdefault", "self key =default?", |vm, args| match vm.lookup(&args[0], &args[1])? {
            Some(found) => Ok(found),
            None => vm.insert(&args[0], args[1].clone(), fallback(args)).map(|()| fallback(args)),
        })
        .mutating(),
        Native::selects("pop", "self key =default?", |vm, args| {
            vm.remove(&args[0], &args[1])?.or_else(|| args.optional(2).cloned()).ok_or_else(|| key_error(&args[1]))
        })
        .mutating(),
        Native::selects("popitem", "self", pop_item).mutating(),
        Native::selects("update", "self * =**", |vm, args| {
            vm.update_from(&args[0], args.skip(1)).map(|()| Value::NONE)
        })
        .mutating(),
        Native::selects("clear", "self", clear).mutating(),
        Native::selects("copy", "self", |vm, args| vm.copy_table(&args[0])),
    ],
    class_methods: &[Native::selects("fromkeys", "cls iterable =value?", |vm, args| {
        let dict = vm.call_unseen(&args[0], Args::default())?;
        for key in vm.collect_unseen(&args[1])? {
            vm.insert(&dict, key, fallback(args))?;
        }
        Ok(dict)
    })],
    ..Type::named("dict")
};

fn fallback(args: Args) -> Value {
    args.optional(2).cloned().unwrap_or(Value::NONE)
}

pub(super) fn clear(vm: &mut Vm, args: Args) -> Res {
    vm.open_table(&args[0])?.0.table.replace(Table::default());
    Ok(Value::NONE)
}

fn pop_item(vm: &mut Vm, args: Args) -> Res {
    let (dict, through) = vm.open_table(&args[0])?;
    let last = dict.table().last_slot();
    let entry = last.and_then(|slot| dict.table.borrow_mut().remove(slot));
    let entry = entry.ok_or_else(|| key_error(&"popitem(): dictionary is empty".into()))?;
    Ok(Value::tuple(vec![vm.marked(entry.key, through), vm.marked(entry.value, through)]))
}

pub static KEYS: Type = Type { methods: &[set::IS_DISJOINT], ..Type::named("dict_keys") };
pub static VALUES: Type = Type::named("dict_values");
pub static ITEMS: Type = Type { methods: &[set::IS_DISJOINT], ..Type::named("dict_items") };

pub struct View {
    dict: Value,
    part: Part,
}

fn view(vm: &mut Vm, args: Args, part: Part) -> Res {
    vm.open_table(&args[0])?;
    Ok(vm.object(View { dict: args[0].clone(), part }))
}

impl View {
    /// A set of what it shows, if `other` is a set or a view that is like one.
    fn as_sets(&self, vm: &mut Vm, other: &Value, any_iterable: bool) -> Res<Option<[Value; 2]>> {
        let is_set =
            matches!(other, Value::Set(..)) || other.downcast::<View>().is_some_and(|view| view.part != Part::Values);
        if self.part == Part::Values || !(is_set || any_iterable) {
            return Ok(None);
        }
        let ours = self.iterator(vm)?;
        Ok(Some([set::new(vm, DictKind::Set, Some(&ours))?, set::new(vm, DictKind::Set, Some(other))?]))
    }

    /// A walk over what it shows, when the way to it is labelled `through`.
    pub fn cursor(&self, vm: &mut Vm, through: Label) -> Res<Cursor> {
        let dict = vm.marked(self.dict.clone(), through);
        vm.table_cursor(dict, self.part)
    }

    fn iterator(&self, vm: &mut Vm) -> Res {
        self.cursor(vm, Label::CLEAN).map(|cursor| vm.iterator_of(&ITERATOR, cursor))
    }
}

impl Behaviour for View {
    fn ty(&self) -> &'static Type {
        match self.part {
            Part::Keys => &KEYS,
            Part::Values => &VALUES,
            Part::Items => &ITEMS,
        }
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        let shown = self.to_plain(vm)?.unwrap_or_default();
        Ok(format!("{}({})", self.ty().name, vm.repr(&shown)?))
    }

    fn to_plain(&self, vm: &mut Vm) -> Res<Option<Value>> {
        let items = self.iterator(vm)?;
        vm.collect_unseen(&items).map(|items| Some(vm.list(items)))
    }

    /// A view of the keys holds no value, so `",".join(d.keys())` is as public as the keys are.
    fn children(&self, found: &mut Vec<Value>) {
        if self.part != Part::Keys {
            found.push(self.dict.clone());
        }
    }

    fn is_container(&self) -> bool {
        true
    }

    fn compare(&self, vm: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        self.as_sets(vm, other, false)?.map(|[ours, theirs]| vm.compare(op, &ours, &theirs)).transpose()
    }

    fn len(&self, vm: &mut Vm) -> Res<Option<usize>> {
        Ok(vm.builtin_len(&self.dict))
    }

    fn contains(&self, vm: &mut Vm, item: &Value) -> Res<Option<bool>> {
        if self.part == Part::Keys { vm.contains(&self.dict, item).map(Some) } else { Ok(None) }
    }

    fn binary(&self, vm: &mut Vm, op: BinaryOp, _: &Value, other: &Value, reflected: bool) -> Res<Option<Value>> {
        if !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Subtract | BinaryOp::Xor) {
            return Ok(None);
        }
        match self.as_sets(vm, other, true)? {
            Some([ours, theirs]) if reflected => set::combine(vm, op, &theirs, &ours),
            Some([ours, theirs]) => set::combine(vm, op, &ours, &theirs),
            None => Ok(None),
        }
    }
}
