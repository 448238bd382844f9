//! Joining, replacing, padding and translating.

use super::{character, only_char, search};
use crate::error::{Res, raise};
use crate::library::exceptions::LOOKUP_ERROR;
use crate::value::{Args, DictKind, Value};
use crate::vm::Vm;
use compact_str::CompactString;
use std::iter::repeat_n;

pub fn join(vm: &mut Vm, args: Args) -> Res {
    let separator = vm.text(&args[0])?;
    match &args[1] {
        Value::List(_, list) => {
            vm.open(&args[1]);
            join_items(vm, separator, &list.items())
        }
        Value::None(_) | Value::Int(..) | Value::Float(..) | Value::Bool(..) => {
            raise!(TYPE_ERROR, "can only join an iterable")
        }
        other => vm.collect_unseen(other).and_then(|items| join_items(vm, separator, &items)),
    }
}

fn join_items(vm: &mut Vm, separator: &str, items: &[Value]) -> Res {
    vm.work(items.len())?;
    let mut size = separator.len().saturating_mul(items.len().saturating_sub(1));
    for (index, item) in items.iter().enumerate() {
        match vm.primitive(item) {
            Value::Str(_, text) => size = size.saturating_add(text.len()),
            other => raise!(TYPE_ERROR, "sequence item {index}: expected str instance, {} found", other.type_name()),
        }
    }
    vm.reserve(size)?;
    let mut out = String::with_capacity(size);
    for (index, item) in items.iter().enumerate() {
        if index > 0 && !separator.is_empty() {
            out.push_str(separator);
        }
        out.push_str(if let Value::Str(_, text) = item { text } else { vm.text(item)? });
    }
    Ok(out.into())
}

pub fn replace(vm: &mut Vm, args: Args) -> Res {
    let mut argument = |position: usize| match vm.primitive(&args[position]) {
        Value::Str(_, text) => Ok(text),
        Value::None(_) => raise!(TYPE_ERROR, "replace() argument {position} must be str, not None"),
        other => raise!(TYPE_ERROR, "replace() argument {position} must be str, not {}", other.type_name()),
    };
    let (text, old, new) = (argument(0)?, argument(1)?, argument(2)?);
    let limit = usize::try_from(args.optional(3).map_or(Ok(-1), |limit| vm.int(limit))?).unwrap_or(usize::MAX);
    let Some(first) = search::first(text, old) else { return Ok(text.clone().into()) };
    let (before, rest) = text.split_at(first);
    let growth = match new.len().saturating_sub(old.len()) {
        0 => 0,
        each => each.saturating_mul(search::occurrences(rest, old).min(limit)),
    };
    vm.reserve(text.len().saturating_add(growth))?;
    if old.is_empty() {
        return Ok(text.replacen("", new, limit).into());
    }
    let (mut out, mut from) = (CompactString::with_capacity(text.len() + growth), 0);
    out.push_str(before);
    search::each(rest, old, limit, |at| {
        out.push_str(rest.get(from..at).unwrap_or_default());
        out.push_str(new);
        from = at + old.len();
        Ok(())
    })?;
    out.push_str(rest.get(from..).unwrap_or_default());
    // Memory is counted by length, so a result that shrank must give back its room.
    if out.len() < out.capacity() / 2 {
        out.shrink_to_fit();
    }
    Ok(out.into())
}

/// `before` says how much of the room goes on the left, given the room and the width.
pub fn pad(vm: &mut Vm, args: Args, before: fn(usize, usize) -> usize) -> Res {
    let (text, width) = (vm.text(&args[0])?, vm.int(&args[1])?.max(0) as usize);
    let Some(fill) = args.optional(2).map_or(Ok(Some(' ')), |fill| vm.text(fill).map(|fill| only_char(fill)))? else {
        raise!(TYPE_ERROR, "The fill character must be exactly one character long")
    };
    let room = width.saturating_sub(text.char_count());
    vm.grow(text.len(), room.saturating_mul(fill.len_utf8()))?;
    let (mut out, before) = (String::with_capacity(text.len() + room * fill.len_utf8()), before(room, width));
    out.extend(repeat_n(fill, before));
    out.push_str(text);
    out.extend(repeat_n(fill, room - before));
    Ok(out.into())
}

