//! Raises the cells that a branch may write, so that the side not taken leaves the same labels as the side taken.
//!
//! Raising is itself a write. It is done only to a cell that covers its *guard*, the label of all that led to it, so
//! either it happens in every run or it changes nothing that matters. What is missed here falls to the backstop in
//! `Monitor::write`.

use super::effect::{Effect, Outline, Path, Reach};
use super::extent::Extent;
use super::{Labeller, Monitor, Rule, is_inert};
use crate::bytecode::Home;
use crate::value::{Function, Shape, Table, Value, Variable};
use dyepack_taint::Label;
use std::cell::RefCell;
use std::rc::Rc;

/// Into how many functions the analysis follows calls.
const MAX_FUNCTIONS: u32 = 64;

/// Where the variables of the code under analysis are.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    /// A running frame, whose registers start here.
    Frame(usize),
    /// A function that may be called, with what its parameters and its `*args` would hold.
    Callee { function: &'a Function, parameters: &'a [Option<Reached>], rest: &'a [Option<Reached>], depth: u32 },
}

/// A cell that exists now, and whose label is that of its value.
#[derive(Clone)]
enum Cell {
    Slot(usize),
    Shared(Rc<Variable>),
    /// Of an instance or a class, by its slot.
    Field(Value, usize),
}

/// How far a path could be followed.
#[derive(Clone)]
pub(super) struct Reached {
    /// With its guard.
    cell: Option<(Cell, Label)>,
    /// Labelled with all that leads to it.
    pub value: Value,
    /// Otherwise the path leads on, to something inside the value.
    pub is_end: bool,
}

