//! Adds each line to the history of the labels that pass it, in a replay that explains a run.
//!
//! An instruction's operands take its line for as long as it runs, so all that it makes or stores has that line, and the
//! variables that it only read do not. No label changes its meaning, and no step is paid.

use super::Vm;
use super::dispatch::Pause;
use super::registers::{frame_at_mut, register};
use crate::bytecode::{Code, Dst, Op, Src};
use crate::error::Res;
use crate::value::{Tuple, Value};
use dyepack_taint::{Label, Labels, Line, Passage};
use std::ops::Range;
use std::rc::Rc;

/// So many elements of a container that an instruction has made or filled take its line.
const MAX_ELEMENTS: usize = 256;
const STORING_METHODS: &[&str] = &["append", "appendleft", "add", "extend", "insert", "setdefault", "update", "write"];

/// The dispatch loop is compiled once for each of these, so the one that runs plans has no trace of the other.
pub(super) trait Tracer {
    const IS_ON: bool;

    fn before(&mut self, _: &mut Vm, _: &Code, _base: usize, _at: usize) {}
}

impl Tracer for () {
    const IS_ON: bool = false;
}

/// A frame's instruction in progress.
#[derive(Default)]
pub(super) struct Pending {
    here: (Line, Passage),
    /// Each operand's register, with its label before and during the instruction.
    lent: Vec<(u32, Label, Label)>,
    written: [Range<u32>; 2],
    /// The register of a list that may grow, and its length.
    filled: Option<(u32, usize)>,
}

impl Tracer for &mut Pending {
    const IS_ON: bool = true;

    fn before(&mut self, vm: &mut Vm, code: &Code, base: usize, at: usize) {
        let (Some(op), Some(&line)) = (code.ops.get(at), code.lines.get(at)) else { return };
        let (registers, monitor) = (frame_at_mut(&mut vm.stack, base), &mut vm.monitor);
        self.give_back(registers);
        self.mark_results(registers, &mut monitor.labels);

        let Use { passage, few, more, written } = Use::of(op, code, registers);
        self.here = (Line { plan: code.plan, line }, passage);
        self.written = written;
        monitor.labels.go_to(self.here, monitor.control);
        for operand in few.iter().flatten().chain(more).filter_map(|src| src.as_register()) {
            let value = register(registers, operand);
            if matches!(passage, Passage::Raise | Passage::Catch) {
                Marker { labels: &mut monitor.labels, passage }.mark_exception(value);
            }
            let (before, during) = (value.label(), monitor.labels.passed(value.label(), passage));
            if during != before {
                value.set_label(during);
                self.lent.push((operand, before, during));
            }
        }
        let receiver = more.first().and_then(|src| src.as_register()).filter(|_| passage == Passage::Store);
        if let Some(receiver) = receiver
            && let Value::List(_, list) = register(registers, receiver)
        {
            self.filled = Some((receiver, list.len()));
        }
    }
}

impl Pending {
    fn give_back(&mut self, registers: &mut [Value]) {
        for (operand, before, during) in self.lent.drain(..) {
            if let Some(value) = registers.get_mut(operand as usize).filter(|value| value.label() == during) {
                value.set_label(before);
            }
        }
    }

    fn mark_results(&mut self, registers: &mut [Value], labels: &mut Labels) {
        let mut marker = Marker { labels, passage: self.here.1 };
        if let Some((receiver, length)) = self.filled.take()
            && let Value::List(_, list) = register(registers, receiver)
        {
            list.edit(|items| marker.mark_all(items.iter_mut().skip(length), Label::CLEAN));
        }
        for written in std::mem::take(&mut self.written).into_iter().flatten() {
            marker.mark_with_contents(register(registers, written));
        }
    }
}

/// Adds the line where the plan is to values, for good.
struct Marker<'a> {
    labels: &'a mut Labels,
    passage: Passage,
}

