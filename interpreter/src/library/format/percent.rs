//! `template % values`.

use super::number::{letter, write_digits, write_float};
use super::spec::{Spec, take, take_number};
use crate::error::{Res, raise};
use crate::library::numbers::INT;
use crate::library::text::only_char;
use crate::value::Value;
use crate::vm::Vm;

/// `template % values`, for a string or bytes. All that both hold has been looked at.
pub fn percent(vm: &mut Vm, template: &Value, values: &Value) -> Res {
    let unused = if let Value::Tuple(_, items) = values { items.iter() } else { std::slice::from_ref(values).iter() };
    let is_mapping = matches!(values, Value::Dict(..) | Value::List(..))
        || matches!(values, Value::Instance(..)) && vm.special(values, "__getitem__").is_some();
    let mut filler = Filler { unused, mapping: is_mapping.then_some(values), for_bytes: false };
    let Value::Bytes(_, bytes) = template else {
        let template = vm.text(template)?;
        return filler.fill(vm, template).map(Value::from);
    };
    filler.for_bytes = true;
    filler.fill(vm, &widened(bytes)).map(|text| narrowed(&text))
}

/// Bytes as text, with a character for each.
fn widened(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn narrowed(text: &str) -> Value {
    Value::bytes(text.chars().map(|letter| letter as u8).collect())
}

struct Filler<'a> {
    unused: std::slice::Iter<'a, Value>,
    mapping: Option<&'a Value>,
    for_bytes: bool,
}

impl<'a> Filler<'a> {
    fn fill(&mut self, vm: &mut Vm, template: &str) -> Res<String> {
        let (mut out, mut rest) = (String::with_capacity(template.len() + 16), template);
        while let Some((literal, after)) = rest.bytes().position(|byte| byte == b'%').map(|at| rest.split_at(at)) {
            out.push_str(literal);
            vm.grow(out.len(), 0)?;
            rest = after.split_at(1).1;
            if take(&mut rest, b"%").is_some() {
                out.push('%');
                continue;
            }
            if let (Some(kind), Some(value)) = (rest.bytes().next(), self.unused.as_slice().first())
                && matches!((kind, value), (b's', Value::Str(..)) | (b'd' | b's', Value::Int(..)))
                && !self.for_bytes
            {
                vm.write_str(&mut out, self.next()?)?;
                rest = rest.split_at(1).1;
                continue;
            }
            let named = take(&mut rest, b"(").map(|_| self.named(vm, &mut rest)).transpose()?;
            let spec = self.read_spec(vm, &mut rest)?;
            let Some(kind) = spec.kind else { raise!(VALUE_ERROR, "incomplete format") };
            let value = named.as_ref().map_or_else(|| self.next(), Ok)?;
            if !self.write(vm, &mut out, value, kind, spec)? {
                let (code, index) = (u32::from(kind), template.chars().count() - rest.chars().count() - 1);
                let shown = if matches!(kind, ' '..='~') { kind } else { '?' };
                raise!(VALUE_ERROR, "unsupported format character '{shown}' ({code:#x}) at index {index}");
            }
        }
        if self.unused.len() > 0 && self.mapping.is_none() {
            let kind = if self.for_bytes { "bytes" } else { "string" };
            raise!(TYPE_ERROR, "not all arguments converted during {kind} formatting");
        }
        out.push_str(rest);
        Ok(out)
    }

