//! Gathers a candidate's parts. Each chunk of a stream is a whole reply with the next of them.

use ringfence_sdk::chat::{Stop, ToolCall, Usage};
use ringfence_sdk::provider::Class;
use ringfence_wire::json::{arguments, count, items, text};
use ringfence_wire::{ParsedReply, Reader, trouble};
use serde_json::Value;

#[derive(Default)]
pub(crate) struct Chunks {
    parsed: ParsedReply,
    parts: Vec<Value>,
}

impl Reader for Chunks {
    fn event(&mut self, chunk: Value) -> bool {
        if let Some(model) = chunk["modelVersion"].as_str() {
            self.parsed.model = Some(model.into());
        }
        if chunk["promptFeedback"]["blockReason"].is_string() {
            self.parsed.stop = Some(Stop::Refused);
        }
        let candidates = items(&chunk["candidates"]).iter();
        for candidate in candidates.filter(|candidate| count(&candidate["index"]) == 0) {
            items(&candidate["content"]["parts"])
                .iter()
                .for_each(|part| self.add(part));
            self.stop(text(&candidate["finishReason"]));
        }
        // Counts that come before the end lack the rest of the output.
        if self.parsed.stop.is_some() {
            self.parsed.usage = usage(&chunk["usageMetadata"]).or(self.parsed.usage);
        }
        false
    }

    fn whole(&mut self, reply: Value) {
        self.event(reply);
    }

    fn finish(mut self: Box<Self>) -> ParsedReply {
        let is_signed = |part: &Value| part["thoughtSignature"].is_string();
        self.parts
            .retain(|part| is_signed(part) || part["text"] != "" && part["thought"] != true);
        let worth_echoing = self.parts.iter().any(is_signed) || !self.parsed.calls.is_empty();
        ParsedReply {
            echo: worth_echoing.then_some(Value::Array(self.parts)),
            ..self.parsed
        }
    }
}

impl Chunks {
    fn add(&mut self, part: &Value) {
        if part["thought"] != true {
            self.parsed.text += text(&part["text"]);
        }
        if let Some(call) = part.get("functionCall") {
            self.parsed.calls.push(ToolCall {
                id: text(&call["id"]).into(),
                name: text(&call["name"]).into(),
                arguments: arguments(&call["args"]),
            });
        }
        self.parts.push(part.clone());
    }

    fn stop(&mut self, reason: &str) {
        let failure = match reason {
            "MISSING_THOUGHT_SIGNATURE" => Some(Class::Rejected),
            "MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" | "UNEXPECTED_TOOL_CALL" | "OTHER" => {
                Some(Class::Malformed)
            }
            _ => None,
        };
        if let Some(class) = failure {
            self.parsed.trouble = Some(trouble(class, format!("the model stopped with {reason}")));
        }
        self.parsed.stop = match reason {
            "" | "FINISH_REASON_UNSPECIFIED" => self.parsed.stop,
            "STOP" => Some(Stop::Complete),
            "MAX_TOKENS" | "CONTINUATION" | "TOO_MANY_TOOL_CALLS" => Some(Stop::Length),
            _ => Some(Stop::Refused),
        };
    }
}

/// The prompt's count includes what was cached; the candidates' does not include thoughts.
fn usage(counts: &Value) -> Option<Usage> {
    let prompt = counts["promptTokenCount"].as_u64()?;
    let of = |key: &str| count(&counts[key]);
    let cache_read = of("cachedContentTokenCount").min(prompt);
    Some(Usage {
        input: (prompt - cache_read).saturating_add(of("toolUsePromptTokenCount")),
        cache_read,
        cache_write: 0,
        output: of("candidatesTokenCount").saturating_add(of("thoughtsTokenCount")),
    })
}
