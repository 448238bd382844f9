//! Values. Each carries its label: for a container, that of this reference to it.

mod class;
mod cycles;
mod function;
mod memory;
mod native;
mod object;
mod recent;
mod sequence;
mod shape;
mod spare_pairs;
mod table;
mod text;

pub use class::{Class, Instance};
pub use cycles::Changed;
pub use function::{Function, Method, Variable};
pub use memory::{Charge, live_bytes};
pub use native::{Args, Flow, Keyword, Module, Native, QuickForm, Type};
pub use object::{Behaviour, Iter, Object, Stream};
pub use recent::RecentTexts;
pub use sequence::{Big, Bytes, List, Tuple};
pub use shape::Shape;
pub use spare_pairs::SparePairs;
pub use table::{Dict, DictKind, Entry, Table, flat_hash, keyed_hash};
pub use text::Str;

use crate::library::kinds::Singleton;
use compact_str::CompactString;
use dyepack_taint::Label;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::rc::Rc;

const CLEAN: Label = Label::CLEAN;

/// Work on a shorter string is covered by the step that does it. A longer one is paid for by its length.
pub const SHORT: usize = 256;

macro_rules! values {
    (
        $($(#[$plain_doc:meta])* $plain:ident $(($payload:ty))?,)*;
        $($(#[$owner_doc:meta])* $owner:ident($owned:ty),)*
    ) => {
        /// Sixteen bytes. The fixed layout puts every variant's label in one place, so reading it takes no branch.
        #[repr(u32)]
        pub enum Value {
            $($(#[$plain_doc])* $plain(Label $(, $payload)?),)*
            $($(#[$owner_doc])* $owner(Label, Rc<$owned>),)*
        }

        enum Variant {
            $($plain,)*
            $($owner,)*
        }

        // The optimiser folds each of these matches into one arm, as long as no arm can fail on its own.
        impl Value {
            /// Whether its variant is `first` or a later one. That takes one comparison.
            #[inline(always)]
            fn is_from(&self, first: Variant) -> bool {
                let variant = match self {
                    $(Value::$plain(..) => Variant::$plain,)*
                    $(Value::$owner(..) => Variant::$owner,)*
                };
                variant as u32 >= first as u32
            }

            #[inline(always)]
            pub fn label(&self) -> Label {
                match self { $(Value::$plain(label, ..))|* | $(Value::$owner(label, _))|* => *label }
            }

            /// Replaces the label. All but the flow rules want `Vm::marked`, which joins.
            #[inline(always)]
            pub fn set_label(&mut self, new: Label) {
                match self { $(Value::$plain(label, ..))|* | $(Value::$owner(label, _))|* => *label = new }
            }

            /// How many values share what an owner owns.
            #[inline(always)]
            fn sharers(&self) -> usize {
                match self {
                    $(Value::$owner(_, owned) => Rc::strong_count(owned),)*
                    _ => 0,
                }
            }

            /// Drops an owner that is not the last.
            #[inline(always)]
            fn leave_to_others(self) {
                match self {
                    $(Value::$owner(_, owned) => leave_to_others(owned),)*
                    other => std::mem::forget(other),
                }
            }

            #[inline(always)]
            fn duplicate(&self) -> Value {
                match *self {
                    $(Value::$plain(label $(, values!(@ payload $payload))?) => {
                        Value::$plain(label $(, values!(@ payload $payload))?)
                    })*
                    $(Value::$owner(label, ref owned) => Value::$owner(label, owned.clone()),)*
                }
            }
        }
    };
    (@ $name:ident $_:ty) => { $name };
}

/// The first variants that own memory, that own other values, and that show those to plans.
const OWNERS: Variant = Variant::Big;
const KEEPERS: Variant = Variant::Function;
const HOLDERS: Variant = Variant::List;

values! {
    /// A variable with no value, or an argument that was left out. Plans never hold one.
    Unbound,
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Native(&'static Native),
    Type(&'static Type),
    Module(&'static Module),
    /// An index into the session's tools.
    Tool(usize),
    ;
    /// Never fits an `Int`.
    Big(Big),
    Str(Str),
    Bytes(Bytes),

    Function(Function),
    Iter(Iter),
    /// A variable that closures share. Plans never hold one.
    Variable(Variable),

    List(List),
    Tuple(Tuple),
    Dict(Dict),
    /// A table whose values are unused.
    Set(Dict),
    Method(Method),
    Class(Class),
    Instance(Instance),
    Object(Object),
}

#[inline(always)]
fn leave_to_others<T>(owned: Rc<T>) {
    // Never so, but the test lets the optimiser leave out the code that frees.
    if Rc::strong_count(&owned) == 1 {
        std::mem::forget(owned);
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        self.clone_under(self.label())
    }
}

impl Value {
    pub const NONE: Value = Value::None(CLEAN);
    pub const UNBOUND: Value = Value::Unbound(CLEAN);

    #[inline(always)]
    pub fn with_label(mut self, label: Label) -> Value {
        self.set_label(label);
        self
    }

    /// A copy with another label. The optimiser makes each of its two copies a few moves, with no match.
    #[inline(always)]
    pub fn clone_under(&self, label: Label) -> Value {
        if !self.is_from(OWNERS) {
            return self.duplicate().with_label(label);
        }
        // One test here stands for the one that `Rc::clone` would make in each arm.
        if self.sharers() == usize::MAX {
            std::process::abort();
        }
        self.duplicate().with_label(label)
    }

    /// Moves it out, under another label. A processor stalls when it reads sixteen bytes that were just written in parts,
    /// as a plain move of a new value would. This reads the parts.
    #[inline(always)]
    pub fn take_under(&mut self, label: Label) -> Value {
        std::mem::take(self).with_label(label)
    }

    /// Assigns. Only freeing the old value takes a call, and that comes last, so nothing need be saved across it.
    #[inline(always)]
    pub fn set(&mut self, new: Value) {
        #[cold]
        #[inline(never)]
        fn free(_: Value) {}

        if self.is_from(OWNERS) {
            if self.sharers() == 1 {
                return free(std::mem::replace(self, new));
            }
            std::mem::take(self).leave_to_others();
        }
        self.fill(new);
    }

    /// Assigns to a place that owns nothing.
    #[inline(always)]
    pub fn fill(&mut self, new: Value) {
        debug_assert!(!self.is_from(OWNERS));
        std::mem::forget(std::mem::replace(self, new));
    }

    /// Whether dropping it might drop other values.
    #[inline(always)]
    fn may_free_others(&self) -> bool {
        self.is_from(KEEPERS)
    }

    /// Whether a deep look must go into it.
    #[inline(always)]
    pub fn holds_values(&self) -> bool {
        self.is_from(HOLDERS)
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Value::None(_))
    }

    pub fn is_unbound(&self) -> bool {
        matches!(self, Value::Unbound(_))
    }

    pub fn tuple(items: Vec<Value>) -> Value {
        Value::Tuple(CLEAN, Rc::new(Tuple::new(items, None)))
    }

    #[inline(always)]
    pub fn pair(first: Value, second: Value) -> Value {
        Value::Tuple(CLEAN, Rc::new(Tuple::pair(first, second)))
    }

    pub fn bytes(bytes: Vec<u8>) -> Value {
        Value::Bytes(CLEAN, Rc::new(Bytes::new(bytes)))
    }

    /// The library object of type `T` that this is. It does not look at any label.
    pub fn downcast<T: Behaviour>(&self) -> Option<&T> {
        match self {
            Value::Object(_, object) => object.downcast(),
            _ => None,
        }
    }

    /// The cell that changes when this value is changed in place.
    #[inline]
    pub fn shape(&self) -> Option<&Shape> {
        match self {
            _ if !self.may_free_others() => None,
            Value::List(_, list) => Some(&list.shape),
            Value::Dict(_, dict) | Value::Set(_, dict) => Some(&dict.shape),
            Value::Instance(_, instance) => Some(&instance.shape),
            Value::Class(_, class) => Some(&class.shape),
            Value::Iter(_, iter) => Some(&iter.position),
            Value::Object(_, object) => Some(object.shape()),
            Value::Variable(_, variable) => Some(&variable.shape),
            _ => None,
        }
    }

    /// Whether it has a shape or is a tuple.
    #[inline(always)]
    pub fn is_container(&self) -> bool {
        let is_container = self.may_free_others() && !matches!(self, Value::Function(..) | Value::Method(..));
        debug_assert_eq!(is_container, self.shape().is_some() || matches!(self, Value::Tuple(..)));
        is_container
    }

    /// Where a value with an identity lives. Plans must never learn it.
    pub fn address(&self) -> Option<usize> {
        Some(match self {
            Value::Native(_, native) => std::ptr::from_ref(*native).addr(),
            Value::Type(_, ty) => std::ptr::from_ref(*ty).addr(),
            Value::Module(_, module) => std::ptr::from_ref(*module).addr(),
            Value::List(_, rc) => Rc::as_ptr(rc).addr(),
            Value::Tuple(_, rc) => Rc::as_ptr(rc).addr(),
            Value::Dict(_, rc) | Value::Set(_, rc) => Rc::as_ptr(rc).addr(),
            Value::Function(_, rc) => Rc::as_ptr(rc).addr(),
            Value::Method(_, rc) => Rc::as_ptr(rc).addr(),
            Value::Class(_, rc) => Rc::as_ptr(rc).addr(),
            Value::Instance(_, rc) => Rc::as_ptr(rc).addr(),
            Value::Iter(_, rc) => Rc::as_ptr(rc).addr(),
            Value::Object(_, rc) => Rc::as_ptr(rc).addr(),
            _ => return None,
        })
    }

    /// How many bytes [`Value::is`] may compare.
    #[inline(always)]
    pub fn bytes_compared(&self, other: &Value) -> usize {
        match (self, other) {
            (Value::Str(_, a), Value::Str(_, b)) => a.len().min(b.len()),
            (Value::Bytes(_, a), Value::Bytes(_, b)) => a.len().min(b.len()),
            (Value::Big(_, a), Value::Big(_, b)) => a.bits().min(b.bits()) as usize / 8,
            _ => 0,
        }
    }

    /// Whether two integers that fit, or two short strings, are equal. No label is looked at.
    #[inline(always)]
    pub fn flatly_equals(&self, other: &Value) -> Option<bool> {
        match (self, other) {
            (Value::Int(_, a), Value::Int(_, b)) => Some(a == b),
            (Value::Str(_, a), Value::Str(_, b)) if a.len() < SHORT => Some(a.equals(b)),
            _ => None,
        }
    }

    /// Python's `is`. Numbers and text have no identity apart from their type and value.
    pub fn is(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::None(_), Value::None(_)) => true,
            (Value::Bool(_, a), Value::Bool(_, b)) => a == b,
            (Value::Int(_, a), Value::Int(_, b)) => a == b,
            (Value::Float(_, a), Value::Float(_, b)) => a.to_bits() == b.to_bits(),
            (Value::Big(_, a), Value::Big(_, b)) => ***a == ***b,
            (Value::Str(_, a), Value::Str(_, b)) => a.as_str() == b.as_str(),
            (Value::Bytes(_, a), Value::Bytes(_, b)) => ***a == ***b,
            (Value::Tool(_, a), Value::Tool(_, b)) => a == b,
            _ if let (Some(Singleton(a, _)), Some(Singleton(b, _))) = (self.downcast(), other.downcast()) => a.is(b),
            _ => self.address().is_some() && self.address() == other.address(),
        }
    }
}

impl Default for Value {
    #[inline(always)]
    fn default() -> Value {
        Value::UNBOUND
    }
}

macro_rules! value_from {
    ($($source:ty: |$input:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from($input: $source) -> Value {
                $value
            }
        }
    )*};
}

value_from! {
    bool: |flag| Value::Bool(CLEAN, flag);
    i64: |number| Value::Int(CLEAN, number);
    usize: |count| Value::Int(CLEAN, count as i64);
    f64: |number| Value::Float(CLEAN, number);
    BigInt: |number| number.to_i64().map_or_else(|| Value::Big(CLEAN, Rc::new(Big::new(number))), Value::from);
    char: |letter| Value::Str(CLEAN, Str::of_char(letter));
    &str: |text| Value::Str(CLEAN, Str::new(text));
    String: |text| Value::Str(CLEAN, Str::new(text));
    CompactString: |text| Value::Str(CLEAN, Str::new(text));
    Rc<Str>: |text| Value::Str(CLEAN, text);
    &'static Type: |ty| Value::Type(CLEAN, ty);
    &'static Native: |native| Value::Native(CLEAN, native);
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::NONE, Into::into)
    }
}

const _: () = assert!(size_of::<Value>() <= 16);