impl Marker<'_> {
    /// An element with no history goes where a labelled `reference` to its container goes, and needs no mark.
    fn mark_all<'v>(&mut self, values: impl IntoIterator<Item = &'v mut Value>, reference: Label) {
        for value in values.into_iter().take(MAX_ELEMENTS) {
            if reference.is_clean() || self.labels.last_step(value.label()).is_some() {
                value.set_label(self.labels.passed(value.label(), self.passage));
            }
        }
    }

    /// What a container holds has come this way too, if nothing else holds the container.
    fn mark_with_contents(&mut self, value: &mut Value) {
        match value {
            Value::List(reference, list) if Rc::strong_count(list) == 1 => {
                list.edit(|items| self.mark_all(items, *reference));
            }
            Value::Tuple(reference, tuple) => {
                self.mark_all(Rc::get_mut(tuple).into_iter().flat_map(Tuple::items_mut), *reference);
            }
            Value::Dict(reference, dict) if Rc::strong_count(dict) == 1 => {
                let mut table = dict.table.borrow_mut();
                (0..table.len().min(MAX_ELEMENTS)).for_each(|slot| self.mark_all(table.value_mut(slot), *reference));
            }
            _ => {}
        }
        self.mark_all([value], Label::CLEAN);
    }

    /// An exception's fields go where it goes.
    fn mark_exception(&mut self, exception: &Value) {
        if let Value::Instance(_, instance) = exception
            && let Ok(mut fields) = instance.fields.try_borrow_mut()
        {
            for slot in 0..fields.len().min(MAX_ELEMENTS) {
                fields.value_mut(slot).into_iter().for_each(|field| self.mark_with_contents(field));
            }
        }
    }
}

impl Vm<'_> {
    #[cold]
    #[inline(never)]
    pub(super) fn dispatch_traced(&mut self, own: usize, next: usize) -> Res<Pause> {
        let base = self.frames.last().map_or(0, |frame| frame.base);
        let (caller, mut pending) = (self.monitor.labels.here(), Pending::default());
        let result = self.dispatch::<false, _>(own, next, &mut pending);
        pending.give_back(frame_at_mut(&mut self.stack, base));
        // What a failure makes stick, sticks at the line that failed.
        if result.is_ok() {
            self.monitor.labels.go_to(caller, Label::CLEAN);
        }
        result
    }
}

/// What an instruction reads and writes.
struct Use<'a> {
    passage: Passage,
    few: [Option<Src>; 3],
    more: &'a [Src],
    written: [Range<u32>; 2],
}

