//! Models and dataclasses as plain data. Each part keeps its own label.

use super::call_method;
use super::layout::{Layout, Style};
use crate::error::{Res, raise};
use crate::library::datetime::{DATE, DATETIME, Delta, TIME};
use crate::library::decimal::DECIMAL;
use crate::library::{collections, enums, pydantic};
use crate::value::{DictKind, Value};
use crate::vm::Vm;

#[derive(Clone, Copy, Default)]
pub struct Dump {
    /// Whether to give only what JSON can hold.
    pub json: bool,
    /// Whether infinities and NaN become `None`.
    pub finite: bool,
    pub by_alias: bool,
    pub exclude_none: bool,
    pub exclude_unset: bool,
    pub exclude_defaults: bool,
}

impl Dump {
    pub fn value(self, vm: &mut Vm, value: &Value) -> Res {
        vm.tick()?;
        vm.operation(|vm| vm.nested(|vm| self.convert(vm, value)))
    }

    /// The fields that are `wanted`, as a dict.
    pub fn record(self, vm: &mut Vm, layout: &Layout, record: &Value, wanted: &dyn Fn(&str) -> bool) -> Res {
        let unset = if self.exclude_unset { pydantic::unset_names(vm, record)? } else { Vec::new() };
        let mut pairs = Vec::new();
        for (name, value) in layout.entries(vm, record)? {
            vm.work(layout.fields.len())?;
            let field = layout.field(&name);
            if self.exclude_none {
                vm.look(&value);
            }
            let default = field.filter(|_| self.exclude_defaults).map(|field| field.default(vm)).transpose()?.flatten();
            let is_left_out = !wanted(&name)
                || field.is_some_and(|field| field.options.is_on("exclude"))
                || (self.exclude_none && value.is_none())
                || unset.iter().any(|unset| unset.is(&name.clone().into()))
                || default.map_or(Ok(false), |default| vm.equal(&default, &value))?;
            if !is_left_out {
                let key = field.filter(|_| self.by_alias).map_or(&name, |field| field.alias("serialization_alias"));
                pairs.push((vm.name_value(key), self.value(vm, &value)?));
            }
        }
        vm.dict_of(pairs)
    }

    /// A dict, or an object from a tool, with only the keys that are `wanted`.
    pub fn entries(self, vm: &mut Vm, dict: &Value, wanted: Option<&dyn Fn(&str) -> bool>) -> Res {
        let is_record = matches!(dict, Value::Dict(_, dict) if matches!(dict.kind, DictKind::Record));
        let mut pairs = Vec::new();
        for (key, item) in vm.pairs(dict)? {
            if let Some(wanted) = wanted
                && !wanted(&vm.str(&key)?)
            {
                continue;
            }
            if self.exclude_none && is_record {
                vm.look(&item);
                if item.is_none() {
                    continue;
                }
            }
            let item = self.value(vm, &item)?;
            pairs.push((if self.json { self.key(vm, &key)? } else { key }, item));
        }
        vm.dict_of(pairs)
    }

    fn convert(self, vm: &mut Vm, value: &Value) -> Res {
        vm.look(value);
        match value {
            Value::Float(_, number) if self.finite && !number.is_finite() => Ok(vm.computed(Value::NONE)),
            Value::None(_) | Value::Bool(..) | Value::Int(..) | Value::Big(..) | Value::Float(..) | Value::Str(..) => {
                Ok(value.clone())
            }
            Value::Dict(..) => self.entries(vm, value, None),
            Value::Set(..) if !self.json => vm.copy_table(value),
            Value::List(..) | Value::Tuple(..) | Value::Set(..) => self.items(vm, value),
            _ => match Layout::of(vm, value) {
                Some(layout) if layout.style != Style::TypedDict && value.class().is_some() => {
                    self.record(vm, &layout, value, &|_| true)
                }
                _ if !self.json => Ok(value.clone()),
                _ => self.other_as_json(vm, value),
            },
        }
    }

    fn items(self, vm: &mut Vm, value: &Value) -> Res {
        let items = vm.collect_unseen(value)?.iter().map(|item| self.value(vm, item)).collect::<Res<_>>()?;
        Ok(if !self.json && matches!(value, Value::Tuple(..)) { Value::tuple(items) } else { vm.list(items) })
    }

    fn key(self, vm: &mut Vm, key: &Value) -> Res {
        let key = self.value(vm, key)?;
        let text = match &key {
            Value::Str(..) => return Ok(key),
            Value::Bool(..) => vm.str(&key)?.to_lowercase(),
            _ => vm.str(&key)?,
        };
        Ok(vm.computed(text))
    }

    fn other_as_json(self, vm: &mut Vm, value: &Value) -> Res {
        if let Some(inner) = enums::value_of(vm, value)? {
            return self.value(vm, &inner);
        }
        if value.is_instance_of(&collections::DEQUE) {
            return self.items(vm, value);
        }
        if matches!(value, Value::Bytes(..)) {
            return call_method(vm, value, "decode", &[]);
        }
        if value.is_instance_of(&DECIMAL) {
            return vm.str(value).map(|text| vm.computed(text));
        }
        if let Some(delta) = value.downcast::<Delta>() {
            return Ok(vm.computed(delta.iso()));
        }
        if ![&DATETIME, &DATE, &TIME].iter().any(|ty| value.is_instance_of(ty)) {
            raise!(VALUE_ERROR, "Unable to serialize unknown type: {}", vm.repr(&value.type_of())?);
        }
        let text = call_method(vm, value, "isoformat", &[])?;
        let text = vm.text(&text)?;
        Ok(vm.computed(text.strip_suffix("+00:00").map_or_else(|| text.as_str().into(), |rest| format!("{rest}Z"))))
    }
}
