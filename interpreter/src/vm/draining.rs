//! Lets a generator run on past its `yield`, when a library function takes all its items.

use super::instruction::Here;
use super::registers::{frame_at_mut, register};
use super::{GENERATOR, Vm};
use crate::bytecode::{Dst, Src};
use crate::error::Res;
use crate::ops::Cursor;
use crate::value::Value;

/// A generator stops to be asked again after so many items, or fewer.
const MAX_YIELDED: usize = 64;

/// Past which items a generator may run on without stopping. No plan can tell, as long as what takes them does nothing with
/// them that can fail or be seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunOn {
    Never,
    /// Numbers, which are kept unseen.
    Numbers,
    /// Any, which are kept unseen.
    All,
    /// This `bool`, which is looked at and dropped.
    Skipping(bool),
}

impl Vm<'_> {
    /// Gives each item that is left to `take`, unseen. That says how the generator may run on next.
    #[inline(always)]
    pub fn for_each_unseen(
        &mut self,
        cursor: &mut Cursor,
        mut run_on: RunOn,
        mut take: impl FnMut(&mut Self, Value) -> Res<RunOn>,
    ) -> Res<()> {
        if !is_generator(&cursor.source) {
            while let Some(item) = self.next_unseen(cursor)? {
                take(self, item)?;
            }
            return Ok(());
        }
        loop {
            let (items, has_ended) = self.some_items(&cursor.source, run_on)?;
            for item in items {
                run_on = take(self, item)?;
            }
            if has_ended {
                return Ok(());
            }
        }
    }

    /// As [`Vm::next_unseen`], but a generator may pass over items that are the `bool` `dull`, having looked at them.
    pub fn next_unless(&mut self, cursor: &mut Cursor, dull: bool) -> Res<Option<Value>> {
        match is_generator(&cursor.source) {
            true => self.next_stop(&cursor.source, RunOn::Skipping(dull)),
            false => self.next_unseen(cursor),
        }
    }

    /// A generator's next items, and whether it has ended.
    fn some_items(&mut self, generator: &Value, run_on: RunOn) -> Res<(Vec<Value>, bool)> {
        let outer = std::mem::take(&mut self.yielded);
        let last = self.next_stop(generator, run_on);
        let (mut items, last) = (std::mem::replace(&mut self.yielded, outer), last?);
        let has_ended = last.is_none();
        items.extend(last);
        Ok((items, has_ended))
    }

    /// Yields `src` from the top frame without stopping, if that may run on.
    ///
    /// A secret may decide whether it does. So this does to every label just what `Vm::advance` would, on stopping here
    /// and on resuming. All that the taker has looked at is in the control label by now.
    #[inline(never)]
    pub(super) fn yield_and_go_on<const PLAIN: bool>(&mut self, here: Here, dst: Dst, src: Src) -> Option<()> {
        let (registers, mut labeller) = (frame_at_mut(&mut self.stack, here.base), self.monitor.labeller::<PLAIN>());
        let (item, run_on) = (src.read_in(registers, here.code), self.frames.last()?.run_on);
        let goes_on = match run_on {
            RunOn::Never => false,
            RunOn::Numbers => matches!(item, Value::Int(..) | Value::Float(..)),
            RunOn::All => true,
            RunOn::Skipping(dull) => matches!(*item, Value::Bool(_, flag) if flag == dull),
        };
        let is_barred = labeller.is_watching() || !labeller.takes_shortcuts();
        let Value::Iter(via, ref generator) = self.drained else { return None };
        if !goes_on || is_barred || self.yielded.len() >= MAX_YIELDED {
            return None;
        }

        labeller.reshape(&generator.position, labeller.control);
        let way = labeller.steer(via, labeller.control);
        let label = labeller.join(item.label(), way);
        match run_on {
            RunOn::Skipping(_) => labeller.control = labeller.steered(label),
            _ => self.yielded.push_mut(Value::UNBOUND).fill(item.clone_under(label)),
        }

        labeller.write(via, &generator.position);
        labeller.control = labeller.steer(labeller.control, generator.position.label.get());
        register(registers, dst.register()).set(Value::NONE);
        self.budget.fuel -= 1;
        Some(())
    }
}

fn is_generator(value: &Value) -> bool {
    matches!(value, Value::Iter(_, iter) if iter.ty.is(&GENERATOR))
}
