//! Raises the cells that a branch may write, so that the side not taken leaves the same labels as the side taken.
//!
//! Raising is itself a write. It is done only to a cell that covers all that led to it, so either it happens in every
//! run or it changes nothing that matters. What is missed here falls to the backstop in `Monitor::write`.

use super::{Monitor, Rule};
use crate::bytecode::{Call, Code, Effect, Home};
use crate::value::{Function, Value};
use dyepack_taint::Label;

/// How many calls deep, and into how many functions, the analysis follows.
const MAX_DEPTH: u32 = 4;
const MAX_FUNCTIONS: u32 = 64;

/// Where the variables of the code under analysis are.
#[derive(Clone, Copy)]
enum Scope<'a> {
    /// A running frame, whose registers start here.
    Frame(usize),
    /// A function that may be called, and the variables that its parameters would start at.
    Callee { function: &'a Function, caller: &'a Scope<'a>, arguments: &'a [Option<Home>], depth: u32 },
}

struct Foresight<'a> {
    monitor: &'a mut Monitor,
    stack: &'a mut [Value],
    label: Label,
    functions_left: u32,
}

impl Monitor {
    /// Raises by `label` what `effects` may write in the frame whose registers start at `base`.
    #[inline]
    pub fn foresee(&mut self, stack: &mut [Value], base: usize, code: &Code, effects: &[Effect], label: Label) {
        if !self.rules.hold(Rule::BranchesRaiseCells) {
            return;
        }
        let (guard, label) = (self.control, self.labels.steered(label));
        let mut foresight = Foresight { monitor: self, stack, label, functions_left: MAX_FUNCTIONS };
        for effect in effects {
            match *effect {
                // Any region around this one has raised these too, so they need no guard.
                Effect::Assigns(Home::Register(register)) => {
                    foresight.raise_slot(base + register as usize, Label::CLEAN)
                }
                Effect::Changes(Home::Register(register))
                | Effect::Calls(Call { callee: Home::Register(register), may_change: true, .. })
                    if matches!(effect, Effect::Changes(_)) || foresight.is_inert(base + register as usize) =>
                {
                    let slot = base + register as usize;
                    if let Some(value) = foresight.stack.get(slot).filter(|value| is_container(value)) {
                        foresight.monitor.raise_shape(value, guard, label);
                        foresight.raise_slot(slot, Label::CLEAN);
                    }
                }
                Effect::Calls(Call { callee: Home::Register(register), .. })
                    if foresight.is_inert(base + register as usize) => {}
                Effect::Calls(Call { callee: Home::Global(slot), may_change: false, .. })
                    if foresight.is_inert(slot as usize) => {}
                _ => foresight.apply(&Scope::Frame(base), code, effect, guard),
            }
        }
    }

    #[inline(always)]
    fn raise_shape(&mut self, container: &Value, guard: Label, label: Label) {
        let guard = self.join(guard, container.label());
        if let Some(shape) = container.shape().filter(|shape| self.labels.covers(shape.label.get(), guard)) {
            shape.label.set(self.join(shape.label.get(), label));
        }
    }
}

/// A variable that exists now.
enum Found {
    Slot(usize),
    Shared(Value),
}

