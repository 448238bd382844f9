//! Text encodings.

use super::bytes_of;
use crate::error::{Res, Stop, raise};
use crate::library::exceptions::{UNICODE_DECODE_ERROR, UNICODE_ENCODE_ERROR};
use crate::value::{Args, Value};
use crate::vm::Vm;
use std::ops::Range;

const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// What Windows-1252 has from 0x80 on, where it differs from Latin-1. A zero marks a gap.
const WINDOWS_1252: &str = "€\0‚ƒ„…†‡ˆ‰Š‹Œ\0Ž\0\0‘’“”•–—˜™š›œ\0žŸ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8 { marked: bool },
    Utf16 { marked: bool, big_endian: bool },
    Ascii,
    Latin1,
    Windows1252,
}

/// An encoding, and the name of the way to treat what it cannot convert.
#[derive(Clone, Copy)]
pub struct Codec<'a> {
    pub encoding: Encoding,
    pub errors: &'a str,
}

/// `str.encode`.
pub fn encode(vm: &mut Vm, args: Args) -> Res {
    let (text, codec) = (vm.text(&args[0])?, Codec::new(vm, args.optional(1), args.optional(2), "strict")?);
    codec.encode(vm, text).map(Value::bytes)
}

/// `bytes.decode`.
pub fn decode(vm: &mut Vm, args: Args) -> Res {
    let codec = Codec::new(vm, args.optional(1), args.optional(2), "strict")?;
    codec.decode(vm, bytes_of(&args[0])?).map(Value::from)
}

/// A character as Python's escape for it.
pub fn escaped(letter: char) -> String {
    match u32::from(letter) {
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    }
}

