//! Foresees what calls may write. Whatever is read on the way to a function joins the guard.

use super::Monitor;
use super::effect::{Arguments, Call, Path};
use super::foresee::{Foresight, Reached, Scope};
use crate::ops::Descriptor;
use crate::value::{Class, Function, Native, Value};
use dyepack_taint::Label;
use std::rc::Rc;

/// How many calls deep, and through how many wrappers of one function, the analysis follows.
const MAX_DEPTH: u32 = 6;

/// A call's arguments, and where they are written.
#[derive(Clone)]
struct Given<'a> {
    scope: &'a Scope<'a>,
    arguments: &'a Arguments,
    /// What goes in front of them, if anything does: a receiver, which may not exist yet.
    first: Option<Option<Reached>>,
}

impl Monitor {
    /// A library function is about to call `callback` as often as `data` says. That is a branch, like a loop.
    pub fn foresee_callback(&mut self, stack: &mut [Value], callback: &Value, data: &[Value]) {
        let (mut guard, mut label) = (self.join(self.control, callback.label()), Label::CLEAN);
        for value in data {
            let via = self.join(value.label(), guard);
            let through = value.shape().map_or(via, |shape| self.read(via, shape));
            label = self.join(label, through);
        }
        if !self.labels.covers(guard, label)
            && let Some(mut foresight) = Foresight::new(self, stack, label)
        {
            let callee = foresight.loose(callback.clone(), guard);
            let given = Given { scope: &Scope::Frame(0), arguments: &Arguments::default(), first: None };
            foresight.follow_callable(callee, given, &mut guard);
        }
    }
}

/// Whether following a call of a value, or of its methods, would surely find nothing.
#[inline(always)]
pub fn is_inert(value: &Value) -> bool {
    match value {
        Value::Function(_, function) => function.code.whole_extent().outward.is_empty(),
        Value::Native(_, native) => !native.mutates && !native.draws,
        Value::Object(_, object) => !object.behaviour().remembers_calls() && object.behaviour().wraps().is_none(),
        Value::Module(..) | Value::Instance(..) | Value::Class(..) | Value::Iter(..) | Value::Method(..) => false,
        _ => true,
    }
}

