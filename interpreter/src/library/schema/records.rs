//! Checks the fields of models, dataclasses, named tuples and typed dicts.

use super::layout::{Check, Field, Layout, Style};
use super::validator::{Checked, Fit, Validator};
use crate::error::Res;
use crate::library::copy;
use crate::library::exceptions::{ASSERTION_ERROR, VALUE_ERROR};
use crate::library::pydantic::{self, UNSET};
use crate::value::{Args, Keyword, Str, Value};
use crate::vm::Vm;
use std::rc::Rc;

/// Gives a new model its fields, from a dict.
pub fn fill(vm: &mut Vm, model: &Value, data: &Value) -> Res {
    let class = vm.marked(model.type_of(), model.label());
    let (layout, mut validator) = (Layout::required(vm, model, Style::Model)?, Validator::default());
    let valid = validator.inside(&class, &layout, |this| this.model(vm, &layout, model, data))?;
    validator.finish(vm, &class, valid)
}

/// What `model.name = value` stores, in a model that is frozen or that checks assignments.
pub fn assign(vm: &mut Vm, layout: &Layout, model: &Value, name: &Rc<Str>, value: &Value) -> Res {
    let (class, mut validator) = (vm.marked(model.type_of(), model.label()), Validator::default());
    let valid = validator.inside(&class, layout, |this| {
        this.part(vm, name.clone().into(), |this, vm| match layout.field(name) {
            _ if layout.config.is_on("frozen") => this.fail("frozen_instance", "Instance is frozen", value),
            Some(field) if field.options.is_on("frozen") => this.fail("frozen_field", "Field is frozen", value),
            Some(field) if layout.config.is_on("validate_assignment") => this.field(vm, layout, field, value, &[]),
            _ => Ok(Some(value.clone())),
        })
    })?;
    validator.finish(vm, &class, valid)
}

impl Validator {
    fn inside(&mut self, class: &Value, layout: &Layout, check: impl FnOnce(&mut Self) -> Checked) -> Checked {
        let outer = (self.strips_text, self.unwraps_enums);
        self.strips_text = layout.config.is_on("str_strip_whitespace");
        self.unwraps_enums = layout.config.is_on("use_enum_values");
        self.owners.push(class.clone());
        let valid = check(self);
        self.owners.pop();
        (self.strips_text, self.unwraps_enums) = outer;
        valid
    }

    pub fn record(&mut self, vm: &mut Vm, class: &Value, value: &Value) -> Checked {
        let Some(layout) = Layout::of(vm, class) else { return Ok(Some(value.clone())) };
        if matches!(value, Value::Instance(..)) && value.type_of().is_subclass_of(class) {
            return Ok(Some(value.clone()));
        }
        self.loosen(Fit::Widened);
        self.inside(class, &layout, |this| {
            if layout.style == Style::Model {
                let model = vm.instance(class);
                return this.model(vm, &layout, &model, value);
            }
            let items = if layout.style == Style::NamedTuple { Validator::items(vm, value)? } else { None };
            let data = match items {
                Some(items) if items.len() > layout.fields.len() => {
                    return this.fail("unexpected_positional_argument", "Unexpected positional argument", value);
                }
                Some(items) => vm.dict_of(layout.fields.iter().map(|field| field.name.clone().into()).zip(items))?,
                None => value.clone(),
            };
            let Some((keywords, _)) = this.fields(vm, &layout, &data)? else { return Ok(None) };
            vm.call_unseen(class, Args { values: &[], keywords: &keywords }).map(Some)
        })
    }

    fn model(&mut self, vm: &mut Vm, layout: &Layout, model: &Value, input: &Value) -> Checked {
        let checks = |before| layout.checks.iter().filter(move |it| it.fields.is_empty() && it.before == before);
        let Some(data) = self.run_checks(vm, checks(true).rev(), input.clone(), input, &[])? else { return Ok(None) };
        let Some((fields, unset)) = self.fields(vm, layout, &data)? else { return Ok(None) };
        fields.into_iter().try_for_each(|(name, value)| vm.store_attribute(model, &name, Some(value)))?;
        if !unset.is_empty() {
            vm.store_attribute(model, &Str::new(UNSET), Some(Value::tuple(unset)))?;
        }
        if let Some(hook) = vm.special(model, "model_post_init")
            && self.attempt(vm, &hook, Args::of(&[model.clone(), Value::NONE]), input)?.is_none()
        {
            return Ok(None);
        }
        Ok(self.run_checks(vm, checks(false), model.clone(), input, &[])?.map(|_| model.clone()))
    }

