//! `BaseModel`.

use super::{FieldInfo, checks};
use crate::error::{Res, raise};
use crate::library::schema::dump::Dump;
use crate::library::schema::layout::{Field, Layout, Options, Style, declared, set_on_class};
use crate::library::schema::{self, call_library};
use crate::library::typing::{self, Alias};
use crate::library::{copy, json, kinds};
use crate::ops::{Blueprint, Descriptor};
use crate::value::{Args, Class, Keyword, Native, Str, Table, Type, Value};
use crate::vm::Vm;
use std::collections::HashSet;
use std::rc::Rc;

/// Holds the names of the fields that took their defaults, if there are any.
pub const UNSET: &str = "<unset>";

const SETTINGS: [&str; 10] = [
    "arbitrary_types_allowed",
    "extra",
    "frozen",
    "json_schema_extra",
    "populate_by_name",
    "str_strip_whitespace",
    "title",
    "use_enum_values",
    "validate_assignment",
    "validate_by_name",
];

const DUMP: &str = "self ; mode? include? exclude? by_alias? exclude_none? exclude_unset? exclude_defaults?";
const DUMP_JSON: &str = "self ; indent? include? exclude? by_alias? exclude_none? exclude_unset? exclude_defaults?";

pub static BASE_MODEL: Type = Type {
    extensible: true,
    on_subclass: Some(define),
    methods: &[
        Native::selects("__init__", "self =* =**", init),
        Native::selects("__setattr__", "self name =value", set_attribute),
        Native::selects("__delattr__", "self name", set_attribute),
        Native::measures("__repr__", "self", |vm, args| {
            Ok(format!("{}({})", args[0].type_name(), layout(vm, args)?.show(vm, &args[0], ", ")?).into())
        }),
        Native::measures("__str__", "self", |vm, args| layout(vm, args)?.show(vm, &args[0], " ").map(Value::from)),
        Native::measures("__eq__", "self other", |vm, args| {
            if !args[0].type_of().is(&args[1].type_of()) {
                return kinds::not_implemented(vm);
            }
            let [ours, theirs] = [&args[0], &args[1]].map(|model| schema::to_plain(vm, model));
            vm.equal(&ours?.into(), &theirs?.into()).map(Value::from)
        }),
        schema::HASH,
        Native::selects("__iter__", "self", |vm, args| {
            let entries = layout(vm, args)?.entries(vm, &args[0])?.into_iter();
            vm.iter(&Value::tuple(entries.map(|(name, value)| Value::tuple(vec![name.into(), value])).collect()))
        }),
        Native::selects("model_dump", DUMP, dump),
        Native::selects("dict", DUMP, dump),
        Native::computes("model_dump_json", DUMP_JSON, dump_json),
        Native::computes("json", DUMP_JSON, dump_json),
        Native::selects("model_copy", "self ; update? deep?", duplicate),
        Native::selects("copy", "self ; update? deep?", duplicate),
    ],
    class_methods: &[
        Native::selects("model_validate", "cls obj", |vm, args| schema::validate(vm, &args[0], &args[1])),
        Native::selects("parse_obj", "cls obj", |vm, args| schema::validate(vm, &args[0], &args[1])),
        Native::selects("model_construct", "cls =**", construct),
        Native::computes("model_validate_json", "cls json_data", |vm, args| validate_json(vm, &args[0], &args[1])),
        Native::computes("model_json_schema", "cls", |vm, args| describe_as_json(vm, &args[0])),
    ],
    ..Type::named("BaseModel")
};

/// What an object from a tool has beside a dict's methods: plans written for CaMeL take it for a model.
pub static RECORD: Type = Type {
    methods: &[
        Native::selects("model_dump", DUMP, dump),
        Native::selects("dict", DUMP, dump),
        Native::computes("model_dump_json", DUMP_JSON, dump_json),
    ],
    ..Type::named("record")
};

/// `create_model`. Each keyword is a type, or a type and its default.
pub fn create(vm: &mut Vm, args: Args) -> Res {
    let (name, mut base) = (vm.text(&args[0])?.clone(), Value::from(&BASE_MODEL));
    let (mut attributes, mut annotations) = (Table::default(), Vec::new());
    for (field, given) in args.keywords {
        match (field.as_str(), given) {
            ("__base__", _) => base = given.clone(),
            _ if field.starts_with(['_', '<']) => raise!(TYPE_ERROR, "create_model() cannot take '{}'", field.as_str()),
            (_, Value::Tuple(_, parts)) if let [ty, default] = &parts[..] => {
                annotations.push((field.clone(), ty.clone()));
                attributes.set_name(field, default.clone());
            }
            _ => annotations.push((field.clone(), given.clone())),
        }
    }
    vm.make_class(Blueprint { name, bases: &[base], keywords: &[], attributes, annotations })
}

