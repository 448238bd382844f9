//! Reads JSON as CPython does, down to the place and wording of each error.

use super::{DECODE_ERROR, error_fields};
use crate::error::{Res, Stop, raise};
use crate::value::{Args, DictKind, Str, Table, Value};
use crate::vm::Vm;
use num_bigint::BigInt;
use std::borrow::Cow;
use std::rc::Rc;

/// CPython refuses to read longer integers, as that takes quadratic time.
const MAX_DIGITS: usize = 4300;
const REMEMBERED_KEYS: usize = 32;

pub struct Reader<'a> {
    text: &'a str,
    at: usize,
    options: Args<'a>,
    strict: bool,
    /// Keys seen lately, so that records share theirs.
    keys: [Option<Rc<Str>>; REMEMBERED_KEYS],
}

impl<'a> Reader<'a> {
    pub fn new(vm: &mut Vm, text: &'a str, options: Args<'a>) -> Res<Reader<'a>> {
        let strict = options.keyword("strict").map_or(Ok(true), |strict| vm.truth(strict))?;
        Ok(Reader { text, at: 0, options, strict, keys: Default::default() })
    }

    pub fn document(&mut self, vm: &mut Vm) -> Res {
        vm.reserve(self.text.len())?;
        if self.text.starts_with('\u{FEFF}') {
            return Err(self.error("Unexpected UTF-8 BOM (decode using utf-8-sig)", 0));
        }
        let value = self.value(vm)?;
        self.skip_space().map_or(Ok(value), |_| Err(self.error("Extra data", self.at)))
    }

    #[cold]
    fn error(&self, message: &str, offset: usize) -> Stop {
        let index = self.text.char_indices().take_while(|(at, _)| *at < offset).count();
        let stop = DECODE_ERROR.error(message);
        if let Some(Value::Instance(_, error)) = stop.exception() {
            for (name, value) in error_fields(message, self.text, index) {
                error.fields.borrow_mut().set_name(&Str::new(name), value);
            }
        }
        stop
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    #[inline]
    fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.at).unwrap_or_default()
    }

    /// Gives the byte after any white space.
    #[inline]
    fn skip_space(&mut self) -> Option<u8> {
        while let [b' ' | b'\n' | b'\r' | b'\t', ..] = self.rest() {
            self.at += 1;
        }
        self.rest().first().copied()
    }

    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        let found = self.skip_space() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Hands `value` to the plan's function under the keyword `name`, if there is one.
    #[inline]
    fn hook(&self, vm: &mut Vm, name: &str, value: impl FnOnce() -> Value) -> Option<Res> {
        let hook = self.options.given_keyword(name)?;
        let value = vm.computed(value());
        Some(vm.call(hook, &[value]))
    }

    fn value(&mut self, vm: &mut Vm) -> Res {
        vm.tick()?;
        self.skip_space();
        let (word, value) = match self.rest() {
            [b'"', ..] => return Ok(Value::from(&*self.string()?)),
            [b'{', ..] => return vm.nested(|vm| self.object(vm)),
            [b'[', ..] => return vm.nested(|vm| self.array(vm)),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => return self.number(vm),
            [b't', ..] => ("true", true.into()),
            [b'f', ..] => ("false", false.into()),
            [b'N', ..] => ("NaN", f64::NAN.into()),
            [b'I', ..] => ("Infinity", f64::INFINITY.into()),
            [b'-', ..] => ("-Infinity", f64::NEG_INFINITY.into()),
            _ => ("null", Value::NONE),
        };
        if !self.rest().starts_with(word.as_bytes()) {
            return Err(self.error("Expecting value", self.at));
        }
        self.at += word.len();
        match value {
            Value::Float(..) => self.hook(vm, "parse_constant", || word.into()).unwrap_or(Ok(value)),
            _ => Ok(value),
        }
    }

    /// Reads what follows an item, and says whether another comes.
    #[inline]
    fn goes_on(&mut self, close: u8) -> Res<bool> {
        match self.take(b',') {
            false if !self.take(close) => Err(self.error("Expecting ',' delimiter", self.at)),
            more => Ok(more),
        }
    }

    fn array(&mut self, vm: &mut Vm) -> Res {
        self.at += 1;
        let (mut items, mut more) = (Vec::new(), !self.take(b']'));
        while more {
            if items.len() == items.capacity() {
                vm.reserve_values(2 * items.len())?;
            }
            items.push(self.value(vm)?);
            more = self.goes_on(b']')?;
        }
        Ok(vm.list(items))
    }

    fn object(&mut self, vm: &mut Vm) -> Res {
        self.at += 1;
        let mut pairs = self.options.given_keyword("object_pairs_hook").map(|_| Vec::new());
        let (mut table, mut more) = (Table::default(), !self.take(b'}'));
        while more {
            let key = self.key()?;
            if !self.take(b':') {
                return Err(self.error("Expecting ':' delimiter", self.at));
            }
            let value = self.value(vm)?;
            match &mut pairs {
                Some(pairs) => pairs.push(Value::tuple(vec![key.into(), value])),
                None => table.set_name(&key, value),
            }
            more = self.goes_on(b'}')?;
        }
        let (hook, object) = match pairs {
            Some(pairs) => ("object_pairs_hook", vm.list(pairs)),
            None => ("object_hook", vm.table_from(DictKind::Plain, table)),
        };
        self.hook(vm, hook, || object.clone()).unwrap_or(Ok(object))
    }

    fn key(&mut self) -> Res<Rc<Str>> {
        if self.skip_space() != Some(b'"') {
            return Err(self.error("Expecting property name enclosed in double quotes", self.at));
        }
        let key = self.string()?;
        // A collision only costs an allocation, so any cheap mix will do.
        let mix = key.bytes().take(8).fold(key.len(), |mix, byte| mix.wrapping_mul(5).wrapping_add(byte.into()));
        Ok(match self.keys.get_mut(mix % REMEMBERED_KEYS) {
            Some(Some(known)) if known.as_str() == key => known.clone(),
            Some(slot) => slot.insert(Str::new(&*key)).clone(),
            None => Str::new(&*key),
        })
    }

    fn skip_digits(&mut self, after: usize) {
        self.at += after;
        self.at += self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
    }

    fn number(&mut self, vm: &mut Vm) -> Res {
        let start = self.at;
        self.take(b'-');
        if !self.take(b'0') {
            self.skip_digits(0);
        }
        let whole = self.at;
        if let [b'.', b'0'..=b'9', ..] = self.rest() {
            self.skip_digits(1);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.rest() {
            self.skip_digits(2);
        }
        let (text, is_int) = (self.since(start), self.at == whole);
        if let Some(result) = self.hook(vm, if is_int { "parse_int" } else { "parse_float" }, || text.into()) {
            return result;
        }
        if !is_int {
            return Ok(text.parse::<f64>().ok().into());
        }
        if let Ok(small) = text.parse::<i64>() {
            return Ok(small.into());
        }
        let digits = text.trim_start_matches('-').len();
        if digits > MAX_DIGITS {
            raise!(
                VALUE_ERROR,
                "Exceeds the limit ({MAX_DIGITS} digits) for integer string conversion: value has {digits} digits"
            );
        }
        vm.work(digits)?;
        Ok(text.parse::<BigInt>().ok().into())
    }

    fn string(&mut self) -> Res<Cow<'a, str>> {
        let (opening, mut unescaped) = (self.at, String::new());
        self.at += 1;
        loop {
            let (start, least) = (self.at, if self.strict { b' ' } else { 0 });
            self.at += self.rest().iter().take_while(|&&byte| byte != b'"' && byte != b'\\' && byte >= least).count();
            let plain = self.since(start);
            match self.rest() {
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(if unescaped.is_empty() { plain.into() } else { (unescaped + plain).into() });
                }
                [] | [b'\\'] => return Err(self.error("Unterminated string starting at", opening)),
                [b'\\', code, ..] => {
                    unescaped.push_str(plain);
                    unescaped.push(self.escape(*code)?);
                }
                _ => return Err(self.error("Invalid control character at", self.at)),
            }
        }
    }

    fn escape(&mut self, code: u8) -> Res<char> {
        let letter = match code {
            b'"' | b'\\' | b'/' => char::from(code),
            b'b' => '\x08',
            b'f' => '\x0c',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => {
                let (start, first) = (self.at, self.code_unit()?);
                let is_pair = (0xD800..0xDC00).contains(&first) && self.rest().starts_with(b"\\u");
                let second = is_pair.then(|| self.code_unit()).transpose()?;
                let letter = char::decode_utf16([first].into_iter().chain(second)).next().and_then(Result::ok);
                return letter.ok_or_else(|| self.error("A string cannot hold the lone surrogate at", start));
            }
            _ => return Err(self.error("Invalid \\escape", self.at)),
        };
        self.at += 2;
        Ok(letter)
    }

    /// Reads a `\uXXXX`.
    fn code_unit(&mut self) -> Res<u16> {
        let digits = self.rest().get(2..6).filter(|_| self.rest().len() > 6);
        let unit = digits
            .and_then(|digits| digits.iter().try_fold(0, |sum, byte| Some(sum << 4 | char::from(*byte).to_digit(16)?)));
        let unit = unit.ok_or_else(|| self.error("Invalid \\uXXXX escape", self.at + 1))?;
        self.at += 6;
        Ok(unit as u16)
    }
}
