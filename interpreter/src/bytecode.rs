//! Register bytecode.

use crate::flow::Extents;
use crate::flow::effect::{Effect, Path};
use crate::ops::{BinaryOp, CompareOp, UnaryOp};
use crate::value::{Flow, Module, Native, QuickForm, Str, Type, Value};
use std::cell::Cell;
use std::rc::Rc;

const FLAG: u32 = 1 << 31;

/// A register of the frame, or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Src(u32);

impl Src {
    pub fn register(register: u32) -> Src {
        Src(register)
    }

    pub fn constant(index: usize) -> Src {
        Src(index as u32 | FLAG)
    }

    pub fn as_register(self) -> Option<u32> {
        (self.0 & FLAG == 0).then_some(self.0)
    }

    /// One bounds check tells a register from a constant too.
    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "the compiler names only constants that it made")]
    pub fn read_in<'a>(self, registers: &'a [Value], code: &'a Code) -> &'a Value {
        match registers.get(self.0 as usize) {
            Some(value) => value,
            None => &code.constants[(self.0 ^ FLAG) as usize],
        }
    }
}

/// A register to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dst(u32);

impl Dst {
    /// For a value that is used up under the control label that it was made under.
    pub fn temporary(register: u32) -> Dst {
        Dst(register)
    }

    /// For a value that may outlive the branch that it is made in, and so joins the control label.
    pub fn lasting(register: u32) -> Dst {
        Dst(register | FLAG)
    }

    #[inline(always)]
    pub fn register(self) -> u32 {
        self.0 & !FLAG
    }

    /// The same, counted from the bottom of the stack.
    #[inline(always)]
    pub fn above(self, base: usize) -> Dst {
        Dst(self.0 + base as u32)
    }

    #[inline(always)]
    pub fn is_lasting(self) -> bool {
        self.0 & FLAG != 0
    }
}

/// An index into [`Code::operands`].
#[derive(Clone, Copy, Debug)]
pub struct Operands(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    List,
    Tuple,
    Set,
    /// Keys and values take turns.
    Dict,
    /// A dict whose keys are constant strings that all differ.
    Fields,
    /// Start, stop and step.
    Slice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    None,
    Str,
    Repr,
    Ascii,
}

/// A step of pattern matching, on a subject and an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// Whether the subject is a sequence of exactly so many items.
    Length,
    AtLeast,
    IsMapping,
    /// A copy of the subject without the keys in a tuple.
    Rest,
    /// The argument is a class, a count of positional patterns, then attribute names. Gives a tuple of the parts to
    /// match, or `None`.
    Class,
}

