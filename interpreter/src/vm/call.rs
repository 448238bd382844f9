//! Calls, to anything that can be called.

use super::Vm;
use crate::error::{Res, raise};
use crate::value::{Args, Function, Value};
use dyepack_taint::Label;

impl Vm<'_> {
    /// Calls `callee` and looks at all that it returns.
    pub fn call(&mut self, callee: &Value, args: &[Value]) -> Res {
        let result = self.call_unseen(callee, Args::of(args))?;
        self.look_deep(&result)?;
        Ok(result)
    }

    /// Calls `callee` as an operation of its own, under all that has been looked at. The result is unseen.
    pub fn call_unseen(&mut self, callee: &Value, args: Args) -> Res {
        match callee {
            Value::Function(label, function) => self.operation(|vm| vm.invoke_function(*label, function, args)),
            _ => self.operation(|vm| vm.invoke(callee, args)),
        }
    }

    /// As [`Vm::call_unseen`], with one more argument in front.
    pub fn call_with_first(&mut self, callee: &Value, first: &Value, args: Args) -> Res {
        self.operation(|vm| vm.invoke_with_first(callee, first, args))
    }

    pub(super) fn invoke_with_first(&mut self, callee: &Value, first: &Value, args: Args) -> Res {
        let mut invoke =
            |values: &[Value]| self.nested(|vm| vm.invoke(callee, Args { values, keywords: args.keywords }));
        match args.values {
            [] => invoke(std::slice::from_ref(first)),
            [second] => invoke(&[first.clone(), second.clone()]),
            [second, third] => invoke(&[first.clone(), second.clone(), third.clone()]),
            others => invoke(&[std::slice::from_ref(first), others].concat()),
        }
    }

    #[inline(never)]
    fn invoke_function(&mut self, label: Label, function: &Function, args: Args) -> Res {
        self.look_at_label(label);
        self.under_seen(|vm| vm.call_function(function, args))
    }

    /// Calls `callee` as part of the operation in progress.
    pub(super) fn invoke(&mut self, callee: &Value, args: Args) -> Res {
        self.look(callee);
        match callee {
            Value::Native(_, native) => return self.call_native(native, args),
            Value::Function(label, function) => return self.invoke_function(*label, function, args),
            Value::Tool(_, tool) => return self.call_tool(*tool, args),
            Value::Method(via, method) => {
                let receiver = self.marked(method.receiver.clone(), *via);
                return self.invoke_with_first(&method.function, &receiver, args);
            }
            Value::Type(_, ty) => match &ty.new {
                Some(new) => return self.call_native(new, args),
                None if ty.extensible => return self.instantiate(callee, args),
                None => raise!(TYPE_ERROR, "cannot create '{}' instances", ty.name),
            },
            Value::Object(_, object) => {
                self.open(callee);
                if let Some(result) = self.nested(|vm| object.behaviour().call(vm, callee, args))? {
                    return Ok(result);
                }
            }
            _ => {}
        }
        match self.special(callee, "__call__") {
            Some(method) => self.invoke_with_first(&method, callee, args),
            None if matches!(callee, Value::Class(..)) => self.instantiate(callee, args),
            None => raise!(TYPE_ERROR, "'{}' object is not callable", callee.type_name()),
        }
    }
}
