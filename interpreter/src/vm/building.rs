//! Instructions that make containers and strings.

use super::Vm;
use super::instruction::Here;
use super::registers::{frame_at, put};
use crate::bytecode::{Collection, Conversion, Dst, Operands, Src};
use crate::error::Res;
use crate::library::format::format_value;
use crate::ops::{BinaryOp, Slice};
use crate::value::{DictKind, Str, Table, Value};
use dyepack_taint::Label;
use std::rc::Rc;

impl Vm<'_> {
    #[inline(never)]
    pub(super) fn build(&mut self, here: Here, kind: Collection, dst: Dst, items: Operands) -> Res<()> {
        let parts = here.operands(items);
        self.work(parts.len())?;
        let built = match (kind, parts) {
            (Collection::List, _) => self.list(self.read_all(here, items)),
            (Collection::Tuple, &[first, second]) => Value::pair(self.read(here, first), self.read(here, second)),
            (Collection::Tuple, _) => Value::tuple(self.read_all(here, items)),
            (Collection::Slice, _) => self.object(self.slice(here, items)),
            (Collection::Set, _) => self.operation(|vm| vm.set_of(DictKind::Set, vm.read_all(here, items)))?,
            (Collection::Dict, _) => self.operation(|vm| {
                let (pairs, _) = parts.as_chunks();
                let dict = vm.table_from(DictKind::Plain, Table::with_capacity(pairs.len()));
                pairs
                    .iter()
                    .try_for_each(|[key, value]| vm.insert(&dict, vm.read(here, *key), vm.read(here, *value)))?;
                Ok(dict)
            })?,
            (Collection::Fields, _) => self.operation(|vm| {
                let (pairs, _) = parts.as_chunks();
                let (registers, mut table) = (frame_at(&vm.stack, here.base), Table::with_capacity(pairs.len()));
                for [key, value] in pairs {
                    if let Value::Str(_, name) = key.read_in(&[], here.code) {
                        table.push_name(name).fill(value.read_in(registers, here.code).clone());
                    }
                }
                let dict = vm.table_from(DictKind::Plain, table);
                vm.open(&dict);
                Ok(dict)
            })?,
        };
        self.write(here, dst, built);
        Ok(())
    }

    fn slice(&self, here: Here, parts: Operands) -> Slice {
        let &[start, stop, step] = here.operands(parts) else { return Slice([Value::NONE; 3]) };
        Slice([self.read(here, start), self.read(here, stop), self.read(here, step)])
    }

    /// `container[start:stop:step]`. Only a container that could keep the slice is given it as an object.
    pub(super) fn sliced(&mut self, here: Here, container: Src, parts: Operands) -> Res {
        let (container, slice) = (self.read(here, container), self.slice(here, parts));
        if !matches!(container, Value::Str(..) | Value::Bytes(..) | Value::List(..) | Value::Tuple(..)) {
            let key = self.object(slice);
            return self.get_item(&container, &key);
        }
        self.open(&container);
        self.look_at_label(self.monitor.control);
        self.get_slice(&container, &slice)
    }

    /// `left + right`, for what is no number.
    #[inline(never)]
    pub(super) fn add<const PLAIN: bool>(
        &mut self,
        here: Here,
        dst: Dst,
        left: Src,
        right: Src,
        in_place: bool,
    ) -> Res<()> {
        if self.adds_text::<PLAIN>(here, dst, left, right)? {
            return Ok(());
        }
        let sum = self.calculate(here, BinaryOp::Add, left, right, in_place)?;
        self.write(here, dst, sum);
        Ok(())
    }

    /// Does `s = s + t` without copying, if nothing else holds `s`.
    #[inline(always)]
    fn adds_text<const PLAIN: bool>(&mut self, here: Here, dst: Dst, left: Src, right: Src) -> Res<bool> {
        let (Value::Str(ours, text), Value::Str(theirs, more)) = (self.peek(here, left), self.peek(here, right)) else {
            return Ok(false);
        };
        let is_own = left.as_register() == Some(dst.register()) && Rc::strong_count(text) == 1 && left != right;
        let (ours, theirs, length, more) = (*ours, *theirs, text.len(), more.clone());
        let Some(label) =
            self.monitor.labeller::<PLAIN>().outcome(dst, ours, theirs).filter(|_| length < u32::MAX as usize / 2)
        else {
            return Ok(false);
        };
        self.reserve(more.len() + if is_own { 0 } else { length })?;
        if is_own
            && let Value::Str(place, text) = self.register(here, dst.register())
            && let Some(text) = Rc::get_mut(text)
        {
            text.push_str(&more);
            *place = label;
            return Ok(true);
        }
        let Value::Str(_, text) = self.peek(here, left) else { return Ok(false) };
        let joined = Str::joined(text, &more);
        put!(self.register(here, dst.register()), Value::Str(label, joined));
        Ok(true)
    }

    pub(super) fn format_field(&mut self, conversion: Conversion, value: Value, spec: &Value) -> Res {
        self.look_deep(&value)?;
        let value = match conversion {
            // Nothing can change these before `Concat` reads them.
            Conversion::None if spec.is_none() && matches!(value, Value::Int(..) | Value::Str(..)) => return Ok(value),
            Conversion::None => value,
            Conversion::Str => self.str(&value)?.into(),
            Conversion::Repr => self.repr(&value)?.into(),
            Conversion::Ascii => self.ascii(&value)?.into(),
        };
        let spec = if spec.is_none() { "" } else { self.text(spec)? };
        format_value(self, &value, spec).map(|text| self.computed(text))
    }

    #[inline(never)]
    pub(super) fn concat<const PLAIN: bool>(&mut self, here: Here, dst: Dst, parts: Operands) -> Res<()> {
        let (registers, mut labeller) = (frame_at(&self.stack, here.base), self.monitor.labeller::<PLAIN>());
        let (text, mut seen) = (&mut self.scratch, Label::CLEAN);
        text.clear();
        for part in here.operands(parts) {
            let part = part.read_in(registers, here.code);
            match *part {
                _ if !labeller.takes_shortcuts() => return self.concat_generally(here, dst, parts),
                Value::Str(_, ref short) if short.len() <= 64 => text.push_str(short),
                Value::Int(_, number) => text.push_str(itoa::Buffer::new().format(number)),
                _ => return self.concat_generally(here, dst, parts),
            }
            seen = labeller.join(seen, part.label());
        }
        let Some(label) = labeller.outcome(dst, seen, Label::CLEAN) else {
            return self.concat_generally(here, dst, parts);
        };
        self.work(self.scratch.len() / 16)?;
        let joined = self.texts.share(&self.scratch);
        put!(self.register(here, dst.register()), Value::Str(label, joined));
        Ok(())
    }

    #[inline(never)]
    fn concat_generally(&mut self, here: Here, dst: Dst, parts: Operands) -> Res<()> {
        let (text, seen) = self.apart(|vm| {
            let mut text = String::with_capacity(128);
            for &part in here.operands(parts) {
                let formatted = vm.format_field(Conversion::None, vm.read(here, part), &Value::NONE)?;
                vm.write_str(&mut text, &formatted)?;
            }
            vm.work(text.len() / 16).map(|()| Str::new(&*text))
        })?;
        let label = self.monitor.labeller::<false>().made(dst, seen);
        put!(self.register(here, dst.register()), Value::Str(label, text));
        Ok(())
    }
}
