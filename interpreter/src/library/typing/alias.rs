//! Types with arguments: `list[str]`, `int | None`, `Literal["a"]`.

use super::{ANNOTATED, GENERIC, LITERAL, MODULE, OPTIONAL, TYPE_VAR, UNION, protocols};
use crate::error::{Res, raise};
use crate::library::{dict, kinds, list, set, tuple};
use crate::ops::CompareOp;
use crate::value::{Args, Behaviour, Charge, Type, Value};
use crate::vm::Vm;

static ALIAS: Type = Type::named("GenericAlias");

pub struct Alias {
    /// A type or a class.
    pub origin: Value,
    pub args: Vec<Value>,
    /// Its name in `typing`, if it came from there.
    name: Option<&'static str>,
    _charge: Charge,
}

fn new(vm: &mut Vm, origin: Value, name: Option<&'static str>, args: Vec<Value>) -> Value {
    let _charge = Charge::new(args.len() * size_of::<Value>());
    vm.object(Alias { origin, args, name, _charge })
}

/// `List` and the like, with no arguments yet.
pub(super) fn bare(vm: &mut Vm, name: &'static str, origin: &'static Type) -> Value {
    new(vm, origin.into(), Some(name), Vec::new())
}

/// `Annotated[ty, note]`.
pub fn annotated(vm: &mut Vm, ty: Value, note: Value) -> Value {
    new(vm, (&ANNOTATED).into(), Some(ANNOTATED.name), vec![ty, note])
}

impl Alias {
    pub fn is(&self, origin: &Type) -> bool {
        matches!(self.origin, Value::Type(_, own) if own.is(origin))
    }
}

fn is_form(ty: &Type) -> bool {
    MODULE.types.iter().any(|form| form.is(ty))
}

fn arguments(vm: &mut Vm, key: &Value) -> Res<Vec<Value>> {
    if matches!(key, Value::Tuple(..)) { vm.collect(key) } else { Ok(vec![key.clone()]) }
}

/// `base[key]`, for a type or a class. All that `key` holds has been looked at.
pub fn subscript(vm: &mut Vm, base: &Value, key: &Value) -> Res {
    let mut args = arguments(vm, key)?;
    let containers = [&list::LIST, &dict::DICT, &tuple::TUPLE, &set::SET, &set::FROZEN_SET, &kinds::TYPE];
    let name = match base {
        Value::Type(_, ty) if ty.is(&OPTIONAL) || ty.is(&UNION) => {
            args.extend(ty.is(&OPTIONAL).then_some(Value::NONE));
            return flatten(vm, args, Some(UNION.name));
        }
        Value::Type(_, ty) if is_form(ty) => Some(ty.name),
        Value::Type(_, ty)
            if containers.iter().any(|container| ty.extends(container))
                || ty.is(&crate::library::collections::DEQUE)
                || ty.is(&crate::library::dataclasses::INIT_VAR)
                || protocols::is_abstract(ty) =>
        {
            None
        }
        Value::Class(_, class) if class.extends(&GENERIC) || class.extends(&tuple::TUPLE) => None,
        Value::Class(_, class) if class.library_bases.iter().any(|base| protocols::is_abstract(base)) => None,
        _ => raise!(TYPE_ERROR, "type '{}' is not subscriptable", type_repr(vm, base)?),
    };
    Ok(new(vm, base.clone(), name, args))
}

/// `a | b`, if both are types.
pub fn union(vm: &mut Vm, a: &Value, b: &Value) -> Res<Option<Value>> {
    let is_type = |value: &Value| {
        matches!(value, Value::Type(..) | Value::Class(..) | Value::None(_))
            || value.library_type().is(&ALIAS)
            || value.library_type().is(&TYPE_VAR)
    };
    if !is_type(a) || !is_type(b) || (a.is_none() && b.is_none()) {
        return Ok(None);
    }
    let from_typing = |value: &Value| value.downcast::<Alias>().is_some_and(|alias| alias.name.is_some());
    flatten(vm, vec![a.clone(), b.clone()], (from_typing(a) || from_typing(b)).then_some(UNION.name)).map(Some)
}

fn flatten(vm: &mut Vm, given: Vec<Value>, name: Option<&'static str>) -> Res {
    let mut members: Vec<Value> = Vec::new();
    for part in &given {
        vm.look_deep(part)?;
        let inner = part.downcast::<Alias>().filter(|alias| alias.is(&UNION));
        for member in inner.map_or(std::slice::from_ref(part), |alias| &alias.args) {
            let member = if member.is_none() { (&kinds::NONE).into() } else { member.clone() };
            if !holds(vm, &members, &member)? {
                members.push(member);
            }
        }
    }
    match members.as_slice() {
        [] => raise!(TYPE_ERROR, "Cannot take a Union of no types."),
        [only] => Ok(only.clone()),
        _ => Ok(new(vm, (&UNION).into(), name, members)),
    }
}

