//! HTTP to one base URL, and waiting that can be cancelled.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use reqwest::{Client, StatusCode};
use ringfence_runtime::Fault;
use ringfence_runtime::provider::Request;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinSet;
use url::Url;

use crate::{CallError, Waits};

/// How long any wait goes without looking whether it is cancelled.
pub(crate) const POLL: Duration = Duration::from_millis(25);

/// How long a server may take to list its models.
const LIST_TIMEOUT: Duration = Duration::from_secs(10);

/// These decide where a request goes and where it ends, which is not for a component to say.
const HOST_HEADERS: [&str; 4] = ["host", "content-length", "transfer-encoding", "connection"];

/// Drives all sockets. Components and the ledger are called from other threads, never from its own.
pub(crate) fn reactor() -> &'static Handle {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let mut builder = Builder::new_multi_thread();
        let builder = builder.worker_threads(1).thread_name("gateway");
        builder.enable_all().build().expect("a thread can start")
    });
    RUNTIME.handle()
}

/// All the reasons to stop waiting.
#[derive(Clone)]
pub(crate) struct Cancel {
    interrupted: Arc<AtomicBool>,
    /// Set when the endpoint that the call came through is closed.
    pub(crate) closed: Arc<AtomicBool>,
    pub(crate) deadline: Option<Instant>,
    /// Puts the deadline off by what it counts beyond this.
    pub(crate) waits: Option<(Arc<Waits>, Duration)>,
}

impl Cancel {
    pub(crate) fn on(interrupted: Arc<AtomicBool>) -> Self {
        Self {
            interrupted,
            closed: Arc::default(),
            deadline: None,
            waits: None,
        }
    }

    pub(crate) fn check(&self) -> Result<(), CallError> {
        if self.interrupted.load(SeqCst) || self.closed.load(SeqCst) {
            Err(CallError::Interrupted)
        } else if self.has_time_for(Duration::ZERO) {
            Ok(())
        } else {
            Err(CallError::OutOfTime)
        }
    }

    pub(crate) fn has_time_for(&self, wait: Duration) -> bool {
        (self.deadline).is_none_or(|end| Instant::now() + wait < end + self.waited())
    }

    pub(crate) fn waited(&self) -> Duration {
        let since_start = |(waits, before): &(Arc<Waits>, _)| waits.total().saturating_sub(*before);
        self.waits.as_ref().map_or(Duration::ZERO, since_start)
    }

    /// Blocks until `work` is done, or gives none once `patience` has run out.
    pub(crate) fn wait<F: Future>(
        &self,
        patience: Duration,
        work: F,
    ) -> Result<Option<F::Output>, CallError> {
        let (started, mut work) = (Instant::now(), std::pin::pin!(work));
        reactor().block_on(async {
            while started.elapsed() < patience {
                self.check()?;
                if let Ok(done) = tokio::time::timeout(POLL, &mut work).await {
                    return Ok(Some(done));
                }
            }
            Ok(None)
        })
    }
}

/// Sends requests below one base URL, and nowhere else.
#[derive(Clone)]
pub(crate) struct Transport {
    client: Client,
    base: Url,
    key_header: Option<(HeaderName, HeaderValue)>,
}

impl Transport {
    pub(crate) fn new(
        base: Url,
        key_header: Option<(HeaderName, HeaderValue)>,
    ) -> reqwest::Result<Self> {
        Ok(Self {
            client: ringfence_http::client(&base)?,
            base,
            key_header,
        })
    }

    /// Scheme, host and port: the part of the URL that never holds a credential.
    pub(crate) fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    pub(crate) fn base_path(&self) -> &str {
        self.base.path().trim_end_matches('/')
    }

    /// Addresses a component's request and adds the key.
    pub(crate) fn address(&self, request: &Request) -> Result<reqwest::Request, Fault> {
        let mut post = self.client.post(self.url(&request.path)?);
        for (name, value) in &request.headers {
            if HOST_HEADERS.contains(&name.to_ascii_lowercase().as_str()) {
                return Err(Fault::Denied(format!("header `{name}`")));
            }
            post = post.header(name, value);
        }
        let mut post = post
            .body(request.body.clone())
            .build()
            .map_err(|_| Fault::Denied("characters that no header may hold".into()))?;
        let headers = post.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.extend(self.key_header.clone());
        Ok(post)
    }

    fn url(&self, path: &str) -> Result<Url, Fault> {
        let (route, query) = path.split_once('?').unwrap_or((path, ""));
        let mut url = self.base.clone();
        url.set_path(&format!("{}{route}", self.base_path()));
        url.query_pairs_mut()
            .extend_pairs(url::form_urlencoded::parse(query.as_bytes()));
        if url.query() == Some("") {
            url.set_query(None);
        }
        match url.path().strip_prefix(self.base_path()) {
            Some(below) if below.starts_with('/') => Ok(url),
            _ => Err(Fault::Denied(format!("path `{path}`"))),
        }
    }

    /// Whether the server is in working order, going by a request for its list of models.
    pub(crate) fn answers(&self) -> bool {
        // Anthropic's and Google's base URLs lack the version that others end in.
        let path = if self.base_path().contains("/v1") {
            "/models"
        } else {
            "/v1/models"
        };
        let url = self.url(path).expect("it is below the base");
        let get = self.client.get(url).timeout(LIST_TIMEOUT);
        let get = get.headers(self.key_header.clone().into_iter().collect());
        match reactor()
            .block_on(async { get.send().await })
            .map(|it| it.status())
        {
            // A server that knows only POST is at work all the same.
            Ok(StatusCode::NOT_IMPLEMENTED) => true,
            Ok(status) => !status.is_server_error() && status != StatusCode::TOO_MANY_REQUESTS,
            Err(_) => false,
        }
    }

    /// Starts at once, and goes on for as long as the future lives.
    pub(crate) fn send(&self, request: reqwest::Request) -> impl Sending + use<> {
        let (mut task, client) = (JoinSet::new(), self.client.clone());
        task.spawn_on(async move { client.execute(request).await }, reactor());
        async move {
            let sent = task.join_next().await.expect("it holds a task");
            sent.expect("only dropping it cancels it")
        }
    }
}

/// A request that is under way, until its reply begins.
pub(crate) trait Sending: Future<Output = reqwest::Result<reqwest::Response>> {}

impl<F: Future<Output = reqwest::Result<reqwest::Response>>> Sending for F {}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(base: &str, path: &str) -> Option<String> {
        let transport = Transport::new(base.parse().unwrap(), None).unwrap();
        transport.url(path).ok().map(String::from)
    }

    #[test]
    fn a_path_goes_below_the_base_and_keeps_both_queries() {
        assert_eq!(
            url("http://localhost/v1/", "/chat").unwrap(),
            "http://localhost/v1/chat"
        );
        assert_eq!(
            url("http://localhost/v1?version=2", "/chat?alt=sse").unwrap(),
            "http://localhost/v1/chat?version=2&alt=sse"
        );
    }

    #[test]
    fn a_path_cannot_leave_the_base() {
        for path in ["/../admin", "/%2e%2e/admin", "x/chat", "@localhost:1/"] {
            assert_eq!(url("http://localhost/v1", path), None, "{path}");
        }
        assert_eq!(
            url("http://localhost", "//localhost:1/x").unwrap(),
            "http://localhost//localhost:1/x"
        );
    }
}
