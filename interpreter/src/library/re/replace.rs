//! `sub` and its templates.

use super::Text;
use super::matcher::{Mode, span};
use super::pattern::Regex;
use super::scan::{Scan, limit};
use super::source::Source;
use crate::error::{Res, raise};
use crate::library::text::classes::is_identifier;
use crate::value::{Args, Value};
use crate::vm::Vm;

pub(super) struct Template {
    /// Each group to copy, after the text that comes before it.
    parts: Vec<(String, usize)>,
    tail: String,
}

/// A replacement, which must be of the same type as the pattern.
fn replacement(vm: &mut Vm, regex: &Regex, value: &Value) -> Res<Text> {
    match (vm.primitive(value), regex.source.is_bytes) {
        (Value::Str(..), false) | (Value::Bytes(..), true) => Text::of(vm, value),
        (other, false) => raise!(TYPE_ERROR, "expected str instance, {} found", other.type_name()),
        (other, true) => raise!(TYPE_ERROR, "expected a bytes-like object, {} found", other.type_name()),
    }
}

impl Template {
    pub fn new(vm: &mut Vm, regex: &Regex, template: &Value) -> Res<Template> {
        let text = replacement(vm, regex, template)?;
        vm.work(text.letters.len())?;
        let (mut source, mut parts, mut tail) = (Source::new(&text.letters), Vec::new(), String::new());
        while let Some(letter) = source.next() {
            let (at, group) = match source.peek() {
                _ if letter != '\\' => {
                    tail.push(letter);
                    continue;
                }
                Some('g') => (source.at() + 2, named(&mut source, regex)?),
                Some('1'..='9') if !source.is_octal() => {
                    (source.at(), source.digits(2, 10).parse().unwrap_or_default())
                }
                next => {
                    // Python leaves an escape that it does not know as it is, unless it is of a letter.
                    tail.extend(next.filter(|next| !next.is_ascii_alphanumeric() && *next != '\\').map(|_| '\\'));
                    tail.push(source.escape()?);
                    continue;
                }
            };
            if group > regex.groups {
                return Err(source.error(format!("invalid group reference {group}"), at));
            }
            vm.grow(parts.len() * size_of::<(String, usize)>(), 0)?;
            parts.push((std::mem::take(&mut tail), group));
        }
        Ok(Template { parts, tail })
    }

    pub fn write(&self, vm: &mut Vm, out: &mut String, text: &str, slots: &[usize]) -> Res<()> {
        for (before, group) in &self.parts {
            let copied = span(slots, *group).and_then(|bytes| text.get(bytes)).unwrap_or_default();
            vm.grow(out.len(), before.len() + copied.len())?;
            out.extend([before, copied]);
        }
        vm.grow(out.len(), self.tail.len())?;
        out.push_str(&self.tail);
        Ok(())
    }
}

/// Reads `g<name>` or `g<number>`.
fn named(source: &mut Source, regex: &Regex) -> Res<usize> {
    if !(source.take('g') && source.take('<')) {
        return Err(source.error("missing <", source.at()));
    }
    let (at, name) = (source.at(), source.name('>')?);
    match regex.names.get(name) {
        Some(group) => Ok(*group),
        None if is_identifier(name) => raise!(INDEX_ERROR, "unknown group name '{name}'"),
        None => name.parse().map_err(|_| source.error(format!("bad character in group name '{name}'"), at)),
    }
}

pub(super) fn sub(vm: &mut Vm, scan: Scan, args: Args) -> Res {
    replace(vm, scan, args).map(|(text, _)| text)
}

pub(super) fn subn(vm: &mut Vm, scan: Scan, args: Args) -> Res {
    replace(vm, scan, args).map(|(text, count)| Value::tuple(vec![text, count.into()]))
}

fn replace(vm: &mut Vm, mut scan: Scan, args: Args) -> Res<(Value, usize)> {
    let template = (!vm.is_callable(&args[1])).then(|| Template::new(vm, &scan.regex, &args[1])).transpose()?;
    let (limit, mut out, mut from, mut count) = (limit(vm, args.optional(3))?, String::new(), 0, 0);
    while count < limit
        && let Some(whole) = scan.next(vm, Mode::Search)?
    {
        out.push_str(scan.slice(from..whole.start));
        (from, count) = (whole.end, count + 1);
        if let Some(template) = &template {
            template.write(vm, &mut out, &scan.text.letters, scan.slots())?;
            continue;
        }
        let found = scan.found(vm, whole.start);
        let found = vm.computed(found);
        let answer = vm.call(&args[1], &[found])?;
        if !answer.is_none() {
            let text = replacement(vm, &scan.regex, &answer)?;
            vm.write_str(&mut out, &text.letters.into())?;
        }
    }
    if count == 0 {
        return Ok((scan.text.value(), 0));
    }
    let rest = scan.slice(from..scan.text.letters.len());
    vm.grow(out.len(), rest.len())?;
    out.push_str(rest);
    Ok((scan.text.alike(&out), count))
}
