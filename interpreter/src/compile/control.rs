//! Tests, `if`, and loops.

use super::Compiler;
use super::emit::{Control, Mark};
use super::expression::comparison;
use super::statement::NO_ASYNC;
use super::unwind::Block;
use crate::bytecode::{Dst, Op, Src};
use ruff_python_ast::{self as ast, BoolOp, Expr, Stmt, UnaryOp};
use ruff_text_size::Ranged;

/// Whether a body never runs on past its end, because its last statement raises.
pub(super) fn always_raises(body: &[Stmt]) -> bool {
    match body.last() {
        Some(Stmt::Raise(_)) => true,
        Some(Stmt::Assert(assert)) => assert.test.as_boolean_literal_expr().is_some_and(|test| !test.value),
        Some(Stmt::If(ast::StmtIf { body, elif_else_clauses: others, .. })) => {
            others.last().is_some_and(|last| last.test.is_none())
                && always_raises(body)
                && others.iter().all(|clause| always_raises(&clause.body))
        }
        _ => false,
    }
}

impl<'a> Compiler<'a> {
    /// Jumps to `target` if the truth of `test` is `when`.
    pub(super) fn jump_if(&mut self, test: &'a Expr, when: bool, target: Mark, control: Control) {
        self.at(test.start(), |this| this.scratch(|this| this.jump_on(test, when, target, control)));
    }

    fn jump_on(&mut self, test: &'a Expr, when: bool, target: Mark, control: Control) {
        match test {
            Expr::BooleanLiteral(literal) if literal.value == when => self.jump(target),
            Expr::BooleanLiteral(_) => {}
            Expr::UnaryOp(not) if not.op == UnaryOp::Not => self.jump_if(&not.operand, !when, target, control),
            Expr::BoolOp(ast::ExprBoolOp { op, values, .. }) => {
                // The truth of one part that settles the whole.
                let (settling, skip) = (*op == BoolOp::Or, self.mark());
                let early = if settling == when { target } else { skip };
                let [first, middle @ .., last] = values.as_slice() else { return };
                self.jump_if(first, settling, early, control);
                self.maybe(|this| {
                    middle.iter().for_each(|part| this.jump_if(part, settling, early, control));
                    this.jump_if(last, when, target, control);
                });
                self.place(skip);
            }
            Expr::Compare(compare) if let ([op], [right]) = (&*compare.ops, &*compare.comparators) => {
                let (left, right) = (self.operand(&compare.left), self.operand(right));
                self.emit_region(
                    Op::BranchCompare { op: comparison(*op), when, left, right, target: target.0 },
                    control,
                );
            }
            _ => {
                let test = self.operand(test);
                self.branch(test, when, target, control);
            }
        }
    }

    pub(super) fn branch(&mut self, test: Src, when: bool, target: Mark, control: impl Into<Control>) {
        self.emit_region(Op::Branch { when, test, target: target.0 }, control);
    }

