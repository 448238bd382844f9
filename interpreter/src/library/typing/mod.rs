//! `typing`. Types are values that schemas read; nothing checks a plan against them.

mod alias;
pub mod protocols;
mod quoted;
mod typed_dict;

pub use alias::{Alias, annotated, as_base, classes_of, subscript, type_repr, union};
pub use quoted::unquote;

use super::{collections, dict, kinds, list, re, set, text, tuple};
use crate::error::Res;
use crate::ops::BinaryOp;
use crate::value::{Args, Behaviour, Module, Native, Type, Value};
use crate::vm::Vm;

pub static ANY: Type = Type::named("Any");
pub static UNION: Type = Type::named("Union");
pub static OPTIONAL: Type = Type::named("Optional");
pub static LITERAL: Type = Type::named("Literal");
pub static ANNOTATED: Type = Type::named("Annotated");
pub static CLASS_VAR: Type = Type::named("ClassVar");
pub static FINAL: Type = Type::named("Final");
pub static REQUIRED: Type = Type::named("Required");
pub static NOT_REQUIRED: Type = Type::named("NotRequired");
pub static SELF: Type = Type::named("Self");
static NO_RETURN: Type = Type::named("NoReturn");
static NEVER: Type = Type::named("Never");
static TYPE_ALIAS: Type = Type::named("TypeAlias");
static TYPE_GUARD: Type = Type::named("TypeGuard");
/// Names that only annotations use.
static ANY_STR: Type = Type::named("AnyStr");
static LITERAL_STRING: Type = Type::named("LiteralString");
static GENERIC: Type = Type { extensible: true, ..Type::named("Generic") };
static PROTOCOL: Type = Type { base: Some(&GENERIC), extensible: true, ..Type::named("Protocol") };

pub static TYPE_VAR: Type = Type {
    new: Some(Native::computes("TypeVar", "name * bound? covariant? contravariant?", |vm, args| {
        let name = vm.text(&args[0])?.clone();
        Ok(vm.object(TypeVar(name)))
    })),
    ..Type::named("TypeVar")
};

macro_rules! bare_aliases {
    ($($name:literal $origin:expr,)*) => {
        &[
            ("TYPE_CHECKING", |_| Ok(false.into())),
            ("Text", |_| Ok((&text::STR).into())),
            $(($name, |vm| Ok(alias::bare(vm, $name, &$origin))),)*
        ]
    };
}

pub static MODULE: Module = Module {
    name: "typing",
    functions: &[
        Native::selects("cast", "=typ =val", |_, args| Ok(args[1].clone())),
        Native::selects("final", "=f", unchanged),
        Native::selects("overload", "=func", unchanged),
        Native::selects("NewType", "name tp", |vm, args| Ok(vm.object(NewType(args[1].clone())))),
        Native::computes("get_args", "tp", |_, args| {
            Ok(Value::tuple(args[0].downcast::<Alias>().map(|alias| alias.args.clone()).unwrap_or_default()))
        }),
        Native::computes("get_origin", "tp", |_, args| {
            Ok(args[0].downcast::<Alias>().map(|alias| alias.origin.clone()).into())
        }),
    ],
    types: &[
        &ANY,
        &UNION,
        &OPTIONAL,
        &LITERAL,
        &ANNOTATED,
        &CLASS_VAR,
        &FINAL,
        &REQUIRED,
        &NOT_REQUIRED,
        &SELF,
        &NO_RETURN,
        &NEVER,
        &TYPE_ALIAS,
        &TYPE_GUARD,
        &ANY_STR,
        &LITERAL_STRING,
        &GENERIC,
        &PROTOCOL,
        &TYPE_VAR,
        &collections::NAMED_TUPLE,
        &typed_dict::TYPED_DICT,
    ],
    constants: bare_aliases! {
        "List" list::LIST,
        "Dict" dict::DICT,
        "Set" set::SET,
        "FrozenSet" set::FROZEN_SET,
        "Tuple" tuple::TUPLE,
        "Type" kinds::TYPE,
        "Deque" collections::DEQUE,
        "DefaultDict" collections::DEFAULT_DICT,
        "OrderedDict" collections::ORDERED_DICT,
        "Counter" collections::COUNTER,
        "KeysView" dict::KEYS,
        "ValuesView" dict::VALUES,
        "ItemsView" dict::ITEMS,
        "Pattern" re::PATTERN,
        "Match" re::MATCH,
        "Callable" protocols::CALLABLE,
        "Hashable" protocols::HASHABLE,
        "Sized" protocols::SIZED,
        "Container" protocols::CONTAINER,
        "Iterable" protocols::ITERABLE,
        "Iterator" protocols::ITERATOR,
        "Generator" protocols::GENERATOR,
        "Collection" protocols::COLLECTION,
        "Sequence" protocols::SEQUENCE,
        "MutableSequence" protocols::MUTABLE_SEQUENCE,
        "Mapping" protocols::MAPPING,
        "MutableMapping" protocols::MUTABLE_MAPPING,
        "AbstractSet" protocols::SET,
        "MutableSet" protocols::MUTABLE_SET,
    },
};

fn unchanged(_: &mut Vm, args: Args) -> Res {
    Ok(args[0].clone())
}

struct TypeVar(std::rc::Rc<crate::value::Str>);

impl Behaviour for TypeVar {
    fn ty(&self) -> &'static Type {
        &TYPE_VAR
    }

    fn repr(&self, _: &mut Vm) -> Res<String> {
        Ok(format!("~{}", self.0.as_str()))
    }
}

static NEW_TYPE: Type = Type::named("NewType");

/// With the type that it stands for.
pub struct NewType(pub Value);

impl Behaviour for NewType {
    fn ty(&self) -> &'static Type {
        &NEW_TYPE
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.push(self.0.clone());
    }

    fn binary(&self, vm: &mut Vm, op: BinaryOp, _: &Value, other: &Value, _: bool) -> Res<Option<Value>> {
        if op == BinaryOp::Or { union(vm, &self.0, other) } else { Ok(None) }
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, vm: &mut Vm, _: &Value, args: Args) -> Res<Option<Value>> {
        static IDENTITY: Native = Native::selects("NewType", "=x", unchanged);
        vm.call_unseen(&(&IDENTITY).into(), args).map(Some)
    }
}