    fn next(&mut self) -> Res<&'a Value> {
        match self.unused.next() {
            Some(value) => Ok(value),
            None => raise!(TYPE_ERROR, "not enough arguments for format string"),
        }
    }

    /// Reads a key, from just after its opening bracket, and gives its value.
    fn named(&mut self, vm: &mut Vm, rest: &mut &str) -> Res {
        let Some(mapping) = self.mapping else { raise!(TYPE_ERROR, "format requires a mapping") };
        let mut depth = 1;
        let end = rest.bytes().position(|byte| {
            depth += i64::from(byte == b'(') - i64::from(byte == b')');
            depth == 0
        });
        let Some((key, after)) = end.map(|end| rest.split_at(end)) else {
            raise!(VALUE_ERROR, "incomplete format key")
        };
        (*rest, self.unused) = (after.split_at(1).1, [].iter());
        let value = vm.get_by_new_key(mapping, if self.for_bytes { narrowed(key) } else { key.into() })?;
        vm.look_deep(&value)?;
        Ok(value)
    }

    /// A width or a precision, which `*` takes from the values.
    fn amount(&mut self, vm: &mut Vm, rest: &mut &str) -> Res<i64> {
        if take(rest, b"*").is_none() {
            return Ok(take_number(rest)?.unwrap_or(0) as i64);
        }
        match vm.primitive(self.next()?).as_small_int() {
            Some(amount) => Ok(amount),
            None => raise!(TYPE_ERROR, "* wants int"),
        }
    }

    fn read_spec(&mut self, vm: &mut Vm, rest: &mut &str) -> Res<Spec> {
        let mut spec = Spec::default();
        while let Some(flag) = take(rest, b"-+ #0") {
            match flag {
                '-' => spec.align = Some('<'),
                '#' => spec.alternate = true,
                '0' => spec.zero = true,
                _ => spec.sign = spec.sign.max(Some(flag)),
            }
        }
        let width = self.amount(vm, rest)?;
        spec.width = width.unsigned_abs() as usize;
        spec.align = spec.align.or((width < 0).then_some('<'));
        spec.zero &= spec.align.is_none();
        if take(rest, b".").is_some() {
            spec.precision = Some(self.amount(vm, rest)?.max(0) as usize);
        }
        take(rest, b"hlL");
        let mut letters = rest.chars();
        (spec.kind, *rest) = (letters.next(), letters.as_str());
        Ok(spec)
    }

    /// Gives `false` for a kind that it does not know.
    fn write(&self, vm: &mut Vm, out: &mut String, value: &Value, kind: char, spec: Spec) -> Res<bool> {
        let as_text = Spec { zero: false, align: spec.align.or(Some('>')), ..spec };
        let text = match (kind, vm.primitive(value)) {
            ('s' | 'b', Value::Bytes(_, bytes)) if self.for_bytes => widened(bytes),
            ('s' | 'b', _) if self.for_bytes => raise!(
                TYPE_ERROR,
                "%b requires a bytes-like object, or an object that implements __bytes__, not '{}'",
                value.type_name()
            ),
            ('s', _) if spec.width == 0 && spec.precision.is_none() => return vm.write_str(out, value).map(|()| true),
            ('s', _) => vm.str(value)?,
            ('r', _) if !self.for_bytes => vm.repr(value)?,
            ('r' | 'a', _) => vm.ascii(value)?,
            ('c', value) => {
                let text = self.character(vm, value)?.to_string();
                return Spec { precision: None, ..as_text }.write_text(vm, out, &text).map(|()| true);
            }
            ('d' | 'i' | 'u' | 'x' | 'X' | 'o', value) => {
                return whole(vm, value, kind).and_then(|number| write_digits(vm, out, &number, &spec)).map(|()| true);
            }
            ('e' | 'E' | 'f' | 'F' | 'g' | 'G', _) => {
                return vm.float(value).and_then(|number| write_float(vm, out, number, &spec)).map(|()| true);
            }
            _ => return Ok(false),
        };
        as_text.write_text(vm, out, &text).map(|()| true)
    }

    fn character(&self, vm: &mut Vm, value: &Value) -> Res<char> {
        let found = match value {
            Value::Str(_, text) if !self.for_bytes => only_char(text),
            Value::Bytes(_, bytes) if self.for_bytes => only_char(&widened(bytes)),
            Value::Int(_, ..0 | 256..) if self.for_bytes => raise!(OVERFLOW_ERROR, "%c arg not in range(256)"),
            Value::Int(..) | Value::Bool(..) | Value::Big(..) => Some(letter(vm, value)?),
            _ => None,
        };
        match found {
            Some(letter) => Ok(letter),
            None => raise!(TYPE_ERROR, "%c requires int or char"),
        }
    }
}

fn whole(vm: &mut Vm, value: &Value, kind: char) -> Res {
    let ty = value.type_name();
    match value {
        Value::Int(..) | Value::Bool(..) | Value::Big(..) => Ok(value.clone()),
        _ if matches!(kind, 'x' | 'X' | 'o') => raise!(TYPE_ERROR, "%{kind} format: an integer is required, not {ty}"),
        Value::Float(..) | Value::Object(..) => vm.call(&(&INT).into(), std::slice::from_ref(value)),
        _ => raise!(TYPE_ERROR, "%{kind} format: a real number is required, not {ty}"),
    }
}
