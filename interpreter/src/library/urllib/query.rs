//! Percent-encoding and query strings.

use crate::error::{Res, raise};
use crate::library::text::codec::Codec;
use crate::library::text::hex_digits;
use crate::value::{Args, DictKind, Value};
use crate::vm::Vm;

/// With `plus`, a space is written as `+`.
pub fn quote(vm: &mut Vm, args: Args, plus: bool) -> Res {
    let bytes: &[u8] = match vm.primitive(&args[0]) {
        Value::Str(_, text) => &Codec::new(vm, args.given(2), args.given(3), "strict")?.encode(vm, text)?,
        Value::Bytes(_, bytes) => bytes,
        _ => raise!(TYPE_ERROR, "quote_from_bytes() expected bytes"),
    };
    let safe: &[u8] = match args.optional(1) {
        None if plus => b"",
        None => b"/",
        Some(Value::Bytes(_, safe)) => safe,
        Some(safe) => vm.text(safe)?.as_bytes(),
    };
    let safe = b"_.-~".iter().chain(safe).fold(0, |bits, byte| bits | 1u128.checked_shl((*byte).into()).unwrap_or(0));
    vm.reserve(3 * bytes.len())?;
    let mut out = String::with_capacity(bytes.len());
    for &byte in bytes {
        match byte {
            b' ' if plus => out.push('+'),
            _ if byte.is_ascii_alphanumeric() || byte.is_ascii() && safe >> byte & 1 == 1 => out.push(byte.into()),
            _ => out.extend(['%'].into_iter().chain(hex_digits(byte).map(|digit| digit.to_ascii_uppercase()))),
        }
    }
    Ok(out.into())
}

pub fn unquote(vm: &mut Vm, args: Args, plus: bool) -> Res {
    let codec = Codec::new(vm, args.given(1), args.given(2), "replace")?;
    match &args[0] {
        Value::Bytes(_, bytes) if !plus => codec.decode(vm, &unescaped(bytes, false)),
        text => vm.text(text).and_then(|text| decoded(vm, text, codec, plus)),
    }
    .map(Value::from)
}

fn unescaped(mut rest: &[u8], plus: bool) -> Vec<u8> {
    let (digit, mut out) = (|byte: &u8| char::from(*byte).to_digit(16), Vec::new());
    while let [first, after @ ..] = rest {
        rest = after;
        if let (b'%', [high, low, after @ ..]) = (first, after)
            && let Some((high, low)) = digit(high).zip(digit(low))
        {
            out.push((high << 4 | low) as u8);
            rest = after;
        } else {
            out.push(if plus && *first == b'+' { b' ' } else { *first });
        }
    }
    out
}

/// Only the runs of ASCII are decoded. Other characters stay as they are.
fn decoded(vm: &mut Vm, mut rest: &str, codec: Codec, plus: bool) -> Res<String> {
    let mut out = String::new();
    while !rest.is_empty() {
        let (ascii, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii).count());
        let other;
        (other, rest) = after.split_at(after.bytes().take_while(|byte| !byte.is_ascii()).count());
        out.extend([&codec.decode(vm, &unescaped(ascii.as_bytes(), plus))?, other]);
    }
    Ok(out)
}

/// `urlencode`.
pub fn encode(vm: &mut Vm, args: Args) -> Res {
    let invalid = || raise!(TYPE_ERROR, "not a valid non-string sequence or mapping object");
    let pairs = match &args[0] {
        Value::Dict(..) => vm.pairs(&args[0])?,
        other => {
            let pair = |item: &Value| match item {
                Value::Tuple(_, pair) if let [key, value] = &***pair => Ok((key.clone(), value.clone())),
                _ => invalid(),
            };
            vm.collect(other)?.iter().map(pair).collect::<Res<_>>()?
        }
    };
    let (expands, safe) = (vm.flag(args.optional(1))?, args.optional(2).cloned().unwrap_or_else(|| "".into()));
    let quoted = |vm: &mut Vm, value: &Value| {
        let text = if let Value::Bytes(..) = value { value.clone() } else { vm.str(value)?.into() };
        let [encoding, errors] = [3, 4].map(|position| args.optional(position).cloned().unwrap_or(Value::NONE));
        let values = [vm.computed(text), safe.clone(), encoding, errors];
        args.optional(5).map(|via| vm.call(via, &values)).unwrap_or_else(|| quote(vm, Args::of(&values), true))
    };
    let mut out = String::new();
    for (key, value) in pairs {
        let is_many =
            expands && !matches!(value, Value::Str(..) | Value::Bytes(..)) && vm.builtin_len(&value).is_some();
        let key = quoted(vm, &key)?;
        for value in if is_many { vm.collect(&value)? } else { vec![value] } {
            let value = quoted(vm, &value)?;
            out.push_str(if out.is_empty() { "" } else { "&" });
            vm.write_str(&mut out, &key)?;
            out.push('=');
            vm.write_str(&mut out, &value)?;
        }
    }
    Ok(out.into())
}

fn each_pair(vm: &mut Vm, args: Args, mut visit: impl FnMut(&mut Vm, Value, Value) -> Res<()>) -> Res<()> {
    let (text, keeps_blanks, is_strict) = (vm.text(&args[0])?, vm.flag(args.optional(1))?, vm.flag(args.optional(2))?);
    let codec = Codec::new(vm, args.given_keyword("encoding"), args.given_keyword("errors"), "replace")?;
    let separator = args.keyword("separator").map(|separator| vm.text(separator)).transpose()?.map_or("&", |it| it);
    if separator.is_empty() {
        raise!(VALUE_ERROR, "Separator must be of type string or bytes.");
    }
    for field in text.split(separator).filter(|_| !text.is_empty()) {
        vm.tick()?;
        let (name, value) = match field.split_once('=') {
            None if is_strict => raise!(VALUE_ERROR, "bad query field: {}", vm.repr(&field.into())?),
            pair => pair.unwrap_or((field, "")),
        };
        if !value.is_empty() || keeps_blanks && !field.is_empty() {
            let (name, value) = (decoded(vm, name, codec, true)?, decoded(vm, value, codec, true)?);
            visit(vm, name.into(), value.into())?;
        }
    }
    Ok(())
}

/// `parse_qsl`.
pub fn to_list(vm: &mut Vm, args: Args) -> Res {
    let mut pairs = Vec::new();
    each_pair(vm, args, |_, name, value| {
        pairs.push(Value::tuple(vec![name, value]));
        Ok(())
    })?;
    Ok(vm.list(pairs))
}

/// `parse_qs`.
pub fn to_dict(vm: &mut Vm, args: Args) -> Res {
    let dict = vm.table(DictKind::Plain);
    each_pair(vm, args, |vm, name, value| {
        let Some(Value::List(_, known)) = vm.lookup(&dict, &name)? else {
            let values = vm.list(vec![value]);
            return vm.insert(&dict, name, values);
        };
        known.edit(|values| values.push(value));
        Ok(())
    })?;
    Ok(dict)
}
