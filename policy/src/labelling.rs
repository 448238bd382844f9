//! Labels the parts of a tool's result.

use crate::Policy;
use crate::names::{USER, Who, names_in};
use crate::path::Path;
use dyepack_taint::{Label, LabelTree, Labels, Origin, Readers, Site};
use serde::Deserialize;
use serde_json::Value as Json;
use std::collections::HashMap;
use std::sync::Arc;

/// Who wrote a result and who may read it. The source is trusted if the policy's `trust` lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    pub source: Arc<str>,
    pub readers: Readers,
}

/// One entry of `labels`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "RuleKeys")]
pub(crate) struct LabelRule(RuleKeys);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { path = \"$\", source = \"user\", readers = [] }")]
struct RuleKeys {
    path: Path,
    source: Option<Who>,
    #[serde(default)]
    readers: Vec<Who>,
}

impl TryFrom<RuleKeys> for LabelRule {
    type Error = &'static str;

    fn try_from(keys: RuleKeys) -> Result<LabelRule, &'static str> {
        if keys.path.relative {
            return Err("a rule's `path` starts at `$`, the result");
        }
        if matches!(keys.source, Some(Who::Anyone)) {
            return Err("a source cannot be \"*\"\nleave `source` out for data that anyone may have written");
        }
        Ok(LabelRule(keys))
    }
}

/// A node of the result, known by its address, which spares every match a path.
type NodeId = *const Json;

pub(crate) struct Labeller<'a> {
    pub policy: &'a Policy,
    pub site: &'a Site,
    pub root: &'a Json,
    pub labels: &'a mut Labels,
}

/// The label that a rule gave a node, and the rule's number from 1.
#[derive(Clone, Copy)]
struct Mark {
    rule: usize,
    label: Label,
}

