//! Builds one function's bytecode: instructions, registers, jumps and tables.

use super::scope::{Owner, Scope};
use super::unwind::Block;
use super::{Compiler, Globals};
use crate::bytecode::{Code, Dst, Home, Op, Operands, Region, Src};
use crate::value::{Str, Value};
use ruff_text_size::TextSize;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// A place in the code that may not be known yet.
#[derive(Clone, Copy)]
pub struct Mark(pub u32);

/// What the branches of one test control.
#[derive(Clone, Copy)]
pub struct Control {
    pub meet: Mark,
    pub accumulator: Option<u32>,
}

impl From<Mark> for Control {
    fn from(meet: Mark) -> Control {
        Control { meet, accumulator: None }
    }
}

/// The ways through a statement that have ended so far.
pub struct Ways {
    /// How many registers surely had a value before it.
    known: usize,
    /// The others that each way gives one.
    bound: Option<Vec<u32>>,
}

/// The variables of a comprehension or a class body.
pub struct InnerScope<'a> {
    pub is_class: bool,
    pub homes: Vec<(&'a str, Home)>,
}

#[derive(Default)]
pub struct Unit<'a> {
    pub code: Code,
    pub scope: Scope<'a>,
    pub is_top_level: bool,
    /// Its own variables and those that it captures.
    pub homes: HashMap<&'a str, Home>,
    pub inner: Vec<InnerScope<'a>>,
    /// Registers of the inner variables that functions capture. They are never reused, so that a branch can raise them.
    pub inner_shared: HashMap<(Owner, &'a str), u32>,
    /// Registers below this are variables.
    pub variables: u32,
    /// The first free register.
    pub top: u32,
    pub blocks: Vec<Block<'a>>,
    /// Registers that surely have a value here, and the order in which that became sure.
    bound: HashSet<u32>,
    bound_order: Vec<u32>,
    marks: Vec<u32>,
    /// The last place that was given a mark.
    marked: Option<usize>,
    name_indices: HashMap<String, u32>,
}

impl<'a> Unit<'a> {
    pub fn top_level(scope: Scope<'a>, globals: &Globals) -> Unit<'a> {
        let mut unit = Unit { scope, is_top_level: true, top: globals.initial.len() as u32, ..Unit::default() };
        unit.bound.extend(globals.iter().filter(|(_, global)| global.always_bound).map(|(_, global)| global.slot));
        unit.close_variables();
        unit
    }

    /// Ends the allocation of variables. Later registers are temporary.
    pub fn close_variables(&mut self) {
        let shared: Vec<_> =
            self.scope.inner.iter().copied().filter(|(_, name)| self.scope.shared.contains(name)).collect();
        for variable in shared {
            let register = self.register();
            self.inner_shared.insert(variable, register);
        }
        self.variables = self.top;
        self.code.registers = self.top as usize;
    }

    pub fn register(&mut self) -> u32 {
        self.top += 1;
        self.code.registers = self.code.registers.max(self.top as usize);
        self.top - 1
    }

    pub fn is_bound(&self, register: u32) -> bool {
        register >= self.variables || self.bound.contains(&register)
    }

    pub fn note_bound(&mut self, name: &str, register: u32) {
        if !self.scope.deleted.contains(name) && self.bound.insert(register) {
            self.bound_order.push(register);
        }
    }

    pub fn end_way(&self, ways: &mut Ways) {
        let bound = ways.bound.get_or_insert_with(|| self.bound_order.iter().skip(ways.known).copied().collect());
        bound.retain(|register| self.bound.contains(register));
    }

    pub fn finish(mut self, name: &str, plan: u32) -> Code {
        let place = |mark: &mut u32| *mark = self.marks.get(*mark as usize).copied().unwrap_or_default();
        self.code.ops.iter_mut().filter_map(Op::target_mut).for_each(place);
        self.code.regions.iter_mut().flatten().for_each(|region| place(&mut region.meet));
        let count = self.code.parameters.names.len();
        let arity = (self.code.parameters.are_just(count) && !self.code.is_generator).then_some(count as u32);
        Code { name: name.into(), plan, arity, tuned: super::tune::tuned(&self.code), ..self.code }
    }
}

impl Compiler<'_> {
    pub(super) fn emit(&mut self, op: Op) {
        self.instructions += 1;
        self.unit.code.ops.push(op);
        self.unit.code.lines.push(self.lines.number(self.offset));
        self.unit.code.regions.push(None);
    }

