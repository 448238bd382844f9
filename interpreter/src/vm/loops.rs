//! `for` loops. Each keeps a [`Cursor`] in three registers.

use super::Vm;
use super::instruction::Here;
use super::registers::{copy, frame_at_mut, put, register};
use crate::bytecode::{Code, Dst, Src};
use crate::error::Res;
use crate::flow::Labeller;
use crate::library::range::Range;
use crate::ops::{Cursor, Part};
use crate::value::{SparePairs, Str, Value};
use dyepack_taint::Label;

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// The common case of `Vm::for_start`.
    #[inline(never)]
    pub(super) fn start_loop(mut self, registers: &mut [Value], code: &Code, state: u32, iterable: Src) -> Option<()> {
        let source = iterable.read_in(registers, code);
        if let Value::Object(via, object) = source {
            let (range, through) = (*object.downcast::<Range>()?, self.read(*via, object.shape()));
            let label = self.settles(through).then(|| self.computed(through))?;
            put!(register(registers, state), Value::Int(label, range.start));
            put!(register(registers, state + 1), range.count().into());
            put!(register(registers, state + 2), range.step.into());
            return Some(());
        }
        let is_own_cursor = matches!(source, Value::List(..) | Value::Tuple(..) | Value::Str(..) | Value::Iter(..));
        if !is_own_cursor || !self.settles(source.label()) {
            return None;
        }
        copy!(source, source.label(), register(registers, state));
        put!(register(registers, state + 1), Value::Int(Label::CLEAN, 0));
        put!(register(registers, state + 2), Value::Int(Label::CLEAN, 0));
        Some(())
    }

    /// The common cases of `Vm::for_next`. Unless the loop's branch `is_entered`, it takes only the commonest, and
    /// only if that branch would change nothing.
    #[inline(always)]
    pub(super) fn take_turn(
        &mut self,
        registers: &mut [Value],
        dst: Dst,
        state: u32,
        spare: &mut SparePairs,
        is_entered: bool,
    ) -> Option<bool> {
        let [source, Value::Int(_, position), extra] = registers.get_mut(state as usize..state as usize + 3)? else {
            return None;
        };
        match *source {
            Value::Int(through, ref mut number) if is_entered || self.absorbs(through) => {
                let (&Value::Int(_, step), 1..) = (&*extra, *position) else { return Some(false) };
                let item = std::mem::replace(number, number.wrapping_add(step));
                *position -= 1;
                put!(register(registers, dst.register()), Value::Int(self.destined(dst, through), item));
            }
            Value::List(via, ref list) => {
                let through = match is_entered {
                    true => self.join(via, list.shape.label.get()),
                    false => Some(self.read(via, &list.shape)).filter(|through| self.absorbs(*through))?,
                };
                let items = list.items();
                let Some(item) = items.get(*position as usize) else { return Some(false) };
                *position += 1;
                let way = self.destined(dst, through);
                copy!(item, self.join(item.label(), way), {
                    drop(items);
                    register(registers, dst.register())
                });
            }
            Value::Tuple(through, ref tuple) if is_entered => {
                let Some(item) = tuple.get(*position as usize) else { return Some(false) };
                *position += 1;
                let way = self.destined(dst, through);
                copy!(item, self.join(item.label(), way), register(registers, dst.register()));
            }
            Value::Str(through, ref text) if is_entered => {
                let Some(letter) = text.get(*position as usize..)?.chars().next() else { return Some(false) };
                *position += letter.len_utf8() as i64;
                put!(register(registers, dst.register()), Value::Str(self.made(dst, through), Str::of_char(letter)));
            }
            Value::Dict(via, ref dict) | Value::Set(via, ref dict) if is_entered => {
                let table = dict.table();
                let part = Part::in_extra(extra.as_small_int()?, table.len())?;
                let Some((slot, entry)) = table.next_from(*position as usize) else { return Some(false) };
                *position = slot as i64 + 1;
                let (through, item) = (self.join(via, dict.shape.label.get()), part.of(entry, spare));
                let label = self.join(item.label(), through);
                put!(
                    {
                        drop(table);
                        register(registers, dst.register())
                    },
                    item.with_label(self.destined(dst, label))
                );
            }
            _ => return None,
        }
        Some(true)
    }
}

impl Vm<'_> {
    pub(super) fn for_start(&mut self, here: Here, state: u32, iterable: Src) -> Res<()> {
        let mut cursor = self.cursor(&self.read(here, iterable))?;
        cursor.source.set_label(self.monitor.steer(cursor.source.label(), self.monitor.seen));
        self.park(here, state, cursor);
        Ok(())
    }

    fn park(&mut self, here: Here, state: u32, cursor: Cursor) {
        self.register(here, state).set(cursor.source);
        put!(self.register(here, state + 1), cursor.position.into());
        put!(self.register(here, state + 2), cursor.extra.into());
    }

    /// Puts the next item in `dst`, if there is one.
    #[inline(never)]
    pub(super) fn for_next<const PLAIN: bool>(&mut self, here: Here, dst: Dst, state: u32) -> Res<bool> {
        let (mut labeller, floor) =
            (self.monitor.labeller::<PLAIN>(), self.frames.last().map_or(0, |frame| frame.floor));
        let through = match register(frame_at_mut(&mut self.stack, here.base), state) {
            iterator @ Value::Iter(..) => {
                let iterator = iterator.clone();
                let item = self.decide(here.code, |vm| vm.next_of_iterator(&iterator))?;
                return Ok(item.map(|item| self.write(here, dst, item)).is_some());
            }
            _ if self.budget.fuel < 0 || !labeller.takes_shortcuts() => None,
            Value::List(via, list) => Some(labeller.read(*via, &list.shape)),
            Value::Dict(via, table) | Value::Set(via, table) => Some(labeller.read(*via, &table.shape)),
            Value::Int(through, _) | Value::Tuple(through, _) | Value::Str(through, _) => Some(*through),
            _ => None,
        };
        if let Some(through) = through
            && (labeller.absorbs(through)
                || labeller.again().branches(&mut self.stack, here.base, floor, here.code, self.at, through))
            && let Some(goes_on) =
                labeller.take_turn(frame_at_mut(&mut self.stack, here.base), dst, state, &mut self.pairs, true)
        {
            return Ok(goes_on);
        }
        self.for_next_generally(here, dst, state)
    }

    #[inline(never)]
    fn for_next_generally(&mut self, here: Here, dst: Dst, state: u32) -> Res<bool> {
        let [position, extra] =
            [1, 2].map(|offset| self.register(here, state + offset).as_small_int().unwrap_or_default());
        let mut cursor = Cursor { source: std::mem::take(self.register(here, state)), position, extra };
        let item = self.decide(here.code, |vm| vm.next_unseen(&mut cursor))?;
        self.park(here, state, cursor);
        Ok(item.map(|item| self.write(here, dst, item)).is_some())
    }
}
