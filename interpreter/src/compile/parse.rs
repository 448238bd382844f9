//! From text to a syntax tree of bounded depth.

use crate::{MAX_PLAN_BYTES, Problem};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Pattern, PySourceType, Stmt, Suite};
use ruff_python_parser::{Mode, lexer, parse_unchecked_source};
use ruff_text_size::{Ranged, TextSize};

/// As in CPython.
const MAX_BRACKETS: usize = 200;
const MAX_NESTING: usize = 1000;
/// Later syntax errors are often echoes of the first.
const MAX_SYNTAX_ERRORS: usize = 5;
const FLATTEN: &str = "Name the inner parts in statements of their own.";

pub struct Lines<'a> {
    source: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(source: &'a str) -> Lines<'a> {
        let after_newlines = memchr::memchr_iter(b'\n', source.as_bytes()).map(|at| at + 1);
        Lines { source, starts: std::iter::once(0).chain(after_newlines).collect() }
    }

    /// From 1.
    pub fn number(&self, offset: TextSize) -> u32 {
        self.starts.partition_point(|start| *start <= offset.to_usize()) as u32
    }

    pub fn problem(&self, offset: TextSize, message: String, hint: String) -> Problem {
        let line = self.number(offset);
        let start = self.starts.get(line as usize - 1).copied().unwrap_or_default();
        let column = self.source.get(start..offset.to_usize()).map_or(0, |before| before.chars().count()) as u32 + 1;
        Problem { line, column, message, hint }
    }
}

pub fn parse(source: &str, lines: &Lines) -> Result<Suite, Vec<Problem>> {
    let only = |offset, message: String, hint: &str| Err(vec![lines.problem(offset, message, hint.into())]);
    if source.len() > MAX_PLAN_BYTES {
        let message = format!("the plan has {} bytes, and at most {MAX_PLAN_BYTES} are allowed", source.len());
        return only(
            TextSize::default(),
            message,
            "Read long data through a tool instead of writing it into the plan.",
        );
    }
    if let Some(line) = line_with_too_many_brackets(source) {
        let start = TextSize::new(lines.starts.get(line).copied().unwrap_or_default() as u32);
        return only(start, format!("brackets are nested more than {MAX_BRACKETS} deep"), FLATTEN);
    }
    let parsed = parse_unchecked_source(source, PySourceType::Python);
    if !parsed.errors().is_empty() {
        let mut errors: Vec<_> = parsed.errors().iter().collect();
        errors.dedup_by_key(|error| lines.number(error.location.start()));
        let hint = "A plan is Python and nothing else: put any prose in comments.";
        let problems = errors.into_iter().take(MAX_SYNTAX_ERRORS);
        return Err(problems
            .map(|at| lines.problem(at.location.start(), format!("invalid syntax: {}", at.error), hint.into()))
            .collect());
    }
    let (body, mut depth) = (parsed.into_syntax().body, Depth::default());
    depth.visit_body(&body);
    match depth.exceeded_at {
        Some(offset) => only(offset, format!("the code is nested more than {MAX_NESTING} deep"), FLATTEN),
        None => Ok(body),
    }
}

/// The parser would take a stack frame for each. The line is from 0, and does not count those inside strings.
fn line_with_too_many_brackets(source: &str) -> Option<usize> {
    let (mut lexer, mut depth, mut line) = (lexer::lex(source, Mode::Module), 0usize, 0);
    loop {
        match lexer.next_token() {
            TokenKind::EndOfFile => return None,
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace if depth == MAX_BRACKETS => return Some(line),
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => depth += 1,
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => depth = depth.saturating_sub(1),
            TokenKind::Newline | TokenKind::NonLogicalNewline => line += 1,
            _ => {}
        }
    }
}

#[derive(Default)]
struct Depth {
    depth: usize,
    exceeded_at: Option<TextSize>,
}

impl Depth {
    fn descend(&mut self, node: &impl Ranged, levels: usize, walk: impl FnOnce(&mut Depth)) {
        if self.depth + levels > MAX_NESTING {
            self.exceeded_at.get_or_insert(node.start());
            return;
        }
        self.depth += levels;
        walk(self);
        self.depth -= levels;
    }
}

impl<'a> Visitor<'a> for Depth {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        let items = stmt.as_with_stmt().map_or(0, |with| with.items.len());
        self.descend(stmt, 1 + items, |depth| visitor::walk_stmt(depth, stmt));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        let loops = super::scope::comprehension_parts(expr).map_or(0, |(loops, _)| loops.len());
        self.descend(expr, 1 + loops, |depth| visitor::walk_expr(depth, expr));
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.descend(pattern, 1, |depth| visitor::walk_pattern(depth, pattern));
    }
}
