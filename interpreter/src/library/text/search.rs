//! Finding one string in another.

use crate::error::{Res, raise};
use crate::value::{Args, Str, Value};
use crate::vm::Vm;
use memchr::memmem;
use num_traits::Signed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

/// The byte offset of the first `part` in `text`.
#[inline]
pub fn first(text: &str, part: &str) -> Option<usize> {
    match part.as_bytes() {
        [byte] => memchr::memchr(*byte, text.as_bytes()),
        // Preparing a finder costs more than searching short text.
        part @ [lead, ..] if text.len() <= 64 => {
            text.as_bytes().windows(part.len()).position(|window| window.first() == Some(lead) && window == part)
        }
        part => memmem::find(text.as_bytes(), part),
    }
}

/// Visits the byte offsets of the first `limit` occurrences of `part`, which is not empty.
#[inline]
pub fn each(text: &str, part: &str, limit: usize, mut visit: impl FnMut(usize) -> Res<()>) -> Res<()> {
    let (mut from, mut left) = (0, limit);
    // Preparing a finder pays only on long text.
    if text.len() > 256 && part.len() > 1 {
        return memmem::find_iter(text.as_bytes(), part).take(limit).try_for_each(visit);
    }
    while let Some(at) = text.get(from..).filter(|_| left > 0).and_then(|rest| first(rest, part)) {
        visit(from + at)?;
        (from, left) = (from + at + part.len(), left - 1);
    }
    Ok(())
}

fn bound(vm: &mut Vm, value: &Value, length: usize) -> Res<usize> {
    let index = match vm.primitive(value) {
        Value::Big(_, number) => return Ok(if number.is_negative() { 0 } else { usize::MAX }),
        other => other.as_small_int(),
    };
    match index {
        Some(index @ 0..) => Ok(index as usize),
        Some(index) => Ok(length.saturating_sub(index.unsigned_abs() as usize)),
        None => raise!(TYPE_ERROR, "slice indices must be integers or None or have an __index__ method"),
    }
}

/// The part of `text` between the arguments `start` and `end`, and its first index. None, if they have crossed.
#[inline]
fn window<'t>(vm: &mut Vm, text: &'t Str, args: Args) -> Res<Option<(usize, &'t str)>> {
    if args.values.len() <= 2 {
        return Ok(Some((0, text)));
    }
    let length = text.char_count();
    let start = args.given(2).map_or(Ok(0), |start| bound(vm, start, length))?;
    let end = args.given(3).map_or(Ok(length), |end| bound(vm, end, length))?.min(length);
    Ok((start <= end).then(|| (start, text.substring(start, end))))
}

fn locate(vm: &mut Vm, args: Args, side: Side) -> Res<Option<usize>> {
    let (text, part) = (vm.text(&args[0])?, vm.text(&args[1])?);
    let Some((start, within)) = window(vm, text, args)? else { return Ok(None) };
    let found = match side {
        Side::Left => first(within, part),
        Side::Right => memmem::rfind(within.as_bytes(), part.as_bytes()),
    };
    let is_ascii = text.char_count() == text.len();
    let read = if side == Side::Right && is_ascii { found.map(|at| within.len() - at) } else { found };
    vm.work((read.unwrap_or(within.len()) + part.len()) / 16)?;
    Ok(found.map(|at| start + if is_ascii { at } else { within.get(..at).map_or(0, |before| before.chars().count()) }))
}

pub fn find(vm: &mut Vm, args: Args, side: Side) -> Res {
    Ok(locate(vm, args, side)?.map_or(-1, |at| at as i64).into())
}

pub fn index(vm: &mut Vm, args: Args, side: Side) -> Res {
    match locate(vm, args, side)? {
        Some(at) => Ok(at.into()),
        None => raise!(VALUE_ERROR, "substring not found"),
    }
}

pub fn count(vm: &mut Vm, args: Args) -> Res {
    let (text, part) = (vm.text(&args[0])?, vm.text(&args[1])?);
    let Some((_, within)) = window(vm, text, args)? else { return Ok(0usize.into()) };
    vm.work((within.len() + part.len()) / 8)?;
    Ok(occurrences(within, part).into())
}

pub fn occurrences(text: &str, part: &str) -> usize {
    match part.as_bytes() {
        [] => text.chars().count() + 1,
        [byte] => memchr::memchr_iter(*byte, text.as_bytes()).count(),
        _ if text.len() <= 256 => {
            std::iter::successors(Some(text), |rest| rest.get(first(rest, part)? + part.len()..)).count() - 1
        }
        part => memmem::find_iter(text.as_bytes(), part).count(),
    }
}

#[inline]
pub fn has_affix(vm: &mut Vm, args: Args, side: Side) -> Res {
    let text = vm.text(&args[0])?;
    let within = window(vm, text, args)?;
    let name = if side == Side::Left { "startswith" } else { "endswith" };
    let has = |vm: &mut Vm, affix: &str| -> Res<bool> {
        vm.work(affix.len() / 16)?;
        Ok(within
            .is_some_and(|(_, text)| if side == Side::Left { text.starts_with(affix) } else { text.ends_with(affix) }))
    };
    match vm.primitive(&args[1]) {
        Value::Str(_, affix) => has(vm, affix).map(Value::from),
        Value::Tuple(_, choices) => {
            for choice in choices.iter() {
                let Value::Str(_, affix) = vm.primitive(choice) else {
                    raise!(TYPE_ERROR, "tuple for {name} must only contain str, not {}", choice.type_name())
                };
                if has(vm, affix)? {
                    return Ok(true.into());
                }
            }
            Ok(false.into())
        }
        other => raise!(TYPE_ERROR, "{name} first arg must be str or a tuple of str, not {}", other.type_name()),
    }
}
