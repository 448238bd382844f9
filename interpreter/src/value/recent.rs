//! Shares the short strings that a plan makes again and again: words, keys and the like.

use super::Str;
use std::rc::Rc;

const SLOT_BITS: u32 = 10;

/// A short text's length, and its first and last bytes. Together those are all of it.
type Spelling = (u8, u64, u64);

/// Direct-mapped. A collision only costs an allocation, so the hash needs no key.
#[derive(Default)]
pub struct RecentTexts {
    slots: Vec<Option<Slot>>,
    scratch: String,
}

#[derive(Clone)]
struct Slot {
    spelling: Spelling,
    text: Rc<Str>,
    /// Whether it has been asked for since another text last wanted its place. If so, it keeps that once more.
    is_in_use: bool,
}

impl RecentTexts {
    #[inline(always)]
    pub fn share(&mut self, text: &str) -> Rc<Str> {
        let Some(spelling @ (_, first, last)) = spelling(text.as_bytes()) else { return Str::new(text) };
        let mixed = first.wrapping_add(last << 29 ^ last >> 35).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let place = (mixed >> (u64::BITS - SLOT_BITS)) as usize;
        match self.slots.get_mut(place) {
            Some(Some(slot)) if slot.spelling == spelling => {
                slot.is_in_use = true;
                slot.text.clone()
            }
            _ => self.add(place, text),
        }
    }

    /// Shares what `change` makes of `text`.
    #[inline(always)]
    pub fn share_changed(&mut self, text: &str, change: impl FnOnce(&mut str)) -> Rc<Str> {
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.clear();
        scratch.push_str(text);
        change(&mut scratch);
        let shared = self.share(&scratch);
        self.scratch = scratch;
        shared
    }

    #[inline(never)]
    fn add(&mut self, place: usize, text: &str) -> Rc<Str> {
        if self.slots.is_empty() {
            self.slots.resize(1 << SLOT_BITS, None);
        }
        let new = Str::new(text);
        match (self.slots.get_mut(place), spelling(text.as_bytes())) {
            (Some(Some(slot)), _) if slot.is_in_use => slot.is_in_use = false,
            (Some(slot), Some(spelling)) => *slot = Some(Slot { spelling, text: new.clone(), is_in_use: false }),
            _ => {}
        }
        new
    }
}

#[inline(always)]
pub(super) fn spelling(bytes: &[u8]) -> Option<Spelling> {
    let (first, last) = match bytes.len() {
        17.. => return None,
        8.. => (u64::from_le_bytes(*bytes.first_chunk()?), u64::from_le_bytes(*bytes.last_chunk()?)),
        4.. => (u32::from_le_bytes(*bytes.first_chunk()?).into(), u32::from_le_bytes(*bytes.last_chunk()?).into()),
        2.. => (u16::from_le_bytes(*bytes.first_chunk()?).into(), u16::from_le_bytes(*bytes.last_chunk()?).into()),
        _ => (bytes.first().copied().unwrap_or_default().into(), 0),
    };
    Some((bytes.len() as u8, first, last))
}