impl Foresight<'_> {
    pub(super) fn follow_call(&mut self, scope: &Scope, call: &Call, guard: Label) {
        let Some(callee) = self.reach(scope, &call.callee, guard) else { return };
        let (mut guard, given) = (callee.value.label(), Given { scope, arguments: &call.arguments, first: None });
        let may_change = match (&callee.value, call.method.as_deref()) {
            _ if !callee.is_end => call.may_change || call.may_change_instance,
            (Value::Iter(..), _) => true,
            (_, None) => return self.follow_callable(callee, given, &mut guard).unwrap_or_default(),
            (Value::Module(_, module), Some(name)) => {
                let native = module.functions.iter().find(|own| own.name == name);
                return native.and_then(|native| self.follow_native(native, given, guard)).unwrap_or_default();
            }
            (Value::Instance(..) | Value::Class(..), Some(name)) => {
                let is_followed = self.follow_method(&callee, name, call, given, &mut guard).is_some();
                !is_followed && (call.may_change || call.may_change_instance)
            }
            _ => call.may_change,
        };
        if may_change {
            self.raise_changed(Some(&callee), guard);
        }
    }

    fn follow_method(
        &mut self,
        holder: &Reached,
        name: &str,
        call: &Call,
        given: Given,
        guard: &mut Label,
    ) -> Option<()> {
        let (class, instance) = match &holder.value {
            Value::Class(_, class) => (class, None),
            instance => (instance.class()?, Some(Some(holder.clone()))),
        };
        let mut skipped = 0;
        if let Some(home) = call.after {
            let after = self.reach(given.scope, &Path::of(home), *guard)?.value;
            *guard = after.label();
            skipped = 1 + class.lineage().position(|own| after.address() == Some(Rc::as_ptr(own).addr()))?;
        }
        let found = self.class_attribute(class, name, skipped, guard)?;
        let (function, first) = match found.value.downcast() {
            Some(Descriptor::StaticMethod(function)) => (function, None),
            Some(Descriptor::ClassMethod(function)) => {
                (function, Some(Some(self.loose(Value::Class(Label::CLEAN, class.clone()), *guard))))
            }
            _ => (&found.value, instance),
        };
        let function = self.loose(function.clone(), *guard);
        self.follow_callable(function, Given { first, ..given }, guard)
    }

    fn class_attribute(&mut self, class: &Rc<Class>, name: &str, skipped: usize, guard: &mut Label) -> Option<Reached> {
        let found = class.lineage().skip(skipped).find_map(|class| {
            *guard = self.monitor.read(*guard, &class.shape);
            class.attributes.borrow().get_text(name).cloned()
        })?;
        *guard = self.monitor.join(*guard, found.label());
        Some(self.loose(found, *guard))
    }

    /// Gives `None` if it could not tell what the call does.
    fn follow_callable(&mut self, mut callee: Reached, mut given: Given, guard: &mut Label) -> Option<()> {
        for _ in 0..MAX_DEPTH {
            *guard = self.monitor.join(*guard, callee.value.label());
            callee = match &callee.value {
                Value::Function(_, function) => return self.follow_function(function, given, *guard),
                Value::Native(_, native) => return self.follow_native(native, given, *guard),
                Value::Method(_, method) => {
                    given.first = Some(Some(self.loose(method.receiver.clone(), *guard)));
                    self.loose(method.function.clone(), *guard)
                }
                Value::Class(_, class) => {
                    given.first = Some(None);
                    self.class_attribute(class, "__init__", 0, guard)?
                }
                Value::Object(_, object) => {
                    if object.behaviour().remembers_calls() {
                        self.raise_changed(Some(&callee), *guard);
                    }
                    self.loose(object.behaviour().wraps()?.clone(), *guard)
                }
                instance => {
                    given.first = Some(Some(callee.clone()));
                    self.class_attribute(instance.class()?, "__call__", 0, guard)?
                }
            };
        }
        None
    }

    fn follow_native(&mut self, native: &Native, given: Given, guard: Label) -> Option<()> {
        if native.draws {
            let state = self.monitor.random_state.clone();
            self.monitor.labeller::<false>().raise_shape(&state, guard, self.label);
        }
        if native.mutates || (native.draws && native.name == "shuffle") {
            let written = || self.reach(given.scope, given.arguments.positional.first()?.as_ref()?, guard);
            let first = given.first.unwrap_or_else(written);
            self.raise_changed(first.as_ref(), guard);
        }
        Some(())
    }

    fn follow_function(&mut self, function: &Function, given: Given, guard: Label) -> Option<()> {
        let (effects, names) = (&function.code.whole_extent().outward, &function.code.parameters.names);
        if effects.is_empty() {
            return Some(());
        }
        let (depth, passed_on) = match *given.scope {
            Scope::Frame(_) => (0, &[][..]),
            Scope::Callee { depth, rest, .. } => (depth + 1, if given.arguments.passes_rest { rest } else { &[] }),
        };
        // A function that was chosen by more than the branch's own context is left to the backstop. Following it would
        // spend a budget that other runs keep, and so let the choice show in what else is raised.
        if depth >= MAX_DEPTH || self.functions_left == 0 || !self.monitor.labels.covers(self.monitor.control, guard) {
            return None;
        }
        self.functions_left -= 1;
        let written = given.arguments.positional.iter().map(|path| self.reach(given.scope, path.as_ref()?, guard));
        let mut parameters: Vec<_> = given.first.into_iter().chain(written).chain(passed_on.iter().cloned()).collect();
        let rest = parameters.split_off(parameters.len().min(function.code.parameters.positional));
        parameters.resize(names.len(), None);
        for (keyword, path) in &given.arguments.keywords {
            if let Some((_, place)) = names.iter().zip(&mut parameters).find(|(name, _)| name.as_str() == &**keyword) {
                *place = self.reach(given.scope, path, guard);
            }
        }
        let scope = Scope::Callee { function, parameters: &parameters, rest: &rest, depth };
        effects.iter().for_each(|effect| self.apply(&scope, effect, guard));
        Some(())
    }
}
