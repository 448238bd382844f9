//! Labels for the parts of a tool's result.

use crate::Label;

/// The label of a JSON node, which holds for all below it except where `children` says otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelTree {
    pub label: Label,
    /// Sorted by the child's position in its array or object.
    pub children: Vec<(usize, LabelTree)>,
}

impl LabelTree {
    pub fn uniform(label: Label) -> LabelTree {
        LabelTree { label, children: Vec::new() }
    }

    pub fn child(&self, position: usize) -> Option<&LabelTree> {
        let found = self.children.binary_search_by_key(&position, |(position, _)| *position).ok()?;
        self.children.get(found).map(|(_, child)| child)
    }
}
