//! A backtracking matcher that pays for every step.
//!
//! The regex crates cannot serve here. Their searches cannot be metered or interrupted, and a look-ahead or a `findall`
//! makes them quadratic without touching any limit of theirs.

use super::IGNORECASE;
use super::class::{Class, folded, is_word};
use super::parse::{Anchor, Times};
use super::program::{LAST_GROUP, Program, Step, start_slot};
use crate::Limit;
use crate::error::Res;
use crate::value::Charge;
use crate::vm::Vm;

/// The steps that one call may take, over all its attempts and matches: so many, more for each byte, up to a cap.
const BASE_FUEL: usize = 20_000_000;
const FUEL_PER_BYTE: usize = 64;
const MAX_FUEL: usize = 80_000_000;
/// What it costs to look a character up in Unicode's tables.
const LOOKUP_FUEL: usize = 16;
const MAX_TRAIL: usize = 2_000_000;
pub const UNSET: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Search,
    Match,
    FullMatch,
}

/// What to do on the way back from a failure.
enum Trail {
    Restore {
        slot: u32,
        value: usize,
    },
    Retry {
        step: u32,
        at: usize,
    },
    /// Gives back a character of the run at `step`.
    Shorten {
        step: u32,
        at: u32,
        least: u32,
    },
    /// Takes one more character into the lazy run at `step`.
    Lengthen {
        step: u32,
        at: u32,
        left: u32,
    },
}

pub struct Matcher {
    pub slots: Vec<usize>,
    trail: Vec<Trail>,
    spent: usize,
    fuel: usize,
    charge: Charge,
}

impl Matcher {
    pub fn new(bytes: usize) -> Matcher {
        let fuel = bytes.saturating_mul(FUEL_PER_BYTE).saturating_add(BASE_FUEL).min(MAX_FUEL);
        Matcher { slots: Vec::new(), trail: Vec::new(), spent: 0, fuel, charge: Charge::default() }
    }

    /// Seeks a match from the byte offset `from`, and leaves it in the slots. With `advance`, it must not end there.
    pub fn find(
        &mut self,
        vm: &mut Vm,
        program: &Program,
        text: &str,
        from: usize,
        mode: Mode,
        advance: bool,
    ) -> Res<bool> {
        let before = self.spent;
        self.spent += program.slots / 4;
        self.slots.clear();
        self.slots.resize(program.slots, UNSET);
        self.trail.clear();
        let ends = if mode == Mode::FullMatch { text.len() } else { 0 }.max(from + usize::from(advance));
        let found = match mode {
            Mode::Search if !program.anchored => self.search(program, text, from, ends)?,
            _ => self.attempt(program, text, from, ends)?,
        };
        self.charge.set(self.trail.capacity() * size_of::<Trail>() + self.slots.capacity() * size_of::<usize>());
        vm.work(self.spent - before)?;
        Ok(found)
    }

    fn search(&mut self, program: &Program, text: &str, mut at: usize, ends: usize) -> Res<bool> {
        while at <= text.len() {
            if let Some(first) = &program.first {
                let rest = text.as_bytes().get(at..).unwrap_or_default();
                let skipped = rest.iter().position(|byte| first.get(usize::from(*byte)).is_none_or(|fits| *fits));
                self.spent += skipped.unwrap_or(rest.len()) / 4;
                let Some(skipped) = skipped else { break };
                at += skipped;
            }
            if self.attempt(program, text, at, ends)? {
                return Ok(true);
            }
            if let Some(Step::Run(class, _)) = program.leading_run.and_then(|step| program.steps.get(step)) {
                at = self.run(class, text, at, usize::MAX).0;
            }
            at += next_char(text, at).map_or(1, char::len_utf8);
        }
        Ok(false)
    }

    #[inline(always)]
    pub fn slot(&self, slot: usize) -> usize {
        self.slots.get(slot).copied().unwrap_or(UNSET)
    }

    #[inline(always)]
    fn set(&mut self, slot: usize, value: usize) {
        if let Some(place) = self.slots.get_mut(slot) {
            self.trail.push(Trail::Restore { slot: slot as u32, value: std::mem::replace(place, value) });
        }
    }

