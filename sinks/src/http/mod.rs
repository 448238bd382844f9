//! The `http` sink. One permit sends one request: a redirect goes back to the gate.

mod connect;
mod response;

use connect::{Barred, Connector};
use dyepack_policy::http::{HttpPolicy, Redirect, Request};
use dyepack_policy::{Forbidden, Permit, Target};
use response::Response;
use serde_json::Value as Json;
use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

/// The connections of one session. Nothing is started before the first request.
pub struct Http {
    policy: Arc<HttpPolicy>,
    connector: Connector,
}

/// What came of one request.
#[derive(Debug)]
pub enum Exchange {
    Response(Json),
    Redirect(Redirect),
    /// The request may have been sent.
    Failed(String),
    /// Nothing was sent: the origin's name leads to no address that it may have.
    Refused(Forbidden),
}

impl Http {
    pub fn new(policy: Arc<HttpPolicy>) -> Http {
        Http { policy, connector: Connector::default() }
    }

    pub fn policy(&self) -> &HttpPolicy {
        &self.policy
    }

    pub fn dispatch(&mut self, permit: Permit, deadline: Instant) -> Exchange {
        let (Target::Http(request), _) = permit.spend() else {
            return Exchange::Failed("the permit is not for http".into());
        };
        let error = match self.send(&request, deadline) {
            Ok(response) => {
                let redirect = response.location().and_then(|location| request.redirect(response.status, &location));
                return redirect.map_or_else(|| Exchange::Response(response.into_json(&request)), Exchange::Redirect);
            }
            Err(error) => error,
        };
        let causes = || std::iter::successors(Some(&*error as &(dyn Error + 'static)), |&error| error.source());
        if let Some(Barred(address)) = causes().find_map(|cause| cause.downcast_ref()) {
            return Exchange::Refused(request.refusal_at(*address));
        }
        let cause = causes().last().map(ToString::to_string).unwrap_or_default();
        Exchange::Failed(format!("{} {}: {cause}", request.method.name(), request.origin))
    }

    fn send(&mut self, request: &Request, deadline: Instant) -> Result<Response, connect::Failure> {
        let client = self.connector.client(request)?;
        let mut builder = client.request(request.method.name().parse()?, request.url.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value.as_bytes());
        }
        match &request.body {
            Some(body) => builder = builder.body(body.clone()),
            // Some servers turn away a POST of unstated length.
            None if request.method.takes_body() => builder = builder.header("content-length", "0"),
            None => {}
        }
        let limit = self.policy.max_response_size();
        self.connector.run(deadline, async move { Response::read(builder.send().await?, limit).await })
    }
}
