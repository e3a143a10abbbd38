//! Replies of a scripted model on the chat API.

use serde_json::{Value, json};

use super::server::Reply;

/// A reply from `model` that calls one tool, and bills 1,000 tokens in and 100 out.
pub(crate) fn calls(model: &str, tool: &str, arguments: Value) -> Reply {
    let call = json!({"index": 0, "id": "c", "type": "function", "function": {"name": tool, "arguments": arguments.to_string()}});
    let choice =
        json!({"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"});
    let chunk = json!({"model": model, "choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}});
    Reply::events([chunk.to_string(), "[DONE]".into()])
}

/// The table of a model at this server, for which each of those replies costs $0.002.
pub(crate) fn model_table(name: &str, model: &str, url: &str) -> String {
    let price = "price = { input = 1.0, output = 10.0 }\nmax-output-tokens = 500\nmax-wait = '0s'";
    format!(
        "[models.{name}]\nprovider = 'openai-chat'\nmodel = '{model}'\nbase-url = '{url}/v1'\n{price}\n"
    )
}
