//! Calls that the bytecode makes, with arguments taken straight from registers.

use super::Vm;
use super::instruction::Here;
use crate::bytecode::{CallSite, Code, Src};
use crate::error::Res;
use crate::value::{Args, Function, Keyword, Native, Str, Value};
use dyepack_taint::Label;
use std::rc::Rc;

#[expect(clippy::indexing_slicing, reason = "the compiler names only sites that it made")]
#[inline(always)]
fn site_at(code: &Code, site: u32) -> &CallSite {
    &code.sites[site as usize]
}

impl Vm<'_> {
    #[inline(never)]
    pub(super) fn call_from(&mut self, code: &Code, base: usize, callee: Src, site: u32) -> Res {
        let (here, site) = (Here { code, base }, site_at(code, site));
        match self.peek(here, callee) {
            Value::Function(label, function) if fits(function, site) => {
                self.call_directly(here, site, *label, &function.clone())
            }
            &Value::Native(label, native) => self.call_native_from(here, site, label, native),
            callee => {
                let callee = callee.clone();
                self.with_arguments(here, site, 0, |vm, args| vm.call_unseen(&callee, args))
            }
        }
    }

    #[inline(never)]
    pub(super) fn call_method_from(&mut self, code: &Code, base: usize, site: u32) -> Res {
        let (here, site) = (Here { code, base }, site_at(code, site));
        let (Some(name), Some(&receiver)) = (&site.method, site.arguments.first()) else { return Ok(Value::NONE) };
        let receiver = self.peek(here, receiver);
        if let Some(native) = library_method(receiver, name, site) {
            return self.call_native_from(here, site, receiver.label(), native);
        }
        let receiver = receiver.clone();
        if let Some((label, function)) = self.plain_method(&receiver, name).filter(|(_, function)| fits(function, site))
        {
            return self.call_directly(here, site, label, &function);
        }
        let method = self.operation(|vm| vm.get_attribute(&receiver, name))?;
        self.with_arguments(here, site, 1, |vm, args| vm.call_unseen(&method, args))
    }

    /// The function that an instance's class holds under `name`, and all that decides that it is the one.
    #[inline(always)]
    fn plain_method(&mut self, receiver: &Value, name: &Rc<Str>) -> Option<(Label, Rc<Function>)> {
        let Value::Instance(via, instance) = receiver else { return None };
        if instance.fields.borrow().find_name(name).is_some() {
            return None;
        }
        let mut label = self.monitor.read(*via, &instance.shape);
        for class in receiver.class()?.lineage() {
            label = self.monitor.read(label, &class.shape);
            let attributes = class.attributes.borrow();
            match attributes.find_name(name).and_then(|slot| attributes.value_at(slot)) {
                Some(Value::Function(own, function)) => {
                    return Some((self.monitor.join(label, *own), function.clone()));
                }
                Some(_) => return None,
                None => {}
            }
        }
        None
    }

    #[inline(always)]
    fn call_directly(&mut self, here: Here, site: &CallSite, label: Label, function: &Function) -> Res {
        self.operation(|vm| {
            vm.look_at_label(label);
            vm.under_seen(|vm| {
                let base = vm.stack.len();
                for &argument in &site.arguments {
                    vm.stack.push(vm.read(here, argument));
                }
                vm.start(function, base)
            })
        })
    }

    #[inline(always)]
    fn call_native_from(&mut self, here: Here, site: &CallSite, label: Label, native: &'static Native) -> Res {
        self.with_arguments(here, site, 0, |vm, args| {
            vm.operation(|vm| {
                vm.look_at_label(label);
                vm.call_native(native, args)
            })
        })
    }

    /// Gives `call` the site's arguments, but for the first `skipped`.
    #[inline(always)]
    fn with_arguments(
        &mut self,
        here: Here,
        site: &CallSite,
        skipped: usize,
        call: impl FnOnce(&mut Self, Args) -> Res,
    ) -> Res {
        let arguments = site.arguments.get(skipped..).unwrap_or_default();
        let (positional, named) = arguments.split_at(arguments.len() - site.keywords.len());
        let keywords: Vec<Keyword> = match named {
            [] => Vec::new(),
            _ => site.keywords.iter().cloned().zip(named.iter().map(|src| self.read(here, *src))).collect(),
        };
        let (one, two, three, many): ([Value; 1], [Value; 2], [Value; 3], Vec<Value>);
        let values: &[Value] = match *positional {
            [a] => {
                one = [self.read(here, a)];
                &one
            }
            [a, b] => {
                two = [self.read(here, a), self.read(here, b)];
                &two
            }
            [a, b, c] => {
                three = [self.read(here, a), self.read(here, b), self.read(here, c)];
                &three
            }
            _ => {
                many = positional.iter().map(|src| self.read(here, *src)).collect();
                &many
            }
        };
        call(self, Args { values, keywords: &keywords })
    }
}

#[inline(always)]
fn fits(function: &Function, site: &CallSite) -> bool {
    site.keywords.is_empty() && function.code.parameters.are_just(site.arguments.len())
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
