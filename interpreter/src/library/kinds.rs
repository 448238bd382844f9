//! The types of the language's own machinery.

use crate::error::{Res, raise};
use crate::ops::{CompareOp, Descriptor};
use crate::value::{Behaviour, Native, Type, Value, keyed_hash};
use crate::vm::Vm;

pub static NONE: Type = Type::named("NoneType");
pub static FUNCTION: Type = Type::named("function");
pub static BUILTIN_FUNCTION: Type = Type::named("builtin_function_or_method");
pub static METHOD: Type = Type::named("method");
pub static MODULE: Type = Type::named("module");
pub static ITERATOR: Type = Type::named("iterator");
pub static ELLIPSIS: Type = Type::named("ellipsis");
pub static NOT_IMPLEMENTED: Type = Type::named("NotImplementedType");

pub static TYPE: Type =
    Type { new: Some(Native::measures("type", "object", |_, args| Ok(args[0].type_of()))), ..Type::named("type") };

pub static OBJECT: Type = Type {
    extensible: true,
    methods: &[
        Native::selects("__init__", "self =* =**", |_, args| match (args.values, args.keywords) {
            ([_], []) => Ok(Value::NONE),
            _ => raise!(TYPE_ERROR, "{}() takes no arguments", args[0].type_name()),
        }),
        Native::selects("__setattr__", "self name =value", |vm, args| {
            let name = super::builtins::attribute_name(vm, &args[1])?;
            vm.store_attribute(&args[0], name, Some(args[2].clone())).map(|()| Value::NONE)
        }),
    ],
    ..Type::named("object")
};

/// The only value of its type, and how it is printed.
pub struct Singleton(pub &'static Type, pub &'static str);

impl Behaviour for Singleton {
    fn ty(&self) -> &'static Type {
        self.0
    }

    fn repr(&self, _: &mut Vm) -> Res<String> {
        Ok(self.1.into())
    }

    fn compare(&self, _: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        Ok(op.by_equality(other.library_type().is(self.0)))
    }

    fn hash(&self, _: &mut Vm) -> Res<Option<u32>> {
        Ok(Some(keyed_hash(self.1)))
    }
}

pub fn not_implemented(vm: &mut Vm) -> Res {
    Ok(vm.object(Singleton(&NOT_IMPLEMENTED, "NotImplemented")))
}

pub fn ellipsis(vm: &mut Vm) -> Res {
    Ok(vm.object(Singleton(&ELLIPSIS, "Ellipsis")))
}

pub fn is_not_implemented(value: &Value) -> bool {
    value.library_type().is(&NOT_IMPLEMENTED)
}

pub fn is_ellipsis(value: &Value) -> bool {
    value.library_type().is(&ELLIPSIS)
}

pub static PROPERTY: Type = Type {
    new: Some(Native::computes("property", "fget? fset?", |vm, args| {
        let [get, set] = [0, 1].map(|position| args.optional(position).cloned().unwrap_or(Value::NONE));
        Ok(vm.object(Descriptor::Property { get, set }))
    })),
    methods: &[Native::computes("setter", "self fset", |vm, args| match args[0].downcast() {
        Some(Descriptor::Property { get, .. }) => {
            Ok(vm.object(Descriptor::Property { get: get.clone(), set: args[1].clone() }))
        }
        _ => raise!(TYPE_ERROR, "setter() needs a property"),
    })],
    ..Type::named("property")
};

pub static CLASS_METHOD: Type = Type {
    new: Some(Native::computes("classmethod", "function", |vm, args| {
        Ok(vm.object(Descriptor::ClassMethod(args[0].clone())))
    })),
    ..Type::named("classmethod")
};

pub static STATIC_METHOD: Type = Type {
    new: Some(Native::computes("staticmethod", "function", |vm, args| {
        Ok(vm.object(Descriptor::StaticMethod(args[0].clone())))
    })),
    ..Type::named("staticmethod")
};

impl Behaviour for Descriptor {
    fn ty(&self) -> &'static Type {
        match self {
            Descriptor::Property { .. } => &PROPERTY,
            Descriptor::ClassMethod(_) => &CLASS_METHOD,
            Descriptor::StaticMethod(_) => &STATIC_METHOD,
        }
    }

    fn children(&self, found: &mut Vec<Value>) {
        match self {
            Descriptor::Property { get, set } => found.extend([get.clone(), set.clone()]),
            Descriptor::ClassMethod(function) | Descriptor::StaticMethod(function) => found.push(function.clone()),
        }
    }
}
