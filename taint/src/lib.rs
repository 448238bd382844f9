//! Provenance labels and their joins.
//!
//! A label says who wrote a value (its sources), who steered its choice (its influences) and who may see it (its
//! readers). A [`Label`] is a small id that means something only in the [`Labels`] table that made it.

mod address;
mod label;
mod origin;
mod origin_sets;
mod portable;
mod readers;
mod table;
mod tags;
mod tree;

pub use address::{domain_of, is_domain};
pub use label::{Label, PACKED_ORIGINS};
pub use origin::{Origin, Site};
pub use portable::{Author, Portable, Trust};
pub use readers::Readers;
pub use table::{Dye, Dyes, Labels, Line, MAX_CIRCLES, Packed, Passage, Step};
pub use tags::Tags;
pub use tree::LabelTree;
