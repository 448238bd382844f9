//! Strings, indexed by character.

use super::keyed_hash;
use super::memory::{OVERHEAD, recount};
use super::recent::spelling;
use compact_str::CompactString;
use std::cell::{Cell, OnceCell};
use std::ops::Deref;
use std::rc::Rc;

const UNKNOWN: u32 = u32::MAX;

thread_local! {
    static ASCII: [OnceCell<Rc<Str>>; 128] = const { [const { OnceCell::new() }; 128] };
}

pub struct Str {
    text: CompactString,
    hash: Cell<u32>,
    chars: Cell<u32>,
    /// The last character index that was looked up, and its byte offset, so that walking by index stays linear.
    cursor: Cell<(u32, u32)>,
    /// The slot at which a table last had it. Tables of one layout have it at the same.
    pub(super) last_slot: Cell<u32>,
}

impl Str {
    #[inline]
    pub fn new(text: impl Into<CompactString>) -> Rc<Str> {
        let text = text.into();
        recount(0, OVERHEAD + text.len());
        let (hash, chars) = (Cell::new(UNKNOWN), Cell::new(UNKNOWN));
        Rc::new(Str { text, hash, chars, cursor: Cell::default(), last_slot: Cell::default() })
    }

    pub fn joined(left: &str, right: &str) -> Rc<Str> {
        let mut joined = CompactString::with_capacity(left.len() + right.len());
        joined.push_str(left);
        joined.push_str(right);
        Str::new(joined)
    }

    #[inline(always)]
    pub fn equals(&self, other: &Str) -> bool {
        if std::ptr::eq(self, other) {
            return true;
        }
        // A call to `memcmp` costs more than comparing a short key here.
        let (own, other) = (self.as_bytes(), other.as_bytes());
        own.len() == other.len() && spelling(own).map_or_else(|| own == other, |own| Some(own) == spelling(other))
    }

    #[inline(always)]
    pub fn of_char(letter: char) -> Rc<Str> {
        ASCII.with(|ascii| ascii.get(letter as usize)?.get().cloned()).unwrap_or_else(|| Str::of_new_char(letter))
    }

    #[inline(never)]
    fn of_new_char(letter: char) -> Rc<Str> {
        let new = || Str::new(&*letter.encode_utf8(&mut [0; 4]));
        // These outlast a session, so they count toward none.
        let lasting = || {
            recount(OVERHEAD + 1, 0);
            new()
        };
        ASCII.with(|ascii| ascii.get(letter as usize).map_or_else(new, |known| known.get_or_init(lasting).clone()))
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn push_str(&mut self, more: &str) {
        recount(0, more.len());
        self.text.push_str(more);
        self.hash.set(UNKNOWN);
        if self.chars.get() != UNKNOWN {
            *self.chars.get_mut() += more.chars().count() as u32;
        }
    }

    #[inline(always)]
    pub fn hash(&self) -> u32 {
        if self.hash.get() == UNKNOWN { self.first_hash() } else { self.hash.get() }
    }

    #[inline(never)]
    fn first_hash(&self) -> u32 {
        self.hash.set(keyed_hash(self.as_str()));
        self.hash.get()
    }

    /// Python's `len`.
    #[inline]
    pub fn char_count(&self) -> usize {
        if self.chars.get() == UNKNOWN {
            self.chars.set(self.text.chars().count() as u32);
        }
        self.chars.get() as usize
    }

    /// The byte offset of the character at `index`, or the length in bytes if there is none.
    pub fn offset_of(&self, index: usize) -> usize {
        let count = self.char_count();
        if index >= count {
            return self.text.len();
        }
        if count == self.text.len() {
            return index;
        }
        let (known, offset) = self.cursor.get();
        let starts = [(0, 0), (known as usize, offset as usize), (count, self.text.len())];
        let (known, offset) = starts.into_iter().min_by_key(|(known, _)| known.abs_diff(index)).unwrap_or_default();
        let (before, after) = self.text.split_at(offset);
        let found = if index >= known {
            after.char_indices().nth(index - known).map(|(at, _)| offset + at)
        } else {
            before.char_indices().nth_back(known - index - 1).map(|(at, _)| at)
        };
        let found = found.unwrap_or(self.text.len());
        self.cursor.set((index as u32, found as u32));
        found
    }

    /// The characters from `start` up to `end`, as far as there are any.
    pub fn substring(&self, start: usize, end: usize) -> &str {
        self.text.get(self.offset_of(start)..self.offset_of(end)).unwrap_or("")
    }
}

impl Deref for Str {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.text
    }
}

impl Drop for Str {
    #[inline]
    fn drop(&mut self) {
        recount(OVERHEAD + self.text.len(), 0);
    }
}
