//! Reads the characters and escapes that patterns and replacements have in common.

use super::ERROR;
use crate::error::{Res, Stop};
use crate::value::{Str, Value};

pub struct Source<'a> {
    pub text: &'a str,
    pub rest: &'a str,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Source<'a> {
        Source { text, rest: text }
    }

    /// The byte offset that has been reached.
    pub fn at(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.at()).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek().filter(|letter| self.take(*letter))
    }

    pub fn take(&mut self, letter: char) -> bool {
        self.rest.strip_prefix(letter).map(|rest| self.rest = rest).is_some()
    }

    /// Takes up to `most` digits.
    pub fn digits(&mut self, most: usize, radix: u32) -> &'a str {
        let digits;
        (digits, self.rest) =
            self.rest.split_at(self.rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count());
        digits
    }

    /// An `re.error` about the place at the byte offset `at`.
    #[cold]
    pub fn error(&self, message: impl Into<String>, at: usize) -> Stop {
        let (message, before) = (message.into(), self.text.get(..at).unwrap_or_default());
        let (index, line) = (before.chars().count(), before.matches('\n').count() + 1);
        let column = before.chars().rev().take_while(|letter| *letter != '\n').count() + 1;
        let place = if self.text.contains('\n') { format!(" (line {line}, column {column})") } else { String::new() };
        let stop = ERROR.error(format!("{message} at position {index}{place}"));
        let fields = [
            ("msg", Value::from(message)),
            ("pattern", self.text.into()),
            ("pos", index.into()),
            ("lineno", line.into()),
            ("colno", column.into()),
        ];
        if let Some(Value::Instance(_, error)) = stop.exception() {
            fields.into_iter().for_each(|(name, value)| error.fields.borrow_mut().set_name(&Str::new(name), value));
        }
        stop
    }

    /// Reads a group's name and the character that ends it.
    pub fn name(&mut self, end: char) -> Res<&'a str> {
        match self.rest.split_once(end) {
            _ if self.peek().is_none_or(|first| first == end) => Err(self.error("missing group name", self.at())),
            None => Err(self.error(format!("missing {end}, unterminated name"), self.at())),
            Some((name, rest)) => {
                self.rest = rest;
                Ok(name)
            }
        }
    }

    /// After a backslash: whether digits spell a character in octal, rather than a group's number.
    pub fn is_octal(&self) -> bool {
        matches!(self.rest.as_bytes(), [b'0', ..] | [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..])
    }

    /// Reads an escape that stands for one character, from just after its backslash.
    pub fn escape(&mut self) -> Res<char> {
        let start = self.at() - 1;
        if let Ok(code) = u32::from_str_radix(self.digits(3, 8), 8) {
            let problem = |_| format!("octal escape value {} outside of range 0-0o377", self.since(start));
            return u8::try_from(code).map(char::from).map_err(|error| self.error(problem(error), start));
        }
        Ok(match self.next() {
            None => return Err(self.error("bad escape (end of pattern)", start)),
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            Some(other) if other.is_ascii_alphanumeric() => {
                return Err(self.error(format!("bad escape \\{other}"), start));
            }
            Some(other) => other,
        })
    }
}