    /// The position after the character at `at`, if that is in `class`.
    #[inline(always)]
    fn one(&mut self, class: &Class, text: &str, at: usize) -> Option<usize> {
        match *text.as_bytes().get(at)? {
            byte @ ..0x80 => class.has_ascii(byte).then_some(at + 1),
            _ => {
                self.spent += LOOKUP_FUEL;
                next_char(text, at)
                    .filter(|letter| class.has_beyond_ascii(*letter))
                    .map(|letter| at + letter.len_utf8())
            }
        }
    }

    /// Takes up to `most` characters. Gives the position after them, and how many they are.
    #[inline(always)]
    fn run(&mut self, class: &Class, text: &str, mut at: usize, most: usize) -> (usize, usize) {
        let mut count = 0;
        while count < most
            && let Some(next) = self.one(class, text, at)
        {
            (at, count) = (next, count + 1);
        }
        self.spent += count / 2;
        (at, count)
    }

    #[inline(always)]
    fn repeat(&mut self, class: &Class, times: Times, text: &str, at: usize, step: usize) -> Option<usize> {
        let (least, count) = self.run(class, text, at, times.min);
        if count < times.min {
            return None;
        }
        let (step, left) = (step as u32, times.max - times.min);
        if times.lazy {
            self.trail.push(Trail::Lengthen { step, at: least as u32, left: left.try_into().unwrap_or(u32::MAX) });
            return Some(least);
        }
        let (end, _) = self.run(class, text, least, left);
        if end > least {
            self.trail.push(Trail::Shorten { step, at: end as u32, least: least as u32 });
        }
        Some(end)
    }

    /// Tries for a match that starts at `start` and ends no earlier than `ends`. A failure restores the slots.
    fn attempt(&mut self, program: &Program, text: &str, start: usize, ends: usize) -> Res<bool> {
        let (mut step, mut at) = (0, start);
        loop {
            self.spent += 1;
            if self.spent > self.fuel || self.trail.len() > MAX_TRAIL {
                return Err(Limit::Regex.into());
            }
            let mut next = step + 1;
            let reached = match program.steps.get(step).unwrap_or(&Step::Fail) {
                Step::Text(wanted) => self.literal(text, at, wanted),
                Step::One(class) => self.one(class, text, at),
                Step::Run(class, times) => self.repeat(class, *times, text, at, step),
                Step::Anchor(anchor) => self.holds(*anchor, text, at).then_some(at),
                Step::Reference { group, flags } => self.reference(text, at, *group, *flags),
                Step::Rewind(mark) => Some(self.slot(mark + 1)),
                Step::Back(count) => {
                    self.spent += at.min(*count);
                    text.get(..at).and_then(|before| before.char_indices().nth_back(count - 1)).map(|(at, _)| at)
                }
                Step::Succeed if at >= ends => {
                    if let [_, first, last, ..] = self.slots.as_mut_slice() {
                        (*first, *last) = (start, at);
                    }
                    return Ok(true);
                }
                Step::Succeed | Step::Fail => None,
                other => {
                    next = self.steer(other, next, at);
                    Some(at)
                }
            };
            match reached.map(|at| (next, at)).or_else(|| self.backtrack(program, text)) {
                Some(state) => (step, at) = state,
                None => return Ok(false),
            }
        }
    }

    /// Takes a step that reads no text and cannot fail. Gives the one to take after it.
    #[inline(always)]
    fn steer(&mut self, step: &Step, next: usize, at: usize) -> usize {
        match *step {
            Step::Fork(other) => self.trail.push(Trail::Retry { step: other as u32, at }),
            Step::Jump(target) => return target,
            Step::Open(group) => self.set(start_slot(group), at),
            Step::Close(group) => {
                self.set(start_slot(group) + 1, at);
                self.set(LAST_GROUP, group);
            }
            Step::UnlessGroup { group, then } if span(&self.slots, group).is_none() => return then,
            Step::StartLoop(slot) => {
                self.set(slot, 0);
                self.set(slot + 1, UNSET);
            }
            Step::Loop { slot, times, exit } => {
                let count = self.slot(slot);
                if count < times.min {
                    self.set(slot, count + 1);
                    return next + 1;
                }
                // A round that took nothing is the last.
                if count >= times.max || self.slot(slot + 1) == at {
                    return exit;
                }
                let (first, second) = if times.lazy { (exit, next) } else { (next, exit) };
                self.trail.push(Trail::Retry { step: second as u32, at });
                return first;
            }
            Step::OptionalRound(slot) => {
                self.set(slot, self.slot(slot).wrapping_add(1));
                self.set(slot + 1, at);
            }
            Step::Mark(mark) => {
                self.set(mark, self.trail.len());
                self.set(mark + 1, at);
            }
            Step::Commit(mark) => {
                let height = self.slot(mark).min(self.trail.len());
                self.spent += self.trail.len() - height;
                self.trail.extract_if(height.., |entry| !matches!(entry, Trail::Restore { .. })).for_each(drop);
            }
            _ => {}
        }
        next
    }

