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

/// The hash of a string or of an integer that fits.
#[inline(always)]
pub fn flat_hash(key: &Value) -> Option<u32> {
    match key {
        Value::Str(_, text) => Some(text.hash()),
        Value::Int(_, number) => Some(keyed_hash(number)),
        _ => None,
    }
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
    index: Option<Box<Index>>,
    len: u32,
    /// The [`bit_of`] each hash that it has held, so that most searches of a small table in vain are not begun.
    filter: u32,
}

struct Index {
    slots: HashTable<u32>,
    /// No entry before this slot is live.
    first: usize,
}

#[inline(always)]
fn bit_of(hash: u32) -> u32 {
    1 << (hash % u32::BITS)
}

fn bytes_for(slots: usize) -> usize {
    slots * (size_of::<Entry>() + 8)
}

impl Table {
    pub fn with_capacity(slots: usize) -> Table {
        let entries = Vec::with_capacity(slots);
        recount(0, bytes_for(entries.capacity()));
        Table { entries, index: None, len: 0, filter: 0 }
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
                .slots
                .find(widen(hash), |&slot| self.entries.get(slot as usize).is_some_and(|at| fits(slot as usize, at)))
                .map(|&slot| slot as usize),
        }
    }

    /// Whether some key has this hash.
    #[inline(always)]
    pub fn holds_hash(&self, hash: u32) -> bool {
        self.filter & bit_of(hash) != 0 && self.find(hash, |_, _| true).is_some()
    }

    #[inline(always)]
    pub fn holds_name(&self, name: &Rc<Str>) -> bool {
        self.filter & bit_of(name.hash()) != 0 && self.find_name(name).is_some()
    }

    #[inline(always)]
    pub fn find_name(&self, name: &Rc<Str>) -> Option<usize> {
        self.seek_text(name).flatten()
    }

    /// The slot of a string. With an outer `None` it is not there, but some other kind of key might equal it.
    #[inline(always)]
    pub fn seek_text(&self, text: &Rc<Str>) -> Option<Option<usize>> {
        let slot = text.last_slot.get() as usize;
        match self.entries.get(slot) {
            Some(Entry { key: Value::Str(_, key), .. }) if Rc::ptr_eq(key, text) => Some(Some(slot)),
            _ => self.search_text(text),
        }
    }

    #[inline(never)]
    fn search_text(&self, text: &Str) -> Option<Option<usize>> {
        let (hash, last) = (text.hash(), text.last_slot.get() as usize);
        let is_text = |key: &Value| if let Value::Str(_, key) = key { Some(key.equals(text)) } else { None };
        if self.entries.get(last).is_some_and(|entry| entry.hash == hash && is_text(&entry.key) == Some(true)) {
            return Some(Some(last));
        }
        let found = self.seek(hash, is_text)?;
        found.inspect(|slot| text.last_slot.set(*slot as u32));
        Some(found)
    }

    /// As [`Table::seek_text`].
    #[inline(never)]
    pub fn seek_int(&self, number: i64) -> Option<Option<usize>> {
        self.seek(keyed_hash(&number), |key| if let Value::Int(_, key) = key { Some(*key == number) } else { None })
    }

    #[inline(always)]
    fn seek(&self, hash: u32, matches: impl Fn(&Value) -> Option<bool>) -> Option<Option<usize>> {
        let mut is_sure = true;
        let found = self.find(hash, |_, key| {
            let verdict = matches(key);
            is_sure &= verdict.is_some();
            verdict == Some(true)
        });
        (found.is_some() || is_sure).then_some(found)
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

    /// As [`Table::value_mut`], for a slot whose key equals `text`. That becomes the key, and so is found sooner next time.
    #[inline(always)]
    pub fn value_under(&mut self, slot: usize, text: &Rc<Str>) -> Option<&mut Value> {
        let entry = self.entries.get_mut(slot)?;
        if let Value::Str(_, key) = &mut entry.key
            && !Rc::ptr_eq(key, text)
        {
            *key = text.clone();
        }
        Some(&mut entry.value)
    }

    #[inline]
    pub fn replace(&mut self, slot: usize, value: Value) {
        if let Some(entry) = self.entries.get_mut(slot) {
            entry.value.set(value);
        }
    }

    /// Adds an entry whose key is not in the table.
    #[inline(always)]
    pub fn push(&mut self, hash: u32, key: Value, value: Value) {
        if self.entries.len() == self.entries.capacity() {
            self.make_room();
        }
        self.entries.push(Entry { hash, key, value });
        self.len += 1;
        self.filter |= bit_of(hash);
        if self.index.is_some() || self.entries.len() > FEW {
            self.index_last(hash);
        }
    }

    /// Adds an entry for a name that is not in the table, and gives the place for its value.
    #[inline(always)]
    #[expect(clippy::expect_used, reason = "an entry has just been added")]
    pub fn push_name(&mut self, name: &Rc<Str>) -> &mut Value {
        self.push(name.hash(), Value::NONE, Value::UNBOUND);
        let entry = self.entries.last_mut().expect("the new entry");
        entry.key.fill(name.clone().into());
        &mut entry.value
    }

    #[inline(never)]
    fn index_last(&mut self, hash: u32) {
        let Some(index) = &mut self.index else { return self.rebuild_index() };
        index.slots.insert_unique(widen(hash), self.entries.len() as u32 - 1, |&slot| rehash(&self.entries, slot));
    }

    #[inline(never)]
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
        self.rebuild_index();
    }

    fn rebuild_index(&mut self) {
        let mut index = HashTable::with_capacity(self.entries.len());
        for (slot, entry) in self.entries.iter().enumerate().filter(|(_, entry)| !entry.key.is_unbound()) {
            index.insert_unique(widen(entry.hash), slot as u32, |&slot| rehash(&self.entries, slot));
        }
        self.index = Some(Box::new(Index { slots: index, first: 0 }));
    }

    pub fn remove(&mut self, slot: usize) -> Option<Entry> {
        let entry = self.entries.get_mut(slot).filter(|entry| !entry.key.is_unbound())?;
        let removed = std::mem::replace(entry, Entry { hash: 0, key: Value::UNBOUND, value: Value::UNBOUND });
        if let Some(Ok(found)) = self
            .index
            .as_mut()
            .map(|index| index.slots.find_entry(widen(removed.hash), |&known| known as usize == slot))
        {
            found.remove();
        }
        self.len -= 1;
        while self.entries.last().is_some_and(|entry| entry.key.is_unbound()) {
            self.entries.pop();
        }
        let first = self.next_from(0).map_or(0, |(slot, _)| slot);
        self.index.iter_mut().for_each(|index| index.first = first);
        // Otherwise walking a table that was once large would cost more than its length.
        if self.entries.len() > 4 * self.len() + FEW {
            self.compact();
        }
        Some(removed)
    }

    /// The first live entry at or after `slot`, and its slot.
    #[inline(always)]
    pub fn next_from(&self, slot: usize) -> Option<(usize, &Entry)> {
        if let Some(entry) = self.at(slot) {
            return Some((slot, entry));
        }
        self.next_after_gap(slot)
    }

    fn next_after_gap(&self, slot: usize) -> Option<(usize, &Entry)> {
        let start = slot.max(self.index.as_ref().map_or(0, |index| index.first));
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
