//! Checks a value against a type, part by part, and gathers what is wrong.
//!
//! Each part is an operation of its own, so a private part leaves the others and the whole as they were. That is sound
//! because a part that fails always ends in an exception, except in a union, which is guarded.

use super::issue::{error, issue};
use super::kind::{Holder, Kind, is_none_type, title};
use crate::error::Res;
use crate::library::pydantic::FieldInfo;
use crate::library::{builtins, collections, dict, enums, range};
use crate::value::{DictKind, Value};
use crate::vm::Vm;
use dyepack_taint::Label;

/// `None` means that an issue has been noted.
pub type Checked = Res<Option<Value>>;

/// How far a value was from its type. A union takes the nearest member.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Coerced,
    Widened,
    #[default]
    Exact,
}

#[derive(Default)]
pub struct Validator {
    place: Vec<Value>,
    issues: Vec<Value>,
    /// What the parts that passed looked at. An error shows that they passed.
    passed: Label,
    pub owners: Vec<Value>,
    pub fit: Fit,
    /// How many fields of models the value has filled.
    pub filled: usize,
    pub strips_text: bool,
    pub unwraps_enums: bool,
}

impl Validator {
    pub fn finish(self, vm: &mut Vm, ty: &Value, valid: Option<Value>) -> Res {
        if let Some(valid) = valid {
            return Ok(valid);
        }
        vm.look_at_label(self.passed);
        Err(error(title(vm, ty)?, self.issues))
    }

    pub fn fail(&mut self, code: &str, message: impl Into<String>, input: &Value) -> Checked {
        self.issues.push(issue(code, &self.place, message.into(), input));
        Ok(None)
    }

    pub fn loosen(&mut self, fit: Fit) {
        self.fit = self.fit.min(fit);
    }

    /// Checks the part at `step`.
    pub fn part(&mut self, vm: &mut Vm, step: Value, check: impl FnOnce(&mut Self, &mut Vm) -> Checked) -> Checked {
        self.place.push(step);
        let (valid, seen) = vm.apart(|vm| check(self, vm))?;
        self.place.pop();
        match valid {
            Some(valid) => {
                self.passed = vm.monitor.join(self.passed, seen);
                let label = vm.monitor.steer(valid.label(), seen);
                Ok(Some(valid.with_label(label)))
            }
            None => {
                vm.look_at_label(seen);
                vm.work(self.place.len()).map(|()| None)
            }
        }
    }

    pub fn check(&mut self, vm: &mut Vm, ty: &Value, value: &Value) -> Checked {
        vm.tick()?;
        let kind = Kind::of(vm, ty, &self.owners)?;
        if let Kind::Any = kind {
            return Ok(Some(value.clone()));
        }
        vm.look(value);
        vm.nested(|vm| match kind {
            Kind::Any => Ok(Some(value.clone())),
            Kind::Scalar(scalar) => self.scalar(vm, scalar, value),
            Kind::Many(holder, item) => self.many(vm, holder, item, value),
            Kind::Places(types) => self.places(vm, types, value),
            Kind::Dict(keys, values) => self.dict(vm, keys, values, value),
            Kind::Union(members) => self.union(vm, members, value),
            Kind::Literal(allowed) => self.literal(vm, allowed, value),
            Kind::Annotated(inner, notes) => {
                let mut valid = self.check(vm, inner, value)?;
                for FieldInfo(options) in notes.iter().filter_map(Value::downcast) {
                    valid = valid.map_or(Ok(None), |valid| self.within(vm, options, valid, value))?;
                }
                Ok(valid)
            }
            Kind::Enum(class) => self.member(vm, class, value),
            Kind::Record(class) => self.record(vm, &class, value),
            Kind::Opaque(class) if builtins::is_instance(vm, value, class)? => Ok(Some(value.clone())),
            Kind::Opaque(class) => {
                self.fail("is_instance_of", format!("Input should be an instance of {}", title(vm, class)?), value)
            }
        })
    }

    /// The items of a collection that is neither text nor a mapping.
    pub fn items(vm: &mut Vm, value: &Value) -> Res<Option<Vec<Value>>> {
        let others = [&collections::DEQUE, &range::RANGE, &dict::KEYS, &dict::VALUES, &dict::ITEMS];
        let fits = matches!(value, Value::List(..) | Value::Tuple(..) | Value::Set(..) | Value::Iter(..))
            || others.iter().any(|ty| value.is_instance_of(ty));
        fits.then(|| vm.collect_unseen(value)).transpose()
    }

