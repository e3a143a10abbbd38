//! Reads a reply of any framing: a stream of events, one JSON value, an error or a page.

use ringfence_sdk::chat::Usage;
use ringfence_sdk::provider::{Class, Progress, Trouble};
use serde_json::Value;

use crate::errors::{self, Head};
use crate::json::items;
use crate::sse::Events;
use crate::{ParsedReply, Reader, trouble};

/// Events that say only that the call was taken.
const PREAMBLE: [&str; 6] = [
    "keepalive",
    "message_start",
    "ping",
    "response.created",
    "response.in_progress",
    "response.queued",
];

const NO_USAGE: Usage = Usage {
    input: 0,
    cache_read: 0,
    cache_write: 0,
    output: 0,
};

pub(crate) struct Reading {
    head: Head,
    reader: Box<dyn Reader>,
    /// The body up to its first event. If none comes, that is all of it.
    body: String,
    events: Events,
    is_streamed: bool,
    progress: Progress,
    trouble: Option<Trouble>,
    is_unbilled: bool,
}

impl Reading {
    pub(crate) fn new(head: Head, reader: Box<dyn Reader>) -> Self {
        Self {
            head,
            reader,
            body: String::new(),
            events: Events::default(),
            is_streamed: false,
            progress: Progress::Waiting,
            trouble: None,
            is_unbilled: false,
        }
    }

    /// No line of JSON starts with `data:`, so the body's own form says how to read it.
    /// Servers do not always stream when asked, nor label what they send.
    pub(crate) fn read(&mut self, mut text: &str) -> Progress {
        if !self.is_streamed {
            text = text.trim_start_matches('\u{feff}');
            self.body += text;
        }
        for data in self.events.read(text) {
            self.event(&data, Class::Malformed);
        }
        self.progress
    }

    fn event(&mut self, data: &str, if_garbled: Class) {
        let data = data.trim();
        if self.progress == Progress::Ended || data.is_empty() {
            return;
        }
        self.is_streamed = true;
        self.progress = if data == "[DONE]" {
            self.reader.done();
            Progress::Ended
        } else if let Ok(event) = serde_json::from_str::<Value>(data) {
            self.take_error(&event);
            let is_preamble = is_preamble(&event);
            match self.reader.event(event) || self.trouble.is_some() {
                true => Progress::Ended,
                false if is_preamble => self.progress,
                false => Progress::Answering,
            }
        } else {
            self.trouble = Some(trouble(if_garbled, "an event in the stream is not JSON"));
            Progress::Ended
        };
    }

    fn take_error(&mut self, value: &Value) {
        if let Some(error) = errors::find(value).or((self.head.status >= 400).then_some(value)) {
            self.trouble = Some(errors::sort(self.head, error));
            self.is_unbilled =
                self.progress == Progress::Waiting && errors::is_unbilled(self.head, error);
        }
    }

    /// What the API said, and why that is no answer, if it is none.
    pub(crate) fn finish(mut self) -> (ParsedReply, Option<Trouble>) {
        if let Some(data) = self.events.rest() {
            self.event(&data, Class::Broken);
        }
        let streamed = self.is_streamed;
        if !streamed {
            match serde_json::from_str::<Value>(&self.body) {
                Ok(whole) => {
                    self.take_error(&whole);
                    self.reader.whole(whole);
                }
                Err(_) => self.trouble = Some(errors::sort_foreign(self.head, &self.body)),
            }
        }
        let mut parsed = self.reader.finish();
        // Some proxies fill in zeros for what they do not know. No call is without input.
        let has_input = |usage: &Usage| (usage.input | usage.cache_read | usage.cache_write) > 0;
        let is_free = self.is_unbilled && parsed.text.is_empty() && parsed.calls.is_empty();
        parsed.usage = parsed
            .usage
            .filter(has_input)
            .or(is_free.then_some(NO_USAGE));
        let unfinished = parsed.stop.is_none().then(|| match streamed {
            true => trouble(Class::Broken, "the stream ended before the answer did"),
            false => errors::sort_foreign(self.head, &self.body),
        });
        let trouble = self.trouble.or(parsed.trouble.take()).or(unfinished);
        (parsed, trouble)
    }
}

fn is_preamble(event: &Value) -> bool {
    // Chat Completions starts with a chunk that names the role and holds nothing.
    let is_empty = |choice: &Value| {
        let is_blank =
            |(key, value): (&String, &Value)| key == "role" || value.is_null() || value == "";
        let delta = choice["delta"].as_object();
        choice["finish_reason"].is_null() && delta.is_some_and(|it| it.iter().all(is_blank))
    };
    match event["type"].as_str() {
        Some(kind) => PREAMBLE.contains(&kind),
        None => event["choices"].is_array() && items(&event["choices"]).iter().all(is_empty),
    }
}