/// Fields are laid out in order, so small ones come first.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Op {
    Move {
        dst: Dst,
        src: Src,
    },
    /// Raises if the register is unbound.
    CheckBound {
        register: u32,
        name: u32,
        global: bool,
    },
    LoadGlobal {
        dst: Dst,
        slot: u32,
        name: u32,
    },
    StoreGlobal {
        slot: u32,
        src: Src,
    },
    /// Puts the register's value into a new shared variable, and that into the register.
    Share {
        register: u32,
        may_be_deleted: bool,
    },
    LoadShared {
        dst: Dst,
        register: u32,
        name: u32,
    },
    StoreShared {
        register: u32,
        src: Src,
    },
    Import {
        dst: Dst,
        import: u32,
    },

    // The commonest operators have an instruction each, to save a second dispatch.
    Add {
        in_place: bool,
        dst: Dst,
        left: Src,
        right: Src,
    },
    Subtract {
        in_place: bool,
        dst: Dst,
        left: Src,
        right: Src,
    },
    Multiply {
        in_place: bool,
        dst: Dst,
        left: Src,
        right: Src,
    },
    Binary {
        op: BinaryOp,
        in_place: bool,
        dst: Dst,
        left: Src,
        right: Src,
    },
    Unary {
        op: UnaryOp,
        dst: Dst,
        src: Src,
    },
    Not {
        dst: Dst,
        src: Src,
    },
    Compare {
        op: CompareOp,
        dst: Dst,
        left: Src,
        right: Src,
    },

    GetItem {
        dst: Dst,
        container: Src,
        key: Src,
    },
    /// `parts` are the start, the stop and the step.
    GetSlice {
        dst: Dst,
        container: Src,
        parts: Operands,
    },
    /// The element at `key` is about to be changed in place.
    Aim {
        container: Src,
        key: Src,
    },
    SetItem {
        container: Src,
        key: Src,
        value: Src,
    },
    DeleteItem {
        container: Src,
        key: Src,
    },
    GetAttribute {
        dst: Dst,
        object: Src,
        name: u32,
    },
    SetAttribute {
        object: Src,
        name: u32,
        value: Src,
    },
    DeleteAttribute {
        object: Src,
        name: u32,
    },

    Build {
        kind: Collection,
        dst: Dst,
        items: Operands,
    },
    /// Adds to a collection that only this register holds. `value` is for dicts.
    Accumulate {
        into: u32,
        item: Src,
        value: Src,
    },
    /// `*items` or `**items`, into a collection that only this register holds.
    Spread {
        into: u32,
        items: Src,
        unique_keys: bool,
    },
    ListToTuple {
        dst: Dst,
        list: u32,
    },
    /// Fills `count` registers from `first`. The one at `star`, unless that is `count`, gets a list of the rest.
    Unpack {
        src: Src,
        first: u32,
        count: u16,
        star: u16,
    },
    /// Unpacks into two different registers.
    UnpackPair {
        /// Whether `src` is a temporary that nothing reads again.
        is_last_use: bool,
        src: Src,
        first: Dst,
        second: Dst,
    },
    Format {
        conversion: Conversion,
        dst: Dst,
        src: Src,
        spec: Src,
    },
    /// Joins the `str` of each part.
    Concat {
        dst: Dst,
        parts: Operands,
    },
    MakeFunction {
        dst: Dst,
        code: u32,
        defaults: Operands,
    },
    /// `parts` are the name, the bases, the keywords, the attributes and the annotations.
    MakeClass {
        dst: Dst,
        parts: Operands,
    },
    Match {
        test: Matching,
        dst: Dst,
        subject: Src,
        argument: Src,
    },

    /// The next call may call `callback` back, as often as `data` says.
    ExpectCallback {
        callback: Src,
        data: Operands,
    },
    Call {
        dst: Dst,
        callee: Src,
        site: u32,
    },
    /// The site's first argument is the receiver.
    CallMethod {
        dst: Dst,
        site: u32,
    },
    /// `arguments` are a list and a dict.
    CallSpread {
        dst: Dst,
        callee: Src,
        arguments: Operands,
    },
    Return {
        src: Src,
    },
    Yield {
        dst: Dst,
        src: Src,
    },

    Jump {
        target: u32,
    },
    /// Jumps if the truth of `test` is `when`.
    Branch {
        when: bool,
        test: Src,
        target: u32,
    },
    BranchCompare {
        op: CompareOp,
        when: bool,
        left: Src,
        right: Src,
        target: u32,
    },
    /// Sets up a loop in three registers from `state`.
    ForStart {
        state: u32,
        iterable: Src,
    },
    /// Jumps to `body` with the next item, if there is one.
    ForNext {
        dst: Dst,
        state: u32,
        body: u32,
    },
    /// What the generator of a loop that has just ended returned.
    Returned {
        dst: Dst,
        state: u32,
    },
    /// Where the paths of a branch may meet again.
    Meet,

    /// An exception goes to the register `exception`, the place that it came from to the next, and control to `handler`.
    TryEnter {
        handler: u32,
        exception: u32,
    },
    TryExit,
    /// Whether an exception is of a class, or of one in a tuple.
    Catches {
        dst: Dst,
        exception: Src,
        class: Src,
    },
    Raise {
        src: Src,
    },
    /// Raises what a `TryEnter` caught, as from its first place.
    Reraise {
        exception: u32,
    },

    // Only `Code::tuned` has these, which take a register and a constant.
    AddInt {
        dst: Dst,
        left: u32,
        right: i32,
    },
    SubtractInt {
        dst: Dst,
        left: u32,
        right: i32,
    },
    MultiplyInt {
        dst: Dst,
        left: u32,
        right: i32,
    },
    ModuloInt {
        dst: Dst,
        left: u32,
        right: i32,
    },
    FloorDivideInt {
        dst: Dst,
        left: u32,
        right: i32,
    },
    /// Jumps if the truth of `left < right` is `when`.
    BranchLess {
        when: bool,
        left: u32,
        right: i32,
        target: u32,
    },
    BranchEqual {
        when: bool,
        left: u32,
        right: i32,
        target: u32,
    },
}

const _: () = assert!(size_of::<Op>() <= 16);

