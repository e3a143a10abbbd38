//! Cuts a request into the parts that a later one may repeat.

use ringfence_sdk::provider::{Outline, Part};
use serde_json::Value;

use crate::json::{items, remove};
use crate::{Extra, vet};

/// These decide how much of a conversation the API reads, and so bills.
const COUNTING_OPTIONS: [&str; 5] = [
    "chat_template_kwargs",
    "context_management",
    "reasoning",
    "thinking",
    "truncation",
];

const INSTRUCTIONS: [&str; 4] = ["instructions", "system", "systemInstruction", "tools"];

/// `rest` is the body without its `conversation`.
pub(crate) fn of(conversation: Vec<Value>, rest: &Value, extra: &Extra) -> Option<Outline> {
    // What the web gave is in the reported count, and is not bounded by the bytes that stand for it.
    if extra.passes > 0 || !extra.has_images_only_in_messages() {
        return None;
    }
    let mut options = Vec::from(COUNTING_OPTIONS.map(|key| rest[key].clone()));
    // Some servers leave the tools out then.
    options.push((rest["tool_choice"] == "none" || rest["tool_choice"]["type"] == "none").into());
    let options = Part {
        text: Value::from(options).to_string(),
        tokens: 0,
    };
    let messages = conversation.into_iter().zip(&extra.messages);
    let messages = messages.map(|(message, share)| {
        let Part { text, tokens } = part(message);
        let tokens = (tokens + share.tokens).saturating_sub(share.image_bytes);
        Part { text, tokens }
    });
    let others = INSTRUCTIONS.iter().flat_map(|key| match &rest[key] {
        Value::Null => &[],
        Value::Array(items) => items.as_slice(),
        one => std::slice::from_ref(one),
    });
    Some(Outline {
        conversation: [options].into_iter().chain(messages).collect(),
        others: others
            .filter(|it| !is_deferred(it))
            .cloned()
            .map(part)
            .collect(),
    })
}

/// Such a tool counts only once the conversation asks for it.
fn is_deferred(tool: &Value) -> bool {
    tool["defer_loading"] == true || items(&tool["tools"]).iter().any(is_deferred)
}

fn part(mut value: Value) -> Part {
    drop_cache_marks(&mut value);
    let text = value.to_string();
    let tokens = text.len() as u64;
    Part { text, tokens }
}

/// Agents move their marks along with each call, and make a text a block only to carry one.
fn drop_cache_marks(holder: &mut Value) {
    for key in vet::CACHE_MARKS {
        remove(holder, key);
    }
    vet::each(holder, "content").for_each(drop_cache_marks);
    if let [block] = items(&holder["content"])
        && block["type"] == "text"
        && block.as_object().is_some_and(|fields| fields.len() == 2)
    {
        holder["content"] = block["text"].clone();
    }
}
