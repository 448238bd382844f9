//! Annotations that are text, such as `"list[Node]"`.

use super::{ANY, OPTIONAL, UNION, subscript};
use crate::error::Res;
use crate::library::{datetime, dict, kinds, list, numbers, set, text, tuple};
use crate::value::{Type, Value};
use crate::vm::Vm;

static GENERIC: [&Type; 6] = [&list::LIST, &dict::DICT, &set::SET, &tuple::TUPLE, &OPTIONAL, &UNION];
static SIMPLE: [&Type; 7] =
    [&text::STR, &numbers::INT, &numbers::FLOAT, &numbers::BOOL, &datetime::DATETIME, &datetime::DATE, &ANY];

/// The type that an annotation spells. Names of classes stay text, and so does all that is not understood.
pub fn unquote(vm: &mut Vm, annotation: &Value) -> Res {
    let Value::Str(_, text) = annotation else { return Ok(annotation.clone()) };
    let mut rest = text.as_str();
    let ty = union(vm, &mut rest)?.filter(|_| rest.trim().is_empty());
    Ok(ty.map_or_else(|| annotation.clone(), |ty| vm.computed(ty)))
}

fn take(rest: &mut &str, mark: &str) -> bool {
    rest.trim_start().strip_prefix(mark).map(|after| *rest = after).is_some()
}

fn parted_by(vm: &mut Vm, rest: &mut &str, mark: &str) -> Res<Option<Value>> {
    let mut parts = Vec::new();
    while parts.is_empty() || take(rest, mark) {
        vm.tick()?;
        let part = vm.nested(|vm| if mark == "|" { single(vm, rest) } else { union(vm, rest) })?;
        let Some(part) = part else { return Ok(None) };
        parts.push(part);
    }
    Ok(Some(Value::tuple(parts)))
}

fn union(vm: &mut Vm, rest: &mut &str) -> Res<Option<Value>> {
    parted_by(vm, rest, "|")?.map(|members| subscript(vm, &(&UNION).into(), &members)).transpose()
}

fn single(vm: &mut Vm, rest: &mut &str) -> Res<Option<Value>> {
    let start = rest.trim_start();
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_.'\"".contains(letter);
    let (name, after) = start.split_at(start.find(|letter| !is_in_name(letter)).unwrap_or(start.len()));
    let name = name.trim_matches(['\'', '"']).trim_start_matches("typing.");
    *rest = after;
    let capitalized = |ty: &Type| ty.name.eq_ignore_ascii_case(name);
    let generic = GENERIC.iter().find(|ty| capitalized(ty)).map(|ty| Value::from(*ty));
    if take(rest, "[") {
        let arguments = parted_by(vm, rest, ",")?.filter(|_| take(rest, "]"));
        return generic.zip(arguments).map(|(base, arguments)| subscript(vm, &base, &arguments)).transpose();
    }
    Ok(match name {
        "" => None,
        "None" => Some(Value::NONE),
        "..." => Some(kinds::ellipsis(vm)?),
        _ => Some(
            SIMPLE.iter().chain(&GENERIC).find(|ty| ty.name == name).map_or_else(|| name.into(), |ty| (*ty).into()),
        ),
    })
}
