//! Ties mounts to real folders. This is the one time that the policy looks at a disk.

#![expect(clippy::disallowed_methods, reason = "loading a policy looks at the folders that it names")]

use super::glob::Spellings;
use super::mounts::{Author, FsPolicy, LabelRule, Mount, TagsByPart};
use super::path::{PlanPath, fold};
use super::section::MountKeys;
use crate::http::HttpPolicy;
use crate::names::Name;
use crate::parts::{Parts, Settings};
use crate::scopes::Kind;
use crate::{Policy, PolicyError};
use dyepack_taint::Readers;
use std::path::{Component, Path, PathBuf};

const DEFAULT_MAX_SIZE: usize = 64 << 20;
const DEFAULT_MAX_ENTRIES: usize = 200_000;
const MAX_LINKS: usize = 40;

/// Where a policy stands on the host.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings<'a> {
    /// Where relative mounts start.
    pub base: &'a Path,
    pub policy_file: Option<&'a Path>,
    pub state_folders: &'a [PathBuf],
    /// For a replay, in which the mounts' folders need not exist.
    pub detached: bool,
}

impl FsPolicy {
    /// `None` if the policy has no `[fs]` section.
    pub fn load(policy: &Policy, surroundings: Surroundings<'_>) -> Result<Option<FsPolicy>, PolicyError> {
        let Some(section) = &policy.fs else { return Ok(None) };
        let states: Vec<Way> = surroundings.state_folders.iter().map(|folder| Way::to(folder)).collect();
        let way_to = |path: &Path| Way::to(&surroundings.base.join(path));
        let secrets: Vec<Way> = policy.http.iter().flat_map(HttpPolicy::places_of_keys).map(way_to).collect();
        let authorities: Vec<Way> = policy.http.iter().flat_map(HttpPolicy::ca_files).map(way_to).collect();
        let (mut mounts, mut ways) = (Vec::<Mount>::new(), Vec::new());
        for keys in &section.mount {
            let way = Way::to(&surroundings.base.join(keys.path.get_ref()));
            let mount = mount(policy, keys, &way.end, surroundings.detached)?;
            let error = |message, hint| Err(PolicyError::at(policy.text(), keys.path.span().start, message, hint));
            if states.iter().any(|state| within(&mount.folder, &state.end).is_some()) {
                return error("the state folder cannot be mounted".into(), "");
            }
            if secrets.iter().any(|secret| within(&mount.folder, &secret.end).is_some()) {
                return error("this mount would show the key of an [[http.secret]]".into(), "");
            }
            if let Some(other) = mounts.iter().find(|other| clash(other, &mount) || clash(&mount, other)) {
                let message = format!("this mount and `{}` give some files two names or two labels", other.name());
                return error(message, "mount a folder once, and start an inner mount's path with the outer one's");
            }
            mounts.push(mount);
            ways.push(way);
        }
        mounts.sort_by_key(|mount| mount.name().names().len());

        let names_for = |real: &Path| -> Vec<PlanPath> {
            let name = |mount: &Mount| Some(mount.name.folded.with(&within(real, &mount.folder)?));
            mounts.iter().filter_map(name).collect()
        };
        let policy_way = surroundings.policy_file.map(Way::to);
        let guarded = (policy_way.iter().map(|way| (way, "the policy file")))
            .chain(states.iter().map(|way| (way, "the state folder")))
            .chain(secrets.iter().map(|way| (way, "a secret")))
            .chain(authorities.iter().map(|way| (way, "a `ca_file`")))
            .chain(ways.iter().map(|way| (way, "a mount")));
        let pinned = guarded.flat_map(|(way, what)| {
            way.stops.iter().chain([&way.end]).flat_map(|real| names_for(real)).map(move |path| (path, what))
        });
        Ok(Some(FsPolicy {
            pinned: pinned.collect(),
            secret: states.iter().chain(&secrets).flat_map(|way| names_for(&way.end)).collect(),
            max_size: section.max_size.unwrap_or(DEFAULT_MAX_SIZE) as u64,
            max_entries: section.max_entries.map_or(DEFAULT_MAX_ENTRIES, Into::into),
            mounts,
        }))
    }

    /// Gives each mount a folder under `root` in place of its own. The rules stay those of the real folders.
    pub fn move_under(&mut self, root: &Path) {
        for mount in &mut self.mounts {
            let names = mount.folder.components().filter(|component| matches!(component, Component::Normal(_)));
            mount.folder = root.join(names.collect::<PathBuf>());
        }
    }

    /// As [`FsPolicy::load`], by the mounts' names alone. It looks at no disk, so no sink may use it.
    pub(crate) fn on_paper(policy: &Policy) -> Result<Option<FsPolicy>, PolicyError> {
        let Some(section) = &policy.fs else { return Ok(None) };
        let mounts = section.mount.iter().map(|keys| mount(policy, keys, Path::new(""), true));
        let mut mounts = mounts.collect::<Result<Vec<_>, _>>()?;
        mounts.sort_by_key(|mount| mount.name().names().len());
        Ok(Some(FsPolicy {
            pinned: mounts.iter().map(|mount| (mount.name.folded.clone(), "a mount")).collect(),
            secret: Vec::new(),
            max_size: section.max_size.unwrap_or(DEFAULT_MAX_SIZE) as u64,
            max_entries: section.max_entries.map_or(DEFAULT_MAX_ENTRIES, Into::into),
            mounts,
        }))
    }
}

