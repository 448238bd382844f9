//! The builtins that work on any value.

use super::exceptions::ATTRIBUTE_ERROR;
use super::typing::protocols;
use super::{dict, iteration, kinds, list, quick, range, set, tuple, typing};
use crate::Limit;
use crate::error::{Res, raise};
use crate::ops::{BinaryOp, CompareOp, SLICE, SUPER};
use crate::value::{Args, Module, Native, Str, Value};
use crate::vm::{RunOn, Vm};
use dyepack_taint::Label;
use std::hash::{DefaultHasher, Hash, Hasher};

pub static BUILTINS: Module = Module {
    name: "builtins",
    functions: &[
        Native::selects("print", "=* sep? end? file? flush?", |vm, args| match args.given_keyword("file") {
            Some(file) => vm.call_with_first(&(&PRINT_TO).into(), file, args),
            None => args.values.iter().try_for_each(|value| vm.look_deep(value)).and_then(|()| print(vm, args)),
        }),
        Native::measures("len", "obj", |vm, args| vm.len(&args[0]).map(Value::from)).with_quick(quick::len),
        Native::computes("repr", "obj", |vm, args| vm.repr(&args[0]).map(Value::from)),
        Native::computes("ascii", "obj", |vm, args| vm.ascii(&args[0]).map(Value::from)),
        Native::computes("hash", "obj", |vm, args| stable_hash(vm, &args[0]).map(Value::from)),
        Native::measures("callable", "obj", |vm, args| Ok(vm.is_callable(&args[0]).into())),
        Native::measures("isinstance", "obj classinfo", |vm, args| {
            is_instance(vm, &args[0], &args[1]).map(Value::from)
        })
        .with_quick(quick::is_instance),
        Native::measures("issubclass", "cls classinfo", |vm, args| {
            if !matches!(args[0], Value::Type(..) | Value::Class(..)) {
                raise!(TYPE_ERROR, "issubclass() arg 1 must be a class");
            }
            any_class(vm, &args[1], &|_, class| args[0].is_subclass_of(class)).map(Value::from)
        }),
        Native::selects("getattr", "obj name =default?", |vm, args| match args.optional(2) {
            Some(default) => Ok(attribute_if_any(vm, args)?.unwrap_or_else(|| default.clone())),
            None => attribute_name(vm, &args[1]).and_then(|name| vm.get_attribute(&args[0], name)),
        }),
        Native::measures("hasattr", "obj name", |vm, args| Ok(attribute_if_any(vm, args)?.is_some().into())),
        Native::selects("setattr", "obj name =value", set_attribute).mutating(),
        Native::selects("delattr", "obj name", set_attribute).mutating(),
        Native::selects("iter", "object sentinel?", iteration::iter),
        Native::selects("next", "iterator =default?", next).mutating(),
        Native::selects("sorted", "iterable ; key? reverse?", |vm, args| {
            list::sorted(vm, args).map(|items| vm.list(items))
        }),
        Native::selects("min", "=* key? default?", |vm, args| extreme(vm, args, "min", CompareOp::Less))
            .with_quick(quick::min),
        Native::selects("max", "=* key? default?", |vm, args| extreme(vm, args, "max", CompareOp::Greater))
            .with_quick(quick::max),
        Native::measures("sum", "iterable =start?", sum),
        Native::measures("any", "iterable", |vm, args| holds_one(vm, &args[0], true).map(Value::from)),
        Native::measures("all", "iterable", |vm, args| holds_one(vm, &args[0], false).map(|found| (!found).into())),
    ],
    types: &[
        &list::LIST,
        &tuple::TUPLE,
        &dict::DICT,
        &set::SET,
        &set::FROZEN_SET,
        &range::RANGE,
        &SLICE,
        &SUPER,
        &kinds::OBJECT,
        &kinds::TYPE,
        &kinds::PROPERTY,
        &kinds::CLASS_METHOD,
        &kinds::STATIC_METHOD,
        &iteration::ENUMERATE,
        &iteration::ZIP,
        &iteration::MAP,
        &iteration::FILTER,
        &iteration::REVERSED,
    ],
    constants: &[
        ("NotImplemented", kinds::not_implemented),
        ("Ellipsis", kinds::ellipsis),
        ("IOError", |_| Ok((&super::exceptions::OS_ERROR).into())),
        ("EnvironmentError", |_| Ok((&super::exceptions::OS_ERROR).into())),
        ("__name__", |_| Ok("__main__".into())),
    ],
};

/// Takes the file first, so that the write is noted before the values are looked at.
static PRINT_TO: Native = Native::computes("print", "target * **", |vm, args| print(vm, args.skip(1))).mutating();

