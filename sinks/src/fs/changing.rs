//! The calls that change files. The gate has checked the paths that a call names; what a folder holds is checked
//! here, before anything changes.

use super::disk::{self, Kind};
use super::fault::Fault;
use super::visit::{Entry, Visit};
use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use dyepack_policy::fs::PlanPath;
use dyepack_taint::Label;
use std::io::ErrorKind;

/// What a folder holds, as it was checked.
struct Node {
    name: String,
    kind: Kind,
    children: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Original {
    Kept,
    Removed,
}

impl Visit<'_> {
    pub fn write(&mut self, path: &PlanPath, content: &[u8]) -> Result<(), Fault> {
        let entry = self.make_way(path);
        self.record(path, self.marks.content);
        let entry = entry?;
        disk::replace(&entry.folder, &entry.name, content, None)
    }

    pub fn mkdir(&mut self, path: &PlanPath) -> Result<(), Fault> {
        let entry = self.make_way(path)?;
        match entry.kind()? {
            None => self.make_folder(&entry),
            Some(Kind::Folder) => Ok(()),
            Some(_) => Err(Fault::AlreadyExists),
        }
    }

    pub fn delete(&mut self, path: &PlanPath, recursive: bool) -> Result<(), Fault> {
        let (entry, kind) = self.find(path)?;
        let mut children = Vec::new();
        if kind == Kind::Folder {
            self.look_into(path)?;
            if recursive {
                children = self.survey(&entry.open_folder()?, path, None, Original::Removed)?;
            }
        }
        // Whether a folder goes can turn on whether a write into it happened.
        self.record(path, self.met.content);
        remove(&entry.folder, &Node { name: entry.name, kind, children })
    }

    /// Copies or renames.
    pub fn transfer(&mut self, from: &PlanPath, to: &PlanPath, original: Original) -> Result<(), Fault> {
        let found = self.find_all(from, to, original);
        // Even if the call fails, for what is then at `to` tells that it did.
        self.marks.content = self.labels.join(self.met.content, self.met.steering);
        self.record(to, self.marks.content);
        self.look_at(to)?;
        let (source, node) = found?;
        let target = self.make_way(to)?;
        match (node.kind, target.kind()?) {
            (_, None) => {}
            (Kind::Folder, Some(_)) => return Err(Fault::AlreadyExists),
            (_, Some(there)) => there.require_file()?,
        }
        if original == Original::Kept {
            return self.copy(&source.folder, &node, &target);
        }
        self.record(from, Label::CLEAN);
        match source.folder.rename(&source.name, &target.folder, &target.name) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                self.copy(&source.folder, &node, &target)?;
                remove(&source.folder, &node)
            }
            renamed => Ok(renamed?),
        }
    }

    fn find_all(&mut self, from: &PlanPath, to: &PlanPath, original: Original) -> Result<(Entry, Node), Fault> {
        let (source, kind) = self.find(from)?;
        let mut node = Node { name: source.name.clone(), kind, children: Vec::new() };
        if kind != Kind::Folder {
            kind.require_file()?;
        } else if to.below(from).is_some() {
            return Err(Fault::IntoItself);
        } else {
            node.children = self.survey(&source.open_folder()?, from, Some(to), original)?;
        }
        Ok((source, node))
    }

    /// Checks all that `folder` holds, which is to be removed, or to appear under `to`, or both.
    fn survey(
        &mut self,
        folder: &Dir,
        from: &PlanPath,
        to: Option<&PlanPath>,
        original: Original,
    ) -> Result<Vec<Node>, Fault> {
        if [Some(from), to].iter().flatten().any(|path| path.names().len() >= PlanPath::MAX_DEPTH) {
            return Err(Fault::TooDeep);
        }
        self.look_into(from)?;
        let mut nodes = Vec::new();
        for (name, kind) in disk::entries(folder, &mut self.budget)? {
            let Some(name) = name.filter(|name| !self.is_hidden(&from.with(&[name]))) else {
                match original {
                    Original::Kept => continue,
                    Original::Removed => return Err(Fault::HoldsProtected),
                }
            };
            let (from, to) = (from.with(&[&name]), to.map(|to| to.with(&[&name])));
            let arrives = to.as_ref().is_none_or(|to| self.may_change(to) && self.files.policy.keeps_label(&from, to));
            if !arrives || original == Original::Removed && !self.may_change(&from) {
                return Err(Fault::EntryDiffers(from));
            }
            if to.is_some() {
                self.look_at(&from)?;
            }
            let children = match kind {
                Kind::Folder => self.survey(&folder.open_dir_nofollow(&name)?, &from, to.as_ref(), original)?,
                _ => Vec::new(),
            };
            nodes.push(Node { name, kind, children });
        }
        Ok(nodes)
    }

    fn may_change(&self, path: &PlanPath) -> bool {
        self.files.policy.may_change(path) && self.audience.includes(&self.files.policy.audience(path))
    }

    /// The copy appears whole or not at all.
    fn copy(&mut self, folder: &Dir, node: &Node, target: &Entry) -> Result<(), Fault> {
        if node.kind != Kind::Folder {
            let (content, metadata) = disk::read(folder, &node.name, &mut self.budget)?;
            return disk::replace(&target.folder, &target.name, &content, Some(&metadata));
        }
        let unfinished = disk::unfinished_name();
        let copied = self
            .copy_anew(folder, node, &target.folder, &unfinished)
            .and_then(|()| Ok(target.folder.rename(&unfinished, &target.folder, &target.name)?));
        if copied.is_err() {
            let _ = target.folder.remove_dir_all(&unfinished);
        }
        copied
    }

    fn copy_anew(&mut self, folder: &Dir, node: &Node, into: &Dir, name: &str) -> Result<(), Fault> {
        if node.kind != Kind::Folder {
            let (content, metadata) = disk::read(folder, &node.name, &mut self.budget)?;
            disk::create(into, name, &content, Some(&metadata))?;
            return Ok(());
        }
        let folder = folder.open_dir_nofollow(&node.name)?;
        disk::create_folder_like(into, name, &folder.dir_metadata()?)?;
        let into = into.open_dir_nofollow(name)?;
        node.children.iter().try_for_each(|child| self.copy_anew(&folder, child, &into, &child.name))
    }
}

/// Removes what was checked and no more: a file that has come since keeps its folder in place.
fn remove(folder: &Dir, node: &Node) -> Result<(), Fault> {
    if node.kind != Kind::Folder {
        return Ok(folder.remove_file_or_symlink(&node.name)?);
    }
    let inner = folder.open_dir_nofollow(&node.name)?;
    node.children.iter().try_for_each(|child| remove(&inner, child))?;
    drop(inner);
    Ok(folder.remove_dir(&node.name)?)
}
