//! The `dataclass` decorator.

use super::{Description, INIT_VAR, KW_ONLY, methods};
use crate::error::{Res, raise};
use crate::library::functools;
use crate::library::schema::layout::{Field, Layout, Style, declared, set_on_class};
use crate::library::{collections, typing};
use crate::value::{Args, Class, DictKind, Native, Value};
use crate::vm::Vm;
use std::rc::Rc;

const SIGNATURE: &str = "cls? ; init? repr? eq? order? unsafe_hash? frozen? match_args? kw_only? slots?";

pub const DATACLASS: Native = Native::selects("dataclass", SIGNATURE, dataclass).mutating();

fn dataclass(vm: &mut Vm, args: Args) -> Res {
    static AGAIN: Native = DATACLASS;
    let class = match args.given(0) {
        None => return Ok(functools::partial(vm, (&AGAIN).into(), Args { values: &[], ..args })),
        Some(Value::Class(_, class)) if class.extension.borrow().as_ref().is_none_or(|it| is_dataclass(&**it)) => class,
        Some(_) => raise!(TYPE_ERROR, "dataclass() needs a plain class: a model, an enum or a named tuple is not one"),
    };
    let mut option = |name, usual| args.keyword(name).map_or(Ok(usual), |value| vm.truth(value));
    let (init, repr, eq, order) =
        (option("init", true)?, option("repr", true)?, option("eq", true)?, option("order", false)?);
    let (frozen, kw_only) = (option("frozen", false)?, option("kw_only", false)?);
    let (unsafe_hash, match_args) = (option("unsafe_hash", false)?, option("match_args", true)?);
    if order && !eq {
        raise!(VALUE_ERROR, "eq must be true if order is true");
    }
    let layout = lay_out(vm, class, frozen, kw_only, init)?.attach(class);
    let positional = layout.fields.iter().filter(|it| is_positional(it)).map(|field| field.name.clone().into());
    let mut made = vec![
        (init, "__init__", methods::initializer(vm, &class.name, layout.clone())),
        (match_args, "__match_args__", Value::tuple(positional.collect())),
        (eq && !frozen && !unsafe_hash, "__hash__", Value::NONE),
    ];
    for method in methods::METHODS {
        let is_wanted = match method.name {
            "__repr__" => repr,
            "__eq__" => eq,
            "__hash__" => unsafe_hash || (eq && frozen),
            "__setattr__" | "__delattr__" => frozen,
            _ => order,
        };
        made.push((is_wanted, method.name, method.into()));
    }
    for (_, name, value) in made.into_iter().filter(|(is_wanted, ..)| *is_wanted) {
        if class.attributes.borrow().find_text(name).is_none() {
            set_on_class(class, name, Some(value));
        } else if !["__init__", "__repr__", "__eq__", "__hash__", "__match_args__"].contains(&name) {
            raise!(TYPE_ERROR, "Cannot overwrite attribute {name} in class {}", class.name.as_str());
        }
    }
    Ok(args[0].clone())
}

fn is_dataclass(extension: &dyn std::any::Any) -> bool {
    extension.downcast_ref::<Layout>().is_some_and(|layout| layout.style == Style::Dataclass)
}

fn is_positional(field: &Field) -> bool {
    field.options.flag("init") != Some(false) && !field.options.is_on("kw_only")
}

fn lay_out(vm: &mut Vm, class: &Rc<Class>, frozen: bool, mut kw_only: bool, init: bool) -> Res<Layout> {
    let mut layout = Layout::inherited(vm, class, Style::Dataclass)?;
    match (layout.config.flag("frozen"), frozen) {
        (Some(true), false) => raise!(TYPE_ERROR, "cannot inherit non-frozen dataclass from a frozen one"),
        (Some(false), true) => raise!(TYPE_ERROR, "cannot inherit frozen dataclass from a non-frozen one"),
        _ => layout.config.set("frozen", frozen.into()),
    }
    for mut field in declared(vm, class)? {
        if field.ty.is(&(&KW_ONLY).into()) {
            kw_only = true;
            continue;
        }
        if let Some(given) = vm.seek(class, dyepack_taint::Label::CLEAN, &field.name, 0) {
            take_default(vm, class, &mut field, given)?;
        }
        if field.options.get("kw_only").is_none() && kw_only {
            field.options.set("kw_only", true.into());
        }
        if typing::as_base(&field.ty).is(&(&INIT_VAR).into()) {
            field.options.set("init_only", true.into());
        }
        layout.add(vm, field)?;
    }
    let mut later = layout.fields.iter().filter(|it| is_positional(it)).skip_while(|field| !field.has_default());
    if let Some(field) = later.find(|field| init && !field.has_default()) {
        raise!(TYPE_ERROR, "non-default argument '{}' follows default argument", field.name.as_str());
    }
    Ok(layout)
}

fn take_default(vm: &mut Vm, class: &Class, field: &mut Field, given: Value) -> Res<()> {
    vm.look_deep(&given)?;
    match given.downcast() {
        Some(Description(options)) => {
            field.options = options.clone();
            set_on_class(class, &field.name, options.get("default").cloned());
        }
        None => field.options.set("default", given),
    }
    let Some(default) = field.options.get("default") else { return Ok(()) };
    let is_mutable = match default {
        Value::Set(_, set) => matches!(set.kind, DictKind::Set),
        Value::Instance(..) => {
            let hash = vm.special(default, "__hash__");
            hash.map_or_else(|| vm.special(default, "__eq__").is_some(), |hash| hash.is_none())
        }
        _ => matches!(default, Value::List(..) | Value::Dict(..)) || default.is_instance_of(&collections::DEQUE),
    };
    if is_mutable {
        let (ty, name) = (vm.repr(&default.type_of())?, field.name.as_str());
        raise!(VALUE_ERROR, "mutable default {ty} for field {name} is not allowed: use default_factory");
    }
    Ok(())
}
