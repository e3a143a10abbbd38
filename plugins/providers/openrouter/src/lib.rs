//! The `openrouter` provider. It asks by Chat Completions, and relays the Responses API too.

use ringfence_sdk::provider::{
    self, Drafted, Manifest, Model, Provider, Question, Refusal, Response, Terms,
};
use ringfence_sdk::{Failure, NoSettings};
use ringfence_wire::chat::{self, Dialect};
use ringfence_wire::{Call, openai, responses, vet};
use serde_json::json;

const DIALECT: Dialect = Dialect {
    cap_keys: &["max_tokens"],
    reasoning_object: true,
};

struct OpenRouter;
provider::export!(OpenRouter);

impl Provider for OpenRouter {
    type Settings = NoSettings;

    fn describe(_: &NoSettings, model: &Model) -> Result<Manifest, Failure> {
        if model.name.contains(":online") {
            let reason = "an `:online` model searches the web at a cost that has no bound";
            return Err(Failure::Settings(reason.into()));
        }
        Ok(openai::manifest(
            "https://openrouter.ai/api/v1",
            "OPENROUTER_API_KEY",
        ))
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
        openai::refuse(&refusal)
    }
}

fn call(model: &Model, terms: &Terms, question: Question) -> Result<Call, Refusal> {
    let mut call = match &question {
        Question::Relayed(request) if vet::route(request, terms) == responses::ROUTE => {
            responses::call(model, terms, question)?
        }
        _ => chat::call(DIALECT, model, terms, question)?,
    };
    if call.extra.web_uses > 0 {
        return Err(vet::unbounded("a web tool at OpenRouter"));
    }
    // Many hosts serve one model, each at its own price. Only those within the reservation may.
    call.body["provider"] = json!({ "max_price": {
        "prompt": terms.input_price.to_string(),
        "completion": terms.output_price.to_string(),
        "request": "0",
    }});
    // The other makers cache without being asked.
    if model.name.starts_with("anthropic/") && !call.body.to_string().contains("\"cache_control\":")
    {
        call.body["cache_control"] = json!({ "type": "ephemeral" });
    }
    call.states_bill = true;
    Ok(call)
}
