//! The `openai-responses` provider: OpenAI's Responses API.

use ringfence_sdk::Failure;
use ringfence_sdk::provider::{
    self, Call, Drafted, Manifest, Model, Provider, Question, Refusal, Response, Terms,
};
use ringfence_wire::{Prose, WebSettings, openai, responses};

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
        mut question: Question,
    ) -> Result<(impl Call, Drafted), Refusal> {
        let prose = Prose::take(&mut question);
        let mut call = responses::draft(model, terms, question)?;
        call.extra.bound_web(settings)?;
        Ok(call.drafted(model, prose))
    }

    fn refuse(_: &str, refusal: Refusal) -> Response {
        openai::refuse(&refusal)
    }
}
