//! Iteration.

use crate::error::{Res, Stop, raise};
use crate::library::dict::View;
use crate::library::exceptions::{INDEX_ERROR, STOP_ITERATION};
use crate::library::iteration::next_of_instance;
use crate::library::kinds::ITERATOR;
use crate::library::range::Range;
use crate::value::{Entry, Iter, List, SparePairs, Stream, Value};
use crate::vm::{RunOn, Vm};
use dyepack_taint::Label;

/// A walk over an iterable that no plan can get hold of, so its position needs no label of its own.
pub struct Cursor {
    /// A string, bytes, a list, a tuple, a dict, a set or an iterator. For a range, its next number.
    pub source: Value,
    /// The next index, byte offset or slot. For a range, how many numbers are left.
    pub position: i64,
    /// The step of a range. For a table, its size and the [`Part`] that is taken.
    pub extra: i64,
}

/// What a walk over a table takes from each entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Keys,
    Values,
    Items,
}

impl Part {
    #[inline(always)]
    fn extra(self, size: usize) -> i64 {
        (size as i64) << 2 | self as i64
    }

    /// The part that a cursor takes, unless its table has changed in size.
    #[inline(always)]
    pub fn in_extra(extra: i64, size: usize) -> Option<Part> {
        [Part::Keys, Part::Values, Part::Items].into_iter().find(|part| part.extra(size) == extra)
    }

    #[inline(always)]
    pub fn of(self, entry: &Entry, spare: &mut SparePairs) -> Value {
        match self {
            Part::Keys => entry.key.clone(),
            Part::Values => entry.value.clone(),
            Part::Items => spare.pair(|[key, value]| {
                key.fill(entry.key.clone());
                value.fill(entry.value.clone());
            }),
        }
    }
}

