//! `enum`.

use super::schema::layout::set_on_class;
use super::{format, numbers, text};
use crate::error::{Res, key_error, raise};
use crate::ops::{BinaryOp, Blueprint, Descriptor};
use crate::value::{Args, Behaviour, Class, DictKind, Instance, Keyword, Module, Native, Str, Table, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use std::rc::Rc;

pub static MODULE: Module = Module {
    functions: &[
        Native::computes("auto", "", |vm, _| Ok(vm.object(Auto))),
        Native::selects("unique", "enumeration", unique),
    ],
    types: &[&ENUM, &INT_ENUM, &STR_ENUM],
    ..Module::named("enum")
};

const FUNCTIONAL: &str = "value names ; start? type?";

pub static ENUM: Type = Type {
    extensible: true,
    on_subclass: Some(define),
    new: Some(Native::computes("Enum", FUNCTIONAL, |vm, args| functional(vm, &ENUM, args))),
    methods: &[
        Native::computes("__str__", "self", |vm, args| Ok(full_name(vm, &args[0])?.into())),
        Native::computes("__repr__", "self", |vm, args| {
            let value = vm.get_attribute(&args[0], &Str::new("_value_"))?;
            Ok(format!("<{}: {}>", full_name(vm, &args[0])?, vm.repr(&value)?).into())
        }),
        Native::computes("__format__", "self format_spec", |vm, args| {
            let (shown, spec) = (vm.str(&args[0])?, vm.text(&args[1])?);
            format::format_value(vm, &shown.into(), spec).map(Value::from)
        }),
        Native::selects("__setattr__", "self name =value", |vm, args| {
            let name = vm.text(&args[1])?;
            if ["name", "value", "_name_", "_value_"].contains(&name.as_str()) || name.starts_with('<') {
                raise!(ATTRIBUTE_ERROR, "<enum 'Enum'> cannot set attribute '{}'", name.as_str());
            }
            vm.store_attribute(&args[0], name, Some(args[2].clone())).map(|()| Value::NONE)
        }),
    ],
    class_methods: &[
        Native::selects("__call__", "cls value", by_value),
        Native::selects("__getitem__", "cls name", |vm, args| {
            let by_name = members(vm, &args[0])?.by_name.clone();
            vm.lookup(&by_name, &args[1])?.ok_or_else(|| key_error(&args[1]))
        }),
        Native::selects("__iter__", "cls", |vm, args| members(vm, &args[0]).and_then(|it| vm.iter(&it.distinct))),
        Native::measures("__len__", "cls", |vm, args| {
            Ok(members(vm, &args[0]).and_then(|it| vm.len(&it.distinct))?.into())
        }),
        Native::measures("__contains__", "cls member", |_, args| {
            if !args[1].is_instance_of(&ENUM) {
                raise!(TYPE_ERROR, "unsupported operand type(s) for 'in': '{}' and 'EnumType'", args[1].type_name());
            }
            Ok(args[1].type_of().is(&args[0]).into())
        }),
    ],
    ..Type::named("Enum")
};

/// These members are printed as their values are.
const AS_PRIMITIVE: &[Native] = &[
    Native::computes("__str__", "self", |vm, args| primitive(vm, &args[0]).and_then(|it| vm.str(it)).map(Value::from)),
    Native::computes("__format__", "self format_spec", |vm, args| {
        let (value, spec) = (primitive(vm, &args[0])?, vm.text(&args[1])?);
        format::format_value(vm, value, spec).map(Value::from)
    }),
];

static INT_ENUM: Type = Type {
    base: Some(&ENUM),
    extensible: true,
    new: Some(Native::computes("IntEnum", FUNCTIONAL, |vm, args| functional(vm, &INT_ENUM, args))),
    methods: AS_PRIMITIVE,
    ..Type::named("IntEnum")
};

static STR_ENUM: Type = Type {
    base: Some(&ENUM),
    extensible: true,
    new: Some(Native::computes("StrEnum", FUNCTIONAL, |vm, args| functional(vm, &STR_ENUM, args))),
    methods: AS_PRIMITIVE,
    ..Type::named("StrEnum")
};

static AUTO: Type = Type::named("auto");

struct Auto;

impl Behaviour for Auto {
    fn ty(&self) -> &'static Type {
        &AUTO
    }
}

/// A class's extension. No plan can reach these containers.
struct Members {
    /// A tuple, without aliases.
    distinct: Value,
    by_name: Value,
    /// Of the members whose values are text or integers.
    by_value: Value,
}

fn members(vm: &mut Vm, class: &Value) -> Res<Rc<Members>> {
    vm.open(class);
    match class {
        Value::Class(_, class) if let Some(members) = class.extension() => Ok(members),
        _ => raise!(TYPE_ERROR, "this needs a class that extends Enum"),
    }
}

fn primitive<'v>(vm: &mut Vm, member: &'v Value) -> Res<&'v Value> {
    match vm.primitive(member) {
        Value::Instance(..) => raise!(TYPE_ERROR, "a '{}' object is not a member of an enum", member.type_name()),
        primitive => Ok(primitive),
    }
}

