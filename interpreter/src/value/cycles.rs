//! Frees reference cycles when a session ends.
//!
//! A value is made only of older ones, so each cycle passes through one that was changed later. Those are noted, weakly,
//! at their first change, and emptied at the end.

use super::{Shape, Value};
use std::rc::{Rc, Weak};

/// The notes are swept of values that have gone when there are twice as many as last time, and this many more.
const SLACK: usize = 64;

pub trait Holder {
    /// Drops all that was stored in it.
    fn empty(&self);
}

#[derive(Default)]
pub struct Changed {
    holders: Vec<Weak<dyn Holder>>,
    sweep_at: usize,
}

impl Changed {
    /// Notes that `stored` is put into `holder`.
    #[inline(always)]
    pub fn note_store(&mut self, holder: &Value, stored: &Value) {
        if stored.may_free_others()
            && let Some(shape) = holder.shape()
        {
            self.note(holder, shape);
        }
    }

    #[inline(always)]
    pub fn note(&mut self, holder: &Value, shape: &Shape) {
        if !shape.was_changed.replace(true) {
            self.add(holder);
        }
    }

    #[inline(never)]
    fn add(&mut self, holder: &Value) {
        if self.holders.len() >= self.sweep_at {
            self.holders.retain(|holder| holder.strong_count() > 0);
            self.sweep_at = 2 * self.holders.len() + SLACK;
        }
        self.holders.push(match holder {
            Value::List(_, list) => Rc::downgrade(list) as _,
            Value::Dict(_, dict) | Value::Set(_, dict) => Rc::downgrade(dict) as _,
            Value::Instance(_, instance) => Rc::downgrade(instance) as _,
            Value::Class(_, class) => Rc::downgrade(class) as _,
            Value::Iter(_, iter) => Rc::downgrade(iter) as _,
            Value::Variable(_, variable) => Rc::downgrade(variable) as _,
            Value::Object(_, object) => match object.behaviour().writes_to() {
                Some(target) => return self.add(target),
                None => Rc::downgrade(object) as _,
            },
            _ => return,
        });
    }
}

impl Drop for Changed {
    fn drop(&mut self) {
        self.holders.iter().filter_map(Weak::upgrade).for_each(|holder| holder.empty());
    }
}

macro_rules! holders {
    ($($ty:ident: |$it:ident| $taken:expr;)*) => {$(
        impl Holder for super::$ty {
            fn empty(&self) {
                let $it = self;
                let _taken = $taken;
            }
        }
    )*};
}

holders! {
    List: |list| list.edit(std::mem::take);
    Dict: |dict| dict.table.take();
    Instance: |instance| instance.fields.take();
    Class: |class| (class.attributes.take(), class.extension.take());
    Iter: |iter| (iter.stream.take(), iter.returned.take());
    Variable: |variable| variable.value.take();
}

impl Holder for super::Object {
    fn empty(&self) {
        self.behaviour().empty();
    }
}