    fn each<'t>(&mut self, vm: &mut Vm, items: &[Value], types: impl Iterator<Item = &'t Value>) -> Res<Vec<Value>> {
        let mut valid = Vec::with_capacity(items.len());
        for (index, (item, ty)) in items.iter().zip(types).enumerate() {
            valid.extend(self.part(vm, index.into(), |this, vm| this.check(vm, ty, item))?);
        }
        Ok(valid)
    }

    fn many(&mut self, vm: &mut Vm, holder: Holder, ty: &Value, value: &Value) -> Checked {
        let (name, code) = match holder {
            Holder::List => ("list", "list_type"),
            Holder::Tuple => ("tuple", "tuple_type"),
            Holder::Set => ("set", "set_type"),
            Holder::FrozenSet => ("frozenset", "frozen_set_type"),
        };
        let Some(items) = Validator::items(vm, value)? else {
            return self.fail(code, format!("Input should be a valid {name}"), value);
        };
        self.loosen(if value.library_type().name == name { Fit::Exact } else { Fit::Coerced });
        let valid = self.each(vm, &items, std::iter::repeat(ty))?;
        Ok(Some(match holder {
            _ if valid.len() < items.len() => return Ok(None),
            Holder::List => vm.list(valid),
            Holder::Tuple => Value::tuple(valid),
            Holder::Set => vm.set_of(DictKind::Set, valid)?,
            Holder::FrozenSet => vm.set_of(DictKind::FrozenSet, valid)?,
        }))
    }

    fn places(&mut self, vm: &mut Vm, types: &[Value], value: &Value) -> Checked {
        let Some(items) = Validator::items(vm, value)? else {
            return self.fail("tuple_type", "Input should be a valid tuple", value);
        };
        self.loosen(if matches!(value, Value::Tuple(..)) { Fit::Exact } else { Fit::Coerced });
        if items.len() > types.len() {
            return self.fail("too_long", super::bounds::miscount("Tuple", "most", types.len(), items.len()), value);
        }
        let valid = self.each(vm, &items, types.iter())?;
        for index in items.len()..types.len() {
            self.part(vm, index.into(), |this, _| this.fail("missing", "Field required", value))?;
        }
        Ok((valid.len() == types.len()).then(|| Value::tuple(valid)))
    }

    fn dict(&mut self, vm: &mut Vm, keys: &Value, values: &Value, value: &Value) -> Checked {
        if !matches!(value, Value::Dict(..)) {
            return self.fail("dict_type", "Input should be a valid dictionary", value);
        }
        let (given, mut valid) = (vm.pairs(value)?, Vec::new());
        for (key, item) in &given {
            let new_key = self.part(vm, key.clone(), |this, vm| {
                this.part(vm, "[key]".into(), |this, vm| this.check(vm, keys, key))
            })?;
            valid.extend(new_key.zip(self.part(vm, key.clone(), |this, vm| this.check(vm, values, item))?));
        }
        (valid.len() == given.len()).then(|| vm.dict_of(valid)).transpose()
    }

    fn union(&mut self, vm: &mut Vm, members: &[Value], value: &Value) -> Checked {
        vm.work(members.len())?;
        let others: Vec<&Value> = members.iter().filter(|member| !is_none_type(member)).collect();
        match others.as_slice() {
            _ if value.is_none() && others.len() < members.len() => Ok(Some(value.clone())),
            [only] => self.check(vm, only, value),
            _ => vm.guarded(|vm| self.nearest(vm, &others, value))?,
        }
    }

    fn nearest(&mut self, vm: &mut Vm, members: &[&Value], value: &Value) -> Checked {
        let (fit, filled, known_issues) = (self.fit, self.filled, self.issues.len());
        let mut best: Option<(Value, usize, Fit)> = None;
        for member in members {
            (self.fit, self.filled) = (Fit::Exact, 0);
            let step = title(vm, member)?.into();
            let Some(valid) = self.part(vm, step, |this, vm| this.check(vm, member, value))? else { continue };
            let is_better = best.as_ref().is_none_or(|(_, filled, fit)| {
                if self.filled.min(*filled) > 0 && self.filled != *filled {
                    self.filled > *filled
                } else {
                    self.fit > *fit
                }
            });
            if is_better {
                best = Some((valid, self.filled, self.fit));
            }
            if self.fit == Fit::Exact && self.filled == 0 {
                break;
            }
        }
        Ok(best.map(|(valid, more, nearest)| {
            self.issues.truncate(known_issues);
            (self.fit, self.filled) = (fit.min(nearest), filled + more);
            valid
        }))
    }

    fn literal(&mut self, vm: &mut Vm, allowed: &[Value], value: &Value) -> Checked {
        vm.work(allowed.len())?;
        for option in allowed {
            if vm.equal(option, value)? {
                return Ok(Some(vm.computed(option.clone())));
            }
        }
        self.fail("literal_error", one_of(vm, allowed)?, value)
    }

    fn member(&mut self, vm: &mut Vm, class: &Value, value: &Value) -> Checked {
        let mut found = enums::find(vm, class, value)?;
        if let (None, Value::Str(..), true) = (&found, value, enums::is_numeric(class))
            && let Ok(number) = super::scalars::to_int(value)
        {
            found = enums::find(vm, class, &number)?;
        }
        let Some(member) = found else {
            let values = enums::values(vm, class)?;
            return self.fail("enum", one_of(vm, &values)?, value);
        };
        self.loosen(if member.is(value) { Fit::Exact } else { Fit::Coerced });
        let member = if member.is(value) { value.clone() } else { vm.computed(member) };
        if self.unwraps_enums { enums::value_of(vm, &member) } else { Ok(Some(member)) }
    }
}

fn one_of(vm: &mut Vm, options: &[Value]) -> Res<String> {
    let mut out = String::from("Input should be ");
    for (index, option) in options.iter().enumerate() {
        out.push_str(match index {
            0 => "",
            _ if index + 1 == options.len() => " or ",
            _ => ", ",
        });
        vm.write_repr(&mut out, option)?;
    }
    Ok(out)
}
