//! The keys under `[http]`.

use super::address::{Reach, reach};
use crate::limits::{bytes, seconds};
use crate::names::FixedReaders;
use crate::{Policy, PolicyError};
use dyepack_taint::Readers;
use serde::Deserialize;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use toml::Spanned;
use url::{Host, Url};

/// The `[http]` section of a policy.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [[http.allow]]")]
pub struct HttpPolicy {
    pub(super) allow: Vec<Allowed>,
    #[serde(deserialize_with = "seconds")]
    timeout_seconds: Option<Duration>,
    #[serde(deserialize_with = "bytes")]
    max_request_size: Option<usize>,
    #[serde(deserialize_with = "bytes")]
    max_response_size: Option<usize>,
    max_redirects: Option<u8>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [[http.allow]]")]
pub(super) struct Allowed {
    pub origin: Spanned<ListedOrigin>,
    #[serde(default = "reading_methods")]
    pub methods: Vec<Method>,
    readers: Option<FixedReaders>,
    #[serde(default)]
    addresses: Vec<ListedAddress>,
}

fn reading_methods() -> Vec<Method> {
    vec![Method::Get, Method::Head]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Method {
    Get,
    Head,
    Options,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    pub(super) const ALL: [Method; 7] =
        [Method::Get, Method::Head, Method::Options, Method::Post, Method::Put, Method::Patch, Method::Delete];

    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// The function that sends it.
    pub fn tool(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Method::Get => ("GET", "http.get"),
            Method::Head => ("HEAD", "http.head"),
            Method::Options => ("OPTIONS", "http.options"),
            Method::Post => ("POST", "http.post"),
            Method::Put => ("PUT", "http.put"),
            Method::Patch => ("PATCH", "http.patch"),
            Method::Delete => ("DELETE", "http.delete"),
        }
    }

    pub fn takes_body(self) -> bool {
        !matches!(self, Method::Get | Method::Head | Method::Options)
    }
}

impl TryFrom<String> for Method {
    type Error = String;

    fn try_from(text: String) -> Result<Method, String> {
        Method::ALL.into_iter().find(|method| method.name().eq_ignore_ascii_case(&text)).ok_or_else(|| {
            format!("unknown method {text:?}\n{}", crate::error::suggestion(&text, &Method::ALL.map(Method::name)))
        })
    }
}

/// An origin in the one spelling that a parsed URL has for it.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct ListedOrigin {
    pub name: Arc<str>,
    address: Option<IpAddr>,
}

impl TryFrom<String> for ListedOrigin {
    type Error = String;

    fn try_from(text: String) -> Result<ListedOrigin, String> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected an origin\nwrite a scheme and a host, such as \"https://example.com\"")?;
        let name = url.origin().ascii_serialization();
        if name.contains('*') {
            return Err("an origin has no wildcards\nlist each host in an [[http.allow]] of its own".into());
        }
        if url.as_str().strip_suffix('/') != Some(&name) {
            return Err(format!("an origin has no user, path or query\nwrite {name:?}, which allows all its paths"));
        }
        let address = address_of(&url).map(ListedAddress::new).transpose()?;
        Ok(ListedOrigin { name: name.into(), address: address.map(|listed| listed.0) })
    }
}

/// The host of `url`, if it is an address and no name.
pub(super) fn address_of(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct ListedAddress(IpAddr);

impl ListedAddress {
    fn new(address: IpAddr) -> Result<ListedAddress, String> {
        if reach(address) == Reach::Never {
            return Err(format!("{address} is a link-local, metadata or group address, which no policy can allow"));
        }
        Ok(ListedAddress(address))
    }
}

impl TryFrom<String> for ListedAddress {
    type Error = String;

    fn try_from(text: String) -> Result<ListedAddress, String> {
        ListedAddress::new(text.parse().map_err(|_| format!("expected one IP address, found {text:?}"))?)
    }
}

impl Allowed {
    pub fn readers(&self) -> Readers {
        self.readers.clone().map_or_else(Readers::anyone, |readers| readers.0)
    }

    pub fn addresses(&self) -> Vec<IpAddr> {
        self.addresses.iter().map(|listed| listed.0).chain(self.origin.get_ref().address).collect()
    }
}

impl HttpPolicy {
    /// `None` if the policy has no `[http]` section.
    pub fn of(policy: &Policy) -> Option<&HttpPolicy> {
        policy.http.as_ref()
    }

    /// Two entries for one method of an origin could give its responses two labels.
    pub(crate) fn check(&self, text: &str) -> Result<(), PolicyError> {
        let mut seen = std::collections::HashSet::new();
        for allowed in &self.allow {
            let origin = &allowed.origin.get_ref().name;
            if let Some(method) = allowed.methods.iter().find(|method| !seen.insert((origin, method.name()))) {
                let message = format!("{} is listed twice for {origin}", method.name());
                return Err(PolicyError::at(text, allowed.origin.span().start, message, "keep one"));
            }
        }
        Ok(())
    }

    /// For a call with all its redirects. The `seconds` that a plan asks for can only shorten it.
    pub fn timeout(&self, seconds: Option<f64>) -> Duration {
        let most = self.timeout_seconds.unwrap_or(Duration::from_secs(30));
        seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).map_or(most, |asked| asked.min(most))
    }

    pub(super) fn max_request_size(&self) -> usize {
        self.max_request_size.unwrap_or(16 << 20)
    }

    pub fn max_response_size(&self) -> usize {
        self.max_response_size.unwrap_or(16 << 20)
    }

    pub fn max_redirects(&self) -> usize {
        self.max_redirects.unwrap_or(10).into()
    }
}
