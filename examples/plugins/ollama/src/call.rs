//! One call. Its reply is a JSON object on each line, and the last says `"done": true`.

use ringfence_sdk::chat::{Reply, Stop, ToolCall, Turn, Usage};
use ringfence_sdk::provider::{Call, Class, Header, Outcome, Progress, Request};
use serde_json::Value;

#[derive(Default)]
pub(crate) struct Chat {
    body: Value,
    status: u16,
    text: String,
    calls: Vec<ToolCall>,
    last: Value,
    is_malformed: bool,
}

impl Chat {
    pub(crate) fn new(body: Value) -> Self {
        Self {
            body,
            ..Self::default()
        }
    }

    fn take_in(&mut self, piece: Value) {
        let message = &piece["message"];
        self.text += message["content"].as_str().unwrap_or_default();
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            self.calls.push(ToolCall {
                id: format!("call-{}", self.calls.len()),
                name: call["function"]["name"].as_str().unwrap_or_default().into(),
                arguments: call["function"]["arguments"].to_string(),
            });
        }
        self.last = piece;
    }

    fn reply(&self) -> Reply {
        let usage = self.last["eval_count"].as_u64().map(|output| Usage {
            input: self.last["prompt_eval_count"].as_u64().unwrap_or(0),
            cache_read: 0,
            cache_write: 0,
            output,
        });
        let stop = match self.last["done_reason"].as_str() {
            Some("length") => Stop::Length,
            _ => Stop::Complete,
        };
        let turn = Turn {
            text: self.text.clone(),
            calls: self.calls.clone(),
            opaque: None,
        };
        Reply { turn, stop, usage }
    }
}

impl Call for Chat {
    fn write(&mut self, cap: u32) -> Request {
        self.body["options"]["num_predict"] = cap.into();
        Request {
            path: "/api/chat".into(),
            headers: Vec::new(),
            body: self.body.to_string(),
        }
    }

    fn open(&mut self, status: u16, _: &[Header]) {
        *self = Self {
            status,
            ..Self::new(self.body.take())
        };
    }

    fn read(&mut self, text: &str) -> Progress {
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            match serde_json::from_str(line) {
                Ok(piece) => self.take_in(piece),
                Err(_) => self.is_malformed = true,
            }
        }
        if self.last["done"] == true || self.last["error"].is_string() {
            Progress::Ended
        } else if self.text.is_empty() && self.calls.is_empty() {
            Progress::Waiting
        } else {
            Progress::Answering
        }
    }

    fn finish(&mut self) -> Outcome {
        let error = self.last["error"].as_str();
        let class = match self.status {
            200 if self.is_malformed => Class::Malformed,
            200 if self.last["done"] == true => {
                return Outcome::answered(
                    self.reply(),
                    self.last["model"].as_str().map(Into::into),
                );
            }
            200 => Class::Broken,
            401 | 403 => Class::BadKey,
            429 => Class::RateLimit,
            500.. => Class::Overload,
            _ => Class::Rejected,
        };
        Outcome::failed(class, error.unwrap_or("the server gave no whole answer"))
    }
}