    /// Goes back to the last choice that has another way. Gives the step and the position to go on from.
    #[inline(always)]
    fn backtrack(&mut self, program: &Program, text: &str) -> Option<(usize, usize)> {
        loop {
            match self.trail.pop()? {
                Trail::Restore { slot, value } => *self.slots.get_mut(slot as usize)? = value,
                Trail::Retry { step, at } => return Some((step as usize, at)),
                Trail::Shorten { step, at, least } => {
                    let at = text.floor_char_boundary(at as usize - 1);
                    if at > least as usize {
                        self.trail.push(Trail::Shorten { step, at: at as u32, least });
                    }
                    return Some((step as usize + 1, at));
                }
                Trail::Lengthen { step, at, left } => {
                    if let (Some(Step::Run(class, _)), 1..) = (program.steps.get(step as usize), left)
                        && let Some(at) = self.one(class, text, at as usize)
                    {
                        self.trail.push(Trail::Lengthen { step, at: at as u32, left: left - 1 });
                        return Some((step as usize + 1, at));
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn literal(&mut self, text: &str, at: usize, wanted: &str) -> Option<usize> {
        let same = text.as_bytes().get(at..)?.iter().zip(wanted.bytes()).take_while(|(a, b)| *a == b).count();
        self.spent += same / 4;
        (same == wanted.len()).then_some(at + same)
    }

    fn reference(&mut self, text: &str, at: usize, group: usize, flags: u32) -> Option<usize> {
        let wanted = text.get(span(&self.slots, group)?)?;
        if flags & IGNORECASE == 0 {
            return self.literal(text, at, wanted);
        }
        wanted.chars().try_fold(at, |at, wanted| {
            let letter = next_char(text, at)?;
            self.spent += if letter.is_ascii() && wanted.is_ascii() { 1 } else { 2 * LOOKUP_FUEL };
            (folded(letter, flags) == folded(wanted, flags)).then(|| at + letter.len_utf8())
        })
    }

    #[inline]
    fn holds(&mut self, anchor: Anchor, text: &str, at: usize) -> bool {
        let Some((before, after)) = text.split_at_checked(at) else { return false };
        match anchor {
            Anchor::Start => before.is_empty(),
            Anchor::End => after.is_empty(),
            Anchor::LastLineEnd => matches!(after, "" | "\n"),
            Anchor::LineStart => before.is_empty() || before.ends_with('\n'),
            Anchor::LineEnd => after.is_empty() || after.starts_with('\n'),
            Anchor::Boundary { wanted, flags } => {
                let [left, right] = [before.chars().next_back(), after.chars().next()].map(|side| {
                    self.spent += if side.is_some_and(|letter| !letter.is_ascii()) { LOOKUP_FUEL } else { 0 };
                    side.is_some_and(|letter| is_word(letter, flags))
                });
                !text.is_empty() && (left != right) == wanted
            }
        }
    }
}

#[inline]
fn next_char(text: &str, at: usize) -> Option<char> {
    text.get(at..)?.chars().next()
}

/// The byte offsets of a group, if it took part.
#[inline]
pub fn span(slots: &[usize], group: usize) -> Option<std::ops::Range<usize>> {
    match *slots.get(start_slot(group)..)? {
        [start, end, ..] if start <= end && end != UNSET => Some(start..end),
        _ => None,
    }
}
