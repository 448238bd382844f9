//! `pydantic`, in the manner of its version 2.

mod checks;
mod field;
mod model;

pub use checks::info_for;
pub use field::FieldInfo;
pub use model::{BASE_MODEL, UNSET, unset_names};

use super::schema::{AWARE_DATETIME, EMAIL, NAIVE_DATETIME, VALIDATION_ERROR};
use super::{dict, numbers, text};
use crate::value::{Module, Native};
use field::{constrained, signed};

pub static MODULE: Module = Module {
    name: "pydantic",
    functions: &[
        field::FIELD,
        Native::computes("ConfigDict", "**", |vm, args| vm.call_unseen(&(&dict::DICT).into(), args)),
        Native::computes("field_validator", "field * mode? check_fields?", checks::field_validator),
        Native::computes("model_validator", "; mode?", checks::model_validator),
        Native::computes("conint", "; gt? ge? lt? le? multiple_of?", |vm, args| {
            Ok(constrained(vm, &numbers::INT, args.keywords))
        }),
        Native::computes("confloat", "; gt? ge? lt? le? multiple_of?", |vm, args| {
            Ok(constrained(vm, &numbers::FLOAT, args.keywords))
        }),
        Native::computes("constr", "; min_length? max_length? pattern?", |vm, args| {
            Ok(constrained(vm, &text::STR, args.keywords))
        }),
    ],
    types: &[&BASE_MODEL, &VALIDATION_ERROR, &EMAIL, &NAIVE_DATETIME, &AWARE_DATETIME, &checks::INFO],
    constants: &[
        ("PositiveInt", |vm| signed(vm, &numbers::INT, "gt")),
        ("NegativeInt", |vm| signed(vm, &numbers::INT, "lt")),
        ("NonNegativeInt", |vm| signed(vm, &numbers::INT, "ge")),
        ("PositiveFloat", |vm| signed(vm, &numbers::FLOAT, "gt")),
        ("NegativeFloat", |vm| signed(vm, &numbers::FLOAT, "lt")),
        ("NonNegativeFloat", |vm| signed(vm, &numbers::FLOAT, "ge")),
    ],
};