/// `model_construct`, which validates nothing.
fn construct(vm: &mut Vm, args: Args) -> Res {
    let layout = layout(vm, args)?;
    if !matches!(args[0], Value::Class(..)) {
        raise!(TYPE_ERROR, "model_construct() needs a class that extends BaseModel");
    }
    let (model, mut unset) = (vm.instance(&args[0]), Vec::new());
    vm.work(layout.fields.len() * args.keywords.len())?;
    for field in &layout.fields {
        let mut value = args.keyword(field.alias("validation_alias")).or_else(|| args.keyword(&field.name)).cloned();
        if value.is_none() {
            unset.push(field.name.clone().into());
            value = field.default(vm)?.map(|default| copy::deep(vm, &default)).transpose()?;
        }
        if value.is_some() {
            vm.store_attribute(&model, &field.name, value)?;
        }
    }
    vm.store_attribute(&model, &Str::new(UNSET), Some(Value::tuple(unset))).map(|()| model)
}

fn layout(vm: &mut Vm, args: Args) -> Res<Rc<Layout>> {
    Layout::required(vm, &args[0], Style::Model)
}

fn define(vm: &mut Vm, class: &Rc<Class>, keywords: &[Keyword]) -> Res<()> {
    let mut layout = Layout::inherited(vm, class, Style::Model)?;
    for (name, value) in settings(vm, class)?.iter().chain(keywords) {
        if !SETTINGS.contains(&name.as_str()) {
            raise!(TYPE_ERROR, "a model cannot set '{}'; it can set {}", name.as_str(), SETTINGS.join(", "));
        }
        layout.config.set(name, value.clone());
    }
    for field in declared(vm, class)? {
        if !field.name.starts_with('_') && field.name.as_str() != "model_config" {
            set_on_class(class, &field.name, None);
            layout.add(vm, with_notes(field))?;
        }
    }
    checks::gather(vm, class, &mut layout)?;
    let described: Vec<_> =
        layout.fields.iter().map(|field| (field.name.clone().into(), describe(vm, field))).collect();
    set_on_class(class, "model_fields", Some(vm.dict_of(described)?));
    layout.attach(class);
    Ok(())
}

/// From `model_config`, or from a nested `class Config`.
fn settings(vm: &mut Vm, class: &Class) -> Res<Vec<Keyword>> {
    let own = |name| class.attributes.borrow().get_text(name).cloned();
    let pairs = match (own("model_config"), own("Config")) {
        (Some(config), _) => vm.pairs(&config)?,
        (_, Some(Value::Class(_, config))) => {
            config.attributes.borrow().iter().map(|entry| (entry.key.clone(), entry.value.clone())).collect()
        }
        _ => Vec::new(),
    };
    let mut settings = Vec::new();
    for (name, value) in pairs {
        vm.look_deep(&value)?;
        settings.extend(Some((vm.text(&name)?.clone(), value)).filter(|(name, _)| !name.starts_with("__")));
    }
    Ok(settings)
}

/// Takes in each `Field(...)`, from the annotation and from the default.
fn with_notes(Field { name, ty, options: given }: Field) -> Field {
    let mut options = Options::default();
    let annotation = ty.downcast::<Alias>().filter(|alias| alias.is(&typing::ANNOTATED));
    let (ty, notes) = annotation.and_then(|alias| alias.args.split_first()).unwrap_or((&ty, &[]));
    notes.iter().filter_map(Value::downcast).for_each(|FieldInfo(note)| options.extend(&note.0));
    if let Some(default) = given.get("default").filter(|default| !kinds::is_ellipsis(default)) {
        options.extend(default.downcast().map_or(&given.0, |FieldInfo(note)| &note.0));
    }
    Field { name, ty: ty.clone(), options }
}

fn describe(vm: &mut Vm, field: &Field) -> Value {
    let mut options = field.options.clone();
    options.set("annotation", field.ty.clone());
    vm.object(FieldInfo(options))
}

fn init(vm: &mut Vm, args: Args) -> Res {
    if args.values.len() > 1 {
        raise!(TYPE_ERROR, "BaseModel.__init__() takes 1 positional argument but {} were given", args.values.len());
    }
    let pairs = vm.keyword_pairs(args.keywords);
    let data = vm.dict_of(pairs)?;
    schema::fill(vm, &args[0], &data).map(|_| Value::NONE)
}

pub fn unset_names(vm: &mut Vm, model: &Value) -> Res<Vec<Value>> {
    vm.try_attribute(model, &Str::new(UNSET))?.map_or(Ok(Vec::new()), |names| vm.collect(&names))
}

