//! `namedtuple` and `NamedTuple`.

use crate::error::{Res, raise};
use crate::library::schema::layout::{Field, Layout, Style, declared, set_on_class};
use crate::library::{tuple, typing};
use crate::ops::{Blueprint, Descriptor};
use crate::value::{Args, Behaviour, Class, Keyword, Native, Str, Table, Tuple, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use std::rc::Rc;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

pub static NAMED_TUPLE: Type = Type {
    base: Some(&tuple::TUPLE),
    extensible: true,
    on_subclass: Some(define),
    new: Some(Native::computes("NamedTuple", "typename fields", |vm, args| {
        let mut annotations = Vec::new();
        for field in vm.collect(&args[1])? {
            let (name, ty) = pair(vm, &field)?;
            annotations.push((vm.text(&name)?.clone(), ty));
        }
        make_class(vm, &args[0], annotations, Table::default())
    })),
    methods: &[
        Native::measures("__repr__", "self", |vm, args| {
            let shown = layout(vm, args)?.show(vm, &args[0], ", ")?;
            Ok(format!("{}({shown})", args[0].type_name()).into())
        }),
        Native::selects("_asdict", "self", |vm, args| {
            let names = layout(vm, args).and_then(|layout| vm.collect_unseen(&layout.names()))?;
            let items = vm.collect_unseen(&args[0])?;
            let names: Vec<Value> = names.into_iter().map(|name| vm.computed(name)).collect();
            vm.dict_of(names.into_iter().zip(items))
        }),
        Native::selects("_replace", "self =**", replace),
    ],
    class_methods: &[
        Native::selects("__call__", "cls =* =**", construct),
        Native::selects("_make", "cls iterable", |vm, args| {
            let (expected, items) = (layout(vm, args)?.fields.len(), vm.collect_unseen(&args[1])?);
            if items.len() != expected {
                raise!(TYPE_ERROR, "Expected {expected} arguments, got {}", items.len());
            }
            Ok(of_class(&args[0], items))
        }),
    ],
    ..Type::named("NamedTuple")
};

fn layout(vm: &mut Vm, args: Args) -> Res<Rc<Layout>> {
    Layout::required(vm, &args[0], Style::NamedTuple)
}

fn of_class(class: &Value, items: Vec<Value>) -> Value {
    let class = if let Value::Class(_, class) = class { Some(class) } else { class.class() };
    Value::Tuple(Label::CLEAN, Rc::new(Tuple::new(items, class.cloned())))
}

fn construct(vm: &mut Vm, args: Args) -> Res {
    let (layout, given) = (layout(vm, args)?, args.skip(1));
    if given.keywords.is_empty() && given.values.len() == layout.fields.len() {
        return vm.reserve_values(given.values.len()).map(|()| of_class(&args[0], given.values.to_vec()));
    }
    let name = if let Value::Class(_, class) = &args[0] { class.name.as_str() } else { "" };
    let fields: Vec<&Field> = layout.fields.iter().collect();
    let items = Layout::bind(vm, &format!("{name}.__new__"), &fields, given)?.into_iter().zip(fields);
    Ok(of_class(&args[0], items.filter_map(|(item, field)| item.or(field.options.get("default").cloned())).collect()))
}

fn replace(vm: &mut Vm, args: Args) -> Res {
    let (layout, mut items, mut unknown) = (layout(vm, args)?, vm.collect_unseen(&args[0])?, Vec::new());
    for (name, value) in args.keywords {
        vm.work(items.len())?;
        match layout.fields.iter().zip(&mut items).find(|(field, _)| field.name.as_str() == name.as_str()) {
            Some((_, item)) => *item = value.clone(),
            None => unknown.push(name.clone().into()),
        }
    }
    if !unknown.is_empty() {
        let unknown = vm.list(unknown);
        raise!(VALUE_ERROR, "Got unexpected field names: {}", vm.repr(&unknown)?);
    }
    Ok(of_class(&args[0], items))
}

/// Names in a list, or in one string parted by spaces or commas.
pub fn split_names(vm: &mut Vm, names: &Value) -> Res<Vec<Rc<Str>>> {
    match names {
        Value::Str(_, text) => {
            vm.reserve(text.len().saturating_mul(40))?;
            Ok(text.replace(',', " ").split_whitespace().map(Str::new).collect())
        }
        _ => vm.collect(names)?.iter().map(|name| vm.text(name).cloned()).collect(),
    }
}

/// The two items of an iterable, unseen.
pub fn pair(vm: &mut Vm, pair: &Value) -> Res<(Value, Value)> {
    match <[Value; 2]>::try_from(vm.collect_unseen(pair)?) {
        Ok([first, second]) => Ok((first, second)),
        Err(items) if items.len() > 2 => raise!(VALUE_ERROR, "too many values to unpack (expected 2)"),
        Err(items) => raise!(VALUE_ERROR, "not enough values to unpack (expected 2, got {})", items.len()),
    }
}

pub fn from_names(vm: &mut Vm, args: Args) -> Res {
    let names = split_names(vm, &args[1])?;
    let defaults = args.given_keyword("defaults").map_or(Ok(Vec::new()), |defaults| vm.collect(defaults))?;
    if defaults.len() > names.len() {
        raise!(TYPE_ERROR, "Got more default values than field names");
    }
    let mut attributes = Table::default();
    names.iter().skip(names.len() - defaults.len()).zip(defaults).for_each(|(name, it)| attributes.set_name(name, it));
    make_class(vm, &args[0], names.into_iter().map(|name| (name, (&typing::ANY).into())).collect(), attributes)
}

fn make_class(vm: &mut Vm, name: &Value, annotations: Vec<Keyword>, attributes: Table) -> Res {
    let name = vm.text(name)?.clone();
    for name in annotations.iter().map(|(name, _)| name.as_str()).chain([name.as_str()]) {
        let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if !is_word || name.chars().next().is_none_or(char::is_numeric) {
            raise!(VALUE_ERROR, "Type names and field names must be valid identifiers: {}", vm.repr(&name.into())?);
        }
        if KEYWORDS.split(' ').any(|keyword| keyword == name) {
            raise!(VALUE_ERROR, "Type names and field names cannot be a keyword: '{name}'");
        }
    }
    vm.make_class(Blueprint { name, bases: &[(&NAMED_TUPLE).into()], keywords: &[], attributes, annotations })
}

fn define(vm: &mut Vm, class: &Rc<Class>, _: &[Keyword]) -> Res<()> {
    // Its elements are read straight from the tuple, which would pass over these in silence.
    for name in ["__len__", "__iter__", "__getitem__"] {
        if let Some(Value::Function(..)) = vm.seek(class, Label::CLEAN, name, 0) {
            raise!(TYPE_ERROR, "in a plan, a named tuple cannot define {name}: use a dataclass");
        }
    }
    // A subclass of a named tuple adds only methods.
    if class.ancestors.iter().any(|ancestor| ancestor.extends(&NAMED_TUPLE)) {
        return Ok(());
    }
    let (mut layout, mut defaults) = (Layout::inherited(vm, class, Style::NamedTuple)?, Vec::new());
    for (position, field) in declared(vm, class)?.into_iter().enumerate() {
        let name = field.name.as_str();
        match field.options.get("default") {
            _ if name.starts_with('_') => raise!(VALUE_ERROR, "Field names cannot start with an underscore: '{name}'"),
            _ if layout.field(name).is_some() => raise!(VALUE_ERROR, "Encountered duplicate field name: '{name}'"),
            Some(default) => defaults.push((field.name.clone().into(), default.clone())),
            None if defaults.is_empty() => {}
            None => raise!(TYPE_ERROR, "Non-default namedtuple field {name} cannot follow default field"),
        }
        let get = vm.object(Getter(position));
        set_on_class(class, name, Some(vm.object(Descriptor::Property { get, set: Value::NONE })));
        layout.add(vm, field)?;
    }
    set_on_class(class, "_fields", Some(layout.names()));
    set_on_class(class, "__match_args__", Some(layout.names()));
    set_on_class(class, "_field_defaults", Some(vm.dict_of(defaults)?));
    layout.attach(class);
    Ok(())
}

static GETTER: Type = Type::named("_tuplegetter");

/// Reads the field at one position.
struct Getter(usize);

impl Behaviour for Getter {
    fn ty(&self) -> &'static Type {
        &GETTER
    }

    fn call(&self, vm: &mut Vm, _: &Value, args: Args) -> Res<Option<Value>> {
        Ok(vm.element(&args[0], self.0))
    }
}
