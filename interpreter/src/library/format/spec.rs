//! The format spec: reading one, and laying text out by it.

use crate::error::{Res, Stop, raise};
use crate::library::exceptions::VALUE_ERROR;
use crate::vm::Vm;
use std::iter::repeat_n;

#[derive(Clone, Copy, Default)]
pub struct Spec {
    pub fill: Option<char>,
    pub align: Option<char>,
    pub sign: Option<char>,
    pub no_negative_zero: bool,
    pub alternate: bool,
    /// Whether a zero came before the width, with no fill given.
    pub zero: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub kind: Option<char>,
}

pub(super) fn unknown_kind(kind: char, ty: &str) -> Stop {
    VALUE_ERROR.error(format!("Unknown format code '{kind}' for object of type '{ty}'"))
}

/// Takes the first character of `rest`, if it is one of `choices`, which are ASCII.
#[inline]
pub(super) fn take(rest: &mut &str, choices: &[u8]) -> Option<char> {
    let first = rest.bytes().next().filter(|first| choices.iter().any(|choice| choice == first))?;
    *rest = rest.get(1..)?;
    Some(char::from(first))
}

#[inline]
pub(super) fn take_number(rest: &mut &str) -> Res<Option<usize>> {
    let digits;
    (digits, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    match digits.parse::<isize>() {
        Ok(number) => Ok(Some(number as usize)),
        Err(_) if digits.is_empty() => Ok(None),
        Err(_) => raise!(VALUE_ERROR, "Too many decimal digits in format string"),
    }
}

impl Spec {
    /// Reads the spec for a value of the type named `ty`.
    #[inline]
    pub fn parse(text: &str, ty: &str) -> Res<Spec> {
        let (mut spec, mut letters) = (Spec::default(), text.chars());
        let first = letters.next();
        let mut rest = text;
        if letters.as_str().starts_with(['<', '>', '^', '=']) {
            (spec.fill, rest) = (first, letters.as_str());
        }
        spec.align = take(&mut rest, b"<>^=");
        spec.sign = take(&mut rest, b"+- ");
        spec.no_negative_zero = take(&mut rest, b"z").is_some();
        spec.alternate = take(&mut rest, b"#").is_some();
        spec.zero = spec.fill.is_none() && take(&mut rest, b"0").is_some();
        spec.width = take_number(&mut rest)?.unwrap_or(0);
        spec.grouping = take(&mut rest, b",_");
        if spec.grouping.is_some() && rest.starts_with([',', '_']) && rest.chars().next() != spec.grouping {
            raise!(VALUE_ERROR, "Cannot specify both ',' and '_'.");
        }
        if take(&mut rest, b".").is_some() {
            spec.precision = take_number(&mut rest)?;
            if spec.precision.is_none() {
                raise!(VALUE_ERROR, "Format specifier missing precision");
            }
        }
        let mut letters = rest.chars();
        spec.kind = letters.next();
        if letters.next().is_some() {
            raise!(VALUE_ERROR, "Invalid format specifier '{text}' for object of type '{ty}'");
        }
        match (spec.grouping, spec.kind) {
            (Some(_), Some('d' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%'))
            | (Some('_'), Some('b' | 'o' | 'x' | 'X')) => {}
            (Some(separator), Some(kind)) => raise!(VALUE_ERROR, "Cannot specify '{separator}' with '{kind}'."),
            _ => {}
        }
        Ok(spec)
    }

    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.zero { '0' } else { ' ' })
    }

    /// Writes `lead` and `body`, which together have `length` characters, filled out to the width.
    #[inline]
    fn pad(&self, vm: &mut Vm, out: &mut String, align: char, lead: [&str; 2], body: &str, length: usize) -> Res<()> {
        let (room, fill) = (self.width.saturating_sub(length), self.fill());
        let size = room.saturating_mul(fill.len_utf8()).saturating_add(body.len() + 3);
        vm.grow(out.len(), size)?;
        out.reserve(size);
        let (before, between) = match align {
            '>' => (room, 0),
            '^' => (room / 2, 0),
            '=' => (0, room),
            _ => (0, 0),
        };
        out.extend(repeat_n(fill, before));
        out.extend(lead.into_iter().filter(|part| !part.is_empty()));
        out.extend(repeat_n(fill, between));
        out.push_str(body);
        out.extend(repeat_n(fill, room - before - between));
        Ok(())
    }

    /// Writes text, cut to the precision.
    pub fn write_text(&self, vm: &mut Vm, out: &mut String, text: &str) -> Res<()> {
        let cut = self.precision.and_then(|precision| text.char_indices().nth(precision));
        let text = cut.map_or(text, |(at, _)| text.split_at(at).0);
        self.pad(vm, out, self.align.unwrap_or('<'), ["", ""], text, text.chars().count())
    }

    /// Writes a number, given its digits with any fraction and exponent, and a prefix such as `0x`.
    #[inline]
    pub fn write_number(&self, vm: &mut Vm, out: &mut String, negative: bool, prefix: &str, body: &str) -> Res<()> {
        let sign = match self.sign {
            _ if negative => "-",
            Some('+') => "+",
            Some(' ') => " ",
            _ => "",
        };
        let (align, lead) = (self.align.unwrap_or(if self.zero { '=' } else { '>' }), sign.len() + prefix.len());
        let Some(separator) = self.grouping else {
            return self.pad(vm, out, align, [sign, prefix], body, lead + body.chars().count());
        };
        let (size, whole) = match self.kind {
            Some('b' | 'o' | 'x' | 'X') => (4, body.len()),
            _ => (3, body.bytes().take_while(u8::is_ascii_digit).count()),
        };
        let (digits, tail) = body.split_at(whole);
        // Zeros that fill the width are grouped too.
        let fills = align == '=' && self.fill() == '0' && whole > 0;
        let least = if fills { self.width.saturating_sub(lead + tail.len()) } else { 0 };
        vm.reserve(least)?;
        let count = whole.max(least - least.saturating_sub(1) / (size + 1));
        let mut grouped = String::with_capacity(count + count / size + tail.len());
        for (at, digit) in repeat_n('0', count - whole).chain(digits.chars()).enumerate() {
            grouped.extend((at > 0 && (count - at).is_multiple_of(size)).then_some(separator));
            grouped.push(digit);
        }
        grouped.push_str(tail);
        self.pad(vm, out, align, [sign, prefix], &grouped, lead + grouped.len())
    }
}