pub(super) struct Foresight<'a> {
    pub monitor: &'a mut Monitor,
    stack: &'a mut [Value],
    pub label: Label,
    pub functions_left: u32,
}

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// Raises by `label` what `extent` may write in the frame whose registers start at `base`.
    #[inline(always)]
    pub fn foresee(&mut self, stack: &mut [Value], base: usize, extent: &Extent, label: Label) {
        if !self.rules.hold(Rule::BranchesRaiseCells) {
            return;
        }
        let label = self.steered(label);
        let (guard, mut functions_left) = (self.control, MAX_FUNCTIONS);
        for (outline, effect) in &extent.effects {
            if self.raise_outlined(stack, base, outline, label).is_none() {
                let mut foresight = Foresight { monitor: self, stack, label, functions_left };
                foresight.apply(&Scope::Frame(base), effect, guard);
                functions_left = foresight.functions_left;
            }
        }
        for &register in &extent.assigned {
            // Any region around this one has raised these variables too, so they need no guard.
            self.raise_slot(stack, base + register as usize, Label::CLEAN, label);
        }
    }

    /// The common cases of [`Foresight::apply`]. It declines the rest.
    #[inline(always)]
    fn raise_outlined(&mut self, stack: &mut [Value], base: usize, outline: &Outline, label: Label) -> Option<()> {
        let (guard, slot) = (self.control, |register: u32| base + register as usize);
        match *outline {
            Outline::Changes(register) | Outline::MayChange(register)
                if let Some(Value::List(via, list)) = stack.get_mut(slot(register)) =>
            {
                self.raise_shape_of(*via, &list.shape, guard, label);
                *via = self.join(*via, label);
            }
            Outline::MayChange(register) if !is_inert(stack.get(slot(register))?) => return None,
            Outline::Changes(register) | Outline::MayChange(register) => {
                if let Some(value) = stack.get(slot(register)).filter(|value| value.is_container()) {
                    self.raise_shape(value, guard, label);
                    self.raise_slot(stack, slot(register), Label::CLEAN, label);
                }
            }
            Outline::Sets(register, ref name) | Outline::ChangesField(register, ref name) => {
                let holder = stack.get(slot(register))?;
                let (Value::Instance(via, instance), Some(class)) = (holder, holder.class()) else { return None };
                let mut fields = instance.fields.try_borrow_mut().ok()?;
                let slot = fields.find_name(name).filter(|_| class.library_bases.is_empty())?;
                let guard = self.join(*via, guard);
                let guard = self.read(guard, &instance.shape);
                let (value, is_assigned) = (fields.value_mut(slot)?, matches!(outline, Outline::Sets(..)));
                if !is_assigned {
                    if !value.is_container() {
                        return Some(());
                    }
                    self.raise_shape(value, guard, label);
                }
                self.raise_field(value, &instance.shape, guard, label);
            }
            Outline::Calls(register) => return is_inert(stack.get(slot(register))?).then_some(()),
            Outline::CallsGlobal(slot) => return is_inert(stack.get(slot as usize)?).then_some(()),
            Outline::Other => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn raise_slot(&mut self, stack: &mut [Value], slot: usize, guard: Label, label: Label) {
        if let Some(value) = stack.get_mut(slot).filter(|value| self.covers(value.label(), guard)) {
            value.set_label(self.join(value.label(), label));
            if value.is_unbound() {
                self.doubt_global(slot);
            }
        }
    }

    #[inline(always)]
    fn raise_field(&mut self, value: &mut Value, owner: &Shape, guard: Label, label: Label) {
        let as_read = self.join(value.label(), owner.label.get());
        if self.covers(as_read, guard) {
            value.set_label(self.join(value.label(), label));
        }
    }

    #[inline(always)]
    pub(super) fn raise_shape(&mut self, container: &Value, guard: Label, label: Label) {
        if let Some(shape) = container.shape() {
            self.raise_shape_of(container.label(), shape, guard, label);
        }
    }

    #[inline(always)]
    fn raise_shape_of(&mut self, via: Label, shape: &Shape, guard: Label, label: Label) {
        let guard = self.join(guard, via);
        if self.covers(shape.label.get(), guard) {
            shape.label.set(self.join(shape.label.get(), label));
        }
    }
}

impl<'a> Foresight<'a> {
    #[inline(always)]
    pub fn new(monitor: &'a mut Monitor, stack: &'a mut [Value], label: Label) -> Option<Foresight<'a>> {
        let (holds, label) = (monitor.rules.hold(Rule::BranchesRaiseCells), monitor.labels.steered(label));
        holds.then_some(Foresight { monitor, stack, label, functions_left: MAX_FUNCTIONS })
    }

    #[inline(never)]
    pub fn apply(&mut self, scope: &Scope, effect: &Effect, guard: Label) {
        match effect {
            Effect::Assigns(home) => {
                if let Some((cell, guard)) = self.variable(scope, *home, guard) {
                    self.raise_cell(&cell, guard);
                }
            }
            Effect::Sets(path, name) => {
                match self.reach(scope, path, guard).map(|holder| self.field(holder, name, false)) {
                    Some(Reached { cell: Some((cell, guard)), is_end: true, .. }) => self.raise_cell(&cell, guard),
                    holder => self.raise_changed(holder.as_ref(), guard),
                }
            }
            Effect::Changes(path) => {
                let changed = self.reach(scope, path, guard);
                self.raise_changed(changed.as_ref(), guard);
            }
            Effect::Calls(call) => self.follow_call(scope, call, guard),
        }
    }

    /// A variable and its guard, unless it is a callee's own.
    fn variable(&mut self, scope: &Scope, home: Home, guard: Label) -> Option<(Cell, Label)> {
        let shared = match (*scope, home) {
            (_, Home::Global(slot)) => return Some((Cell::Slot(slot as usize), guard)),
            (Scope::Frame(base), Home::Register(register)) => {
                return Some((Cell::Slot(base + register as usize), guard));
            }
            (Scope::Frame(base), Home::Shared(register)) => self.stack.get(base + register as usize)?,
            (Scope::Callee { function, .. }, Home::Register(register) | Home::Shared(register)) => {
                function.captured.get(function.code.captures.iter().position(|(_, own)| *own == register)?)?
            }
        };
        let Value::Variable(via, variable) = shared else { return None };
        Some((Cell::Shared(variable.clone()), self.monitor.join(guard, *via)))
    }

    pub fn reach(&mut self, scope: &Scope, path: &Path, guard: Label) -> Option<Reached> {
        let mut reached = match (self.variable(scope, path.home, guard), scope, path.home) {
            (Some((Cell::Slot(slot), guard)), ..) => {
                self.in_cell(Cell::Slot(slot), self.stack.get(slot)?.clone(), guard)
            }
            (Some((Cell::Shared(variable), guard)), ..) => {
                let (guard, value) = (self.monitor.read(guard, &variable.shape), variable.value.borrow().clone());
                self.in_cell(Cell::Shared(variable), value, guard)
            }
            (_, Scope::Callee { parameters, .. }, Home::Register(register) | Home::Shared(register)) => {
                self.guarded(parameters.get(register as usize)?.clone()?, guard)
            }
            _ => return None,
        };
        for name in &path.fields {
            reached = self.field(reached, name, true);
        }
        reached.is_end &= path.reach == Reach::There;
        Some(reached)
    }

    fn in_cell(&mut self, cell: Cell, value: Value, guard: Label) -> Reached {
        Reached { cell: Some((cell, guard)), ..self.loose(value, guard) }
    }

    /// A value that no cell holds.
    pub fn loose(&mut self, value: Value, guard: Label) -> Reached {
        self.guarded(Reached { cell: None, value, is_end: true }, guard)
    }

    /// `reached`, once `guard` too has led to it.
    fn guarded(&mut self, mut reached: Reached, guard: Label) -> Reached {
        reached.value.set_label(self.monitor.join(reached.value.label(), guard));
        if let Some((_, own)) = &mut reached.cell {
            *own = self.monitor.join(*own, guard);
        }
        reached
    }

    /// The holder's field, if it has one of that name, and otherwise the holder. With `or_inherited`, a container that
    /// its class has will do.
    fn field(&mut self, holder: Reached, name: &str, or_inherited: bool) -> Reached {
        if !holder.is_end || !has_plain_fields(&holder.value) {
            return Reached { is_end: false, ..holder };
        }
        let mut guard = holder.value.label();
        let classes = holder.value.class().filter(|_| or_inherited).into_iter().flat_map(|class| class.lineage());
        let classes = classes.map(|class| Value::Class(Label::CLEAN, class.clone()));
        for (index, owner) in std::iter::once(holder.value.clone()).chain(classes).enumerate() {
            let (Some(shape), Some(fields)) = (owner.shape(), fields_of(&owner)) else { break };
            guard = self.monitor.read(guard, shape);
            let slot = fields.borrow().find_text(name);
            let Some((slot, value)) = slot.and_then(|slot| Some((slot, fields.borrow().value_at(slot)?.clone())))
            else {
                continue;
            };
            if index == 0 || matches!(value, Value::List(..) | Value::Dict(..) | Value::Set(..) | Value::Instance(..)) {
                return self.in_cell(Cell::Field(owner, slot), value, guard);
            }
            guard = self.monitor.join(guard, value.label());
            break;
        }
        Reached { is_end: false, ..self.guarded(holder, guard) }
    }

    /// The cell is raised too: reads through it then cover the debts of whatever lies deeper.
    pub fn raise_changed(&mut self, changed: Option<&Reached>, guard: Label) {
        let Some(changed) = changed.filter(|changed| changed.value.is_container()) else { return };
        self.monitor.labeller::<false>().raise_shape(&changed.value, guard, self.label);
        if let Some((cell, own)) = &changed.cell {
            let guard = self.monitor.join(guard, *own);
            self.raise_cell(cell, guard);
        }
    }

    fn raise_cell(&mut self, cell: &Cell, guard: Label) {
        match cell {
            Cell::Slot(slot) => self.monitor.labeller::<false>().raise_slot(self.stack, *slot, guard, self.label),
            Cell::Shared(variable) => {
                let mut value = variable.value.borrow_mut();
                if self.monitor.labels.covers(value.label(), guard) {
                    let label = self.monitor.join(value.label(), self.label);
                    value.set_label(label);
                    variable.may_be_unbound.set(variable.may_be_unbound.get() || value.is_unbound());
                }
            }
            Cell::Field(owner, slot) => {
                let (Some(shape), Some(fields)) = (owner.shape(), fields_of(owner)) else { return };
                if let Some(value) = fields.borrow_mut().value_mut(*slot) {
                    self.monitor.labeller::<false>().raise_field(value, shape, guard, self.label);
                }
            }
        }
    }
}

fn fields_of(owner: &Value) -> Option<&RefCell<Table>> {
    match owner {
        Value::Instance(_, instance) => Some(&instance.fields),
        Value::Class(_, class) => Some(&class.attributes),
        _ => None,
    }
}

/// Whether assigning to a field that is there changes nothing else. That depends only on which value this is.
fn has_plain_fields(value: &Value) -> bool {
    match (value, value.class()) {
        (Value::Instance(..), Some(class)) => {
            class.library_bases.iter().all(|base| base.method("__setattr__").is_none())
        }
        _ => matches!(value, Value::Class(..)),
    }
}
