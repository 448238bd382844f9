//! The [quick forms](crate::value::QuickForm) of the functions that plans call most.

use super::numbers::{FLOAT, INT};
use super::text::STR;
use super::text::classes::is_space;
use super::text::split::ascii_words;
use crate::ops::{floor_divide, modulo};
use crate::value::{List, RecentTexts, SHORT, Value};
use dyepack_taint::Label;
use std::rc::Rc;

#[inline(always)]
fn short(value: &Value) -> Option<&str> {
    match value {
        Value::Str(_, text) => Some(text.as_str()).filter(|text| text.len() < SHORT),
        _ => None,
    }
}

/// The only argument, if `second` was left out.
#[inline(always)]
fn only<'v>(first: &'v Value, second: &Value) -> Option<&'v Value> {
    second.is_unbound().then_some(first)
}

pub fn len(_: &mut RecentTexts, value: &Value, second: &Value, _: &Value) -> Option<Value> {
    Some(match only(value, second)? {
        Value::Str(_, text) => text.char_count().into(),
        Value::List(_, list) => list.len().into(),
        Value::Dict(_, table) | Value::Set(_, table) => table.len().into(),
        Value::Tuple(_, tuple) if tuple.class().is_none() => tuple.len().into(),
        _ => return None,
    })
}

pub fn abs(_: &mut RecentTexts, number: &Value, second: &Value, _: &Value) -> Option<Value> {
    match *only(number, second)? {
        Value::Int(_, number) => number.checked_abs().map(Value::from),
        Value::Float(_, number) => Some(number.abs().into()),
        _ => None,
    }
}

pub fn min(_: &mut RecentTexts, first: &Value, second: &Value, third: &Value) -> Option<Value> {
    let (Value::Int(_, a), Value::Int(_, b)) = (first, only(second, third)?) else { return None };
    Some(if b < a { second } else { first }.clone())
}

pub fn max(_: &mut RecentTexts, first: &Value, second: &Value, third: &Value) -> Option<Value> {
    let (Value::Int(_, a), Value::Int(_, b)) = (first, only(second, third)?) else { return None };
    Some(if b > a { second } else { first }.clone())
}

pub fn divmod(_: &mut RecentTexts, first: &Value, second: &Value, third: &Value) -> Option<Value> {
    let (&Value::Int(_, a), &Value::Int(_, b)) = (first, only(second, third)?) else { return None };
    Some(Value::pair(floor_divide(a, b)?.into(), modulo(a, b)?.into()))
}

pub fn is_instance(_: &mut RecentTexts, value: &Value, class: &Value, third: &Value) -> Option<Value> {
    let (Value::Int(..) | Value::Float(..) | Value::Str(..), Value::Type(_, ty)) = (value, only(class, third)?) else {
        return None;
    };
    [&INT, &FLOAT, &STR].iter().any(|own| own.is(ty)).then(|| value.library_type().is(ty).into())
}

pub fn int(_: &mut RecentTexts, text: &Value, second: &Value, _: &Value) -> Option<Value> {
    short(only(text, second)?)?.parse::<i64>().ok().map(Value::from)
}

pub fn str(texts: &mut RecentTexts, number: &Value, second: &Value, _: &Value) -> Option<Value> {
    let &Value::Int(_, number) = only(number, second)? else { return None };
    Some(texts.share(itoa::Buffer::new().format(number)).into())
}

/// For `iteration::BEGIN`.
pub fn begin(_: &mut RecentTexts, iterable: &Value, _: &Value, _: &Value) -> Option<Value> {
    use Value::{Iter, List, Str, Tuple};
    matches!(iterable, List(..) | Tuple(..) | Str(..) | Iter(..)).then(|| iterable.clone())
}

pub fn lower(texts: &mut RecentTexts, text: &Value, second: &Value, _: &Value) -> Option<Value> {
    let text = short(only(text, second)?).filter(|text| text.is_ascii())?;
    Some(texts.share_changed(text, str::make_ascii_lowercase).into())
}

pub fn upper(texts: &mut RecentTexts, text: &Value, second: &Value, _: &Value) -> Option<Value> {
    let text = short(only(text, second)?).filter(|text| text.is_ascii())?;
    Some(texts.share_changed(text, str::make_ascii_uppercase).into())
}

