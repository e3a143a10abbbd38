//! The `anthropic` provider: the Messages API.

mod relay;
mod reply;
mod thinking;
mod write;

use ringfence_sdk::Failure;
use ringfence_sdk::provider::{
    self, Drafted, Header, Manifest, Model, Provider, Question, Refusal, Response, Terms,
};
use ringfence_wire::{Call, WebSettings, signed, vet};
use serde_json::json;

const API: &str = "messages";
const VERSION: &str = "2023-06-01";

struct Anthropic;
provider::export!(Anthropic);

impl Provider for Anthropic {
    type Settings = WebSettings;

    fn describe(_: &WebSettings, model: &Model) -> Result<Manifest, Failure> {
        thinking::check(model).map_err(Failure::Settings)?;
        // Amazon Bedrock, which names these models so, takes its keys as bearer tokens.
        let (key_header, key_prefix) = match model.name.contains("anthropic.claude") {
            true => ("authorization", "Bearer "),
            false => ("x-api-key", ""),
        };
        Ok(Manifest {
            base_url: Some("https://api.anthropic.com".into()),
            key_env: Some("ANTHROPIC_API_KEY".into()),
            key_header: key_header.into(),
            key_prefix: key_prefix.into(),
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
    // Only the maker's own API has tiers, and the clouds serve below a path of their own.
    if model.name.starts_with("claude-") && matches!(&*terms.base_path, "" | "/v1") {
        body["service_tier"] = "standard_only".into();
    }
    thinking::pin(&mut body, model);
    Ok(Call {
        api: API,
        path,
        headers: headers(&given),
        cap: body["max_tokens"].as_u64(),
        set_cap: Box::new(thinking::capping(body["thinking"].clone())),
        reasoning: thinking::in_force(&body, model).clone(),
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
