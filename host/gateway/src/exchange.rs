//! Sends one request and feeds its reply, less the key, to the provider and to a listener.

use std::borrow::Cow;
use std::error::Error;
use std::time::{Duration, Instant, SystemTime};

use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, LOCATION, SET_COOKIE};
use ringfence_runtime::chat::{Reply, Usage};
use ringfence_runtime::provider::{Instance, Progress};

use crate::key::Scrubber;
use crate::redactor::StreamKeyRedactor;
use crate::retry::Advice;
use crate::transport::{Cancel, Sending, reactor};
use crate::{Amount, CallError, Class, Model, Trouble};

/// A streamed token comes in an envelope of a few hundred bytes.
const BYTES_PER_OUTPUT_TOKEN: u64 = 1024;
const SPARE_BYTES: u64 = 1 << 20;
const MOST_BYTES: u64 = 128 << 20;

/// A reply that only ever trickles is endless after this many stall timeouts.
const STALLS_PER_CALL: u32 = 12;

/// Characters of a server's error message that are passed on.
const MESSAGE_LENGTH: usize = 1000;

/// Gets a reply as it comes, and holds it until told that it is going somewhere.
pub(crate) trait Listener {
    /// Drops what is held.
    fn forget(&mut self) {}

    /// A reply begins.
    fn open(&mut self, _status: u16, _content_type: &str) {}

    /// More of the reply.
    fn hold(&mut self, _text: &str) {}

    /// Passes on what is held.
    fn release(&mut self) {}

    /// Passes on what is held, as the end of an answer.
    fn close(&mut self) {}

    /// Whether anything was passed on, after which the attempt cannot be repeated unseen.
    fn has_heard(&self) -> bool {
        false
    }

    /// Whether it has stopped waiting for the reply.
    fn has_left(&self) -> bool {
        false
    }
}

/// Nobody listens.
impl Listener for () {}

/// What is known of a reply, however it ended.
#[derive(Default)]
pub(crate) struct Received {
    pub(crate) status: Option<u16>,
    pub(crate) advice: Advice,
    pub(crate) body: String,
    pub(crate) model: Option<String>,
    pub(crate) usage: Option<Usage>,
    pub(crate) fees: u64,
    pub(crate) billed: Option<u64>,
}

/// One request's way out, and its reply's way back.
pub(crate) struct Exchange<'a> {
    model: &'a Model,
    instance: &'a mut Instance,
    cancel: &'a Cancel,
    listener: &'a mut dyn Listener,
    on_answer: &'a mut dyn FnMut(),
    redactor: StreamKeyRedactor<'a>,
    pub(crate) received: Received,
}

/// The outer error ends the call. The inner one may be worth another attempt.
pub(crate) type Tried<T> = Result<Result<T, Trouble>, CallError>;

impl<'a> Exchange<'a> {
    pub(crate) fn new(
        model: &'a Model,
        instance: &'a mut Instance,
        cancel: &'a Cancel,
        listener: &'a mut dyn Listener,
        on_answer: &'a mut dyn FnMut(),
    ) -> Self {
        Self {
            model,
            instance,
            cancel,
            listener,
            on_answer,
            redactor: StreamKeyRedactor::new(&model.own.scrubber),
            received: Received::default(),
        }
    }

    pub(crate) fn run(&mut self, sending: impl Sending, worst_case: Amount) -> Tried<Reply> {
        let scrubber = &self.model.own.scrubber;
        self.listener.forget();
        let tried = self.converse(sending, byte_limit(worst_case))?;
        // Pieces of the key may have come one to an event, and have only now been joined.
        Ok(match tried {
            Ok(mut reply) => {
                if scrub_reply(scrubber, &mut reply) {
                    self.received.body = "[withheld: its events spell out the key]".into();
                }
                Ok(reply)
            }
            Err(Trouble { class, message }) => {
                let message = scrubber.scrub_error(&message);
                let message: String = message.chars().take(MESSAGE_LENGTH).collect();
                Err(Trouble { class, message })
            }
        })
    }

    fn converse(&mut self, sending: impl Sending, byte_limit: u64) -> Tried<Reply> {
        let response = match self.patiently(sending)? {
            Ok(response) => response,
            Err(trouble) => return Ok(Err(trouble)),
        };
        self.received.status = Some(response.status().as_u16());
        if response.status().is_redirection() {
            return Ok(Err(redirected(&response)));
        }
        self.open(&response)?;
        let read = self.read(response, byte_limit)?;
        let rest = self.redactor.rest();
        self.pass_on(&rest);
        let reply = self.finish()?;
        Ok(match (read, reply) {
            // The status says more than the way in which an error's body ended.
            (Err(trouble), _) if self.succeeded() => Err(trouble),
            (_, reply) => reply,
        })
    }

    fn succeeded(&self) -> bool {
        matches!(self.received.status, Some(200..300))
    }

    fn patiently<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Tried<T> {
        let patience = self.model.own.config.stall_timeout;
        let origin = || self.model.own.transport.origin();
        Ok(match self.cancel.wait(patience, step)? {
            Some(Ok(done)) => Ok(done),
            Some(Err(error)) => {
                let class = match error.is_connect() {
                    true => Class::Unreachable,
                    false => Class::Broken,
                };
                let cause = root_cause(&error.without_url());
                Err(Trouble::new(class, format!("{}: {cause}", origin())))
            }
            None => {
                let message = format!("{} sent nothing for {patience:?}", origin());
                Err(Trouble::new(Class::Stalled, message))
            }
        })
    }

