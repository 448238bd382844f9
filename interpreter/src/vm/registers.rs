//! Moves values into registers.
//!
//! A processor stalls when it reads sixteen bytes that were just written in parts. So the hot paths never build a value
//! and then move it: they take the old one apart, and write the parts where they belong.

use crate::value::Value;

#[inline(always)]
#[expect(clippy::indexing_slicing, reason = "a frame has every register that its code names")]
pub fn register(registers: &mut [Value], register: u32) -> &mut Value {
    &mut registers[register as usize]
}

/// Builds `$value` in `$place`.
macro_rules! put {
    ($place:expr, $value:expr) => {
        std::mem::forget(std::mem::replace($place.release(), $value))
    };
}

/// Copies `$source` to `$place`, under `$label`. The source is no longer borrowed when `$place` is evaluated.
macro_rules! copy {
    ($source:expr, $label:expr, $place:expr) => {
        copy!($source, $label, $place; Int Float Bool; Str List Dict Tuple Instance Function)
    };
    ($source:expr, $label:expr, $place:expr; $($plain:ident)*; $($counted:ident)*) => {{
        let label = $label;
        match $source {
            $(&Value::$plain(_, payload) => put!($place, Value::$plain(label, payload)),)*
            $(Value::$counted(_, payload) => {
                let payload = std::rc::Rc::clone(payload);
                put!($place, Value::$counted(label, payload))
            })*
            Value::None(_) => put!($place, Value::None(label)),
            other => {
                let (copy, place) = (other.clone(), $place);
                place.set(copy);
                place.set_label(label);
            }
        }
    }};
}

pub(super) use {copy, put};
