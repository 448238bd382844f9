//! `dataclasses`.

mod define;
mod methods;

use super::copy;
use super::exceptions::{ATTRIBUTE_ERROR, exception};
use super::schema::layout::{Field, Layout, Options, Style};
use crate::error::{Res, raise};
use crate::value::{Args, Behaviour, Module, Native, Str, Tuple, Type, Value};
use crate::vm::Vm;
use std::rc::Rc;

pub static INIT_VAR: Type = Type::named("InitVar");
static KW_ONLY: Type = Type::named("KW_ONLY");
static MISSING: Type = Type::named("MISSING");
static FIELD: Type = Type::named("Field");
static FROZEN_INSTANCE_ERROR: Type = exception("FrozenInstanceError", &ATTRIBUTE_ERROR);

pub static MODULE: Module = Module {
    functions: &[
        define::DATACLASS,
        Native::selects("field", "; default? default_factory? init? repr? compare? metadata? kw_only?", field),
        Native::selects("fields", "class_or_instance", |vm, args| {
            let layout = Layout::required(vm, &args[0], Style::Dataclass)?;
            vm.work(16 * layout.fields.len())?;
            let stored = layout.fields.iter().filter(|field| !field.options.is_on("init_only"));
            Ok(Value::tuple(stored.map(|field| describe(vm, field)).collect()))
        }),
        Native::selects("asdict", "obj", |vm, args| unpack_root(vm, args, "asdict")),
        Native::selects("astuple", "obj", |vm, args| unpack_root(vm, args, "astuple")),
        Native::selects("replace", "obj =**", replace),
        Native::measures("is_dataclass", "obj", |vm, args| Ok(layout_of(vm, &args[0]).is_some().into())),
    ],
    types: &[&INIT_VAR, &KW_ONLY, &MISSING, &FIELD, &FROZEN_INSTANCE_ERROR],
    ..Module::named("dataclasses")
};

fn layout_of(vm: &mut Vm, value: &Value) -> Option<Rc<Layout>> {
    Layout::of(vm, value).filter(|layout| layout.style == Style::Dataclass)
}

fn instance_layout(vm: &mut Vm, value: &Value, function: &str) -> Res<Rc<Layout>> {
    match layout_of(vm, value).filter(|_| value.class().is_some()) {
        Some(layout) => Ok(layout),
        None => raise!(TYPE_ERROR, "{function}() should be called on dataclass instances"),
    }
}

/// What `field` and `fields` give.
struct Description(Options);

fn field(vm: &mut Vm, args: Args) -> Res {
    let mut options = Options::default();
    for (name, value) in args.keywords.iter().filter(|(_, value)| !value.is(&(&MISSING).into())) {
        let is_flag = ["init", "repr", "compare", "kw_only"].contains(&name.as_str());
        options.set(name, if is_flag { vm.truth(value).map(|on| vm.computed(on))? } else { value.clone() });
    }
    if options.get("default").is_some() && options.get("default_factory").is_some() {
        raise!(VALUE_ERROR, "cannot specify both default and default_factory");
    }
    Ok(vm.object(Description(options)))
}

fn describe(vm: &mut Vm, field: &Field) -> Value {
    let mut options = field.options.clone();
    options.set("name", vm.computed(field.name.clone()));
    options.set("type", field.ty.clone());
    vm.object(Description(options))
}

impl Behaviour for Description {
    fn ty(&self) -> &'static Type {
        &FIELD
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.extend(self.0.values());
    }

    fn is_container(&self) -> bool {
        true
    }

    fn attribute(&self, vm: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok(match (self.0.get(name), name) {
            (Some(given), _) => Some(given.clone()),
            (_, "default" | "default_factory") => Some((&MISSING).into()),
            (_, "init" | "repr" | "compare") => Some(true.into()),
            (_, "kw_only") => Some(false.into()),
            (_, "metadata") => Some(vm.dict_of([])?),
            _ => None,
        })
    }
}

fn unpack_root(vm: &mut Vm, args: Args, function: &str) -> Res {
    instance_layout(vm, &args[0], function)?;
    unpack(vm, &args[0], function == "asdict")
}

/// `value`, with each dataclass in it as a dict or as a tuple. Each part keeps its own label.
fn unpack(vm: &mut Vm, value: &Value, named: bool) -> Res {
    let each = |vm: &mut Vm, parts: Vec<Value>| -> Res<Vec<Value>> {
        parts.iter().map(|part| vm.operation(|vm| vm.nested(|vm| unpack(vm, part, named)))).collect()
    };
    vm.tick()?;
    match (layout_of(vm, value), value) {
        (Some(layout), Value::Instance(..)) => {
            let (names, parts): (Vec<_>, _) = layout.entries(vm, value)?.into_iter().unzip();
            let parts = each(vm, parts)?;
            if named { vm.dict_of(names.into_iter().map(Value::from).zip(parts)) } else { Ok(Value::tuple(parts)) }
        }
        (_, Value::List(..) | Value::Tuple(..)) => {
            let parts = vm.collect_unseen(value).and_then(|parts| each(vm, parts))?;
            let tuple = |parts| Value::Tuple(value.label(), Rc::new(Tuple::new(parts, value.class().cloned())));
            Ok(if let Value::List(..) = value { vm.list(parts) } else { tuple(parts) })
        }
        (_, Value::Dict(_, dict)) => {
            let (keys, parts): (Vec<_>, _) = vm.pairs(value)?.into_iter().unzip();
            let (parts, new) = (each(vm, parts)?, vm.table(dict.kind.clone()));
            keys.into_iter().zip(parts).try_for_each(|(key, part)| vm.insert(&new, key, part)).map(|()| new)
        }
        _ => copy::deep(vm, value),
    }
}

fn replace(vm: &mut Vm, args: Args) -> Res {
    let (layout, mut keywords) = (instance_layout(vm, &args[0], "replace")?, args.keywords.to_vec());
    vm.work(layout.fields.len() * (1 + keywords.len()))?;
    for field in &layout.fields {
        let name = field.name.as_str();
        match (args.keyword(name), field.options.flag("init"), field.options.is_on("init_only")) {
            (Some(_), Some(false), _) => {
                raise!(VALUE_ERROR, "field {name} is declared with init=False, it cannot be specified with replace()")
            }
            (None, _, true) if !field.has_default() => {
                raise!(VALUE_ERROR, "InitVar '{name}' must be specified with replace()")
            }
            (None, None | Some(true), false) => {
                keywords.push((Str::new(name), vm.operation(|vm| vm.get_attribute(&args[0], &field.name))?));
            }
            _ => {}
        }
    }
    vm.call_unseen(&args[0].type_of(), Args { values: &[], keywords: &keywords })
}
