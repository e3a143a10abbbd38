//! What OpenAI's two APIs, and those that copy them, have in common.

use base64::prelude::{BASE64_STANDARD, Engine};
use ringfence_sdk::Failure;
use ringfence_sdk::chat::Usage;
use ringfence_sdk::provider::{Manifest, Model, Reasoning, Refusal, Response};
use serde_json::{Value, json};

use crate::json::{count, text};
use crate::{Extra, signed, version, vet};

/// The most that an image counts for on gpt-4o-mini, which counts highest of the models that scale it.
const MOST_SCALED_IMAGE_TOKENS: u64 = 50_000;

/// The most that a small image counts for, on the models that cut it into tiles.
const LEAST_IMAGE_TOKENS: u64 = 3000;

/// The newer models count squares of this side, each for up to two and a half tokens.
const PATCH_PIXELS: usize = 32;

/// The manifest for OpenAI itself, unless the model cannot reason as it is told to.
pub fn describe(model: &Model) -> Result<Manifest, Failure> {
    let wrong = |reason| Err(Failure::Settings(reason));
    match (&model.reasoning, levels(&model.name)) {
        (Some(Reasoning::Tokens(_)), _) => {
            wrong("its `reasoning` is a level such as \"high\", not a number".into())
        }
        (Some(_), Some([])) => wrong(format!(
            "{} does not reason; remove `reasoning`",
            model.name
        )),
        (Some(Reasoning::Effort(level)), Some(levels)) if !levels.contains(&level.as_str()) => {
            let levels = levels.join(", ");
            wrong(format!(
                "the `reasoning` of {} is one of {levels}",
                model.name
            ))
        }
        _ => Ok(manifest("https://api.openai.com/v1", "OPENAI_API_KEY")),
    }
}

/// Whether this names one of the models that OpenAI itself serves.
pub fn is_own(model: &str) -> bool {
    let prefixes = ["gpt-", "chatgpt-", "codex-", "ft:", "o1", "o3", "o4"];
    prefixes.iter().any(|prefix| model.starts_with(prefix)) && !model.starts_with("gpt-oss")
}

/// The version in a name such as `gpt-5.6-sol`.
pub fn gpt_version(model: &str) -> Option<(u8, u8)> {
    let number = model.strip_prefix("gpt-")?.split('-').next()?;
    version(number)
}

/// The levels of reasoning that a model may take. For one that is newer than these, the API decides.
fn levels(model: &str) -> Option<&'static [&'static str]> {
    Some(match gpt_version(model)? {
        (..5, _) => &[],
        (5, 0) => &["minimal", "low", "medium", "high"],
        (5, ..6) => &["none", "low", "medium", "high", "xhigh"],
        (6, _) if model.contains("astra") => &["low", "medium", "high", "xhigh", "max"],
        (6, 1..) if model.contains("sol") => &["low", "medium", "high", "xhigh", "max"],
        (5 | 6, _) => &["none", "low", "medium", "high", "xhigh", "max"],
        _ => return None,
    })
}

/// Left out, the tier is the project's own, which may cost a multiple of the list price.
pub(crate) fn pin_service_tier(body: &mut Value, model: &Model) {
    if is_own(&model.name) {
        body["service_tier"] = "default".into();
    }
}

/// Counts an image by its size, and refuses one that the provider would have to fetch.
pub(crate) fn add_image(url: &Value, model: &Model, extra: &mut Extra) -> Result<(), Refusal> {
    let inline = text(url).strip_prefix("data:image/");
    let inline =
        inline.ok_or_else(|| vet::unbounded("an image that is not in the request itself"))?;
    let bytes = (inline.split_once(',')).and_then(|(_, data)| BASE64_STANDARD.decode(data).ok());
    let Some(size) = bytes.and_then(|bytes| imagesize::blob_size(&bytes).ok()) else {
        extra.tokens += MOST_SCALED_IMAGE_TOKENS;
        return Ok(());
    };
    let patches = |pixels: usize| pixels.div_ceil(PATCH_PIXELS) as u64;
    let least = match model.name.contains("gpt-4o-mini") {
        true => MOST_SCALED_IMAGE_TOKENS,
        false => LEAST_IMAGE_TOKENS,
    };
    let tokens = patches(size.width) * patches(size.height) * 5 / 2;
    extra.add_image(url, tokens.clamp(least, u32::MAX.into()));
    Ok(())
}

