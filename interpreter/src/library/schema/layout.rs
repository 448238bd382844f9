//! The fields of a model, a dataclass, a named tuple or a typed dict.

use crate::error::{Res, raise};
use crate::library::typing::{self, Alias};
use crate::value::{Args, Charge, Class, Keyword, Str, Value};
use crate::vm::Vm;
use std::rc::Rc;

/// Bounds the cost of matching arguments to fields.
const MAX_FIELDS: usize = 1000;

/// The keywords of `Field(...)`, of `field(...)` or of a class. A later one replaces an earlier one.
#[derive(Clone, Default)]
pub struct Options(pub Vec<Keyword>);

impl Options {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known.as_str() == name).map(|(_, value)| value)
    }

    pub fn given(&self, name: &str) -> Option<&Value> {
        self.get(name).filter(|value| !value.is_none())
    }

    pub fn text(&self, name: &str) -> Option<&Rc<Str>> {
        self.get(name).and_then(|value| if let Value::Str(_, text) = value { Some(text) } else { None })
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).and_then(Value::as_small_int).map(|number| number != 0)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.0.retain(|(known, _)| known.as_str() != name);
        self.0.push((Str::new(name), value));
    }

    pub fn extend(&mut self, more: &[Keyword]) {
        more.iter().for_each(|(name, value)| self.set(name, value.clone()));
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.0.iter().map(|(_, value)| value.clone())
    }
}

#[derive(Clone)]
pub struct Field {
    pub name: Rc<Str>,
    pub ty: Value,
    pub options: Options,
}

impl Field {
    pub fn has_default(&self) -> bool {
        self.options.get("default").is_some() || self.options.given("default_factory").is_some()
    }

    /// Unseen.
    pub fn default(&self, vm: &mut Vm) -> Res<Option<Value>> {
        match self.options.given("default_factory") {
            Some(factory) => vm.call_unseen(factory, Args::default()).map(Some),
            None => Ok(self.options.get("default").cloned()),
        }
    }

