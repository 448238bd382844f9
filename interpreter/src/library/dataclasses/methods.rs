//! The methods that `dataclass` adds to a class.

use super::FROZEN_INSTANCE_ERROR;
use crate::error::{Res, raise};
use crate::library::schema::layout::{Field, Layout, Style};
use crate::library::{kinds, schema};
use crate::ops::CompareOp;
use crate::value::{Args, Behaviour, Native, Type, Value};
use crate::vm::Vm;
use std::rc::Rc;

pub static METHODS: &[Native] = &[
    Native::measures("__repr__", "self", |vm, args| {
        let shown = Layout::required(vm, &args[0], Style::Dataclass)?.show(vm, &args[0], ", ")?;
        Ok(format!("{}({shown})", args[0].type_name()).into())
    }),
    Native::measures("__eq__", "self other", |vm, args| compare(vm, args, CompareOp::Equal)),
    Native::measures("__lt__", "self other", |vm, args| compare(vm, args, CompareOp::Less)),
    Native::measures("__le__", "self other", |vm, args| compare(vm, args, CompareOp::LessOrEqual)),
    Native::measures("__gt__", "self other", |vm, args| compare(vm, args, CompareOp::Greater)),
    Native::measures("__ge__", "self other", |vm, args| compare(vm, args, CompareOp::GreaterOrEqual)),
    schema::HASH,
    Native::selects("__setattr__", "self name =value", |vm, args| refuse(vm, args, "assign to")),
    Native::selects("__delattr__", "self name", |vm, args| refuse(vm, args, "delete")),
];

fn compare(vm: &mut Vm, args: Args, op: CompareOp) -> Res {
    if !args[0].type_of().is(&args[1].type_of()) {
        return kinds::not_implemented(vm);
    }
    let layout = Layout::required(vm, &args[0], Style::Dataclass)?;
    let (ours, theirs) = (layout.essence(vm, &args[0])?, layout.essence(vm, &args[1])?);
    vm.compare(op, &ours, &theirs).map(Value::from)
}

fn refuse(vm: &mut Vm, args: Args, verb: &str) -> Res {
    Err(FROZEN_INSTANCE_ERROR.error(format!("cannot {verb} field '{}'", vm.text(&args[1])?.as_str())))
}

/// It has its own class's layout, so that `super().__init__` takes the parent's fields.
struct Initializer {
    name: String,
    layout: Rc<Layout>,
}

pub fn initializer(vm: &mut Vm, class: &str, layout: Rc<Layout>) -> Value {
    vm.object(Initializer { name: format!("{class}.__init__"), layout })
}

impl Behaviour for Initializer {
    fn ty(&self) -> &'static Type {
        &kinds::FUNCTION
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn binds(&self) -> bool {
        true
    }

    fn call(&self, vm: &mut Vm, _: &Value, args: Args) -> Res<Option<Value>> {
        let Some(this) = args.optional(0) else { raise!(TYPE_ERROR, "{}() needs an instance", self.name) };
        let takes_argument = |field: &Field| field.options.flag("init") != Some(false);
        let parameters: Vec<&Field> = self.layout.fields.iter().filter(|field| takes_argument(field)).collect();
        let mut given = Layout::bind(vm, &self.name, &parameters, args.skip(1))?.into_iter();
        let (mut passed_on, is_frozen) = (Vec::new(), self.layout.config.is_on("frozen"));
        for field in &self.layout.fields {
            let value = match takes_argument(field).then(|| given.next()).flatten().flatten() {
                None => field.default(vm)?,
                given => given,
            };
            match value {
                None => {}
                Some(value) if field.options.is_on("init_only") => passed_on.push(value),
                value if is_frozen => vm.store_attribute(this, &field.name, value)?,
                value => vm.set_attribute(this, &field.name, value)?,
            }
        }
        vm.call_special_unseen(this, "__post_init__", &passed_on).map(|_| Some(Value::NONE))
    }
}