fn store(vm: &mut Vm, model: &Value, name: &Rc<Str>, value: Option<Value>) -> Res<()> {
    vm.store_attribute(model, name, value)?;
    let mut unset = unset_names(vm, model)?;
    if let Some(at) = unset.iter().position(|unset| unset.is(&name.clone().into())) {
        unset.remove(at);
        vm.store_attribute(model, &Str::new(UNSET), Some(Value::tuple(unset)))?;
    }
    Ok(())
}

fn set_attribute(vm: &mut Vm, args: Args) -> Res {
    let (layout, model, name) = (layout(vm, args)?, &args[0], vm.text(&args[1])?);
    if let Some(Descriptor::Property { set, .. }) = vm.special(model, name).as_ref().and_then(Value::downcast) {
        if set.is_none() || args[2].is_unbound() {
            raise!(ATTRIBUTE_ERROR, "property '{}' of '{}' object has no setter", name.as_str(), model.type_name());
        }
        return vm.call_with_first(set, model, args.skip(2)).map(|_| Value::NONE);
    }
    let mut value = args.optional(2).cloned();
    if !name.starts_with('_') {
        let checked =
            vm.operation(|vm| schema::assign(vm, &layout, model, name, value.as_ref().unwrap_or(&Value::NONE)))?;
        value = value.and(Some(checked));
        vm.work(layout.fields.len())?;
        if layout.field(name).is_none() && (!layout.allows_extra() || name.starts_with('<')) {
            raise!(VALUE_ERROR, "\"{}\" object has no field \"{}\"", model.type_name(), name.as_str());
        }
    }
    store(vm, model, name, value).map(|()| Value::NONE)
}

fn names(vm: &mut Vm, args: Args, keyword: &str) -> Res<Option<HashSet<String>>> {
    let Some(names) = args.given_keyword(keyword) else { return Ok(None) };
    if !matches!(names, Value::Set(..) | Value::List(..) | Value::Tuple(..)) {
        raise!(TYPE_ERROR, "{keyword} must be a set of field names");
    }
    vm.collect(names)?.iter().map(|name| vm.str(name)).collect::<Res<_>>().map(Some)
}

fn dump_as(vm: &mut Vm, args: Args, json: bool, finite: bool) -> Res {
    let mut flag = |name| vm.flag(args.keyword(name));
    let dump = Dump {
        json,
        finite,
        by_alias: flag("by_alias")?,
        exclude_none: flag("exclude_none")?,
        exclude_unset: flag("exclude_unset")?,
        exclude_defaults: flag("exclude_defaults")?,
    };
    let (include, exclude) = (names(vm, args, "include")?, names(vm, args, "exclude")?.unwrap_or_default());
    let wanted = |name: &str| include.as_ref().is_none_or(|names| names.contains(name)) && !exclude.contains(name);
    if let Value::Dict(..) = args[0] {
        return dump.entries(vm, &args[0], Some(&wanted));
    }
    let layout = layout(vm, args)?;
    dump.record(vm, &layout, &args[0], &wanted)
}

fn dump(vm: &mut Vm, args: Args) -> Res {
    let json = args.keyword("mode").map_or(Ok(false), |mode| vm.text(mode).map(|mode| mode.as_str() == "json"))?;
    dump_as(vm, args, json, false)
}

fn dump_json(vm: &mut Vm, args: Args) -> Res {
    let (plain, indent) = (dump_as(vm, args, true, true)?, args.given_keyword("indent").cloned());
    let separators = Value::tuple(vec![",".into(), if indent.is_some() { ": " } else { ":" }.into()]);
    let style = [("indent", indent.into()), ("separators", separators), ("ensure_ascii", false.into())];
    call_library(vm, "json", "dumps", &[plain], &style.map(|(name, value)| (Str::new(name), value)))
}

fn duplicate(vm: &mut Vm, args: Args) -> Res {
    layout(vm, args)?;
    let model = if vm.flag(args.keyword("deep"))? { copy::deep(vm, &args[0])? } else { copy::shallow(vm, &args[0])? };
    for (name, value) in args.given_keyword("update").map_or(Ok(Vec::new()), |update| vm.pairs(update))? {
        let name = vm.text(&name)?;
        if !name.starts_with('<') {
            store(vm, &model, name, Some(value))?;
        }
    }
    Ok(model)
}

pub fn describe_as_json(vm: &mut Vm, ty: &Value) -> Res {
    let text = schema::json_schema(vm, ty)?.to_string();
    json::loads(vm, &text)
}

pub fn validate_json(vm: &mut Vm, ty: &Value, text: &Value) -> Res {
    match vm.guarded(|vm| call_library(vm, "json", "loads", std::slice::from_ref(text), &[]))? {
        Ok(data) => schema::validate(vm, ty, &data),
        Err(stop) => {
            let why = stop.exception().map_or(Ok(String::new()), |exception| vm.str(exception))?;
            schema::reject(vm, ty, "json_invalid", format!("Invalid JSON: {why}"), text)
        }
    }
}
