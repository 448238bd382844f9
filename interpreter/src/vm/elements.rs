//! The common cases of instructions on containers. They keep the same rule as those in `fast`.

use super::fast::SHORT;
use super::registers::{copy, put, register};
use crate::bytecode::{Code, Dst, Src};
use crate::flow::Labeller;
use crate::value::{Class, Shape, Str, Table, Tuple, Value, keyed_hash};
use dyepack_taint::Label;
use std::rc::Rc;
use std::sync::LazyLock;

/// Longer sequences are searched by the general case, which pays for them in steps.
const FEW: usize = 16;
const SPARE_PAIRS: usize = 4;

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
                    match (held, item) {
                        (Value::Int(_, a), Value::Int(_, b)) if a == b => return Some((true, seen)),
                        (Value::Int(..), Value::Int(..)) => {}
                        (Value::Str(_, a), Value::Str(_, b)) if a.len() < SHORT && a.equals(b) => {
                            return Some((true, seen));
                        }
                        (Value::Str(_, a), Value::Str(..)) if a.len() < SHORT => {}
                        _ => return None,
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
        const NONE: &Value = &Value::NONE;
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

    /// Takes apart a pair that only the register `src` holds, and keeps it among the `spare` ones.
    #[inline(never)]
    pub(super) fn empty_pair(
        mut self,
        registers: &mut [Value],
        spare: &mut Vec<Rc<Tuple>>,
        src: Src,
        first: u32,
    ) -> Option<()> {
        let (below, [left, right, ..]) = registers.split_at_mut_checked(first as usize)? else { return None };
        let holder = below.get_mut(src.as_register()? as usize)?;
        let &mut Value::Tuple(via, ref mut tuple) = holder else { return None };
        let [a, b] = Rc::get_mut(tuple)?.as_pair_mut().filter(|_| spare.len() < SPARE_PAIRS && self.settles(via))?;
        for (item, place) in [(a, left), (b, right)] {
            let label = self.join(item.label(), via);
            put!(place, item.take_under(label));
        }
        if let Value::Tuple(_, tuple) = std::mem::take(holder) {
            spare.push(tuple);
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

    /// Notes a write that replaces or adds an element, unless it must go the general way.
    #[inline(always)]
    fn writes(&mut self, via: Label, shape: &Shape, key: Label) -> Option<()> {
        let way = self.read(via, shape);
        let seen = self.join(way, key);
        self.settles(seen).then(|| {
            self.write(via, shape);
            self.reshape(shape, key);
        })
    }

    #[inline(never)]
    pub(super) fn set_item(
        mut self,
        registers: &[Value],
        code: &Code,
        container: Src,
        key: Src,
        value: Src,
    ) -> Option<()> {
        let [container, key, value] = [container, key, value].map(|src| src.read_in(registers, code));
        self.changed.note_store(container, value);
        match (container, key) {
            (Value::List(via, list), Value::Int(_, index)) => {
                let at = Some(position(*index, list.len())).filter(|at| *at < list.len())?;
                self.writes(*via, &list.shape, key.label())?;
                copy!(value, value.label(), list.items_mut().get_mut(at)?);
            }
            (Value::Dict(via, dict), _) => {
                let mut table = dict.table.borrow_mut();
                let slot = slot_of(&table, key)?;
                self.writes(*via, &dict.shape, key.label())?;
                match (slot, key) {
                    (Some(slot), Value::Str(_, text)) => copy!(value, value.label(), table.value_under(slot, text)?),
                    (Some(slot), _) => copy!(value, value.label(), table.value_mut(slot)?),
                    (None, Value::Str(_, text)) => table.push(text.hash(), key.clone(), value.clone()),
                    (None, _) => table.push(keyed_hash(&key.as_small_int()?), key.clone(), value.clone()),
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// `list.append`.
    #[inline(never)]
    pub(super) fn append(mut self, registers: &mut [Value], code: &Code, dst: Dst, list: Src, item: Src) -> Option<()> {
        let (holder, item) = (list.read_in(registers, code), item.read_in(registers, code));
        let Value::List(via, list) = holder else { return None };
        self.writes(*via, &list.shape, Label::CLEAN)?;
        self.changed.note_store(holder, item);
        list.push(item);
        let label = self.join(*via, list.shape.label.get());
        let label = self.destined(dst, label);
        put!(register(registers, dst.register()), Value::None(label));
        Some(())
    }

    /// Sets a field of an instance whose classes have no say in that.
    #[inline(never)]
    pub(super) fn set_field(
        mut self,
        registers: &[Value],
        code: &Code,
        object: Src,
        name: &Rc<Str>,
        value: Src,
    ) -> Option<()> {
        let (object, value) = (object.read_in(registers, code), value.read_in(registers, code));
        let (Value::Instance(via, instance), Some(class)) = (object, object.class()) else { return None };
        if !class.library_bases.is_empty()
            || !is_silent(class, name)
            || !class.ancestors.iter().all(|it| is_silent(it, name))
        {
            return None;
        }
        self.changed.note_store(object, value);
        let mut fields = instance.fields.borrow_mut();
        match fields.find_name(name).and_then(|slot| fields.value_mut(slot)) {
            Some(place) => {
                let way = self.read(*via, &instance.shape);
                let gained = self.settles(way).then(|| self.replace_field(*via, &instance.shape, place.label()))?;
                copy!(value, self.join(value.label(), gained), &mut *place)
            }
            None => {
                self.writes(*via, &instance.shape, Label::CLEAN)?;
                copy!(value, value.label(), fields.push_name(name))
            }
        }
        Some(())
    }
}

/// Whether a class itself surely has no say when its instances' field `name` is set.
#[inline(always)]
fn is_silent(class: &Class, name: &Str) -> bool {
    static HOOK: LazyLock<u32> = LazyLock::new(|| keyed_hash("__setattr__"));
    let attributes = class.attributes.borrow();
    class.shape.label.get().is_clean() && !attributes.holds_hash(name.hash()) && !attributes.holds_hash(*HOOK)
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
