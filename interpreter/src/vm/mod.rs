//! The machine that runs bytecode.

mod budget;
mod building;
mod call;
mod call_site;
mod dispatch;
mod draining;
mod elements;
mod fast;
mod frame;
mod generator;
mod instruction;
mod loops;
mod matching;
mod native_call;
mod parameters;
mod plan;
mod quick_call;
mod registers;
mod stores;
mod tracing;
mod variables;

pub use budget::Budget;
pub use draining::RunOn;
pub use generator::GENERATOR;

use crate::bytecode::{Code, Dst};
use crate::compile::Initial;
use crate::flow::Monitor;
use crate::value::{RecentTexts, SparePairs, Value};
use crate::{Circumstances, Host, Limits, ToolSpec};
use dyepack_taint::Label;
use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub code: &'a Code,
    /// Where its registers start on the stack.
    pub base: usize,
    /// How many open regions belong to the frames below.
    pub floor: usize,
    /// The instruction in progress in the frame below.
    pub called_at: usize,
    /// How many handlers belong to the frames below.
    handlers: u32,
    /// If the bytecode called it: where on the stack its result goes, and the caller's control label.
    caller: (Dst, Label),
    /// If it is a generator's: which items it may yield without stopping.
    run_on: RunOn,
}

#[derive(Clone, Copy)]
pub struct Handler {
    pub target: u32,
    pub exception: u32,
}

pub type LibraryState = HashMap<TypeId, Rc<dyn Any>>;

/// One run of one plan.
pub struct Vm<'a> {
    pub monitor: Monitor,
    /// The session's global variables, then the registers of each frame, then spare ones that are unbound and clean.
    pub stack: Vec<Value>,
    /// Where the spare registers start.
    pub top: usize,
    pub frames: Vec<Frame<'a>>,
    /// The top frame's instruction in progress. It is kept up to date only when that may call or fail.
    pub at: usize,
    /// All the code that can run, by its number. Frames borrow theirs from here.
    pub codes: &'a [Rc<Code>],
    pub handlers: Vec<Handler>,
    pub budget: Budget,
    pub limits: Limits,
    pub host: &'a mut dyn Host,
    pub tools: &'a [ToolSpec],
    /// How each global variable starts, by slot.
    pub globals: &'a [Initial],
    pub circumstances: Circumstances,
    pub output: String,
    pub output_labels: Vec<(Range<usize>, Label)>,
    pub being_printed: Vec<Option<usize>>,
    /// Reused for building strings.
    pub scratch: String,
    pub texts: RecentTexts,
    /// What a frame has just returned or yielded.
    pub result: Value,
    /// What generators have yielded without stopping, for whatever takes them all.
    pub yielded: Vec<Value>,
    /// The innermost generator that may [run on](RunOn), as its taker holds it.
    pub drained: Value,
    pub pairs: SparePairs,
    pub library_state: &'a mut LibraryState,
}

impl Vm<'_> {
    /// State of type `T` that lasts for the session. It must be a cache that no plan can observe, or hold a value
    /// that is changed only inside [`Vm::changing`].
    pub fn state<T: Any + Default>(&mut self) -> Rc<T> {
        let state = self.library_state.entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(T::default()));
        state.clone().downcast().unwrap_or_default()
    }
}
