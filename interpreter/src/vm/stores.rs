//! The common cases of instructions that change containers. They keep the same rule as those in `fast`.

use super::elements::{position, slot_of};
use super::registers::{NONE, copy, put, register};
use crate::bytecode::{Code, Dst, Src};
use crate::flow::Labeller;
use crate::value::{Class, Dict, DictKind, Shape, Str, Table, Value, flat_hash, keyed_hash};
use dyepack_taint::Label;
use std::rc::Rc;
use std::sync::LazyLock;

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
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
    let is_clean = class.shape.label.get().is_clean() && class.shape.debt.get().is_clean();
    is_clean && !attributes.holds_hash(name.hash()) && !attributes.holds_hash(*HOOK)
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
