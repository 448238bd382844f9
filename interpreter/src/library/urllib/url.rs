//! Takes URLs apart and puts them together, as leniently as CPython does.

use crate::error::{Res, raise};
use std::net::{Ipv4Addr, Ipv6Addr};

const WITH_HOST: &str = " ftp http gopher nntp telnet imap wais file mms https shttp snews prospero rtsp rtsps rtspu \
    rsync svn svn+ssh sftp nfs git git+ssh ws wss";
const WITH_RELATIVE: &str =
    " ftp http gopher nntp imap wais file https shttp mms prospero rtsp rtsps rtspu sftp svn svn+ssh ws wss";
const WITH_PARAMS: &str = " ftp hdl prospero http imap https shttp rtsp rtsps rtspu sip sips mms sftp tel";

/// Characters that Unicode's compatibility forms turn into one of `/?#@:`.
const DISGUISED_DELIMITERS: &str = "\u{2047}\u{2048}\u{2049}\u{2100}\u{2101}\u{2105}\u{2106}\u{2A74}\u{FE13}\u{FE16}\
    \u{FE55}\u{FE56}\u{FE5F}\u{FE6B}\u{FF03}\u{FF0F}\u{FF1A}\u{FF1F}\u{FF20}";

/// Each list starts with the empty scheme.
fn lists(schemes: &str, scheme: &str) -> bool {
    schemes.split(' ').any(|known| known == scheme)
}

#[derive(Default)]
pub struct Url {
    pub scheme: String,
    pub netloc: String,
    pub path: String,
    pub params: String,
    pub query: String,
    pub fragment: String,
}

fn parted(text: &str, at: char) -> (&str, &str) {
    text.split_once(at).unwrap_or((text, ""))
}

fn check_netloc(netloc: &str) -> Res<()> {
    if netloc.contains('[') != netloc.contains(']') {
        raise!(VALUE_ERROR, "Invalid IPv6 URL");
    }
    if netloc.contains(|letter: char| !letter.is_ascii() && DISGUISED_DELIMITERS.contains(letter)) {
        raise!(VALUE_ERROR, "netloc '{netloc}' contains invalid characters under NFKC normalization");
    }
    let Some((host, _)) = netloc.split_once('[').map(|(_, rest)| parted(rest, ']')) else { return Ok(()) };
    match host.strip_prefix('v').map(|future| parted(future, '.')) {
        Some((version, rest))
            if !version.is_empty() && !rest.is_empty() && version.bytes().all(|it| it.is_ascii_hexdigit()) =>
        {
            Ok(())
        }
        Some(_) => raise!(VALUE_ERROR, "IPvFuture address is invalid"),
        None if parted(host, '%').0.parse::<Ipv6Addr>().is_ok() => Ok(()),
        None if host.parse::<Ipv4Addr>().is_ok() => raise!(VALUE_ERROR, "An IPv4 address cannot be in brackets"),
        None => raise!(VALUE_ERROR, "'{host}' does not appear to be an IPv4 or IPv6 address"),
    }
}

impl Url {
    pub fn split(text: &str, usual_scheme: &str, fragments: bool) -> Res<Url> {
        let text = text.trim_start_matches(|letter| letter <= ' ').replace(['\t', '\r', '\n'], "");
        let is_scheme = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
        };
        let (scheme, rest) = match text.split_once(':') {
            Some((scheme, rest)) if is_scheme(scheme) => (scheme.to_ascii_lowercase(), rest),
            _ => (usual_scheme.into(), text.as_str()),
        };
        let authority = rest.strip_prefix("//");
        let (netloc, rest) =
            authority.map_or(("", rest), |it| it.split_at(it.find(['/', '?', '#']).unwrap_or(it.len())));
        check_netloc(netloc)?;
        let (rest, fragment) = if fragments { parted(rest, '#') } else { (rest, "") };
        let (path, query) = parted(rest, '?');
        let [netloc, path, params, query, fragment] = [netloc, path, "", query, fragment].map(String::from);
        Ok(Url { scheme, netloc, path, params, query, fragment })
    }

    pub fn with_params(mut self) -> Url {
        let (folder, last) = self.path.split_at(self.path.rfind('/').unwrap_or(0));
        if let Some((name, params)) = last.split_once(';').filter(|_| lists(WITH_PARAMS, &self.scheme)) {
            (self.params, self.path) = (params.into(), [folder, name].concat());
        }
        self
    }

    pub fn text(&self) -> String {
        let marked = |mark: &str, part: &str| if part.is_empty() { String::new() } else { [mark, part].concat() };
        let mut rest = self.path.clone() + &marked(";", &self.params);
        let needs_host = !self.scheme.is_empty() && lists(WITH_HOST, &self.scheme) && !rest.starts_with("//");
        if needs_host || !self.netloc.is_empty() {
            let slash = if rest.is_empty() || rest.starts_with('/') { "" } else { "/" };
            rest = ["//", &self.netloc, slash, &rest].concat();
        }
        let colon = if self.scheme.is_empty() { "" } else { ":" };
        [&self.scheme, colon, &rest, &marked("?", &self.query), &marked("#", &self.fragment)].concat()
    }

    /// The user's name and password.
    pub fn user(&self) -> (Option<&str>, Option<&str>) {
        let user = self.netloc.rsplit_once('@').map(|(user, _)| user);
        user.and_then(|user| user.split_once(':')).map_or((user, None), |(name, password)| (Some(name), Some(password)))
    }

    /// The host and the port, as they are written.
    pub fn server(&self) -> (&str, &str) {
        let server = self.netloc.rsplit('@').next().unwrap_or_default();
        match server.split_once('[').map(|(_, rest)| parted(rest, ']')) {
            Some((host, rest)) => (host, parted(rest, ':').1),
            None => parted(server, ':'),
        }
    }
}

pub fn join(base: &str, other: &str, fragments: bool) -> Res<String> {
    if base.is_empty() || other.is_empty() {
        return Ok([base, other].concat());
    }
    let base = Url::split(base, "", fragments)?.with_params();
    let mut url = Url::split(other, &base.scheme, fragments)?.with_params();
    if url.scheme != base.scheme || !lists(WITH_RELATIVE, &url.scheme) {
        return Ok(other.into());
    }
    if !url.netloc.is_empty() {
        return Ok(url.text());
    }
    url.netloc = base.netloc;
    if url.path.is_empty() && url.params.is_empty() {
        let query = if url.query.is_empty() { base.query } else { url.query };
        return Ok(Url { path: base.path, params: base.params, query, ..url }.text());
    }
    let mut segments: Vec<&str> = url.path.split('/').collect();
    if !url.path.starts_with('/') {
        let folder = base.path.rsplit_once('/').map(|(folder, _)| folder).or(base.path.is_empty().then_some(""));
        let all: Vec<&str> = folder.into_iter().flat_map(|folder| folder.split('/')).chain(segments).collect();
        let kept =
            all.iter().enumerate().filter(|(at, segment)| !segment.is_empty() || *at == 0 || at + 1 == all.len());
        segments = kept.map(|(_, segment)| *segment).collect();
    }
    let mut resolved = Vec::new();
    for segment in &segments {
        match *segment {
            ".." => drop(resolved.pop()),
            "." => {}
            name => resolved.push(name),
        }
    }
    resolved.extend(matches!(segments.last(), Some(&("." | ".."))).then_some(""));
    let path = resolved.join("/");
    Ok(Url { path: if path.is_empty() { "/".into() } else { path }, ..url }.text())
}