impl Foresight<'_> {
    fn apply(&mut self, scope: &Scope, code: &Code, effect: &Effect, guard: Label) {
        match effect {
            Effect::Assigns(home) => self.raise_variable(scope, *home, guard),
            Effect::Changes(home) => self.raise_changed(scope, *home, guard),
            Effect::Calls(call) => self.follow_call(scope, code, call, guard),
        }
    }

    fn find(&self, scope: &Scope, home: Home) -> Option<Found> {
        match (*scope, home) {
            (_, Home::Global(slot)) => Some(Found::Slot(slot as usize)),
            (Scope::Frame(base), Home::Register(register)) => Some(Found::Slot(base + register as usize)),
            (Scope::Frame(base), Home::Shared(register)) => {
                self.stack.get(base + register as usize).cloned().map(Found::Shared)
            }
            (Scope::Callee { function, caller, arguments, .. }, Home::Register(register) | Home::Shared(register)) => {
                match function.code.captures.iter().position(|(_, own)| *own == register) {
                    Some(captured) => function.captured.get(captured).cloned().map(Found::Shared),
                    None => self.find(caller, (*arguments.get(register as usize)?)?),
                }
            }
        }
    }

    /// The variable's value, labelled with all that leads to it.
    fn read(&mut self, scope: &Scope, home: Home, guard: Label) -> Option<Value> {
        let value = match self.find(scope, home)? {
            Found::Slot(slot) => self.stack.get(slot)?.clone(),
            Found::Shared(Value::Variable(via, variable)) => {
                let via = self.monitor.join(via, guard);
                let via = self.monitor.read(via, &variable.shape);
                let value = variable.value.borrow().clone();
                let label = self.monitor.join(value.label(), via);
                value.with_label(label)
            }
            Found::Shared(_) => return None,
        };
        let label = self.monitor.join(value.label(), guard);
        Some(value.with_label(label))
    }

    #[inline(always)]
    fn raised(&mut self, cell: Label, guard: Label) -> Label {
        if self.monitor.labels.covers(cell, guard) { self.monitor.join(cell, self.label) } else { cell }
    }

    #[inline(always)]
    fn raise_slot(&mut self, slot: usize, guard: Label) {
        if let Some(label) = self.stack.get(slot).map(Value::label) {
            let label = self.raised(label, guard);
            if let Some(value) = self.stack.get_mut(slot) {
                value.set_label(label);
            }
        }
    }

    fn raise_variable(&mut self, scope: &Scope, home: Home, guard: Label) {
        if let (Scope::Callee { function, .. }, Home::Shared(register)) = (scope, home)
            && (register as usize) < function.code.parameters.names.len()
        {
            return;
        }
        self.raise_found(scope, home, guard);
    }

    fn raise_found(&mut self, scope: &Scope, home: Home, guard: Label) {
        match self.find(scope, home) {
            Some(Found::Slot(slot)) => self.raise_slot(slot, guard),
            Some(Found::Shared(Value::Variable(via, variable))) => {
                let guard = self.monitor.join(guard, via);
                let label = self.raised(variable.value.borrow().label(), guard);
                variable.value.borrow_mut().set_label(label);
            }
            _ => {}
        }
    }

    /// The variable is raised too: reads through it then cover the debts of whatever lies deeper.
    fn raise_changed(&mut self, scope: &Scope, home: Home, guard: Label) {
        if let Some(value) = self.read(scope, home, guard).filter(is_container) {
            self.monitor.raise_shape(&value, guard, self.label);
            self.raise_found(scope, home, guard);
        }
    }

    /// Whether following a call of the variable in `slot`, or of its methods, would surely find nothing.
    #[inline(always)]
    fn is_inert(&self, slot: usize) -> bool {
        match self.stack.get(slot) {
            Some(Value::Function(_, function)) => function.code.whole_extent().outward.is_empty(),
            Some(Value::Native(_, native)) => !native.mutates,
            Some(Value::Object(_, object)) => !object.behaviour().remembers_calls(),
            other => {
                !matches!(other, Some(Value::Module(..) | Value::Instance(..) | Value::Class(..) | Value::Iter(..)))
            }
        }
    }

    fn follow_call(&mut self, scope: &Scope, code: &Code, call: &Call, guard: Label) {
        let Some(callee) = self.read(scope, call.callee, guard) else { return };
        let name = |index: u32| code.names.get(index as usize).map(|name| name.as_str());
        let mut guard = callee.label();
        let (function, receiver) = match (&callee, call.method.and_then(name)) {
            (Value::Function(_, function), None) => (function.clone(), None),
            (Value::Native(_, native), None) if native.mutates => return self.raise_first(scope, call, guard),
            (Value::Module(_, module), Some(name))
                if module.functions.iter().any(|own| own.mutates && own.name == name) =>
            {
                return self.raise_first(scope, call, guard);
            }
            (Value::Instance(..), method @ Some(_)) | (Value::Class(..), method @ None) => {
                let (class, name) = (
                    if let Value::Class(_, class) = &callee { Some(class) } else { callee.class() },
                    method.unwrap_or("__init__"),
                );
                let found = class.into_iter().flat_map(|class| class.lineage()).find_map(|class| {
                    guard = self.monitor.read(guard, &class.shape);
                    class.attributes.borrow().get_text(name).cloned()
                });
                let Some(Value::Function(label, function)) = found else {
                    if call.may_change {
                        self.raise_changed(scope, call.callee, guard);
                    }
                    return;
                };
                guard = self.monitor.join(guard, label);
                // A constructor changes an instance that no variable holds yet.
                (function, Some(method.map(|_| call.callee)))
            }
            (Value::Object(_, object), None) if object.behaviour().remembers_calls() => {
                return self.raise_changed(scope, call.callee, guard);
            }
            (Value::Iter(..), _) => return self.raise_changed(scope, call.callee, guard),
            _ if call.may_change => return self.raise_changed(scope, call.callee, guard),
            _ => return,
        };
        if function.code.whole_extent().outward.is_empty() {
            return;
        }
        let (parameters, positional) =
            (&function.code.parameters, receiver.into_iter().chain(call.arguments.iter().copied()));
        let by_keyword = |parameter: &str| {
            call.keywords.iter().find(|(keyword, _)| name(*keyword) == Some(parameter)).map(|(_, home)| *home)
        };
        let given = positional.take(parameters.positional).chain(std::iter::repeat(None));
        let arguments: Vec<_> =
            parameters.names.iter().zip(given).map(|(name, home)| home.or_else(|| by_keyword(name))).collect();
        self.follow_function(scope, &function, &arguments, guard);
    }

    fn raise_first(&mut self, scope: &Scope, call: &Call, guard: Label) {
        if let Some(&Some(first)) = call.arguments.first() {
            self.raise_changed(scope, first, guard);
        }
    }

    fn follow_function(&mut self, caller: &Scope, function: &Function, arguments: &[Option<Home>], guard: Label) {
        let depth = match caller {
            Scope::Frame(_) => 0,
            Scope::Callee { depth, .. } => depth + 1,
        };
        // A function that was chosen by more than the branch's own context is left to the backstop. Following it would
        // spend a budget that other runs keep, and so let the choice show in what else is raised.
        if depth >= MAX_DEPTH || self.functions_left == 0 || !self.monitor.labels.covers(self.monitor.control, guard) {
            return;
        }
        self.functions_left -= 1;
        let scope = Scope::Callee { function, caller, arguments, depth };
        for effect in &function.code.whole_extent().outward {
            self.apply(&scope, &function.code, effect, guard);
        }
    }
}

#[inline(always)]
fn is_container(value: &Value) -> bool {
    value.shape().is_some() || matches!(value, Value::Tuple(..))
}
