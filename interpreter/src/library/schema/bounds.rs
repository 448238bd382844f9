//! The constraints of `Field(...)`.

use super::call_library;
use super::layout::Options;
use super::validator::{Checked, Validator};
use crate::ops::{BinaryOp, CompareOp};
use crate::value::Value;
use crate::vm::Vm;

/// Floats this near a multiple count as one.
const TOLERANCE: f64 = 1e-9;

pub fn miscount(holder: &str, end: &str, bound: usize, count: usize) -> String {
    let plural = if bound == 1 { "" } else { "s" };
    format!("{holder} should have at {end} {bound} item{plural} after validation, not {count}")
}

/// `10`, not `10.0`.
fn number_text(vm: &mut Vm, bound: &Value) -> crate::error::Res<String> {
    vm.str(bound).map(|text| text.strip_suffix(".0").unwrap_or(&text).into())
}

impl Validator {
    /// `valid`, which was made from `input`, if it meets each constraint in `options`.
    pub fn within(&mut self, vm: &mut Vm, options: &Options, valid: Value, input: &Value) -> Checked {
        for (name, bound) in options.0.iter().filter(|(_, bound)| !bound.is_none()) {
            let order = match name.as_str() {
                "gt" => Some((CompareOp::Greater, "greater_than", "greater than")),
                "ge" => Some((CompareOp::GreaterOrEqual, "greater_than_equal", "greater than or equal to")),
                "lt" => Some((CompareOp::Less, "less_than", "less than")),
                "le" => Some((CompareOp::LessOrEqual, "less_than_equal", "less than or equal to")),
                "min_length" | "max_length" | "pattern" | "multiple_of" => None,
                _ => continue,
            };
            vm.look(&valid);
            let broken = match (order, name.as_str()) {
                _ if valid.is_none() => None,
                (Some((op, ..)), _) if vm.compare(op, &valid, bound)? => None,
                (Some((_, code, words)), _) => {
                    Some((code, format!("Input should be {words} {}", number_text(vm, bound)?)))
                }
                (_, "pattern") => match call_library(vm, "re", "search", &[bound.clone(), valid.clone()], &[])? {
                    Value::None(_) => {
                        Some(("string_pattern_mismatch", format!("String should match pattern '{}'", vm.str(bound)?)))
                    }
                    _ => None,
                },
                (_, "multiple_of") => {
                    let rest = vm.binary(BinaryOp::Modulo, &valid, bound)?;
                    let (rest, step) = (vm.float(&rest)?.abs(), vm.float(bound)?.abs());
                    let message = format!("Input should be a multiple of {}", number_text(vm, bound)?);
                    (rest.min(step - rest) > TOLERANCE).then_some(("multiple_of", message))
                }
                (_, end) => wrong_length(&valid, vm.len(&valid)?, end == "min_length", vm.int(bound)?.max(0) as usize),
            };
            if let Some((code, message)) = broken {
                return self.fail(code, message, input);
            }
        }
        Ok(Some(valid))
    }
}

fn wrong_length(value: &Value, length: usize, is_least: bool, bound: usize) -> Option<(&'static str, String)> {
    let (fits, end, code, text_code) = match is_least {
        true => (length >= bound, "least", "too_short", "string_too_short"),
        false => (length <= bound, "most", "too_long", "string_too_long"),
    };
    let holder = match value {
        _ if fits => return None,
        Value::Str(..) => {
            let plural = if bound == 1 { "" } else { "s" };
            return Some((text_code, format!("String should have at {end} {bound} character{plural}")));
        }
        Value::List(..) => "List",
        Value::Tuple(..) => "Tuple",
        Value::Set(..) => "Set",
        Value::Dict(..) => "Dictionary",
        _ => "Value",
    };
    Some((code, miscount(holder, end, bound, length)))
}
