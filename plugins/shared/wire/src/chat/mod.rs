//! The Chat Completions API.

mod reply;

use ringfence_sdk::chat::{Conversation, Message, Tool, Turn};
use ringfence_sdk::provider::{Model, Question, Reasoning, Refusal, Terms};
use serde_json::{Value, json};

use crate::json::{object, remove, text};
use crate::{Call, Extra, echo, openai, vet};

/// Its path below the base URL.
pub const ROUTE: &str = "/chat/completions";

const API: &str = "chat";

/// Passed on from an outside agent.
const KEYS: &[&str] = &[
    "cache_control",
    "chat_template_kwargs",
    "frequency_penalty",
    "function_call",
    "functions",
    "logit_bias",
    "logprobs",
    "messages",
    "metadata",
    "min_p",
    "n",
    "parallel_tool_calls",
    "presence_penalty",
    "prompt_cache_key",
    "reasoning",
    "reasoning_effort",
    "repetition_penalty",
    "response_format",
    "safety_identifier",
    "seed",
    "stop",
    "stream",
    "temperature",
    "tool_choice",
    "tools",
    "top_k",
    "top_logprobs",
    "top_p",
    "user",
    "verbosity",
];

/// How one server differs from the next.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// The keys that carry the output cap.
    pub cap_keys: &'static [&'static str],
    /// It takes a `reasoning` object instead of `reasoning_effort`.
    pub reasoning_object: bool,
}

/// Makes a call of a question.
pub fn call(
    dialect: Dialect,
    model: &Model,
    terms: &Terms,
    question: Question,
) -> Result<Call, Refusal> {
    let mut body = match question {
        Question::Conversation(conversation) => write(&conversation, model),
        Question::Relayed(request) => vet::body_for(ROUTE, &request, terms)?,
    };
    let caps = ["max_completion_tokens", "max_tokens", "n_predict"];
    let cap = caps.iter().filter_map(|key| body[key].as_u64()).min();
    let extra = vet_body(&mut body, model)?;
    body["model"] = model.name.as_str().into();
    openai::pin_service_tier(&mut body, model);
    if body["stream"] == true {
        body["stream_options"] = json!({ "include_usage": true });
    }
    pin_reasoning(&mut body, dialect, model);
    Ok(Call {
        api: API,
        path: ROUTE.into(),
        headers: Vec::new(),
        cap,
        set_cap: Box::new(openai::capping(&body, dialect.cap_keys)),
        reasoning: body
            .get("reasoning")
            .unwrap_or(&body["reasoning_effort"])
            .clone(),
        body,
        extra,
        reader: || Box::<reply::Chunks>::default(),
        states_bill: false,
    })
}

fn pin_reasoning(body: &mut Value, dialect: Dialect, model: &Model) {
    if model.reasoning.is_some() {
        remove(body, "reasoning_effort");
    }
    match &model.reasoning {
        Some(Reasoning::Effort(level)) if !dialect.reasoning_object => {
            remove(body, "reasoning");
            body["reasoning_effort"] = level.as_str().into();
        }
        _ => openai::pin_reasoning(body, model),
    }
}

fn vet_body(body: &mut Value, model: &Model) -> Result<Extra, Refusal> {
    vet::refuse_keys(body, &["audio", "plugins", "web_search_options"])?;
    vet::keep_keys(body, KEYS);
    vet::usual_caching(body);
    let mut extra = Extra::with_answers(vet::further_answers(&body["n"])?);
    for tool in vet::each(body, "tools") {
        vet::usual_caching(tool);
        if !matches!(text(&tool["type"]), "function" | "custom") {
            return Err(vet::unbounded_kind("a tool", tool));
        }
    }
    extra.vet_messages(body, "messages", |message, extra| {
        vet::refuse_keys(message, &["audio"])?;
        vet::usual_caching(message);
        for part in vet::each(message, "content") {
            vet::usual_caching(part);
            match text(&part["type"]) {
                "text" | "refusal" => {}
                "image_url" => openai::add_image(&part["image_url"]["url"], model, extra)?,
                "file" if part["file"]["file_data"].is_string() => {
                    vet::leave_file_out(part, "text")
                }
                _ => return Err(vet::unbounded_kind("content", part)),
            }
        }
        Ok(())
    })?;
    Ok(extra)
}

fn write(conversation: &Conversation, model: &Model) -> Value {
    let system = Some(&conversation.system).filter(|system| !system.is_empty());
    let system = system.map(|system| json!({ "role": "system", "content": system }));
    let messages = conversation.messages.iter().map(|message| match message {
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::Assistant(turn) => assistant(turn, model),
        Message::Tool(result) => {
            json!({ "role": "tool", "tool_call_id": result.call_id, "content": result.output })
        }
    });
    let mut body = json!({ "stream": true });
    body["messages"] = system.into_iter().chain(messages).collect();
    if !conversation.tools.is_empty() {
        body["tools"] = conversation.tools.iter().map(tool).collect();
    }
    body
}

fn assistant(turn: &Turn, model: &Model) -> Value {
    let echoed = echo::unpack(turn, API, &model.name).filter(Value::is_object);
    let mut message = echoed.unwrap_or_default();
    message["role"] = "assistant".into();
    message["content"] = turn.text.as_str().into();
    if !turn.calls.is_empty() {
        let calls = turn.calls.iter().map(|call| {
            let arguments = object(&call.arguments).to_string();
            let function = json!({ "name": call.name, "arguments": arguments });
            json!({ "id": call.id, "type": "function", "function": function })
        });
        message["tool_calls"] = calls.collect();
    }
    message
}

fn tool(tool: &Tool) -> Value {
    json!({ "type": "function", "function": {
        "name": tool.name,
        "description": tool.description,
        "parameters": object(&tool.parameters),
    }})
}