pub fn zfill(vm: &mut Vm, args: Args) -> Res {
    let text = vm.text(&args[0])?;
    let room = (vm.int(&args[1])?.max(0) as usize).saturating_sub(text.char_count());
    vm.grow(text.len(), room)?;
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    Ok([sign, &"0".repeat(room), digits].concat().into())
}

pub fn expand_tabs(vm: &mut Vm, text: &str, size: i64) -> Res<String> {
    let (mut out, mut column, size) = (String::with_capacity(text.len()), 0usize, size.max(0) as usize);
    for letter in text.chars() {
        if letter == '\t' {
            let room = column.checked_rem(size).map_or(0, |used| size - used);
            vm.grow(out.len(), room)?;
            out.extend(repeat_n(' ', room));
            column += room;
        } else {
            out.push(letter);
            column = if matches!(letter, '\n' | '\r') { 0 } else { column + 1 };
        }
    }
    Ok(out)
}

pub fn translate(vm: &mut Vm, args: Args) -> Res {
    let (text, table) = (vm.text(&args[0])?, &args[1]);
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        vm.tick()?;
        let code = Value::from(letter as i64);
        let found = match table {
            Value::Dict(_, dict) if matches!(dict.kind, DictKind::Plain) => vm.lookup(table, &code)?,
            _ => match vm.guarded(|vm| vm.operation(|vm| vm.get_by_new_key(table, code.clone())))? {
                Err(stop) if stop.is(&LOOKUP_ERROR) => None,
                found => Some(found?),
            },
        };
        match found.as_ref().map(|found| vm.primitive(found)) {
            None => out.push(letter),
            Some(Value::None(_)) => {}
            Some(text @ Value::Str(..)) => vm.write_str(&mut out, text)?,
            Some(Value::Int(_, code)) => match character(*code)? {
                Some(letter) => out.push(letter),
                None => raise!(VALUE_ERROR, "character mapping must be in range(0x110000)"),
            },
            Some(_) => raise!(TYPE_ERROR, "character mapping must return integer, None or str"),
        }
    }
    out.shrink_to_fit();
    Ok(out.into())
}

/// `str.maketrans`.
pub fn make_table(vm: &mut Vm, args: Args) -> Res {
    let (table, code) = (vm.table(DictKind::Plain), |letter: char| Value::from(letter as i64));
    let Some(to) = args.optional(2) else {
        if !matches!(args[1], Value::Dict(..)) {
            raise!(TYPE_ERROR, "if you give only one argument to maketrans it must be a dict");
        }
        for (key, value) in vm.pairs(&args[1])? {
            let key = match &key {
                Value::Str(_, text) => match only_char(text) {
                    Some(letter) => code(letter),
                    None => raise!(VALUE_ERROR, "string keys in translate table must be of length 1"),
                },
                Value::Int(..) => key,
                _ => raise!(TYPE_ERROR, "keys in translate table must be strings or integers"),
            };
            vm.insert(&table, key, value)?;
        }
        return Ok(table);
    };
    let (from, to) = (vm.text(&args[1])?, vm.text(to)?);
    if from.char_count() != to.char_count() {
        raise!(VALUE_ERROR, "the first two maketrans arguments must have equal length");
    }
    let dropped = args.optional(3).map(|dropped| vm.text(dropped)).transpose()?.map_or("", |dropped| dropped);
    let changes = from.chars().zip(to.chars().map(code)).chain(dropped.chars().map(|letter| (letter, Value::NONE)));
    for (letter, value) in changes {
        vm.tick()?;
        vm.insert(&table, code(letter), value)?;
    }
    Ok(table)
}
