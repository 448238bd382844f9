//! Calls that the bytecode makes, with arguments taken straight from registers.

use super::instruction::Here;
use super::registers::{copy, frame_at, put, register};
use super::{Vm, native_call, parameters};
use crate::bytecode::{CallSite, Dst, MAX_PLACES, Places, Src};
use crate::error::Res;
use crate::flow::Labeller;
use crate::library::text::STR;
use crate::value::{Args, Function, Keyword, Module, Native, Str, Type, Value};
use dyepack_taint::Label;
use std::mem::ManuallyDrop;
use std::rc::Rc;

impl Vm<'_> {
    /// The common case of [`Vm::call_from`]: it opens the frame of a function that takes just the site's arguments.
    /// With no `callee`, that is a method of the first of them.
    #[inline(always)]
    pub(super) fn enter_simply<const PLAIN: bool>(
        &mut self,
        here: Here,
        dst: Dst,
        callee: Option<Src>,
        site: &CallSite,
    ) -> Option<()> {
        let (base, mut labeller) = (self.top, self.monitor.labeller::<PLAIN>());
        let (below, spare) = self.stack.split_at_mut_checked(base)?;
        let registers = frame_at(below, here.base);
        let method;
        let (label, function): (Label, &Function) = match callee.map(|src| src.read_in(registers, here.code)) {
            Some(Value::Function(label, function)) => (*label, function),
            Some(_) => return None,
            None => {
                let receiver = site.arguments.first()?.read_in(registers, here.code);
                method = labeller.plain_method(receiver, site.method.as_ref()?)?;
                (method.0, &method.1)
            }
        };
        let code = &*function.code;
        let fits = code.arity == Some(site.arguments.len() as u32) && site.keywords.is_empty();
        if !fits
            || code.registers > spare.len()
            || !labeller.settles(label)
            || !self.budget.descends(code.registers / 4)
        {
            return None;
        }
        for (argument, place) in site.arguments.iter().zip(&mut *spare) {
            place.fill(argument.read_in(registers, here.code).clone());
        }
        function.capture_in(spare);
        let caller = (dst.above(here.base), labeller.enter_callee(label));
        self.top += code.registers;
        let number = code.number.get();
        self.open_frame(self.numbered(number), base, self.handlers.len(), caller);
        Some(())
    }

    #[inline(never)]
    pub(super) fn enter_method_simply<const PLAIN: bool>(
        &mut self,
        here: Here,
        dst: Dst,
        site: &CallSite,
    ) -> Option<()> {
        self.enter_simply::<PLAIN>(here, dst, None, site)
    }

    /// Makes a call. With `true`, it has only opened the frame of one of the plan's functions.
    #[inline(never)]
    pub(super) fn call_from<const PLAIN: bool>(
        &mut self,
        here: Here,
        dst: Dst,
        callee: Src,
        site: &CallSite,
    ) -> Res<bool> {
        match self.peek(here, callee) {
            Value::Function(label, function) => {
                let is_entered = self.enter_function::<PLAIN>(here, dst, site, *label, &function.clone())?;
                if is_entered {
                    return Ok(true);
                }
            }
            &Value::Native(label, native) | &Value::Type(label, Type { new: Some(native), .. }) => {
                return self.call_native_from::<PLAIN>(here, dst, site, 0, label, native).map(|()| false);
            }
            _ => {}
        }
        self.call_generally(here, dst, site, 0, &self.read(here, callee)).map(|()| false)
    }

    /// As [`Vm::call_from`], for a method of the site's first argument.
    #[inline(never)]
    pub(super) fn call_method_from<const PLAIN: bool>(&mut self, here: Here, dst: Dst, site: &CallSite) -> Res<bool> {
        let (Some(name), Some(&src)) = (&site.method, site.arguments.first()) else { return Ok(false) };
        let receiver = src.read_in(frame_at(&self.stack, here.base), here.code);
        if let Value::Instance(..) = receiver {
            if let Some((label, function)) = self.monitor.labeller::<PLAIN>().plain_method(receiver, name)
                && self.enter_function::<PLAIN>(here, dst, site, label, &function)?
            {
                return Ok(true);
            }
        } else if let &Value::Module(label, module) = receiver {
            if let Some(native) = module_function(module, name, site) {
                self.may_fail_on(label);
                return self.call_native_from::<PLAIN>(here, dst, site, 1, label, native).map(|()| false);
            }
        } else if let Some(native) = library_method(receiver, name, site) {
            return self.call_native_from::<PLAIN>(here, dst, site, 0, receiver.label(), native).map(|()| false);
        }
        self.call_attribute(here, dst, site, src, name).map(|()| false)
    }

    #[inline(never)]
    fn call_attribute(&mut self, here: Here, dst: Dst, site: &CallSite, receiver: Src, name: &Rc<Str>) -> Res<()> {
        let method = self.operation(|vm| vm.get_attribute(&vm.read(here, receiver), name))?;
        self.call_generally(here, dst, site, 1, &method)
    }

    /// Calls with the site's arguments, but for the first `skipped`.
    #[inline(never)]
    fn call_generally(&mut self, here: Here, dst: Dst, site: &CallSite, skipped: usize, callee: &Value) -> Res<()> {
        let arguments = site.arguments.get(skipped..).unwrap_or_default();
        let (positional, named) = arguments.split_at(arguments.len() - site.keywords.len());
        let result = match (positional, named) {
            ([], []) => self.call_unseen(callee, Args::default()),
            (&[only], []) => self.call_unseen(callee, Args::of(&[self.read(here, only)])),
            _ => {
                let values: Vec<Value> = positional.iter().map(|src| self.read(here, *src)).collect();
                let keywords: Vec<Keyword> =
                    site.keywords.iter().cloned().zip(named.iter().map(|src| self.read(here, *src))).collect();
                self.call_unseen(callee, Args { values: &values, keywords: &keywords })
            }
        }?;
        self.write(here, dst, result);
        Ok(())
    }

    /// What `Vm::invoke` does to begin a function, with the arguments copied once. Nothing has been looked at but `label`.
    /// With `false`, the call must be made generally.
    #[inline(always)]
    fn enter_function<const PLAIN: bool>(
        &mut self,
        here: Here,
        dst: Dst,
        site: &CallSite,
        label: Label,
        function: &Function,
    ) -> Res<bool> {
        if function.code.is_generator {
            return Ok(false);
        }
        if !PLAIN {
            self.may_fail_on(label);
        }
        let base = self.claim_registers(function.code.registers);
        let (below, places) = self.stack.split_at_mut(base);
        let registers = frame_at(below, here.base);
        if site.keywords.is_empty() && function.code.arity == Some(site.arguments.len() as u32) {
            for (argument, place) in site.arguments.iter().zip(places) {
                place.fill(argument.read_in(registers, here.code).clone());
            }
        } else if parameters::fill(places, function, site, registers, here.code).is_none() {
            self.drop_registers(base);
            return Ok(false);
        }
        let outer = self.monitor.labeller::<PLAIN>().enter_callee(label);
        self.begin_call(function, base, (dst.above(here.base), outer)).map(|()| true)
    }

    /// Calls a library function that something labelled `label` chose, with the site's arguments but the first `skipped`.
    #[inline(always)]
    fn call_native_from<const PLAIN: bool>(
        &mut self,
        here: Here,
        dst: Dst,
        site: &CallSite,
        skipped: usize,
        label: Label,
        native: &'static Native,
    ) -> Res<()> {
        let arguments = site.arguments.get(skipped..).unwrap_or_default();
        let fits = site.keywords.is_empty() && native.takes(arguments.len());
        match *arguments {
            [a] if fits => self.call_native_with::<PLAIN, _>(here, dst, [a], label, native),
            [a, b] if fits => self.call_native_with::<PLAIN, _>(here, dst, [a, b], label, native),
            [a, b, c] if fits => self.call_native_with::<PLAIN, _>(here, dst, [a, b, c], label, native),
            _ if !site.keywords.is_empty()
                && let Some(places) = places_at(site, arguments.len(), native) =>
            {
                self.call_native_by_name(here, dst, (arguments, places), label, native)
            }
            _ => self.call_generally(here, dst, site, skipped, &Value::Native(label, native)),
        }
    }

    #[inline(never)]
    fn call_native_with<const PLAIN: bool, const COUNT: usize>(
        &mut self,
        here: Here,
        dst: Dst,
        arguments: [Src; COUNT],
        label: Label,
        native: &'static Native,
    ) -> Res<()> {
        let mut values = ManuallyDrop::new([Value::UNBOUND; COUNT]);
        let registers = frame_at(&self.stack, here.base);
        for (argument, place) in arguments.iter().zip(&mut *values) {
            place.fill(argument.read_in(registers, here.code).clone());
        }
        self.monitor.seen = label;
        let result = self.run_native::<PLAIN>(native, Args::of(&*values));
        values.iter_mut().for_each(|value| value.set(Value::UNBOUND));
        self.end_native(here, dst, native, result)
    }

    #[inline(never)]
    fn call_native_by_name(
        &mut self,
        here: Here,
        dst: Dst,
        (arguments, places): (&[Src], Places),
        label: Label,
        native: &'static Native,
    ) -> Res<()> {
        let mut values = [Value::UNBOUND; MAX_PLACES];
        for (argument, place) in arguments.iter().zip(places.of_arguments) {
            let value = self.peek(here, *argument);
            copy!(value, value.label(), register(&mut values, place.into()));
        }
        self.monitor.seen = label;
        let result = self.run_native::<false>(native, Args::of(values.get(..places.count.into()).unwrap_or_default()));
        values.iter_mut().for_each(|value| value.set(Value::UNBOUND));
        std::mem::forget(values);
        self.end_native(here, dst, native, result)
    }

    #[inline(always)]
    fn end_native(&mut self, here: Here, dst: Dst, native: &Native, result: Res) -> Res<()> {
        let seen = std::mem::take(&mut self.monitor.seen);
        match result {
            Ok(value) if self.monitor.is_plain() => self.take_result::<true>(here, dst, native, value, seen),
            Ok(value) => {
                self.may_fail_on(seen);
                self.take_result::<false>(here, dst, native, value, seen);
            }
            Err(stop) => {
                self.may_fail_on(seen);
                return Err(self.relabelled(stop, seen));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn take_result<const PLAIN: bool>(&mut self, here: Here, dst: Dst, native: &Native, value: Value, seen: Label) {
        let mut labeller = self.monitor.labeller::<PLAIN>();
        let gained = labeller.gain(native.flow, seen);
        let label = labeller.join(value.label(), gained);
        let label = labeller.destined(dst, label);
        put!(self.register(here, dst.register()), value.with_label(label));
    }
}

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// The function that an instance's class holds under `name`, and all that decides that it is the one.
    #[inline(always)]
    fn plain_method(&mut self, receiver: &Value, name: &Rc<Str>) -> Option<(Label, Rc<Function>)> {
        let Value::Instance(via, instance) = receiver else { return None };
        if instance.fields.borrow().holds_name(name) {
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

/// Where `native` takes the last `given` arguments of a site that has keywords.
#[inline(never)]
fn places_at(site: &CallSite, given: usize, native: &'static Native) -> Option<Places> {
    let positional = given - site.keywords.len();
    match site.places.get() {
        Some((known, before, places)) if std::ptr::eq(known, native) && before == given => places,
        _ => {
            let places = native_call::places(native, positional, &site.keywords);
            site.places.set(Some((native, given, places)));
            places
        }
    }
}

#[inline(always)]
fn module_function(module: &'static Module, name: &Str, site: &CallSite) -> Option<&'static Native> {
    match site.member.get() {
        Some((known, native)) if std::ptr::eq(known, module) => Some(native),
        _ => {
            let found = module.functions.iter().find(|function| function.name == name.as_str());
            found.inspect(|native| site.member.set(Some((module, native))))
        }
    }
}

/// The method that the receiver's type has in the library, where nothing of the plan's can stand in front of it.
#[inline(always)]
fn library_method(receiver: &Value, name: &Str, site: &CallSite) -> Option<&'static Native> {
    let ty = match receiver {
        Value::Str(..) => &STR,
        _ if receiver.class().is_some() => return None,
        _ => receiver.library_type(),
    };
    match site.cache.get() {
        Some((known, native)) if known.is(ty) => Some(native),
        _ => ty.method(name).inspect(|native| site.cache.set(Some((ty, native)))),
    }
}
