//! Variables that are not plain registers of the running frame, and those that may have no value.

use super::Vm;
use super::fast::register;
use super::instruction::Here;
use crate::bytecode::Src;
use crate::error::{Res, raise};
use crate::flow::Rule;
use crate::value::{Value, Variable};
use std::rc::Rc;

impl Vm<'_> {
    pub(super) fn check_bound(&mut self, here: Here, register: u32, name: u32, global: bool) -> Res<()> {
        let (value, name) = (self.read(here, Src::register(register)), here.name(name).as_str());
        self.look(&value);
        match value {
            Value::Unbound(_) if global => raise!(NAME_ERROR, "name '{name}' is not defined"),
            Value::Unbound(_) => {
                raise!(
                    UNBOUND_LOCAL_ERROR,
                    "cannot access local variable '{name}' where it is not associated with a value"
                )
            }
            _ => Ok(()),
        }
    }

    pub(super) fn load_global(&mut self, slot: u32, name: &str) -> Res {
        let value = register(&mut self.stack, slot).clone();
        self.bound(value, name)
    }

    #[inline]
    fn bound(&mut self, value: Value, name: &str) -> Res {
        let checked = self.apart(|vm| {
            vm.look(&value);
            if value.is_unbound() { raise!(NAME_ERROR, "name '{name}' is not defined") } else { Ok(()) }
        });
        checked.map(|_| value)
    }

    /// A global has no room for a debt, so a write that its label did not foresee sticks at once.
    pub(super) fn store_global(&mut self, slot: u32, value: Value) {
        let (place, control) = (register(&mut self.stack, slot), self.monitor.control);
        if !self.monitor.labels.covers(place.label(), control) && self.monitor.rules.hold(Rule::UnforeseenWritesStick) {
            self.monitor.stick(control);
        }
        let label = self.monitor.written(value.label());
        place.set(value.with_label(label));
    }

    pub(super) fn share(&mut self, here: Here, register: u32) {
        let (value, control) = (std::mem::take(self.register(here, register)), self.monitor.control);
        let variable = Variable::new(self.marked(value, control));
        *self.register(here, register) = Value::Variable(control, Rc::new(variable));
    }

    pub(super) fn load_shared(&mut self, here: Here, register: u32, name: u32) -> Res {
        let Value::Variable(via, variable) = self.read(here, Src::register(register)) else { return Ok(Value::NONE) };
        let through = self.monitor.read(via, &variable.shape);
        let value = self.marked(variable.value.borrow().clone(), through);
        self.bound(value, here.name(name))
    }

    pub(super) fn store_shared(&mut self, here: Here, register: u32, value: Value) {
        let Value::Variable(via, variable) = self.read(here, Src::register(register)) else { return };
        self.monitor.read(via, &variable.shape);
        let (context, before) = (self.monitor.context(via), variable.value.borrow().label());
        self.monitor.owe_unless_covered(before, context, &variable.shape);
        let label = self.monitor.join(value.label(), via);
        let label = self.monitor.written(label);
        variable.value.replace(value.with_label(label));
    }
}
