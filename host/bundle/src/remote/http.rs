//! Blocking HTTP with limits, in which a login never follows a redirect to another origin.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, Response, StatusCode};
use ringfence_trace::OkOrTrace;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use url::Url;

use super::RemoteError;
use crate::location::may_follow;

/// How long a server may say nothing.
const SILENCE: Duration = Duration::from_secs(15);
/// The slowest transfer that is waited for, after [`SILENCE`].
const BYTES_PER_SECOND: u32 = 16 << 10;
const POLL: Duration = Duration::from_millis(50);
const REDIRECTS: usize = 5;
/// Bytes of the largest reply that is not a bundle.
pub(super) const SMALL_BYTES: u64 = 1 << 20;

type Result<T> = std::result::Result<T, RemoteError>;

pub(super) struct Http<'a> {
    runtime: Runtime,
    interrupted: &'a AtomicBool,
}

pub(super) struct Request {
    method: Method,
    pub(super) url: Url,
    header: Option<(HeaderName, &'static str)>,
    body: Bytes,
}

impl Request {
    pub(super) fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            header: None,
            body: Bytes::new(),
        }
    }

    pub(super) fn header(self, name: HeaderName, value: &'static str) -> Self {
        let header = Some((name, value));
        Self { header, ..self }
    }

    pub(super) fn body(self, body: impl Into<Bytes>) -> Self {
        let body = body.into();
        Self { body, ..self }
    }
}

impl<'a> Http<'a> {
    pub(super) fn new(interrupted: &'a AtomicBool) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build();
        Self {
            runtime: runtime.expect("a runtime without threads can start"),
            interrupted,
        }
    }

    /// Follows the redirects of a GET. Only the request's own origin gets the `login`.
    pub(super) fn send(&self, request: &Request, login: Option<&HeaderValue>) -> Result<Response> {
        let mut url = request.url.clone();
        for _ in 0..=REDIRECTS {
            let login = login.filter(|_| url.origin() == request.url.origin());
            let reply = self.send_once(request, &url, login)?;
            if !reply.status().is_redirection() || request.method != Method::GET {
                return Ok(reply);
            }
            url = location(&reply)?;
        }
        Err(misbehaved(&request.url, "redirects without end"))
    }

    fn send_once(
        &self,
        request: &Request,
        url: &Url,
        login: Option<&HeaderValue>,
    ) -> Result<Response> {
        let client = ringfence_http::client(url).map_err(|error| unreachable(url, error))?;
        let mut builder = client.request(request.method.clone(), url.clone());
        if let Some((name, value)) = &request.header {
            builder = builder.header(name, *value);
        }
        if let Some(login) = login {
            builder = builder.header(AUTHORIZATION, login);
        }
        if request.method != Method::GET {
            builder =
                (builder.header(CONTENT_LENGTH, request.body.len())).body(request.body.clone());
        }
        let deadline = Instant::now() + time_for(request.body.len());
        self.wait(url, deadline, async { builder.send().await })
    }

    /// The body of a reply that says it went well.
    pub(super) fn body(&self, reply: Response, limit: u64) -> Result<Vec<u8>> {
        let (url, status) = (reply.url().clone(), reply.status());
        if status.is_success() {
            return self.read(reply, limit);
        }
        let said = self.read(reply, SMALL_BYTES).unwrap_or_default();
        let reasons = registry_reasons(&said);
        Err(match status {
            StatusCode::NOT_FOUND => RemoteError::NotFound(origin(&url), reasons),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                RemoteError::Denied(origin(&url), format!("{status}{reasons}"))
            }
            _ if reasons.is_empty() => {
                let said = String::from_utf8_lossy(&said);
                misbehaved(&url, format!("answered {status} {:.300}", said.trim()))
            }
            _ => misbehaved(&url, format!("answered {status}{reasons}")),
        })
    }

    /// What a registry says in a refusal, as [`registry_reasons`] gives it.
    pub(super) fn reasons(&self, reply: Response) -> String {
        registry_reasons(&self.read(reply, SMALL_BYTES).unwrap_or_default())
    }

    fn read(&self, mut reply: Response, limit: u64) -> Result<Vec<u8>> {
        let (url, started) = (reply.url().clone(), Instant::now());
        let (mut body, announced) = (Vec::new(), reply.content_length().unwrap_or(0));
        while announced.max(body.len() as u64) <= limit {
            let deadline = (started + time_for(body.len())).min(Instant::now() + SILENCE);
            match self.wait(&url, deadline, reply.chunk())? {
                Some(chunk) => body.extend_from_slice(&chunk),
                None => return Ok(body),
            }
        }
        Err(misbehaved(
            &url,
            format!("sends more than the {limit} bytes that it may"),
        ))
    }

    fn wait<T>(
        &self,
        url: &Url,
        deadline: Instant,
        work: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T> {
        let mut work = std::pin::pin!(work);
        self.runtime.block_on(async {
            while Instant::now() < deadline {
                if self.interrupted.load(Ordering::Relaxed) {
                    return Err(RemoteError::Interrupted);
                }
                if let Ok(done) = tokio::time::timeout(POLL, &mut work).await {
                    return done.map_err(|error| unreachable(url, error));
                }
            }
            let silence = io::Error::from(io::ErrorKind::TimedOut);
            Err(RemoteError::Unreachable(origin(url), silence.into()))
        })
    }
}

/// The messages of a registry's error reply in brackets, to follow other text. Empty for any other body.
fn registry_reasons(body: &[u8]) -> String {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let errors = reply["errors"].as_array().into_iter().flatten();
    let messages = errors.filter_map(|it| it["message"].as_str().or(it["code"].as_str()));
    match Vec::from_iter(messages).join("; ") {
        none if none.is_empty() => none,
        messages => format!(" ({messages:.300})"),
    }
}

fn time_for(bytes: usize) -> Duration {
    SILENCE + Duration::from_secs(bytes as u64) / BYTES_PER_SECOND
}

/// Where the reply's `Location` leads.
pub(super) fn location(reply: &Response) -> Result<Url> {
    let header = reply.headers().get(LOCATION);
    onward(reply.url(), header.and_then(|it| it.to_str().ok()))
}

/// A URL that the server at `from` names.
pub(super) fn onward(from: &Url, named: Option<&str>) -> Result<Url> {
    match named.and_then(|named| from.join(named).ok_or_trace()) {
        Some(to) if may_follow(from, &to) => Ok(to),
        _ => Err(misbehaved(from, "leads to no HTTPS address")),
    }
}

/// The rest of a URL may be a signed link.
pub(super) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub(super) fn misbehaved(url: &Url, how: impl Into<String>) -> RemoteError {
    RemoteError::Misbehaved(origin(url), how.into())
}

fn unreachable(url: &Url, error: reqwest::Error) -> RemoteError {
    RemoteError::Unreachable(origin(url), error.without_url().into())
}
