//! What a type asks of a value.

use crate::error::{Res, raise};
use crate::library::datetime::{DATE, DATETIME, TIME, TIMEDELTA};
use crate::library::decimal::DECIMAL;
use crate::library::typing::{self, Alias, NewType, protocols};
use crate::library::{OBJECT, dict, enums, kinds, list, numbers, set, text, tuple};
use crate::value::{Type, Value};
use crate::vm::Vm;

pub static EMAIL: Type = Type::named("EmailStr");
pub static NAIVE_DATETIME: Type = Type::named("NaiveDatetime");
pub static AWARE_DATETIME: Type = Type::named("AwareDatetime");

/// Stands for an argument that a type was not given.
pub const ANYTHING: &Value = &Value::UNBOUND;

#[derive(Clone, Copy)]
pub enum Scalar {
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    Email,
    /// With whether it must have a time zone, or must not.
    Datetime(Option<bool>),
    Date,
    Time,
    Duration,
    Decimal,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    List,
    Tuple,
    Set,
    FrozenSet,
}

pub enum Kind<'a> {
    Any,
    Scalar(Scalar),
    Many(Holder, &'a Value),
    /// A tuple with a type for each place.
    Places(&'a [Value]),
    Dict(&'a Value, &'a Value),
    Union(&'a [Value]),
    Literal(&'a [Value]),
    Annotated(&'a Value, &'a [Value]),
    Enum(&'a Value),
    /// A class with a layout.
    Record(Value),
    /// Any other type or class, whose instances pass as they are.
    Opaque(&'a Value),
}

impl<'a> Kind<'a> {
    /// `owners` are the classes whose fields are being read, the innermost last: quoted names may refer to them.
    pub fn of(vm: &mut Vm, ty: &'a Value, owners: &[Value]) -> Res<Kind<'a>> {
        vm.look(ty);
        if let Some(NewType(inner)) = ty.downcast() {
            return vm.nested(|vm| Kind::of(vm, inner, owners));
        }
        let (origin, args) = ty.downcast::<Alias>().map_or((ty, &[][..]), |alias| (&alias.origin, &alias.args));
        Ok(match origin {
            Value::Unbound(_) => Kind::Any,
            Value::None(_) => Kind::Scalar(Scalar::None),
            Value::Type(_, form) if form.is(&typing::SELF) => owners.last().cloned().map_or(Kind::Any, Kind::Record),
            Value::Type(_, form)
                if [&typing::FINAL, &typing::REQUIRED, &typing::NOT_REQUIRED].iter().any(|it| it.is(form)) =>
            {
                vm.nested(|vm| Kind::of(vm, args.first().unwrap_or(ANYTHING), owners))?
            }
            Value::Type(_, library) => Kind::of_library(library, args).unwrap_or(Kind::Opaque(origin)),
            Value::Class(_, class) if class.extends(&enums::ENUM) => Kind::Enum(origin),
            Value::Class(..) if super::Layout::of(vm, origin).is_some() => Kind::Record(origin.clone()),
            Value::Class(..) => Kind::Opaque(origin),
            Value::Str(_, name) => match named(name, owners) {
                Some(class) => Kind::Record(class),
                None => raise!(
                    TYPE_ERROR,
                    "the type '{}' is not known here: define it before the class that uses it, and drop the quotes",
                    name.as_str()
                ),
            },
            _ if origin.is_instance_of(&typing::TYPE_VAR) => Kind::Any,
            _ => raise!(TYPE_ERROR, "expected a type, such as str or a BaseModel, not a '{}' object", ty.type_name()),
        })
    }

    fn of_library(ty: &'static Type, args: &'a [Value]) -> Option<Kind<'a>> {
        let scalars = [
            (&text::STR, Scalar::Str),
            (&numbers::INT, Scalar::Int),
            (&numbers::FLOAT, Scalar::Float),
            (&numbers::BOOL, Scalar::Bool),
            (&kinds::NONE, Scalar::None),
            (&text::BYTES, Scalar::Bytes),
            (&DATETIME, Scalar::Datetime(None)),
            (&DATE, Scalar::Date),
            (&TIME, Scalar::Time),
            (&TIMEDELTA, Scalar::Duration),
            (&DECIMAL, Scalar::Decimal),
            (&EMAIL, Scalar::Email),
            (&NAIVE_DATETIME, Scalar::Datetime(Some(false))),
            (&AWARE_DATETIME, Scalar::Datetime(Some(true))),
        ];
        if let Some((_, scalar)) = scalars.iter().find(|(known, _)| known.is(ty)) {
            return Some(Kind::Scalar(*scalar));
        }
        let is = |types: &[&Type]| types.iter().any(|known| known.is(ty));
        let (first, rest) = args.split_first().unwrap_or((ANYTHING, &[]));
        Some(match ty {
            _ if is(&[&typing::ANY, &OBJECT]) => Kind::Any,
            _ if is(&[&list::LIST, &protocols::SEQUENCE, &protocols::MUTABLE_SEQUENCE, &protocols::ITERABLE]) => {
                Kind::Many(Holder::List, first)
            }
            _ if is(&[&set::SET, &protocols::MUTABLE_SET]) => Kind::Many(Holder::Set, first),
            _ if is(&[&set::FROZEN_SET, &protocols::SET]) => Kind::Many(Holder::FrozenSet, first),
            _ if is(&[&tuple::TUPLE]) && args.last().is_none_or(kinds::is_ellipsis) => Kind::Many(Holder::Tuple, first),
            _ if is(&[&tuple::TUPLE]) => Kind::Places(args),
            _ if is(&[&dict::DICT, &protocols::MAPPING, &protocols::MUTABLE_MAPPING]) => {
                Kind::Dict(first, rest.first().unwrap_or(ANYTHING))
            }
            _ if is(&[&typing::UNION]) => Kind::Union(args),
            _ if is(&[&typing::LITERAL]) => Kind::Literal(args),
            _ if is(&[&typing::ANNOTATED]) => Kind::Annotated(first, rest),
            _ => return None,
        })
    }
}

fn named(name: &str, owners: &[Value]) -> Option<Value> {
    owners.iter().rev().find_map(|owner| match owner {
        Value::Class(label, class) => {
            class.lineage().find(|class| class.name.as_str() == name).map(|class| Value::Class(*label, class.clone()))
        }
        _ => None,
    })
}

pub fn is_none_type(ty: &Value) -> bool {
    matches!(ty, Value::Type(_, ty) if ty.is(&kinds::NONE))
}

/// How errors name a type.
pub fn title(vm: &mut Vm, ty: &Value) -> Res<String> {
    let mut titles = |types: &[Value]| -> Res<String> {
        let mut out = String::new();
        for ty in types {
            let title = vm.nested(|vm| title(vm, ty))?;
            vm.grow(out.len(), title.len())?;
            out.extend([if out.is_empty() { "" } else { "," }, &title]);
        }
        Ok(out)
    };
    Ok(match (ty, ty.downcast::<Alias>()) {
        (Value::Class(_, class), _) => class.name.as_str().into(),
        (Value::Type(_, ty), _) => ty.name.to_lowercase(),
        (_, Some(alias)) => format!("{}[{}]", titles(std::slice::from_ref(&alias.origin))?, titles(&alias.args)?),
        _ => typing::type_repr(vm, ty)?,
    })
}
