//! Simple statements, and the way to the others.

use super::{Compiler, MAX_INSTRUCTIONS};
use crate::bytecode::Op;
use crate::library::exceptions::ASSERTION_ERROR;
use crate::value::Value;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

pub const NO_ASYNC: &str = "Write it without `async`: tools are called like plain functions.";

impl<'a> Compiler<'a> {
    pub(super) fn body(&mut self, body: &'a [Stmt]) {
        let mut rest = body;
        while let [stmt, later @ ..] = rest
            && self.instructions <= MAX_INSTRUCTIONS
            && !self.returns_or_raises(stmt, later)
        {
            self.scratch(|this| this.statement(stmt));
            rest = later;
        }
    }

    pub(super) fn statement(&mut self, stmt: &'a Stmt) {
        self.offset = stmt.start();
        match stmt {
            Stmt::Expr(ast::StmtExpr { value, .. }) => match &**value {
                Expr::StringLiteral(_) | Expr::EllipsisLiteral(_) => {}
                value => _ = self.operand(value),
            },
            Stmt::Assign(assign) => self.assignment(&assign.targets, &assign.value),
            Stmt::AnnAssign(assign) => {
                assign.value.iter().for_each(|value| self.assignment(std::slice::from_ref(&assign.target), value));
            }
            Stmt::TypeAlias(alias) => self.assignment(std::slice::from_ref(&alias.name), &alias.value),
            Stmt::AugAssign(assign) => self.augmented_assignment(assign),
            Stmt::Delete(delete) => delete.targets.iter().for_each(|target| self.delete(target)),
            Stmt::FunctionDef(function) => self.function_definition(function),
            Stmt::ClassDef(class) => self.class_definition(class),
            Stmt::If(branches) => self.if_statement(branches),
            Stmt::While(repeat) => self.while_statement(repeat),
            Stmt::For(repeat) => self.for_statement(repeat),
            Stmt::Match(cases) => self.match_statement(cases),
            Stmt::Try(attempt) => self.try_statement(attempt),
            Stmt::With(with) => {
                if with.is_async {
                    self.reject(with, "`async with` is not supported", NO_ASYNC);
                }
                self.with_items(&with.items, &with.body);
            }
            Stmt::Return(result) => self.return_statement(result),
            Stmt::Break(_) | Stmt::Continue(_) => self.leave_loop(stmt.is_break_stmt()),
            Stmt::Raise(raise) => self.raise_statement(raise),
            Stmt::Assert(assert) => self.assert_statement(assert),
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Nonlocal(nonlocal) => {
                for name in nonlocal
                    .names
                    .iter()
                    .filter(|name| !self.unit.homes.contains_key(name.as_str()))
                    .collect::<Vec<_>>()
                {
                    let hint = "Use `global` for a variable of the plan's top level.";
                    self.reject(name, format!("no function around this one has a variable `{name}`"), hint);
                }
            }
            Stmt::Global(_) | Stmt::Pass(_) => {}
            Stmt::IpyEscapeCommand(_) => {
                self.reject(stmt, "notebook commands are not supported", "Write plain Python.")
            }
        }
    }

    pub(super) fn return_none(&mut self) {
        let src = self.constant(Value::NONE);
        self.emit(Op::Return { src });
    }

    fn assert_statement(&mut self, assert: &'a ast::StmtAssert) {
        let holds = self.mark();
        self.jump_if(&assert.test, true, holds, holds.into());
        self.maybe(|this| {
            let (class, message) =
                (this.constant(&ASSERTION_ERROR), assert.msg.iter().map(|text| this.operand(text)).collect());
            let src = this.call_value(class, message);
            this.emit(Op::Raise { src });
        });
        self.place_meet(holds);
    }
}
