//! The `anthropic` provider: the Messages API.

mod relay;
mod reply;
mod write;

use ringfence_sdk::Failure;
use ringfence_sdk::provider::{
    self, Drafted, Header, Manifest, Model, Provider, Question, Reasoning, Refusal, Response, Terms,
};
use ringfence_wire::json::remove;
use ringfence_wire::{Call, WebSettings, signed, thinking_under, vet};
use serde_json::{Value, json};

const API: &str = "messages";
const VERSION: &str = "2023-06-01";

/// The API takes no smaller count of thinking tokens.
const LEAST_THINKING: u64 = 1024;

struct Anthropic;
provider::export!(Anthropic);

impl Provider for Anthropic {
    type Settings = WebSettings;

    fn describe(_: &WebSettings, model: &Model) -> Result<Manifest, Failure> {
        if let Some(Reasoning::Tokens(1..1024)) = model.reasoning {
            let reason = format!("its `reasoning` is 0, or at least {LEAST_THINKING} tokens");
            return Err(Failure::Settings(reason));
        }
        Ok(Manifest {
            base_url: Some("https://api.anthropic.com".into()),
            key_env: Some("ANTHROPIC_API_KEY".into()),
            key_header: "x-api-key".into(),
            key_prefix: String::new(),
        })
    }

    fn draft(
        settings: &WebSettings,
        model: &Model,
        terms: &Terms,
        question: Question,
    ) -> Result<(impl provider::Call, Drafted), Refusal> {
        Ok(call(settings, model, terms, question)?.draft(model))
    }

    fn refuse(_: &str, refusal: Refusal) -> Response {
        let (status, kind) = match refusal {
            Refusal::Path(_) => (404, "not_found_error"),
            Refusal::Request(_) => (400, "invalid_request_error"),
            // After any other error Claude Code retries, or turns to other models.
            Refusal::Closed(_) => (402, "billing_error"),
        };
        let error = json!({ "type": kind, "message": signed(&refusal) });
        let body = json!({ "type": "error", "error": error }).to_string();
        Response { status, body }
    }
}

fn call(
    settings: &WebSettings,
    model: &Model,
    terms: &Terms,
    question: Question,
) -> Result<Call, Refusal> {
    // The maker's own base URL has no `/v1`, and most that people write for other servers do.
    let version = if terms.base_path.ends_with("/v1") {
        ""
    } else {
        "/v1"
    };
    let mut path = format!("{version}/messages");
    let (mut body, given) = match question {
        Question::Conversation(conversation) => (write::body(&conversation, model), Vec::new()),
        Question::Relayed(request) => {
            if vet::has_query(&request, "beta=true") {
                path += "?beta=true";
            }
            (
                vet::body_for("/messages", &request, terms)?,
                request.headers,
            )
        }
    };
    let mut extra = relay::vet(&mut body, model)?;
    extra.bound_web(settings)?;
    body["model"] = model.name.as_str().into();
    pin_reasoning(&mut body, model);
    let effort = body["output_config"].get("effort");
    Ok(Call {
        api: API,
        path,
        headers: headers(&given),
        cap: body["max_tokens"].as_u64(),
        set_cap: Box::new(capping(body["thinking"].clone())),
        reasoning: effort.unwrap_or(&body["thinking"]).clone(),
        body,
        extra,
        reader: || Box::<reply::Events>::default(),
        states_bill: false,
    })
}

fn headers(given: &[Header]) -> Vec<Header> {
    let values = |wanted: &'static str| {
        let named = given.iter().filter(move |(name, _)| name == wanted);
        named.map(|(_, value)| value.as_str())
    };
    let version = values("anthropic-version").next().unwrap_or(VERSION);
    let betas = values("anthropic-beta").flat_map(|list| list.split(',').map(str::trim));
    let betas: Vec<_> = betas.filter(|beta| !beta.is_empty()).collect();
    let mut headers = vec![("anthropic-version".into(), version.into())];
    if !betas.is_empty() {
        headers.push(("anthropic-beta".into(), betas.join(",")));
    }
    headers
}

/// A request that has thinking off keeps it off: the API refuses to think beside some other options.
fn pin_reasoning(body: &mut Value, model: &Model) {
    let thinks = body["thinking"].is_object() && body["thinking"]["type"] != "disabled";
    match &model.reasoning {
        Some(Reasoning::Effort(level)) => {
            if !body["output_config"].is_object() {
                body["output_config"] = json!({});
            }
            body["output_config"]["effort"] = level.as_str().into();
        }
        Some(Reasoning::Tokens(count)) if thinks => {
            body["thinking"] = json!({ "type": "enabled", "budget_tokens": count });
        }
        _ => {}
    }
}

/// Thinking counts against the cap, and its own limit has to lie below that.
fn capping(thinking: Value) -> impl Fn(&mut Value, u32) {
    move |body, cap| {
        body["max_tokens"] = cap.into();
        let Some(wanted) = thinking["budget_tokens"].as_u64() else {
            return;
        };
        match thinking_under(wanted, cap) {
            count @ LEAST_THINKING.. => {
                body["thinking"] = thinking.clone();
                body["thinking"]["budget_tokens"] = count.into();
            }
            _ => drop(remove(body, "thinking")),
        }
    }
}