fn mount(policy: &Policy, keys: &MountKeys, folder: &Path, detached: bool) -> Result<Mount, PolicyError> {
    let text = keys.path.get_ref();
    let error = |message: String, hint: &str| PolicyError::at(policy.text(), keys.path.span().start, message, hint);
    let name = PlanPath::parse(text).map_err(|why| error(why, "write \".\" for the policy's own folder"))?;
    match (!detached).then(|| folder.metadata()) {
        None => {}
        Some(Ok(found)) if found.is_dir() => {}
        Some(Ok(_)) => return Err(error(format!("{text:?} is not a folder"), "mount the folder that holds it")),
        Some(Err(why)) => {
            let message = format!("cannot mount {text:?}: {}", why.kind());
            return Err(error(message, "the folder must exist, and a relative path starts at the policy file"));
        }
    }
    let author = |name: &Name| Author {
        name: name.0.clone(),
        trusted: policy.trusts(&name.0),
        circles: policy.circles.of(&name.0),
    };
    let rules = keys.labels.iter().map(|rule| {
        if rule.source.is_none() && rule.readers.is_none() && rule.parts.is_empty() {
            let hint = "give it `source`, `readers` or `parts`";
            return Err(PolicyError::at(policy.text(), rule.glob.span().start, "this rule sets no label", hint));
        }
        let mut parts = tags_by_part(policy, &rule.parts)?;
        parts.retain(|part, _| rule.parts.contains_key(&**part));
        Ok(LabelRule {
            parts,
            glob: rule.glob.get_ref().0.clone(),
            author: rule.source.as_ref().map(author),
            readers: rule.readers.clone().map(|readers| readers.0),
        })
    });
    Ok(Mount {
        folder: folder.to_owned(),
        writable: keys.write,
        task_may_read: policy.in_manifest(Kind::Read, &name.to_string()),
        task_may_write: policy.in_manifest(Kind::Write, &name.to_string()),
        author: author(&keys.source.clone().unwrap_or_else(|| Name(format!("fs:{name}").into()))),
        readers: keys.readers.clone().map_or_else(Readers::user_alone, |readers| readers.0),
        parts: tags_by_part(policy, &keys.parts)?,
        rules: rules.collect::<Result<_, _>>()?,
        hidden: keys.hide.iter().map(|glob| glob.0.clone()).collect(),
        name: Spellings { folded: name.folded(), exact: name },
    })
}

/// For each declared part, what `settings` or else its default says.
fn tags_by_part(policy: &Policy, settings: &Settings) -> Result<TagsByPart, PolicyError> {
    let checked = policy.parts.check(settings, false);
    checked.map_err(|(offset, message, hint)| PolicyError::at(policy.text(), offset, message, hint))?;
    let each = policy.parts.0.iter().map(|(name, part)| {
        (name.clone(), Parts([(name.clone(), part.clone())].into()).tags(settings, |_| Vec::new()))
    });
    Ok(each.collect())
}

/// Whether plans could reach `inner`'s files through `outer` and so miss `inner`'s rules.
fn clash(outer: &Mount, inner: &Mount) -> bool {
    outer.name.folded == inner.name.folded
        || within(&inner.folder, &outer.folder).is_some_and(|rest| outer.name.folded.with(&rest) != inner.name.folded)
}

/// The folded names that lead from `folder` down to `path`.
fn within(path: &Path, folder: &Path) -> Option<Vec<String>> {
    let names = |path: &Path| path.iter().map(|name| fold(&name.to_string_lossy())).collect::<Vec<_>>();
    Some(names(path).strip_prefix(names(folder).as_slice())?.to_vec())
}

/// How the host gets to a path, which need not exist. To replace any stop is to send it elsewhere.
struct Way {
    /// The links that it follows, and the folders that it leaves by `..`.
    stops: Vec<PathBuf>,
    end: PathBuf,
    links: usize,
}

impl Way {
    fn to(path: &Path) -> Way {
        let mut way = Way { stops: Vec::new(), end: PathBuf::new(), links: 0 };
        if path.is_relative() {
            way.walk(&std::env::current_dir().unwrap_or_default());
        }
        way.walk(path);
        way
    }

    fn walk(&mut self, path: &Path) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => {
                    self.stops.push(self.end.clone());
                    self.end.pop();
                }
                Component::Prefix(_) | Component::RootDir => self.end.push(component),
                Component::Normal(name) => {
                    self.end.push(name);
                    if self.links < MAX_LINKS
                        && let Ok(target) = self.end.read_link()
                    {
                        self.links += 1;
                        self.stops.push(self.end.clone());
                        self.end.pop();
                        self.walk(&target);
                    }
                }
            }
        }
    }
}
