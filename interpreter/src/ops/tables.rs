//! Making containers, and working on dicts and sets.
//!
//! Those that change a table do not note the write. Use them on a new container, in a mutating library function, or
//! inside `Vm::changing`.

use crate::error::{Res, raise};
use crate::value::{Args, Behaviour, Dict, DictKind, Iter, List, Object, Stream, Table, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use std::rc::Rc;

impl Vm<'_> {
    #[inline(always)]
    pub fn list(&mut self, items: Vec<Value>) -> Value {
        Value::List(Label::CLEAN, Rc::new(List::new(self.fresh_label(), items)))
    }

    /// An empty dict or set.
    pub fn table(&mut self, kind: DictKind) -> Value {
        self.table_from(kind, Table::default())
    }

    #[inline(always)]
    pub fn table_from(&mut self, kind: DictKind, table: Table) -> Value {
        let is_set = matches!(kind, DictKind::Set | DictKind::FrozenSet);
        let dict = Rc::new(Dict::new(self.fresh_label(), kind, table));
        if is_set { Value::Set(Label::CLEAN, dict) } else { Value::Dict(Label::CLEAN, dict) }
    }

    pub fn dict_of(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Res {
        let dict = self.table(DictKind::Plain);
        pairs.into_iter().try_for_each(|(key, value)| self.insert(&dict, key, value))?;
        Ok(dict)
    }

    pub fn set_of(&mut self, kind: DictKind, members: impl IntoIterator<Item = Value>) -> Res {
        let set = self.table(kind);
        members.into_iter().try_for_each(|member| self.insert(&set, member, Value::NONE))?;
        Ok(set)
    }

    pub fn object(&mut self, behaviour: impl Behaviour) -> Value {
        Value::Object(Label::CLEAN, Rc::new(Object::new(self.fresh_label(), behaviour)))
    }

    /// An iterator. A closure will do for `stream`.
    pub fn iterator(
        &mut self,
        ty: &'static Type,
        stream: impl FnMut(&mut Vm) -> Res<Option<Value>> + 'static,
    ) -> Value {
        self.iterator_of(ty, stream)
    }

    pub fn iterator_of(&mut self, ty: &'static Type, stream: impl Stream) -> Value {
        Value::Iter(Label::CLEAN, Rc::new(Iter::new(ty, self.fresh_label(), stream)))
    }

    /// Opens a dict or a set. Gives its table, and the label to mark its contents with.
    #[inline]
    pub fn open_table<'v>(&mut self, value: &'v Value) -> Res<(&'v Rc<Dict>, Label)> {
        let through = self.open(value);
        match value {
            Value::Dict(_, dict) | Value::Set(_, dict) => Ok((dict, through)),
            _ => raise!(TYPE_ERROR, "'{}' object is not a mapping", value.type_name()),
        }
    }

    /// The hash of `key`, and its slot in a table that has been opened.
    #[inline]
    pub fn find(&mut self, dict: &Dict, key: &Value) -> Res<(u32, Option<usize>)> {
        let hash = self.hash(key)?;
        let mut undecided = Vec::new();
        let found = dict.table().find(hash, |slot, known| {
            plainly_equal(key, known).unwrap_or_else(|| {
                undecided.push((slot, known.clone()));
                false
            })
        });
        if found.is_some() || undecided.is_empty() {
            return Ok((hash, found));
        }
        // The plan's own `__eq__` may run now, and must not learn the order of the keyed index.
        undecided.sort_unstable_by_key(|(slot, _)| *slot);
        for (slot, known) in undecided {
            self.work(1)?;
            if self.equal(&known, key)? && dict.table().at(slot).is_some_and(|entry| entry.key.is(&known)) {
                return Ok((hash, Some(slot)));
            }
        }
        Ok((hash, None))
    }

    /// What a dict holds under `key`, unseen.
    #[inline]
    pub fn lookup(&mut self, dict: &Value, key: &Value) -> Res<Option<Value>> {
        let (dict, through) = self.open_table(dict)?;
        let found = self.find(dict, key)?.1.and_then(|slot| dict.table().value_at(slot).cloned());
        Ok(found.map(|value| self.marked(value, through)))
    }

    #[inline]
    pub fn insert(&mut self, dict: &Value, key: Value, value: Value) -> Res<()> {
        let (dict, _) = self.open_table(dict)?;
        match self.find(dict, &key)? {
            (_, Some(slot)) => dict.table.borrow_mut().replace(slot, value),
            (hash, None) => dict.table.borrow_mut().push(hash, key, value),
        }
        // Whoever finds this key later, or fails to, learns of it from the shape.
        self.monitor.reshape(&dict.shape, self.monitor.seen);
        Ok(())
    }

    /// Takes `key` out, and gives what it held, unseen.
    pub fn remove(&mut self, dict: &Value, key: &Value) -> Res<Option<Value>> {
        let (dict, through) = self.open_table(dict)?;
        let removed = self.find(dict, key)?.1.and_then(|slot| dict.table.borrow_mut().remove(slot));
        Ok(removed.map(|entry| self.marked(entry.value, through)))
    }

    /// A dict's keys and values, unseen.
    pub fn pairs(&mut self, dict: &Value) -> Res<Vec<(Value, Value)>> {
        let (dict, through) = self.open_table(dict)?;
        self.reserve_values(2 * dict.len())?;
        let table = dict.table();
        Ok(table
            .iter()
            .map(|at| (self.marked(at.key.clone(), through), self.marked(at.value.clone(), through)))
            .collect())
    }

    /// A shallow copy of a dict or a set, of the same kind.
    pub fn copy_table(&mut self, source: &Value) -> Res {
        let (dict, through) = self.open_table(source)?;
        self.reserve_values(3 * dict.len())?;
        let mut copy = Table::with_capacity(dict.len());
        for entry in dict.table().iter() {
            copy.push(entry.hash, self.marked(entry.key.clone(), through), self.marked(entry.value.clone(), through));
        }
        Ok(self.table_from(dict.kind.clone(), copy))
    }

    /// Adds the entries of a dict, or the pairs of an iterable.
    pub fn update(&mut self, dict: &Value, source: &Value) -> Res<()> {
        self.look(source);
        if let Value::Object(_, object) = source
            && let Some(entries) = object.behaviour().as_dict()
        {
            let entries = self.out_of(object, source, entries.clone());
            return self.update(dict, &entries);
        }
        if matches!(source, Value::Dict(..)) {
            return self.pairs(source)?.into_iter().try_for_each(|(key, value)| self.insert(dict, key, value));
        }
        let mut count = 0;
        self.fill(dict, source, |vm, pair| {
            let index = count;
            count += 1;
            vm.look(&pair);
            if let Value::None(_) | Value::Bool(..) | Value::Int(..) | Value::Big(..) | Value::Float(..) = pair {
                raise!(TYPE_ERROR, "cannot convert dictionary update sequence element #{index} to a sequence");
            }
            match <[Value; 2]>::try_from(vm.collect_unseen(&pair)?) {
                Ok([key, value]) => vm.insert(dict, key, value),
                Err(parts) => {
                    let length = parts.len();
                    raise!(
                        VALUE_ERROR,
                        "dictionary update sequence element #{index} has length {length}; 2 is required"
                    )
                }
            }
        })
    }

    /// Changes a dict or a set by one item at a time: an iterator may fail halfway, or read what it fills. Each change is
    /// made apart, so that no item is made under the labels of another.
    pub fn fill(
        &mut self,
        table: &Value,
        items: &Value,
        mut change: impl FnMut(&mut Self, Value) -> Res<()>,
    ) -> Res<()> {
        let (mut cursor, (table, _)) = (self.cursor(items)?, self.open_table(table)?);
        loop {
            let item = self.next_unseen(&mut cursor)?;
            self.monitor.reshape(&table.shape, self.monitor.seen);
            let Some(item) = item else { return Ok(()) };
            let ((), seen) = self.apart(|vm| change(vm, item))?;
            self.monitor.reshape(&table.shape, seen);
        }
    }

    /// Adds what `dict(source, **keywords)` would hold.
    pub fn update_from(&mut self, dict: &Value, args: Args) -> Res<()> {
        if let [_, _, ..] = args.values {
            raise!(TYPE_ERROR, "dict expected at most 1 argument, got {}", args.values.len());
        }
        args.optional(0).map_or(Ok(()), |source| self.update(dict, source))?;
        self.keyword_pairs(args.keywords).into_iter().try_for_each(|(name, value)| self.insert(dict, name, value))
    }
}

/// Whether a key that has been hashed equals one of a table that has been opened. Those have looked at all that this reads.
#[inline(always)]
fn plainly_equal(key: &Value, known: &Value) -> Option<bool> {
    match (key, known) {
        (Value::Str(_, a), Value::Str(_, b)) => Some(a.equals(b)),
        (Value::Tuple(_, a), Value::Tuple(_, b))
            if a.class().is_none() && b.class().is_none() && a.len() == b.len() =>
        {
            a.iter().zip(b.iter()).try_fold(true, |same, (a, b)| Some(same & a.flatly_equals(b)?))
        }
        _ => key.flatly_equals(known),
    }
}
