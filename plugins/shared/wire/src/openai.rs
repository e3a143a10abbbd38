//! What OpenAI's two APIs, and those that copy them, have in common.

use ringfence_sdk::Failure;
use ringfence_sdk::chat::Usage;
use ringfence_sdk::provider::{Manifest, Model, Reasoning, Refusal, Response};
use serde_json::{Value, json};

use crate::json::count;
use crate::signed;

/// The most that one image counts for, on the model that counts highest.
pub(crate) const IMAGE_TOKENS: u64 = 50_000;

/// The manifest for OpenAI itself, which takes no number of tokens for reasoning.
pub fn describe(model: &Model) -> Result<Manifest, Failure> {
    if let Some(Reasoning::Tokens(_)) = model.reasoning {
        let reason = "its `reasoning` is a level such as \"high\", not a number";
        return Err(Failure::Settings(reason.into()));
    }
    Ok(manifest("https://api.openai.com/v1", "OPENAI_API_KEY"))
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
        crate::vet::keep_keys(asked, &keys);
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
