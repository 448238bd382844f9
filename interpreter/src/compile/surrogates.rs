//! Rejects escapes such as `\ud83d`, which the parser turns into U+FFFD without a word.

use super::Compiler;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{InterpolatedStringElement, Stmt, StringLiteral};
use ruff_text_size::TextRange;

struct Search<'a> {
    source: &'a str,
    found: Vec<TextRange>,
}

impl Search<'_> {
    fn check(&mut self, value: &str, range: TextRange) {
        let written = self.source.get(range.start().to_usize()..range.end().to_usize()).unwrap_or_default();
        if value.contains(char::REPLACEMENT_CHARACTER) && written.to_ascii_lowercase().contains(r"\ud") {
            self.found.push(range);
        }
    }
}

impl<'a> Visitor<'a> for Search<'_> {
    fn visit_string_literal(&mut self, text: &'a StringLiteral) {
        self.check(&text.value, text.range);
    }

    fn visit_interpolated_string_element(&mut self, element: &'a InterpolatedStringElement) {
        element.as_literal().into_iter().for_each(|text| self.check(&text.value, text.range));
        visitor::walk_interpolated_string_element(self, element);
    }
}

impl Compiler<'_> {
    pub(super) fn reject_surrogates(&mut self, source: &str, body: &[Stmt]) {
        let mut search = Search { source, found: Vec::new() };
        search.visit_body(body);
        for range in search.found {
            let hint = r"Write the character itself, or its whole code, as in `\U0001F600`.";
            self.reject(&range, "a string cannot hold a surrogate", hint);
        }
    }
}
