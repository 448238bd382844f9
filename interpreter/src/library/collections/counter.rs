//! `Counter`.

use crate::error::{Res, raise};
use crate::library::dict::DICT;
use crate::library::kinds::ITERATOR;
use crate::ops::{BinaryOp, CompareOp};
use crate::value::{Args, DictKind, Native, Type, Value};
use crate::vm::Vm;

pub static COUNTER: Type = Type {
    base: Some(&DICT),
    new: Some(Native::selects("Counter", "* =**", |vm, args| {
        let counter = vm.table(DictKind::Counter);
        tally(vm, &counter, BinaryOp::Add, args).map(|_| counter)
    })),
    methods: &[
        Native::selects("most_common", "self n?", most_common),
        Native::selects("update", "self * =**", |vm, args| tally(vm, &args[0], BinaryOp::Add, args.skip(1))).mutating(),
        Native::selects("subtract", "self * =**", |vm, args| tally(vm, &args[0], BinaryOp::Subtract, args.skip(1)))
            .mutating(),
        Native::computes("total", "self", |vm, args| {
            vm.pairs(&args[0])?
                .iter()
                .try_fold(0i64.into(), |total, (_, count)| vm.binary(BinaryOp::Add, &total, count))
        }),
        Native::selects("elements", "self", elements),
    ],
    class_methods: &[Native::computes("fromkeys", "cls iterable v?", |_, _| {
        raise!(NOT_IMPLEMENTED_ERROR, "Counter.fromkeys() is undefined.  Use Counter(iterable) instead.")
    })],
    ..Type::named("Counter")
};

/// Adds or subtracts the items of an iterable, the counts of a dict, and keywords.
fn tally(vm: &mut Vm, counter: &Value, op: BinaryOp, args: Args) -> Res {
    let mut counts = match args.values {
        [] | [Value::None(_)] => Vec::new(),
        [dict @ Value::Dict(..)] => vm.pairs(dict)?,
        [iterable] => {
            return count_items(vm, counter, op, iterable).and_then(|()| tally(vm, counter, op, args.skip(1)));
        }
        more => raise!(TYPE_ERROR, "a Counter takes at most 1 positional argument, got {}", more.len()),
    };
    counts.extend(vm.keyword_pairs(args.keywords));
    for (key, count) in counts {
        let new = match vm.lookup(counter, &key)? {
            None if op == BinaryOp::Add => count,
            old => vm.operation(|vm| vm.binary(op, &old.unwrap_or(0i64.into()), &count))?,
        };
        vm.insert(counter, key, new)?;
    }
    Ok(Value::NONE)
}

fn count_items(vm: &mut Vm, counter: &Value, op: BinaryOp, iterable: &Value) -> Res<()> {
    // Every item has a say in every count, so all are looked at before the first is made.
    let items = vm.collect(iterable)?;
    let (dict, _) = vm.open_table(counter)?;
    let step = if op == BinaryOp::Add { 1 } else { -1 };
    for item in items {
        vm.tick()?;
        let (hash, slot) = vm.find(dict, &item)?;
        let old = slot.and_then(|slot| dict.table().value_at(slot).cloned()).unwrap_or(0i64.into());
        vm.look(&old);
        match (old.as_small_int().and_then(|count| count.checked_add(step)), slot) {
            (Some(count), Some(slot)) => dict.table.borrow_mut().replace(slot, vm.computed(count)),
            (Some(count), None) => dict.table.borrow_mut().push(hash, item, vm.computed(count)),
            (None, _) => vm.binary(op, &old, &1i64.into()).and_then(|count| vm.insert(counter, item, count))?,
        }
    }
    vm.monitor.reshape(&dict.shape, vm.monitor.seen);
    Ok(())
}

/// A counter's entries, the commonest first.
pub fn by_count(vm: &mut Vm, counter: &Value) -> Res<Vec<(Value, Value)>> {
    let pairs = vm.pairs(counter)?;
    let counts: Vec<Value> = pairs.iter().map(|(_, count)| count.clone()).collect();
    Ok(vm.order_of(&counts, true)?.into_iter().filter_map(|at| pairs.get(at).cloned()).collect())
}

fn most_common(vm: &mut Vm, args: Args) -> Res {
    let wanted = args.given(1).map_or(Ok(i64::MAX), |count| vm.int(count))?.max(0);
    let pairs = by_count(vm, &args[0])?.into_iter().take(wanted as usize);
    Ok(vm.list(pairs.map(|(key, count)| Value::tuple(vec![key, count])).collect()))
}

fn elements(vm: &mut Vm, args: Args) -> Res {
    let counter = args[0].clone();
    let (mut keys, mut key, mut left) = (vm.cursor(&counter)?, Value::NONE, 0);
    Ok(vm.iterator(&ITERATOR, move |vm| {
        while left <= 0 {
            let Some(next) = vm.next_unseen(&mut keys)? else { return Ok(None) };
            left = vm.get_item(&counter, &next).and_then(|count| vm.int(&count))?;
            key = next;
        }
        left -= 1;
        Ok(Some(key.clone()))
    }))
}

pub fn is_counter(value: &Value) -> bool {
    value.library_type().is(&COUNTER)
}

/// Counters compare as multisets, in which a missing count is zero.
pub fn compare_counters(vm: &mut Vm, op: CompareOp, a: &Value, b: &Value) -> Res<bool> {
    let each = match op {
        CompareOp::Less | CompareOp::LessOrEqual => CompareOp::LessOrEqual,
        CompareOp::Greater | CompareOp::GreaterOrEqual => CompareOp::GreaterOrEqual,
        _ => CompareOp::Equal,
    };
    let mut are_equal = true;
    for key in [vm.collect_unseen(a)?, vm.collect_unseen(b)?].concat() {
        let (ours, theirs) = (vm.get_item(a, &key)?, vm.get_item(b, &key)?);
        if !vm.compare(each, &ours, &theirs)? {
            return Ok(op == CompareOp::NotEqual);
        }
        are_equal = are_equal && vm.equal(&ours, &theirs)?;
    }
    Ok(!are_equal || op.holds(std::cmp::Ordering::Equal))
}

/// `a op b` for two counters. All that both hold has been looked at.
pub fn combine_counters(vm: &mut Vm, op: BinaryOp, a: &Value, b: &Value) -> Res<Option<Value>> {
    if !matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Or | BinaryOp::And) {
        return Ok(None);
    }
    let (result, keys) = (vm.table(DictKind::Counter), vm.copy_table(a)?);
    vm.update(&keys, b)?;
    for key in vm.collect_unseen(&keys)? {
        let (ours, theirs) = (vm.get_item(a, &key)?, vm.get_item(b, &key)?);
        let count = match op {
            BinaryOp::Or | BinaryOp::And if vm.less(&ours, &theirs)? == (op == BinaryOp::Or) => theirs,
            BinaryOp::Or | BinaryOp::And => ours,
            _ => vm.binary(op, &ours, &theirs)?,
        };
        if vm.less(&0i64.into(), &count)? {
            vm.insert(&result, key, count)?;
        }
    }
    Ok(Some(result))
}
