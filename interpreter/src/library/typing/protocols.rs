//! `collections.abc`: names for annotations and for `isinstance`.

use crate::library::{collections, dict, list, range, set, text, tuple};
use crate::value::{Module, Native, Type, Value};
use crate::vm::Vm;

/// Only those that lend no methods to their subclasses can be extended.
const fn interface(name: &'static str) -> Type {
    Type { extensible: true, ..Type::named(name) }
}

pub static CALLABLE: Type = interface("Callable");
pub static HASHABLE: Type = interface("Hashable");
pub static SIZED: Type = interface("Sized");
pub static CONTAINER: Type = interface("Container");
pub static ITERABLE: Type = interface("Iterable");
pub static COLLECTION: Type = interface("Collection");
pub static ITERATOR: Type =
    Type { methods: &[Native::selects("__iter__", "self", super::unchanged)], ..interface("Iterator") };
pub static GENERATOR: Type = Type::named("Generator");
pub static SEQUENCE: Type = Type::named("Sequence");
pub static MUTABLE_SEQUENCE: Type = Type::named("MutableSequence");
pub static MAPPING: Type = Type::named("Mapping");
pub static MUTABLE_MAPPING: Type = Type::named("MutableMapping");
pub static SET: Type = Type::named("Set");
pub static MUTABLE_SET: Type = Type::named("MutableSet");

pub static MODULE: Module = Module {
    types: &[
        &CALLABLE,
        &HASHABLE,
        &SIZED,
        &CONTAINER,
        &ITERABLE,
        &COLLECTION,
        &ITERATOR,
        &GENERATOR,
        &SEQUENCE,
        &MUTABLE_SEQUENCE,
        &MAPPING,
        &MUTABLE_MAPPING,
        &SET,
        &MUTABLE_SET,
    ],
    ..Module::named("collections.abc")
};

pub fn is_abstract(ty: &Type) -> bool {
    MODULE.types.iter().any(|own| own.is(ty))
}

/// Whether `ty` is one of this module's, and `value` does what it describes.
pub fn describes(vm: &mut Vm, ty: &'static Type, value: &Value) -> bool {
    if !is_abstract(ty) {
        return false;
    }
    let is_any = |types: &[&'static Type]| types.iter().any(|ty| value.is_instance_of(ty));
    let mutable_sequence = is_any(&[&list::LIST, &collections::DEQUE]);
    let sequence = mutable_sequence || is_any(&[&tuple::TUPLE, &text::STR, &text::BYTES, &range::RANGE]);
    let like_set = is_any(&[&set::SET, &set::FROZEN_SET, &dict::KEYS, &dict::ITEMS]);
    let collection = sequence || like_set || is_any(&[&dict::DICT, &dict::VALUES]);
    let iterator = matches!(value, Value::Iter(..));
    let mut has = |names: &[&str]| names.iter().all(|name| vm.special(value, name).is_some_and(|it| !it.is_none()));
    match ty.name {
        "Hashable" if value.class().is_some() => has(&["__hash__"]) || !has(&["__eq__"]),
        "Hashable" => !mutable_sequence && !is_any(&[&dict::DICT, &set::SET, &dict::KEYS, &dict::ITEMS]),
        "Sized" => collection || has(&["__len__"]),
        "Container" => collection || has(&["__contains__"]),
        "Iterable" => collection || iterator || has(&["__iter__"]),
        "Collection" => collection || has(&["__len__", "__iter__", "__contains__"]),
        "Iterator" => iterator || has(&["__iter__", "__next__"]),
        "Generator" => value.library_type().name == "generator",
        "Sequence" => sequence,
        "MutableSequence" => mutable_sequence,
        "Mapping" | "MutableMapping" => matches!(value, Value::Dict(..)),
        "Set" => like_set,
        "MutableSet" => is_any(&[&set::SET]),
        _ => vm.is_callable(value),
    }
}
