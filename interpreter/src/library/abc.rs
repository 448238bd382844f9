//! `abc`.

use super::functools::Wrapper;
use crate::error::{Res, raise};
use crate::ops::Descriptor;
use crate::value::{Args, Class, Module, Native, Type, Value};
use crate::vm::Vm;
use std::collections::BTreeSet;
use std::rc::Rc;

pub static MODULE: Module = Module {
    functions: &[Native::selects("abstractmethod", "funcobj", |vm, args| {
        Ok(vm.object(Wrapper { function: args[0].clone(), wrapped: args[0].clone(), is_abstract: true }))
    })],
    types: &[&ABC],
    ..Module::named("abc")
};

static ABC: Type = Type {
    extensible: true,
    class_methods: &[Native::selects("__call__", "cls =* =**", instantiate)],
    ..Type::named("ABC")
};

fn instantiate(vm: &mut Vm, args: Args) -> Res {
    let Value::Class(_, class) = &args[0] else { raise!(TYPE_ERROR, "this needs a class that extends ABC") };
    // Apart, since the class's attributes decide only whether this fails.
    vm.apart(|vm| refuse_if_abstract(vm, class))?;
    vm.instantiate(&args[0], args.skip(1))
}

fn is_abstract(vm: &mut Vm, attribute: &Value) -> bool {
    vm.look(attribute);
    let function = match attribute.downcast() {
        Some(Descriptor::Property { get: it, .. } | Descriptor::ClassMethod(it) | Descriptor::StaticMethod(it)) => it,
        None => attribute,
    };
    vm.look(function);
    function.downcast::<Wrapper>().is_some_and(|wrapper| wrapper.is_abstract)
}

fn refuse_if_abstract(vm: &mut Vm, class: &Rc<Class>) -> Res<()> {
    let (via, mut missing) = (dyepack_taint::Label::CLEAN, BTreeSet::new());
    for owner in class.lineage() {
        vm.open_shape(via, &owner.shape);
        for entry in owner.attributes.borrow().iter() {
            vm.tick()?;
            if let (true, Value::Str(_, name)) = (is_abstract(vm, &entry.value), &entry.key)
                && vm.seek(class, via, name, 0).is_some_and(|nearest| is_abstract(vm, &nearest))
            {
                missing.insert(name.as_str().to_owned());
            }
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    let (plural, names) = (if missing.len() == 1 { "" } else { "s" }, Vec::from_iter(missing).join(", "));
    raise!(TYPE_ERROR, "Can't instantiate abstract class {} with abstract method{plural} {names}", class.name.as_str())
}
