//! The table that gives labels their meaning.

mod history;
mod packed;
mod recent;

pub use history::{Dye, Dyes, Line, Passage, Step};
pub use packed::Packed;

use crate::origin_sets::{OriginSets, SetId};
use crate::readers::{ReaderSets, ReadersId};
use crate::{Label, Origin, PACKED_ORIGINS, Readers};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A circle is a set of untrusted sources that some argument trusts all the same.
pub const MAX_CIRCLES: usize = 31;
/// The bit after those of the circles.
const UNTRUSTED: u32 = 1 << MAX_CIRCLES;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Parts {
    sources: SetId,
    influences: SetId,
    readers: ReadersId,
    written_by_untrusted: bool,
    /// 0 if nothing untrusted wrote or steered the value. Else it has a bit for each circle that some of that is not in.
    distrust: u32,
}

/// All of a label that decides whether it covers another.
#[derive(Clone, Copy)]
struct Level {
    readers: ReadersId,
    distrust: u32,
}

struct Entry {
    parts: Parts,
    /// Other forms of this label, clean until first asked for.
    steered: Label,
    computed: Label,
}

/// All the labels of one session.
pub struct Labels {
    /// For each set of the packed origins, by its bits.
    levels: Vec<Level>,
    entries: Vec<Entry>,
    ids: foldhash::HashMap<Parts, Label>,
    recent: recent::RecentJoins,
    origins: Vec<Arc<Origin>>,
    origin_labels: foldhash::HashMap<Arc<Origin>, (Label, u32)>,
    sets: OriginSets,
    readers: ReaderSets,
    trusted_sources: BTreeSet<Arc<str>>,
    history: Option<Box<history::History>>,
}

impl Default for Labels {
    fn default() -> Labels {
        Labels::new()
    }
}

