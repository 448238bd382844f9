//! Who sees a call.

use crate::names::{USER, Who, names_in};
use crate::path::Path;
use dyepack_taint::Readers;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::Value as Json;
use std::fmt;
use std::sync::Arc;

/// One entry of `audience`.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub who: Who,
    /// Whether the call may leave out what the path names.
    pub optional: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LongForm {
    path: Path,
    #[serde(default)]
    optional: bool,
}

impl<'de> Deserialize<'de> for Member {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Member, D::Error> {
        from.deserialize_any(MemberVisitor)
    }
}

struct MemberVisitor;

impl<'de> Visitor<'de> for MemberVisitor {
    type Value = Member;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, \"*\", a path, or { path = \"$.cc\", optional = true }")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Member, E> {
        Member::new(Who::try_from(text.to_owned()).map_err(E::custom)?, false)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Member, A::Error> {
        let LongForm { path, optional } = LongForm::deserialize(MapAccessDeserializer::new(map))?;
        Member::new(Who::Path(path), optional)
    }
}

impl Member {
    fn new<E: Error>(who: Who, optional: bool) -> Result<Member, E> {
        match &who {
            Who::Path(path) if path.relative => {
                Err(E::custom("an audience's path starts at `$`, the call's arguments\nwrite it like \"$.to\""))
            }
            Who::Path(path) if path.filters_on_root() => Err(E::custom("a filter in an audience cannot use `$`")),
            _ => Ok(Member { who, optional }),
        }
    }
}

/// Who besides the user sees a call with `args`, or the path that names nobody.
pub(crate) fn resolve<'a>(members: impl Iterator<Item = &'a Member>, args: &Json) -> Result<Readers, &'a Path> {
    let (mut anyone, mut names) = (false, Vec::<Arc<str>>::new());
    for member in members {
        match &member.who {
            Who::Anyone => anyone = true,
            Who::Name(name) if &**name == USER => {}
            Who::Name(name) => names.push(name.clone()),
            Who::Path(path) => {
                names.extend(named_by(path, member.optional, args).ok_or(path)?.into_iter().map(Arc::from));
            }
        }
    }
    Ok(if anyone { Readers::anyone() } else { Readers::only(names) })
}

/// Goes step by step, since a plain query would pass over a recipient who is written in a form that the path misses.
fn named_by<'a>(path: &Path, mut optional: bool, args: &'a Json) -> Option<Vec<&'a str>> {
    let is_blank = |node: &Json| node.is_null() || node.as_array().is_some_and(Vec::is_empty);
    let mut nodes = vec![args];
    for step in &path.steps {
        let mut next = Vec::new();
        for node in nodes {
            let selected = step.select(node);
            let left_out = is_blank(node) || (node.is_object() && step.is_singular());
            if selected.is_empty() && !(optional && left_out) {
                return None;
            }
            next.extend(selected);
        }
        // A list may be left out, but each of its items must name somebody.
        optional &= step.is_singular();
        nodes = next;
    }
    if nodes.iter().any(|node| is_blank(node)) {
        return optional.then(Vec::new);
    }
    nodes.into_iter().flat_map(names_in).collect()
}

/// Whether `path` finds anybody in a call whose `argument` has its `default`.
pub(crate) fn named_by_default(path: &Path, argument: &str, default: &Json) -> bool {
    let args = serde_json::json!({ argument: default });
    path.select(&args).into_iter().flat_map(names_in).any(|name| name.is_some())
}
