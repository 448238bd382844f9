//! Reads a response within its limit, and gives it the shape that plans see.

use super::connect::Failure;
use dyepack_policy::http::Request;
use encoding_rs::{Encoding, UTF_8};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use serde_json::{Map, Value as Json, json};
use std::borrow::Cow;

pub(super) struct Response {
    pub status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Response {
    pub async fn read(mut incoming: reqwest::Response, limit: usize) -> Result<Response, Failure> {
        let too_large = || format!("the response is more than {limit} bytes (http.max_response_size in the policy)");
        if incoming.content_length().is_some_and(|length| length > limit as u64) {
            return Err(too_large().into());
        }
        let mut body = Vec::new();
        while let Some(chunk) = incoming.chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(too_large().into());
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Response { status: incoming.status().as_u16(), headers: std::mem::take(incoming.headers_mut()), body })
    }

    pub fn location(&self) -> Option<Cow<'_, str>> {
        self.headers.get(LOCATION).map(text)
    }

    pub fn into_json(self, request: &Request) -> Json {
        let joined = |name| self.headers.get_all(name).iter().map(text).collect::<Vec<_>>().join(", ");
        let headers: Map<String, Json> =
            self.headers.keys().map(|name| (name.to_string(), joined(name).into())).collect();
        let (body, ..) = self.encoding().unwrap_or(UTF_8).decode(&self.body);
        json!({"status": self.status, "text": body, "headers": headers, "url": request.url.as_str()})
    }

    fn encoding(&self) -> Option<&'static Encoding> {
        let content_type = text(self.headers.get(CONTENT_TYPE)?).to_ascii_lowercase();
        let charset = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="))?;
        Encoding::for_label(charset.trim_matches('"').as_bytes())
    }
}

fn text(value: &HeaderValue) -> Cow<'_, str> {
    String::from_utf8_lossy(value.as_bytes())
}