    /// The values of the fields, and the names of those that took their defaults.
    fn fields(&mut self, vm: &mut Vm, layout: &Layout, data: &Value) -> Res<Option<(Vec<Keyword>, Vec<Value>)>> {
        vm.look(data);
        if !matches!(data, Value::Dict(..)) {
            return self.refuse_record(vm, layout, data).map(|_| None);
        }
        let (mut valid, mut unset, mut sound) = (Vec::with_capacity(layout.fields.len()), Vec::new(), true);
        let by_name = layout.config.is_on("populate_by_name") || layout.config.is_on("validate_by_name");
        for field in layout.fields.iter().filter(|field| field.options.flag("init") != Some(false)) {
            let key = Value::from(field.alias("validation_alias").clone());
            let given = match vm.lookup(data, &key)? {
                None if by_name => vm.lookup(data, &field.name.clone().into())?,
                given => given,
            };
            let is_optional = field.has_default() || field.options.is_on("optional");
            match given {
                Some(_) => self.filled += 1,
                None if is_optional && layout.style != Style::Model => continue,
                None => unset.push(field.name.clone().into()),
            }
            let value = self.part(vm, key, |this, vm| match given {
                Some(given) => this.field(vm, layout, field, &given, &valid),
                None => match (field.options.get("default"), field.default(vm)?) {
                    (Some(shared), _) => copy::deep(vm, shared).map(Some),
                    (_, None) => this.fail("missing", "Field required", data),
                    (_, made) => Ok(made),
                },
            })?;
            sound &= value.is_some();
            valid.extend(value.map(|value| (field.name.clone(), value)));
        }
        if let Some(extra) = layout.config.text("extra").filter(|extra| extra.as_str() != "ignore") {
            for (key, value) in vm.pairs(data)? {
                let name = vm.text(&key)?.clone();
                vm.work(layout.fields.len())?;
                let is_known = layout.fields.iter().any(|it| it.alias("validation_alias").as_str() == name.as_str());
                let shadows = layout.field(&name).is_some();
                if is_known || (by_name && shadows) {
                } else if extra.as_str() == "forbid" {
                    sound = false;
                    self.part(vm, key, |this, _| {
                        this.fail("extra_forbidden", "Extra inputs are not permitted", &value)
                    })?;
                } else if !shadows && !name.starts_with('<') {
                    valid.push((name, value));
                }
            }
        }
        Ok(sound.then_some((valid, unset)))
    }

    fn refuse_record(&mut self, vm: &mut Vm, layout: &Layout, data: &Value) -> Checked {
        let name = self.owners.last().map(|class| super::kind::title(vm, class)).transpose()?.unwrap_or_default();
        let (code, message) = match layout.style {
            Style::Model => ("model_type", format!("Input should be a valid dictionary or instance of {name}")),
            Style::Dataclass => ("dataclass_type", format!("Input should be a dictionary or an instance of {name}")),
            Style::NamedTuple => ("arguments_type", "Arguments must be a tuple, list or a dictionary".into()),
            Style::TypedDict => ("dict_type", "Input should be a valid dictionary".into()),
        };
        self.fail(code, message, data)
    }

    fn field(&mut self, vm: &mut Vm, layout: &Layout, field: &Field, input: &Value, earlier: &[Keyword]) -> Checked {
        if layout.checks.is_empty() {
            let valid = self.check(vm, &field.ty, input)?;
            return valid.map_or(Ok(None), |valid| self.within(vm, &field.options, valid, input));
        }
        vm.work(earlier.len())?;
        vm.work(layout.checks.iter().map(|check| 1 + check.fields.len()).sum())?;
        let applies = |check: &Check| check.fields.iter().any(|name| ["*", &field.name].contains(&name.as_str()));
        let checks = |before| layout.checks.iter().filter(move |check| check.before == before && applies(check));
        let name = [(Str::new("field_name"), field.name.clone().into())];
        let context = [earlier, &name].concat();
        let Some(value) = self.run_checks(vm, checks(true).rev(), input.clone(), input, &context)? else {
            return Ok(None);
        };
        let Some(valid) = self.check(vm, &field.ty, &value)? else { return Ok(None) };
        let Some(valid) = self.within(vm, &field.options, valid, &value)? else { return Ok(None) };
        self.run_checks(vm, checks(false), valid, input, &context)
    }

    /// Passes `value` through the plan's own validators. `context` is the earlier fields, then this one's name.
    fn run_checks<'c>(
        &mut self,
        vm: &mut Vm,
        checks: impl Iterator<Item = &'c Check>,
        mut value: Value,
        input: &Value,
        context: &[Keyword],
    ) -> Checked {
        for check in checks {
            let class = self.owners.last().cloned().unwrap_or_default();
            let method = vm.get_attribute(&class, &check.method)?;
            let args: Vec<Value> = [value].into_iter().chain(pydantic::info_for(vm, &method, context)?).collect();
            let Some(next) = self.attempt(vm, &method, Args::of(&args), input)? else { return Ok(None) };
            value = next;
        }
        Ok(Some(value))
    }

    /// Calls the plan's code, whose `ValueError` or `AssertionError` is an issue with `input`.
    fn attempt(&mut self, vm: &mut Vm, callee: &Value, args: Args, input: &Value) -> Checked {
        let stop = match vm.guarded(|vm| vm.call_unseen(callee, args))? {
            Ok(result) => return Ok(Some(result)),
            Err(stop) => stop,
        };
        let (code, lead, exception) = match stop.exception() {
            Some(exception) if stop.is(&VALUE_ERROR) => ("value_error", "Value error", exception),
            Some(exception) if stop.is(&ASSERTION_ERROR) => ("assertion_error", "Assertion failed", exception),
            _ => return Err(stop),
        };
        self.fail(code, format!("{lead}, {}", vm.str(exception)?), input)
    }
}
