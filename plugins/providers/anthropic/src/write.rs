//! Writes a conversation as messages.

use ringfence_sdk::chat::{Conversation, Message, Tool, Turn};
use ringfence_sdk::provider::Model;
use ringfence_wire::json::{object, text};
use ringfence_wire::{alternate, echo};
use serde_json::{Value, json};

use crate::thinking;

pub(crate) fn body(conversation: &Conversation, model: &Model) -> Value {
    let mut body = json!({ "stream": true });
    if let Some(mut system) = text_block(&conversation.system) {
        cache_up_to(&mut system);
        body["system"] = json!([system]);
    }
    if !conversation.tools.is_empty() {
        body["tools"] = conversation.tools.iter().map(tool).collect();
    }
    if let Some(thinking) = thinking::of_own_call(model) {
        body["thinking"] = thinking;
    }
    let messages = conversation.messages.iter();
    let mut turns = alternate(messages.map(|message| blocks(message, model)));
    // The last marks what the next call will read; the one before finds what the last call wrote.
    let from_user = turns.iter_mut().filter(|(role, _)| *role == "user");
    let ends = from_user.filter_map(|(_, blocks)| blocks.last_mut());
    ends.rev().take(2).for_each(cache_up_to);
    let messages = turns.into_iter().map(|(role, blocks)| {
        Value::from_iter([("role", Value::from(role)), ("content", blocks.into())])
    });
    body["messages"] = messages.collect();
    body
}

fn cache_up_to(block: &mut Value) {
    block["cache_control"] = json!({ "type": "ephemeral" });
}

fn blocks(message: &Message, model: &Model) -> (&'static str, Vec<Value>) {
    match message {
        Message::User(said) => ("user", Vec::from_iter(text_block(said))),
        Message::Assistant(turn) => ("assistant", assistant(turn, model)),
        Message::Tool(result) => {
            let block = json!({
                "type": "tool_result",
                "tool_use_id": id(&result.call_id),
                "content": result.output,
                "is_error": result.failed,
            });
            ("user", vec![block])
        }
    }
}

/// The turn's own blocks where it thought, since the API checks those and their order.
fn assistant(turn: &Turn, model: &Model) -> Vec<Value> {
    if let Some(Value::Array(mut blocks)) = echo::unpack(turn, crate::API, &model.name) {
        blocks.retain(|block| block["type"] != "text" || !text(&block["text"]).trim().is_empty());
        return blocks;
    }
    let calls = turn.calls.iter().map(|call| {
        let input = object(&call.arguments);
        json!({ "type": "tool_use", "id": id(&call.id), "name": call.name, "input": input })
    });
    text_block(&turn.text).into_iter().chain(calls).collect()
}

fn text_block(said: &str) -> Option<Value> {
    (!said.trim().is_empty()).then(|| json!({ "type": "text", "text": said }))
}

/// Another API's id may hold characters that this one refuses.
fn id(given: &str) -> String {
    given.replace(
        |letter: char| !letter.is_ascii_alphanumeric() && letter != '-',
        "_",
    )
}

fn tool(tool: &Tool) -> Value {
    let schema = object(&tool.parameters);
    json!({ "name": tool.name, "description": tool.description, "input_schema": schema })
}
