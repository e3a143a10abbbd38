//! What a request can cost beyond its bytes and one capped output.

use std::num::NonZeroU32;

use ringfence_sdk::provider::{Bound, Refusal};
use serde::Deserialize;
use serde_json::Value;

use crate::json::text;
use crate::vet;

/// A token takes at least a byte, and JSON's own punctuation outweighs what marks each message.
/// This covers the text that a server's template puts before the first.
const TEMPLATE_TOKENS: u64 = 256;

/// The settings of a provider that can go to the web.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct WebSettings {
    /// The most tokens that the model reads at once.
    context_window: Option<NonZeroU32>,
}

/// What vetting has found of such costs.
#[derive(Debug, Default)]
pub struct Extra {
    /// Tokens of input that no bytes stand for, such as an image's.
    pub tokens: u64,
    /// Further answers, each under the cap.
    pub answers: u32,
    /// Times that the provider may go to the web.
    pub web_uses: u32,
    /// Times that the model may read what the web gave, and write under the cap.
    pub passes: u32,
    /// Bytes that are images, and so count for no tokens themselves.
    image_bytes: u64,
    pub(crate) messages: Vec<Share>,
}

/// One message's part of an [`Extra`].
#[derive(Debug)]
pub(crate) struct Share {
    pub(crate) tokens: u64,
    pub(crate) image_bytes: u64,
}

impl Extra {
    /// How often one tool may go to the web in one request.
    pub const WEB_USES: u32 = 3;
    /// Billionths of a dollar for each search, at OpenAI and at Anthropic.
    pub const SEARCH_FEE: u64 = 10_000_000;

    /// For a request that asks for this many answers beyond the first.
    pub fn with_answers(answers: u32) -> Self {
        Self {
            answers,
            ..Self::default()
        }
    }

    /// No API limits the size of what comes from the web, so each pass counts as a full context.
    pub fn bound_web(&mut self, settings: &WebSettings) -> Result<(), Refusal> {
        if self.passes > 0 {
            let window = settings.context_window.ok_or_else(|| {
                let reason = "what a web tool costs has no bound until the model has \
                              `settings = { context-window = TOKENS }`";
                Refusal::Request(reason.into())
            })?;
            self.tokens += u64::from(self.passes) * u64::from(window.get());
        }
        Ok(())
    }

    /// Counts an image for these tokens, instead of the bytes of its `data`.
    pub fn add_image(&mut self, data: &Value, tokens: u64) {
        self.image_bytes += text(data).len() as u64;
        self.tokens += tokens;
    }

    /// Vets each message of the conversation under `key`, and notes what it adds.
    pub fn vet_messages(
        &mut self,
        body: &mut Value,
        key: &str,
        mut vet: impl FnMut(&mut Value, &mut Self) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        for message in vet::all(body, key) {
            let (tokens, image_bytes) = (self.tokens, self.image_bytes);
            if message.is_object() {
                vet(message, self)?;
            }
            self.messages.push(Share {
                tokens: self.tokens - tokens,
                image_bytes: self.image_bytes - image_bytes,
            });
        }
        Ok(())
    }

    pub(crate) fn has_images_only_in_messages(&self) -> bool {
        self.image_bytes == self.messages.iter().map(|it| it.image_bytes).sum::<u64>()
    }

    pub(crate) fn bound(&self, bytes: usize) -> Bound {
        Bound {
            input: bytes as u64 - self.image_bytes + TEMPLATE_TOKENS + self.tokens,
            outputs: (self.answers.saturating_add(1)).saturating_mul(self.passes.max(1)),
            fees: u64::from(self.web_uses) * Self::SEARCH_FEE,
        }
    }
}