fn print(vm: &mut Vm, args: Args) -> Res {
    let mut keyword =
        |name, usual| args.given_keyword(name).map_or(Ok(usual), |text| vm.text(text).map(|text| text.as_str()));
    let (separator, end) = (keyword("sep", " ")?, keyword("end", "\n")?);
    let mut text = String::new();
    for (index, value) in args.values.iter().enumerate() {
        vm.grow(text.len(), separator.len())?;
        text.push_str(if index > 0 { separator } else { "" });
        vm.write_str(&mut text, value)?;
    }
    text.push_str(end);
    if let Some(file) = args.given_keyword("file") {
        return super::io::write_to(vm, file, text).map(|_| Value::NONE);
    }
    let start = vm.output.len();
    if start + text.len() > vm.limits.output_bytes {
        return Err(Limit::Output.into());
    }
    vm.output.push_str(&text);
    let sources = vm.monitor.labels.computed(vm.monitor.seen);
    let label =
        [vm.monitor.control, vm.monitor.stuck].into_iter().fold(sources, |label, more| vm.monitor.join(label, more));
    match vm.output_labels.last_mut() {
        _ if label.is_clean() || text.is_empty() => {}
        Some((range, last)) if *last == label && range.end == start => range.end = vm.output.len(),
        _ => vm.output_labels.push((start..vm.output.len(), label)),
    }
    Ok(Value::NONE)
}

/// What plans get from `hash`: the same in every run, and no clue to an address or to the tables' key.
pub fn stable_hash(vm: &mut Vm, value: &Value) -> Res<i64> {
    vm.hash(value)?;
    let mut hasher = DefaultHasher::new();
    match vm.primitive(value) {
        Value::Int(_, number) => return Ok(if *number == -1 { -2 } else { number % ((1 << 61) - 1) }),
        Value::Bool(_, flag) => return Ok(i64::from(*flag)),
        Value::Float(_, number) if number.fract() == 0.0 && number.abs() < 9e18 => {
            return stable_hash(vm, &(*number as i64).into());
        }
        Value::Tuple(_, items) => items
            .iter()
            .try_for_each(|item| vm.nested(|vm| stable_hash(vm, item)).map(|hash| hash.hash(&mut hasher)))?,
        Value::Set(_, members) => members.len().hash(&mut hasher),
        Value::Instance(..) => match vm.call_special(value, "__hash__", &[])? {
            Some(hash) => return vm.nested(|vm| stable_hash(vm, &hash)),
            None => value.type_name().hash(&mut hasher),
        },
        Value::Object(..) => value.type_name().hash(&mut hasher),
        other => vm.repr(other)?.hash(&mut hasher),
    }
    Ok((hasher.finish() >> 3) as i64)
}

pub fn is_instance(vm: &mut Vm, value: &Value, classes: &Value) -> Res<bool> {
    vm.look(value);
    let own = value.type_of();
    any_class(vm, classes, &|vm, class| {
        own.is_subclass_of(class)
            || matches!(class, Value::Type(_, ty) if value.is_instance_of(ty) || protocols::describes(vm, ty, value))
    })
}

/// Whether `fits` holds of a class, or of one in a tuple or a union.
fn any_class(vm: &mut Vm, classes: &Value, fits: &dyn Fn(&mut Vm, &Value) -> bool) -> Res<bool> {
    vm.look_deep(classes)?;
    let members = match classes {
        Value::Type(..) | Value::Class(..) => return Ok(fits(vm, classes)),
        Value::Tuple(_, members) => members.to_vec(),
        other => match typing::classes_of(other) {
            Some(members) => members,
            None => raise!(TYPE_ERROR, "isinstance() arg 2 must be a type, a tuple of types, or a union"),
        },
    };
    members.iter().try_fold(false, |found, member| Ok(found || vm.nested(|vm| any_class(vm, member, fits))?))
}

/// The compiler has attributes of its own, whose names are no identifiers.
pub fn attribute_name<'a>(vm: &mut Vm, name: &'a Value) -> Res<&'a std::rc::Rc<Str>> {
    let name = vm.text(name)?;
    if name.starts_with('<') {
        raise!(ATTRIBUTE_ERROR, "'{}' is not an attribute's name", name.as_str());
    }
    Ok(name)
}

fn attribute_if_any(vm: &mut Vm, args: Args) -> Res<Option<Value>> {
    let name = vm.text(&args[1])?;
    let attempt = |vm: &mut Vm| attribute_name(vm, &args[1]).and_then(|_| vm.try_attribute(&args[0], name));
    // Only a plan's own property can raise here.
    if args[0].class().is_none() && !name.starts_with('<') {
        return attempt(vm);
    }
    match vm.guarded(attempt)? {
        Err(stop) if stop.is(&ATTRIBUTE_ERROR) => Ok(None),
        result => result,
    }
}

