//! Globs, matched one name at a time so that a walk can skip folders that cannot match.

use super::path::{PlanPath, fold};

#[derive(Clone, Debug)]
enum Segment {
    AnyDepth,
    Name(glob::Pattern),
}

#[derive(Clone, Debug)]
pub struct Glob {
    segments: Vec<Segment>,
}

/// The segments that the next name may meet, as bits. The bit after the last segment is a match.
#[derive(Clone, Copy, Debug)]
pub struct Progress(u128);

impl Glob {
    pub(super) fn new(names: &[&str]) -> Result<Glob, String> {
        if names.len() > PlanPath::MAX_DEPTH {
            return Err(format!("the glob is more than {} folders deep", PlanPath::MAX_DEPTH));
        }
        let segment = |name: &&str| match *name {
            "**" => Ok(Segment::AnyDepth),
            ".." => Err("a glob cannot hold `..`".to_owned()),
            name if name.len() > 255 => Err("a name in the glob is longer than 255 bytes".to_owned()),
            name if name.contains('{') && name.contains(',') => {
                Err("a glob has no `{a,b}`; write one glob for each choice".to_owned())
            }
            name => glob::Pattern::new(name).map(Segment::Name).map_err(|error| format!("bad glob: {}", error.msg)),
        };
        let names = names.iter().filter(|name| !matches!(**name, "" | "."));
        Ok(Glob { segments: names.map(segment).collect::<Result<_, _>>()? })
    }

    pub fn start(&self) -> Progress {
        self.skipping_any_depth(1)
    }

    pub fn advance(&self, progress: Progress, name: &str) -> Progress {
        let live = self.segments.iter().enumerate().filter(|(at, _)| progress.0 >> at & 1 == 1);
        self.skipping_any_depth(live.fold(0, |next, (at, segment)| match segment {
            Segment::AnyDepth => next | 1 << at,
            Segment::Name(pattern) => next | u128::from(pattern.matches(name)) << (at + 1),
        }))
    }

    fn skipping_any_depth(&self, mut bits: u128) -> Progress {
        for (at, segment) in self.segments.iter().enumerate() {
            if matches!(segment, Segment::AnyDepth) {
                bits |= (bits >> at & 1) << (at + 1);
            }
        }
        Progress(bits)
    }

    pub fn is_match(&self, progress: Progress) -> bool {
        progress.0 >> self.segments.len() & 1 == 1
    }

    pub fn may_match_below(&self, progress: Progress) -> bool {
        progress.0 & !(1 << self.segments.len()) != 0
    }

    /// Whether it matches the path or a folder on the way to it.
    pub(super) fn covers(&self, names: &[String]) -> bool {
        let mut progress = self.start();
        self.is_match(progress)
            || names.iter().any(|name| {
                progress = self.advance(progress, name);
                self.is_match(progress)
            })
    }

    /// Whether some entry of `folder` could match.
    pub(super) fn may_match_in(&self, folder: &[String]) -> bool {
        let progress = folder.iter().fold(self.start(), |progress, name| self.advance(progress, name));
        progress.0 << 1 >> self.segments.len() & 1 == 1
    }
}

/// Something in two forms: for paths as they are written, and for folded ones.
#[derive(Clone, Debug)]
pub(super) struct Spellings<T> {
    pub exact: T,
    pub folded: T,
}

impl<T> Spellings<T> {
    pub fn get(&self, folded: bool) -> &T {
        if folded { &self.folded } else { &self.exact }
    }
}

impl Spellings<Glob> {
    /// A glob of the policy. As in `.gitignore`, one with no slash but at its end matches at any depth.
    pub fn rule(text: &str) -> Result<Spellings<Glob>, String> {
        if text.trim().is_empty() {
            return Err("the glob is empty".into());
        }
        if text.starts_with('!') {
            return Err("a glob cannot start with `!`".into());
        }
        let compile = |text: &str| {
            let mut names: Vec<&str> = text.trim_end_matches('/').split('/').collect();
            if names.len() == 1 && !text.starts_with('/') {
                names.insert(0, "**");
            } else {
                // A rule for all that is in a folder is a rule for its listing too.
                names.pop_if(|last| matches!(*last, "*" | "**"));
            }
            Glob::new(&names)
        };
        Ok(Spellings { exact: compile(text)?, folded: compile(&fold(text))? })
    }
}