impl Labels {
    pub fn new() -> Labels {
        Labels {
            levels: vec![Level { readers: ReadersId::ANYONE, distrust: 0 }],
            entries: Vec::new(),
            ids: Default::default(),
            recent: Default::default(),
            origins: Vec::new(),
            origin_labels: Default::default(),
            sets: OriginSets::new(),
            readers: ReaderSets::new(),
            trusted_sources: BTreeSet::new(),
            history: None,
        }
    }

    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "a label from another table is a bug that must not get a verdict")]
    fn entry(&self, label: Label) -> Option<&Entry> {
        label.index().map(|index| &self.entries[index])
    }

    fn entry_mut(&mut self, label: Label) -> Option<&mut Entry> {
        self.entries.get_mut(label.index()?)
    }

    #[inline]
    fn parts(&self, label: Label) -> Parts {
        self.entry(label).map_or_else(|| self.unpack(label), |entry| entry.parts)
    }

    fn intern(&mut self, parts: Parts) -> Label {
        self.pack(parts).unwrap_or_else(|| self.list(self.without_repeats(parts)))
    }

    /// Writing a value is more than steering it, and dropping the repeat keeps loops on the fast path.
    #[inline]
    fn without_repeats(&self, parts: Parts) -> Parts {
        let is_repeat = self.sets.plainly_holds(parts.sources, parts.influences);
        Parts { influences: if is_repeat { SetId::EMPTY } else { parts.influences }, ..parts }
    }

    fn list(&mut self, parts: Parts) -> Label {
        *self.ids.entry(parts).or_insert_with(|| {
            self.entries.push(Entry { parts, steered: Label::CLEAN, computed: Label::CLEAN });
            Label::listed(self.entries.len() - 1, parts.influences != SetId::EMPTY)
        })
    }

    /// The label of data that `origin` wrote. Trusted, public data is clean, and its origin is not kept.
    pub fn written_by(&mut self, origin: Origin) -> Label {
        self.written_within(origin, 0)
    }

    /// As [`Labels::written_by`], for a source that is in each circle whose bit is set in `circles`.
    pub fn written_within(&mut self, origin: Origin, circles: u32) -> Label {
        if origin.trusted {
            self.note_trusted(&origin.source);
        }
        self.authored_by(origin, circles)
    }

    pub(crate) fn note_trusted(&mut self, source: &Arc<str>) {
        if !self.trusted_sources.contains(source) {
            self.trusted_sources.insert(source.clone());
        }
    }

    /// Every source whose data has come in as trusted.
    pub(crate) fn trusted_sources(&self) -> &BTreeSet<Arc<str>> {
        &self.trusted_sources
    }

    pub(crate) fn authored_by(&mut self, origin: Origin, circles: u32) -> Label {
        if origin.trusted && origin.readers.is_anyone() {
            return Label::CLEAN;
        }
        if let Some(&(known, _)) = self.origin_labels.get(&origin).filter(|(_, within)| *within == circles) {
            return known;
        }
        let parts = Parts {
            sources: self.sets.add_origin(self.origins.len() as u32),
            influences: SetId::EMPTY,
            readers: self.readers.intern(origin.readers.clone()),
            written_by_untrusted: !origin.trusted,
            distrust: if origin.trusted { 0 } else { !circles | UNTRUSTED },
        };
        if self.origins.len() < PACKED_ORIGINS {
            self.add_levels(Level { readers: parts.readers, distrust: parts.distrust });
        }
        let (label, origin) = (self.intern(parts), Arc::new(origin));
        self.origins.push(origin.clone());
        self.origin_labels.insert(origin, (label, circles));
        label
    }

    /// Unites the sources and the influences, and intersects the readers.
    #[inline(always)]
    pub fn join(&mut self, a: Label, b: Label) -> Label {
        let united = Label(a.0 | b.0);
        if united.is_packed() { united } else { self.join_listed(a, b) }
    }

    /// As [`Labels::join`], in more code, which takes no call if one label is clean or both are the same.
    #[inline(always)]
    pub fn join_often_listed(&mut self, a: Label, b: Label) -> Label {
        let united = Label(a.0 | b.0);
        if united.is_packed() || a.is_clean() || b.is_clean() || a == b { united } else { self.join_listed(a, b) }
    }

    #[cold]
    #[inline(never)]
    fn join_listed(&mut self, a: Label, b: Label) -> Label {
        if b.is_clean() || a == b {
            a
        } else if a.is_clean() {
            b
        } else {
            self.recent.get(a, b).unwrap_or_else(|| self.join_anew(a, b))
        }
    }

    #[cold]
    #[inline(never)]
    fn join_anew(&mut self, a: Label, b: Label) -> Label {
        let (left, right) = (self.parts(a), self.parts(b));
        let parts = Parts {
            sources: self.sets.union(left.sources, right.sources),
            influences: self.sets.union(left.influences, right.influences),
            // With a history, this must fill no memo that a live run's `or` does not.
            readers: match self.pack(left).zip(self.pack(right)) {
                Some((a, b)) => self.unpack(Label(a.0 | b.0)).readers,
                None => self.readers.intersection(left.readers, right.readers),
            },
            written_by_untrusted: left.written_by_untrusted || right.written_by_untrusted,
            distrust: left.distrust | right.distrust,
        };
        let joined = if parts == left {
            a
        } else if let Some(packed) = self.pack(parts) {
            packed
        } else {
            // Most joins in a loop add nothing, and a search of all labels would miss the processor's cache.
            match self.without_repeats(parts) {
                parts if parts == left && !self.keeps_history() => a,
                parts if parts == right && !self.keeps_history() => b,
                parts => self.list(parts),
            }
        };
        let joined = if self.keeps_history() { self.joined_with_history(a, b, joined) } else { joined };
        self.recent.insert(a, b, joined, self.entries.len());
        joined
    }

    /// What a value labelled `label` adds to one that it selects: all its origins, as influences.
    #[inline(always)]
    pub fn steered(&mut self, label: Label) -> Label {
        if label.is_packed() && !self.keeps_history() { Packed::steered(label) } else { self.steer_listed(label) }
    }

    #[cold]
    #[inline(never)]
    fn steer_listed(&mut self, label: Label) -> Label {
        match self.entry(label) {
            Some(entry) if !entry.steered.is_clean() => entry.steered,
            _ if label.is_clean() => label,
            _ => self.steer_anew(label),
        }
    }

    #[cold]
    #[inline(never)]
    fn steer_anew(&mut self, label: Label) -> Label {
        let parts = self.steered_parts(label);
        if self.keeps_history() {
            return self.steered_here(label, parts);
        }
        let steered = self.intern(parts);
        if let Some(entry) = self.entry_mut(label) {
            entry.steered = steered;
        }
        steered
    }

    fn steered_parts(&mut self, label: Label) -> Parts {
        let parts = self.parts(label);
        let influences = self.sets.union(parts.sources, parts.influences);
        Parts { sources: SetId::EMPTY, influences, written_by_untrusted: false, ..parts }
    }

    /// The label of a new value made from one labelled `label`: all its origins, as sources.
    #[inline(always)]
    pub fn computed(&mut self, label: Label) -> Label {
        if label.is_packed() { Packed::computed(label) } else { self.compute_listed(label) }
    }

    #[cold]
    #[inline(never)]
    fn compute_listed(&mut self, label: Label) -> Label {
        match self.entry(label) {
            _ if !label.has_influences() => label,
            Some(entry) if !entry.computed.is_clean() => entry.computed,
            _ => self.compute_anew(label),
        }
    }

    #[cold]
    #[inline(never)]
    fn compute_anew(&mut self, label: Label) -> Label {
        let parts = self.parts(label);
        let sources = self.sets.union(parts.sources, parts.influences);
        let computed = self.derived(
            label,
            Parts { sources, influences: SetId::EMPTY, written_by_untrusted: parts.distrust != 0, ..parts },
        );
        if let Some(entry) = self.entry_mut(label) {
            entry.computed = computed;
        }
        computed
    }

    /// Whether `high` has no more readers than `low` and is no more trusted.
    #[inline(always)]
    pub fn covers(&self, high: Label, low: Label) -> bool {
        high.plainly_holds(low) || (!high.is_clean() && self.level_covers(high, low))
    }

    #[cold]
    #[inline(never)]
    fn level_covers(&self, high: Label, low: Label) -> bool {
        if high == low || low.is_clean() {
            return true;
        }
        let (high, low) = (self.parts(high), self.parts(low));
        low.distrust & !high.distrust == 0 && self.readers.includes(low.readers, high.readers)
    }

    /// `label` as a limit on readers alone: it steers, and counts as trusted.
    pub fn secrecy_of(&mut self, label: Label) -> Label {
        let steered = self.steered(label);
        match self.parts(steered) {
            parts if parts.readers == ReadersId::ANYONE => Label::CLEAN,
            parts if parts.distrust != 0 => self.derived(steered, Parts { distrust: 0, ..parts }),
            _ => steered,
        }
    }

    /// `label` as a loss of trust alone: it steers, and anyone may read it. It keeps its tags.
    pub fn distrust_of(&mut self, label: Label) -> Label {
        let steered = self.steered(label);
        let parts = self.parts(steered);
        match self.readers.tags_of(parts.readers) {
            ReadersId::ANYONE if parts.distrust == 0 => Label::CLEAN,
            readers => self.derived(steered, Parts { readers, ..parts }),
        }
    }

    pub fn readers(&self, label: Label) -> &Readers {
        self.readers.get(self.parts(label).readers)
    }

    pub fn is_written_by_untrusted(&self, label: Label) -> bool {
        self.parts(label).written_by_untrusted
    }

    /// Whether anything untrusted wrote or steered the value.
    pub fn is_untrusted(&self, label: Label) -> bool {
        self.parts(label).distrust != 0
    }

    /// Whether anything untrusted that is outside the circle numbered `circle` wrote or steered the value.
    pub fn is_untrusted_in(&self, label: Label, circle: usize) -> bool {
        self.parts(label).distrust & 1 << circle.min(MAX_CIRCLES) != 0
    }

    /// Who wrote the value, oldest first. This walks the whole set: use it to explain, not to decide.
    pub fn sources(&self, label: Label) -> Vec<&Origin> {
        self.origins_at(self.sets.members(self.parts(label).sources))
    }

    /// Who steered the value and did not write it, oldest first. As costly as [`Labels::sources`].
    pub fn influences(&self, label: Label) -> Vec<&Origin> {
        let parts = self.parts(label);
        let (sources, mut influences) = (self.sets.members(parts.sources), self.sets.members(parts.influences));
        influences.retain(|origin| sources.binary_search(origin).is_err());
        self.origins_at(influences)
    }

    /// One of the untrusted sources that wrote or steered the value, if it is among the first few.
    pub fn an_untrusted_source(&self, label: Label) -> Option<&str> {
        let origins = self.is_untrusted(label).then(|| self.some_origins(label, 8));
        origins?.find(|(origin, _)| !origin.trusted).map(|(origin, _)| &*origin.source)
    }

    /// Up to `most` sources and as many influences, each with whether it is an influence.
    pub(crate) fn some_origins(&self, label: Label, most: usize) -> impl Iterator<Item = (&Origin, bool)> {
        let parts = self.parts(label);
        [(parts.sources, false), (parts.influences, true)].into_iter().flat_map(move |(set, is_influence)| {
            self.origins_at(self.sets.some_members(set, most)).into_iter().map(move |origin| (origin, is_influence))
        })
    }

    fn origins_at(&self, indices: Vec<u32>) -> Vec<&Origin> {
        indices.into_iter().filter_map(|index| self.origins.get(index as usize).map(|origin| &**origin)).collect()
    }

    /// About how much memory the table holds. A history has a bound of its own, and must not change where a plan stops.
    pub fn bytes(&self) -> usize {
        (self.entries.len() - self.history.as_ref().map_or(0, |history| history.steps)) * 64
            + self.origins.len() * 160
            + self.sets.bytes()
            + self.readers.bytes()
    }
}
