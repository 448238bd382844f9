//! Clients that connect only to addresses that were checked.

use dyepack_policy::http::{Request, may_connect};
use reqwest::Client;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use std::collections::HashMap;
use std::error::Error;
use std::fmt;
use std::net::IpAddr;
use std::sync::{Arc, mpsc};
use std::time::Instant;
use tokio::runtime::Runtime;

pub(super) type Failure = Box<dyn Error + Send + Sync>;

const TIMED_OUT: &str = "timed out (the call's `timeout`, or http.timeout_seconds in the policy)";

#[derive(Default)]
pub(super) struct Connector {
    runtime: Option<Runtime>,
    /// With the system's roots, which are slow to load.
    tls: Option<ClientConfig>,
    /// By origin and its listed addresses, so that no connection outlives the rule that it was opened under.
    clients: HashMap<(Arc<str>, Vec<IpAddr>), Client>,
}

impl Connector {
    pub fn client(&mut self, request: &Request) -> Result<Client, Failure> {
        let key = (request.origin.clone(), request.addresses.clone());
        if let Some(client) = self.clients.get(&key) {
            return Ok(client.clone());
        }
        let client = Client::builder()
            .tls_backend_preconfigured(self.tls(request.url.scheme() == "https")?)
            .dns_resolver(CheckedResolver { listed: request.addresses.clone() })
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .user_agent(concat!("dyepack/", env!("CARGO_PKG_VERSION")))
            .build()?;
        self.clients.insert(key, client.clone());
        Ok(client)
    }

    fn tls(&mut self, needed: bool) -> Result<ClientConfig, Failure> {
        if let Some(known) = &self.tls {
            return Ok(known.clone());
        }
        #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and builds far faster")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        if !needed {
            return Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth());
        }
        Ok(self.tls.insert(builder.with_platform_verifier()?.with_no_client_auth()).clone())
    }

    /// Runs `work` on a thread of its own, so that the caller's thread may be any, even another runtime's.
    pub fn run<T: Send + 'static>(
        &mut self,
        deadline: Instant,
        work: impl Future<Output = Result<T, Failure>> + Send + 'static,
    ) -> Result<T, Failure> {
        let time_left = deadline.checked_duration_since(Instant::now()).ok_or(TIMED_OUT)?;
        let runtime = match &mut self.runtime {
            Some(runtime) => runtime,
            none => none.insert(tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?),
        };
        let (sender, receiver) = mpsc::sync_channel(1);
        let task = runtime.spawn(async move { sender.send(work.await).is_ok() });
        let outcome = receiver.recv_timeout(time_left);
        task.abort();
        match outcome {
            Ok(outcome) => outcome,
            Err(mpsc::RecvTimeoutError::Timeout) => Err(TIMED_OUT.into()),
            Err(mpsc::RecvTimeoutError::Disconnected) => Err("the request broke off".into()),
        }
    }
}

impl Drop for Connector {
    fn drop(&mut self) {
        // A plain drop would wait for a look-up that hangs.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// The one look-up of a connection. The client gets no address but those that pass.
struct CheckedResolver {
    listed: Vec<IpAddr>,
}

impl Resolve for CheckedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let listed = self.listed.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let (allowed, barred): (Vec<_>, Vec<_>) = found.partition(|found| may_connect(found.ip(), &listed));
            match barred.iter().map(|barred| barred.ip()).min() {
                Some(address) if allowed.is_empty() => Err(Barred(address).into()),
                _ => Ok(Box::new(allowed.into_iter()) as Addrs),
            }
        })
    }
}

#[derive(Debug)]
pub(super) struct Barred(pub IpAddr);

impl fmt::Display for Barred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "may not connect to {}", self.0)
    }
}

impl Error for Barred {}
