//! Comprehensions, which run in the frame around them, and generator expressions, which are functions.

use super::Compiler;
use super::emit::{Control, InnerScope};
use super::scope::{Scope, comprehension_parts, owner};
use super::statement::NO_ASYNC;
use crate::bytecode::{Collection, Dst, Home, Op, Src};
use crate::library::iteration::BEGIN;
use crate::value::Value;
use ruff_python_ast::{self as ast, Comprehension, Expr};

impl<'a> Compiler<'a> {
    pub(super) fn comprehension(&mut self, expr: &'a Expr, kind: Collection) -> Src {
        let Some((loops @ [first, ..], results)) = comprehension_parts(expr) else { return self.constant(Value::NONE) };
        let state = self.start_loop(|this| this.operand(&first.iter));
        let into = self.accumulator(kind);
        self.in_comprehension(expr, state, loops, Some(into), &mut |this| match results
            .map(|part| part.map(|part| this.operand(part)))
        {
            [Some(item), value] => this.emit(Op::Accumulate { into, item, value: value.unwrap_or(item) }),
            _ => this.reject(expr, "`**` cannot be used in a comprehension", "Loop over `.items()` instead."),
        });
        Src::register(into)
    }

    pub(super) fn generator(&mut self, expr: &'a Expr, generator: &'a ast::ExprGenerator, dst: Dst) -> Op {
        let (loops, item) = (&*generator.generators, &*generator.elt);
        let (begin, first) = (self.constant(&BEGIN), loops.iter().take(1).map(|it| self.operand(&it.iter)).collect());
        let iterable = self.call_value(begin, first);
        let code = self.function("<genexpr>", Scope::of_generator(expr), &["<iterable>"], None, |this| {
            let state = this.start_loop(|_| Src::register(0));
            this.in_comprehension(expr, state, loops, None, &mut |this| {
                let src = this.operand(item);
                this.emit_value(|dst| Op::Yield { dst, src });
            });
        });
        let defaults = self.operands(Vec::new());
        let callee = self.emit_value(|dst| Op::MakeFunction { dst, code, defaults });
        self.runs_last_function();
        Op::Call { dst, callee, site: self.call_site(vec![iterable], Vec::new(), None) }
    }

    fn in_comprehension(
        &mut self,
        expr: &Expr,
        state: u32,
        loops: &'a [Comprehension],
        accumulator: Option<u32>,
        innermost: &mut dyn FnMut(&mut Self),
    ) {
        let this = owner(expr);
        let own = self.unit.scope.inner.range((this, "")..).take_while(|(known, _)| *known == this);
        let names: Vec<&str> = own.map(|(_, name)| *name).collect();
        let homes = names.into_iter().map(|name| match self.unit.inner_shared.get(&(this, name)) {
            Some(&register) => (name, self.share_anew(register)),
            None => (name, Home::Register(self.unit.register())),
        });
        let scope = InnerScope { is_class: false, homes: homes.collect() };
        self.unit.inner.push(scope);
        self.comprehension_loops(state, loops, accumulator, innermost);
        self.unit.inner.pop();
    }

    fn comprehension_loops(
        &mut self,
        state: u32,
        loops: &'a [Comprehension],
        accumulator: Option<u32>,
        innermost: &mut dyn FnMut(&mut Self),
    ) {
        let [this_loop, deeper @ ..] = loops else { return };
        if this_loop.is_async {
            self.reject(this_loop, "`async for` is not supported", NO_ASYNC);
        }
        self.for_each(state, Some(&this_loop.target), accumulator, |this, _| {
            let skip = this.mark();
            this_loop.ifs.iter().for_each(|test| this.jump_if(test, false, skip, Control { meet: skip, accumulator }));
            this.scratch(|this| match deeper {
                [] => innermost(this),
                [next, ..] => {
                    let state = this.start_loop(|this| this.operand(&next.iter));
                    this.comprehension_loops(state, deeper, accumulator, innermost);
                }
            });
            if !this_loop.ifs.is_empty() {
                this.place_meet(skip);
            }
        });
    }

    pub(super) fn yield_from(&mut self, inner: &'a ast::ExprYieldFrom, dst: Dst) -> Op {
        let state = self.start_loop(|this| this.operand(&inner.value));
        self.for_each(state, None, None, |this, src| {
            this.emit_value(|dst| Op::Yield { dst, src });
        });
        Op::Returned { dst, state }
    }
}
