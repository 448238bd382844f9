//! `Field(...)`.

use crate::error::{Res, raise};
use crate::library::schema::layout::Options;
use crate::library::{kinds, text, typing};
use crate::value::{Args, Behaviour, Keyword, Native, Str, Type, Value};
use crate::vm::Vm;

pub const FIELD: Native = Native::computes(
    "Field",
    "default? ; default_factory? alias? validation_alias? serialization_alias? title? description? examples? \
     exclude? frozen? repr? gt? ge? lt? le? multiple_of? min_length? max_length? pattern? min_items? max_items? example?",
    field,
);

pub static FIELD_INFO: Type = Type::named("FieldInfo");

pub struct FieldInfo(pub Options);

fn field(vm: &mut Vm, args: Args) -> Res {
    let mut options = Options::default();
    for (name, value) in args.keywords {
        // Models still write these as pydantic 1 did.
        options.set(&name.replace("_items", "_length"), value.clone());
    }
    if let Some(default) = args.optional(0).filter(|default| !kinds::is_ellipsis(default)) {
        if options.given("default_factory").is_some() {
            raise!(TYPE_ERROR, "cannot specify both default and default_factory");
        }
        options.set("default", default.clone());
    }
    Ok(vm.object(FieldInfo(options)))
}

pub fn constrained(vm: &mut Vm, ty: &'static Type, bounds: &[Keyword]) -> Value {
    let note = vm.object(FieldInfo(Options(bounds.to_vec())));
    typing::annotated(vm, ty.into(), note)
}

/// `conlist` and `conset`.
pub fn constrained_items(vm: &mut Vm, holder: &'static Type, args: Args) -> Res {
    let ty = typing::subscript(vm, &holder.into(), &args[0])?;
    let note = vm.object(FieldInfo(Options(args.keywords.to_vec())));
    Ok(typing::annotated(vm, ty, note))
}

/// A URL stays text, with a scheme that matches `scheme`.
pub fn url(vm: &mut Vm, scheme: &str) -> Res {
    let pattern = format!(r"^{scheme}://[^\s/?#]+\S*$");
    Ok(constrained(vm, &text::STR, &[(Str::new("pattern"), pattern.into())]))
}

/// A number type with zero as its `bound`.
pub fn signed(vm: &mut Vm, ty: &'static Type, bound: &str) -> Res {
    Ok(constrained(vm, ty, &[(Str::new(bound), 0i64.into())]))
}

impl Behaviour for FieldInfo {
    fn ty(&self) -> &'static Type {
        &FIELD_INFO
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.extend(self.0.values());
    }

    fn is_container(&self) -> bool {
        true
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        let is_optional = ["default_factory", "alias", "title", "description", "examples"].contains(&name);
        Ok(self.0.get(name).cloned().or(is_optional.then_some(Value::NONE)))
    }
}
