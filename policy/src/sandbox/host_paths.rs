//! The keys that name places on the host. This is the one time that the section looks at a disk.

#![expect(clippy::disallowed_methods, reason = "loading a policy looks at the folders that it names")]

use crate::fs::{FsPolicy, Surroundings};
use crate::{Policy, PolicyError};
use std::path::{Path, PathBuf};
use toml::Spanned;

#[derive(Clone, Copy)]
pub(super) struct HostPaths<'a> {
    pub policy: &'a Policy,
    pub surroundings: Surroundings<'a>,
    pub fs: Option<&'a FsPolicy>,
}

impl HostPaths<'_> {
    fn error(&self, at: &Spanned<String>, message: impl Into<String>, hint: &str) -> PolicyError {
        PolicyError::at(self.policy.text(), at.span().start, message, hint)
    }

    fn secret_files(&self) -> impl Iterator<Item = PathBuf> {
        let files = self.policy.http.iter().flat_map(|http| http.secret_files());
        files.map(|file| resolved(&self.surroundings.base.join(file)))
    }

    fn mounts(&self) -> impl Iterator<Item = &Path> {
        self.fs.into_iter().flat_map(|fs| fs.mounts()).map(|mount| mount.folder())
    }

    pub fn private_folders(&self, events: Option<&Path>) -> Vec<PathBuf> {
        let files = self.secret_files().chain(events.map(Path::to_owned));
        files.filter_map(|file| Some(file.parent()?.to_owned())).chain(self.mounts().map(Path::to_owned)).collect()
    }

    /// All in the root counts as public and trusted, so it may hold nothing with a label, and no plan may change it.
    pub fn root(&self, spelt: &Spanned<String>) -> Result<PathBuf, PolicyError> {
        let root = resolved(&self.surroundings.base.join(spelt.get_ref()));
        if !root.is_dir() {
            let hint = "the folder must exist, and a relative path starts at the policy file";
            return Err(self.error(spelt, format!("{:?} is not a folder", spelt.get_ref()), hint));
        }
        let overlaps = |other: &Path| other.starts_with(&root) || root.starts_with(other);
        let what = if self.mounts().any(overlaps) {
            "a mount"
        } else if self.surroundings.state_folders.iter().any(|state| overlaps(&resolved(state))) {
            "the state folder or the cache"
        } else if self.secret_files().any(|file| overlaps(&file)) {
            "the file of a secret"
        } else {
            return Ok(root);
        };
        Err(self.error(spelt, format!("the root overlaps {what}"), "all code can read the root, so keep it apart"))
    }

    /// Code chooses the text of events, so no plan or later sandbox may read them.
    pub fn events(&self, spelt: &Spanned<String>, root: Option<&Path>) -> Result<PathBuf, PolicyError> {
        let file = resolved(&self.surroundings.base.join(spelt.get_ref()));
        if file.is_dir() || !file.parent().is_some_and(Path::is_dir) {
            return Err(self.error(spelt, "expected a file in a folder that exists", ""));
        }
        if self.mounts().chain(root).any(|folder| file.starts_with(folder)) {
            let hint = "events may hold private data; keep them outside the mounts and the root";
            return Err(self.error(spelt, "plans could read this file", hint));
        }
        Ok(file)
    }
}

/// `path` with no link on the way, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = |start: &Path| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(real).unwrap_or(path)
}
