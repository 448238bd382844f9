//! `match`, as plain tests and branches.

use super::Compiler;
use super::control::always_raises;
use super::emit::Mark;
use crate::bytecode::{Collection, Matching, Op, Src};
use crate::ops::CompareOp;
use crate::value::Value;
use ruff_python_ast::{self as ast, Pattern, Singleton};
use ruff_text_size::Ranged;

/// Where a pattern goes if it does not match, and where its paths meet.
#[derive(Clone, Copy)]
struct Exits {
    mismatch: Mark,
    end: Mark,
}

impl<'a> Compiler<'a> {
    /// As with `if`, a case that always raises never meets the others.
    pub(super) fn match_statement(&mut self, statement: &'a ast::StmtMatch) {
        let (subject, end, cases) = (self.copy_of(&statement.subject), self.mark(), &statement.cases);
        let is_exhaustive = cases.last().is_some_and(|last| last.guard.is_none() && last.pattern.is_irrefutable());
        let last_to_go_on = cases.iter().rposition(|case| !always_raises(&case.body)).filter(|_| is_exhaustive);
        match last_to_go_on.map(|at| cases.split_at(at)) {
            Some((earlier, [case, raising @ ..])) if !raising.is_empty() => {
                earlier.iter().for_each(|earlier| self.case(earlier, subject, end));
                let (mismatch, matched) = (self.mark(), self.mark());
                self.maybe(|this| this.case_test(case, subject, Exits { mismatch, end: matched }));
                self.jump(matched);
                self.place(mismatch);
                raising.iter().for_each(|raising| self.case(raising, subject, end));
                self.place_meet(matched);
                self.maybe(|this| this.body(&case.body));
            }
            _ => cases.iter().for_each(|case| self.case(case, subject, end)),
        }
        self.place_meet(end);
    }

    fn case(&mut self, case: &'a ast::MatchCase, subject: Src, end: Mark) {
        let (mismatch, raises) = (self.mark(), always_raises(&case.body));
        self.maybe(|this| {
            this.case_test(case, subject, Exits { mismatch, end: if raises { mismatch } else { end } });
            this.body(&case.body);
        });
        if raises {
            self.place_meet(mismatch);
        } else {
            self.jump(end);
            self.place(mismatch);
        }
    }

    fn case_test(&mut self, case: &'a ast::MatchCase, subject: Src, exits: Exits) {
        self.pattern(&case.pattern, subject, exits);
        case.guard.iter().for_each(|guard| self.jump_if(guard, false, exits.mismatch, exits.end.into()));
    }

    fn pattern(&mut self, pattern: &'a Pattern, subject: Src, exits: Exits) {
        self.offset = pattern.start();
        self.scratch(|this| match pattern {
            Pattern::MatchValue(pattern) => {
                let value = this.operand(&pattern.value);
                this.require(subject, CompareOp::Equal, value, exits);
            }
            Pattern::MatchSingleton(pattern) => {
                let value =
                    this.constant((pattern.value != Singleton::None).then_some(pattern.value == Singleton::True));
                this.require(subject, CompareOp::Is, value, exits);
            }
            Pattern::MatchAs(pattern) => {
                pattern.pattern.iter().for_each(|inner| this.pattern(inner, subject, exits));
                pattern.name.iter().for_each(|name| this.store(name, subject));
            }
            Pattern::MatchStar(pattern) => pattern.name.iter().for_each(|name| this.store(name, subject)),
            Pattern::MatchOr(pattern) => this.alternatives(&pattern.patterns, subject, exits),
            Pattern::MatchSequence(pattern) => {
                let star = pattern.patterns.iter().position(Pattern::is_match_star);
                let (test, least) = if star.is_some() {
                    (Matching::AtLeast, pattern.patterns.len() - 1)
                } else {
                    (Matching::Length, pattern.patterns.len())
                };
                let argument = this.constant(least);
                this.require_match(test, subject, argument, exits);
                this.parts(subject, pattern.patterns.iter().collect(), star, exits);
            }
            Pattern::MatchMapping(pattern) => this.mapping(pattern, subject, exits),
            Pattern::MatchClass(pattern) => this.class_pattern(pattern, subject, exits),
        });
    }

    fn require(&mut self, left: Src, op: CompareOp, right: Src, exits: Exits) {
        self.emit_region(Op::BranchCompare { op, when: false, left, right, target: exits.mismatch.0 }, exits.end);
    }

    fn require_match(&mut self, test: Matching, subject: Src, argument: Src, exits: Exits) {
        let matches = self.emit_value(|dst| Op::Match { test, dst, subject, argument });
        self.branch(matches, false, exits.mismatch, exits.end);
    }

    fn parts(&mut self, sequence: Src, patterns: Vec<&'a Pattern>, star: Option<usize>, exits: Exits) {
        let Some(first) = self.unpack_to_registers(sequence, patterns.len(), star) else { return };
        patterns.into_iter().zip(first..).for_each(|(pattern, part)| self.pattern(pattern, Src::register(part), exits));
    }

    fn alternatives(&mut self, patterns: &'a [Pattern], subject: Src, exits: Exits) {
        let matched = self.mark();
        for pattern in patterns {
            let mismatch = self.mark();
            self.maybe(|this| this.pattern(pattern, subject, Exits { mismatch, ..exits }));
            self.jump(matched);
            self.place(mismatch);
        }
        self.jump(exits.mismatch);
        self.place(matched);
    }

    fn mapping(&mut self, pattern: &'a ast::PatternMatchMapping, subject: Src, exits: Exits) {
        self.require_match(Matching::IsMapping, subject, subject, exits);
        let keys: Vec<Src> = pattern.keys.iter().map(|key| self.operand(key)).collect();
        for (&key, inner) in keys.iter().zip(&pattern.patterns) {
            self.require(key, CompareOp::In, subject, exits);
            let value = self.emit_value(|dst| Op::GetItem { dst, container: subject, key });
            self.pattern(inner, value, exits);
        }
        if let Some(name) = &pattern.rest {
            let argument = self.tuple_of(keys);
            let rest = self.emit_value(|dst| Op::Match { test: Matching::Rest, dst, subject, argument });
            self.store(name, rest);
        }
    }

    fn tuple_of(&mut self, items: Vec<Src>) -> Src {
        let items = self.operands(items);
        self.emit_value(|dst| Op::Build { kind: Collection::Tuple, dst, items })
    }

    fn class_pattern(&mut self, pattern: &'a ast::PatternMatchClass, subject: Src, exits: Exits) {
        let ast::PatternArguments { patterns, keywords, .. } = &pattern.arguments;
        let mut request = vec![self.operand(&pattern.cls), self.constant(patterns.len())];
        request.extend(keywords.iter().map(|keyword| self.constant(keyword.attr.as_str())));
        let (argument, none) = (self.tuple_of(request), self.constant(Value::NONE));
        let parts = self.emit_value(|dst| Op::Match { test: Matching::Class, dst, subject, argument });
        self.require(parts, CompareOp::IsNot, none, exits);
        self.parts(
            parts,
            patterns.iter().chain(keywords.iter().map(|keyword| &keyword.pattern)).collect(),
            None,
            exits,
        );
    }
}
