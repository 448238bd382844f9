//! `groupby` and `tee`, whose iterators share state. That state is a cell of its own.

use super::{apply, iterator};
use crate::error::{Res, raise};
use crate::library::kinds::ITERATOR;
use crate::value::{Args, Behaviour, Type, Value};
use crate::vm::Vm;
use std::cell::{Cell, RefCell};

fn next_of(vm: &mut Vm, iterator: &Value) -> Res<Option<Value>> {
    vm.cursor(iterator).and_then(|mut cursor| vm.next_unseen(&mut cursor))
}

struct Grouping {
    source: Value,
    key: Value,
    /// The key and the item that have been read and not yet given out.
    ahead: RefCell<Option<(Value, Value)>>,
    /// How often the outer iterator has moved. Only the latest group has items.
    moves: Cell<usize>,
}

impl Behaviour for Grouping {
    fn ty(&self) -> &'static Type {
        &ITERATOR
    }
}

impl Grouping {
    /// The key of the next item, which stays where it is.
    fn peek(&self, vm: &mut Vm) -> Res<Option<Value>> {
        if self.ahead.borrow().is_none() {
            let Some(item) = next_of(vm, &self.source)? else { return Ok(None) };
            let key = apply(vm, &self.key, &item)?;
            self.ahead.replace(Some((key, item)));
        }
        Ok(self.ahead.borrow().as_ref().map(|(key, _)| key.clone()))
    }

    /// The next item, if it has this key.
    fn take(&self, vm: &mut Vm, key: &Value) -> Res<Option<Value>> {
        let belongs = self.peek(vm)?.map_or(Ok(false), |next| vm.equal(key, &next))?;
        Ok(if belongs { self.ahead.take().map(|(_, item)| item) } else { None })
    }
}

fn with_state(
    vm: &mut Vm,
    state: &Value,
    step: impl FnOnce(&mut Vm, &Grouping) -> Res<Option<Value>>,
) -> Res<Option<Value>> {
    vm.changing(state, |vm| state.downcast().map_or(Ok(None), |grouping| step(vm, grouping)))
}

pub fn groupby(vm: &mut Vm, args: Args) -> Res {
    let source = vm.iter(&args[0])?;
    let state = vm.object(Grouping { source, key: args[1].clone(), ahead: RefCell::default(), moves: Cell::new(0) });
    let mut last = None::<Value>;
    iterator(vm, move |vm| {
        with_state(vm, &state, |vm, grouping| {
            let moves = grouping.moves.get() + 1;
            grouping.moves.set(moves);
            while let Some(key) = &last
                && grouping.take(vm, key)?.is_some()
            {}
            last = grouping.peek(vm)?;
            let Some(key) = last.clone() else { return Ok(None) };
            // Where the group ends depends on its key, so what reads the group may be as secret.
            vm.look_deep(&key)?;
            let (state, own_key) = (state.clone(), key.clone());
            let group = iterator(vm, move |vm| {
                with_state(vm, &state, |vm, it| if it.moves.get() == moves { it.take(vm, &own_key) } else { Ok(None) })
            });
            Ok(Some(Value::tuple(vec![key, group?])))
        })
    })
}

pub fn tee(vm: &mut Vm, args: Args) -> Res {
    let Ok(count) = usize::try_from(args.optional(1).map_or(Ok(2), |count| vm.int(count))?) else {
        raise!(VALUE_ERROR, "n must be >= 0")
    };
    vm.reserve_values(count.saturating_mul(16))?;
    let (source, read) = (vm.iter(&args[0])?, vm.list(Vec::new()));
    let branch = |_| {
        let (source, read, mut at) = (source.clone(), read.clone(), 0);
        iterator(vm, move |vm| {
            if let (None, Value::List(_, list)) = (vm.element(&read, at), &read) {
                vm.changing(&read, |vm| next_of(vm, &source).map(|item| list.edit(|items| items.extend(item))))?;
            }
            Ok(vm.element(&read, at).inspect(|_| at += 1))
        })
    };
    (0..count).map(branch).collect::<Res<_>>().map(Value::tuple)
}
