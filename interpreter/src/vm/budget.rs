//! Keeps a run within its limits.

use super::Vm;
use crate::error::Res;
use crate::value::{Value, live_bytes};
use crate::{Limit, Limits};

/// Time and memory are checked once in so many steps.
const STEPS_PER_CHECK: u64 = 1024;
/// A step is about as long as touching this many values, or sixteen bytes for each.
const WORK_PER_STEP: usize = 4;
/// Smaller allocations are left to the periodic check.
const SMALL_ALLOCATION: usize = 1024;

pub struct Budget {
    /// Steps until the next check.
    pub fuel: i64,
    /// Steps taken, and those in `fuel`.
    issued: u64,
    /// How much deeper the run may go.
    levels: u32,
    pub calls: u32,
    /// The size of the arguments that the host has been given.
    pub sent_bytes: usize,
}

impl Budget {
    pub fn new(limits: &Limits) -> Budget {
        Budget { fuel: 0, issued: 0, levels: limits.depth.min(Limits::MAX_DEPTH), calls: 0, sent_bytes: 0 }
    }

    /// The common case of [`Vm::descend`]. With `false`, it has done nothing.
    #[inline(always)]
    pub(super) fn descends(&mut self, values: usize) -> bool {
        let fuel = self.fuel - cost_of(values);
        let fits = fuel >= 0 && self.levels > 0;
        if fits {
            (self.fuel, self.levels) = (fuel, self.levels - 1);
        }
        fits
    }
}

#[inline(always)]
fn cost_of(values: usize) -> i64 {
    1 + (values / WORK_PER_STEP) as i64
}

impl Vm<'_> {
    /// Takes one step. Every loop whose length the plan chooses must call this or [`Vm::work`].
    #[inline(always)]
    pub fn tick(&mut self) -> Res<()> {
        self.work(0)
    }

    /// Pays for touching so many values.
    #[inline(always)]
    pub fn work(&mut self, values: usize) -> Res<()> {
        self.budget.fuel -= cost_of(values);
        if self.budget.fuel < 0 { self.refuel() } else { Ok(()) }
    }

    #[cold]
    pub(super) fn refuel(&mut self) -> Res<()> {
        let taken = self.budget.issued.saturating_add_signed(-self.budget.fuel);
        let left = self.limits.steps.checked_sub(taken).ok_or(Limit::Steps)?;
        self.budget.fuel = left.min(STEPS_PER_CHECK) as i64;
        self.budget.issued = taken + left.min(STEPS_PER_CHECK);
        self.check_limits()
    }

    pub fn check_limits(&mut self) -> Res<()> {
        if self.host.out_of_time() {
            return Err(Limit::Time.into());
        }
        self.check_memory(0)
    }

    fn check_memory(&self, more: usize) -> Res<()> {
        let held = live_bytes() + self.budget.sent_bytes + self.monitor.labels.bytes() + self.top * size_of::<Value>();
        // Strings count their characters in 32 bits.
        let fits = more < u32::MAX as usize / 2 && held + more <= self.limits.memory_bytes;
        if fits { Ok(()) } else { Err(Limit::Memory.into()) }
    }

    /// Pays for filling so many bytes. Call it before any allocation that may be much larger than the operands.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> Res<()> {
        self.grow(0, bytes)
    }

    #[inline]
    pub fn reserve_values(&mut self, count: usize) -> Res<()> {
        self.reserve(count.saturating_mul(size_of::<Value>()))
    }

    /// As [`Vm::reserve`], for a buffer that is not yet in a value and already `held` so many bytes.
    #[inline]
    pub fn grow(&mut self, held: usize, more: usize) -> Res<()> {
        let total = held.saturating_add(more);
        if total > SMALL_ALLOCATION {
            // A buffer that grows may double.
            self.check_memory(total.saturating_add(held))?;
        }
        self.work(more / 16)
    }

    /// Runs one level deeper. Every recursion whose depth the plan chooses must go through this.
    #[inline(always)]
    pub fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        self.take_level()?;
        let result = run(self);
        self.ascend();
        result
    }

    #[inline(always)]
    fn take_level(&mut self) -> Res<()> {
        self.budget.levels = self.budget.levels.checked_sub(1).ok_or(Limit::Depth)?;
        Ok(())
    }

    /// Goes one level deeper, at the cost of touching so many values.
    #[inline(always)]
    pub(super) fn descend(&mut self, values: usize) -> Res<()> {
        self.work(values)?;
        self.take_level()
    }

    #[inline(always)]
    pub(super) fn ascend(&mut self) {
        self.budget.levels += 1;
    }
}
