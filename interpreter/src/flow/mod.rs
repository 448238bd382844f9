//! The rules by which labels follow control flow. `docs/labels.md` gives the reasons.

pub mod effect;
mod extent;
mod follow;
mod foresee;
mod labeller;
mod look;
mod regions;

pub use extent::Extents;
pub use follow::is_inert;
pub use labeller::Labeller;

use crate::library::random;
use crate::value::{Changed, Shape, Value};
use dyepack_taint::{Label, Labels, Passage};

/// The `meet` of a region that lasts until its function ends.
pub const NEVER: u32 = u32::MAX;

/// A region that has been entered and whose paths have not met.
pub struct Open {
    pub meet: u32,
    pub control_before: Label,
}

/// A session's labels, and those of the point that its plan has reached.
pub struct Monitor {
    pub labels: Labels,
    /// What decided that this point is reached. It only ever steers.
    pub control: Label,
    /// All that the operation in progress has looked at. Clean between instructions.
    pub seen: Label,
    /// Joined into every later call of the session. It is kept apart from `control`, so that no other label depends on it.
    pub stuck: Label,
    /// All that decided which labels stuck. A call that they refuse shows that, so it sticks in its turn.
    why_stuck: Label,
    /// The join of all that tools have returned.
    pub admitted: Label,
    pub open: Vec<Open>,
    /// A control label, and a label that adds nothing to it: a loop asks the same on every turn.
    absorbed: (Label, Label),
    /// How many handlers are active, in all frames. While there is one, `control` only rises.
    handlers: usize,
    /// The frame of the outermost of them, and where its paths meet.
    outermost: (usize, u32),
    strict: bool,
    /// Whether it matters that an operation can fail.
    watching: bool,
    /// For each global variable, whether data may have decided that it has a value.
    doubted_globals: Vec<bool>,
    /// The generator behind the functions of `random`. It is a cell that no variable holds.
    pub random_state: Value,
    pub changed: Changed,
    pub rules: Rules,
}

/// A bit for each rule that is switched off, which only tests of the tests and benchmarks' controls do.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "testing"), expect(dead_code))]
pub struct Rules(u8);

/// The control-flow rules, by what each does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    BranchesRaiseControl,
    FailuresRaiseControl,
    WritesJoinControl,
    BranchesRaiseCells,
    UnforeseenWritesStick,
    StopsStick,
    /// For speed alone: no label may have another level without it.
    ShortcutsAreTaken,
}

impl Rules {
    #[cfg(feature = "testing")]
    pub fn without(self, rule: Rule) -> Rules {
        Rules(self.0 | (1 << rule as u8))
    }

    #[cfg(feature = "testing")]
    #[inline(always)]
    pub fn hold(self, rule: Rule) -> bool {
        self.0 & (1 << rule as u8) == 0
    }

    #[cfg(not(feature = "testing"))]
    #[inline(always)]
    pub fn hold(self, _: Rule) -> bool {
        true
    }
}

impl Monitor {
    pub fn new(strict: bool) -> Monitor {
        Monitor {
            labels: Labels::new(),
            control: Label::CLEAN,
            seen: Label::CLEAN,
            stuck: Label::CLEAN,
            why_stuck: Label::CLEAN,
            admitted: Label::CLEAN,
            open: Vec::new(),
            absorbed: Default::default(),
            handlers: 0,
            outermost: (0, NEVER),
            strict,
            watching: strict,
            doubted_globals: Vec::new(),
            random_state: random::first_state(),
            changed: Changed::default(),
            rules: Rules(0),
        }
    }

    /// Forgets the point that the last plan reached.
    pub fn start_plan(&mut self, globals: usize) {
        self.doubted_globals.resize(globals, false);
        (self.control, self.seen) = (Label::CLEAN, Label::CLEAN);
        self.open.clear();
        self.leave_handlers(self.handlers);
    }

    #[inline(always)]
    pub fn join(&mut self, a: Label, b: Label) -> Label {
        self.labels.join(a, b)
    }

