//! Reads Python's pattern syntax into a tree.

use super::class::Class;
use super::source::Source;
use super::{ASCII, DOTALL, ERROR, IGNORECASE, MULTILINE, UNICODE, VERBOSE};
use crate::Limit;
use crate::error::{Res, raise};
use crate::library::text::classes::is_identifier;
use std::collections::HashMap;

const MAX_NESTING: usize = 100;
pub const UNBOUNDED: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Start,
    End,
    /// `$`, which also holds before a last newline.
    LastLineEnd,
    LineStart,
    LineEnd,
    Boundary {
        wanted: bool,
        flags: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Times {
    pub min: usize,
    pub max: usize,
    pub lazy: bool,
}

pub enum Node {
    Letter(char),
    Set(Class),
    Anchor(Anchor),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Group(usize, Box<Node>),
    Repeat(Times, Box<Node>),
    Atomic(Box<Node>),
    /// A look behind starts `back` characters earlier.
    Look {
        wanted: bool,
        back: usize,
        body: Box<Node>,
    },
    Reference {
        group: usize,
        flags: u32,
    },
    IfGroup(usize, Box<[Node; 2]>),
}

/// The least and the most characters that something matches.
type Width = (usize, usize);

pub struct Parser<'a> {
    source: Source<'a>,
    pub flags: u32,
    for_bytes: bool,
    /// The width of each group from the first, once it has been closed.
    pub groups: Vec<Option<Width>>,
    pub names: HashMap<String, usize>,
    /// The highest group that a condition names, and where.
    highest_condition: (usize, usize),
    pub refers_back: bool,
    depth: usize,
}