    /// Emits a branch or a `TryEnter`.
    pub(super) fn emit_region(&mut self, op: Op, control: impl Into<Control>) {
        let Control { meet, accumulator } = control.into();
        self.emit(op);
        if let Some(region) = self.unit.code.regions.last_mut() {
            *region = Some(Region { meet: meet.0, accumulator });
        }
    }

    /// Emits an instruction whose result goes to a new temporary register.
    pub(super) fn emit_value(&mut self, op: impl FnOnce(Dst) -> Op) -> Src {
        let register = self.unit.register();
        self.emit(op(Dst::temporary(register)));
        Src::register(register)
    }

    pub(super) fn mark(&mut self) -> Mark {
        self.unit.marks.push(0);
        Mark(self.unit.marks.len() as u32 - 1)
    }

    fn place_at(&mut self, mark: Mark, at: usize) {
        if let Some(place) = self.unit.marks.get_mut(mark.0 as usize) {
            *place = at as u32;
        }
        self.unit.marked = Some(at);
    }

    pub(super) fn place(&mut self, mark: Mark) {
        self.place_at(mark, self.unit.code.ops.len());
    }

    /// Places a mark at which paths meet.
    pub(super) fn place_meet(&mut self, mark: Mark) {
        if !matches!(self.unit.code.ops.last(), Some(Op::Meet)) || self.unit.marked == Some(self.unit.code.ops.len()) {
            self.emit(Op::Meet);
        }
        self.place_at(mark, self.unit.code.ops.len() - 1);
    }

    pub(super) fn jump(&mut self, target: Mark) {
        self.emit(Op::Jump { target: target.0 });
    }

    pub(super) fn constant(&mut self, value: impl Into<Value>) -> Src {
        let value = match value.into() {
            Value::Str(_, text) => self.text(&text).into(),
            value => value,
        };
        self.unit.code.constants.push(value);
        Src::constant(self.unit.code.constants.len() - 1)
    }

    pub(super) fn text(&mut self, text: &str) -> Rc<Str> {
        self.texts.entry(text.into()).or_insert_with(|| Str::new(text)).clone()
    }

    pub(super) fn name_index(&mut self, name: &str) -> u32 {
        let (text, names) = (self.text(name), &mut self.unit.code.names);
        *self.unit.name_indices.entry(name.into()).or_insert_with(|| {
            names.push(text);
            names.len() as u32 - 1
        })
    }

    pub(super) fn operands(&mut self, operands: Vec<Src>) -> Operands {
        self.unit.code.operands.push(operands);
        Operands(self.unit.code.operands.len() as u32 - 1)
    }

    /// Frees, afterwards, the temporary registers that `compile` takes.
    pub(super) fn scratch<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let top = self.unit.top;
        let result = compile(self);
        self.unit.top = top;
        result
    }

    /// Compiles code that may be skipped, so that what it assigns is not sure to have a value afterwards.
    pub(super) fn maybe<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.unit.bound_order.len();
        let result = compile(self);
        for register in self.unit.bound_order.split_off(known) {
            self.unit.bound.remove(&register);
        }
        result
    }

    /// As [`Compiler::maybe`], for code that also ends wherever it calls [`Unit::end_way`]. What all those ways assign is
    /// sure to have a value afterwards.
    pub(super) fn one_of(&mut self, compile: impl FnOnce(&mut Self, &mut Ways)) {
        let mut ways = Ways { known: self.unit.bound_order.len(), bound: None };
        self.maybe(|this| {
            compile(this, &mut ways);
            this.unit.end_way(&mut ways);
        });
        self.unit.bound.extend(ways.bound.iter().flatten());
        self.unit.bound_order.extend(ways.bound.into_iter().flatten());
    }

    /// Compiles with instructions and problems attributed to `offset`.
    pub(super) fn at<T>(&mut self, offset: TextSize, compile: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.offset, offset);
        let result = compile(self);
        self.offset = outer;
        result
    }
}