    /// A side that always raises never meets the other, so with no handler the other is not under the test's label.
    pub(super) fn if_statement(&mut self, statement: &'a ast::StmtIf) {
        let later = statement.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &*clause.body));
        let mut clauses = std::iter::once((Some(&*statement.test), &*statement.body)).chain(later).peekable();
        let end = self.mark();
        self.one_of(|this, ways| {
            while let Some((test, body)) = clauses.next() {
                let Some(test) = test else { return this.body(body) };
                let next = this.mark();
                if let Some((_, raising)) = clauses.next_if(|(test, body)| test.is_none() && always_raises(body)) {
                    this.guard(test, true, raising, next);
                    this.body(body);
                } else if always_raises(body) {
                    this.guard(test, false, body, next);
                } else {
                    this.jump_if(test, false, next, end.into());
                    this.maybe(|this| {
                        this.body(body);
                        this.unit.end_way(ways);
                    });
                    if clauses.peek().is_some() {
                        this.jump(end);
                    }
                    this.place(next);
                }
            }
        });
        self.place_meet(end);
    }

    /// Compiles `if test: ...; return` and a rest that always raises, which is then that statement's `else`.
    pub(super) fn returns_or_raises(&mut self, stmt: &'a Stmt, rest: &'a [Stmt]) -> bool {
        let Stmt::If(ast::StmtIf { test, body, elif_else_clauses, .. }) = stmt else { return false };
        let is_short = rest.len() <= 4 && !rest.iter().any(Stmt::is_if_stmt);
        let fits = elif_else_clauses.is_empty()
            && body.last().is_some_and(Stmt::is_return_stmt)
            && is_short
            && always_raises(rest);
        if fits {
            let passed = self.mark();
            self.guard(test, true, rest, passed);
            self.body(body);
        }
        fits
    }

    fn guard(&mut self, test: &'a Expr, passes_when: bool, raising: &'a [Stmt], passed: Mark) {
        self.jump_if(test, passes_when, passed, passed.into());
        self.maybe(|this| this.body(raising));
        self.place_meet(passed);
    }

    /// Compiles a loop's body, and ends it where `continue` goes.
    fn loop_body(&mut self, body: &'a [Stmt], end: Mark) {
        let again = self.mark();
        self.unit.blocks.push(Block::Loop { again, end, is_continued: false });
        self.body(body);
        if let Some(Block::Loop { is_continued: true, .. }) = self.unit.blocks.pop() {
            self.place_meet(again);
        }
    }

    fn loop_end(&mut self, orelse: &'a [Stmt], end: Mark) {
        self.maybe(|this| this.body(orelse));
        self.place_meet(end);
    }

    pub(super) fn while_statement(&mut self, repeat: &'a ast::StmtWhile) {
        let (top, exit, end) = (self.mark(), self.mark(), self.mark());
        self.place(top);
        self.jump_if(&repeat.test, false, exit, exit.into());
        self.maybe(|this| this.loop_body(&repeat.body, end));
        self.offset = repeat.start();
        self.jump(top);
        self.place_meet(exit);
        self.loop_end(&repeat.orelse, end);
    }

    pub(super) fn for_statement(&mut self, repeat: &'a ast::StmtFor) {
        if repeat.is_async {
            self.reject(repeat, "`async for` is not supported", NO_ASYNC);
        }
        let (state, end) = (self.start_loop(|this| this.operand(&repeat.iter)), self.mark());
        self.for_each(state, Some(&repeat.target), None, |this, _| {
            this.loop_body(&repeat.body, end);
            this.loops_over(&repeat.target, &repeat.iter);
        });
        self.loop_end(&repeat.orelse, end);
    }

    /// Gives the first of the loop's three registers.
    pub(super) fn start_loop(&mut self, iterable: impl FnOnce(&mut Self) -> Src) -> u32 {
        let [state, ..] = [(); 3].map(|()| self.unit.register());
        let iterable = self.scratch(iterable);
        self.emit(Op::ForStart { state, iterable });
        state
    }

    /// Compiles a loop that has been started. `body` gets the item, if there is no target.
    pub(super) fn for_each(
        &mut self,
        state: u32,
        target: Option<&'a Expr>,
        accumulator: Option<u32>,
        body: impl FnOnce(&mut Self, Src),
    ) {
        let (top, next, exit, offset) = (self.mark(), self.mark(), self.mark(), self.offset);
        let name = target.and_then(Expr::as_name_expr).map(|name| name.id.as_str());
        let direct = name.and_then(|name| match self.home(name)? {
            crate::bytecode::Home::Register(register) => Some((name, register)),
            _ => None,
        });
        let item = direct.map_or_else(|| self.unit.register(), |(_, register)| register);
        let advance = |this: &mut Self, dst: Dst| {
            this.emit_region(Op::ForNext { dst, state, body: top.0 }, Control { meet: exit, accumulator });
        };
        self.jump(next);
        self.place(top);
        self.maybe(|this| {
            match (direct, target) {
                (Some((name, register)), _) => this.unit.note_bound(name, register),
                (None, Some(target)) => this.scratch(|this| this.hand_over(target, item)),
                (None, None) => {}
            }
            body(this, Src::register(item));
            this.offset = offset;
            this.place(next);
            match direct {
                Some((name, _)) => this.store_with(name, advance),
                None => advance(this, Dst::temporary(item)),
            }
        });
        self.place_meet(exit);
    }
}
