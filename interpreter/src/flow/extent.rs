//! How far a branch reaches: where its paths meet, and what may be written on the way.
//!
//! Code is structured, so the instructions that a branch controls are a range: that of its own statement, widened until
//! no jump, `return` or `yield` leads out of it. It is worked out when a label first reaches the branch.

use super::NEVER;
use super::effect::{Effect, Outline, Path};
use crate::bytecode::{Code, Home, Op};
use crate::value::{Charge, Str};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::iter::successors;
use std::ops::Range;
use std::rc::Rc;

/// Through how many variables a value is traced to its origin.
const MAX_ALIASES: usize = 4;

pub struct Extent {
    pub meet: u32,
    /// The register of the comprehension whose length the branch decides.
    pub accumulator: Option<u32>,
    /// Each once, with assignments last: raising a variable would hide that its container could be raised.
    pub effects: Vec<(Outline, Effect)>,
    /// The registers that it assigns, which come after those.
    pub assigned: Vec<u32>,
    /// Those that a caller could notice: a function's own registers die with it.
    pub outward: Vec<Effect>,
    /// How many instructions were read to find this.
    pub size: usize,
    /// A function may have as many extents as branches, each as long as itself.
    _charge: Charge,
}

impl Extent {
    #[inline(always)]
    pub fn may_write(&self) -> bool {
        !self.assigned.is_empty() || !self.effects.is_empty() || self.accumulator.is_some()
    }
}

#[derive(Default)]
pub struct Extents {
    of_regions: OnceCell<Box<[OnceCell<Box<Extent>>]>>,
    of_failures: RefCell<foldhash::HashMap<(u32, u32), Rc<Extent>>>,
    of_body: OnceCell<Extent>,
    names: OnceCell<Vec<Rc<Str>>>,
}

impl Code {
    /// The extent of the branch or `try` at `at`, if it has been worked out.
    #[inline(always)]
    pub fn known_extent(&self, at: usize) -> Option<&Extent> {
        self.extents.of_regions.get()?.get(at)?.get().map(|extent| &**extent)
    }

    /// The extent of the branch or `try` at `at`.
    pub fn extent(&self, at: usize) -> &Extent {
        let known = self.extents.of_regions.get_or_init(|| self.ops.iter().map(|_| OnceCell::new()).collect());
        match (known.get(at), self.regions.get(at)) {
            (Some(extent), Some(Some(region))) => extent.get_or_init(|| {
                Box::new(Extent { accumulator: region.accumulator, ..self.widen(at as u32, region.meet) })
            }),
            _ => self.whole_extent(),
        }
    }

    /// What a failure at `at` may skip or cause, when its paths meet at `meet`.
    pub fn failure_extent(&self, at: u32, meet: u32) -> Rc<Extent> {
        self.extents.of_failures.borrow_mut().entry((at, meet)).or_insert_with(|| Rc::new(self.widen(at, meet))).clone()
    }

    pub fn whole_extent(&self) -> &Extent {
        self.extents.of_body.get_or_init(|| self.widen(0, NEVER))
    }

    /// A table finds a name fastest as the very string that is its key.
    fn shared(&self, name: &str) -> Rc<Str> {
        let sorted = self.extents.names.get_or_init(|| {
            let mut names = self.names.clone();
            names.sort_by(|a, b| a.as_str().cmp(b));
            names
        });
        let found = sorted.binary_search_by(|known| known.as_str().cmp(name)).ok().and_then(|at| sorted.get(at));
        found.map_or_else(|| Str::new(name), Rc::clone)
    }

    fn widen(&self, at: u32, meet: u32) -> Extent {
        let last = self.ops.len() as u32;
        let (mut start, mut end) = (at, meet.min(last));
        let mut read = at..at;
        loop {
            let next = if read.end < end || (end < last && !matches!(self.ops.get(end as usize), Some(Op::Meet))) {
                read.end += 1;
                end = end.max(read.end);
                read.end - 1
            } else if read.start > start {
                read.start -= 1;
                read.start
            } else {
                break;
            };
            match self.ops.get(next as usize).copied() {
                Some(Op::Return { .. } | Op::Yield { .. }) => end = last,
                Some(mut op) => {
                    if let Some(&mut target) = op.target_mut() {
                        (start, end) = (start.min(target), end.max(target));
                    }
                }
                None => {}
            }
        }
        let mut effects: Vec<Effect> =
            within(&self.effects, start..end, |it| it.0).iter().map(|(_, effect)| effect.clone()).collect();
        let sources = sources(&effects, within(&self.aliases, start..end, |it| it.0));
        let source = |path: &Path| sources.get(&path.home).copied();
        let origin = |path: &Path| successors(source(path), |path| source(path)).take(MAX_ALIASES).last().cloned();
        effects.extend(effects.iter().filter_map(|effect| effect.at_origin(origin)).collect::<Vec<_>>());
        effects.sort_unstable_by(|a, b| b.cmp(a));
        effects.dedup();
        let assigns =
            |register| effects.binary_search_by(|known| Effect::Assigns(Home::Register(register)).cmp(known)).is_ok();
        // A parameter that is assigned has most likely become a copy.
        let is_outward = |effect: &&Effect| !matches!(effect.home(), Home::Register(register) if assigns(register));
        let outward: Vec<Effect> = effects.iter().filter(is_outward).cloned().collect();
        let meet = if end == last { NEVER } else { end };
        let register = |effect: &Effect| match effect {
            Effect::Assigns(Home::Register(register)) => Some(*register),
            _ => None,
        };
        // Until the function ends, every read of its registers is under the branch.
        let assigned: Vec<u32> = effects.iter().filter_map(register).filter(|_| meet != NEVER).collect();
        effects.retain(|effect| register(effect).is_none());
        let effects: Vec<_> =
            effects.into_iter().map(|effect| (effect.outline(|name| self.shared(name)), effect)).collect();
        let _charge = Charge::new(size_of_val(&*effects) + size_of_val(&*assigned) + size_of_val(&*outward));
        Extent { meet, accumulator: None, effects, assigned, outward, size: read.len(), _charge }
    }
}

fn within<T>(notes: &[T], instructions: Range<u32>, at: impl Fn(&T) -> u32) -> &[T] {
    let [from, to] = [instructions.start, instructions.end].map(|edge| notes.partition_point(|note| at(note) < edge));
    notes.get(from..to).unwrap_or_default()
}

/// Where each variable's value comes from, for those that are only ever given parts of other variables: the variable of a
/// loop, say, or a cursor into a tree.
fn sources<'a>(effects: &[Effect], aliases: &'a [(u32, Home, Path)]) -> HashMap<Home, &'a Path> {
    let mut unexplained: HashMap<Home, isize> = HashMap::new();
    for (_, home, _) in aliases {
        *unexplained.entry(*home).or_default() -= 1;
    }
    for effect in effects.iter().filter(|effect| matches!(effect, Effect::Assigns(_))) {
        unexplained.entry(effect.home()).and_modify(|count| *count += 1);
    }
    let traced = aliases.iter().filter(|(_, home, source)| source.home != *home && unexplained.get(home) == Some(&0));
    traced.rev().map(|(_, home, source)| (*home, source)).collect()
}
