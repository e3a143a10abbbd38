//! Gathers a response's items.

use ringfence_sdk::chat::{Stop, ToolCall};
use ringfence_sdk::provider::Class;
use serde_json::Value;

use crate::json::{arguments, items, object, remove, text};
use crate::{Extra, ParsedReply, Reader, openai, trouble};

#[derive(Default)]
pub(super) struct Events {
    /// From `response.output_item.done`. The last event need not repeat them.
    items: Vec<Value>,
    model: Option<String>,
    /// The response, once it has ended.
    ended: Option<Value>,
}

impl Reader for Events {
    fn event(&mut self, mut event: Value) -> bool {
        self.note_model(&event["response"]);
        match text(&event["type"]).strip_prefix("response.") {
            Some("output_item.done") => self.items.extend(remove(&mut event, "item")),
            Some(status @ ("completed" | "incomplete" | "failed")) => {
                let status = status.into();
                let response = remove(&mut event, "response").filter(Value::is_object);
                self.ended.insert(response.unwrap_or_default())["status"] = status;
            }
            _ => {}
        }
        self.ended.is_some()
    }

    fn whole(&mut self, response: Value) {
        self.note_model(&response);
        let under_way = matches!(text(&response["status"]), "queued" | "in_progress");
        self.ended = (response["output"].is_array() && !under_way).then_some(response);
    }

    fn finish(self: Box<Self>) -> ParsedReply {
        let mut parsed = ParsedReply {
            model: self.model,
            ..ParsedReply::default()
        };
        let Some(response) = self.ended else {
            return parsed;
        };
        let mut output = self.items;
        if output.is_empty() {
            output = items(&response["output"]).to_vec();
        }
        parsed.stop = Some(match text(&response["incomplete_details"]["reason"]) {
            "content_filter" => Stop::Refused,
            _ if response["status"] == "incomplete" => Stop::Length,
            _ => Stop::Complete,
        });
        if matches!(text(&response["status"]), "failed" | "cancelled") {
            parsed.trouble = Some(trouble(Class::Overload, "the response failed"));
        }
        parsed.usage = openai::usage(&response["usage"], "input_tokens", "output_tokens");
        parsed.billed = openai::billed(&response["usage"]);
        output.iter().for_each(|item| take(item, &mut parsed));
        parsed.echo = echo(output);
        parsed
    }
}

impl Events {
    fn note_model(&mut self, response: &Value) {
        if let Some(model) = response["model"].as_str() {
            self.model = Some(model.into());
        }
    }
}

fn take(item: &Value, parsed: &mut ParsedReply) {
    match text(&item["type"]) {
        "message" => {
            for part in items(&item["content"]) {
                parsed
                    .text
                    .extend([text(&part["text"]), text(&part["refusal"])]);
                if part["type"] == "refusal" {
                    parsed.stop = Some(Stop::Refused);
                }
            }
        }
        "function_call" => parsed.calls.push(ToolCall {
            id: text(&item["call_id"]).into(),
            name: text(&item["name"]).into(),
            arguments: arguments(&item["arguments"]),
        }),
        "web_search_call" => parsed.fees += Extra::SEARCH_FEE,
        _ => {}
    }
}

/// The items to hand back, if they hold more than the turn's text and calls do.
fn echo(mut output: Vec<Value>) -> Option<Value> {
    output.retain_mut(|item| match text(&item["type"]) {
        // Without its content it would be looked up by id, and nothing is stored.
        "reasoning" => item["encrypted_content"].is_string(),
        "function_call" => {
            item["arguments"] = object(&arguments(&item["arguments"])).to_string().into();
            true
        }
        kind => kind == "message",
    });
    // The API refuses reasoning that nothing follows, as when the cap cut it short.
    while output.pop_if(|item| item["type"] == "reasoning").is_some() {}
    let holds_more = |item: &Value| item["type"] == "reasoning" || item["phase"].is_string();
    output.iter().any(holds_more).then(|| output.into())
}