/// The manifest for an API that takes a key as a bearer token.
pub fn manifest(base_url: &str, key_env: &str) -> Manifest {
    Manifest {
        key_env: Some(key_env.into()),
        ..Manifest::bearer(base_url)
    }
}

/// A refusal in OpenAI's form. A spent quota is the one error after which clients do not retry.
pub fn refuse(refusal: &Refusal) -> Response {
    let (status, kind) = match refusal {
        Refusal::Path(_) => (404, "invalid_request_error"),
        Refusal::Request(_) => (400, "invalid_request_error"),
        Refusal::Closed(_) => (429, "insufficient_quota"),
    };
    let error = json!({ "type": kind, "code": kind, "message": signed(refusal) });
    let body = json!({ "error": error }).to_string();
    Response { status, body }
}

/// Usage whose count of `input` includes what was cached.
pub(crate) fn usage(usage: &Value, input: &str, output: &str) -> Option<Usage> {
    let (total, details) = (usage[input].as_u64()?, &usage[format!("{input}_details")]);
    let cache_read = count(&details["cached_tokens"]).min(total);
    let cache_write = count(&details["cache_write_tokens"]).min(total - cache_read);
    Some(Usage {
        input: total - cache_read - cache_write,
        cache_read,
        cache_write,
        // Some servers count reasoning only in the total.
        output: (usage[output].as_u64()?).max(count(&usage["total_tokens"]).saturating_sub(total)),
    })
}

/// OpenRouter's bill in dollars. With the user's own key, the model's maker bills its part itself.
pub(crate) fn billed(usage: &Value) -> Option<f64> {
    let upstream = match usage["is_byok"] == true {
        true => usage["cost_details"]["upstream_inference_cost"].as_f64()?,
        false => 0.0,
    };
    Some(usage["cost"].as_f64()? + upstream)
}

/// The `reasoning` object of the Responses API and of OpenRouter: the configured level or count
/// over the agent's, less the modes that run the model more than once.
pub(crate) fn pin_reasoning(body: &mut Value, model: &Model) {
    if let Some(asked) = body.get_mut("reasoning") {
        let keys = [
            "context",
            "effort",
            "enabled",
            "exclude",
            "max_tokens",
            "summary",
        ];
        vet::keep_keys(asked, &keys);
    }
    let mut pinned = match &model.reasoning {
        Some(Reasoning::Effort(level)) => json!({ "effort": level }),
        Some(Reasoning::Tokens(count)) => json!({ "max_tokens": count }),
        None => return,
    };
    if let Some(summary) = body["reasoning"].get("summary") {
        pinned["summary"] = summary.clone();
    }
    body["reasoning"] = pinned;
}

/// Writes a cap under these keys, and keeps a count of reasoning tokens below it.
pub(crate) fn capping(
    body: &Value,
    keys: &'static [&'static str],
) -> impl Fn(&mut Value, u32) + use<> {
    let thinking = body["reasoning"]["max_tokens"].as_u64();
    move |body, cap| {
        for key in keys {
            body[key] = cap.into();
        }
        if let Some(wanted) = thinking {
            body["reasoning"]["max_tokens"] = crate::thinking_under(wanted, cap).into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_that_shows_only_in_the_total_is_output() {
        let output = |counts| usage(&counts, "in", "out").map(|usage| usage.output);
        assert_eq!(
            output(json!({ "in": 10, "out": 2, "total_tokens": 50 })),
            Some(40)
        );
        assert_eq!(
            output(json!({ "in": 10, "out": 2, "total_tokens": 0 })),
            Some(2)
        );
        assert_eq!(output(json!({ "in": 10 })), None);
    }
}
