//! Sets of characters.

use super::{ASCII, IGNORECASE};
use crate::library::text::classes::{is_alphanumeric, is_decimal, is_space};

#[derive(Clone, Default)]
pub struct Class {
    /// The answer for each ASCII character, a bit each.
    ascii: [u64; 2],
    ranges: Vec<(char, char)>,
    /// The letters of escapes such as `\d`.
    categories: Vec<char>,
    negated: bool,
    flags: u32,
}

#[inline]
pub fn is_word(letter: char, flags: u32) -> bool {
    letter == '_'
        || letter.is_ascii_alphanumeric()
        || !letter.is_ascii() && flags & ASCII == 0 && is_alphanumeric(letter)
}

fn in_category(category: char, letter: char, flags: u32) -> bool {
    let inside = match (category.to_ascii_lowercase(), flags & ASCII != 0) {
        ('w', _) => is_word(letter, flags),
        ('d', true) => letter.is_ascii_digit(),
        ('d', false) => is_decimal(letter),
        (_, true) => matches!(letter, ' ' | '\t'..='\r'),
        (_, false) => is_space(letter),
    };
    inside == category.is_ascii_lowercase()
}

fn upper(letter: char) -> char {
    let mut upper = letter.to_uppercase();
    upper.next().filter(|_| upper.len() == 0).unwrap_or(letter)
}

/// The same for all characters that differ only in case.
pub fn folded(letter: char, flags: u32) -> char {
    if letter.is_ascii() || flags & ASCII != 0 {
        return letter.to_ascii_lowercase();
    }
    upper(letter).to_lowercase().next().unwrap_or(letter)
}

impl Class {
    pub fn new(mut ranges: Vec<(char, char)>, mut categories: Vec<char>, negated: bool, flags: u32) -> Class {
        if flags & IGNORECASE != 0 {
            let singles = ranges.iter().filter(|(low, high)| low == high).map(|(only, _)| folded(*only, flags));
            ranges.extend(singles.map(|only| (only, only)).collect::<Vec<_>>());
        }
        ranges.sort_unstable();
        ranges.dedup_by(|(low, high), (_, reach)| {
            let overlaps = low <= reach;
            *reach = if overlaps { *high.max(reach) } else { *reach };
            overlaps
        });
        categories.sort_unstable();
        categories.dedup();
        let below = |end: u32| 1u128.checked_shl(end).map_or(u128::MAX, |bit| bit - 1);
        let mut bits = ranges.iter().fold(0, |bits, (low, high)| bits | below(*high as u32 + 1) & !below(*low as u32));
        if flags & IGNORECASE != 0 {
            let letters = (bits >> b'A' | bits >> b'a') & below(26);
            bits |= letters << b'A' | letters << b'a';
        }
        for category in &categories {
            bits = (0..128)
                .fold(bits, |bits, byte| bits | u128::from(in_category(*category, char::from(byte), flags)) << byte);
        }
        let bits = if negated { !bits } else { bits };
        Class { ascii: [bits as u64, (bits >> 64) as u64], ranges, categories, negated, flags }
    }

    pub fn of(letter: char, flags: u32) -> Class {
        Class::new(vec![(letter, letter)], Vec::new(), false, flags)
    }

    #[inline(always)]
    pub fn has_ascii(&self, byte: u8) -> bool {
        let [low, high] = self.ascii;
        (if byte < 64 { low } else { high }) >> (byte & 63) & 1 == 1
    }

    pub fn ascii_members(&self) -> u128 {
        let [low, high] = self.ascii.map(u128::from);
        high << 64 | low
    }

    pub fn has_beyond_ascii(&self, letter: char) -> bool {
        let listed = |letter: char| {
            let next = self.ranges.partition_point(|(_, high)| *high < letter);
            self.ranges.get(next).is_some_and(|(low, _)| *low <= letter)
        };
        let in_other_case = || {
            let lower = folded(letter, self.flags);
            listed(lower) || listed(upper(lower))
        };
        let inside = listed(letter)
            || self.categories.iter().any(|category| in_category(*category, letter, self.flags))
            || self.flags & (IGNORECASE | ASCII) == IGNORECASE && in_other_case();
        inside != self.negated
    }
}
