//! Variables that are not plain registers of the running frame, and those that may have no value.

use super::Vm;
use super::instruction::Here;
use super::registers::{copy, frame_at, put, register};
use crate::bytecode::Src;
use crate::error::{Res, Stop};
use crate::flow::Rule;
use crate::library::exceptions::{NAME_ERROR, UNBOUND_LOCAL_ERROR};
use crate::value::{Value, Variable};
use std::rc::Rc;

impl Vm<'_> {
    pub(super) fn check_bound(&mut self, here: Here, register: u32, name: u32, global: bool) -> Res<()> {
        let name = here.name(name).as_str();
        if global {
            *self.register(here, register) = self.load_global(register, name)?;
            return Ok(());
        }
        let missing = || format!("cannot access local variable '{name}' where it is not associated with a value");
        self.bound(self.read(here, Src::register(register)), true, || UNBOUND_LOCAL_ERROR.error(missing())).map(drop)
    }

    /// A builtin or a tool is back once the variable that hid it is deleted.
    pub(super) fn load_global(&mut self, slot: u32, name: &str) -> Res {
        let value = match (register(&mut self.stack, slot).clone(), self.globals.get(slot as usize)) {
            (Value::Unbound(label), Some(initial)) => self.initial_value(initial)?.with_label(label),
            (value, _) => value,
        };
        self.bound(value, self.monitor.doubts_global(slot), || {
            NAME_ERROR.error(format!("name '{name}' is not defined"))
        })
    }

    /// Unless it `is_doubted`, a variable has a value in all runs or in none, whatever that value's label.
    #[inline]
    fn bound(&mut self, value: Value, is_doubted: bool, missing: impl FnOnce() -> Stop) -> Res {
        if is_doubted || value.is_unbound() {
            self.may_fail_on(value.label());
        }
        if value.is_unbound() { Err(self.relabelled(missing(), value.label())) } else { Ok(value) }
    }

    /// A global has no room for a debt, so a write that its label did not foresee sticks at once.
    #[inline(never)]
    pub(super) fn store_global(&mut self, here: Here, slot: u32, src: Src) {
        let value = self.read(here, src);
        let (place, control) = (register(&mut self.stack, slot), self.monitor.control);
        if !self.monitor.labels.covers(place.label(), control) && self.monitor.rules.hold(Rule::UnforeseenWritesStick) {
            self.monitor.stick(control, place.label());
        }
        let label = self.monitor.written(value.label());
        put!(place, value.with_label(label));
    }

    pub(super) fn share(&mut self, here: Here, register: u32, may_be_deleted: bool) {
        let (value, control) = (std::mem::take(self.register(here, register)), self.monitor.control);
        let variable = Variable::new(self.marked(value, control), may_be_deleted);
        *self.register(here, register) = Value::Variable(control, Rc::new(variable));
    }

    pub(super) fn load_shared(&mut self, here: Here, register: u32, name: u32) -> Res {
        let Value::Variable(via, variable) = self.read(here, Src::register(register)) else { return Ok(Value::NONE) };
        let through = self.monitor.read(via, &variable.shape);
        let value = self.marked(variable.value.borrow().clone(), through);
        self.may_fail_on(through);
        self.bound(value, variable.may_be_unbound.get(), || {
            let is_own = here.code.captures.iter().all(|(_, captured)| *captured != register);
            let (ty, kind, scope) =
                if is_own { (&UNBOUND_LOCAL_ERROR, "local", "") } else { (&NAME_ERROR, "free", " in enclosing scope") };
            let name = here.name(name).as_str();
            ty.error(format!("cannot access {kind} variable '{name}' where it is not associated with a value{scope}"))
        })
    }

    #[inline(never)]
    pub(super) fn store_shared(&mut self, here: Here, register: u32, src: Src) {
        let registers = frame_at(&self.stack, here.base);
        let [holder, value] = [Src::register(register), src].map(|src| src.read_in(registers, here.code));
        let &Value::Variable(via, ref variable) = holder else { return };
        self.monitor.changed.note_store(holder, value);
        self.monitor.read(via, &variable.shape);
        let (context, before) = (self.monitor.context(via), variable.value.borrow().label());
        self.monitor.owe_unless_covered(before, context, &variable.shape);
        let label = self.monitor.join(value.label(), via);
        copy!(value, self.monitor.written(label), &mut *variable.value.borrow_mut());
    }
}
