//! Format specs, `str.format` and `%`.

mod number;
mod percent;
mod spec;
pub mod template;

pub use percent::percent;
pub use spec::Spec;

use crate::error::{Res, raise};
use crate::value::Value;
use crate::vm::Vm;

/// `format(value, spec)`. All that `value` holds has been looked at.
pub fn format_value(vm: &mut Vm, value: &Value, spec: &str) -> Res<String> {
    let mut out = String::new();
    write_value(vm, &mut out, value, spec)?;
    Ok(out)
}

/// As [`format_value`], onto the end of `out`.
pub fn write_value(vm: &mut Vm, out: &mut String, value: &Value, spec: &str) -> Res<()> {
    if value.class().is_some()
        && let spec = vm.computed(spec)
        && let Some(result) = vm.call_special(value, "__format__", &[spec]).transpose()
    {
        return match result? {
            text @ Value::Str(..) => vm.write_str(out, &text),
            other => raise!(TYPE_ERROR, "__format__ must return a str, not {}", other.type_name()),
        };
    }
    if spec.is_empty() {
        return vm.write_str(out, value);
    }
    let parsed = || Spec::parse(spec, value.type_name());
    match value {
        Value::Float(_, number) => return number::write_float(vm, out, *number, &parsed()?),
        Value::Int(..) | Value::Bool(..) | Value::Big(..) => return number::write_int(vm, out, value, &parsed()?),
        Value::Str(_, text) => return write_text(vm, out, text, &parsed()?),
        Value::Object(_, object) => {
            vm.open(value);
            if let Some(text) = vm.nested(|vm| object.behaviour().format(vm, spec))? {
                return vm.write_str(out, &text.into());
            }
        }
        _ => {}
    }
    raise!(TYPE_ERROR, "unsupported format string passed to {}.__format__", value.type_name())
}

fn write_text(vm: &mut Vm, out: &mut String, text: &str, spec: &Spec) -> Res<()> {
    let refused = match spec {
        Spec { kind: Some(kind), .. } if *kind != 's' => return Err(spec::unknown_kind(*kind, "str")),
        Spec { grouping: Some(separator), .. } => raise!(VALUE_ERROR, "Cannot specify '{separator}' with 's'."),
        Spec { sign: Some(' '), .. } => "Space",
        Spec { sign: Some(_), .. } => "Sign",
        Spec { no_negative_zero: true, .. } => "Negative zero coercion (z)",
        Spec { alternate: true, .. } => "Alternate form (#)",
        Spec { align: Some('='), .. } => "'=' alignment",
        _ => return spec.write_text(vm, out, text),
    };
    raise!(VALUE_ERROR, "{refused} not allowed in string format specifier")
}
