//! `repr` and `str`. Nothing here shows an address.

use crate::error::{Res, raise};
use crate::library::{collections, enums};
use crate::value::{DictKind, Value};
use crate::vm::Vm;
use std::fmt::Write;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// CPython refuses to print longer integers, as that takes quadratic time.
const MAX_DIGITS: usize = 4300;

pub fn float_repr(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    if number == 0.0 || (1e-4..1e16).contains(&number.abs()) {
        let shortest = if number.fract() == 0.0 { format!("{number}.0") } else { number.to_string() };
        return even_at_tie(number, &shortest, |places| format!("{number:.places$}")).unwrap_or(shortest);
    }
    let shortest = format!("{number:e}");
    let scientific = even_at_tie(number, &shortest, |places| format!("{number:.places$e}")).unwrap_or(shortest);
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

/// Halfway between two shortest spellings, Rust takes the larger and CPython the even one, as `rounded` does.
fn even_at_tie(number: f64, shortest: &str, rounded: impl Fn(usize) -> String) -> Option<String> {
    // A tie takes many digits, and a fraction of few bits.
    if shortest.len() < 16 || (number * f64::from(1 << 30)).fract() != 0.0 {
        return None;
    }
    let places = shortest.split_once('.')?.1.bytes().take_while(u8::is_ascii_digit).count();
    Some(rounded(places)).filter(|even| even.parse() == Ok(number))
}

fn quote_for(has_single: bool, has_double: bool) -> char {
    if has_single && !has_double { '"' } else { '\'' }
}

fn write_escaped(out: &mut String, letter: char, quote: char, printable: bool) {
    let code = u32::from(letter);
    // Writing to a string cannot fail.
    let _ = match letter {
        '\n' => out.write_str("\\n"),
        '\r' => out.write_str("\\r"),
        '\t' => out.write_str("\\t"),
        _ if letter == quote || letter == '\\' => write!(out, "\\{letter}"),
        ' '..='~' => out.write_char(letter),
        _ if printable => out.write_char(letter),
        _ if code < 0x100 => write!(out, "\\x{code:02x}"),
        _ if code < 0x10000 => write!(out, "\\u{code:04x}"),
        _ => write!(out, "\\U{code:08x}"),
    };
}

pub fn write_str_repr(out: &mut String, text: &str) {
    use GeneralCategoryGroup::{Other, Separator};
    let quote = quote_for(text.contains('\''), text.contains('"'));
    out.push(quote);
    for letter in text.chars() {
        let printable = !letter.is_ascii() && !matches!(letter.general_category_group(), Other | Separator);
        write_escaped(out, letter, quote, printable);
    }
    out.push(quote);
}

impl Vm<'_> {
    pub fn repr(&mut self, value: &Value) -> Res<String> {
        let mut out = String::new();
        self.write_repr(&mut out, value)?;
        Ok(out)
    }

    pub fn ascii(&mut self, value: &Value) -> Res<String> {
        let mut out = String::new();
        for letter in self.repr(value)?.chars() {
            if letter.is_ascii() { out.push(letter) } else { write_escaped(&mut out, letter, '\'', false) }
        }
        Ok(out)
    }

    pub fn str(&mut self, value: &Value) -> Res<String> {
        let mut out = String::new();
        self.write_str(&mut out, value)?;
        Ok(out)
    }

    #[inline]
    pub fn write_str(&mut self, out: &mut String, value: &Value) -> Res<()> {
        self.look(value);
        match value {
            Value::Str(_, text) => {
                self.grow(out.len(), text.len())?;
                out.push_str(text);
            }
            Value::Int(_, number) => out.push_str(itoa::Buffer::new().format(*number)),
            Value::Object(_, object) => {
                self.open(value);
                out.push_str(&self.nested(|vm| object.behaviour().str(vm))?);
            }
            _ if self.write_special(out, value, "__str__")? => {}
            _ => self.write_repr(out, value)?,
        }
        Ok(())
    }

    fn write_special(&mut self, out: &mut String, value: &Value, name: &str) -> Res<bool> {
        if matches!(value, Value::Class(..)) {
            return Ok(false);
        }
        match self.call_special(value, name, &[])? {
            None => Ok(false),
            Some(text @ Value::Str(..)) => self.write_str(out, &text).map(|()| true),
            Some(other) => raise!(TYPE_ERROR, "{name} returned non-string (type {})", other.type_name()),
        }
    }

    pub fn write_repr(&mut self, out: &mut String, value: &Value) -> Res<()> {
        self.look(value);
        self.grow(out.len(), if let Value::Str(_, text) = value { 4 * text.len() } else { 16 })?;
        let text = match value {
            Value::None(_) | Value::Unbound(_) | Value::Variable(..) => "None".into(),
            Value::Bool(_, flag) => if *flag { "True" } else { "False" }.into(),
            Value::Int(..) => return self.write_str(out, value),
            Value::Float(_, number) => float_repr(*number),
            Value::Big(_, number) => match (number.bits() < 4 * MAX_DIGITS as u64).then(|| number.to_string()) {
                Some(digits) if digits.trim_start_matches('-').len() <= MAX_DIGITS => digits,
                _ => raise!(VALUE_ERROR, "Exceeds the limit ({MAX_DIGITS} digits) for integer string conversion"),
            },
            Value::Str(_, text) => {
                write_str_repr(out, text);
                return Ok(());
            }
            Value::Bytes(_, bytes) => {
                self.grow(out.len(), 4 * bytes.len())?;
                let quote = quote_for(bytes.contains(&b'\''), bytes.contains(&b'"'));
                out.extend(['b', quote]);
                bytes.iter().for_each(|byte| write_escaped(out, char::from(*byte), quote, false));
                quote.into()
            }
            Value::Native(_, native) => format!("<built-in function {}>", native.name),
            Value::Type(_, ty) => format!("<class '{}'>", ty.name),
            Value::Class(_, class) if class.extends(&enums::ENUM) => format!("<enum '{}'>", class.name.as_str()),
            Value::Class(_, class) => format!("<class '__main__.{}'>", class.name.as_str()),
            Value::Module(_, module) => format!("<module '{}'>", module.name),
            Value::Tool(_, tool) => format!("<function {}>", self.tools.get(*tool).map_or("", |tool| &tool.name)),
            Value::Function(_, function) => format!("<function {}>", function.code.name),
            Value::Method(..) => "<bound method>".into(),
            Value::Iter(_, iter) => format!("<{} object>", iter.ty.name),
            _ => return self.write_once(out, value),
        };
        out.push_str(&text);
        Ok(())
    }

    /// Writes something that may hold itself.
    fn write_once(&mut self, out: &mut String, value: &Value) -> Res<()> {
        self.open(value);
        // The plan's own `__repr__` may ask for that of its object again: CPython does not stop it.
        let is_plans = matches!(self.special(value, "__repr__"), Some(Value::Function(..)));
        if !is_plans && self.being_printed.contains(&value.address()) {
            out.push_str(match value {
                Value::List(..) | Value::Object(..) => "[...]",
                Value::Tuple(..) => "(...)",
                Value::Dict(..) => "{...}",
                _ => "...",
            });
            return Ok(());
        }
        self.work(self.being_printed.len() / 4)?;
        self.being_printed.push(value.address());
        let result = self.nested(|vm| vm.write_container(out, value));
        self.being_printed.pop();
        result
    }

    fn write_container(&mut self, out: &mut String, value: &Value) -> Res<()> {
        let is_instance = value.class().is_some() || matches!(value, Value::Instance(..));
        if is_instance && self.write_special(out, value, "__repr__")? {
            return Ok(());
        }
        let (open, close) = match value {
            Value::List(..) => ("[", "]"),
            Value::Tuple(_, tuple) => ("(", if tuple.len() == 1 { ",)" } else { ")" }),
            Value::Set(_, set) => match (&set.kind, set.len()) {
                (DictKind::Set, 0) => ("set(", ")"),
                (DictKind::Set, _) => ("{", "}"),
                (_, 0) => ("frozenset(", ")"),
                _ => ("frozenset({", "})"),
            },
            Value::Dict(_, dict) => return self.write_dict(out, value, &dict.kind),
            Value::Object(_, object) => return object.behaviour().repr(self).map(|text| out.push_str(&text)),
            _ => {
                out.extend([if value.class().is_some() { "<__main__." } else { "<" }, value.type_name(), " object>"]);
                return Ok(());
            }
        };
        out.push_str(open);
        for (index, item) in self.collect_unseen(value)?.iter().enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            self.write_repr(out, item)?;
        }
        out.push_str(close);
        Ok(())
    }

    fn write_dict(&mut self, out: &mut String, dict: &Value, kind: &DictKind) -> Res<()> {
        let pairs = if let DictKind::Counter = kind { collections::by_count(self, dict)? } else { self.pairs(dict)? };
        let (open, [before, between, after], close) = match kind {
            DictKind::Counter | DictKind::Ordered if pairs.is_empty() => {
                (format!("{}(", dict.type_name()), [""; 3], ")")
            }
            DictKind::Counter => ("Counter({".into(), ["", ": ", ""], "})"),
            DictKind::Ordered => ("OrderedDict([".into(), ["(", ", ", ")"], "])"),
            DictKind::Default(factory) => (format!("defaultdict({}, {{", self.repr(factory)?), ["", ": ", ""], "})"),
            _ => ("{".into(), ["", ": ", ""], "}"),
        };
        out.push_str(&open);
        for (index, (key, value)) in pairs.iter().enumerate() {
            out.extend([if index > 0 { ", " } else { "" }, before]);
            self.write_repr(out, key)?;
            out.push_str(between);
            self.write_repr(out, value)?;
            out.push_str(after);
        }
        out.push_str(close);
        Ok(())
    }
}
