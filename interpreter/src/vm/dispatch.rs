//! The dispatch loop. It runs the common cases itself, and leaves the rest to `Vm::instruction`.

use super::Vm;
use super::fast::{Number, arithmetic, register};
use crate::bytecode::{Code, Op};
use crate::error::Res;
use crate::ops::BinaryOp;
use crate::value::Value;

impl Vm<'_> {
    /// Runs the top frame from the instruction at `next` until it returns, yields or raises.
    pub(super) fn dispatch(&mut self, code: &Code, base: usize, floor: usize, mut next: usize) -> Res {
        let (ops, constants) = (&*code.ops, &*code.constants);
        let mut registers = self.stack.get_mut(base..).unwrap_or_default();

        macro_rules! read {
            ($src:expr) => {
                $src.read(registers, constants)
            };
        }
        macro_rules! borrow_registers {
            () => {
                registers = self.stack.get_mut(base..).unwrap_or_default()
            };
        }

        loop {
            let at = next;
            let Some(op) = ops.get(at) else { return Ok(Value::NONE) };
            next += 1;

            macro_rules! calculate {
                ($op:expr, $dst:expr, $left:expr, $right:expr) => {{
                    let (left, right) = (read!($left), read!($right));
                    if let Some(number) = arithmetic($op, left, right) {
                        let seen = self.monitor.join(left.label(), right.label());
                        if let Some(label) = self.monitor.outcome($dst, seen) {
                            let place = register(registers, $dst.register());
                            match number {
                                Number::Int(number) => place.set(Value::Int(label, number)),
                                Number::Float(number) => place.set(Value::Float(label, number)),
                            }
                            continue;
                        }
                    }
                }};
            }
            // Whether the branch at this instruction has been entered, on a test labelled `$label`.
            macro_rules! branches {
                ($label:expr) => {
                    $label.is_clean() || {
                        let entered = self.monitor.branches(&mut self.stack, base, floor, code, at, $label);
                        borrow_registers!();
                        entered
                    }
                };
            }

            match *op {
                Op::Move { dst, src } => {
                    let value = read!(src).clone();
                    self.monitor.store(registers, dst, value);
                    continue;
                }
                Op::CheckBound { register: checked, .. } => {
                    let value = register(registers, checked);
                    if !value.is_unbound() && self.monitor.settles(value.label()) {
                        continue;
                    }
                }
                Op::LoadGlobal { dst, slot, .. } => {
                    let value = register(&mut self.stack, slot).clone();
                    borrow_registers!();
                    if !value.is_unbound() && self.monitor.settles(value.label()) {
                        self.monitor.store(registers, dst, value);
                        continue;
                    }
                }
                Op::Add { dst, left, right, .. } => calculate!(BinaryOp::Add, dst, left, right),
                Op::Subtract { dst, left, right, .. } => calculate!(BinaryOp::Subtract, dst, left, right),
                Op::Multiply { dst, left, right, .. } => calculate!(BinaryOp::Multiply, dst, left, right),
                Op::Binary { op, dst, left, right, .. } => calculate!(op, dst, left, right),
                Op::Compare { op, dst, left, right } => {
                    if let Some((answer, seen)) = self.monitor.test(op, read!(left), read!(right))
                        && let Some(label) = self.monitor.outcome(dst, seen)
                    {
                        register(registers, dst.register()).set(Value::Bool(label, answer));
                        continue;
                    }
                }
                Op::GetItem { dst, container, key } => {
                    if let Some(item) = self.monitor.get_item(read!(container), read!(key)) {
                        self.monitor.store(registers, dst, item);
                        continue;
                    }
                }
                Op::SetItem { container, key, value } => {
                    if self.monitor.set_item(read!(container), read!(key), read!(value)).is_some() {
                        continue;
                    }
                }
                Op::Accumulate { into, item, .. } => {
                    if let Some(Value::List(_, list)) = registers.get(into as usize) {
                        let item = read!(item).clone();
                        list.edit(|items| items.push(item));
                        continue;
                    }
                }
                Op::Jump { target } => {
                    self.budget.fuel -= 1;
                    if self.budget.fuel >= 0 {
                        next = target as usize;
                        continue;
                    }
                }
                Op::Branch { when, test, target } => {
                    if let Some((answer, label)) = self.monitor.truth(read!(test))
                        && branches!(label)
                    {
                        next = if answer == when { target as usize } else { next };
                        continue;
                    }
                }
                Op::BranchCompare { op, when, left, right, target } => {
                    if let Some((answer, label)) = self.monitor.test(op, read!(left), read!(right))
                        && branches!(label)
                    {
                        next = if answer == when { target as usize } else { next };
                        continue;
                    }
                }
                Op::ForNext { dst, state, body } => {
                    let state = state as usize;
                    self.budget.fuel -= 1;
                    let through = match registers.get(state) {
                        _ if self.budget.fuel < 0 => None,
                        Some(Value::Int(label, _)) => Some(*label),
                        Some(Value::List(via, list)) => Some(self.monitor.read(*via, &list.shape)),
                        _ => None,
                    };
                    if let Some(through) = through
                        && branches!(through)
                    {
                        match registers.get_mut(state..state + 3) {
                            Some([Value::Int(_, number), Value::Int(_, left @ 1..), Value::Int(_, step)]) => {
                                let item = std::mem::replace(number, number.wrapping_add(*step));
                                *left -= 1;
                                let label = self.monitor.destined(dst, through);
                                register(registers, dst.register()).set(Value::Int(label, item));
                                next = body as usize;
                            }
                            Some([Value::List(_, list), Value::Int(_, index), _]) => {
                                if let Some(item) = list.item(*index as usize) {
                                    *index += 1;
                                    let label = self.monitor.join(item.label(), through);
                                    self.monitor.store(registers, dst, item.with_label(label));
                                    next = body as usize;
                                }
                            }
                            _ => {}
                        }
                        continue;
                    }
                }
                Op::Meet => {
                    self.monitor.meet(floor, at as u32);
                    continue;
                }
                Op::Return { src } | Op::Yield { src, .. } => {
                    let value = read!(src).clone();
                    self.reach(at);
                    return Ok(value);
                }
                Op::Call { dst, callee, site } => {
                    self.reach(at);
                    let result = self.call_from(code, base, callee, site)?;
                    borrow_registers!();
                    self.monitor.store(registers, dst, result);
                    continue;
                }
                Op::CallMethod { dst, site } => {
                    self.reach(at);
                    let result = self.call_method_from(code, base, site)?;
                    borrow_registers!();
                    self.monitor.store(registers, dst, result);
                    continue;
                }
                _ => {}
            }
            self.reach(at);
            next = self.instruction(code, base, op)?.map_or(next, |target| target as usize);
            borrow_registers!();
        }
    }

    #[inline(always)]
    fn reach(&mut self, at: usize) {
        if let Some(frame) = self.frames.last_mut() {
            frame.at = at;
        }
    }
}
