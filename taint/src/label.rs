//! The id that every value carries.

/// So many of a session's origins, the first ones, have bits of their own in a label.
pub const PACKED_ORIGINS: usize = 6;

const LISTED: u32 = 1 << 31;
/// A bit for each origin that wrote or steered the value. The next byte has a bit for each that wrote it.
const ALL: u32 = 0xFF;

/// A label's id in a [`Labels`](crate::Labels) table.
///
/// One that follows from the session's first origins alone is *packed*: it is a set of bits, and a join unites them. Any
/// other is *listed*: it is the index of an entry, and its lowest bit says whether it has influences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

impl Label {
    /// The least label: anyone may read the value, and nothing untrusted wrote or steered it.
    pub const CLEAN: Label = Label(0);

    #[inline(always)]
    pub fn is_clean(self) -> bool {
        self.0 == 0
    }

    /// Whether both are packed and this has all the origins of `other`. So `false` proves nothing.
    #[inline(always)]
    pub fn plainly_holds(self, other: Label) -> bool {
        ((self.0 | other.0) & LISTED | other.0 & !self.0 & ALL) == 0
    }

    #[inline(always)]
    pub(crate) fn is_packed(self) -> bool {
        self.0 & LISTED == 0
    }

    /// `sources` must be among `all`.
    #[inline(always)]
    pub(crate) fn packed(sources: u32, all: u32) -> Label {
        Label(sources << 8 | all)
    }

    /// The origins of a packed label.
    #[inline(always)]
    pub(crate) fn all(self) -> u32 {
        self.0 & ALL
    }

    /// The sources of a packed label.
    #[inline(always)]
    pub(crate) fn sources(self) -> u32 {
        self.0 >> 8
    }

    #[inline(always)]
    pub(crate) fn has_influences(self) -> bool {
        if self.is_packed() { self.sources() != self.all() } else { self.0 & 1 == 1 }
    }

    /// The entry of a listed label.
    #[inline(always)]
    pub(crate) fn index(self) -> Option<usize> {
        (!self.is_packed()).then_some(((self.0 ^ LISTED) >> 1) as usize)
    }

    pub(crate) fn listed(index: usize, has_influences: bool) -> Label {
        Label(LISTED | (index as u32) << 1 | u32::from(has_influences))
    }
}
