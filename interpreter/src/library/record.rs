//! The named tuples that library functions return.

use super::tuple::TUPLE;
use crate::error::{Res, raise};
use crate::ops::Descriptor;
use crate::value::{Args, Charge, Class, Native, Object, Shape, Str, Table, Tuple, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct Layout {
    /// As `repr` shows it.
    pub name: &'static str,
    /// Nine at most.
    pub fields: &'static [&'static str],
}

/// Each is made when first needed, just as it would have been at the session's start.
#[derive(Default)]
struct Classes(RefCell<BTreeMap<&'static str, Rc<Class>>>);

macro_rules! getters {
    ($($index:literal)*) => {
        [$(Native::computes("field", "self", |vm, args| vm.get_item(&args[0], &Value::from($index as i64)))),*]
    };
}

static GETTERS: [Native; 9] = getters!(0 1 2 3 4 5 6 7 8);
static REPR: Native = Native::computes("__repr__", "self", repr);

impl Layout {
    pub fn tuple(&'static self, vm: &mut Vm, items: Vec<Value>) -> Value {
        let class = vm.state::<Classes>().0.borrow_mut().entry(self.name).or_insert_with(|| self.class()).clone();
        Value::Tuple(Label::CLEAN, Rc::new(Tuple::new(items, Some(class))))
    }

    fn class(&'static self) -> Rc<Class> {
        let mut attributes = Table::default();
        attributes.set_name(&Str::new("__repr__"), (&REPR).into());
        for (field, getter) in self.fields.iter().zip(&GETTERS) {
            let property = Object::new(Label::CLEAN, Descriptor::Property { get: getter.into(), set: Value::NONE });
            attributes.set_name(&Str::new(*field), Value::Object(Label::CLEAN, Rc::new(property)));
        }
        Rc::new(Class {
            name: Str::new(self.name.rsplit('.').next().unwrap_or_default()),
            ancestors: Vec::new(),
            library_bases: vec![&TUPLE],
            shape: Shape::new(Label::CLEAN),
            attributes: RefCell::new(attributes),
            annotations: Vec::new(),
            extension: RefCell::new(Some(Rc::new(self))),
            _charge: Charge::default(),
        })
    }
}

fn repr(vm: &mut Vm, args: Args) -> Res {
    let (Value::Tuple(_, items), Some(layout)) = (&args[0], args[0].class().and_then(Class::extension::<&Layout>))
    else {
        raise!(TYPE_ERROR, "__repr__ does not apply to a '{}' object", args[0].type_name())
    };
    let shown = layout.fields.iter().zip(items.iter()).map(|(field, item)| Ok(format!("{field}={}", vm.repr(item)?)));
    Ok(format!("{}({})", layout.name, shown.collect::<Res<Vec<_>>>()?.join(", ")).into())
}
