//! The common cases of instructions that read containers. They keep the same rule as those in `fast`.

use super::registers::{NONE, copy, put, register};
use crate::bytecode::{Code, Dst, Src};
use crate::flow::Labeller;
use crate::value::{SHORT, SparePairs, Str, Table, Value};
use dyepack_taint::Label;

/// Longer sequences are searched by the general case, which pays for them in steps.
const FEW: usize = 16;

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// What an element gains from the way to it, labelled `through`, and from what picked it.
    #[inline(always)]
    pub(super) fn way(&mut self, dst: Dst, through: Label, picker: Label) -> Option<Label> {
        let way = self.steer(through, picker);
        self.settles(way).then(|| self.destined(dst, way))
    }

    /// Whether `container` holds `item`, and all that this looks at. The two are labelled `seen`.
    #[inline(always)]
    pub(super) fn holds(&mut self, container: &Value, item: &Value, seen: Label) -> Option<(bool, Label)> {
        match (container, item) {
            (Value::Dict(_, table) | Value::Set(_, table), _) => {
                let found = slot_of(&table.table(), item)?.is_some();
                Some((found, self.read(seen, &table.shape)))
            }
            (Value::Str(_, text), Value::Str(_, part)) if text.len() < SHORT => match part.as_bytes() {
                [byte] => Some((text.as_bytes().contains(byte), seen)),
                _ => Some((text.contains(part.as_str()), seen)),
            },
            (Value::Tuple(_, tuple), _) if tuple.class().is_none() && tuple.len() <= FEW => {
                let mut seen = seen;
                for held in tuple.iter() {
                    seen = self.join(seen, held.label());
                    if held.flatly_equals(item)? {
                        return Some((true, seen));
                    }
                }
                Some((false, seen))
            }
            _ => None,
        }
    }

    /// An element of a tuple, or a letter of an ASCII string.
    #[inline(never)]
    pub(super) fn index(
        mut self,
        registers: &mut [Value],
        code: &Code,
        dst: Dst,
        container: Src,
        key: Src,
    ) -> Option<()> {
        let &Value::Int(picker, index) = key.read_in(registers, code) else { return None };
        match container.read_in(registers, code) {
            Value::Tuple(via, tuple) => {
                let (item, way) = (tuple.get(position(index, tuple.len()))?, self.way(dst, *via, picker)?);
                copy!(item, self.join(item.label(), way), register(registers, dst.register()));
            }
            Value::Str(label, text) if text.char_count() == text.len() => {
                let letter = char::from(*text.as_bytes().get(position(index, text.len()))?);
                let (label, letter) = (self.outcome(dst, *label, picker)?, Str::of_char(letter));
                put!(register(registers, dst.register()), Value::Str(label, letter));
            }
            _ => return None,
        }
        Some(())
    }

    /// A slice with no step, of a short ASCII string.
    #[inline(never)]
    pub(super) fn slice(
        mut self,
        registers: &mut [Value],
        code: &Code,
        dst: Dst,
        container: Src,
        parts: &[Src],
    ) -> Option<()> {
        let (container, &[start, stop, step]) = (container.read_in(registers, code), parts) else { return None };
        let [start, stop, step] = [start, stop, step].map(|src| src.read_in(registers, code));
        let range = |length: usize| {
            let edge = |edge: &Value, usual: usize| match *edge {
                Value::None(_) => Some(usual),
                Value::Int(_, index) if index < 0 => Some(length.saturating_sub(index.unsigned_abs() as usize)),
                Value::Int(_, index) => Some(length.min(index as usize)),
                _ => None,
            };
            let (start, stop) = (edge(start, 0)?, edge(stop, length)?);
            step.is_none().then_some(start..stop.max(start))
        };
        let mut seen = self.control;
        for value in [container, start, stop, step] {
            seen = self.join(seen, value.label());
        }
        let Value::Str(_, text) = container else { return None };
        let is_simple = text.len() < SHORT && text.char_count() == text.len();
        let part = text.get(range(text.len()).filter(|_| is_simple)?)?;
        let label = self.outcome(dst, seen, Label::CLEAN)?;
        put!(register(registers, dst.register()), Value::Str(label, Str::new(part)));
        Some(())
    }

    /// `dict.get`.
    #[inline(never)]
    pub(super) fn get(
        mut self,
        registers: &mut [Value],
        code: &Code,
        dst: Dst,
        dict: Src,
        key: Src,
        default: Option<Src>,
    ) -> Option<()> {
        let (Value::Dict(via, dict), key) = (dict.read_in(registers, code), key.read_in(registers, code)) else {
            return None;
        };
        // The key is looked at first, so it may cover the dictionary's debt.
        let reached = self.join(*via, key.label());
        self.read(reached, &dict.shape);
        let (through, table) = (self.join(*via, dict.shape.label.get()), dict.table());
        let (item, through) = match slot_of(&table, key)? {
            Some(slot) => (table.value_at(slot)?, through),
            None => (default.map_or(NONE, |src| src.read_in(registers, code)), self.steered(through)),
        };
        let way = self.way(dst, through, key.label())?;
        copy!(item, self.join(item.label(), way), {
            drop(table);
            register(registers, dst.register())
        });
        Some(())
    }

    /// Takes apart a tuple or a list of two. With `spare`, nothing reads `src` again.
    #[inline(never)]
    pub(super) fn unpack_pair(
        mut self,
        registers: &mut [Value],
        code: &Code,
        spare: Option<&mut SparePairs>,
        src: Src,
        places: [Dst; 2],
    ) -> Option<()> {
        match *src.read_in(registers, code) {
            Value::Tuple(via, ref tuple) => {
                let tuple = tuple.clone();
                self.write_pair(registers, via, &tuple, places)?;
                if let (Some(spare), Some(holder)) = (spare, src.as_register()) {
                    register(registers, holder).set(Value::UNBOUND);
                    spare.keep(tuple);
                }
                Some(())
            }
            Value::List(via, ref list) => {
                let (through, list) = (self.read(via, &list.shape), list.clone());
                self.write_pair(registers, through, &list.items(), places)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn write_pair(&mut self, registers: &mut [Value], through: Label, items: &[Value], places: [Dst; 2]) -> Option<()> {
        let items: &[Value; 2] = items.as_array().filter(|_| self.settles(through))?;
        for (item, dst) in items.iter().zip(places) {
            let label = self.join(item.label(), through);
            copy!(item, self.destined(dst, label), register(registers, dst.register()));
        }
        Some(())
    }

    /// Takes apart a tuple or a list that has just so many elements.
    #[inline(never)]
    pub(super) fn unpack(
        mut self,
        registers: &mut [Value],
        code: &Code,
        src: Src,
        first: u32,
        count: u16,
    ) -> Option<()> {
        let (below, places) = registers.split_at_mut_checked(first as usize)?;
        if src.as_register().is_some_and(|register| register >= first) {
            return None;
        }
        let borrowed;
        let (through, items): (Label, &[Value]) = match src.read_in(below, code) {
            Value::Tuple(via, tuple) => (*via, tuple),
            Value::List(via, list) => {
                borrowed = list.items();
                (self.read(*via, &list.shape), &borrowed)
            }
            _ => return None,
        };
        if items.len() != usize::from(count) || !self.settles(through) {
            return None;
        }
        for (item, place) in items.iter().zip(places) {
            copy!(item, self.join(item.label(), through), &mut *place);
        }
        Some(())
    }
}

/// Out of range if the index is.
#[inline(always)]
pub fn position(index: i64, length: usize) -> usize {
    (if index < 0 { index + length as i64 } else { index }) as usize
}

/// The slot of a string or an integer, unless some other kind of key might equal it.
#[inline(always)]
pub fn slot_of(table: &Table, key: &Value) -> Option<Option<usize>> {
    match key {
        Value::Str(_, key) if key.len() < SHORT => table.seek_text(key),
        Value::Int(_, key) => table.seek_int(*key),
        _ => None,
    }
}
