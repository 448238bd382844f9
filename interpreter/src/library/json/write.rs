//! `json.dumps`. It looks at each value as it writes it.

use crate::error::{Res, raise};
use crate::library::text::hex_digits;
use crate::ops::float_repr;
use crate::value::{Args, Value};
use crate::vm::Vm;

struct Writer<'a> {
    out: String,
    indent: Option<String>,
    comma: String,
    colon: String,
    default: Option<&'a Value>,
    sort_keys: bool,
    skip_keys: bool,
    ascii_only: bool,
    allow_nan: bool,
    /// The addresses of the values being written, from the outside in.
    open: Vec<Option<usize>>,
    level: usize,
}

pub fn dumps(vm: &mut Vm, args: Args) -> Res<String> {
    let indent = match args.given_keyword("indent") {
        None => None,
        Some(Value::Str(_, text)) => Some(text.to_string()),
        Some(width) => {
            let width = vm.int(width)?.max(0) as usize;
            vm.reserve(width)?;
            Some(" ".repeat(width))
        }
    };
    let (comma, colon) = match args.given_keyword("separators").map(|pair| vm.collect(pair)).transpose()?.as_deref() {
        None => (if indent.is_some() { "," } else { ", " }.into(), ": ".into()),
        Some([comma, colon]) => (vm.text(comma)?.to_string(), vm.text(colon)?.to_string()),
        Some(_) => raise!(VALUE_ERROR, "separators must be a pair: (item_separator, key_separator)"),
    };
    let mut flag = |name, usual| args.keyword(name).map_or(Ok(usual), |flag| vm.truth(flag));
    let mut writer = Writer {
        out: String::with_capacity(64),
        indent,
        comma,
        colon,
        default: args.given_keyword("default"),
        sort_keys: flag("sort_keys", false)?,
        skip_keys: flag("skipkeys", false)?,
        ascii_only: flag("ensure_ascii", true)?,
        allow_nan: flag("allow_nan", true)?,
        open: Vec::new(),
        level: 0,
    };
    writer.value(vm, &args[0])?;
    Ok(writer.out)
}

impl Writer<'_> {
    fn value(&mut self, vm: &mut Vm, value: &Value) -> Res<()> {
        if self.scalar(vm, value)? {
            return Ok(());
        }
        vm.work(self.open.len() / 4)?;
        if self.open.contains(&value.address()) && value.address().is_some() {
            raise!(VALUE_ERROR, "Circular reference detected");
        }
        self.open.push(value.address());
        vm.nested(|vm| match (value, self.default) {
            (Value::List(..) | Value::Tuple(..), _) => self.array(vm, value),
            (Value::Dict(..), _) => self.object(vm, value),
            (_, Some(default)) => {
                vm.call(default, std::slice::from_ref(value)).and_then(|plain| self.value(vm, &plain))
            }
            (_, None) => raise!(TYPE_ERROR, "Object of type {} is not JSON serializable", value.type_name()),
        })?;
        self.open.pop();
        Ok(())
    }

    /// Writes `value` if it is a scalar, and says whether it was.
    fn scalar(&mut self, vm: &mut Vm, value: &Value) -> Res<bool> {
        match vm.primitive(value) {
            Value::Str(_, text) => self.string(vm, text)?,
            Value::None(_) => self.out.push_str("null"),
            Value::Bool(_, flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            number @ (Value::Int(..) | Value::Big(..)) => vm.write_str(&mut self.out, number)?,
            Value::Float(_, number) if number.is_finite() => self.out.push_str(&float_repr(*number)),
            Value::Float(..) if !self.allow_nan => {
                raise!(VALUE_ERROR, "Out of range float values are not JSON compliant")
            }
            Value::Float(_, number) if number.is_nan() => self.out.push_str("NaN"),
            Value::Float(_, number) => self.out.push_str(if *number > 0.0 { "Infinity" } else { "-Infinity" }),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn string(&mut self, vm: &mut Vm, text: &str) -> Res<()> {
        vm.grow(self.out.len(), text.len())?;
        let (mut rest, most) = (text, if self.ascii_only { b'~' } else { u8::MAX });
        self.out.push('"');
        while let Some(at) = rest.bytes().position(|byte| byte < b' ' || byte > most || byte == b'"' || byte == b'\\') {
            let (plain, special) = rest.split_at(at);
            let mut letters = special.chars();
            self.out.push_str(plain);
            vm.grow(self.out.len(), 12)?;
            match letters.next().unwrap_or_default() {
                letter @ ('"' | '\\') => self.out.extend(['\\', letter]),
                '\n' => self.out.push_str("\\n"),
                '\r' => self.out.push_str("\\r"),
                '\t' => self.out.push_str("\\t"),
                '\x08' => self.out.push_str("\\b"),
                '\x0c' => self.out.push_str("\\f"),
                letter => {
                    for unit in letter.encode_utf16(&mut [0; 2]) {
                        self.out.push_str("\\u");
                        self.out.extend(unit.to_be_bytes().into_iter().flat_map(hex_digits));
                    }
                }
            }
            rest = letters.as_str();
        }
        self.out.push_str(rest);
        self.out.push('"');
        Ok(())
    }

    /// Writes what comes before an item, or before the closing bracket.
    fn gap(&mut self, vm: &mut Vm, with_comma: bool) -> Res<()> {
        let margin = self.indent.as_ref().map_or(0, |indent| indent.len().saturating_mul(self.level));
        vm.grow(self.out.len(), margin.saturating_add(self.comma.len() + self.colon.len()))?;
        if with_comma {
            self.out.push_str(&self.comma);
        }
        if let Some(indent) = &self.indent {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(indent.as_str(), self.level));
        }
        Ok(())
    }

    fn enter(&mut self, bracket: char) {
        self.out.push(bracket);
        self.level += 1;
    }

    fn leave(&mut self, vm: &mut Vm, bracket: char, is_empty: bool) -> Res<()> {
        self.level -= 1;
        if !is_empty {
            self.gap(vm, false)?;
        }
        self.out.push(bracket);
        Ok(())
    }

    fn array(&mut self, vm: &mut Vm, array: &Value) -> Res<()> {
        let (mut cursor, mut any) = (vm.cursor(array)?, false);
        self.enter('[');
        while let Some(item) = vm.next_unseen(&mut cursor)? {
            self.gap(vm, std::mem::replace(&mut any, true))?;
            self.value(vm, &item)?;
        }
        self.leave(vm, ']', !any)
    }

    fn object(&mut self, vm: &mut Vm, dict: &Value) -> Res<()> {
        let (mut pairs, mut any) = (vm.pairs(dict)?, false);
        if self.sort_keys {
            let keys = vm.sort(pairs.drain(..).map(|(key, _)| key).collect(), None, false)?;
            for key in keys {
                pairs.extend(vm.lookup(dict, &key)?.map(|value| (key, value)));
            }
        }
        self.enter('{');
        for (key, value) in &pairs {
            use Value::{Big, Bool, Float, Int, None, Str};
            let quote = match vm.primitive(key) {
                Str(..) => "",
                None(_) | Bool(..) | Int(..) | Big(..) | Float(..) => "\"",
                _ if self.skip_keys => continue,
                other => raise!(TYPE_ERROR, "keys must be str, int, float, bool or None, not {}", other.type_name()),
            };
            self.gap(vm, std::mem::replace(&mut any, true))?;
            self.out.push_str(quote);
            self.scalar(vm, key)?;
            self.out.extend([quote, &self.colon]);
            self.value(vm, value)?;
        }
        self.leave(vm, '}', pairs.is_empty())
    }
}
