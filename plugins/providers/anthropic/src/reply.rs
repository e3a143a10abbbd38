//! Builds a message from its events.

use std::collections::BTreeMap;

use ringfence_sdk::chat::{Stop, ToolCall, Usage};
use ringfence_wire::json::{append, arguments, count, items, object, remove, text};
use ringfence_wire::{Extra, ParsedReply, Reader};
use serde_json::{Map, Value};

#[derive(Default)]
pub(crate) struct Events {
    model: Option<String>,
    blocks: BTreeMap<u64, Value>,
    usage: Map<String, Value>,
    /// The count at a message's start lacks its output.
    usage_is_final: bool,
    stop_reason: String,
    ended: bool,
}

impl Reader for Events {
    fn event(&mut self, event: Value) -> bool {
        let index = count(&event["index"]);
        match text(&event["type"]) {
            "message_start" => self.start(&event["message"]),
            "content_block_start" if event["content_block"].is_object() => {
                self.blocks.insert(index, event["content_block"].clone());
            }
            "content_block_delta" => self.extend(index, &event["delta"]),
            "message_delta" => self.end(&event["delta"], &event["usage"]),
            "message_stop" => self.ended = true,
            _ => {}
        }
        self.ended
    }

    fn whole(&mut self, message: Value) {
        self.start(&message);
        self.end(&message, &message["usage"]);
        self.ended = message["content"].is_array();
    }

    fn finish(self: Box<Self>) -> ParsedReply {
        let counts = Value::Object(self.usage);
        let searches = count(&counts["server_tool_use"]["web_search_requests"]);
        let mut said = ParsedReply {
            model: self.model,
            usage: usage(&counts).filter(|_| self.usage_is_final),
            fees: searches.saturating_mul(Extra::SEARCH_FEE),
            stop: self.ended.then_some(match self.stop_reason.as_str() {
                "max_tokens" | "model_context_window_exceeded" => Stop::Length,
                "refusal" => Stop::Refused,
                _ => Stop::Complete,
            }),
            ..ParsedReply::default()
        };
        let mut blocks: Vec<_> = self.blocks.into_values().collect();
        blocks.iter_mut().for_each(|block| take(block, &mut said));
        let is_thought = |block: &Value| text(&block["type"]).ends_with("thinking");
        // The API refuses a turn that ends in thought, as when the cap cut it short.
        while blocks.pop_if(|block| is_thought(block)).is_some() {}
        said.echo = blocks.iter().any(is_thought).then(|| blocks.into());
        said
    }
}

impl Events {
    fn start(&mut self, message: &Value) {
        self.model = message["model"].as_str().map(String::from);
        let blocks = items(&message["content"])
            .iter()
            .filter(|block| block.is_object());
        self.blocks.extend((0..).zip(blocks.cloned()));
        self.count(&message["usage"]);
    }

    fn extend(&mut self, index: u64, delta: &Value) {
        let Some(block) = self.blocks.get_mut(&index) else {
            return;
        };
        for key in ["text", "thinking", "signature", "partial_json"] {
            if let Some(more) = delta[key].as_str() {
                append(&mut block[key], more);
            }
        }
    }

    fn end(&mut self, delta: &Value, usage: &Value) {
        if let Some(reason) = delta["stop_reason"].as_str() {
            self.stop_reason = reason.into();
        }
        self.count(usage);
        self.usage_is_final |= usage["output_tokens"].is_u64() && !self.stop_reason.is_empty();
    }

    /// Counts are running totals, and one that is left out has not changed.
    fn count(&mut self, usage: &Value) {
        let given = usage.as_object().into_iter().flatten();
        let given = given.filter(|(_, value)| !value.is_null());
        self.usage
            .extend(given.map(|(key, value)| (key.clone(), value.clone())));
    }
}

fn take(block: &mut Value, said: &mut ParsedReply) {
    let streamed = remove(block, "partial_json").filter(|json| !text(json).is_empty());
    match text(&block["type"]) {
        "text" => said.text += text(&block["text"]),
        "tool_use" => {
            let arguments = arguments(streamed.as_ref().unwrap_or(&block["input"]));
            block["input"] = object(&arguments);
            said.calls.push(ToolCall {
                id: text(&block["id"]).into(),
                name: text(&block["name"]).into(),
                arguments,
            });
        }
        _ => {}
    }
}

/// What is cached is counted beside `input_tokens`, and a compaction beside all the totals.
fn usage(totals: &Value) -> Option<Usage> {
    totals["input_tokens"].as_u64()?;
    let iterations = items(&totals["iterations"]).iter();
    let parts = iterations
        .filter(|part| part["type"] == "compaction")
        .chain([totals]);
    let sum = |key: &str| {
        parts
            .clone()
            .map(|part| count(&part[key]))
            .fold(0, u64::saturating_add)
    };
    Some(Usage {
        input: sum("input_tokens"),
        cache_read: sum("cache_read_input_tokens"),
        cache_write: sum("cache_creation_input_tokens"),
        output: sum("output_tokens"),
    })
}
