//! Counts the memory that values hold, and frees deep data without deep recursion.
//!
//! A session's values live on one thread, so the count is the thread's.

use std::any::Any;
use std::cell::{Cell, RefCell};

/// What the allocator and a reference count add to each value.
pub(super) const OVERHEAD: usize = 64;
const MAX_DROP_DEPTH: u32 = 64;

thread_local! {
    static LIVE_BYTES: Cell<usize> = const { Cell::new(0) };
    static DROP_DEPTH: Cell<u32> = const { Cell::new(0) };
    static ANY_DEFERRED: Cell<bool> = const { Cell::new(false) };
    static DEFERRED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

pub fn live_bytes() -> usize {
    LIVE_BYTES.get()
}

/// Notes that something which held `before` bytes now holds `after`.
#[inline]
pub(super) fn recount(before: usize, after: usize) {
    LIVE_BYTES.set(LIVE_BYTES.get().wrapping_add(after).wrapping_sub(before));
}

/// Memory that counts toward the limit until this is dropped. A library object that can grow holds one.
#[derive(Default)]
pub struct Charge(Cell<usize>);

impl Charge {
    pub fn new(bytes: usize) -> Charge {
        recount(0, bytes);
        Charge(Cell::new(bytes))
    }

    pub fn set(&self, bytes: usize) {
        recount(self.0.replace(bytes), bytes);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// Drops what a container held. Past a fixed depth the work waits for the outermost drop.
#[inline]
pub(super) fn dispose<T: 'static>(contents: T) {
    let depth = DROP_DEPTH.get();
    if depth >= MAX_DROP_DEPTH {
        return defer(Box::new(contents));
    }
    DROP_DEPTH.set(depth + 1);
    drop(contents);
    if depth == 0 && ANY_DEFERRED.get() {
        drop_deferred();
    }
    DROP_DEPTH.set(depth);
}

#[cold]
fn defer(contents: Box<dyn Any>) {
    // Once the thread has begun to end, there is no queue, and leaking is the safe choice.
    let mut contents = Some(contents);
    if DEFERRED.try_with(|queue| queue.borrow_mut().extend(contents.take())).is_ok() {
        ANY_DEFERRED.set(true);
    }
    std::mem::forget(contents);
}

#[cold]
fn drop_deferred() {
    while let Ok(Some(contents)) = DEFERRED.try_with(|queue| queue.borrow_mut().pop()) {
        drop(contents);
    }
    ANY_DEFERRED.set(false);
}
