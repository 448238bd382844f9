//! The hash table, in insertion order, behind dicts, sets and attributes.

use super::memory::{OVERHEAD, dispose, recount};
use super::{Shape, Str, Value};
use dyepack_taint::Label;
use hashbrown::HashTable;
use std::cell::{Ref, RefCell};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;
use std::sync::LazyLock;

/// Up to this many entries are searched in order, with no index.
const FEW: usize = 8;

static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);

/// A hash under a key that is random for each process. Plans must never learn one.
#[inline]
pub fn keyed_hash<T: Hash + ?Sized>(value: &T) -> u32 {
    HASHER.hash_one(value) as u32
}

/// The index takes its tag from a hash's top bits and its slot from the bottom ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[derive(Clone)]
pub struct Entry {
    pub hash: u32,
    /// Unbound where the entry was removed.
    pub key: Value,
    pub value: Value,
}

#[derive(Default)]
pub struct Table {
    entries: Vec<Entry>,
    index: Option<Box<HashTable<u32>>>,
    len: u32,
    /// No entry before this slot is live.
    first: u32,
}

fn bytes_for(slots: usize) -> usize {
    slots * (size_of::<Entry>() + 8)
}

impl Table {
    pub fn with_capacity(slots: usize) -> Table {
        let entries = Vec::with_capacity(slots);
        recount(0, bytes_for(entries.capacity()));
        Table { entries, index: None, len: 0, first: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The slot of an entry with this hash whose key `matches`.
    #[inline(always)]
    pub fn find(&self, hash: u32, mut matches: impl FnMut(usize, &Value) -> bool) -> Option<usize> {
        let mut fits =
            |slot: usize, entry: &Entry| entry.hash == hash && !entry.key.is_unbound() && matches(slot, &entry.key);
        match &self.index {
            None => self.entries.iter().enumerate().position(|(slot, entry)| fits(slot, entry)),
            Some(index) => index
                .find(widen(hash), |&slot| self.entries.get(slot as usize).is_some_and(|at| fits(slot as usize, at)))
                .map(|&slot| slot as usize),
        }
    }

    #[inline(always)]
    pub fn find_name(&self, name: &Rc<Str>) -> Option<usize> {
        self.find(
            name.hash(),
            |_, key| matches!(key, Value::Str(_, key) if Rc::ptr_eq(key, name) || key.as_str() == name.as_str()),
        )
    }

    pub fn find_text(&self, text: &str) -> Option<usize> {
        self.find(keyed_hash(text), |_, key| matches!(key, Value::Str(_, key) if key.as_str() == text))
    }

    pub fn get_text(&self, text: &str) -> Option<&Value> {
        self.value_at(self.find_text(text)?)
    }

    /// Sets the entry for `name`, in a table whose keys are all strings.
    pub fn set_name(&mut self, name: &Rc<Str>, value: Value) {
        match self.find_name(name) {
            Some(slot) => self.replace(slot, value),
            None => self.push(name.hash(), name.clone().into(), value),
        }
    }

    #[inline]
    pub fn at(&self, slot: usize) -> Option<&Entry> {
        self.entries.get(slot).filter(|entry| !entry.key.is_unbound())
    }

    #[inline]
    pub fn value_at(&self, slot: usize) -> Option<&Value> {
        self.entries.get(slot).map(|entry| &entry.value)
    }

    #[inline]
    pub fn value_mut(&mut self, slot: usize) -> Option<&mut Value> {
        self.entries.get_mut(slot).map(|entry| &mut entry.value)
    }

    #[inline]
    pub fn replace(&mut self, slot: usize, value: Value) {
        if let Some(entry) = self.entries.get_mut(slot) {
            entry.value.set(value);
        }
    }

    /// Adds an entry whose key is not in the table.
    pub fn push(&mut self, hash: u32, key: Value, value: Value) {
        if self.entries.len() == self.entries.capacity() {
            self.make_room();
        }
        let slot = self.entries.len() as u32;
        self.entries.push(Entry { hash, key, value });
        self.len += 1;
        match &mut self.index {
            Some(index) => {
                index.insert_unique(widen(hash), slot, |&slot| rehash(&self.entries, slot));
            }
            None if self.entries.len() > FEW => self.rebuild_index(),
            None => {}
        }
    }

    fn make_room(&mut self) {
        if self.len() < self.entries.len() / 2 {
            return self.compact();
        }
        let before = self.entries.capacity();
        self.entries.reserve(1);
        recount(bytes_for(before), bytes_for(self.entries.capacity()));
    }

    fn compact(&mut self) {
        self.entries.retain(|entry| !entry.key.is_unbound());
        self.first = 0;
        self.rebuild_index();
    }

    fn rebuild_index(&mut self) {
        let mut index = HashTable::with_capacity(self.entries.len());
        for (slot, entry) in self.entries.iter().enumerate().filter(|(_, entry)| !entry.key.is_unbound()) {
            index.insert_unique(widen(entry.hash), slot as u32, |&slot| rehash(&self.entries, slot));
        }
        self.index = Some(Box::new(index));
    }

    pub fn remove(&mut self, slot: usize) -> Option<Entry> {
        let entry = self.entries.get_mut(slot).filter(|entry| !entry.key.is_unbound())?;
        let removed = std::mem::replace(entry, Entry { hash: 0, key: Value::UNBOUND, value: Value::UNBOUND });
        if let Some(Ok(found)) =
            self.index.as_mut().map(|index| index.find_entry(widen(removed.hash), |&known| known as usize == slot))
        {
            found.remove();
        }
        self.len -= 1;
        while self.entries.last().is_some_and(|entry| entry.key.is_unbound()) {
            self.entries.pop();
        }
        self.first = self.next_from(0).map_or(0, |(slot, _)| slot as u32);
        // Otherwise walking a table that was once large would cost more than its length.
        if self.entries.len() > 4 * self.len() + FEW {
            self.compact();
        }
        Some(removed)
    }

    /// The first live entry at or after `slot`, and its slot.
    #[inline]
    pub fn next_from(&self, slot: usize) -> Option<(usize, &Entry)> {
        let start = slot.max(self.first as usize);
        (start..).zip(self.entries.get(start..)?).find(|(_, entry)| !entry.key.is_unbound())
    }

    pub fn last_slot(&self) -> Option<usize> {
        self.entries.len().checked_sub(1)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.key.is_unbound())
    }
}

fn rehash(entries: &[Entry], slot: u32) -> u64 {
    entries.get(slot as usize).map_or(0, |entry| widen(entry.hash))
}

impl Drop for Table {
    fn drop(&mut self) {
        recount(bytes_for(self.entries.capacity()), 0);
        dispose(std::mem::take(&mut self.entries));
    }
}

#[derive(Clone)]
pub enum DictKind {
    Plain,
    /// An object from a tool, whose keys are attributes too.
    Record,
    Counter,
    Ordered,
    /// With its `default_factory`.
    Default(Value),
    Set,
    FrozenSet,
}

pub struct Dict {
    pub shape: Shape,
    pub kind: DictKind,
    /// Do not hold a borrow across anything that may run the plan's code.
    pub table: RefCell<Table>,
}

impl Dict {
    pub fn new(shape: Label, kind: DictKind, table: Table) -> Dict {
        recount(0, 2 * OVERHEAD);
        Dict { shape: Shape::new(shape), kind, table: RefCell::new(table) }
    }

    #[inline]
    pub fn table(&self) -> Ref<'_, Table> {
        self.table.borrow()
    }

    pub fn len(&self) -> usize {
        self.table().len()
    }
}

impl Drop for Dict {
    fn drop(&mut self) {
        recount(2 * OVERHEAD, 0);
        if let DictKind::Default(factory) = &mut self.kind {
            dispose(std::mem::take(factory));
        }
    }
}
