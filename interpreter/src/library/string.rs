//! `string`.

use super::text::{capitalized, classes::is_space, split};
use crate::error::{Res, key_error, raise};
use crate::library::exceptions::KEY_ERROR;
use crate::value::{Args, Behaviour, Module, Native, Str, Type, Value};
use crate::vm::Vm;
use std::rc::Rc;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const PUNCTUATION: &str = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";
const WHITESPACE: &str = " \t\n\r\x0b\x0c";

pub static MODULE: Module = Module {
    functions: &[Native::computes("capwords", "s sep?", capwords)],
    types: &[&TEMPLATE],
    constants: &[
        ("ascii_lowercase", |_| Ok(LOWER.into())),
        ("ascii_uppercase", |_| Ok(UPPER.into())),
        ("ascii_letters", |_| Ok([LOWER, UPPER].concat().into())),
        ("digits", |_| Ok(DIGITS.into())),
        ("hexdigits", |_| Ok("0123456789abcdefABCDEF".into())),
        ("octdigits", |_| Ok("01234567".into())),
        ("punctuation", |_| Ok(PUNCTUATION.into())),
        ("whitespace", |_| Ok(WHITESPACE.into())),
        ("printable", |_| Ok([DIGITS, LOWER, UPPER, PUNCTUATION, WHITESPACE].concat().into())),
    ],
    ..Module::named("string")
};

static TEMPLATE: Type = Type {
    new: Some(Native::computes("Template", "template", |vm, args| {
        vm.text(&args[0]).map(|text| vm.object(Template(text.clone())))
    })),
    methods: &[
        Native::computes("substitute", "self mapping? **", |vm, args| substitute(vm, args, false)),
        Native::computes("safe_substitute", "self mapping? **", |vm, args| substitute(vm, args, true)),
    ],
    ..Type::named("Template")
};

fn capwords(vm: &mut Vm, args: Args) -> Res {
    let text = vm.text(&args[0])?;
    let (words, separator): (Box<dyn Iterator<Item = &str>>, _) = match args.given(1) {
        None => (Box::new(text.split(is_space).filter(|word| !word.is_empty())), " "),
        Some(separator) => match vm.text(separator)?.as_str() {
            "" => raise!(VALUE_ERROR, "empty separator"),
            separator => (Box::new(text.split(separator)), separator),
        },
    };
    let mut out = String::new();
    for (index, word) in words.enumerate() {
        vm.tick()?;
        out.extend([if index > 0 { separator } else { "" }, &capitalized(word)]);
    }
    Ok(out.into())
}

struct Template(Rc<Str>);

impl Behaviour for Template {
    fn ty(&self) -> &'static Type {
        &TEMPLATE
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok((name == "template").then(|| self.0.clone().into()))
    }
}

/// The name of the placeholder that follows a `$`, and the text after it.
fn placeholder(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let inside = braced.unwrap_or(text);
    let (name, rest) =
        inside.split_at(inside.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count());
    let rest = if braced.is_some() { rest.strip_prefix('}')? } else { rest };
    name.starts_with(|first: char| !first.is_ascii_digit()).then_some((name, rest))
}

fn substitute(vm: &mut Vm, args: Args, is_safe: bool) -> Res {
    let Some(Template(template)) = args[0].downcast() else { raise!(TYPE_ERROR, "substitute() needs a Template") };
    let (mut out, mut rest) = (String::new(), template.as_str());
    while let Some((literal, after)) = rest.split_once('$') {
        vm.work(args.keywords.len())?;
        out.push_str(literal);
        rest = after.strip_prefix('$').unwrap_or(after);
        let Some((name, after)) = placeholder(after) else {
            if !is_safe && rest.len() == after.len() {
                let read = template.split_at(template.len() - after.len()).0;
                let (line, (last, _)) = split::lines(read, split::is_line_break).enumerate().last().unwrap_or_default();
                raise!(VALUE_ERROR, "Invalid placeholder in string: line {}, col {}", line + 1, last.chars().count());
            }
            out.push('$');
            continue;
        };
        let found = match (args.keyword(name), args.optional(1)) {
            (Some(value), _) => Ok(value.clone()),
            (None, None) => Err(key_error(&name.into())),
            (None, Some(mapping)) if is_safe => vm.guarded(|vm| vm.operation(|vm| vm.get_by_new_key(mapping, name)))?,
            (None, Some(mapping)) => vm.get_by_new_key(mapping, name),
        };
        match found {
            Err(stop) if is_safe && stop.is(&KEY_ERROR) => out.push('$'),
            found => {
                vm.write_str(&mut out, &found?)?;
                rest = after;
            }
        }
    }
    out.push_str(rest);
    Ok(out.into())
}