fn set_attribute(vm: &mut Vm, args: Args) -> Res {
    let name = attribute_name(vm, &args[1])?;
    vm.set_attribute(&args[0], name, args.optional(2).cloned()).map(|()| Value::NONE)
}

fn next(vm: &mut Vm, args: Args) -> Res {
    let item = match (&args[0], args.optional(1)) {
        (Value::Iter(_, iter), _) => vm.advance(&args[0], iter, |stream, vm| stream.step(vm))?,
        (other, _) if vm.special(other, "__next__").is_none() => {
            raise!(TYPE_ERROR, "'{}' object is not an iterator", other.type_name())
        }
        (other, None) => vm.call_special_unseen(other, "__next__", &[])?,
        (other, Some(_)) => iteration::next_of_instance(vm, other)?,
    };
    item.or_else(|| args.optional(1).cloned()).ok_or_else(|| vm.stop_iteration(&args[0]))
}

fn extreme(vm: &mut Vm, args: Args, name: &str, beats: CompareOp) -> Res {
    let mut cursor = match args.values {
        [] => raise!(TYPE_ERROR, "{name} expected at least 1 argument, got 0"),
        [iterable] => vm.cursor(iterable)?,
        several => vm.cursor(&Value::tuple(several.to_vec()))?,
    };
    let (key, mut decided) = (args.given_keyword("key"), vm.monitor.seen);
    let mut best: Option<(Value, Value)> = None;
    // Each comparison is apart, so that no item or key is made under the labels of those before it.
    while let Some(item) = vm.next_unseen(&mut cursor)? {
        let made = key.map(|key| vm.call_unseen(key, Args::of(std::slice::from_ref(&item)))).transpose()?;
        let (rank, mut wins) = (made.unwrap_or_else(|| item.clone()), true);
        if let Some((_, best_rank)) = &best {
            (wins, decided) = vm.apart(|vm| {
                vm.look_at_label(decided);
                vm.compare(beats, &rank, best_rank)
            })?;
        }
        if wins {
            best = Some((item, rank));
        }
    }
    vm.look_at_label(decided);
    let found = best.map(|(item, _)| item).or_else(|| args.keyword("default").cloned());
    found.map_or_else(|| raise!(VALUE_ERROR, "{name}() arg is an empty sequence"), Ok)
}

fn sum(vm: &mut Vm, args: Args) -> Res {
    let (mut total, mut cursor) = (args.optional(1).cloned().unwrap_or(0i64.into()), vm.cursor(&args[0])?);
    vm.apart(|vm| {
        vm.look(&total);
        if let Value::Str(..) = total {
            raise!(TYPE_ERROR, "sum() can't sum strings [use ''.join(seq) instead]")
        } else {
            Ok(())
        }
    })?;
    if let Value::Int(label, sum) = &mut total {
        let mut added = Label::CLEAN;
        vm.skim(&mut cursor, |vm, item| {
            let &Value::Int(own, number) = item else { return None };
            (*sum, added) = (sum.checked_add(number)?, vm.monitor.join(added, own));
            Some(())
        })?;
        if cursor.position > 0 && matches!(cursor.source, Value::List(..)) {
            *label = label_of_sum(vm, *label, added);
        }
    }
    // Each addition is apart, so that a generator is not resumed under the labels of what it has already given.
    let run_on =
        |total: &Value| if let Value::Int(..) | Value::Float(..) = total { RunOn::Numbers } else { RunOn::Never };
    vm.for_each_unseen(&mut cursor, run_on(&total), |vm, item| {
        match (&mut total, &item) {
            (Value::Int(label, a), &Value::Int(theirs, b)) if let Some(sum) = a.checked_add(b) => {
                (*a, *label) = (sum, label_of_sum(vm, *label, theirs));
            }
            (Value::Float(label, a), &Value::Float(theirs, b)) => {
                (*a, *label) = (*a + b, label_of_sum(vm, *label, theirs));
            }
            _ => total = vm.operation(|vm| vm.binary(BinaryOp::Add, &total, &item))?,
        }
        Ok(run_on(&total))
    })?;
    Ok(total)
}

/// What adding two numbers apart gives for a label.
#[inline(always)]
fn label_of_sum(vm: &mut Vm, left: Label, right: Label) -> Label {
    let both = vm.monitor.join(left, right);
    let seen = vm.monitor.join(vm.monitor.seen, both);
    vm.may_fail_on(seen);
    vm.monitor.labels.computed(seen)
}

fn holds_one(vm: &mut Vm, iterable: &Value, wanted: bool) -> Res<bool> {
    let mut cursor = vm.cursor(iterable)?;
    while let Some(item) = vm.next_unless(&mut cursor, !wanted)? {
        if vm.truth(&item)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}