fn full_name(vm: &mut Vm, member: &Value) -> Res<String> {
    let name = vm.get_attribute(member, &Str::new("_name_"))?;
    Ok(format!("{}.{}", member.type_name(), vm.str(&name)?))
}

/// The value of a member, unseen.
pub fn value_of(vm: &mut Vm, value: &Value) -> Res<Option<Value>> {
    vm.look(value);
    let is_member = matches!(value, Value::Instance(..)) && value.is_instance_of(&ENUM);
    is_member.then(|| vm.get_attribute(value, &Str::new("_value_"))).transpose()
}

/// The values of a class's members, unseen.
pub fn values(vm: &mut Vm, class: &Value) -> Res<Vec<Value>> {
    let distinct = members(vm, class).and_then(|members| vm.collect_unseen(&members.distinct))?;
    distinct.iter().filter_map(|member| value_of(vm, member).transpose()).collect()
}

pub fn is_numeric(class: &Value) -> bool {
    matches!(class, Value::Class(_, class) if class.extends(&numbers::INT) || class.extends(&INT_ENUM))
}

fn is_simple(value: &Value) -> bool {
    matches!(value, Value::Str(..) | Value::Int(..))
}

fn search(vm: &mut Vm, distinct: &[Value], by_value: &Value, wanted: &Value) -> Res<Option<Value>> {
    vm.look(wanted);
    if is_simple(wanted) {
        let found = vm.lookup(by_value, wanted)?;
        if found.is_some() || vm.len(by_value)? == distinct.len() {
            return Ok(found);
        }
    }
    for member in distinct {
        vm.tick()?;
        if value_of(vm, member)?.map_or(Ok(false), |value| vm.equal(&value, wanted))? {
            return Ok(Some(member.clone()));
        }
    }
    Ok(None)
}

/// The member that is `wanted`, or has it as its value.
pub fn find(vm: &mut Vm, class: &Value, wanted: &Value) -> Res<Option<Value>> {
    let members = members(vm, class)?;
    vm.look(wanted);
    let Value::Tuple(_, distinct) = &members.distinct else { return Ok(None) };
    if wanted.type_of().is(class) {
        return Ok(Some(wanted.clone()));
    }
    if let Some(found) = search(vm, distinct, &members.by_value, wanted)? {
        return Ok(Some(found));
    }
    let Some(fallback) = vm.try_attribute(class, &Str::new("_missing_"))? else { return Ok(None) };
    Ok(Some(vm.call(&fallback, std::slice::from_ref(wanted))?).filter(|found| found.type_of().is(class)))
}

fn by_value(vm: &mut Vm, args: Args) -> Res {
    match (find(vm, &args[0], &args[1])?, &args[0]) {
        (Some(member), _) => Ok(member),
        (_, Value::Class(_, class)) => {
            raise!(VALUE_ERROR, "{} is not a valid {}", vm.repr(&args[1])?, class.name.as_str())
        }
        _ => raise!(TYPE_ERROR, "this needs a class that extends Enum"),
    }
}

fn is_member(name: &str, value: &Value) -> bool {
    let is_reserved = name.starts_with("__") || (name.len() > 2 && name.starts_with('_') && name.ends_with('_'));
    let is_method = match value {
        Value::Object(_, object) => object.behaviour().binds() || value.downcast::<Descriptor>().is_some(),
        other => matches!(other, Value::Function(..)),
    };
    !is_reserved && !is_method && !name.starts_with('<')
}

fn define(vm: &mut Vm, class: &Rc<Class>, _: &[Keyword]) -> Res<()> {
    let this = Value::Class(Label::CLEAN, class.clone());
    for ancestor in &class.ancestors {
        vm.open_shape(Label::CLEAN, &ancestor.shape);
        if ancestor.extension::<Members>().map_or(Ok(false), |members| vm.truth(&members.distinct))? {
            raise!(TYPE_ERROR, "<enum '{}'> cannot extend <enum '{}'>", class.name.as_str(), ancestor.name.as_str());
        }
    }
    if vm.try_attribute(&this, &Str::new("_generate_next_value_"))?.is_some() {
        raise!(TYPE_ERROR, "_generate_next_value_ is not supported: write each value out");
    }
    let body: Vec<_> = class.attributes.borrow().iter().cloned().collect();
    let (by_name, by_value) = (vm.table(DictKind::Plain), vm.table(DictKind::Plain));
    let (mut distinct, mut greatest) = (Vec::new(), None);
    for entry in body {
        let name = vm.text(&entry.key)?.clone();
        if !is_member(&name, &entry.value) {
            continue;
        }
        let value = settle(vm, &this, &name, entry.value, &mut greatest)?;
        let member = match search(vm, &distinct, &by_value, &value)? {
            Some(earlier) => earlier,
            None => {
                let member = new_member(vm, &this, &name, &value)?;
                if is_simple(&value) {
                    vm.insert(&by_value, value, member.clone())?;
                }
                distinct.push(member.clone());
                member
            }
        };
        vm.insert(&by_name, entry.key, member.clone())?;
        // An instance's own `name` and `value` are found first, so a member may have either name.
        set_on_class(class, &name, Some(member));
    }
    set_on_class(class, "__members__", Some(vm.copy_table(&by_name)?));
    class.extension.replace(Some(Rc::new(Members { distinct: Value::tuple(distinct), by_name, by_value })));
    vm.monitor.reshape(&class.shape, vm.monitor.seen);
    Ok(())
}

