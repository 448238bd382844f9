//! Slices of sequences.

use crate::error::{Res, raise};
use crate::value::{Behaviour, Native, Type, Value};
use crate::vm::Vm;
use num_traits::Signed;

pub static SLICE: Type = Type {
    new: Some(Native::selects("slice", "=first =second? =step?", |vm, args| {
        let part = |position| args.optional(position).cloned().unwrap_or(Value::NONE);
        let parts = if args.values.len() == 1 { [Value::NONE, part(0), Value::NONE] } else { [0, 1, 2].map(part) };
        Ok(vm.object(Slice(parts)))
    })),
    ..Type::named("slice")
};

/// Start, stop and step.
pub struct Slice(pub [Value; 3]);

/// The positions that a slice picks from a sequence of known length.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
    pub count: usize,
}

impl Span {
    pub fn positions(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.count as i64).map(move |index| (self.start + index * self.step) as usize)
    }
}

#[inline(always)]
fn index(vm: &mut Vm, part: &Value) -> Res<Option<i64>> {
    match vm.primitive(part) {
        Value::None(_) => Ok(None),
        Value::Big(_, huge) => Ok(Some(if huge.is_negative() { -i64::MAX } else { i64::MAX })),
        part => match part.as_small_int() {
            Some(number) => Ok(Some(number.max(-i64::MAX))),
            None => raise!(TYPE_ERROR, "slice indices must be integers or None or have an __index__ method"),
        },
    }
}

impl Slice {
    pub fn span(&self, vm: &mut Vm, length: usize) -> Res<Span> {
        let Slice([start, stop, step]) = self;
        let (start, stop, step) = (index(vm, start), index(vm, stop), index(vm, step));
        let (step, length) = (step?.unwrap_or(1), length as i64);
        let (lowest, highest) = match step {
            0 => raise!(VALUE_ERROR, "slice step cannot be zero"),
            1.. => (0, length),
            _ => (-1, length - 1),
        };
        let place = |index: i64| (if index < 0 { index + length } else { index }).clamp(lowest, highest);
        let start = start?.map_or(if step > 0 { lowest } else { highest }, place);
        let stop = stop?.map_or(if step > 0 { highest } else { lowest }, place);
        let distance = (stop - start) * step.signum();
        Ok(Span { start, stop, step, count: if distance > 0 { ((distance - 1) / step.abs() + 1) as usize } else { 0 } })
    }
}

impl Behaviour for Slice {
    fn ty(&self) -> &'static Type {
        &SLICE
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        Ok(format!("slice{}", vm.repr(&Value::tuple(self.0.to_vec()))?))
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.extend_from_slice(&self.0);
    }

    fn hash(&self, _: &mut Vm) -> Res<Option<u32>> {
        raise!(TYPE_ERROR, "unhashable type: 'slice'")
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok(["start", "stop", "step"].iter().zip(&self.0).find(|(own, _)| **own == name).map(|(_, part)| part.clone()))
    }
}

impl Vm<'_> {
    /// `sequence[slice]`, for a string, bytes, a list or a tuple.
    pub fn get_slice(&mut self, sequence: &Value, slice: &Slice) -> Res {
        let length = self.builtin_len(sequence).unwrap_or_default();
        let span = slice.span(self, length)?;
        self.reserve(span.count)?;
        let new = match sequence {
            Value::Str(_, text) if span.step == 1 => {
                text.substring(span.start as usize, span.start as usize + span.count).into()
            }
            Value::Str(_, text) => span.positions().map(|at| text.substring(at, at + 1)).collect::<String>().into(),
            Value::Bytes(_, bytes) => Value::bytes(span.positions().filter_map(|at| bytes.get(at).copied()).collect()),
            Value::List(_, list) if span.step == 1 => {
                self.reserve_values(span.count)?;
                let (through, items) = (self.open(sequence), list.items());
                let part = items.iter().skip(span.start as usize).take(span.count);
                let part = part.map(|item| item.clone_under(self.monitor.join(item.label(), through))).collect();
                return Ok(self.list(part));
            }
            _ => {
                self.reserve_values(span.count)?;
                let mut items = Vec::with_capacity(span.count);
                items.extend(span.positions().filter_map(|at| self.element(sequence, at)));
                return Ok(self.sequence_like(sequence, items));
            }
        };
        Ok(self.computed(new))
    }

    /// `list[slice] = new`, or with nothing new, `del list[slice]`.
    pub(super) fn set_slice(&mut self, list: &crate::value::List, slice: &Slice, new: Option<Value>) -> Res<()> {
        let new = new.map(|new| self.collect_unseen(&new)).transpose()?;
        let span = slice.span(self, list.len())?;
        self.work(list.len() / 8)?;
        match new {
            _ if span.step == 1 => {
                let start = span.start as usize;
                list.edit(|items| drop(items.splice(start..start + span.count, new.unwrap_or_default())));
            }
            Some(new) if new.len() != span.count => {
                let (given, room) = (new.len(), span.count);
                raise!(VALUE_ERROR, "attempt to assign sequence of size {given} to extended slice of size {room}")
            }
            _ => list.edit(|items| {
                let new = new.into_iter().flatten().chain(std::iter::repeat(Value::UNBOUND));
                for (at, value) in span.positions().zip(new) {
                    items.get_mut(at).into_iter().for_each(|item| *item = value.clone());
                }
                items.retain(|item| !item.is_unbound());
            }),
        }
        Ok(())
    }
}
