//! Raises the control label at branches, at operations that can fail, and for code that the library calls back.

use super::extent::Extent;
use super::{Labeller, NEVER, Rule};
use crate::bytecode::Code;
use crate::error::{Res, Stop};
use crate::value::Value;
use crate::vm::Vm;
use dyepack_taint::{Label, Packed};

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// Whether a branch on a test labelled `label` surely changes nothing.
    #[inline(always)]
    pub fn absorbs(&self, label: Label) -> bool {
        match PLAIN {
            true => Packed::holds(self.control, label),
            false if label.is_clean() => true,
            false => !self.watching && (self.control.plainly_holds(label) || self.absorbed == (self.control, label)),
        }
    }

    /// Enters the branch at `at`, on a test labelled `label`, in the frame whose registers start at `base` and whose
    /// regions start at `floor`. With `false`, nothing was done and the caller must turn to `Vm::branch_on`.
    #[inline(always)]
    pub fn branches(
        mut self,
        stack: &mut [Value],
        base: usize,
        floor: usize,
        code: &Code,
        at: usize,
        label: Label,
    ) -> bool {
        if !self.rules.hold(Rule::BranchesRaiseControl) {
            return true;
        }
        if !self.settles(label) {
            return false;
        }
        let control = self.steer(self.control, label);
        // Any region that is open now lasts at least as long as this one would.
        if !PLAIN && control == self.control {
            self.absorbed = (control, label);
        }
        if control == self.control || self.has_handler() {
            return true;
        }
        let Some(extent) = code.known_extent(at) else { return false };
        if extent.may_write() {
            self.again().raise_written(stack, base, extent, label);
        }
        self.open_region(floor, extent.meet);
        self.control = control;
        true
    }

    #[inline(never)]
    fn raise_written(mut self, stack: &mut [Value], base: usize, extent: &Extent, label: Label) {
        if !self.covers(self.control, label) {
            self.foresee(stack, base, extent, label);
        }
        if let Some(shape) = extent.accumulator.and_then(|register| stack.get(base + register as usize)?.shape()) {
            self.reshape(shape, label);
        }
    }

    /// Raises control for a callee that something labelled `chooser` chose. Gives the label from before.
    #[inline(always)]
    pub fn enter_callee(&mut self, chooser: Label) -> Label {
        let before = self.control;
        if self.rules.hold(Rule::BranchesRaiseControl) {
            self.control = self.steer(before, chooser);
        }
        before
    }

    #[inline(always)]
    pub fn leave_callee(&mut self, before: Label) {
        if !self.has_handler() {
            self.control = before;
        }
    }
}

impl Vm<'_> {
    /// Enters the branch that the running frame has reached, on a test labelled `label`.
    pub fn branch_on(&mut self, code: &Code, label: Label) -> Res<()> {
        let Some(frame) = self.frames.last().filter(|_| !label.is_clean()) else { return Ok(()) };
        let (base, floor, at) = (frame.base, frame.floor, self.at);
        self.may_fail_on(label);
        self.measure_extent(code, at)?;
        self.monitor.labeller::<false>().branches(&mut self.stack, base, floor, code, at, label);
        Ok(())
    }

    /// Works out the extent of the region at `at`, at a cost in steps. Gives the point where its paths meet.
    pub fn measure_extent(&mut self, code: &Code, at: usize) -> Res<u32> {
        if code.known_extent(at).is_none() {
            self.work(code.extent(at).size)?;
        }
        Ok(code.extent(at).meet)
    }

    /// Notes an operation that can fail, on some data, with operands labelled `label`. With a handler active it is a
    /// branch, whether it fails or not, whose paths meet after the outermost `try`.
    #[inline(always)]
    pub fn may_fail_on(&mut self, label: Label) {
        if !self.monitor.settles(label) {
            self.raise_rest_of_try(label);
        }
    }

    #[cold]
    #[inline(never)]
    fn raise_rest_of_try(&mut self, label: Label) {
        let (outermost, meet) = self.monitor.outermost;
        // What the operation has looked at differs between runs that must raise the same cells.
        let seen = std::mem::take(&mut self.monitor.seen);
        for (index, frame) in self.frames.iter().enumerate().skip(outermost) {
            let at = self.frames.get(index + 1).map_or(self.at, |callee| callee.called_at);
            let extent = frame.code.failure_extent(at as u32, if index == outermost { meet } else { NEVER });
            self.monitor.labeller::<false>().foresee(&mut self.stack, frame.base, &extent, label);
        }
        self.monitor.seen = seen;
        self.monitor.control = self.monitor.steer(self.monitor.control, label);
    }

    /// Runs the plan's own code, or a tool, under all that the operation in progress has looked at.
    #[inline(always)]
    pub fn under_seen<T>(&mut self, run: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let seen = self.monitor.seen;
        self.may_fail_on(seen);
        let before = self.monitor.labeller::<false>().enter_callee(seen);
        self.monitor.seen = Label::CLEAN;
        let result = run(self);
        self.monitor.seen = seen;
        // An exception takes its control label along, to a handler or to the end of the plan.
        if result.is_ok() {
            self.monitor.labeller::<false>().leave_callee(before);
        }
        result
    }

    /// Runs `attempt` as the body of a `try` whose handler is the caller, which gets any exception as the inner error.
    /// The library must catch exceptions in no other way. Whatever may have caused one has then been looked at.
    pub fn guarded<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Res<T>) -> Res<Result<T, Stop>> {
        let before = self.monitor.control;
        self.monitor.enter_handlers(1, self.frames.len(), NEVER);
        let result = attempt(self);
        self.monitor.leave_handlers(1);
        let result = match result {
            Err(stop) if stop.exception().is_none() => return Err(stop),
            caught => caught,
        };
        if self.monitor.control != before {
            self.look_at_label(self.monitor.control);
        }
        if let Some(exception) = result.as_ref().err().and_then(Stop::exception) {
            self.look(exception);
        }
        if !self.monitor.has_handler() {
            self.monitor.control = before;
        }
        Ok(result)
    }
}
