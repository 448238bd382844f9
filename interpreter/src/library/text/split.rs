//! Splitting and stripping.

use super::classes::is_space;
use super::only_char;
use super::search::{self, Side};
use crate::error::{Res, raise};
use crate::value::{Args, Value};
use crate::vm::Vm;
use std::collections::HashSet;

/// Adds a piece of text to a list that may come to take far more memory than the text.
#[inline]
pub fn push_piece(vm: &mut Vm, pieces: &mut Vec<Value>, piece: &str) -> Res<()> {
    if pieces.len() % 256 == 255 {
        vm.grow(pieces.len() * size_of::<Value>(), 256 * size_of::<Value>())?;
    }
    pieces.push(vm.texts.share(piece).into());
    Ok(())
}

#[inline]
pub fn split(vm: &mut Vm, args: Args, side: Side) -> Res {
    let text = vm.text(&args[0])?.as_str();
    let limit = usize::try_from(args.optional(2).map_or(Ok(-1), |limit| vm.int(limit))?).unwrap_or(usize::MAX);
    let mut pieces = Vec::with_capacity((text.len() / 4 + 1).min(8));
    let mut push = |vm: &mut Vm, piece: &str| push_piece(vm, &mut pieces, piece);
    match (args.given(1).map(|separator| vm.primitive(separator)), side) {
        (None, Side::Left) if limit == usize::MAX && text.is_ascii() => {
            ascii_words(text).try_for_each(|word| push(vm, word))?
        }
        (None, _) => words(text, side, limit, |word| push(vm, word))?,
        (Some(Value::Str(_, separator)), _) if separator.is_empty() => raise!(VALUE_ERROR, "empty separator"),
        (Some(Value::Str(_, separator)), Side::Left) => {
            let mut from = 0;
            search::each(text, separator, limit, |at| {
                let start = std::mem::replace(&mut from, at + separator.len());
                push(vm, text.get(start..at).unwrap_or_default())
            })?;
            push(vm, text.get(from..).unwrap_or_default())?;
        }
        (Some(Value::Str(_, separator)), Side::Right) => {
            text.rsplitn(limit.saturating_add(1), separator.as_str()).try_for_each(|piece| push(vm, piece))?;
        }
        (Some(other), _) => raise!(TYPE_ERROR, "must be str or None, not {}", other.type_name()),
    }
    if side == Side::Right {
        pieces.reverse();
    }
    Ok(vm.list(pieces))
}

#[inline(always)]
pub fn ascii_words(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |byte: u8| byte <= b' ' && is_space(byte.into());
    let mut rest = text;
    std::iter::from_fn(move || {
        let from_word = rest.get(rest.bytes().position(|byte| !is_gap(byte))?..)?;
        let word;
        (word, rest) = from_word.split_at_checked(from_word.bytes().position(is_gap).unwrap_or(from_word.len()))?;
        Some(word)
    })
}

#[inline]
fn words(text: &str, side: Side, limit: usize, mut visit: impl FnMut(&str) -> Res<()>) -> Res<()> {
    let (mut rest, mut left) = (text, limit);
    loop {
        rest = if side == Side::Left { rest.trim_start_matches(is_space) } else { rest.trim_end_matches(is_space) };
        let parted = match side {
            _ if rest.is_empty() => return Ok(()),
            _ if left == 0 => None,
            Side::Left => rest.split_once(is_space),
            Side::Right => rest.rsplit_once(is_space).map(|(before, word)| (word, before)),
        };
        let Some((word, others)) = parted else { return visit(rest) };
        visit(word)?;
        (rest, left) = (others, left - 1);
    }
}

pub fn is_line_break(letter: char) -> bool {
    matches!(letter, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Each line without its ending, and with it.
pub fn lines(text: &str, breaks: impl Fn(char) -> bool) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (bare, after) = rest.split_at(rest.find(&breaks).unwrap_or(rest.len()));
        let ending = if after.starts_with("\r\n") { 2 } else { after.chars().next().map_or(0, char::len_utf8) };
        let whole;
        (whole, rest) = rest.split_at(bare.len() + ending);
        (!whole.is_empty()).then_some((bare, whole))
    })
}

pub fn split_lines(vm: &mut Vm, args: Args) -> Res {
    split_lines_at(vm, args, is_line_break)
}

pub(super) fn split_lines_at(vm: &mut Vm, args: Args, breaks: impl Fn(char) -> bool) -> Res {
    let (text, keep_ends, mut pieces) = (vm.text(&args[0])?, vm.flag(args.optional(1))?, Vec::new());
    for (bare, whole) in lines(text, breaks) {
        push_piece(vm, &mut pieces, if keep_ends { whole } else { bare })?;
    }
    Ok(vm.list(pieces))
}

pub fn partition(vm: &mut Vm, args: Args, side: Side) -> Res {
    let (text, separator) = (vm.text(&args[0])?.as_str(), vm.text(&args[1])?);
    if separator.is_empty() {
        raise!(VALUE_ERROR, "empty separator");
    }
    let found = if side == Side::Left { search::first(text, separator) } else { text.rfind(separator.as_str()) };
    let parts = match found.map(|at| text.split_at(at)) {
        Some((before, rest)) => [before.into(), separator.clone().into(), rest.split_at(separator.len()).1.into()],
        None if side == Side::Left => [text, "", ""].map(Value::from),
        None => ["", "", text].map(Value::from),
    };
    Ok(Value::tuple(parts.into()))
}

#[inline]
fn trim(text: &str, left: bool, right: bool, test: impl Fn(char) -> bool) -> &str {
    let text = if left { text.trim_start_matches(&test) } else { text };
    if right { text.trim_end_matches(&test) } else { text }
}

#[inline]
pub fn strip(vm: &mut Vm, args: Args, left: bool, right: bool) -> Res {
    let text = vm.text(&args[0])?;
    let kept = match args.given(1).map(|letters| vm.primitive(letters)) {
        None => trim(text, left, right, is_space),
        Some(Value::Str(_, letters)) => match only_char(letters) {
            Some(only) => trim(text, left, right, |letter| letter == only),
            None if letters.len() <= 128 => trim(text, left, right, |letter| letters.chars().any(|own| own == letter)),
            None => {
                vm.work(letters.len() + text.len())?;
                let letters: HashSet<char> = letters.chars().collect();
                trim(text, left, right, |letter| letters.contains(&letter))
            }
        },
        Some(_) => raise!(TYPE_ERROR, "strip arg must be None or str"),
    };
    Ok(if kept.len() == text.len() { text.clone().into() } else { kept.into() })
}
