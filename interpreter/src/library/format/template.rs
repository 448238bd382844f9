//! `str.format` and `str.format_map`.

use super::spec::take_number;
use super::write_value;
use crate::error::{Res, key_error, raise};
use crate::library::text::{classes::is_identifier, only_char};
use crate::value::{Args, Str, Value};
use crate::vm::Vm;

pub fn format(vm: &mut Vm, args: Args) -> Res {
    Filler { args: args.skip(1), mapping: None, next: 0, numbered: false }.fill(vm, &args[0])
}

pub fn format_map(vm: &mut Vm, args: Args) -> Res {
    Filler { args: Args::default(), mapping: Some(&args[1]), next: 0, numbered: false }.fill(vm, &args[0])
}

struct Filler<'a> {
    args: Args<'a>,
    mapping: Option<&'a Value>,
    /// How many fields have been numbered automatically.
    next: usize,
    /// Whether a field has given its own number.
    numbered: bool,
}

struct Field<'t> {
    name: &'t str,
    conversion: Option<char>,
    spec: &'t str,
}

/// Reads a field from just after its opening brace. Gives what follows it, too.
fn read_field(text: &str) -> Res<(Field<'_>, &str)> {
    let mut in_brackets = false;
    let end = text.bytes().position(|byte| {
        in_brackets = byte == b'[' || in_brackets && byte != b']';
        !in_brackets && matches!(byte, b'{' | b'}' | b':' | b'!')
    });
    let Some((name, mut rest)) = end.map(|end| text.split_at(end)) else {
        raise!(VALUE_ERROR, "expected '}}' before end of string")
    };
    if rest.starts_with('{') {
        raise!(VALUE_ERROR, "unexpected '{{' in field name");
    }
    let mut conversion = None;
    if let Some(mut letters) = rest.strip_prefix('!').map(str::chars) {
        (conversion, rest) = (letters.next(), letters.as_str());
        if conversion.is_none() {
            raise!(VALUE_ERROR, "end of string while looking for conversion specifier");
        }
        if !rest.is_empty() && !rest.starts_with([':', '}']) {
            raise!(VALUE_ERROR, "expected ':' after conversion specifier");
        }
    }
    let (rest, mut depth) = (rest.strip_prefix(':').unwrap_or(rest), 1);
    let end = rest.bytes().position(|byte| {
        depth += i64::from(byte == b'{') - i64::from(byte == b'}');
        depth == 0
    });
    match end.map(|end| rest.split_at(end)) {
        Some((spec, rest)) => Ok((Field { name, conversion, spec }, rest.split_at(1).1)),
        None => raise!(VALUE_ERROR, "unmatched '{{' in format spec"),
    }
}

fn as_index(mut name: &str) -> Res<Option<usize>> {
    Ok(take_number(&mut name)?.filter(|_| name.is_empty()))
}

impl Filler<'_> {
    fn fill(&mut self, vm: &mut Vm, template: &Value) -> Res {
        let template = vm.text(template)?;
        self.render(vm, template, 0).map(Value::from)
    }

    fn render(&mut self, vm: &mut Vm, template: &str, depth: u8) -> Res<String> {
        if depth > 1 {
            raise!(VALUE_ERROR, "Max string recursion exceeded");
        }
        let (mut out, mut rest) = (String::with_capacity(template.len() + 16), template);
        while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'{' | b'}')) {
            let (literal, marked) = rest.split_at(at);
            let (brace, after) = marked.split_at(1);
            out.push_str(literal);
            vm.grow(out.len(), 0)?;
            if let Some(after) = after.strip_prefix(brace) {
                out.extend(only_char(brace));
                rest = after;
            } else if brace == "}" || after.is_empty() {
                raise!(VALUE_ERROR, "Single '{brace}' encountered in format string");
            } else {
                let field;
                (field, rest) = read_field(after)?;
                self.write_field(vm, &mut out, &field, depth)?;
            }
        }
        out.push_str(rest);
        Ok(out)
    }

    fn write_field(&mut self, vm: &mut Vm, out: &mut String, field: &Field, depth: u8) -> Res<()> {
        let value = self.resolve(vm, field.name)?;
        let value = match field.conversion {
            None => value,
            Some('r') => vm.repr(&value)?.into(),
            Some('s') => vm.str(&value)?.into(),
            Some('a') => vm.ascii(&value)?.into(),
            Some(other) => raise!(VALUE_ERROR, "Unknown conversion specifier {other}"),
        };
        let nested = field.spec.contains('{').then(|| self.render(vm, field.spec, depth + 1)).transpose()?;
        write_value(vm, out, &value, nested.as_deref().unwrap_or(field.spec))
    }

    fn argument(&mut self, vm: &mut Vm, name: &str) -> Res {
        let index = match (as_index(name)?, self.mapping) {
            (None, Some(mapping)) if !name.is_empty() => return vm.get_by_new_key(mapping, name),
            (_, Some(_)) => raise!(VALUE_ERROR, "Format string contains positional fields"),
            (None, _) if !name.is_empty() => {
                vm.work(self.args.keywords.len())?;
                return self.args.keyword(name).cloned().ok_or_else(|| key_error(&name.into()));
            }
            (None, _) if self.numbered => {
                raise!(VALUE_ERROR, "cannot switch from manual field specification to automatic field numbering")
            }
            (Some(_), _) if self.next > 0 => {
                raise!(VALUE_ERROR, "cannot switch from automatic field numbering to manual field specification")
            }
            (index, _) => index,
        };
        self.numbered = index.is_some();
        let index = index.unwrap_or(self.next);
        self.next += usize::from(!self.numbered);
        match self.args.optional(index) {
            Some(value) => Ok(value.clone()),
            None => raise!(INDEX_ERROR, "Replacement index {index} out of range for positional args tuple"),
        }
    }

    /// The value that a field such as `0.name[key]` stands for, with all that it holds looked at.
    fn resolve(&mut self, vm: &mut Vm, path: &str) -> Res {
        fn step(path: &str) -> (&str, &str) {
            path.split_at(path.find(['.', '[']).unwrap_or(path.len()))
        }
        let (first, mut rest) = step(path);
        let mut value = self.argument(vm, first)?;
        while !rest.is_empty() {
            vm.tick()?;
            let (name, is_item);
            ((name, rest), is_item) =
                match (rest.strip_prefix('.'), rest.strip_prefix('[').and_then(|key| key.split_once(']'))) {
                    (Some(attribute), _) => (step(attribute), false),
                    (_, Some(item)) => (item, true),
                    _ => raise!(VALUE_ERROR, "Only '.' or '[' may follow ']' in format field specifier"),
                };
            value = match name {
                "" => raise!(VALUE_ERROR, "Empty attribute in format string"),
                _ if is_item => vm.get_by_new_key(&value, as_index(name)?.map_or_else(|| name.into(), Value::from))?,
                _ if name.starts_with("__") || !is_identifier(name) => {
                    raise!(ATTRIBUTE_ERROR, "a format string cannot read the attribute '{name}'")
                }
                _ => vm.get_attribute(&value, &Str::new(name))?,
            };
        }
        vm.look_deep(&value)?;
        Ok(value)
    }
}