impl<'a> Codec<'a> {
    pub fn new(vm: &mut Vm, name: Option<&Value>, errors: Option<&'a Value>, usual: &'a str) -> Res<Codec<'a>> {
        let errors = errors.map(|errors| vm.text(errors)).transpose()?.map_or(usual, |errors| errors);
        let Some(name) = name else { return Ok(Codec { encoding: Encoding::Utf8 { marked: false }, errors }) };
        let name = vm.text(name)?.as_str();
        let encoding = match name.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
            "utf8" | "u8" | "utf" => Encoding::Utf8 { marked: false },
            "utf8sig" => Encoding::Utf8 { marked: true },
            "utf16" => Encoding::Utf16 { marked: true, big_endian: false },
            "utf16le" => Encoding::Utf16 { marked: false, big_endian: false },
            "utf16be" => Encoding::Utf16 { marked: false, big_endian: true },
            "ascii" | "usascii" => Encoding::Ascii,
            "latin1" | "latin" | "l1" | "iso88591" => Encoding::Latin1,
            "cp1252" | "windows1252" => Encoding::Windows1252,
            _ => raise!(LOOKUP_ERROR, "unknown encoding: {name}"),
        };
        Ok(Codec { encoding, errors })
    }

    fn name(self) -> &'static str {
        match self.encoding {
            Encoding::Utf8 { .. } => "utf-8",
            Encoding::Utf16 { big_endian: true, .. } => "utf-16-be",
            Encoding::Utf16 { .. } => "utf-16-le",
            Encoding::Ascii => "ascii",
            Encoding::Latin1 => "latin-1",
            Encoding::Windows1252 => "charmap",
        }
    }

    /// Why an encoding of one byte a character fails.
    fn gap(self) -> &'static str {
        match self.encoding {
            Encoding::Ascii => "ordinal not in range(128)",
            Encoding::Latin1 => "ordinal not in range(256)",
            _ => "character maps to <undefined>",
        }
    }

    fn letter_of(self, byte: u8) -> Option<char> {
        match (self.encoding, byte) {
            (Encoding::Ascii, 0x80..) => None,
            (Encoding::Windows1252, 0x80..0xA0) => {
                WINDOWS_1252.chars().nth(usize::from(byte - 0x80)).filter(|letter| *letter != '\0')
            }
            _ => Some(char::from(byte)),
        }
    }

    fn byte_of(self, letter: char) -> Option<u8> {
        match u8::try_from(letter) {
            Ok(byte) => (self.letter_of(byte) == Some(letter)).then_some(byte),
            Err(_) if self.encoding != Encoding::Windows1252 => None,
            Err(_) => WINDOWS_1252.chars().position(|own| own == letter).map(|at| 0x80 + at as u8),
        }
    }

    fn unknown_handler<T>(self) -> Res<T> {
        raise!(LOOKUP_ERROR, "unknown error handler name '{}'", self.errors)
    }

    pub fn encode(self, vm: &mut Vm, text: &str) -> Res<Vec<u8>> {
        vm.reserve(text.len())?;
        let mark = |marked| if marked { BYTE_ORDER_MARK } else { "" };
        match self.encoding {
            Encoding::Utf8 { marked } => return Ok([mark(marked), text].concat().into()),
            Encoding::Utf16 { marked, big_endian } => {
                vm.reserve(2 * text.len())?;
                let units = mark(marked).encode_utf16().chain(text.encode_utf16());
                return Ok(units.flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect());
            }
            _ => {}
        }
        let mut out = Vec::with_capacity(text.len());
        for (index, letter) in text.chars().enumerate() {
            if let Some(byte) = self.byte_of(letter) {
                out.push(byte);
                continue;
            }
            vm.grow(out.len(), 16)?;
            match self.errors {
                "strict" => return Err(self.cannot_encode(text, index, letter)),
                "ignore" => {}
                "replace" => out.push(b'?'),
                "backslashreplace" => out.extend(escaped(letter).bytes()),
                "xmlcharrefreplace" => out.extend(format!("&#{};", u32::from(letter)).bytes()),
                _ => return self.unknown_handler(),
            }
        }
        Ok(out)
    }

    fn cannot_encode(self, text: &str, index: usize, letter: char) -> Stop {
        let what = match text.chars().skip(index).take_while(|letter| self.byte_of(*letter).is_none()).count() {
            1 => format!("character '{}' in position {index}", escaped(letter)),
            run => format!("characters in position {index}-{}", index + run - 1),
        };
        UNICODE_ENCODE_ERROR.error(format!("'{}' codec can't encode {what}: {}", self.name(), self.gap()))
    }

    pub fn decode(self, vm: &mut Vm, bytes: &[u8]) -> Res<String> {
        vm.reserve(bytes.len())?;
        let mut out = String::with_capacity(bytes.len());
        match self.encoding {
            Encoding::Utf8 { marked } => {
                let bytes = bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).filter(|_| marked).unwrap_or(bytes);
                let mut at = 0;
                for chunk in bytes.utf8_chunks() {
                    out.push_str(chunk.valid());
                    let start = at + chunk.valid().len();
                    at = start + chunk.invalid().len();
                    let why = match chunk.invalid() {
                        [] => continue,
                        [..0xC2 | 0xF5..] => "invalid start byte",
                        _ if at == bytes.len() => "unexpected end of data",
                        _ => "invalid continuation byte",
                    };
                    self.mend(vm, &mut out, bytes, start..at, why)?;
                }
            }
            Encoding::Utf16 { marked, big_endian } => {
                let (start, big_endian) = match bytes {
                    [0xFF, 0xFE, ..] if marked => (2, false),
                    [0xFE, 0xFF, ..] if marked => (2, true),
                    _ => (0, big_endian),
                };
                let codec = Codec { encoding: Encoding::Utf16 { marked, big_endian }, ..self };
                let (pairs, odd) = bytes.split_at(start).1.as_chunks();
                let units = pairs.iter().copied().map(if big_endian { u16::from_be_bytes } else { u16::from_le_bytes });
                let mut at = start;
                for letter in char::decode_utf16(units) {
                    match letter {
                        Ok(letter) => out.push(letter),
                        Err(_) => codec.mend(vm, &mut out, bytes, at..at + 2, "illegal UTF-16 surrogate")?,
                    }
                    at += 2 * letter.map_or(1, char::len_utf16);
                }
                if !odd.is_empty() {
                    codec.mend(vm, &mut out, bytes, at..at + 1, "truncated data")?;
                }
            }
            _ => {
                for (at, byte) in bytes.iter().enumerate() {
                    match self.letter_of(*byte) {
                        Some(letter) => out.push(letter),
                        None => self.mend(vm, &mut out, bytes, at..at + 1, self.gap())?,
                    }
                }
            }
        }
        out.shrink_to_fit();
        Ok(out)
    }

    /// Deals with bytes that cannot be decoded.
    fn mend(self, vm: &mut Vm, out: &mut String, bytes: &[u8], place: Range<usize>, why: &str) -> Res<()> {
        vm.grow(out.len(), 16)?;
        let bad = bytes.get(place.clone()).unwrap_or_default();
        match self.errors {
            "ignore" => {}
            "replace" => out.push(char::REPLACEMENT_CHARACTER),
            "backslashreplace" => out.extend(bad.iter().map(|byte| escaped(char::from(*byte)))),
            "strict" => {
                let what = match bad {
                    [byte] => format!("byte 0x{byte:02x} in position {}", place.start),
                    _ => format!("bytes in position {}-{}", place.start, place.end - 1),
                };
                return Err(UNICODE_DECODE_ERROR.error(format!("'{}' codec can't decode {what}: {why}", self.name())));
            }
            _ => return self.unknown_handler(),
        }
        Ok(())
    }
}