impl Op {
    /// Where it may jump to.
    pub fn target_mut(&mut self) -> Option<&mut u32> {
        match self {
            Op::Jump { target } | Op::Branch { target, .. } | Op::BranchCompare { target, .. } => Some(target),
            Op::ForNext { body: target, .. } | Op::TryEnter { handler: target, .. } => Some(target),
            _ => None,
        }
    }
}

/// A method that the dispatch loop runs itself, when the receiver is a list, a dict, a set or a string.
#[derive(Clone, Copy)]
pub enum Shortcut {
    None,
    Append,
    Pop,
    Get,
    SetDefault,
    Add,
    Text(QuickForm, Flow),
}

pub struct CallSite {
    pub shortcut: Shortcut,
    pub arguments: Vec<Src>,
    /// The names of the last arguments.
    pub keywords: Vec<Rc<Str>>,
    pub method: Option<Rc<Str>>,
    /// The method that this site found last, and on which type.
    pub cache: Cell<Option<(&'static Type, &'static Native)>>,
    /// The same, for a function of a module.
    pub member: Cell<Option<(&'static Module, &'static Native)>>,
    /// The library function that it last called with keywords, with how many arguments, and their places if all have one.
    pub places: Cell<Option<(&'static Native, usize, Option<Places>)>>,
}

pub const MAX_PLACES: usize = 8;

/// For each argument of a call, the position that it fills, and how many positions that makes.
#[derive(Clone, Copy)]
pub struct Places {
    pub of_arguments: [u8; MAX_PLACES],
    pub count: u8,
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Home {
    Register(u32),
    /// In the shared variable that this register holds.
    Shared(u32),
    Global(u32),
}

/// What a branch or a `try` controls, before the jumps in it are followed.
pub struct Region {
    /// The `Meet` at the end of its statement or expression.
    pub meet: u32,
    /// The register of the comprehension whose length the branch decides.
    pub accumulator: Option<u32>,
}

#[derive(Default)]
pub struct Parameters {
    /// Positional ones, then keyword-only ones. They take the first registers, and `*args` and `**kwargs` the next.
    pub names: Vec<Rc<Str>>,
    pub positional_only: usize,
    pub positional: usize,
    pub star: bool,
    pub double_star: bool,
}

pub struct Import {
    pub module: &'static Module,
    pub member: Option<&'static str>,
}

/// A compiled function, or a plan's top level, whose first registers are the session's global variables.
#[derive(Default)]
pub struct Code {
    pub name: String,
    pub plan: u32,
    /// Its place in `Vm::codes`.
    pub number: Cell<usize>,
    pub ops: Vec<Op>,
    /// The same instructions, as the dispatch loop takes them. What it declines is run from `ops`.
    pub tuned: Vec<Op>,
    /// For each instruction.
    pub lines: Vec<u32>,
    pub constants: Vec<Value>,
    pub names: Vec<Rc<Str>>,
    pub operands: Vec<Vec<Src>>,
    pub sites: Vec<CallSite>,
    pub imports: Vec<Import>,
    pub functions: Vec<Rc<Code>>,
    pub registers: usize,
    pub parameters: Parameters,
    /// For each shared variable that it captures: the register in the function around it, and its own.
    pub captures: Vec<(u32, u32)>,
    pub is_generator: bool,
    /// How many positional arguments fill its parameters exactly, if any do and a call runs it at once.
    pub arity: Option<u32>,
    /// By instruction, in order.
    pub effects: Vec<(u32, Effect)>,
    /// By instruction, in order: a variable that is assigned, and where its value is taken from.
    pub aliases: Vec<(u32, Home, Path)>,
    /// By instruction, for those that branch and for `TryEnter`.
    pub regions: Vec<Option<Region>>,
    pub extents: Extents,
}

impl Parameters {
    /// Whether so many positional arguments fill them exactly.
    #[inline(always)]
    pub fn are_just(&self, count: usize) -> bool {
        count == self.positional && count == self.names.len() && !self.star && !self.double_star
    }
}

impl Code {
    /// Adds this to `codes`, and then all that is inside it.
    pub fn enrol(self: &Rc<Code>, codes: &mut Vec<Rc<Code>>) {
        codes.push(self.clone());
        self.functions.iter().for_each(|function| function.enrol(codes));
    }

    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "the compiler names only sites that it made")]
    pub fn site(&self, site: u32) -> &CallSite {
        &self.sites[site as usize]
    }
}
