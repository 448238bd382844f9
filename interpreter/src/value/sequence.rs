//! Lists, tuples, bytes and large integers.

use super::memory::{OVERHEAD, dispose, recount};
use super::{Charge, Class, Shape, Value};
use dyepack_taint::Label;
use num_bigint::BigInt;
use std::cell::{Ref, RefCell, RefMut};
use std::ops::Deref;
use std::rc::Rc;

pub struct List {
    pub shape: Shape,
    items: RefCell<Vec<Value>>,
}

fn bytes_for(slots: usize) -> usize {
    OVERHEAD + slots * size_of::<Value>()
}

#[cold]
fn make_room(items: &mut Vec<Value>) {
    let before = items.capacity();
    items.reserve(1);
    recount(bytes_for(before), bytes_for(items.capacity()));
}

impl List {
    pub fn new(shape: Label, items: Vec<Value>) -> List {
        recount(0, bytes_for(items.capacity()));
        List { shape: Shape::new(shape), items: RefCell::new(items) }
    }

    /// Do not hold this across anything that may run the plan's code.
    #[inline]
    pub fn items(&self) -> Ref<'_, Vec<Value>> {
        self.items.borrow()
    }

    /// As [`List::items`].
    #[inline]
    pub fn items_mut(&self) -> RefMut<'_, [Value]> {
        RefMut::map(self.items.borrow_mut(), Vec::as_mut_slice)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.items().len()
    }

    #[inline]
    pub fn item(&self, index: usize) -> Option<Value> {
        self.items().get(index).cloned()
    }

    /// Adds a copy of `item`.
    #[inline(always)]
    pub fn push(&self, item: &Value) {
        let mut items = self.items.borrow_mut();
        if items.len() == items.capacity() {
            make_room(&mut items);
        }
        items.push_mut(Value::UNBOUND).fill(item.clone());
    }

    /// `change` must not run the plan's code.
    #[inline]
    pub fn edit<T>(&self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        let mut items = self.items.borrow_mut();
        let before = items.capacity();
        let result = change(&mut items);
        if items.capacity() != before {
            recount(bytes_for(before), bytes_for(items.capacity()));
        }
        result
    }
}

/// Drops its values with no call for those that others share.
struct Released(Vec<Value>);

impl Drop for Released {
    #[inline]
    fn drop(&mut self) {
        while let Some(last) = self.0.last_mut() {
            last.set(Value::UNBOUND);
            std::mem::forget(self.0.pop());
        }
    }
}

impl Drop for List {
    fn drop(&mut self) {
        let items = self.items.get_mut();
        recount(bytes_for(items.capacity()), 0);
        dispose(Released(std::mem::take(items)));
    }
}

pub struct Tuple(Items);

/// Most tuples are plain pairs, which take no second allocation.
enum Items {
    Pair([Value; 2]),
    /// With the class of a named tuple.
    Others(Box<[Value]>, Option<Rc<Class>>),
}

impl Tuple {
    pub fn new(items: Vec<Value>, class: Option<Rc<Class>>) -> Tuple {
        recount(0, bytes_for(items.len()));
        let pair: Result<[Value; 2], Vec<Value>> = if class.is_none() { items.try_into() } else { Err(items) };
        Tuple(pair.map_or_else(|others| Items::Others(others.into(), class), Items::Pair))
    }

    #[inline(always)]
    pub fn pair(first: Value, second: Value) -> Tuple {
        recount(0, bytes_for(2));
        Tuple(Items::Pair([first, second]))
    }

    #[inline]
    pub fn class(&self) -> Option<&Rc<Class>> {
        match &self.0 {
            Items::Pair(_) => None,
            Items::Others(_, class) => class.as_ref(),
        }
    }

    #[inline]
    pub fn as_pair_mut(&mut self) -> Option<&mut [Value; 2]> {
        if let Items::Pair(pair) = &mut self.0 { Some(pair) } else { None }
    }

    pub fn items_mut(&mut self) -> &mut [Value] {
        match &mut self.0 {
            Items::Pair(pair) => pair,
            Items::Others(others, _) => others,
        }
    }
}

impl Deref for Tuple {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        match &self.0 {
            Items::Pair(pair) => pair,
            Items::Others(others, _) => others,
        }
    }
}

impl Drop for Tuple {
    fn drop(&mut self) {
        recount(bytes_for(self.len()), 0);
        if self.iter().any(Value::may_free_others) {
            dispose(std::mem::replace(&mut self.0, Items::Others(Box::default(), None)));
        }
    }
}

pub struct Bytes {
    bytes: Vec<u8>,
    _charge: Charge,
}

impl Bytes {
    pub fn new(bytes: Vec<u8>) -> Bytes {
        Bytes { _charge: Charge::new(OVERHEAD + bytes.capacity()), bytes }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

pub struct Big {
    number: BigInt,
    _charge: Charge,
}

impl Big {
    pub fn new(number: BigInt) -> Big {
        Big { _charge: Charge::new(OVERHEAD + number.bits() as usize / 8), number }
    }
}

impl Deref for Big {
    type Target = BigInt;

    fn deref(&self) -> &BigInt {
        &self.number
    }
}
