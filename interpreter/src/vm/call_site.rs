//! Calls that the bytecode makes, with arguments taken straight from registers.

use super::Vm;
use super::instruction::Here;
use super::registers::{copy, put, register};
use crate::bytecode::{CallSite, Dst, Src};
use crate::error::Res;
use crate::flow::Monitor;
use crate::value::{Args, Function, Keyword, Native, Str, Type, Value};
use dyepack_taint::Label;
use std::rc::Rc;

/// So many arguments of a library function need no allocation.
const FEW_ARGUMENTS: usize = 4;

impl Vm<'_> {
    #[inline(never)]
    pub(super) fn call_from(&mut self, here: Here, dst: Dst, callee: Src, site: &CallSite) -> Res<()> {
        match self.peek(here, callee) {
            Value::Function(label, function) if fits(function, site) => {
                self.call_directly(here, dst, site, *label, &function.clone())
            }
            &Value::Native(label, native) => self.call_native_from(here, dst, site, label, native),
            &Value::Type(label, Type { new: Some(new), .. }) => self.call_native_from(here, dst, site, label, new),
            callee => self.call_generally(here, dst, site, 0, &callee.clone()),
        }
    }

    #[inline(never)]
    pub(super) fn call_method_from(&mut self, here: Here, dst: Dst, site: &CallSite) -> Res<()> {
        let (Some(name), Some(&receiver)) = (&site.method, site.arguments.first()) else { return Ok(()) };
        let receiver = receiver.read(self.stack.get(here.base..).unwrap_or_default(), &here.code.constants);
        if let Some(native) = library_method(receiver, name, site) {
            return self.call_native_from(here, dst, site, receiver.label(), native);
        }
        if let Some((label, function)) =
            self.monitor.plain_method(receiver, name).filter(|(_, function)| fits(function, site))
        {
            return self.call_directly(here, dst, site, label, &function);
        }
        let receiver = receiver.clone();
        let method = self.operation(|vm| vm.get_attribute(&receiver, name))?;
        self.call_generally(here, dst, site, 1, &method)
    }

    /// Calls with the site's arguments, but for the first `skipped`.
    #[inline(never)]
    fn call_generally(&mut self, here: Here, dst: Dst, site: &CallSite, skipped: usize, callee: &Value) -> Res<()> {
        let arguments = site.arguments.get(skipped..).unwrap_or_default();
        let (positional, named) = arguments.split_at(arguments.len() - site.keywords.len());
        let values: Vec<Value> = positional.iter().map(|src| self.read(here, *src)).collect();
        let keywords: Vec<Keyword> =
            site.keywords.iter().cloned().zip(named.iter().map(|src| self.read(here, *src))).collect();
        let result = self.call_unseen(callee, Args { values: &values, keywords: &keywords })?;
        self.write(here, dst, result);
        Ok(())
    }

    /// What `Vm::invoke` does for a function, with the arguments copied once. Nothing has been looked at but `label`.
    #[inline(never)]
    fn call_directly(&mut self, here: Here, dst: Dst, site: &CallSite, label: Label, function: &Function) -> Res<()> {
        self.may_fail_on(label);
        let (outer, base) = (self.monitor.enter_callee(label), self.stack.len());
        self.stack.extend((0..function.code.registers).map(|_| Value::UNBOUND));
        let (below, parameters) = self.stack.split_at_mut(base);
        for (argument, place) in site.arguments.iter().zip(parameters) {
            let value = argument.read(below.get(here.base..).unwrap_or_default(), &here.code.constants);
            copy!(value, value.label(), &mut *place);
        }
        let label = self.run_function(function, base, outer)?;
        self.monitor.leave_callee(outer);
        let label = self.monitor.destined(dst, label);
        copy!(&self.result, label, register(&mut self.stack, here.base as u32 + dst.register()));
        self.result.release();
        Ok(())
    }

    #[inline(never)]
    fn call_native_from(
        &mut self,
        here: Here,
        dst: Dst,
        site: &CallSite,
        label: Label,
        native: &'static Native,
    ) -> Res<()> {
        let mut values = [Value::UNBOUND; FEW_ARGUMENTS];
        let Some(given) = values
            .get_mut(..site.arguments.len())
            .filter(|given| site.keywords.is_empty() && native.takes(given.len()))
        else {
            return self.call_generally(here, dst, site, 0, &Value::Native(label, native));
        };
        for (argument, place) in site.arguments.iter().zip(&mut *given) {
            let value = self.peek(here, *argument);
            copy!(value, value.label(), &mut *place);
        }
        self.monitor.seen = label;
        let result = self.run_native(native, Args::of(given));
        given.iter_mut().for_each(|value| _ = value.release());
        std::mem::forget(values);
        let seen = std::mem::take(&mut self.monitor.seen);
        self.may_fail_on(seen);
        let value = result.map_err(|stop| self.relabelled(stop, seen))?;
        let gained = self.monitor.gain(native, seen);
        let label = self.monitor.join(value.label(), gained);
        let label = self.monitor.destined(dst, label);
        let place = self.register(here, dst.register());
        match value {
            Value::Bool(_, flag) => put!(place, Value::Bool(label, flag)),
            Value::Int(_, number) => put!(place, Value::Int(label, number)),
            Value::Str(_, text) => put!(place, Value::Str(label, text)),
            other => {
                place.set(other);
                place.set_label(label);
            }
        }
        Ok(())
    }
}

impl Monitor {
    /// The function that an instance's class holds under `name`, and all that decides that it is the one.
    #[inline(always)]
    fn plain_method(&mut self, receiver: &Value, name: &Rc<Str>) -> Option<(Label, Rc<Function>)> {
        let Value::Instance(via, instance) = receiver else { return None };
        if instance.fields.borrow().find_name(name).is_some() {
            return None;
        }
        let mut label = self.read(*via, &instance.shape);
        for class in receiver.class()?.lineage() {
            label = self.read(label, &class.shape);
            let attributes = class.attributes.borrow();
            match attributes.find_name(name).and_then(|slot| attributes.value_at(slot)) {
                Some(Value::Function(own, function)) => {
                    return Some((self.join(label, *own), function.clone()));
                }
                Some(_) => return None,
                None => {}
            }
        }
        None
    }
}

#[inline(always)]
fn fits(function: &Function, site: &CallSite) -> bool {
    site.keywords.is_empty() && !function.code.is_generator && function.code.parameters.are_just(site.arguments.len())
}

/// The method that the receiver's type has in the library, where nothing of the plan's can stand in front of it.
#[inline(always)]
fn library_method(receiver: &Value, name: &str, site: &CallSite) -> Option<&'static Native> {
    if receiver.class().is_some() || matches!(receiver, Value::Instance(..)) {
        return None;
    }
    let ty = receiver.library_type();
    match site.cache.get() {
        Some((known, native)) if known.is(ty) => Some(native),
        _ => ty.method(name).inspect(|native| site.cache.set(Some((ty, native)))),
    }
}
