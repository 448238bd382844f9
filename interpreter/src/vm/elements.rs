//! The common cases of instructions on containers. They keep the same rule as those in `fast`.

use super::registers::{copy, put, register};
use crate::bytecode::{Code, Dst, Src};
use crate::flow::Labeller;
use crate::value::{Class, Dict, DictKind, SHORT, Shape, SparePairs, Str, Table, Value, flat_hash, keyed_hash};
use dyepack_taint::Label;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::LazyLock;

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
        let via = match src.read_in(registers, code) {
            Value::Tuple(via, _) => *via,
            Value::List(via, list) => self.read(*via, &list.shape),
            _ => return None,
        };
        self.settles(via).then_some(())?;
        let emptied = spare.and_then(|spare| spare.take_apart(registers.get_mut(src.as_register()? as usize)?));
        let copied = |items: &[Value]| if let [a, b] = items { Some([a.clone(), b.clone()]) } else { None };
        let mut elements = ManuallyDrop::new(match (emptied, src.read_in(registers, code)) {
            (Some(elements), _) => elements,
            (None, Value::Tuple(_, tuple)) => copied(tuple)?,
            (None, Value::List(_, list)) => copied(&list.items())?,
            _ => return None,
        });
        for (element, dst) in elements.iter_mut().zip(places) {
            let label = self.join(element.label(), via);
            put!(register(registers, dst.register()), element.take_under(self.destined(dst, label)));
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
                copy!(value, value.label(), place_of(&mut table, slot, key)?);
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

    /// `list.pop`, of the last element.
    #[inline(never)]
    pub(super) fn pop(mut self, registers: &mut [Value], code: &Code, dst: Dst, list: Src) -> Option<()> {
        let &Value::List(via, ref list) = list.read_in(registers, code) else { return None };
        (list.len() > 0).then(|| self.writes(via, &list.shape, Label::CLEAN))??;
        let (through, mut item) = (self.join(via, list.shape.label.get()), list.edit(Vec::pop)?);
        let label = self.join(item.label(), through);
        put!(register(registers, dst.register()), item.take_under(self.destined(dst, label)));
        Some(())
    }

    /// `dict.setdefault`, or with no `default`, `set.add`.
    #[inline(never)]
    pub(super) fn add_key(
        mut self,
        registers: &mut [Value],
        code: &Code,
        dst: Dst,
        [holder, key]: [Src; 2],
        default: Option<Src>,
    ) -> Option<()> {
        const NONE: &Value = &Value::NONE;
        let [holder, key] = [holder, key].map(|src| src.read_in(registers, code));
        let (via, dict, default) = match (holder, default) {
            (Value::Dict(via, dict), Some(default)) => (*via, dict, default.read_in(registers, code)),
            (Value::Set(via, set), None) if matches!(set.kind, DictKind::Set) => (*via, set, NONE),
            _ => return None,
        };
        let mut table = dict.table.borrow_mut();
        let slot = slot_of(&table, key)?;
        self.writes(via, &dict.shape, key.label())?;
        let through = self.join(via, dict.shape.label.get());
        let (item, through) = match (slot, holder) {
            (Some(slot), Value::Dict(..)) => (table.value_at(slot)?, through),
            (Some(_), _) => (NONE, self.steered(through)),
            (None, _) => {
                self.changed.note_store(holder, default);
                place_of(&mut table, None, key)?.fill(default.clone());
                (default, self.steered(through))
            }
        };
        let way = self.destined(dst, through);
        copy!(item, self.join(item.label(), way), {
            drop(table);
            register(registers, dst.register())
        });
        Some(())
    }

    /// Adds to the dict or set of a comprehension.
    #[inline(never)]
    pub(super) fn accumulate(mut self, via: Label, dict: &Dict, key: &Value, value: &Value) -> Option<()> {
        let mut table = dict.table.borrow_mut();
        let (slot, through) = (slot_of(&table, key)?, self.read(via, &dict.shape));
        let seen = self.join(through, key.label());
        self.settles(seen).then(|| self.reshape(&dict.shape, seen))?;
        copy!(value, value.label(), place_of(&mut table, slot, key)?);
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

/// Where the value for `key` goes, given its [`slot_of`].
#[inline(always)]
fn place_of<'t>(table: &'t mut Table, slot: Option<usize>, key: &Value) -> Option<&'t mut Value> {
    match (slot, key) {
        (Some(slot), Value::Str(_, text)) => table.value_under(slot, text),
        (Some(slot), _) => table.value_mut(slot),
        (None, _) => {
            table.push(flat_hash(key)?, key.clone(), Value::UNBOUND);
            table.value_mut(table.last_slot()?)
        }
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
