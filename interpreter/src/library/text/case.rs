//! Upper, lower and title case.

use super::classes::{is_cased, is_titlecase};
use crate::error::Res;
use crate::value::{Args, Value};
use crate::vm::Vm;

pub fn lower(vm: &mut Vm, args: Args) -> Res {
    convert(vm, args, u8::is_ascii_uppercase, str::make_ascii_lowercase, str::to_lowercase)
}

pub fn upper(vm: &mut Vm, args: Args) -> Res {
    convert(vm, args, u8::is_ascii_lowercase, str::make_ascii_uppercase, str::to_uppercase)
}

pub fn casefold(vm: &mut Vm, args: Args) -> Res {
    convert(vm, args, u8::is_ascii_uppercase, str::make_ascii_lowercase, |text| {
        let mut out = String::with_capacity(text.len());
        for letter in text.chars() {
            match letter {
                'ı' => out.push(letter),
                // Cherokee alone folds upward.
                '\u{13A0}'..='\u{13FD}' | '\u{AB70}'..='\u{ABBF}' => out.extend(letter.to_uppercase()),
                _ => out.extend(letter.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase)),
            }
        }
        out
    })
}

#[inline]
fn convert(
    vm: &mut Vm,
    args: Args,
    changes: impl Fn(&u8) -> bool,
    ascii: impl Fn(&mut str),
    unicode: impl Fn(&str) -> String,
) -> Res {
    let text = vm.text(&args[0])?;
    if !text.is_ascii() {
        vm.reserve(2 * text.len())?;
        return Ok(unicode(text).into());
    }
    if !text.as_bytes().iter().any(changes) {
        return Ok(text.clone().into());
    }
    let mut copy = text.to_string();
    ascii(&mut copy);
    Ok(copy.into())
}

fn push_title(out: &mut String, letter: char) {
    let shifted = |code: u32| char::from_u32(code).unwrap_or(letter);
    match u32::from(letter) {
        0..0x80 => out.push(letter.to_ascii_uppercase()),
        // Digraphs come in threes, with the title case in the middle.
        code @ 0x1C4..=0x1CC => out.push(shifted(code - (code - 0x1C4) % 3 + 1)),
        0x1F1..=0x1F3 => out.push('\u{1F2}'),
        0x149 => out.extend(letter.to_uppercase()),
        // Georgian has no title case.
        0x10D0..=0x10FF => out.push(letter),
        // In Greek, an iota below a capital stays below.
        code @ 0x1F80..=0x1FAF => out.push(shifted(code | 8)),
        code @ (0x1FB3 | 0x1FC3 | 0x1FF3 | 0x1FBC | 0x1FCC | 0x1FFC) => out.push(shifted(code & !15 | 12)),
        0x1FB2 | 0x1FB4 | 0x1FB7 | 0x1FC2 | 0x1FC4 | 0x1FC7 | 0x1FF2 | 0x1FF4 | 0x1FF7 => {
            out.extend(letter.to_uppercase().map(|part| if part == '\u{399}' { '\u{345}' } else { part }));
        }
        _ => {
            let mut parts = letter.to_uppercase();
            out.extend(parts.next());
            out.extend(parts.flat_map(char::to_lowercase));
        }
    }
}

/// Changes case letter by letter. `change` writes a letter, or gives `false` to have it lowered.
fn recase(text: &str, mut change: impl FnMut(&mut String, char) -> bool) -> String {
    // How a sigma is lowered depends on its neighbours, so each letter's form is taken from the whole.
    let (lowered, mut out) = (text.to_lowercase(), String::with_capacity(text.len()));
    let mut lowered = lowered.chars();
    for letter in text.chars() {
        let lower = lowered.by_ref().take(letter.to_lowercase().len());
        if change(&mut out, letter) { lower.for_each(drop) } else { out.extend(lower) }
    }
    out
}

pub fn title(vm: &mut Vm, args: Args) -> Res {
    let mut in_word = false;
    let text = recase(vm.text(&args[0])?, |out, letter| {
        let starts = !std::mem::replace(&mut in_word, is_cased(letter));
        starts.then(|| push_title(out, letter)).is_some()
    });
    Ok(text.into())
}

pub fn capitalized(text: &str) -> String {
    recase(text, |out, letter| out.is_empty().then(|| push_title(out, letter)).is_some())
}

pub fn swapcase(vm: &mut Vm, args: Args) -> Res {
    let text = recase(vm.text(&args[0])?, |out, letter| {
        if letter.is_lowercase() {
            out.extend(letter.to_uppercase());
        } else if !letter.is_uppercase() {
            out.push(letter);
        }
        !letter.is_uppercase()
    });
    Ok(text.into())
}

/// Whether there are cased letters, and all pass `test`.
pub fn is_all(vm: &mut Vm, args: Args, test: fn(char) -> bool) -> Res {
    let mut cased = vm.text(&args[0])?.chars().filter(|letter| is_cased(*letter)).peekable();
    Ok((cased.peek().is_some() && cased.all(test)).into())
}

pub fn is_title(vm: &mut Vm, args: Args) -> Res {
    let (text, mut in_word) = (vm.text(&args[0])?, false);
    let fits = text.chars().all(|letter| {
        let continues = std::mem::replace(&mut in_word, is_cased(letter));
        !in_word || continues != (letter.is_uppercase() || is_titlecase(letter))
    });
    Ok(Value::from(fits && text.chars().any(is_cased)))
}