enum Member {
    Letter(char),
    Category(char),
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, flags: u32, for_bytes: bool) -> Parser<'a> {
        let (source, groups, names) = (Source::new(text), Vec::new(), HashMap::new());
        Parser { source, flags, for_bytes, groups, names, highest_condition: (0, 0), refers_back: false, depth: 0 }
    }

    pub fn pattern(&mut self) -> Res<Node> {
        let tree = self.choice()?;
        match self.highest_condition {
            _ if self.source.peek().is_some() => self.fail("unbalanced parenthesis", self.source.at()),
            (group, at) if group > self.groups.len() => self.fail(format!("invalid group reference {group}"), at),
            _ => Ok(tree),
        }
    }

    fn fail<T>(&self, message: impl Into<String>, at: usize) -> Res<T> {
        Err(self.source.error(message, at))
    }

    /// The flags that decide what a character matches.
    fn mode(&self) -> u32 {
        if self.for_bytes { self.flags | ASCII } else { self.flags }
    }

    fn choice(&mut self) -> Res<Node> {
        let first = self.sequence(self.depth == 0)?;
        if self.source.peek() != Some('|') {
            return Ok(first);
        }
        let mut choices = vec![first];
        while self.source.take('|') {
            choices.push(self.sequence(false)?);
        }
        Ok(Node::Choice(choices))
    }

    fn sequence(&mut self, is_first: bool) -> Res<Node> {
        // What stands in the way of a quantifier here.
        let (mut items, mut obstacle) = (Vec::<Node>::new(), Some("nothing to repeat"));
        while let Some(letter) = self.source.peek().filter(|letter| !matches!(letter, '|' | ')')) {
            let start = self.source.at();
            self.source.next();
            if self.flags & VERBOSE != 0 && matches!(letter, ' ' | '\t'..='\r' | '#') {
                while letter == '#' && self.source.next().is_some_and(|skipped| skipped != '\n') {}
            } else if let Some((min, max)) = self.quantifier(letter, start)? {
                let (None, Some(item)) = (obstacle, items.pop()) else {
                    return self.fail(obstacle.unwrap_or_default(), start);
                };
                let lazy = self.source.take('?');
                let repeat = Node::Repeat(Times { min, max, lazy }, item.into());
                items.push(if !lazy && self.source.take('+') { Node::Atomic(repeat.into()) } else { repeat });
                obstacle = Some("multiple repeat");
            } else if let Some(item) = self.atom(letter, start, is_first && items.is_empty())? {
                obstacle = (letter != '(' && matches!(item, Node::Anchor(_))).then_some("nothing to repeat");
                items.push(item);
            }
        }
        Ok(<[Node; 1]>::try_from(items).map_or_else(Node::Sequence, |[only]| only))
    }

    fn quantifier(&mut self, letter: char, start: usize) -> Res<Option<Width>> {
        match letter {
            '*' => return Ok(Some((0, UNBOUNDED))),
            '+' => return Ok(Some((1, UNBOUNDED))),
            '?' => return Ok(Some((0, 1))),
            '{' if self.source.peek() != Some('}') => {}
            _ => return Ok(None),
        }
        let (before, low) = (self.source.rest, self.source.digits(usize::MAX, 10));
        let high = if self.source.take(',') { self.source.digits(usize::MAX, 10) } else { low };
        if !self.source.take('}') {
            self.source.rest = before;
            return Ok(None);
        }
        let count = |digits: &str, absent| match digits.parse::<u32>() {
            _ if digits.is_empty() => Ok(absent),
            Ok(count) if count < u32::MAX => Ok(count as usize),
            _ => raise!(OVERFLOW_ERROR, "the repetition number is too large"),
        };
        match (count(low, 0)?, count(high, UNBOUNDED)?) {
            (min, max) if min > max => self.fail("min repeat greater than max repeat", start + 1),
            times => Ok(Some(times)),
        }
    }

    fn atom(&mut self, letter: char, start: usize, is_first: bool) -> Res<Option<Node>> {
        let by_line = self.flags & MULTILINE != 0;
        Ok(Some(match letter {
            '(' => return self.group(start, is_first),
            '[' => self.class(start)?,
            '\\' => self.escape(start)?,
            '^' => Node::Anchor(if by_line { Anchor::LineStart } else { Anchor::Start }),
            '$' => Node::Anchor(if by_line { Anchor::LineEnd } else { Anchor::LastLineEnd }),
            '.' => {
                let excluded = (self.flags & DOTALL == 0).then_some(('\n', '\n'));
                Node::Set(Class::new(excluded.into_iter().collect(), Vec::new(), true, 0))
            }
            _ => self.letter(letter),
        }))
    }

    fn letter(&self, letter: char) -> Node {
        let has_cases = self.flags & IGNORECASE != 0 && (letter.is_ascii_alphabetic() || !letter.is_ascii());
        if has_cases { Node::Set(Class::of(letter, self.mode())) } else { Node::Letter(letter) }
    }

    fn escape(&mut self, start: usize) -> Res<Node> {
        let anchor = match self.source.peek() {
            Some('A') => Anchor::Start,
            Some('Z') => Anchor::End,
            Some(letter @ ('b' | 'B')) => Anchor::Boundary { wanted: letter == 'b', flags: self.mode() },
            Some('1'..='9') if !self.source.is_octal() => {
                let group = self.source.digits(2, 10).parse().unwrap_or_default();
                return self.reference(group, start + 1, start);
            }
            _ => {
                return Ok(match self.escaped_member(start)? {
                    Member::Letter(letter) => self.letter(letter),
                    Member::Category(category) => Node::Set(Class::new(Vec::new(), vec![category], false, self.mode())),
                });
            }
        };
        self.source.next();
        Ok(Node::Anchor(anchor))
    }

    fn reference(&mut self, group: usize, number_at: usize, start: usize) -> Res<Node> {
        self.refers_back = true;
        match self.groups.get(group.wrapping_sub(1)) {
            None => self.fail(format!("invalid group reference {group}"), number_at),
            Some(None) => self.fail("cannot refer to an open group", start),
            Some(_) => Ok(Node::Reference { group, flags: self.mode() }),
        }
    }

    fn escaped_member(&mut self, start: usize) -> Res<Member> {
        let length = match self.source.peek() {
            Some(category @ ('d' | 'D' | 's' | 'S' | 'w' | 'W')) => {
                self.source.next();
                return Ok(Member::Category(category));
            }
            Some('x') => 2,
            Some('u') if !self.for_bytes => 4,
            Some('U') if !self.for_bytes => 8,
            Some('N') if !self.for_bytes => {
                return self.fail("\\N is not supported: write the character itself", start);
            }
            _ => return self.source.escape().map(Member::Letter),
        };
        self.source.next();
        let digits = self.source.digits(length, 16);
        match u32::from_str_radix(digits, 16).ok().and_then(char::from_u32) {
            _ if digits.len() < length => self.fail(format!("incomplete escape {}", self.source.since(start)), start),
            Some(letter) => Ok(Member::Letter(letter)),
            None => self.fail(format!("bad escape {}", self.source.since(start)), start),
        }
    }

    fn member(&mut self, opening: usize) -> Res<Member> {
        match self.source.next() {
            None => self.fail("unterminated character set", opening),
            Some('\\') => self.escaped_member(self.source.at() - 1),
            Some(letter) => Ok(Member::Letter(letter)),
        }
    }

    fn class(&mut self, opening: usize) -> Res<Node> {
        let (negated, mut ranges, mut categories) = (self.source.take('^'), Vec::new(), Vec::new());
        while ranges.len() + categories.len() == 0 || !self.source.take(']') {
            let (start, low) = (self.source.at(), self.member(opening)?);
            let is_range = !self.source.rest.starts_with("-]") && self.source.take('-');
            match (low, is_range.then(|| self.member(opening)).transpose()?) {
                (Member::Letter(only), None) => ranges.push((only, only)),
                (Member::Category(category), None) => categories.push(category),
                (Member::Letter(low), Some(Member::Letter(high))) if low <= high => ranges.push((low, high)),
                _ => return self.fail(format!("bad character range {}", self.source.since(start)), start),
            }
        }
        Ok(Node::Set(Class::new(ranges, categories, negated, self.mode())))
    }

    /// Reads what `inside` does, one level deeper, and the bracket that closes it.
    fn enclosed<T>(&mut self, opening: usize, inside: impl FnOnce(&mut Self) -> Res<T>) -> Res<Box<T>> {
        if self.depth == MAX_NESTING {
            return Err(Limit::Regex.into());
        }
        self.depth += 1;
        let body = inside(self)?;
        self.depth -= 1;
        if self.source.take(')') { Ok(body.into()) } else { self.fail("missing ), unterminated subpattern", opening) }
    }

    fn capture(&mut self, opening: usize) -> Res<Node> {
        let index = self.groups.len();
        self.groups.push(None);
        let body = self.enclosed(opening, Self::choice)?;
        let width = self.width(&body);
        self.groups.get_mut(index).into_iter().for_each(|known| *known = Some(width));
        Ok(Node::Group(index + 1, body))
    }

    fn identifier(&mut self, end: char) -> Res<&'a str> {
        let (at, name) = (self.source.at(), self.source.name(end)?);
        if is_identifier(name) { Ok(name) } else { self.fail(format!("bad character in group name '{name}'"), at) }
    }

    /// Reads the name of an earlier group, up to a closing bracket.
    fn named_group(&mut self) -> Res<usize> {
        let (at, name) = (self.source.at(), self.identifier(')')?);
        self.names.get(name).copied().map_or_else(|| self.fail(format!("unknown group name '{name}'"), at), Ok)
    }

    fn group(&mut self, opening: usize, is_first: bool) -> Res<Option<Node>> {
        if !self.source.take('?') {
            return self.capture(opening).map(Some);
        }
        if self.source.peek().is_some_and(|letter| flag(letter).is_some() || letter == '-') {
            return self.flag_group(opening, is_first);
        }
        let kind = self.source.next();
        let second = if matches!(kind, Some('P' | '<')) { self.source.next() } else { None };
        let at = self.source.at();
        Ok(Some(match (kind, second) {
            (Some(':'), _) => *self.enclosed(opening, Self::choice)?,
            (Some('>'), _) => Node::Atomic(self.enclosed(opening, Self::choice)?),
            (Some(sign @ ('=' | '!')), _) => {
                Node::Look { wanted: sign == '=', back: 0, body: self.enclosed(opening, Self::choice)? }
            }
            (Some('<'), Some(sign @ ('=' | '!'))) => {
                let body = self.enclosed(opening, Self::choice)?;
                match self.width(&body) {
                    (least, most) if least == most => Node::Look { wanted: sign == '=', back: least, body },
                    _ => return Err(ERROR.error("look-behind requires fixed-width pattern")),
                }
            }
            (Some('P'), Some('<')) => {
                let (name, group) = (self.identifier('>')?, self.groups.len() + 1);
                if let Some(old) = self.names.insert(name.into(), group) {
                    return self
                        .fail(format!("redefinition of group name '{name}' as group {group}; was group {old}"), at);
                }
                self.capture(opening)?
            }
            (Some('P'), Some('=')) => self.named_group().and_then(|group| self.reference(group, at, at))?,
            (Some('('), _) => self.condition(opening)?,
            (Some('#'), _) => {
                let Some((_, rest)) = self.source.rest.split_once(')') else {
                    return self.fail("missing ), unterminated comment", opening);
                };
                self.source.rest = rest;
                return Ok(None);
            }
            (None, _) | (Some('P' | '<'), None) => return self.fail("unexpected end of pattern", at),
            _ => return self.fail(format!("unknown extension {}", self.source.since(opening + 1)), opening + 1),
        }))
    }

    fn condition(&mut self, opening: usize) -> Res<Node> {
        let at = self.source.at();
        let group = match self.source.rest.split_once(')').map(|(number, _)| number.parse::<usize>()) {
            Some(Ok(0)) => return self.fail("bad group number", at),
            Some(Ok(group)) => self.source.name(')').map(|_| group)?,
            _ => self.named_group()?,
        };
        self.highest_condition = self.highest_condition.max((group, at));
        let branches = self.enclosed(opening, |parser| {
            let yes = parser.sequence(false)?;
            let no = if parser.source.take('|') { parser.sequence(false)? } else { Node::Sequence(Vec::new()) };
            match parser.source.peek() {
                Some('|') => parser.fail("conditional backref with more than two branches", parser.source.at()),
                _ => Ok([yes, no]),
            }
        })?;
        Ok(Node::IfGroup(group, branches))
    }

    fn flag_letters(&mut self) -> u32 {
        let mut flags = 0;
        while let Some(flag) = self.source.peek().and_then(flag) {
            flags |= flag;
            self.source.next();
        }
        flags
    }

    fn flag_group(&mut self, opening: usize, is_first: bool) -> Res<Option<Node>> {
        let on = self.flag_letters();
        if self.source.take(')') {
            self.flags |= on;
            return if is_first {
                Ok(None)
            } else {
                self.fail("global flags not at the start of the expression", opening)
            };
        }
        let off = self.source.take('-').then(|| self.flag_letters());
        let problem = match (self.source.peek(), off) {
            (Some(letter), _) if letter.is_alphabetic() => "unknown flag",
            (_, Some(0)) => "missing flag",
            (_, Some(off)) if off & (ASCII | UNICODE) != 0 => {
                "bad inline flags: cannot turn off flags 'a', 'u' and 'L'"
            }
            (_, Some(off)) if on & off != 0 => "bad inline flags: flag turned on and off",
            (Some(':'), _) => {
                self.source.next();
                let (outer, replaced) = (self.flags, if on & UNICODE != 0 { ASCII } else { 0 });
                self.flags = outer & !replaced & !off.unwrap_or(0) | on;
                let body = self.enclosed(opening, Self::choice)?;
                self.flags = outer;
                return Ok(Some(*body));
            }
            (_, Some(_)) => "missing :",
            (_, None) => "missing -, : or )",
        };
        self.fail(problem, self.source.at())
    }

    fn width(&self, node: &Node) -> Width {
        let either = |nodes: &[Node]| {
            let widths = nodes.iter().map(|node| self.width(node));
            widths.fold((UNBOUNDED, 0), |(least, most), (low, high)| (low.min(least), high.max(most)))
        };
        match node {
            Node::Letter(_) | Node::Set(_) => (1, 1),
            Node::Anchor(_) | Node::Look { .. } => (0, 0),
            Node::Sequence(items) => items
                .iter()
                .map(|item| self.width(item))
                .fold((0, 0), |(least, most), (low, high)| (low.saturating_add(least), high.saturating_add(most))),
            Node::Choice(choices) => either(choices),
            Node::IfGroup(_, branches) => either(&**branches),
            Node::Atomic(body) => self.width(body),
            Node::Group(group, _) | Node::Reference { group, .. } => {
                self.groups.get(group - 1).copied().flatten().unwrap_or((0, UNBOUNDED))
            }
            Node::Repeat(times, body) => {
                let (least, most) = self.width(body);
                (least.saturating_mul(times.min), most.saturating_mul(times.max))
            }
        }
    }
}

fn flag(letter: char) -> Option<u32> {
    let flags = [('i', IGNORECASE), ('m', MULTILINE), ('s', DOTALL), ('x', VERBOSE), ('a', ASCII), ('u', UNICODE)];
    flags.into_iter().find(|(own, _)| *own == letter).map(|(_, flag)| flag)
}
