//! What packed labels mean. The level of every set of their origins is worked out as those origins come in, so a label
//! that a join makes from bits alone needs no entry.

use super::{Labels, Level, Parts};
use crate::Label;
use crate::origin_sets::SetId;

/// What the methods of [`Labels`] with these names do to packed labels, with no test of that. They are for code that
/// has asked [`Labels::are_all_packed`], and they keep its answer true.
pub struct Packed;

impl Packed {
    #[inline(always)]
    pub fn join(a: Label, b: Label) -> Label {
        debug_assert!(a.is_packed() && b.is_packed());
        Label(a.0 | b.0)
    }

    #[inline(always)]
    pub fn steered(label: Label) -> Label {
        debug_assert!(label.is_packed());
        Label::packed(0, label.all())
    }

    #[inline(always)]
    pub fn computed(label: Label) -> Label {
        debug_assert!(label.is_packed());
        Label::packed(label.all(), label.all())
    }

    /// As [`Label::plainly_holds`].
    #[inline(always)]
    pub fn holds(whole: Label, part: Label) -> bool {
        debug_assert!(whole.is_packed() && part.is_packed());
        part.all() & !whole.all() == 0
    }
}

impl Labels {
    /// Whether no label is listed. With a history, any step may list one.
    #[inline(always)]
    pub fn are_all_packed(&self) -> bool {
        self.entries.is_empty() && !self.keeps_history()
    }

    /// Notes the next packed origin.
    pub(super) fn add_levels(&mut self, new: Level) {
        for Level { readers, distrust } in self.levels.clone() {
            let readers = self.readers.intersection(readers, new.readers);
            self.levels.push(Level { readers, distrust: distrust | new.distrust });
        }
    }

    #[inline]
    #[expect(clippy::indexing_slicing, reason = "a label from another table is a bug that must not get a verdict")]
    pub(super) fn unpack(&self, label: Label) -> Parts {
        let Level { readers, distrust } = self.levels[label.all() as usize];
        Parts {
            sources: SetId::of_bits(label.sources()),
            influences: SetId::of_bits(label.all() & !label.sources()),
            readers,
            written_by_untrusted: self.levels[label.sources() as usize].distrust != 0,
            distrust,
        }
    }

    /// The packed label that means `parts`, if there is one.
    pub(super) fn pack(&self, parts: Parts) -> Option<Label> {
        let (sources, influences) = (parts.sources.bits()?, parts.influences.bits()?);
        let label = Label::packed(sources, sources | influences);
        (self.unpack(label) == Parts { influences: SetId::of_bits(influences & !sources), ..parts }).then_some(label)
    }
}
