//! `field_validator` and `model_validator`.

use crate::error::{Res, raise};
use crate::library::schema::layout::{Check, Layout, set_on_class};
use crate::ops::Descriptor;
use crate::value::{Args, Behaviour, Charge, Class, DictKind, Keyword, Str, Type, Value};
use crate::vm::Vm;
use std::rc::Rc;

pub static INFO: Type = Type::named("ValidationInfo");
static MARK: Type = Type::named("validator");

/// The decorator, and once it has a `function`, what it leaves in the class's body.
struct Mark {
    fields: Vec<Rc<Str>>,
    before: bool,
    function: Option<Value>,
    _charge: Charge,
}

fn mark(vm: &mut Vm, fields: Vec<Rc<Str>>, before: bool, function: Option<Value>) -> Value {
    let _charge = Charge::new(fields.len() * size_of::<Rc<Str>>());
    vm.object(Mark { fields, before, function, _charge })
}

fn runs_before(vm: &mut Vm, args: Args) -> Res<bool> {
    match args.keyword("mode").map_or(Ok("after"), |mode| vm.text(mode).map(|mode| mode.as_str()))? {
        "before" => Ok(true),
        "after" => Ok(false),
        _ => raise!(VALUE_ERROR, "a validator's mode must be 'before' or 'after'"),
    }
}

pub fn field_validator(vm: &mut Vm, args: Args) -> Res {
    let fields = args.values.iter().map(|name| vm.text(name).cloned()).collect::<Res<_>>()?;
    runs_before(vm, args).map(|before| mark(vm, fields, before, None))
}

pub fn model_validator(vm: &mut Vm, args: Args) -> Res {
    runs_before(vm, args).map(|before| mark(vm, Vec::new(), before, None))
}

impl Behaviour for Mark {
    fn ty(&self) -> &'static Type {
        &MARK
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.extend(self.function.clone());
    }

    fn call(&self, vm: &mut Vm, _: &Value, args: Args) -> Res<Option<Value>> {
        let [function] = args.values else { return Ok(None) };
        vm.work(self.fields.len())?;
        Ok(Some(mark(vm, self.fields.clone(), self.before, Some(function.clone()))))
    }
}

/// Moves the validators of a class's body into its layout, and leaves plain methods in their place.
pub fn gather(vm: &mut Vm, class: &Class, layout: &mut Layout) -> Res<()> {
    let body: Vec<_> = class.attributes.borrow().iter().cloned().collect();
    for entry in body {
        let Some(Mark { fields, before, function: Some(function), .. }) = entry.value.downcast() else { continue };
        let method = vm.text(&entry.key)?.clone();
        vm.work(fields.len() * layout.fields.len())?;
        if let Some(name) = fields.iter().find(|name| name.as_str() != "*" && layout.field(name).is_none()) {
            raise!(TYPE_ERROR, "{} checks '{}', which is not a field", method.as_str(), name.as_str());
        }
        let takes_class = (*before || !fields.is_empty()) && function.downcast::<Descriptor>().is_none();
        let function =
            if takes_class { vm.object(Descriptor::ClassMethod(function.clone())) } else { function.clone() };
        set_on_class(class, &method, Some(function));
        layout.add_check(vm, Check { method, fields: fields.clone(), before: *before })?;
    }
    Ok(())
}

/// The `info` argument, if a field's validator takes one. `context` is the earlier fields, then `field_name`.
pub fn info_for(vm: &mut Vm, method: &Value, context: &[Keyword]) -> Res<Option<Value>> {
    vm.look(method);
    let (Value::Method(_, method), Some((name, earlier))) = (method, context.split_last()) else { return Ok(None) };
    vm.look(&method.function);
    if !matches!(&method.function, Value::Function(_, function) if function.code.parameters.positional == 3) {
        return Ok(None);
    }
    let data = vm.dict_of(earlier.iter().map(|(name, value)| (name.clone().into(), value.clone())))?;
    let info = vm.table(DictKind::Record);
    vm.insert(&info, "data".into(), data)?;
    vm.insert(&info, name.0.clone().into(), name.1.clone())?;
    Ok(Some(info))
}
