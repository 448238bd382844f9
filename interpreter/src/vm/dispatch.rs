//! The dispatch loop. It runs the common cases itself, and leaves the rest to `Vm::instruction`.
//!
//! A call from one of the plan's functions to another stays in this loop. It is compiled three times: for a
//! [plain](crate::flow::Monitor::is_plain) monitor, for any other, and for tracing.
//!
//! `cold_path` marks the instructions that call out. They are not rare, but the loop's own variables then keep their
//! places in the processor's registers.

use super::elements::{position, slot_of};
use super::fast::{Number, arithmetic};
use super::instruction::Here;
use super::quick_call::QuickCall;
use super::registers::{NONE, copy, frame_at_mut, put, register};
use super::tracing::Tracer;
use super::{Frame, Handler, Vm};
use crate::bytecode::{Conversion, Op, Shortcut};
use crate::error::Res;
use crate::ops::{BinaryOp, CompareOp};
use crate::value::{DictKind, Native, SHORT, Type, Value};
use dyepack_taint::Label;
use std::hint::cold_path;

/// Why the dispatch loop has stopped.
pub(super) enum Pause {
    /// The instruction at `Vm::at` has left a value in `Vm::result`.
    Ended,
    /// The monitor has become plain, or has ceased to be. The next instruction is at `Vm::at`.
    OtherCopy,
}

