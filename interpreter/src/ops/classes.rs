//! Making the plan's classes, and instances of them.

use crate::error::{Res, raise};
use crate::library::exceptions::BASE_EXCEPTION;
use crate::library::{OBJECT, numbers, text, typing};
use crate::value::{Args, Charge, Class, Instance, Keyword, Shape, Str, Table, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use std::cell::RefCell;
use std::rc::Rc;

/// Bounds the cost of seeking an attribute.
const MAX_ANCESTORS: usize = 100;

/// What a `class` statement, or a function such as `namedtuple`, has gathered.
pub struct Blueprint<'a> {
    pub name: Rc<Str>,
    pub bases: &'a [Value],
    pub keywords: &'a [Keyword],
    pub attributes: Table,
    pub annotations: Vec<(Rc<Str>, Value)>,
}

impl Vm<'_> {
    pub fn make_class(&mut self, blueprint: Blueprint) -> Res {
        let (mut parents, mut library_bases) = (Vec::new(), Vec::<&'static Type>::new());
        for base in blueprint.bases {
            self.look_deep(base)?;
            match typing::as_base(base) {
                Value::Class(_, class) => {
                    library_bases.extend(&class.library_bases);
                    parents.push(class);
                }
                Value::Type(_, ty) => library_bases.push(ty),
                other => raise!(TYPE_ERROR, "a class cannot extend a '{}' object", other.type_name()),
            }
        }
        let mut known = Vec::new();
        library_bases.retain(|base| !known.contains(&base.name) && (known.push(base.name), true).1);
        // `str` and `int` may be mixed into an enum, whose hook gives them their meaning.
        let has_hook = library_bases.iter().any(|base| base.lineage().any(|ty| ty.on_subclass.is_some()));
        let is_mixin = |base: &Type| has_hook && (base.is(&text::STR) || base.is(&numbers::INT));
        if let Some(base) = library_bases.iter().find(|base| !base.extensible && !is_mixin(base)) {
            raise!(TYPE_ERROR, "a plan's class cannot extend '{}': keep one in an attribute instead", base.name);
        }
        let hooks: Vec<_> =
            library_bases.iter().filter_map(|base| base.lineage().find_map(|ty| ty.on_subclass)).collect();
        if !hooks.is_empty() {
            // A hook reads the whole body.
            blueprint.attributes.iter().try_for_each(|attribute| self.look_deep(&attribute.value))?;
            blueprint.keywords.iter().try_for_each(|(_, value)| self.look_deep(value))?;
        }
        blueprint.annotations.iter().try_for_each(|(_, annotation)| self.look_deep(annotation))?;
        let context = self.fresh_label();
        let class = Rc::new(Class {
            name: blueprint.name,
            ancestors: linearize(&parents)?,
            library_bases,
            // Data may have spelt its names.
            shape: Shape::new(self.monitor.labels.computed(context)),
            attributes: RefCell::new(blueprint.attributes),
            annotations: blueprint.annotations,
            extension: RefCell::default(),
            _charge: Charge::new(1024),
        });
        hooks.first().map_or(Ok(()), |hook| hook(self, &class, blueprint.keywords))?;
        let class = Value::Class(Label::CLEAN, class);
        // A hook may have given it instances of itself.
        self.monitor.changed.note_store(&class, &class);
        Ok(class)
    }

    /// An instance with no fields yet. Fill it through [`Vm::store_attribute`].
    pub fn instance(&mut self, class: &Value) -> Value {
        self.look(class);
        let instance = Instance::new(class.clone().with_label(Label::CLEAN), self.fresh_label());
        Value::Instance(self.monitor.labels.steered(class.label()), Rc::new(instance))
    }

    /// Calls a class, or an extensible type, in the usual way: makes an instance and runs its `__init__`.
    pub fn instantiate(&mut self, class: &Value, args: Args) -> Res {
        let instance = self.instance(class);
        if instance.is_instance_of(&BASE_EXCEPTION) {
            self.store_attribute(&instance, &Str::new("args"), Some(Value::tuple(args.values.to_vec())))?;
        }
        let init = self.special(&instance, "__init__").or_else(|| OBJECT.method("__init__").map(Value::from));
        if let Some(init) = init {
            self.call_with_first(&init, &instance, args)?;
        }
        Ok(instance)
    }
}

/// The C3 order of the ancestors of a class with these parents.
fn linearize(parents: &[Rc<Class>]) -> Res<Vec<Rc<Class>>> {
    if parents.len() + parents.iter().map(|parent| parent.ancestors.len()).sum::<usize>() > MAX_ANCESTORS {
        raise!(TYPE_ERROR, "a class may have at most {MAX_ANCESTORS} ancestors");
    }
    // Each is reversed, so that its head is its last.
    let mut lines: Vec<Vec<&Rc<Class>>> = parents.iter().map(|parent| parent.lineage().rev().collect()).collect();
    lines.push(parents.iter().rev().collect());
    let mut order = Vec::new();
    while lines.iter().any(|line| !line.is_empty()) {
        let waits = |head| lines.iter().any(|line| line.iter().rev().skip(1).any(|later| Rc::ptr_eq(later, head)));
        let Some(next) = lines.iter().filter_map(|line| line.last().copied()).find(|head| !waits(head)) else {
            raise!(TYPE_ERROR, "Cannot create a consistent method resolution order (MRO) for the bases");
        };
        lines.iter_mut().for_each(|line| _ = line.pop_if(|head| Rc::ptr_eq(head, next)));
        order.push(next.clone());
    }
    Ok(order)
}