    /// Its name in data that comes in (`validation_alias`) or goes out (`serialization_alias`).
    pub fn alias(&self, direction: &str) -> &Rc<Str> {
        self.options.text(direction).or_else(|| self.options.text("alias")).unwrap_or(&self.name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Model,
    Dataclass,
    NamedTuple,
    TypedDict,
}

/// A class method that checks a field, or with no `fields`, a whole model.
#[derive(Clone)]
pub struct Check {
    pub method: Rc<Str>,
    pub fields: Vec<Rc<Str>>,
    pub before: bool,
}

/// A class's extension. Whoever made it looked at all that it holds, so the class's labels cover it.
pub struct Layout {
    pub style: Style,
    pub fields: Vec<Field>,
    pub config: Options,
    pub checks: Vec<Check>,
    charge: Charge,
}

impl Layout {
    /// What `class` has from its ancestors of the same style.
    pub fn inherited(vm: &mut Vm, class: &Rc<Class>, style: Style) -> Res<Layout> {
        let (fields, checks) = (Vec::new(), Vec::new());
        let mut layout = Layout { style, fields, config: Options::default(), checks, charge: Charge::default() };
        for ancestor in class.ancestors.iter().rev() {
            vm.open_shape(dyepack_taint::Label::CLEAN, &ancestor.shape);
            let own = ancestor.extension.borrow().clone().and_then(|extension| extension.downcast::<Layout>().ok());
            if let Some(own) = own.filter(|own| own.style == style) {
                own.fields.iter().try_for_each(|field| layout.add(vm, field.clone()))?;
                own.checks.iter().try_for_each(|check| layout.add_check(vm, check.clone()))?;
                layout.config.extend(&own.config.0);
            }
        }
        Ok(layout)
    }

    /// A field that is declared again keeps its place.
    pub fn add(&mut self, vm: &mut Vm, field: Field) -> Res<()> {
        vm.work(self.fields.len())?;
        match self.fields.iter_mut().find(|known| known.name.as_str() == field.name.as_str()) {
            Some(known) => *known = field,
            None => self.fields.push(field),
        }
        if self.fields.len() > MAX_FIELDS {
            raise!(TYPE_ERROR, "a class may have at most {MAX_FIELDS} fields");
        }
        Ok(())
    }

    pub fn add_check(&mut self, vm: &mut Vm, check: Check) -> Res<()> {
        vm.work(self.checks.len() + check.fields.len())?;
        match self.checks.iter_mut().find(|known| known.method.as_str() == check.method.as_str()) {
            Some(known) => *known = check,
            None => self.checks.push(check),
        }
        Ok(())
    }

    pub fn attach(self, class: &Class) -> Rc<Layout> {
        let options = self.fields.iter().map(|field| 2 + field.options.0.len());
        let entries: usize = options.chain(self.checks.iter().map(|check| 2 + check.fields.len())).sum();
        self.charge.set(entries * size_of::<Keyword>());
        let layout = Rc::new(self);
        class.extension.replace(Some(layout.clone()));
        layout
    }

    /// That of a class, or of an instance's class.
    pub fn of(vm: &mut Vm, value: &Value) -> Option<Rc<Layout>> {
        vm.look(value);
        let class = if let Value::Class(_, class) = value { class } else { value.class()? };
        class.lineage().find_map(|class| {
            vm.open_shape(value.label(), &class.shape);
            class.extension.borrow().clone()?.downcast().ok()
        })
    }

    /// As [`Layout::of`], for the receiver of a method.
    pub fn required(vm: &mut Vm, value: &Value, style: Style) -> Res<Rc<Layout>> {
        match (Layout::of(vm, value).filter(|layout| layout.style == style), style) {
            (Some(layout), _) => Ok(layout),
            (_, Style::Model) => raise!(TYPE_ERROR, "this needs a class that extends BaseModel, or an instance of one"),
            (_, Style::Dataclass) => raise!(TYPE_ERROR, "must be called with a dataclass type or instance"),
            _ => raise!(TYPE_ERROR, "this does not apply to a '{}' object", value.type_name()),
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.as_str() == name)
    }

    pub fn names(&self) -> Value {
        Value::tuple(self.fields.iter().map(|field| field.name.clone().into()).collect())
    }

    pub fn allows_extra(&self) -> bool {
        self.config.text("extra").is_some_and(|extra| extra.as_str() == "allow")
    }

    /// The names and values of an instance's fields, unseen.
    pub fn entries(&self, vm: &mut Vm, instance: &Value) -> Res<Vec<Keyword>> {
        vm.work(self.fields.len())?;
        let declared = self.fields.iter().filter(|field| !field.options.is_on("init_only"));
        let mut names: Vec<Rc<Str>> = declared.map(|field| field.name.clone()).collect();
        if let (true, Value::Instance(_, own)) = (self.allows_extra(), instance) {
            vm.open(instance);
            vm.work(own.fields.borrow().len() * self.fields.len())?;
            names.extend(own.fields.borrow().iter().filter_map(|entry| match &entry.key {
                Value::Str(_, name) if !name.starts_with(['<', '_']) && self.field(name).is_none() => {
                    Some(name.clone())
                }
                _ => None,
            }));
        }
        names
            .into_iter()
            .map(|name| vm.operation(|vm| vm.get_attribute(instance, &name)).map(|it| (name, it)))
            .collect()
    }

    /// `name=value` for each field that is shown.
    pub fn show(&self, vm: &mut Vm, instance: &Value, separator: &str) -> Res<String> {
        let mut out = String::new();
        for (name, value) in self.entries(vm, instance)? {
            if self.field(&name).and_then(|field| field.options.flag("repr")) != Some(false) {
                out.extend([if out.is_empty() { "" } else { separator }, &name, "="]);
                vm.write_repr(&mut out, &value)?;
            }
        }
        Ok(out)
    }

    /// A tuple of the fields that comparisons and hashes use.
    pub fn essence(&self, vm: &mut Vm, instance: &Value) -> Res {
        let mut entries = self.entries(vm, instance)?;
        if self.fields.iter().any(|field| field.options.get("compare").is_some()) {
            vm.work(entries.len() * entries.len())?;
            entries.retain(|(name, _)| self.field(name).and_then(|field| field.options.flag("compare")) != Some(false));
        }
        Ok(Value::tuple(entries.into_iter().map(|(_, value)| value).collect()))
    }

    /// Matches a call's arguments, unseen, to `fields` as Python would to parameters. `None` asks for the default.
    pub fn bind(vm: &mut Vm, callee: &str, fields: &[&Field], args: Args) -> Res<Vec<Option<Value>>> {
        vm.work(fields.len() * (1 + args.keywords.len()))?;
        let mut given = args.values.iter().cloned();
        let by_position = |field: &&Field| if field.options.is_on("kw_only") { None } else { given.next() };
        let mut values: Vec<Option<Value>> = fields.iter().map(by_position).collect();
        for (name, value) in args.keywords {
            let name = name.as_str();
            match fields.iter().zip(&mut values).find(|(field, _)| field.name.as_str() == name) {
                Some((_, place @ None)) => *place = Some(value.clone()),
                Some(_) => raise!(TYPE_ERROR, "{callee}() got multiple values for argument '{name}'"),
                None => raise!(TYPE_ERROR, "{callee}() got an unexpected keyword argument '{name}'"),
            }
        }
        if given.next().is_some() {
            let positional = || fields.iter().filter(|field| !field.options.is_on("kw_only"));
            let (least, most) = (1 + positional().filter(|it| !it.has_default()).count(), 1 + positional().count());
            let range = if least == most { most.to_string() } else { format!("from {least} to {most}") };
            let (plural, count) = (if most == 1 { "" } else { "s" }, args.values.len() + 1);
            raise!(TYPE_ERROR, "{callee}() takes {range} positional argument{plural} but {count} were given");
        }
        for (keyword_only, kind) in [(false, "positional"), (true, "keyword-only")] {
            let absent = fields.iter().zip(&values).filter(|(field, value)| {
                value.is_none() && !field.has_default() && field.options.is_on("kw_only") == keyword_only
            });
            let names: Vec<String> = absent.map(|(field, _)| format!("'{}'", field.name.as_str())).collect();
            let listed = match names.as_slice() {
                [] => continue,
                [only] => format!(": {only}"),
                [first, second] => format!("s: {first} and {second}"),
                [most @ .., last] => format!("s: {}, and {last}", most.join(", ")),
            };
            raise!(TYPE_ERROR, "{callee}() missing {} required {kind} argument{listed}", names.len());
        }
        Ok(values)
    }
}

/// The fields that a class's own body declares, each with the value that it was given there as its `default`.
pub fn declared(vm: &mut Vm, class: &Class) -> Res<Vec<Field>> {
    vm.work(class.annotations.len())?;
    let is_class_variable = |ty: &Value| match ty {
        Value::Type(_, ty) => ty.is(&typing::CLASS_VAR),
        Value::Str(_, text) => text.trim_start_matches("typing.").starts_with("ClassVar"),
        _ => ty.downcast::<Alias>().is_some_and(|alias| alias.is(&typing::CLASS_VAR)),
    };
    let attributes = class.attributes.borrow();
    let field = |(name, ty): &(Rc<Str>, Value)| {
        let default = attributes.get_text(name).map(|value| (Str::new("default"), value.clone()));
        Ok(Field { name: name.clone(), ty: typing::unquote(vm, ty)?, options: Options(default.into_iter().collect()) })
    };
    class.annotations.iter().filter(|(_, ty)| !is_class_variable(ty)).map(field).collect()
}

/// For a hook, or inside `Vm::changing`.
pub fn set_on_class(class: &Class, name: &str, value: Option<Value>) {
    let mut attributes = class.attributes.borrow_mut();
    match value {
        Some(value) => attributes.set_name(&Str::new(name), value),
        None => drop(attributes.find_text(name).and_then(|slot| attributes.remove(slot))),
    }
}
