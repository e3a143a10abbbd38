//! Joins the chunks of a chat completion.

use ringfence_sdk::chat::{Stop, ToolCall};
use ringfence_sdk::provider::Class;
use serde_json::{Map, Value};

use crate::json::{append, arguments, count, items, text};
use crate::{ParsedReply, Reader, openai, trouble};

#[derive(Default)]
pub(super) struct Chunks {
    parsed: ParsedReply,
    calls: Vec<Fragments>,
    reasoning: String,
    details: Vec<Value>,
    has_choice: bool,
    refused: bool,
    /// Some servers count as they go, and only the count after the answer's end is the bill.
    usage: Value,
    usage_is_final: bool,
}

#[derive(Default)]
struct Fragments {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: Value,
}

impl Reader for Chunks {
    fn event(&mut self, chunk: Value) -> bool {
        self.take(&chunk, "delta");
        false
    }

    fn done(&mut self) {
        if self.has_choice {
            self.parsed.stop.get_or_insert(Stop::Complete);
        }
        self.usage_is_final = true;
    }

    fn whole(&mut self, reply: Value) {
        self.take(&reply, "message");
        self.done();
    }

    fn finish(self: Box<Self>) -> ParsedReply {
        let mut echo = Map::new();
        if !self.details.is_empty() {
            echo.insert("reasoning_details".into(), self.details.into());
        } else if !self.reasoning.is_empty() {
            echo.insert("reasoning_content".into(), self.reasoning.into());
        }
        let calls = self.calls.into_iter().map(|call| ToolCall {
            id: call.id,
            name: call.name,
            arguments: arguments(&call.arguments),
        });
        let usage = openai::usage(&self.usage, "prompt_tokens", "completion_tokens");
        let refused = self.refused.then_some(Stop::Refused);
        ParsedReply {
            calls: calls.collect(),
            echo: (!echo.is_empty()).then(|| echo.into()),
            stop: self.parsed.stop.map(|stop| refused.unwrap_or(stop)),
            usage: usage.filter(|_| self.usage_is_final),
            billed: openai::billed(&self.usage),
            ..self.parsed
        }
    }
}

impl Chunks {
    fn take(&mut self, chunk: &Value, part: &str) {
        if let Some(model) = chunk["model"].as_str().filter(|name| !name.is_empty()) {
            self.parsed.model = Some(model.into());
        }
        let choices = items(&chunk["choices"]);
        for choice in choices.iter().filter(|choice| count(&choice["index"]) == 0) {
            self.has_choice |= choice[part].is_object();
            self.add(&choice[part]);
            self.stop(text(&choice["finish_reason"]));
        }
        if chunk["usage"].is_object() {
            self.usage = chunk["usage"].clone();
            self.usage_is_final = self.parsed.stop.is_some() || choices.is_empty();
        }
    }

    fn stop(&mut self, reason: &str) {
        if reason == "error" {
            self.parsed.trouble = Some(trouble(Class::Overload, "the model failed part way"));
        }
        self.parsed.stop = match reason {
            "" => self.parsed.stop,
            "length" => Some(Stop::Length),
            "content_filter" => Some(Stop::Refused),
            _ => Some(Stop::Complete),
        };
    }

    fn add(&mut self, delta: &Value) {
        let parts = items(&delta["content"]).iter().map(|part| &part["text"]);
        let texts = parts.chain([&delta["content"], &delta["refusal"]]);
        self.parsed.text.extend(texts.map(text));
        self.refused |= !text(&delta["refusal"]).is_empty();
        self.reasoning += text(&delta["reasoning_content"]);
        for detail in items(&delta["reasoning_details"]) {
            self.add_detail(detail);
        }
        for fragment in items(&delta["tool_calls"]) {
            self.add_call(fragment);
        }
    }

    /// Text and summaries come in pieces, and are signed as a whole.
    fn add_detail(&mut self, detail: &Value) {
        let continues = |last: &&mut Value| {
            let joins = matches!(text(&last["type"]), "reasoning.text" | "reasoning.summary");
            joins && last["type"] == detail["type"] && last["index"] == detail["index"]
        };
        let Some(last) = self.details.last_mut().filter(continues) else {
            return self.details.push(detail.clone());
        };
        for key in ["text", "summary", "signature"] {
            if let Some(more) = detail[key].as_str() {
                append(&mut last[key], more);
            }
        }
    }

    /// Fragments join by `index`. Some servers leave that out or repeat it, so a new id starts a call too.
    fn add_call(&mut self, fragment: &Value) {
        let (index, id) = (fragment["index"].as_u64(), text(&fragment["id"]));
        let function = &fragment["function"];
        let name = text(&function["name"]);
        let starts_unnumbered = index.is_none() && id.is_empty() && !name.is_empty();
        let same = |call: &Fragments| call.index == index && (id.is_empty() || call.id == id);
        let known = self
            .calls
            .iter()
            .rposition(same)
            .filter(|_| !starts_unnumbered);
        let at = known.unwrap_or_else(|| {
            self.calls.push(Fragments {
                index,
                id: id.into(),
                ..Fragments::default()
            });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        if call.name != name {
            call.name += name;
        }
        match &function["arguments"] {
            Value::Null => {}
            Value::String(more) => append(&mut call.arguments, more),
            whole => call.arguments = whole.clone(),
        }
    }
}
