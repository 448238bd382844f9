//! The rules for reading and writing cells.
//!
//! Each is compiled twice. Most of a run is *plain*: every label is packed, and it does not matter that an operation can
//! fail. The dispatch loop asks that only after what may have changed it, and its plain copy then tests for neither.

use super::{Monitor, Rule};
use crate::value::Shape;
use dyepack_taint::{Label, Packed};
use std::ops::{Deref, DerefMut};

/// The monitor. With `PLAIN` it must be [plain](Monitor::is_plain), and nothing that it does here ends that.
pub struct Labeller<'m, const PLAIN: bool>(&'m mut Monitor);

/// Gives the monitor the methods of a labeller that assumes nothing.
macro_rules! for_any_labels {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline(always)]
        pub fn $name(&mut self, $($argument: $ty),*) $(-> $result)? {
            self.labeller::<false>().$name($($argument),*)
        }
    )*};
}

impl Monitor {
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        !self.watching && self.labels.are_all_packed()
    }

    #[inline(always)]
    pub fn labeller<const PLAIN: bool>(&mut self) -> Labeller<'_, PLAIN> {
        debug_assert!(!PLAIN || self.is_plain());
        Labeller(self)
    }

    for_any_labels! {
        fn steer(label: Label, by: Label) -> Label;
        fn written(label: Label) -> Label;
        fn settles(label: Label) -> bool;
        fn read(via: Label, shape: &Shape) -> Label;
        fn context(via: Label) -> Label;
        fn write(via: Label, shape: &Shape);
        fn replace_field(via: Label, shape: &Shape, old: Label) -> Label;
        fn owe_unless_covered(cell: Label, context: Label, shape: &Shape);
        fn reshape(shape: &Shape, by: Label);
    }
}

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// For a method that is not inlined, and so takes the labeller itself.
    #[inline(always)]
    pub fn again(&mut self) -> Labeller<'_, PLAIN> {
        Labeller(self.0)
    }

    #[inline(always)]
    pub fn join(&mut self, a: Label, b: Label) -> Label {
        if PLAIN { Packed::join(a, b) } else { self.labels.join_often_listed(a, b) }
    }

    #[inline(always)]
    pub fn steered(&mut self, label: Label) -> Label {
        if PLAIN { Packed::steered(label) } else { self.labels.steered(label) }
    }

    #[inline(always)]
    pub fn computed(&mut self, label: Label) -> Label {
        if PLAIN { Packed::computed(label) } else { self.labels.computed(label) }
    }

    #[inline(always)]
    pub fn covers(&self, high: Label, low: Label) -> bool {
        (PLAIN && Packed::holds(high, low)) || self.labels.covers(high, low)
    }

    /// Whether it matters that an operation can fail.
    #[inline(always)]
    pub fn is_watching(&self) -> bool {
        !PLAIN && self.watching
    }

    #[inline(always)]
    pub fn has_handler(&self) -> bool {
        !PLAIN && self.0.has_handler()
    }

    /// `label`, with `by` as an influence.
    #[inline(always)]
    pub fn steer(&mut self, label: Label, by: Label) -> Label {
        let by = self.steered(by);
        self.join(label, by)
    }

    /// The label that a value has once it is written to a variable.
    #[inline(always)]
    pub fn written(&mut self, label: Label) -> Label {
        self.join(label, self.gained_by_writes())
    }

    /// Notes an operation that can fail on data labelled `label`. If that raises the level of control, cells must be
    /// raised first: it then returns `false`, and the caller must turn to `Vm::may_fail_on`.
    #[inline(always)]
    pub fn settles(&mut self, label: Label) -> bool {
        !self.is_watching() || label.is_clean() || self.settles_watched(label)
    }

    /// As [`Labeller::settles`], for reading the global variable in `slot`. That fails only if it has no value.
    #[inline(always)]
    pub fn settles_global(&mut self, slot: u32, label: Label) -> bool {
        !self.is_watching() || !self.doubts_global(slot) || self.settles(label)
    }

    /// Reads a shape through a reference labelled `via`. Gives the label that all it holds has by that way.
    #[inline(always)]
    pub fn read(&mut self, via: Label, shape: &Shape) -> Label {
        if !shape.debt.get().is_clean() {
            self.collect_debt(via, shape);
        }
        self.join(via, shape.label.get())
    }

    /// What decided that a cell is reached now, through a reference labelled `via`.
    #[inline(always)]
    pub fn context(&mut self, via: Label) -> Label {
        let reached = self.join(via, self.seen);
        self.steer(self.control, reached)
    }

    /// Notes a write to a shape through a reference labelled `via`, before the operation looks at anything else.
    #[inline(always)]
    pub fn write(&mut self, via: Label, shape: &Shape) {
        self.read(via, shape);
        let context = self.context(via);
        if context != shape.label.get() && !context.is_clean() {
            self.owe_unless_covered(shape.label.get(), context, shape);
            shape.label.set(self.join(shape.label.get(), context));
        }
    }

    /// Notes that a field labelled `old` is replaced, through a reference labelled `via` to a shape that has been read.
    /// Like a variable, the field is a cell of its own. Gives what the new value gains.
    #[inline(always)]
    pub fn replace_field(&mut self, via: Label, shape: &Shape, old: Label) -> Label {
        let context = self.context(via);
        if !context.is_clean() {
            let as_read = self.join(old, shape.label.get());
            self.owe_unless_covered(as_read, context, shape);
        }
        context
    }

    /// The backstop: a write that the cell's label did not foresee.
    #[inline(always)]
    pub fn owe_unless_covered(&mut self, cell: Label, context: Label, shape: &Shape) {
        if !self.covers(cell, context) && self.rules.hold(Rule::UnforeseenWritesStick) {
            shape.debt.set(self.join(shape.debt.get(), context));
            self.why_stuck = self.steer(self.why_stuck, cell);
        }
    }

    /// Notes that `by` steered what a write did to a shape.
    #[inline(always)]
    pub fn reshape(&mut self, shape: &Shape, by: Label) {
        shape.label.set(self.steer(shape.label.get(), by));
    }
}

impl<const PLAIN: bool> Deref for Labeller<'_, PLAIN> {
    type Target = Monitor;

    #[inline(always)]
    fn deref(&self) -> &Monitor {
        self.0
    }
}

impl<const PLAIN: bool> DerefMut for Labeller<'_, PLAIN> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Monitor {
        self.0
    }
}
