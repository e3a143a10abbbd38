//! The Responses API, used without state: every call carries the whole conversation.

mod reply;

use ringfence_sdk::chat::{Conversation, Message, Tool, Turn};
use ringfence_sdk::provider::{Model, Question, Refusal, Terms};
use serde_json::{Value, json};

use crate::json::{object, text};
use crate::{Call, Extra, echo, openai, vet};

/// Its path below the base URL.
pub const ROUTE: &str = "/responses";

const API: &str = "responses";

/// Passed on from an outside agent.
const KEYS: &[&str] = &[
    "include",
    "input",
    "instructions",
    "metadata",
    "parallel_tool_calls",
    "prompt_cache_key",
    "reasoning",
    "safety_identifier",
    "stream",
    "temperature",
    "text",
    "tool_choice",
    "tools",
    "top_logprobs",
    "top_p",
    "truncation",
    "user",
];

/// These bring in input that the request does not show, or outlive the call.
const UNBOUNDED: &[&str] = &[
    "background",
    "conversation",
    "plugins",
    "previous_response_id",
    "prompt",
];

/// Says that the tools and instructions are among the input items, where Codex puts them for newer models.
const LITE_HEADER: &str = "x-openai-internal-codex-responses-lite";

/// Makes a call of a question.
pub fn call(model: &Model, terms: &Terms, question: Question) -> Result<Call, Refusal> {
    let (mut body, mut headers) = match question {
        Question::Conversation(conversation) => (write(&conversation, model), Vec::new()),
        Question::Relayed(request) => (vet::body_for(ROUTE, &request, terms)?, request.headers),
    };
    headers.retain(|(name, _)| name == LITE_HEADER);
    let cap = body["max_output_tokens"].as_u64();
    let extra = vet_body(&mut body, model)?;
    body["model"] = model.name.as_str().into();
    body["store"] = false.into();
    openai::pin_service_tier(&mut body, model);
    openai::pin_reasoning(&mut body, model);
    let reasoning = &body["reasoning"];
    Ok(Call {
        api: API,
        path: ROUTE.into(),
        headers,
        cap,
        set_cap: Box::new(openai::capping(&body, &["max_output_tokens"])),
        reasoning: reasoning
            .get("effort")
            .unwrap_or(&reasoning["max_tokens"])
            .clone(),
        body,
        extra,
        reader: || Box::<reply::Events>::default(),
        states_bill: false,
    })
}

fn vet_body(body: &mut Value, model: &Model) -> Result<Extra, Refusal> {
    vet::refuse_keys(body, UNBOUNDED)?;
    vet::keep_keys(body, KEYS);
    if let Some(Value::Array(input)) = body.get_mut("input") {
        // The API refuses reasoning that nothing follows, which Codex sends back after a broken stream.
        while input.pop_if(|item| item["type"] == "reasoning").is_some() {}
    }
    let mut extra = Extra::default();
    vet_tools(body, model, &mut extra)?;
    extra.vet_messages(body, "input", |item, extra| {
        let kind = text(&item["type"]);
        let is_reference = kind == "item_reference" || kind.is_empty() && item["role"].is_null();
        if is_reference || kind == "compaction_trigger" || kind.starts_with("mcp_") {
            return Err(vet::unbounded_kind("an input item", item));
        }
        vet_tools(item, model, extra)?;
        for key in ["content", "output"] {
            vet::each(item, key).try_for_each(|part| vet_part(part, model, extra))?;
        }
        Ok(())
    })?;
    if extra.web_uses > 0 {
        body["max_tool_calls"] = extra.web_uses.into();
    }
    Ok(extra)
}

/// Tools can stand in the request, in an input item and in a namespace.
fn vet_tools(holder: &mut Value, model: &Model, extra: &mut Extra) -> Result<(), Refusal> {
    for tool in vet::each(holder, "tools") {
        match text(&tool["type"]) {
            "function" | "custom" | "local_shell" | "apply_patch" => {}
            "shell" if tool["environment"]["type"] == "local" => {}
            "tool_search" if tool["execution"] == "client" => {}
            "namespace" => vet_tools(tool, model, extra)?,
            kind if kind.starts_with("web_search") => {
                vet::allow_web(model, tool)?;
                (extra.web_uses, extra.passes) = (Extra::WEB_USES, Extra::WEB_USES + 1);
            }
            _ => return Err(vet::unbounded_kind("a tool", tool)),
        }
    }
    Ok(())
}

fn vet_part(part: &mut Value, model: &Model, extra: &mut Extra) -> Result<(), Refusal> {
    vet::usual_caching(part);
    vet::refuse_keys(part, &["file_id", "file_url"])?;
    match text(&part["type"]) {
        // What a shell printed has no type.
        "" | "refusal" | "encrypted_content" => Ok(()),
        kind if kind.ends_with("text") => Ok(()),
        "input_image" => openai::add_image(&part["image_url"], model, extra),
        "input_file" => {
            vet::leave_file_out(part, "input_text");
            Ok(())
        }
        _ => Err(vet::unbounded_kind("content", part)),
    }
}

fn write(conversation: &Conversation, model: &Model) -> Value {
    let input = conversation
        .messages
        .iter()
        .flat_map(|message| match message {
            Message::User(text) => vec![json!({ "role": "user", "content": text })],
            Message::Assistant(turn) => assistant(turn, model),
            Message::Tool(result) => vec![json!({
                "type": "function_call_output",
                "call_id": result.call_id,
                "output": result.output,
            })],
        });
    let mut body = json!({ "stream": true });
    body["input"] = input.collect();
    if !conversation.system.is_empty() {
        body["instructions"] = conversation.system.as_str().into();
    }
    if !conversation.tools.is_empty() {
        body["tools"] = conversation.tools.iter().map(tool).collect();
    }
    // The models before reasoning refuse to be asked for it.
    if !model.name.starts_with("gpt-4") {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    body
}

/// The turn's own items where it has them, since those hold its reasoning and each message's phase.
fn assistant(turn: &Turn, model: &Model) -> Vec<Value> {
    if let Some(Value::Array(items)) = echo::unpack(turn, API, &model.name) {
        return items;
    }
    let content = json!([{ "type": "output_text", "text": turn.text }]);
    let message = json!({ "type": "message", "role": "assistant", "content": content });
    let calls = turn.calls.iter().map(|call| {
        json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": object(&call.arguments).to_string(),
        })
    });
    let message = (!turn.text.is_empty()).then_some(message);
    message.into_iter().chain(calls).collect()
}

fn tool(tool: &Tool) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": object(&tool.parameters),
        // Left out, this would make every optional argument a required one.
        "strict": false,
    })
}