impl Vm<'_> {
    pub fn cursor(&mut self, iterable: &Value) -> Res<Cursor> {
        match self.try_cursor(iterable)? {
            Some(cursor) => Ok(cursor),
            None => raise!(TYPE_ERROR, "'{}' object is not iterable", iterable.type_name()),
        }
    }

    pub fn try_cursor(&mut self, iterable: &Value) -> Res<Option<Cursor>> {
        self.look(iterable);
        let at_start = |source: Value| Some(Cursor { source, position: 0, extra: 0 });
        Ok(match iterable {
            Value::Str(..) | Value::Bytes(..) | Value::List(..) | Value::Tuple(..) | Value::Iter(..) => {
                at_start(iterable.clone())
            }
            Value::Dict(..) | Value::Set(..) => Some(self.table_cursor(iterable.clone(), Part::Keys)?),
            Value::Object(_, object) => {
                let through = self.open(iterable);
                if let Some(range) = object.downcast::<Range>() {
                    let source = Value::Int(self.monitor.labels.computed(through), range.start);
                    return Ok(Some(Cursor { source, position: range.count(), extra: range.step }));
                }
                if let Some(view) = object.downcast::<View>() {
                    return view.cursor(self, through).map(Some);
                }
                let iterator = object.behaviour().iterate(self, iterable)?;
                iterator.and_then(|iterator| at_start(self.out_of(object, iterable, iterator)))
            }
            _ => self.plans_iterator(iterable)?.and_then(at_start),
        })
    }

    pub fn table_cursor(&mut self, table: Value, part: Part) -> Res<Cursor> {
        let size = self.open_table(&table)?.0.len();
        Ok(Cursor { source: table, position: 0, extra: part.extra(size) })
    }

    /// An iterator over an instance that has `__iter__` or `__getitem__`.
    fn plans_iterator(&mut self, iterable: &Value) -> Res<Option<Value>> {
        if let Some(iterator) = self.call_special(iterable, "__iter__", &[])? {
            if matches!(iterator, Value::Iter(..)) {
                return Ok(Some(iterator));
            }
            if self.special(&iterator, "__next__").is_none() {
                raise!(TYPE_ERROR, "iter() returned non-iterator of type '{}'", iterator.type_name());
            }
            return Ok(Some(self.iterator(&ITERATOR, move |vm| next_of_instance(vm, &iterator))));
        }
        if let text @ Value::Str(..) = self.primitive(iterable) {
            return Ok(Some(self.computed(text.clone())));
        }
        if !matches!(iterable, Value::Instance(..)) || self.special(iterable, "__getitem__").is_none() {
            return Ok(None);
        }
        let (indexable, mut indices) = (iterable.clone(), 0i64..);
        Ok(Some(self.iterator(&ITERATOR, move |vm| {
            match vm.guarded(|vm| vm.operation(|vm| vm.get_item(&indexable, &indices.next().into())))? {
                Err(stop) if stop.is(&INDEX_ERROR) => Ok(None),
                result => result.map(Some),
            }
        })))
    }

    /// Python's `iter`.
    pub fn iter(&mut self, iterable: &Value) -> Res {
        let cursor = self.cursor(iterable)?;
        Ok(if let Value::Iter(..) = cursor.source { cursor.source } else { self.iterator_of(&ITERATOR, cursor) })
    }

    /// The next item. What decided that there is one has been looked at, but the item itself has not.
    #[inline(always)]
    pub fn next_unseen(&mut self, cursor: &mut Cursor) -> Res<Option<Value>> {
        match &cursor.source {
            Value::Iter(..) => self.next_of_iterator(&cursor.source),
            Value::List(via, list) => self.next_of_list(*via, list, &mut cursor.position),
            _ => self.next_of_other(cursor),
        }
    }

    #[inline]
    fn next_of_list(&mut self, via: Label, list: &List, position: &mut i64) -> Res<Option<Value>> {
        self.tick()?;
        let (through, items) = (self.open_shape(via, &list.shape), list.items());
        let item = items.get(*position as usize);
        *position += 1;
        Ok(item.map(|item| item.clone_under(self.monitor.join(item.label(), through))))
    }

    #[inline(never)]
    fn next_of_other(&mut self, cursor: &mut Cursor) -> Res<Option<Value>> {
        self.tick()?;
        let through = self.open(&cursor.source);
        let at = cursor.position as usize;
        let (item, next) = match &mut cursor.source {
            Value::Tuple(_, tuple) => (tuple.get(at).cloned(), at + 1),
            Value::Bytes(_, bytes) => (bytes.get(at).map(|byte| i64::from(*byte).into()), at + 1),
            Value::Str(_, text) => {
                let letter = text.get(at..).and_then(|rest| rest.chars().next());
                (letter.map(Value::from), at + letter.map_or(0, char::len_utf8))
            }
            Value::Int(_, number) if at > 0 => {
                (Some(std::mem::replace(number, number.wrapping_add(cursor.extra)).into()), at - 1)
            }
            Value::Dict(_, table) | Value::Set(_, table)
                if let Some(part) = Part::in_extra(cursor.extra, table.len()) =>
            {
                let table = table.table();
                table
                    .next_from(at)
                    .map_or((None, at), |(slot, entry)| (Some(part.of(entry, &mut self.pairs)), slot + 1))
            }
            Value::Dict(..) => raise!(RUNTIME_ERROR, "dictionary changed size during iteration"),
            Value::Set(..) => raise!(RUNTIME_ERROR, "Set changed size during iteration"),
            _ => (None, at),
        };
        cursor.position = next as i64;
        let is_new = matches!(cursor.source, Value::Str(..) | Value::Bytes(..));
        let through = if is_new { self.monitor.labels.computed(through) } else { through };
        Ok(item.map(|item| self.marked(item, through)))
    }

    /// Moves a cursor over a list past the items that `take` accepts, and gives it them without a copy. They lack the label
    /// of the way to them, which has been looked at. It must not run the plan's code.
    #[inline(always)]
    pub fn skim(&mut self, cursor: &mut Cursor, mut take: impl FnMut(&mut Self, &Value) -> Option<()>) -> Res<()> {
        let (Value::List(via, list), true) = (&cursor.source, self.monitor.takes_shortcuts()) else { return Ok(()) };
        self.open_shape(*via, &list.shape);
        let items = list.items();
        let taken = items.iter().skip(cursor.position as usize).map_while(|item| take(self, item)).count();
        cursor.position += taken as i64;
        self.work(taken)
    }

    /// As [`Vm::next_unseen`], for a `Value::Iter`.
    #[inline(never)]
    pub fn next_of_iterator(&mut self, iterator: &Value) -> Res<Option<Value>> {
        self.tick()?;
        let Value::Iter(_, iter) = iterator else { return Ok(None) };
        self.advance(iterator, iter, |stream, vm| stream.step(vm))
    }

    /// The next item, with all that it holds looked at.
    pub fn next(&mut self, cursor: &mut Cursor) -> Res<Option<Value>> {
        let item = self.next_unseen(cursor)?;
        item.iter().try_for_each(|item| self.look_deep(item))?;
        Ok(item)
    }

    /// Moves an iterator on, which is a write to its position.
    #[inline(always)]
    pub fn advance(
        &mut self,
        reference: &Value,
        iter: &Iter,
        step: impl FnOnce(&mut dyn Stream, &mut Vm) -> Res<Option<Value>>,
    ) -> Res<Option<Value>> {
        let mut result = self.changing_shape(reference, &iter.position, |vm| {
            let Ok(mut state) = iter.stream.try_borrow_mut() else {
                raise!(VALUE_ERROR, "generator already executing")
            };
            let Some(stream) = state.as_deref_mut() else {
                iter.returned.take();
                return Ok(None);
            };
            let result = vm.nested(|vm| step(stream, vm));
            if let Ok(None) = result {
                iter.returned.replace(stream.returned());
                *state = None;
            }
            result
        });
        let Ok(Some(item)) = &mut result else { return result };
        let way = self.monitor.steer(reference.label(), self.monitor.seen);
        let item = item.take_under(self.monitor.join(item.label(), way));
        std::mem::forget(result);
        Ok(Some(item))
    }

    /// What a generator that has just ended returned, unseen.
    pub fn returned_by(&mut self, iterator: &Value) -> Option<Value> {
        let through = self.open(iterator);
        let Value::Iter(_, iter) = iterator else { return None };
        iter.returned.borrow().clone().map(|value| self.marked(value, through))
    }

    /// The exception for an iterator that has just ended.
    pub fn stop_iteration(&mut self, iterator: &Value) -> Stop {
        let returned = self.returned_by(iterator).inspect(|value| self.look(value));
        STOP_ITERATION.error_with(returned.into_iter().filter(|value| !value.is_none()).collect())
    }

    /// All the items, unseen: they may be stored, handed back, or read through the `Vm`.
    pub fn collect_unseen(&mut self, iterable: &Value) -> Res<Vec<Value>> {
        let mut items = match iterable {
            Value::List(_, list) => {
                self.reserve_values(list.len())?;
                list.items().clone()
            }
            Value::Tuple(_, tuple) => {
                self.reserve_values(tuple.len())?;
                tuple.to_vec()
            }
            _ => return self.drain(iterable),
        };
        let through = self.open(iterable);
        if !through.is_clean() {
            items.iter_mut().for_each(|item| item.set_label(self.monitor.join(item.label(), through)));
        }
        Ok(items)
    }

    fn drain(&mut self, iterable: &Value) -> Res<Vec<Value>> {
        let (mut cursor, mut items) = (self.cursor(iterable)?, Vec::new());
        if let Value::Int(..) = cursor.source {
            self.reserve_values(cursor.position as usize)?;
            items.reserve_exact(cursor.position as usize);
        }
        self.for_each_unseen(&mut cursor, RunOn::All, |vm, item| {
            if items.len() == items.capacity() {
                vm.reserve_values(2 * items.len())?;
            }
            items.push(item);
            Ok(RunOn::All)
        })?;
        Ok(items)
    }

    /// All the items, with all that they hold looked at.
    pub fn collect(&mut self, iterable: &Value) -> Res<Vec<Value>> {
        let items = self.collect_unseen(iterable)?;
        items.iter().try_for_each(|item| self.look_deep(item))?;
        Ok(items)
    }
}

impl Stream for Cursor {
    fn step(&mut self, vm: &mut Vm) -> Res<Option<Value>> {
        vm.next_unseen(self)
    }
}