fn mixed_in(class: &Value) -> Option<&'static Type> {
    let is_text = class.is_subclass_of(&(&text::STR).into()) || class.is_subclass_of(&(&STR_ENUM).into());
    is_text.then_some(&text::STR).or(is_numeric(class).then_some(&numbers::INT))
}

/// A member's value, with `auto()` filled in and as the type that is mixed in.
fn settle(vm: &mut Vm, class: &Value, name: &str, given: Value, greatest: &mut Option<Value>) -> Res {
    let is_str_enum = class.is_subclass_of(&(&STR_ENUM).into());
    let value = match given {
        Value::Tuple(_, items) if items.iter().any(|item| item.is_instance_of(&AUTO)) => {
            raise!(TYPE_ERROR, "auto() must be a member's whole value")
        }
        _ if !given.is_instance_of(&AUTO) => given,
        _ if is_str_enum => vm.computed(name.to_lowercase()),
        _ => vm.binary(BinaryOp::Add, greatest.as_ref().unwrap_or(&0i64.into()), &1i64.into())?,
    };
    if value.is_instance_of(&numbers::INT) && greatest.as_ref().map_or(Ok(true), |known| vm.less(known, &value))? {
        *greatest = Some(value.clone());
    }
    match mixed_in(class) {
        Some(ty) if value.library_type().is(ty) => Ok(value),
        Some(_) if is_str_enum => raise!(TYPE_ERROR, "{} is not a string", vm.repr(&value)?),
        Some(ty) => vm.call(&ty.into(), &[value]),
        None => Ok(value),
    }
}

fn new_member(vm: &mut Vm, class: &Value, name: &Rc<Str>, value: &Value) -> Res {
    let (fresh, is_mixed) = (vm.fresh_label(), mixed_in(class).is_some());
    let instance = Instance::new(class.clone(), if is_mixed { vm.monitor.join(fresh, value.label()) } else { fresh });
    if is_mixed {
        instance.primitive.get_or_init(|| value.clone());
    }
    let name = vm.name_value(name);
    for (field, held) in [("value", value), ("name", &name), ("_value_", value), ("_name_", &name)] {
        instance.fields.borrow_mut().set_name(&Str::new(field), held.clone());
    }
    let member = Value::Instance(Label::CLEAN, Rc::new(instance));
    if let Some(init) = vm.special(&member, "__init__") {
        let args = if let Value::Tuple(..) = value { vm.collect_unseen(value)? } else { vec![value.clone()] };
        vm.call_with_first(&init, &member, Args::of(&args))?;
    }
    Ok(member)
}

fn functional(vm: &mut Vm, base: &'static Type, args: Args) -> Res {
    let entries = match &args[1] {
        Value::Str(..) => super::collections::split_names(vm, &args[1])?.into_iter().map(Value::from).collect(),
        Value::Dict(..) => vm.pairs(&args[1])?.into_iter().map(|(key, value)| Value::tuple(vec![key, value])).collect(),
        other => vm.collect(other)?,
    };
    let (mut attributes, start) = (Table::default(), args.keyword("start").map_or(Ok(1), |start| vm.int(start))?);
    for (index, entry) in entries.iter().enumerate() {
        let (name, value) = match entry {
            Value::Str(..) if base.is(&STR_ENUM) => (entry.clone(), vm.object(Auto)),
            Value::Str(..) => (entry.clone(), vm.binary(BinaryOp::Add, &start.into(), &index.into())?),
            _ => super::collections::pair(vm, entry)?,
        };
        let name = vm.text(&name)?;
        if attributes.find_name(name).is_some() {
            raise!(TYPE_ERROR, "'{}' already defined", name.as_str());
        }
        attributes.set_name(name, value);
    }
    let bases: Vec<Value> = args.given_keyword("type").cloned().into_iter().chain([base.into()]).collect();
    let name = vm.text(&args[0])?.clone();
    vm.make_class(Blueprint { name, bases: &bases, keywords: &[], attributes, annotations: Vec::new() })
}

fn unique(vm: &mut Vm, args: Args) -> Res {
    let (members, mut aliases) = (members(vm, &args[0])?, Vec::new());
    for (name, member) in vm.pairs(&members.by_name)? {
        let first = vm.get_attribute(&member, &Str::new("_name_"))?;
        if !vm.equal(&name, &first)? {
            vm.reserve(64 * aliases.len())?;
            aliases.push(format!("{} -> {}", vm.str(&name)?, vm.str(&first)?));
        }
    }
    if !aliases.is_empty() {
        raise!(VALUE_ERROR, "duplicate values found in {}: {}", vm.repr(&args[0])?, aliases.join(", "));
    }
    Ok(args[0].clone())
}