impl Vm<'_> {
    /// Runs the top frame from the instruction at `next`, until something raises or the frame that is `own` from the
    /// bottom leaves a value in `self.result`.
    #[inline(never)]
    pub(super) fn dispatch<const PLAIN: bool, T: Tracer>(
        &mut self,
        own: usize,
        mut next: usize,
        mut tracer: T,
    ) -> Res<Pause> {
        'frames: loop {
            let Some(&Frame { code, base, floor, .. }) = self.frames.last() else { return Ok(Pause::Ended) };
            let (here, ops) = (Here { code, base }, &*code.tuned);
            let mut registers = frame_at_mut(&mut self.stack, base);
            let mut rest = ops.get(next..).unwrap_or_default().iter();

            loop {
                let Some(op) = rest.next() else { return Ok(Pause::Ended) };

                macro_rules! at {
                    () => {
                        ops.len() - rest.len() - 1
                    };
                }
                macro_rules! jump {
                    ($target:expr) => {
                        match ops.get($target as usize..) {
                            Some(later) => rest = later.iter(),
                            None => return Ok(Pause::Ended),
                        }
                    };
                }
                macro_rules! labeller {
                    () => {
                        self.monitor.labeller::<PLAIN>()
                    };
                }
                macro_rules! read {
                    ($src:expr) => {
                        $src.read_in(registers, code)
                    };
                }
                macro_rules! borrow_registers {
                    () => {
                        registers = frame_at_mut(&mut self.stack, base)
                    };
                }
                // Ends the instruction with something that needs the whole machine.
                macro_rules! finish {
                    ($work:expr) => {{
                        self.at = at!();
                        cold_path();
                        $work;
                        if self.monitor.is_plain() != PLAIN {
                            self.at = ops.len() - rest.len();
                            return Ok(Pause::OtherCopy);
                        }
                        borrow_registers!();
                        continue;
                    }};
                }
                // Ends the instruction, unless a common case declines it.
                macro_rules! attempt {
                    ($case:ident($($argument:expr),*)) => {{
                        cold_path();
                        if self.monitor.takes_shortcuts() && labeller!().$case(registers, code, $($argument),*).is_some() {
                            continue;
                        }
                    }};
                }
                // Ends the instruction with something new, made from operands with two labels.
                macro_rules! give {
                    ($dst:expr, $left:expr, $right:expr, $kind:ident($payload:expr)) => {
                        if let Some(label) = labeller!().outcome($dst, $left, $right) {
                            put!(register(registers, $dst.register()), Value::$kind(label, $payload));
                            continue;
                        }
                    };
                }
                macro_rules! calculate {
                    ($op:expr, $dst:expr, $left:expr, $right:expr) => {{
                        let (left, right): (&Value, &Value) = ($left, $right);
                        match arithmetic($op, left, right) {
                            Some(Number::Int(number)) => give!($dst, left.label(), right.label(), Int(number)),
                            Some(Number::Float(number)) => give!($dst, left.label(), right.label(), Float(number)),
                            None => {}
                        }
                    }};
                }
                macro_rules! calculate_with {
                    ($op:ident, $dst:expr, $left:expr, $constant:expr) => {{
                        // It owns nothing, and is never built if nothing drops it.
                        let right = std::mem::ManuallyDrop::new(Value::from(i64::from($constant)));
                        calculate!(BinaryOp::$op, $dst, register(registers, $left), &right)
                    }};
                }
                // Ends the instruction with the element that `$find` gets from `$guard`, if there is one.
                macro_rules! take {
                    ($dst:expr, $through:expr, $picker:expr, $guard:ident => $find:expr) => {
                        if let Some(item) = $find
                            && let Some(way) = labeller!().way($dst, $through, $picker)
                        {
                            copy!(item, labeller!().join(item.label(), way), {
                                drop($guard);
                                register(registers, $dst.register())
                            });
                            continue;
                        }
                    };
                }
                // Ends the instruction, if the branch on a test labelled `$label` can be entered here.
                macro_rules! branch {
                    ($jumps:expr, $label:expr, $target:expr) => {{
                        let jumps = $jumps;
                        if labeller!().absorbs($label) || {
                            let entered = labeller!().branches(&mut self.stack, base, floor, code, at!(), $label);
                            borrow_registers!();
                            entered
                        } {
                            if jumps {
                                jump!($target);
                            }
                            continue;
                        }
                    }};
                }
                macro_rules! compare_untuned {
                    () => {{
                        cold_path();
                        if let Some(&Op::BranchCompare { op, when, left, right, target }) = code.ops.get(at!())
                            && let Some((answer, label)) = labeller!().test(op, read!(left), read!(right))
                        {
                            branch!(answer == when, label, target);
                        }
                    }};
                }
                // Goes on in the frame that `$opening` opens, unless that declines.
                macro_rules! enter {
                    ($opening:expr) => {
                        if !T::IS_ON {
                            self.at = at!();
                            if $opening.is_some() {
                                next = 0;
                                continue 'frames;
                            }
                            borrow_registers!();
                        }
                    };
                }
                macro_rules! quickly {
                    ($call:expr) => {{
                        cold_path();
                        if self.budget.fuel > 0
                            && self.monitor.takes_shortcuts()
                            && labeller!().call_quickly(registers, code, &mut self.texts, $call).is_some()
                        {
                            self.budget.fuel -= 1;
                            continue;
                        }
                    }};
                }
                macro_rules! call {
                    ($begin:expr) => {
                        finish!(if $begin? {
                            if !T::IS_ON {
                                next = 0;
                                continue 'frames;
                            }
                            self.run_call()?;
                        })
                    };
                }

                if T::IS_ON {
                    tracer.before(self, code, base, at!());
                    borrow_registers!();
                }
                match *op {
                    Op::Move { dst, src } => {
                        let value = read!(src);
                        copy!(value, labeller!().destined(dst, value.label()), register(registers, dst.register()));
                        continue;
                    }
                    Op::CheckBound { register: checked, global, .. } => {
                        let (value, slot) = (register(registers, checked), if global { checked } else { u32::MAX });
                        if !value.is_unbound() && labeller!().settles_global(slot, value.label()) {
                            continue;
                        }
                    }
                    Op::LoadGlobal { dst, slot, .. } => {
                        let value = &*register(&mut self.stack, slot);
                        if !value.is_unbound() && labeller!().settles_global(slot, value.label()) {
                            let label = labeller!().destined(dst, value.label());
                            copy!(value, label, register(&mut self.stack, base as u32 + dst.register()));
                            borrow_registers!();
                            continue;
                        }
                    }
                    Op::StoreGlobal { slot, src } => finish!(self.store_global(here, slot, src)),
                    Op::LoadShared { dst, register, .. } => attempt!(load_shared(dst, register)),
                    Op::StoreShared { register, src } => finish!(self.store_shared(here, register, src)),
                    Op::AddInt { dst, left, right } => calculate_with!(Add, dst, left, right),
                    Op::SubtractInt { dst, left, right } => calculate_with!(Subtract, dst, left, right),
                    Op::MultiplyInt { dst, left, right } => calculate_with!(Multiply, dst, left, right),
                    Op::ModuloInt { dst, left, right } => calculate_with!(Modulo, dst, left, right),
                    Op::FloorDivideInt { dst, left, right } => calculate_with!(FloorDivide, dst, left, right),
                    Op::Add { dst, left, right, in_place } => {
                        calculate!(BinaryOp::Add, dst, read!(left), read!(right));
                        finish!(self.add::<PLAIN>(here, dst, left, right, in_place)?)
                    }
                    Op::Subtract { dst, left, right, .. } => {
                        calculate!(BinaryOp::Subtract, dst, read!(left), read!(right))
                    }
                    Op::Multiply { dst, left, right, .. } => {
                        calculate!(BinaryOp::Multiply, dst, read!(left), read!(right))
                    }
                    Op::Binary { op, dst, left, right, .. } => calculate!(op, dst, read!(left), read!(right)),
                    Op::Unary { op, dst, src } => attempt!(negate(op, dst, src)),
                    Op::Not { dst, src } => {
                        if let Some((answer, seen)) = labeller!().truth(read!(src)) {
                            give!(dst, seen, Label::CLEAN, Bool(!answer));
                        }
                    }
                    Op::Compare { op, dst, left, right } => {
                        // The general case would pay too, but would take `is` for a path to a handler.
                        if matches!(op, CompareOp::Is | CompareOp::IsNot)
                            && let bytes @ SHORT.. = read!(left).bytes_compared(read!(right))
                        {
                            self.at = at!();
                            self.work(bytes / 16)?;
                            borrow_registers!();
                        }
                        cold_path();
                        if labeller!().compare(registers, code, op, dst, left, right).is_some() {
                            continue;
                        }
                    }
                    Op::GetItem { dst, container, key } => match (read!(container), read!(key)) {
                        (Value::List(via, list), &Value::Int(picker, index)) => {
                            let (through, items) = (labeller!().read(*via, &list.shape), list.items());
                            take!(dst, through, picker, items => items.get(position(index, items.len())));
                        }
                        (Value::Dict(via, dict), key) => {
                            let (through, picker) = (labeller!().read(*via, &dict.shape), key.label());
                            // With a more secret key, reading a `defaultdict` might write it in another run.
                            if !matches!(dict.kind, DictKind::Default(_)) || labeller!().covers(through, picker) {
                                let table = dict.table();
                                let slot = slot_of(&table, key).flatten();
                                take!(dst, through, picker, table => slot.and_then(|slot| table.value_at(slot)));
                            }
                        }
                        _ => attempt!(index(dst, container, key)),
                    },
                    Op::GetAttribute { dst, object, name } => {
                        let holder = match read!(object) {
                            Value::Instance(via, instance) => Some((*via, &instance.shape, &instance.fields)),
                            Value::Dict(via, dict) if matches!(dict.kind, DictKind::Record) => {
                                Some((*via, &dict.shape, &dict.table))
                            }
                            _ => None,
                        };
                        if let Some((via, shape, fields)) = holder {
                            let (through, fields) = (labeller!().read(via, shape), fields.borrow());
                            let slot = fields.find_name(here.name(name));
                            take!(dst, through, Label::CLEAN, fields => slot.and_then(|slot| fields.value_at(slot)));
                        }
                    }
                    Op::SetAttribute { object, name, value } => attempt!(set_field(object, here.name(name), value)),
                    Op::SetItem { container, key, value } => attempt!(set_item(container, key, value)),
                    Op::Aim { container, key } => {
                        let (container, key) = (read!(container), read!(key).label());
                        if container.shape().is_none_or(|shape| labeller!().covers(shape.label.get(), key)) {
                            continue;
                        }
                    }
                    Op::Format { conversion: Conversion::None, dst, src, spec } => {
                        let value = read!(src);
                        if matches!((value, read!(spec)), (Value::Int(..) | Value::Str(..), Value::None(_)))
                            && labeller!().settles(value.label())
                        {
                            copy!(value, value.label(), register(registers, dst.register()));
                            continue;
                        }
                    }
                    Op::Concat { dst, parts } => finish!(self.concat::<PLAIN>(here, dst, parts)?),
                    Op::Build { kind, dst, items } => finish!(self.build(here, kind, dst, items)?),
                    Op::Accumulate { into, item, value } => {
                        let added = match registers.get(into as usize).filter(|_| self.monitor.takes_shortcuts()) {
                            Some(Value::List(_, list)) => {
                                list.push(read!(item));
                                continue;
                            }
                            Some(Value::Dict(via, dict)) => {
                                labeller!().accumulate(*via, dict, read!(item), read!(value))
                            }
                            Some(Value::Set(via, set)) => labeller!().accumulate(*via, set, read!(item), NONE),
                            _ => None,
                        };
                        if added.is_some() {
                            continue;
                        }
                    }
                    Op::Unpack { src, first, count, star } if star == count => attempt!(unpack(src, first, count)),
                    Op::UnpackPair { is_last_use, src, first, second } => {
                        attempt!(unpack_pair(is_last_use.then_some(&mut self.pairs), src, [first, second]))
                    }
                    Op::GetSlice { dst, container, parts } => attempt!(slice(dst, container, here.operands(parts))),
                    Op::Jump { target } => {
                        self.budget.fuel -= 1;
                        if self.budget.fuel >= 0 {
                            jump!(target);
                            continue;
                        }
                    }
                    Op::Branch { when, test, target } => {
                        if let Some((answer, label)) = labeller!().truth(read!(test)) {
                            branch!(answer == when, label, target);
                        }
                    }
                    Op::BranchLess { when, left, right, target } => match *register(registers, left) {
                        Value::Int(label, left) => branch!((left < right.into()) == when, label, target),
                        _ => compare_untuned!(),
                    },
                    Op::BranchEqual { when, left, right, target } => match *register(registers, left) {
                        Value::Int(label, left) => branch!((left == i64::from(right)) == when, label, target),
                        _ => compare_untuned!(),
                    },
                    Op::BranchCompare { op, when, left, right, target } => {
                        if let Some((answer, label)) = labeller!().test(op, read!(left), read!(right)) {
                            branch!(answer == when, label, target);
                        }
                    }
                    Op::ForStart { state, iterable } => attempt!(start_loop(state, iterable)),
                    Op::ForNext { dst, state, body } => {
                        self.budget.fuel -= 1;
                        if self.budget.fuel >= 0
                            && self.monitor.takes_shortcuts()
                            && let Some(goes_on) = labeller!().take_turn(registers, dst, state, &mut self.pairs, false)
                        {
                            if goes_on {
                                jump!(body);
                            }
                            continue;
                        }
                        finish!(if self.for_next::<PLAIN>(here, dst, state)? {
                            jump!(body);
                        })
                    }
                    Op::TryEnter { handler, exception } => {
                        finish!(self.enter_try(code, Handler { target: handler, exception })?)
                    }
                    Op::TryExit => finish!(self.leave_try()),
                    Op::Meet => {
                        self.monitor.meet(floor, at!() as u32);
                        continue;
                    }
                    Op::Return { src } if self.frames.len() > own => {
                        self.end_call::<PLAIN>(src);
                        next = self.at + 1;
                        continue 'frames;
                    }
                    Op::Return { src } | Op::Yield { src, .. } => {
                        if let Op::Yield { dst, .. } = *op {
                            let goes_on = self.yield_and_go_on::<PLAIN>(here, dst, src).is_some();
                            borrow_registers!();
                            if goes_on {
                                continue;
                            }
                        }
                        let value = read!(src);
                        copy!(value, value.label(), &mut self.result);
                        self.at = at!();
                        return Ok(Pause::Ended);
                    }
                    Op::Call { dst, callee, site } => {
                        let site = code.site(site);
                        match *read!(callee) {
                            Value::Function(..) => enter!(self.enter_simply::<PLAIN>(here, dst, Some(callee), site)),
                            Value::Native(chooser, &Native { quick: Some(form), flow, .. })
                            | Value::Type(chooser, &Type { new: Some(Native { quick: Some(form), flow, .. }), .. })
                                if site.keywords.is_empty() =>
                            {
                                quickly!(QuickCall { form, flow, chooser, arguments: &site.arguments, dst })
                            }
                            _ => {}
                        }
                        call!(self.call_from::<PLAIN>(here, dst, callee, site))
                    }
                    Op::CallMethod { dst, site } => {
                        let site = code.site(site);
                        match (site.shortcut, &*site.arguments) {
                            (Shortcut::Append, &[list, item]) => attempt!(append(dst, list, item)),
                            (Shortcut::Pop, &[list]) => attempt!(pop(dst, list)),
                            (Shortcut::Add, &[set, key]) if let Value::Set(..) = read!(set) => {
                                attempt!(add_key(dst, [set, key], None))
                            }
                            (Shortcut::SetDefault, &[dict, key, default]) => {
                                attempt!(add_key(dst, [dict, key], Some(default)))
                            }
                            (Shortcut::Get, &[dict, key]) => attempt!(get(dst, dict, key, None)),
                            (Shortcut::Get, &[dict, key, default]) => attempt!(get(dst, dict, key, Some(default))),
                            (shortcut, arguments @ &[receiver, ..]) => match (shortcut, read!(receiver)) {
                                (Shortcut::Text(form, flow), &Value::Str(chooser, _)) => {
                                    quickly!(QuickCall { form, flow, chooser, arguments, dst })
                                }
                                (_, Value::Instance(..)) => enter!(self.enter_method_simply::<PLAIN>(here, dst, site)),
                                _ => {}
                            },
                            _ => {}
                        }
                        call!(self.call_method_from::<PLAIN>(here, dst, site))
                    }
                    Op::Share { .. }
                    | Op::Import { .. }
                    | Op::DeleteItem { .. }
                    | Op::DeleteAttribute { .. }
                    | Op::Spread { .. }
                    | Op::ListToTuple { .. }
                    | Op::Unpack { .. }
                    | Op::Format { .. }
                    | Op::MakeFunction { .. }
                    | Op::MakeClass { .. }
                    | Op::Match { .. }
                    | Op::ExpectCallback { .. }
                    | Op::CallSpread { .. }
                    | Op::Returned { .. }
                    | Op::Catches { .. }
                    | Op::Raise { .. }
                    | Op::Reraise { .. } => {}
                }
                finish!(if let Some(target) = self.instruction(here, self.at)? {
                    jump!(target);
                })
            }
        }
    }
}
