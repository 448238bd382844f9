//! `try`, `with`, `raise`, and the statements that leave them.
//!
//! A `finally` is compiled anew on each way out, so every jump stays a plain one that the flow analysis can follow.

use super::Compiler;
use super::emit::Mark;
use super::scope::{MANAGER, owner};
use crate::bytecode::{Op, Src};
use crate::library::kinds::TYPE;
use crate::value::Value;
use ruff_python_ast::{self as ast, ExceptHandler, Stmt};
use ruff_text_size::Ranged;

/// Something that the code being compiled is inside.
#[derive(Clone, Copy)]
pub enum Block<'a> {
    Loop {
        again: Mark,
        end: Mark,
        is_continued: bool,
    },
    /// The body of a `try` with `except`.
    Try,
    Finally(&'a [Stmt]),
    /// With the manager's `__exit__`.
    With(Src),
    /// A handler, with the register of its exception.
    Handling(u32),
    /// An `except` clause, with the name that it binds.
    Naming(&'a str),
}

impl<'a> Compiler<'a> {
    /// Compiles what must run on leaving `block`, which is no longer among the blocks.
    fn leave(&mut self, block: Block<'a>) {
        if let Block::Try | Block::Finally(_) | Block::With(_) = block {
            self.emit(Op::TryExit);
        }
        match block {
            Block::Finally(body) => self.at(self.offset, |this| this.maybe(|this| this.body(body))),
            Block::Naming(name) => self.unbind(name),
            Block::With(exit) => {
                let none = self.constant(Value::NONE);
                self.scratch(|this| this.call_value(exit, vec![none; 3]));
            }
            _ => {}
        }
    }

    /// Compiles what must run on leaving all but the first `kept` blocks.
    fn leave_to(&mut self, kept: usize) {
        let blocks = self.unit.blocks.clone();
        while self.unit.blocks.len() > kept {
            self.unit.blocks.pop().into_iter().for_each(|block| self.leave(block));
        }
        self.unit.blocks.extend(blocks.into_iter().skip(kept));
    }

    pub(super) fn leave_loop(&mut self, is_break: bool) {
        let innermost = self.unit.blocks.iter_mut().enumerate().rev().find_map(|(depth, block)| match block {
            Block::Loop { again, end, is_continued } => {
                *is_continued |= !is_break;
                Some((depth, if is_break { *end } else { *again }))
            }
            _ => None,
        });
        let Some((depth, target)) = innermost else {
            return self.reject_here("`break` or `continue` is outside a loop", "Use `return` to leave a function.");
        };
        self.leave_to(depth + 1);
        self.jump(target);
    }

    pub(super) fn return_statement(&mut self, statement: &'a ast::StmtReturn) {
        if self.unit.is_top_level {
            self.reject(
                statement,
                "`return` is outside a function",
                "Use `print` to show a result, or put the code in a function.",
            );
        }
        let runs_more = self.unit.blocks.iter().any(|block| matches!(block, Block::Finally(_) | Block::Naming(_)));
        let src = match &statement.value {
            Some(value) if runs_more => self.copy_of(value),
            Some(value) => self.operand(value),
            None => self.constant(Value::NONE),
        };
        self.leave_to(0);
        self.emit(Op::Return { src });
    }

    pub(super) fn raise_statement(&mut self, raise: &'a ast::StmtRaise) {
        let handled = self.unit.blocks.iter().rev().find_map(|block| match block {
            Block::Handling(exception) => Some(*exception),
            _ => None,
        });
        let raised = raise.exc.as_ref().map(|exception| Op::Raise { src: self.operand(exception) });
        if let Some(cause) = &raise.cause {
            self.operand(cause);
        }
        match raised.or(handled.map(|exception| Op::Reraise { exception })) {
            Some(op) => self.emit(op),
            None => self.reject(
                raise,
                "a bare `raise` is outside an `except` block",
                "Pass the exception here, and raise that.",
            ),
        }
    }

    /// Compiles `body` under a handler, then `after` outside it, then the handler.
    fn protect(
        &mut self,
        block: Block<'a>,
        body: impl FnOnce(&mut Self),
        after: &'a [Stmt],
        handle: impl FnOnce(&mut Self, Src, Mark),
    ) {
        let (handler, end) = (self.mark(), self.mark());
        let [exception, _place] = [(); 2].map(|()| self.unit.register());
        self.emit_region(Op::TryEnter { handler: handler.0, exception }, end);
        self.maybe(|this| {
            this.unit.blocks.push(block);
            body(this);
            this.unit.blocks.pop();
            this.leave(block);
            this.body(after);
        });
        self.jump(end);
        self.place(handler);
        self.unit.blocks.push(Block::Handling(exception));
        self.maybe(|this| handle(this, Src::register(exception), end));
        self.unit.blocks.pop();
        self.emit(Op::Reraise { exception });
        self.place_meet(end);
    }

    pub(super) fn try_statement(&mut self, attempt: &'a ast::StmtTry) {
        if attempt.is_star {
            self.reject(attempt, "`except*` is not supported", "Use a plain `except`.");
        }
        let inner = |this: &mut Self| match attempt.handlers.as_slice() {
            [] => this.body(&attempt.body),
            handlers => this.protect(
                Block::Try,
                |this| this.body(&attempt.body),
                &attempt.orelse,
                |this, exception, end| {
                    handlers
                        .iter()
                        .for_each(|ExceptHandler::ExceptHandler(clause)| this.except_clause(clause, exception, end));
                },
            ),
        };
        match &*attempt.finalbody {
            [] => inner(self),
            last => self.protect(Block::Finally(last), inner, &[], |this, _, _| this.body(last)),
        }
    }

    fn except_clause(&mut self, clause: &'a ast::ExceptHandlerExceptHandler, exception: Src, end: Mark) {
        let next = self.mark();
        self.offset = clause.start();
        if let Some(class) = &clause.type_ {
            self.scratch(|this| {
                let class = this.operand(class);
                let catches = this.emit_value(|dst| Op::Catches { dst, exception, class });
                this.branch(catches, false, next, end);
            });
        }
        self.maybe(|this| {
            let Some(name) = &clause.name else { return this.body(&clause.body) };
            this.store(name, exception);
            this.unit.blocks.push(Block::Naming(name));
            this.body(&clause.body);
            this.unit.blocks.pop();
            this.unbind(name);
        });
        self.jump(end);
        self.place(next);
    }

    pub(super) fn with_items(&mut self, items: &'a [ast::WithItem], body: &'a [Stmt]) {
        let [item, others @ ..] = items else { return self.body(body) };
        let (object, name) = (self.operand(&item.context_expr), self.name_index("__exit__"));
        let exit = self.emit_value(|dst| Op::GetAttribute { dst, object, name });
        let home = self.unit.inner_shared.get(&(owner(item), MANAGER)).copied().map(|kept| self.share_anew(kept));
        home.into_iter().for_each(|home| self.store_home(home, object));
        let site = self.call_site(vec![object], Vec::new(), Some("__enter__"));
        let entered = self.emit_value(|dst| Op::CallMethod { dst, site });
        self.calls_manager(&item.context_expr, None, "__enter__");
        let inner = |this: &mut Self| {
            item.optional_vars.iter().for_each(|target| this.assign(target, entered));
            this.with_items(others, body);
        };
        self.protect(Block::With(exit), inner, &[], |this, exception, end| {
            let (type_of, none) = (this.constant(&TYPE), this.constant(Value::NONE));
            let class = this.call_value(type_of, vec![exception]);
            // Whichever way the block ends, `__exit__` runs.
            this.calls_manager(&item.context_expr, home, "__exit__");
            let swallows = this.call_value(exit, vec![class, exception, none]);
            this.branch(swallows, true, end, end);
        });
    }
}
