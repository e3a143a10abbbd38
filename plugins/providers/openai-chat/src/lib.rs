//! The `openai-chat` provider: the Chat Completions API, as OpenAI and most other servers speak it.

use ringfence_sdk::Failure;
use ringfence_sdk::provider::{
    self, Drafted, Manifest, Model, Provider, Question, Refusal, Response, Terms,
};
use ringfence_wire::chat::{self, Dialect};
use ringfence_wire::openai;
use serde::Deserialize;

struct OpenAiChat;
provider::export!(OpenAiChat);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// The one key that is to carry the output cap.
    cap_key: Option<CapKey>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CapKey {
    MaxTokens,
    MaxCompletionTokens,
}

impl Provider for OpenAiChat {
    type Settings = Settings;

    fn describe(_: &Settings, model: &Model) -> Result<Manifest, Failure> {
        openai::describe(model)
    }

    fn draft(
        settings: &Settings,
        model: &Model,
        terms: &Terms,
        question: Question,
    ) -> Result<(impl provider::Call, Drafted), Refusal> {
        let dialect = Dialect {
            cap_keys: cap_keys(settings, &model.name),
            reasoning_object: false,
        };
        Ok(chat::call(dialect, model, terms, question)?.draft(model))
    }

    fn refuse(_: &str, refusal: Refusal) -> Response {
        openai::refuse(&refusal)
    }
}

/// OpenAI's own models refuse the older key. Other servers may ignore either without a word, which
/// would leave the output with no cap, so they get both.
fn cap_keys(settings: &Settings, model: &str) -> &'static [&'static str] {
    let prefixes = ["gpt-", "chatgpt-", "codex-", "ft:", "o1", "o3", "o4"];
    let hosted_by_openai =
        prefixes.iter().any(|prefix| model.starts_with(prefix)) && !model.starts_with("gpt-oss");
    match settings.cap_key {
        Some(CapKey::MaxTokens) => &["max_tokens"],
        None if !hosted_by_openai => &["max_completion_tokens", "max_tokens"],
        _ => &["max_completion_tokens"],
    }
}
