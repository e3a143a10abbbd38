//! The `gemini` provider: Google's `generateContent`.

mod relay;
mod reply;
mod write;

use ringfence_sdk::provider::{
    self, Drafted, Manifest, Model, Provider, Question, Reasoning, Refusal, Request, Response,
    Terms,
};
use ringfence_sdk::{Failure, NoSettings};
use ringfence_wire::{Call, openai, signed, version, vet};
use serde_json::json;

const API: &str = "gemini";
const STREAM: &str = "streamGenerateContent?alt=sse";

struct Gemini;
provider::export!(Gemini);

impl Provider for Gemini {
    type Settings = NoSettings;

    fn describe(_: &NoSettings, model: &Model) -> Result<Manifest, Failure> {
        check_reasoning(model).map_err(|why| Failure::Settings(format!("{} {why}", model.name)))?;
        let base_url = "https://generativelanguage.googleapis.com";
        Ok(Manifest {
            key_header: "x-goog-api-key".into(),
            key_prefix: String::new(),
            ..openai::manifest(base_url, "GEMINI_API_KEY")
        })
    }

    fn draft(
        _: &NoSettings,
        model: &Model,
        terms: &Terms,
        question: Question,
    ) -> Result<(impl provider::Call, Drafted), Refusal> {
        Ok(call(model, terms, question)?.draft(model))
    }

    fn refuse(_: &str, refusal: Refusal) -> Response {
        let (status, kind) = match refusal {
            Refusal::Path(_) => (404, "NOT_FOUND"),
            Refusal::Request(_) => (400, "INVALID_ARGUMENT"),
            // Clients retry after a 429, which is what this API itself would send.
            Refusal::Closed(_) => (402, "RESOURCE_EXHAUSTED"),
        };
        let error = json!({ "code": status, "status": kind, "message": signed(&refusal) });
        let body = json!({ "error": error }).to_string();
        Response { status, body }
    }
}

fn check_reasoning(model: &Model) -> Result<(), &'static str> {
    let Some(version) = (model.name.split_once("gemini-")).and_then(|(_, rest)| version(rest))
    else {
        return Ok(());
    };
    let levels = ["minimal", "low", "medium", "high", "xhigh"];
    match &model.reasoning {
        Some(Reasoning::Effort(_)) if version < (3, 0) => {
            Err("takes a number of tokens as its `reasoning`, not a level")
        }
        Some(Reasoning::Effort(level)) if !levels.contains(&level.to_lowercase().as_str()) => {
            Err("takes a level such as \"low\" or \"high\" as its `reasoning`")
        }
        Some(Reasoning::Tokens(0)) if version >= (3, 0) || model.name.contains("-pro") => {
            Err("always thinks, so its `reasoning` cannot be 0")
        }
        _ => Ok(()),
    }
}

fn call(model: &Model, terms: &Terms, question: Question) -> Result<Call, Refusal> {
    let (method, mut body) = match question {
        Question::Conversation(conversation) => (STREAM, write::body(&conversation, model)),
        Question::Relayed(request) => (method(&request, terms)?, vet::body(&request)?),
    };
    let extra = relay::vet(&mut body)?;
    let config = &mut body["generationConfig"];
    match &model.reasoning {
        Some(Reasoning::Effort(level)) => {
            config["thinkingConfig"] = json!({ "thinkingLevel": level.to_uppercase() });
        }
        Some(Reasoning::Tokens(count)) => {
            config["thinkingConfig"] = json!({ "thinkingBudget": count });
        }
        None => {}
    }
    let config = &body["generationConfig"];
    Ok(Call {
        api: API,
        path: path(terms, &model.name, method),
        headers: Vec::new(),
        cap: config["maxOutputTokens"].as_u64(),
        set_cap: Box::new(|body, cap| body["generationConfig"]["maxOutputTokens"] = cap.into()),
        reasoning: config["thinkingConfig"].clone(),
        body,
        extra,
        reader: || Box::<reply::Chunks>::default(),
        states_bill: false,
    })
}

fn method(request: &Request, terms: &Terms) -> Result<&'static str, Refusal> {
    let route = vet::route(request, terms);
    match route
        .strip_prefix("/models/")
        .and_then(|rest| rest.rsplit_once(':'))
    {
        Some((_, "generateContent")) => Ok("generateContent"),
        Some((_, "streamGenerateContent")) if vet::has_query(request, "alt=sse") => Ok(STREAM),
        _ => {
            let served = format!("/models/NAME:generateContent or :{STREAM}");
            Err(vet::not_served(route, &served))
        }
    }
}

fn path(terms: &Terms, model: &str, method: &str) -> String {
    let has_version = terms
        .base_path
        .rsplit('/')
        .next()
        .is_some_and(|last| last.starts_with("v1"));
    let version = if has_version { "" } else { "/v1beta" };
    format!(
        "{version}/models/{}:{method}",
        model.trim_start_matches("models/")
    )
}
