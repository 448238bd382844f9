//! One call's way through the mounts. It gathers the label of all that the call gets to know.

use super::Files;
use super::disk::{self, Budget, Kind};
use super::fault::Fault;
use super::ledger::Marks;
use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use dyepack_policy::fs::{Mount, Place, PlanPath};
use dyepack_taint::{Label, Labels, Readers, Site};

const MAX_LINKS: usize = 40;

pub(super) struct Visit<'a> {
    pub files: &'a mut Files,
    pub labels: &'a mut Labels,
    pub site: &'a Site,
    /// Of the call itself.
    pub marks: Marks,
    /// Who the gate took to see the call.
    pub audience: &'a Readers,
    pub budget: Budget,
    /// The label that the gate gives the result for the path that the call names, unless a tool's rule replaces it.
    pub named: Label,
    /// What else the policy says of the paths that were looked at.
    pub seen: Label,
    /// What the session has left on them.
    pub met: Marks,
}

/// An entry of an open folder. A mount's own folder is its entry `.`.
pub(super) struct Entry {
    pub folder: Dir,
    pub name: String,
    pub path: PlanPath,
}

impl Entry {
    pub fn kind(&self) -> Result<Option<Kind>, Fault> {
        disk::kind(&self.folder, &self.name)
    }

    pub fn open_folder(&self) -> Result<Dir, Fault> {
        match self.kind()? {
            Some(Kind::Folder) => Ok(self.folder.open_dir_nofollow(&self.name)?),
            Some(Kind::Link) => Err(Fault::IsALink),
            Some(_) => Err(Fault::NotAFolder),
            None => Err(Fault::NotFound),
        }
    }
}

impl Visit<'_> {
    /// Notes that the outcome depends on what is at `path`. Hidden files are not found.
    pub fn look_at(&mut self, path: &PlanPath) -> Result<(), Fault> {
        let place = self.files.policy.place(path).ok_or(Fault::LinkLeadsOut)?;
        let marks = self.files.ledger.at(path, self.labels);
        self.note(&place, marks);
        if place.hidden { Err(Fault::NotFound) } else { Ok(()) }
    }

    /// Notes that the outcome depends on the names in `folder`.
    pub fn look_into(&mut self, folder: &PlanPath) -> Result<(), Fault> {
        self.look_at(folder)?;
        let place = self.files.policy.listing(folder).ok_or(Fault::LinkLeadsOut)?;
        self.note(&place, self.files.ledger.of_listing(folder));
        Ok(())
    }

    fn note(&mut self, place: &Place, marks: Marks) {
        let label = place.label(self.site, self.labels);
        if label != self.named {
            self.seen = self.labels.join(self.seen, label);
        }
        self.met.add(marks, self.labels);
    }

    pub fn is_hidden(&self, path: &PlanPath) -> bool {
        self.files.policy.place(path).is_none_or(|place| place.hidden)
    }

    /// Walks down from the mount as far as there are folders. Gives the entry where it stopped, and the names left.
    fn descend<'p>(&self, path: &'p PlanPath) -> Result<(Entry, &'p [String], &Mount), Fault> {
        let (at, mut names) = self.files.policy.locate(path).ok_or(Fault::LinkLeadsOut)?;
        let (mount, root) = self.files.policy.mounts().get(at).zip(self.files.roots.get(at)).ok_or(Fault::NotFound)?;
        let mut entry = Entry { folder: root.try_clone()?, name: ".".into(), path: mount.name().clone() };
        while let Some((name, rest)) = names.split_first()
            && entry.kind()? == Some(Kind::Folder)
        {
            let folder = entry.folder.open_dir_nofollow(&entry.name)?;
            (entry, names) = (Entry { folder, name: name.clone(), path: entry.path.with(&[name]) }, rest);
        }
        Ok((entry, names, mount))
    }

    /// Finds `path` to read it. Links are followed by their spelling, so each name on the way meets its own rules.
    pub fn follow(&mut self, path: &PlanPath) -> Result<Entry, Fault> {
        let mut path = path.clone();
        for _ in 0..MAX_LINKS {
            self.look_at(&path)?;
            let (entry, rest, mount) = self.descend(&path)?;
            match entry.kind()? {
                Some(Kind::Link) => {
                    let target = link_target(&entry, mount).ok_or(Fault::LinkLeadsOut)?;
                    self.look_at(&entry.path)?;
                    path = target.with(rest);
                }
                Some(_) if rest.is_empty() => return Ok(entry),
                _ => return Err(Fault::NotFound),
            }
        }
        Err(Fault::LinkLoop)
    }

    /// Finds `path`, which must exist, through no link.
    pub fn find(&mut self, path: &PlanPath) -> Result<(Entry, Kind), Fault> {
        self.look_at(path)?;
        let (entry, rest, _) = self.descend(path)?;
        match entry.kind()? {
            Some(kind) if rest.is_empty() => Ok((entry, kind)),
            Some(Kind::Link) => Err(Fault::IsALink),
            _ => Err(Fault::NotFound),
        }
    }

    /// Finds where `path` is to go, through no link, and makes the folders that are missing on the way.
    pub fn make_way(&mut self, path: &PlanPath) -> Result<Entry, Fault> {
        self.look_at(path)?;
        let (mut entry, rest, _) = self.descend(path)?;
        if rest.is_empty() {
            return Ok(entry);
        }
        match entry.kind()? {
            None => {}
            Some(Kind::Link) => return Err(Fault::IsALink),
            Some(_) => return Err(Fault::NotAFolder),
        }
        let mut missing = std::iter::successors(path.parent(), PlanPath::parent).take(rest.len());
        if !missing.all(|folder| self.audience.includes(&self.files.policy.audience(&folder))) {
            return Err(Fault::ParentMissing);
        }
        for name in rest {
            self.make_folder(&entry)?;
            entry = Entry { folder: entry.open_folder()?, name: name.clone(), path: entry.path.with(&[name]) };
        }
        Ok(entry)
    }

    pub fn make_folder(&mut self, entry: &Entry) -> Result<(), Fault> {
        self.record(&entry.path, Label::CLEAN);
        // Data that is too large, say, would have kept the folder from being made.
        let content = self.labels.distrust_of(self.marks.content);
        self.files.ledger.record_name(&entry.path, content, self.labels);
        Ok(entry.folder.create_dir(&entry.name)?)
    }

    /// Notes that this call changes `path`, and puts data labelled `content` there.
    pub fn record(&mut self, path: &PlanPath, content: Label) {
        self.files.ledger.record(path, Marks { content, steering: self.marks.steering }, self.labels);
    }
}

/// Where a link points, if that is inside its mount. The disk outside is never asked.
fn link_target(link: &Entry, mount: &Mount) -> Option<PlanPath> {
    let target = link.folder.read_link_contents(&link.name).ok()?;
    let path = if target.is_absolute() {
        mount.name().join(&format!("./{}", target.strip_prefix(mount.folder()).ok()?.to_str()?))
    } else {
        link.path.parent()?.join(target.to_str()?)
    };
    path.ok().filter(|path| path.below(mount.name()).is_some())
}
