//! The `openai-responses` provider: OpenAI's Responses API.

use ringfence_sdk::Failure;
use ringfence_sdk::provider::{
    self, Drafted, Manifest, Model, Provider, Question, Refusal, Response, Terms,
};
use ringfence_wire::{WebSettings, openai, responses};

struct OpenAiResponses;
provider::export!(OpenAiResponses);

impl Provider for OpenAiResponses {
    type Settings = WebSettings;

    fn describe(_: &WebSettings, model: &Model) -> Result<Manifest, Failure> {
        openai::describe(model)
    }

    fn draft(
        settings: &WebSettings,
        model: &Model,
        terms: &Terms,
        question: Question,
    ) -> Result<(impl provider::Call, Drafted), Refusal> {
        let mut call = responses::call(model, terms, question)?;
        call.extra.bound_web(settings)?;
        Ok(call.draft(model))
    }

    fn refuse(_: &str, refusal: Refusal) -> Response {
        openai::refuse(&refusal)
    }
}