    fn open(&mut self, response: &Response) -> Result<(), CallError> {
        let scrubber = &self.model.own.scrubber;
        let headers: Vec<(String, String)> = (response.headers().iter())
            // What a provider is handed is recorded, and a cookie is a credential.
            .filter(|(name, _)| *name != SET_COOKIE)
            .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
            .map(|(name, value)| (scrubber.scrub(name).into(), scrubber.scrub(value).into()))
            .collect();
        let content_type = headers
            .iter()
            .find(|(name, _)| name == CONTENT_TYPE.as_str());
        let content_type = content_type.map_or("application/json", |(_, value)| value);
        let status = response.status().as_u16();
        self.received.advice = Advice::read(response.headers(), SystemTime::now());
        self.listener.open(status, content_type);
        let opened = self.instance.open(status, &headers);
        opened.map_err(|fault| self.model.blame(fault))
    }

    /// Goes by whole lines, so that no chunk's edge splits the key or a character.
    fn read(&mut self, mut response: Response, byte_limit: u64) -> Tried<()> {
        let stall_timeout = self.model.own.config.stall_timeout;
        let (started, time_limit) = (
            Instant::now(),
            stall_timeout.saturating_mul(STALLS_PER_CALL),
        );
        let (mut pending, mut bytes) = (Vec::new(), 0);
        let ending = loop {
            let chunk = match self.patiently(response.chunk())? {
                Ok(Some(chunk)) => chunk,
                other => break other.map(drop),
            };
            bytes += chunk.len() as u64;
            if bytes > byte_limit || started.elapsed() > time_limit {
                let message = format!("no end after {bytes} bytes and {:.0?}", started.elapsed());
                return Ok(Err(Trouble::new(Class::Endless, message)));
            }
            let line_end = chunk.iter().rposition(|byte| matches!(byte, b'\n' | b'\r'));
            let (lines, rest) = chunk.split_at(line_end.map_or(0, |at| at + 1));
            if !lines.is_empty() {
                pending.extend_from_slice(lines);
                match self.feed(&std::mem::take(&mut pending))? {
                    Progress::Waiting => {}
                    Progress::Answering => {
                        (self.on_answer)();
                        self.listener.release();
                    }
                    // The listener gets the end only once the call is settled.
                    Progress::Ended => {
                        reactor().spawn(keep_connection(response));
                        return Ok(Ok(()));
                    }
                }
            }
            pending.extend_from_slice(rest);
        };
        self.feed(&pending)?;
        Ok(ending)
    }

    fn feed(&mut self, bytes: &[u8]) -> Result<Progress, CallError> {
        let (scrubber, text) = (&self.model.own.scrubber, String::from_utf8_lossy(bytes));
        let text = match self.succeeded() {
            true => scrubber.scrub(&text),
            false => scrubber.scrub_error(&text),
        };
        let passed = self.redactor.pass(&text);
        self.pass_on(&passed);
        let progress = self.instance.read(&text);
        progress.map_err(|fault| self.model.blame(fault))
    }

    fn pass_on(&mut self, text: &str) {
        self.received.body += text;
        self.listener.hold(text);
    }

    fn finish(&mut self) -> Tried<Reply> {
        let outcome = self.instance.finish();
        let outcome = outcome.map_err(|fault| self.model.blame(fault))?;
        let (scrubber, received) = (&self.model.own.scrubber, &mut self.received);
        received.model = outcome.model.map(|name| scrubber.scrub(&name).into());
        (received.usage, received.fees) = (outcome.usage, outcome.fees);
        received.billed = outcome.billed;
        Ok(outcome.reply.map_err(|trouble| {
            let wait = trouble.wait_milliseconds.map(Duration::from_millis);
            received.advice.wait = received.advice.wait.or(wait);
            Trouble::new(trouble.class.into(), trouble.message)
        }))
    }
}

/// More than any honest reply takes. Some APIs repeat the request in several of their events.
fn byte_limit(worst_case: Amount) -> u64 {
    let output = worst_case
        .output_tokens
        .saturating_mul(BYTES_PER_OUTPUT_TOKEN);
    let parts = [
        worst_case.input_tokens.saturating_mul(4),
        output,
        SPARE_BYTES,
    ];
    parts
        .into_iter()
        .fold(0, u64::saturating_add)
        .min(MOST_BYTES)
}

/// A connection goes back to the pool only if its body is read to the end.
async fn keep_connection(mut response: Response) {
    let _ = tokio::time::timeout(Duration::from_secs(1), response.chunk()).await;
}

fn redirected(response: &Response) -> Trouble {
    let target = response.headers().get(LOCATION);
    let target = target.and_then(|value| value.to_str().ok());
    let target = target.and_then(|url| url.split(['?', '#']).next());
    let message = format!(
        "the server redirects to {}, and a key never follows a redirect",
        target.unwrap_or("another place")
    );
    Trouble::new(Class::Rejected, message)
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.last().unwrap_or(error).to_string()
}

/// Says whether it found the key.
fn scrub_reply(scrubber: &Scrubber, reply: &mut Reply) -> bool {
    let (turn, mut found) = (&mut reply.turn, false);
    let calls = turn.calls.iter_mut();
    let in_calls = calls.flat_map(|call| [&mut call.id, &mut call.name, &mut call.arguments]);
    for text in in_calls.chain([&mut turn.text]).chain(&mut turn.opaque) {
        if let Cow::Owned(scrubbed) = scrubber.scrub(text) {
            (*text, found) = (scrubbed, true);
        }
    }
    found
}
