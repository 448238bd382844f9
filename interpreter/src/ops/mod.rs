//! What Python's operators do to values. Every method here looks at whatever it reads.

mod arithmetic;
mod attributes;
mod binary;
mod classes;
mod compare;
mod convert;
mod items;
mod iterate;
mod repr;
mod slice;
mod sort;
mod spelt_out;
mod tables;

pub use arithmetic::{MAX_INT_BITS, big_to_float, floor_divide, modulo};
pub use attributes::{Descriptor, SUPER, TYPE_OF};
pub use classes::Blueprint;
pub use iterate::{Cursor, Part};
pub use repr::{float_repr, write_str_repr};
pub use slice::{SLICE, Slice};

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    LeftShift,
    RightShift,
    And,
    Or,
    Xor,
    MatrixMultiply,
}

impl BinaryOp {
    /// Its symbol, and its special methods: the plain one, the reflected one, and the one that works in place.
    pub fn spelling(self) -> (&'static str, [&'static str; 3]) {
        macro_rules! methods {
            ($stem:literal) => {
                [concat!("__", $stem, "__"), concat!("__r", $stem, "__"), concat!("__i", $stem, "__")]
            };
        }
        match self {
            BinaryOp::Add => ("+", methods!("add")),
            BinaryOp::Subtract => ("-", methods!("sub")),
            BinaryOp::Multiply => ("*", methods!("mul")),
            BinaryOp::Divide => ("/", methods!("truediv")),
            BinaryOp::FloorDivide => ("//", methods!("floordiv")),
            BinaryOp::Modulo => ("%", methods!("mod")),
            BinaryOp::Power => ("** or pow()", methods!("pow")),
            BinaryOp::LeftShift => ("<<", methods!("lshift")),
            BinaryOp::RightShift => (">>", methods!("rshift")),
            BinaryOp::And => ("&", methods!("and")),
            BinaryOp::Or => ("|", methods!("or")),
            BinaryOp::Xor => ("^", methods!("xor")),
            BinaryOp::MatrixMultiply => ("@", methods!("matmul")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negative,
    Positive,
    Invert,
    Absolute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Is,
    IsNot,
    In,
    NotIn,
}

impl CompareOp {
    /// Whether it holds of two things in this order. Never, for `is` and `in`.
    #[inline(always)]
    pub fn holds(self, order: Ordering) -> bool {
        is_among(self.orders(), order)
    }

    /// The orders of which it holds: a bit each for less, equal and greater.
    #[inline(always)]
    pub fn orders(self) -> u8 {
        match self {
            CompareOp::Equal => 0b010,
            CompareOp::NotEqual => 0b101,
            CompareOp::Less => 0b001,
            CompareOp::LessOrEqual => 0b011,
            CompareOp::Greater => 0b100,
            CompareOp::GreaterOrEqual => 0b110,
            _ => 0,
        }
    }

    /// Whether it is neither `is` nor `in`.
    #[inline(always)]
    pub fn is_order(self) -> bool {
        !matches!(self, CompareOp::Is | CompareOp::IsNot | CompareOp::In | CompareOp::NotIn)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, CompareOp::Equal | CompareOp::NotEqual)
    }

    /// For a type with no order: the answer to `==` or `!=`, and none to the others.
    pub fn by_equality(self, equal: bool) -> Option<bool> {
        self.is_equality().then_some(equal == (self == CompareOp::Equal))
    }

    /// The same question with the operands swapped.
    pub fn swapped(self) -> CompareOp {
        match self {
            CompareOp::Less => CompareOp::Greater,
            CompareOp::LessOrEqual => CompareOp::GreaterOrEqual,
            CompareOp::Greater => CompareOp::Less,
            CompareOp::GreaterOrEqual => CompareOp::LessOrEqual,
            same => same,
        }
    }

    /// Its symbol and its special method.
    pub fn spelling(self) -> (&'static str, &'static str) {
        match self {
            CompareOp::Equal => ("==", "__eq__"),
            CompareOp::NotEqual => ("!=", "__ne__"),
            CompareOp::Less => ("<", "__lt__"),
            CompareOp::LessOrEqual => ("<=", "__le__"),
            CompareOp::Greater => (">", "__gt__"),
            CompareOp::GreaterOrEqual => (">=", "__ge__"),
            CompareOp::Is | CompareOp::IsNot => ("is", ""),
            CompareOp::In | CompareOp::NotIn => ("in", "__contains__"),
        }
    }
}

/// Whether `order` is one of some [`CompareOp::orders`]. It takes no branch.
#[inline(always)]
fn is_among(orders: u8, order: Ordering) -> bool {
    orders >> (order as i8 + 1) & 1 == 1
}