impl<'a> Use<'a> {
    fn of(op: &Op, code: &'a Code, registers: &[Value]) -> Use<'a> {
        use Passage::*;
        let all =
            |operands: crate::bytecode::Operands| code.operands.get(operands.0 as usize).map_or(&[][..], |all| all);
        let just = |dst: Dst| dst.register()..dst.register() + 1;
        let with = |passage, dst: Option<Dst>, few: &[Src], more| Use {
            passage,
            few: [0, 1, 2].map(|at| few.get(at).copied()),
            more,
            written: [dst.map_or(0..0, just), 0..0],
        };
        let gives = |passage, dst, few: &[Src]| with(passage, Some(dst), few, &[]);
        let takes = |passage, few: &[Src]| with(passage, None, few, &[]);
        match *op {
            Op::Move { dst, src } => gives(Assign, dst, &[src]),
            Op::LoadGlobal { dst, .. } | Op::LoadShared { dst, .. } | Op::Returned { dst, .. } => {
                gives(Assign, dst, &[])
            }
            Op::StoreGlobal { src, .. } | Op::StoreShared { src, .. } => takes(Assign, &[src]),
            Op::Add { dst, left, right, .. }
            | Op::Subtract { dst, left, right, .. }
            | Op::Multiply { dst, left, right, .. }
            | Op::Binary { dst, left, right, .. }
            | Op::Compare { dst, left, right, .. }
            | Op::Format { dst, src: left, spec: right, .. }
            | Op::Match { dst, subject: left, argument: right, .. } => gives(Compute, dst, &[left, right]),
            Op::Unary { dst, src, .. } | Op::Not { dst, src } => gives(Compute, dst, &[src]),
            Op::Concat { dst, parts } => with(Compute, Some(dst), &[], all(parts)),
            Op::GetItem { dst, container, key } => gives(Read, dst, &[container, key]),
            Op::GetSlice { dst, container, parts } => with(Read, Some(dst), &[container], all(parts)),
            Op::GetAttribute { dst, object, .. } => gives(Read, dst, &[object]),
            Op::Unpack { src, first, count, .. } => {
                Use { written: [first..first + u32::from(count), 0..0], ..takes(Read, &[src]) }
            }
            Op::UnpackPair { src, first, second, .. } => {
                Use { written: [first, second].map(just), ..takes(Read, &[src]) }
            }
            Op::SetItem { container, key, value } => takes(Store, &[container, key, value]),
            Op::Aim { container, key } | Op::DeleteItem { container, key } => takes(Store, &[container, key]),
            Op::SetAttribute { object, value, .. } => takes(Store, &[object, value]),
            Op::DeleteAttribute { object, .. } => takes(Store, &[object]),
            Op::Accumulate { item, value, .. } => takes(Store, &[item, value]),
            Op::Spread { items, .. } => takes(Store, &[items]),
            Op::ListToTuple { dst, .. } => gives(Store, dst, &[]),
            Op::Build { dst, items, .. }
            | Op::MakeFunction { dst, defaults: items, .. }
            | Op::MakeClass { dst, parts: items } => with(Store, Some(dst), &[], all(items)),
            Op::Call { dst, callee, site } => {
                let passage = match callee.read_in(registers, code) {
                    Value::Tool(..) => Tool,
                    Value::Native(..) | Value::Type(..) => Compute,
                    _ => Call,
                };
                with(passage, Some(dst), &[callee], &code.site(site).arguments)
            }
            Op::CallMethod { dst, site } => {
                let site = code.site(site);
                let passage = match site.arguments.first().map(|src| src.read_in(registers, code)) {
                    Some(Value::Instance(..) | Value::Class(..)) => Call,
                    Some(Value::Object(_, object)) if object.behaviour().ty().is(&crate::library::kinds::MODULE) => {
                        Tool
                    }
                    _ if site.method.as_ref().is_some_and(|name| STORING_METHODS.contains(&name.as_str())) => Store,
                    _ => Compute,
                };
                with(passage, Some(dst), &[], &site.arguments)
            }
            Op::CallSpread { dst, callee, arguments } => with(Call, Some(dst), &[callee], all(arguments)),
            Op::Return { src } | Op::Yield { src, .. } => takes(Return, &[src]),
            Op::Branch { test, .. } => takes(Branch, &[test]),
            Op::BranchCompare { left, right, .. } => takes(Branch, &[left, right]),
            Op::ForStart { iterable, .. } => takes(Read, &[iterable]),
            Op::ForNext { dst, .. } => gives(Loop, dst, &[]),
            // The handler reads the exception from that register, so it keeps the line.
            Op::Catches { exception, class, .. } => {
                with(Catch, exception.as_register().map(Dst::temporary), &[exception, class], &[])
            }
            Op::Raise { src } => takes(Raise, &[src]),
            Op::Reraise { exception } => takes(Raise, &[Src::register(exception)]),
            Op::CheckBound { .. }
            | Op::Share { .. }
            | Op::Import { .. }
            | Op::ExpectCallback { .. }
            | Op::Jump { .. }
            | Op::Meet
            | Op::TryEnter { .. }
            | Op::TryExit
            | Op::AddInt { .. }
            | Op::SubtractInt { .. }
            | Op::MultiplyInt { .. }
            | Op::ModuloInt { .. }
            | Op::FloorDivideInt { .. }
            | Op::BranchLess { .. }
            | Op::BranchEqual { .. } => takes(Assign, &[]),
        }
    }
}
