//! `TypeAdapter`: what a model does, for any type.

use super::model::{describe_as_json, validate_json};
use crate::error::{Res, raise};
use crate::library::schema;
use crate::value::{Args, Behaviour, Native, Type, Value};
use crate::vm::Vm;

pub static TYPE_ADAPTER: Type = Type {
    new: Some(Native::computes("TypeAdapter", "type", |vm, args| Ok(vm.object(Adapter(args[0].clone()))))),
    methods: &[
        Native::selects("validate_python", "self object", |vm, args| {
            adapted(vm, args).and_then(|ty| schema::validate(vm, &ty, &args[1]))
        }),
        Native::computes("validate_json", "self data", |vm, args| {
            adapted(vm, args).and_then(|ty| validate_json(vm, &ty, &args[1]))
        }),
        Native::computes("json_schema", "self", |vm, args| adapted(vm, args).and_then(|ty| describe_as_json(vm, &ty))),
    ],
    ..Type::named("TypeAdapter")
};

struct Adapter(Value);

fn adapted(vm: &mut Vm, args: Args) -> Res {
    vm.look_deep(&args[0])?;
    match args[0].downcast() {
        Some(Adapter(ty)) => Ok(ty.clone()),
        None => raise!(TYPE_ERROR, "this method does not apply to a '{}' object", args[0].type_name()),
    }
}

impl Behaviour for Adapter {
    fn ty(&self) -> &'static Type {
        &TYPE_ADAPTER
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.push(self.0.clone());
    }
}
