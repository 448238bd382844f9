//! The id that every value carries.

/// A label's id in a [`Labels`](crate::Labels) table. Its lowest bit says whether the label has influences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

impl Label {
    /// The least label: anyone may read the value, and nothing untrusted wrote or steered it.
    pub const CLEAN: Label = Label(0);

    #[inline(always)]
    pub fn is_clean(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub(crate) fn has_influences(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(crate) fn at(index: usize, has_influences: bool) -> Label {
        Label((index as u32) << 1 | u32::from(has_influences))
    }
}