    #[inline(always)]
    pub fn gained_by_writes(&self) -> Label {
        if self.rules.hold(Rule::WritesJoinControl) { self.control } else { Label::CLEAN }
    }

    #[inline(always)]
    pub fn takes_shortcuts(&self) -> bool {
        self.rules.hold(Rule::ShortcutsAreTaken)
    }

    /// Makes `label` stick, for a reason labelled `why`.
    pub fn stick(&mut self, label: Label, why: Label) {
        let label = self.labels.steered(label);
        let label = self.labels.passed(label, Passage::Stick);
        self.stuck = self.join(self.stuck, label);
        self.why_stuck = self.steer(self.why_stuck, why);
    }

    /// The label of the fact that something has stuck.
    pub fn stuck_with_reasons(&mut self) -> Label {
        if self.stuck.is_clean() { Label::CLEAN } else { self.join(self.stuck, self.why_stuck) }
    }

    /// Notes that the call in progress was refused, perhaps for what has stuck, and that `reveals` is about to stick.
    pub fn note_refusal(&mut self, reveals: Label) {
        if !self.stuck.is_clean() {
            self.stuck = self.join(self.stuck, self.why_stuck);
        }
        if !reveals.is_clean() {
            self.why_stuck = self.steer(self.why_stuck, self.seen);
        }
    }

    pub fn doubts_global(&self, slot: u32) -> bool {
        self.doubted_globals.get(slot as usize) != Some(&false)
    }

    /// Notes that the variable in `slot`, if it is a global one, may have a value in one run and none in another. Only
    /// two things lead there, and all runs share both: a plan's text that deletes it, and a raise while it has none.
    pub fn doubt_global(&mut self, slot: usize) {
        self.doubted_globals.get_mut(slot).into_iter().for_each(|doubted| *doubted = true);
    }

    #[cold]
    #[inline(never)]
    fn settles_watched(&mut self, label: Label) -> bool {
        if self.strict && !self.labels.covers(self.stuck, label) {
            let secrecy = self.labels.secrecy_of(label);
            let why = self.join(label, self.control);
            self.stick(secrecy, why);
        }
        if self.handlers > 0 && self.rules.hold(Rule::FailuresRaiseControl) {
            if !self.labels.covers(self.control, label) {
                return false;
            }
            self.control = self.steer(self.control, label);
        }
        true
    }

    /// In another run the cell may be unchanged and unraised. That is harmless only if this use is as secret in both.
    #[cold]
    #[inline(never)]
    fn collect_debt(&mut self, via: Label, shape: &Shape) {
        let context = self.context(via);
        if !self.labels.covers(context, shape.debt.get()) {
            self.stick(shape.debt.get(), context);
        }
    }

    #[inline(always)]
    pub fn has_handler(&self) -> bool {
        self.handlers > 0
    }

    /// Activates `count` handlers in the frame at `frame`. Their paths meet at `meet`, unless there are others outside.
    pub fn enter_handlers(&mut self, count: usize, frame: usize, meet: u32) {
        if self.handlers == 0 {
            self.outermost = (frame, meet);
        }
        self.handlers += count;
        self.watching = true;
    }

    pub fn leave_handlers(&mut self, count: usize) {
        self.handlers -= count;
        self.watching = self.strict || self.handlers > 0;
    }

    /// Opens a region in the frame whose regions start at `floor`. Regions that meet at one point are one.
    #[inline(always)]
    pub fn open_region(&mut self, floor: usize, meet: u32) {
        if self.open.len() <= floor || self.open.last().is_some_and(|top| top.meet != meet) {
            self.open.push(Open { meet, control_before: self.control });
        }
    }

    #[inline(always)]
    pub fn meet(&mut self, floor: usize, at: u32) {
        if self.open.len() > floor
            && let Some(top) = self.open.pop_if(|top| top.meet == at)
        {
            self.control = top.control_before;
        }
    }
}
