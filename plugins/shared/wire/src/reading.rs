//! Reads a reply of any framing: a stream of events, one JSON value, an error or a page.

use ringfence_sdk::provider::{Class, Progress, Trouble};
use serde_json::Value;

use crate::errors::{self, Head};
use crate::sse::Events;
use crate::{ParsedReply, Reader, trouble};

pub(crate) struct Reading {
    head: Head,
    reader: Box<dyn Reader>,
    /// The body up to its first event. If none comes, that is all of it.
    body: String,
    events: Events,
    progress: Progress,
    trouble: Option<Trouble>,
}

impl Reading {
    pub(crate) fn new(head: Head, reader: Box<dyn Reader>) -> Self {
        Self {
            head,
            reader,
            body: String::new(),
            events: Events::default(),
            progress: Progress::Waiting,
            trouble: None,
        }
    }

    /// No line of JSON starts with `data:`, so the body's own form says how to read it.
    /// Servers do not always stream when asked, nor label what they send.
    pub(crate) fn read(&mut self, mut text: &str) -> Progress {
        if self.progress == Progress::Waiting {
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
        let ended = if data == "[DONE]" {
            self.reader.done();
            true
        } else if let Ok(event) = serde_json::from_str::<Value>(data) {
            self.trouble = self.error_in(&event);
            self.reader.event(event) || self.trouble.is_some()
        } else {
            self.trouble = Some(trouble(if_garbled, "an event in the stream is not JSON"));
            true
        };
        self.progress = if ended {
            Progress::Ended
        } else {
            Progress::Answering
        };
    }

    fn error_in(&self, value: &Value) -> Option<Trouble> {
        let error = errors::find(value).or((self.head.status >= 400).then_some(value))?;
        Some(errors::sort(self.head, error))
    }

    /// What the API said, and why that is no answer, if it is none.
    pub(crate) fn finish(mut self) -> (ParsedReply, Option<Trouble>) {
        if let Some(data) = self.events.rest() {
            self.event(&data, Class::Broken);
        }
        let streamed = self.progress != Progress::Waiting;
        if !streamed {
            match serde_json::from_str::<Value>(&self.body) {
                Ok(whole) => {
                    self.trouble = self.error_in(&whole);
                    self.reader.whole(whole);
                }
                Err(_) => self.trouble = Some(errors::sort_foreign(self.head, &self.body)),
            }
        }
        let mut parsed = self.reader.finish();
        let unfinished = parsed.stop.is_none().then(|| match streamed {
            true => trouble(Class::Broken, "the stream ended before the answer did"),
            false => errors::sort_foreign(self.head, &self.body),
        });
        let trouble = self.trouble.or(parsed.trouble.take()).or(unfinished);
        (parsed, trouble)
    }
}