fn holds(vm: &mut Vm, members: &[Value], wanted: &Value) -> Res<bool> {
    vm.work(members.len())?;
    members.iter().try_fold(false, |found, member| Ok(found || vm.equal(member, wanted)?))
}

/// What a class extends when it names `base`: `Generic` for `Generic[T]`.
pub fn as_base(base: &Value) -> Value {
    base.downcast::<Alias>().map_or(base, |alias| &alias.origin).clone()
}

/// The classes that a union or a bare alias such as `List` stands for in `isinstance`.
pub fn classes_of(value: &Value) -> Option<Vec<Value>> {
    match value.downcast::<Alias>()? {
        alias if alias.is(&UNION) => Some(alias.args.clone()),
        alias => alias.args.is_empty().then(|| vec![alias.origin.clone()]),
    }
}

/// A type as it is written inside another.
pub fn type_repr(vm: &mut Vm, ty: &Value) -> Res<String> {
    vm.look(ty);
    Ok(match ty {
        Value::Type(_, ty) if is_form(ty) => format!("typing.{}", ty.name),
        Value::Type(_, ty) if protocols::is_abstract(ty) => format!("collections.abc.{}", ty.name),
        Value::Type(_, ty) => ty.name.into(),
        Value::Class(_, class) => format!("__main__.{}", class.name.as_str()),
        Value::List(..) => {
            let items = vm.collect_unseen(ty)?;
            format!("[{}]", vm.nested(|vm| joined(vm, &items, ", "))?)
        }
        _ if kinds::is_ellipsis(ty) => "...".into(),
        _ => vm.repr(ty)?,
    })
}

fn joined(vm: &mut Vm, types: &[Value], separator: &str) -> Res<String> {
    let mut out = String::new();
    for (index, ty) in types.iter().enumerate() {
        let is_none = separator == " | " && matches!(ty, Value::Type(_, ty) if ty.is(&kinds::NONE));
        let shown = if is_none { "None".into() } else { type_repr(vm, ty)? };
        vm.grow(out.len(), shown.len())?;
        out.extend([if index > 0 { separator } else { "" }, &shown]);
    }
    Ok(out)
}

impl Behaviour for Alias {
    fn ty(&self) -> &'static Type {
        &ALIAS
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        let is_none = |ty: &Value| matches!(ty, Value::Type(_, ty) if ty.is(&kinds::NONE));
        match (self.is(&UNION), self.name, self.args.as_slice()) {
            (true, None, members) => joined(vm, members, " | "),
            (true, _, [some, none] | [none, some]) if is_none(none) => {
                Ok(format!("typing.Optional[{}]", type_repr(vm, some)?))
            }
            (_, Some(name), []) => Ok(format!("typing.{name}")),
            (_, Some(name), args) => Ok(format!("typing.{name}[{}]", joined(vm, args, ", ")?)),
            (_, None, args) => Ok(format!("{}[{}]", type_repr(vm, &self.origin)?, joined(vm, args, ", ")?)),
        }
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.extend(self.args.iter().chain([&self.origin]).cloned());
    }

    fn compare(&self, vm: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        let Some(other) = other.downcast::<Alias>() else { return Ok(None) };
        let mut same = vm.equal(&self.origin, &other.origin)? && self.args.len() == other.args.len();
        let unordered = self.is(&UNION) || self.is(&LITERAL);
        for (ours, theirs) in self.args.iter().zip(&other.args) {
            vm.tick()?;
            same = same && if unordered { holds(vm, &other.args, ours)? } else { vm.equal(ours, theirs)? };
        }
        Ok(op.by_equality(same && (unordered || self.name == other.name)))
    }

    fn hash(&self, vm: &mut Vm) -> Res<Option<u32>> {
        vm.hash(&self.origin).map(Some)
    }

    fn attribute(&self, vm: &mut Vm, name: &str) -> Res<Option<Value>> {
        match name {
            "__name__" => vm.try_attribute(&self.origin, &crate::value::Str::new(name)),
            _ => Ok(None),
        }
    }

    /// An alias that already has arguments can have only type variables to fill, and those are not checked.
    fn item(&self, vm: &mut Vm, key: &Value) -> Res<Option<Value>> {
        vm.look_deep(key)?;
        let args = if self.args.is_empty() { arguments(vm, key)? } else { self.args.clone() };
        Ok(Some(new(vm, self.origin.clone(), self.name, args)))
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, vm: &mut Vm, _: &Value, args: Args) -> Res<Option<Value>> {
        if let Some(name) = self.name {
            raise!(TYPE_ERROR, "Type {name} cannot be instantiated");
        }
        vm.call_unseen(&self.origin, args).map(Some)
    }
}
