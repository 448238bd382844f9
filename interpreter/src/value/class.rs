//! The plan's own classes, and their instances.

use super::memory::{OVERHEAD, dispose};
use super::{Charge, Shape, Str, Table, Type, Value};
use dyepack_taint::Label;
use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub struct Class {
    pub name: Rc<Str>,
    /// The plan's classes above this one, in the order in which attributes are sought.
    pub ancestors: Vec<Rc<Class>>,
    /// The library's types that it extends, which are sought after those.
    pub library_bases: Vec<&'static Type>,
    pub shape: Shape,
    pub attributes: RefCell<Table>,
    /// The annotated names in its own body, with their types.
    pub annotations: Vec<(Rc<Str>, Value)>,
    /// What a library base or a decorator made of it: a model's fields, say.
    pub extension: RefCell<Option<Rc<dyn Any>>>,
    pub _charge: Charge,
}

impl Class {
    /// This class, then its ancestors.
    pub fn lineage(self: &Rc<Class>) -> impl DoubleEndedIterator<Item = &Rc<Class>> {
        std::iter::once(self).chain(&self.ancestors)
    }

    pub fn extends(&self, base: &'static Type) -> bool {
        self.library_bases.iter().any(|own| own.extends(base))
    }

    /// The nearest extension of type `T` in the lineage.
    pub fn extension<T: Any>(self: &Rc<Class>) -> Option<Rc<T>> {
        self.lineage().find_map(|class| class.extension.borrow().clone()?.downcast().ok())
    }
}

impl Drop for Class {
    fn drop(&mut self) {
        dispose((std::mem::take(&mut self.ancestors), std::mem::take(&mut self.annotations), self.extension.take()));
    }
}

/// An instance of one of the plan's classes, or an exception.
pub struct Instance {
    /// A `Class` or a `Type`.
    pub class: Value,
    pub shape: Shape,
    pub fields: RefCell<Table>,
    /// The string or integer that a member of a `str` or `int` enum also is. Its label must be in `shape`.
    pub primitive: OnceCell<Value>,
    _charge: Charge,
}

impl Instance {
    pub fn new(class: Value, shape: Label) -> Instance {
        let _charge = Charge::new(2 * OVERHEAD);
        Instance { class, shape: Shape::new(shape), fields: RefCell::default(), primitive: OnceCell::new(), _charge }
    }
}