pub fn title(texts: &mut RecentTexts, text: &Value, second: &Value, _: &Value) -> Option<Value> {
    let text = short(only(text, second)?).filter(|text| text.is_ascii())?;
    let title = |copy: &mut str| {
        let mut in_word = false;
        for (at, byte) in text.bytes().enumerate() {
            let Some(letter) = copy.get_mut(at..at + 1) else { return };
            if in_word {
                letter.make_ascii_lowercase()
            } else {
                letter.make_ascii_uppercase()
            }
            in_word = byte.is_ascii_alphabetic();
        }
    };
    Some(texts.share_changed(text, title).into())
}

pub fn is_digit(_: &mut RecentTexts, text: &Value, second: &Value, _: &Value) -> Option<Value> {
    is_all(only(text, second)?, u8::is_ascii_digit)
}

pub fn is_alpha(_: &mut RecentTexts, text: &Value, second: &Value, _: &Value) -> Option<Value> {
    is_all(only(text, second)?, u8::is_ascii_alphabetic)
}

pub fn is_alphanumeric(_: &mut RecentTexts, text: &Value, second: &Value, _: &Value) -> Option<Value> {
    is_all(only(text, second)?, u8::is_ascii_alphanumeric)
}

#[inline(always)]
fn is_all(text: &Value, test: impl Fn(&u8) -> bool) -> Option<Value> {
    let text = short(text)?;
    match text.as_bytes().iter().find(|byte| !test(byte)) {
        Some(other) => other.is_ascii().then(|| false.into()),
        None => Some((!text.is_empty()).into()),
    }
}

pub fn strip(texts: &mut RecentTexts, value: &Value, letters: &Value, third: &Value) -> Option<Value> {
    let text = short(value)?;
    let kept = match short(only(letters, third)?) {
        None if letters.is_unbound() => text.trim_matches(is_space),
        Some(letters) if letters.is_ascii() && letters.len() <= 32 => {
            let is_kept = |byte: u8| letters.bytes().all(|letter| letter != byte);
            let rest = text.get(text.bytes().position(is_kept).unwrap_or(text.len())..)?;
            rest.get(..rest.bytes().rposition(is_kept).map_or(0, |last| last + 1))?
        }
        _ => return None,
    };
    Some(if kept.len() == text.len() { value.clone() } else { texts.share(kept).into() })
}

pub fn starts_with(_: &mut RecentTexts, text: &Value, prefix: &Value, third: &Value) -> Option<Value> {
    Some(is_led_by(short(text)?.bytes(), short(only(prefix, third)?)?.bytes()).into())
}

pub fn ends_with(_: &mut RecentTexts, text: &Value, suffix: &Value, third: &Value) -> Option<Value> {
    Some(is_led_by(short(text)?.bytes().rev(), short(only(suffix, third)?)?.bytes().rev()).into())
}

/// Most tests fail at the first byte, sooner than a call to `memcmp` begins.
#[inline(always)]
fn is_led_by(mut bytes: impl Iterator<Item = u8>, mut affix: impl Iterator<Item = u8>) -> bool {
    affix.all(|byte| bytes.next() == Some(byte))
}

pub fn split(texts: &mut RecentTexts, text: &Value, separator: &Value, third: &Value) -> Option<Value> {
    let (text, separator) = (short(text)?, only(separator, third)?);
    let mut pieces = Vec::with_capacity((text.len() / 4 + 1).min(8));
    let mut push = |piece: &str| pieces.push_mut(Value::UNBOUND).fill(texts.share(piece).into());
    match short(separator).map(str::as_bytes) {
        None if separator.is_unbound() && text.is_ascii() => ascii_words(text).for_each(push),
        Some(&[separator]) => {
            let mut start = 0;
            for (at, _) in text.bytes().enumerate().filter(|(_, byte)| *byte == separator) {
                push(text.get(std::mem::replace(&mut start, at + 1)..at)?);
            }
            push(text.get(start..)?);
        }
        _ => return None,
    }
    Some(Value::List(Label::CLEAN, Rc::new(List::new(Label::CLEAN, pieces))))
}