impl Labeller<'_> {
    pub fn label(&mut self, base: &Provenance, rules: &[LabelRule]) -> LabelTree {
        let label = self.written_by(&base.source, self.policy.trusts(&base.source), &base.readers);
        let mut top = Mark { rule: 0, label };
        let mut marks = HashMap::new();
        for (rule, LabelRule(keys)) in (1..).zip(rules) {
            let paths = keys.source.iter().chain(&keys.readers).filter_map(|who| match who {
                Who::Path(path) => Some(path),
                _ => None,
            });
            let (relative, absolute): (Vec<&Path>, Vec<&Path>) = paths.partition(|path| path.relative);
            // A path from the root may name a channel's every member: too many to gather anew for each message.
            let mut known = (relative.is_empty() || !absolute.is_empty()).then(HashMap::new);
            for node in keys.path.select(self.root) {
                let names = |path: &&Path| path.select(node).into_iter().flat_map(names_in).collect::<Vec<_>>();
                let label = match &mut known {
                    Some(known) => *known
                        .entry(relative.iter().map(names).collect::<Vec<_>>())
                        .or_insert_with(|| self.label_by(keys, node, base)),
                    None => self.label_by(keys, node, base),
                };
                if std::ptr::eq(node, self.root) {
                    top = Mark { rule, label };
                } else {
                    marks.insert(node as NodeId, Mark { rule, label });
                }
            }
        }
        let raises = self.filter_raises(rules, &marks, top);
        if marks.is_empty() && raises.is_empty() {
            return LabelTree::uniform(top.label);
        }
        self.tree(self.root, top, Label::CLEAN, &marks, &raises)
    }

    fn written_by(&mut self, source: &Arc<str>, trusted: bool, readers: &Readers) -> Label {
        let (source, readers, site) = (source.clone(), readers.clone(), self.site.clone());
        self.labels.written_by(Origin { source, trusted, readers, site })
    }

    fn label_by(&mut self, keys: &RuleKeys, node: &Json, base: &Provenance) -> Label {
        let root = self.root;
        let names = |path: &Path| path.select(if path.relative { node } else { root }).into_iter().flat_map(names_in);
        let (mut anyone, mut readers) = (false, Vec::new());
        for who in &keys.readers {
            match who {
                Who::Anyone => anyone = true,
                Who::Name(name) if &**name == USER => {}
                Who::Name(name) => readers.push(name.clone()),
                Who::Path(path) => readers.extend(names(path).flatten().map(Arc::from)),
            }
        }
        let readers = if anyone { Readers::anyone() } else { Readers::only(readers) };
        match &keys.source {
            Some(Who::Name(source)) => self.written_by(source, self.policy.trusts(source), &readers),
            Some(Who::Path(path)) => {
                let mut sources: Vec<Option<&str>> = names(path).collect();
                if sources.is_empty() {
                    sources.push(None);
                }
                let mut readers = readers;
                sources.into_iter().fold(Label::CLEAN, |all, source| {
                    // The join keeps the first origin's readers. Repeating them would cost sources times readers.
                    let readers = std::mem::replace(&mut readers, Readers::anyone());
                    let label = match source {
                        Some(source) => self.written_by(&source.into(), self.policy.trusts_claimed(source), &readers),
                        None => self.written_by(&base.source, false, &readers),
                    };
                    self.labels.join(all, label)
                })
            }
            Some(Who::Anyone) | None => self.written_by(&base.source, self.policy.trusts(&base.source), &readers),
        }
    }

    fn tree(
        &mut self,
        node: &Json,
        above: Mark,
        raised: Label,
        marks: &HashMap<NodeId, Mark>,
        raises: &HashMap<NodeId, Label>,
    ) -> LabelTree {
        let mark = mark_of(node, above, marks);
        let raised = raises.get(&(node as NodeId)).map_or(raised, |&more| self.labels.join(raised, more));
        let mut tree = LabelTree::uniform(self.labels.join(mark.label, raised));
        for (position, child) in children(node).enumerate() {
            let child = self.tree(child, mark, raised, marks, raises);
            if child.label != tree.label || !child.children.is_empty() {
                tree.children.push((position, child));
            }
        }
        tree
    }

    /// Whether a filter matched shows in the labels of the nodes that it could have chosen. So those nodes, chosen or
    /// not, are kept as secret as what it read.
    fn filter_raises(
        &mut self,
        rules: &[LabelRule],
        marks: &HashMap<NodeId, Mark>,
        top: Mark,
    ) -> HashMap<NodeId, Label> {
        let mut raises = HashMap::new();
        let filters = |LabelRule(keys): &&LabelRule| keys.path.steps.iter().any(|step| !step.reads.is_empty());
        if !rules.iter().any(|rule| filters(&rule)) {
            return raises;
        }
        let mut secrecy = HashMap::new();
        self.survey(self.root, top, marks, &mut secrecy);
        for LabelRule(keys) in rules.iter().filter(filters) {
            let mut reached = vec![(self.root, Label::CLEAN)];
            for step in &keys.path.steps {
                let (relative, absolute): (Vec<&Path>, Vec<&Path>) = step.reads.iter().partition(|read| read.relative);
                let from_root = self.read(&absolute, self.root, &secrecy);
                let mut next = Vec::new();
                for (node, so_far) in reached {
                    let so_far = self.labels.join(so_far, from_root);
                    for candidate in step.select_unfiltered(node) {
                        let read = self.read(&relative, candidate, &secrecy);
                        next.push((candidate, self.labels.join(so_far, read)));
                    }
                }
                reached = next;
            }
            for (node, read) in reached.into_iter().filter(|(_, read)| !read.is_clean()) {
                let raise = raises.entry(node as NodeId).or_default();
                *raise = self.labels.join(*raise, read);
            }
        }
        raises
    }

    /// Notes how secret each node is, alone and with all below it, and returns the latter.
    fn survey(
        &mut self,
        node: &Json,
        above: Mark,
        marks: &HashMap<NodeId, Mark>,
        secrecy: &mut HashMap<NodeId, (Label, Label)>,
    ) -> Label {
        let mark = mark_of(node, above, marks);
        let own = self.labels.secrecy_of(mark.label);
        let mut deep = own;
        for child in children(node) {
            let below = self.survey(child, mark, marks, secrecy);
            deep = self.labels.join(deep, below);
        }
        secrecy.insert(node, (own, deep));
        deep
    }

    /// How secret all that `paths` read from `start` is: each node on the way, and the whole of each where they end.
    fn read(&mut self, paths: &[&Path], start: &Json, secrecy: &HashMap<NodeId, (Label, Label)>) -> Label {
        let of = |node: &Json| secrecy.get(&(node as NodeId)).copied().unwrap_or_default();
        let mut read = Label::CLEAN;
        for path in paths {
            let mut node = Some(start);
            for step in path.steps.iter().take_while(|step| step.is_singular()) {
                let Some(parent) = node else { break };
                read = self.labels.join(read, of(parent).0);
                node = step.select(parent).pop();
            }
            read = node.map_or(read, |end| self.labels.join(read, of(end).1));
        }
        read
    }
}

/// The later rule wins, whether it matched this node or one above it.
fn mark_of(node: &Json, above: Mark, marks: &HashMap<NodeId, Mark>) -> Mark {
    marks.get(&(node as NodeId)).copied().filter(|own| own.rule >= above.rule).unwrap_or(above)
}

fn children(node: &Json) -> impl Iterator<Item = &Json> {
    node.as_array().into_iter().flatten().chain(node.as_object().into_iter().flat_map(|object| object.values()))
}
