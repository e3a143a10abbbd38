//! The `openai-chat` provider: the Chat Completions API, as OpenAI and most other servers speak it.

use ringfence_sdk::Failure;
use ringfence_sdk::provider::{
    self, Drafted, Manifest, Model, Provider, Question, Reasoning, Refusal, Response, Terms,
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
        let manifest = openai::describe(model)?;
        if refuses_tools(model) {
            return Err(Failure::Settings(format!(
                "on this API {} calls no tools while it reasons; \
                 use `provider = \"openai-responses\"`",
                model.name
            )));
        }
        Ok(manifest)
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

/// From gpt-5.4 on, Chat Completions takes tools only without reasoning, which from 5.6 on is not the default.
fn refuses_tools(model: &Model) -> bool {
    let version = openai::gpt_version(&model.name);
    match &model.reasoning {
        Some(Reasoning::Effort(level)) => level != "none" && version >= Some((5, 4)),
        _ => version >= Some((5, 6)),
    }
}

/// OpenAI's own models refuse the older key. Other servers may ignore either without a word, which
/// would leave the output with no cap, so they get both.
fn cap_keys(settings: &Settings, model: &str) -> &'static [&'static str] {
    match settings.cap_key {
        Some(CapKey::MaxTokens) => &["max_tokens"],
        None if !openai::is_own(model) => &["max_completion_tokens", "max_tokens"],
        _ => &["max_completion_tokens"],
    }
}
