//! Moves values into registers.

use crate::value::Value;

#[inline(always)]
#[expect(clippy::indexing_slicing, reason = "a frame has every register that its code names")]
pub fn register(registers: &mut [Value], register: u32) -> &mut Value {
    &mut registers[register as usize]
}

/// The registers of the frame that starts at `base`, and the spare ones after them.
#[inline(always)]
#[expect(clippy::indexing_slicing, reason = "the stack holds every open frame")]
pub fn frame_at(stack: &[Value], base: usize) -> &[Value] {
    &stack[base..]
}

#[inline(always)]
#[expect(clippy::indexing_slicing, reason = "the stack holds every open frame")]
pub fn frame_at_mut(stack: &mut [Value], base: usize) -> &mut [Value] {
    &mut stack[base..]
}

/// Puts `$value` in `$place`. What the value was made from is no longer borrowed when `$place` is evaluated.
macro_rules! put {
    ($place:expr, $value:expr) => {{
        // With nothing to drop in a panic, it can stay in the processor's registers.
        let value = std::mem::ManuallyDrop::new($value);
        Value::set($place, std::mem::ManuallyDrop::into_inner(value))
    }};
}

/// Copies `$source` to `$place`, under `$label`.
macro_rules! copy {
    ($source:expr, $label:expr, $place:expr) => {{
        let label = $label;
        put!($place, $source.clone_under(label))
    }};
}

pub(super) use {copy, put};

/// For an operand that was left out.
pub const NONE: &Value = &Value::NONE;
