//! One pattern's walk through one string.

use super::Text;
use super::found::Match;
use super::matcher::{Matcher, Mode, span};
use super::pattern::Regex;
use crate::error::{Res, raise};
use crate::library::kinds::ITERATOR;
use crate::value::{Args, Value};
use crate::vm::Vm;
use std::ops::Range;
use std::rc::Rc;

pub(super) struct Scan {
    pub regex: Rc<Regex>,
    pub text: Text,
    matcher: Matcher,
    /// `pos` and `endpos`, in characters.
    window: (usize, usize),
    /// The bytes that are left.
    rest: Range<usize>,
    after_empty: bool,
    /// A byte offset and the index of its character, so that no character is counted twice.
    counted: (usize, usize),
}

/// How many times at most, given an argument for which zero means no limit.
pub fn limit(vm: &mut Vm, argument: Option<&Value>) -> Res<usize> {
    Ok(match argument.map_or(Ok(0), |limit| vm.int(limit))? {
        0 => usize::MAX,
        limit => limit.max(0) as usize,
    })
}

impl Scan {
    /// `bounds` may hold `pos` and `endpos`.
    pub fn new(vm: &mut Vm, regex: Rc<Regex>, string: &Value, bounds: Args) -> Res<Scan> {
        let text = Text::of(vm, string)?;
        match (regex.source.is_bytes, text.is_bytes) {
            (false, true) => raise!(TYPE_ERROR, "cannot use a string pattern on a bytes-like object"),
            (true, false) => raise!(TYPE_ERROR, "cannot use a bytes pattern on a string-like object"),
            _ => {}
        }
        let length = text.letters.char_count();
        let mut bound = |position, usual| {
            bounds.optional(position).map_or(Ok(usual), |bound| vm.int(bound).map(|at| length.min(at.max(0) as usize)))
        };
        let window = (bound(0, 0)?, bound(1, length)?);
        let rest = text.letters.offset_of(window.0)..text.letters.offset_of(window.1);
        let (matcher, counted) = (Matcher::new(rest.len()), (rest.start, window.0));
        Ok(Scan { regex, text, matcher, window, rest, after_empty: false, counted })
    }

    /// Moves to the next match, and gives its byte offsets.
    pub fn next(&mut self, vm: &mut Vm, mode: Mode) -> Res<Option<Range<usize>>> {
        let Range { start, end } = self.rest;
        let (matcher, text) = (&mut self.matcher, self.text.letters.get(..end).unwrap_or_default());
        let found = start <= end && matcher.find(vm, &self.regex.program, text, start, mode, self.after_empty)?;
        let whole = span(&matcher.slots, 0).filter(|_| found);
        if let Some(whole) = &whole {
            (self.rest.start, self.after_empty) = (whole.end, whole.is_empty());
        }
        Ok(whole)
    }

    pub fn slice(&self, bytes: Range<usize>) -> &str {
        self.text.letters.get(bytes).unwrap_or_default()
    }

    pub fn slots(&self) -> &[usize] {
        &self.matcher.slots
    }

    /// The match that it has reached, which starts at the byte offset `start`.
    pub fn found(&mut self, vm: &mut Vm, start: usize) -> Value {
        let (offset, index) = self.counted;
        self.counted = (start, index + self.slice(offset..start).chars().count());
        let (regex, text) = (self.regex.clone(), self.text.clone());
        vm.object(Match::new(regex, text, self.slots(), self.window, self.counted))
    }

    fn next_match(&mut self, vm: &mut Vm, mode: Mode) -> Res<Option<Value>> {
        Ok(self.next(vm, mode)?.map(|whole| self.found(vm, whole.start)))
    }

    pub fn first(mut self, vm: &mut Vm, mode: Mode) -> Res {
        self.next_match(vm, mode).map(Value::from)
    }

    pub fn iterate(mut self, vm: &mut Vm) -> Value {
        vm.iterator(&ITERATOR, move |vm| Ok(self.next_match(vm, Mode::Search)?.map(|found| vm.computed(found))))
    }

    fn piece(&self, vm: &mut Vm, bytes: Range<usize>) -> Res {
        vm.reserve(bytes.len())?;
        Ok(self.text.alike(self.slice(bytes)))
    }

    pub fn find_all(mut self, vm: &mut Vm) -> Res {
        let mut found = Vec::new();
        while self.next(vm, Mode::Search)?.is_some() {
            vm.grow(found.len() * size_of::<Value>(), 0)?;
            let mut group = |group| self.piece(vm, span(self.slots(), group).unwrap_or_default());
            found.push(match self.regex.groups {
                only @ (0 | 1) => group(only)?,
                many => Value::tuple((1..=many).map(group).collect::<Res<_>>()?),
            });
        }
        Ok(vm.list(found))
    }

    pub fn split(mut self, vm: &mut Vm, args: Args) -> Res {
        let (mut pieces, mut from) = (Vec::new(), 0);
        for _ in 0..limit(vm, args.optional(2))? {
            let Some(whole) = self.next(vm, Mode::Search)? else { break };
            vm.grow(pieces.len() * size_of::<Value>(), 0)?;
            pieces.push(self.piece(vm, from..whole.start)?);
            for group in 1..=self.regex.groups {
                pieces.push(span(self.slots(), group).map_or(Ok(Value::NONE), |bytes| self.piece(vm, bytes))?);
            }
            from = whole.end;
        }
        pieces.push(self.piece(vm, from..self.rest.end)?);
        Ok(vm.list(pieces))
    }
}
