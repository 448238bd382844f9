//! `pydantic`, in the manner of its version 2.

mod adapter;
mod checks;
mod field;
mod model;

pub use checks::info_for;
pub use field::FieldInfo;
pub use model::{BASE_MODEL, RECORD, UNSET, unset_names};

use super::schema::{AWARE_DATETIME, EMAIL, NAIVE_DATETIME, VALIDATION_ERROR};
use super::{dict, list, numbers, set, text};
use crate::value::{Module, Native};
use field::{FIELD_INFO, constrained, constrained_items, signed, url};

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
        Native::computes("conlist", "item_type ; min_length? max_length?", |vm, args| {
            constrained_items(vm, &list::LIST, args)
        }),
        Native::computes("conset", "item_type ; min_length? max_length?", |vm, args| {
            constrained_items(vm, &set::SET, args)
        }),
        Native::computes("create_model", "model_name **", model::create),
    ],
    types: &[
        &BASE_MODEL,
        &FIELD_INFO,
        &adapter::TYPE_ADAPTER,
        &VALIDATION_ERROR,
        &EMAIL,
        &NAIVE_DATETIME,
        &AWARE_DATETIME,
        &checks::INFO,
    ],
    constants: &[
        ("PositiveInt", |vm| signed(vm, &numbers::INT, "gt")),
        ("NegativeInt", |vm| signed(vm, &numbers::INT, "lt")),
        ("NonNegativeInt", |vm| signed(vm, &numbers::INT, "ge")),
        ("NonPositiveInt", |vm| signed(vm, &numbers::INT, "le")),
        ("NonPositiveFloat", |vm| signed(vm, &numbers::FLOAT, "le")),
        ("HttpUrl", |vm| url(vm, "https?")),
        ("AnyHttpUrl", |vm| url(vm, "https?")),
        ("AnyUrl", |vm| url(vm, "[A-Za-z][A-Za-z0-9+.-]*")),
        ("PositiveFloat", |vm| signed(vm, &numbers::FLOAT, "gt")),
        ("NegativeFloat", |vm| signed(vm, &numbers::FLOAT, "lt")),
        ("NonNegativeFloat", |vm| signed(vm, &numbers::FLOAT, "ge")),
    ],
};
