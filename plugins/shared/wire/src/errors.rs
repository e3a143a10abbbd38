//! Sorts errors. Proxies pass on one maker's errors in another's format, so all are known here.

use std::time::SystemTime;

use ringfence_sdk::provider::{Class, Trouble};
use serde_json::Value;

use crate::json::{items, text};
use crate::{reset, trouble};

const QUOTA_CODES: [&str; 5] = [
    "insufficient_quota",
    "usage_limit",
    "billing",
    "credit_balance",
    "spend_limit",
];
const QUOTA_PHRASES: [&str; 2] = ["credit balance", "usage limits"];
const KEY_CODES: [&str; 3] = ["authentication_error", "invalid_api_key", "api_key_invalid"];
const LENGTH_CODES: [&str; 2] = ["context_length_exceeded", "exceed_context_size"];
const LENGTH_PHRASES: [&str; 6] = [
    "prompt is too long",
    "context length",
    "context window",
    "context size",
    "context limit",
    "input token count",
];

/// The head of a reply, as far as it bears on errors.
#[derive(Clone, Copy, Default)]
pub(crate) struct Head {
    pub(crate) status: u16,
    pub(crate) names_wait: bool,
    pub(crate) date: Option<SystemTime>,
}

/// The error in a reply or an event, if it holds one.
pub(crate) fn find(value: &Value) -> Option<&Value> {
    let places = [
        &value["error"],
        &value[0]["error"],
        &value["response"]["error"],
        &value["choices"][0]["error"],
    ];
    let filled = |error: &&Value| {
        error.as_object().is_some_and(|fields| !fields.is_empty()) || !text(error).is_empty()
    };
    let whole = (value["type"] == "error").then_some(value);
    places.into_iter().find(filled).or(whole)
}

/// Sorts an error that came as JSON.
pub(crate) fn sort(head: Head, error: &Value) -> Trouble {
    let said = [error, &error["message"], &error["detail"]];
    let message = said.into_iter().find_map(Value::as_str);
    let mut message = message.map_or_else(|| error.to_string(), String::from);
    // OpenRouter's own message says only that the model's host failed.
    match &error["metadata"]["raw"] {
        Value::Null => {}
        Value::String(raw) => message += &format!(": {raw}"),
        raw => message += &format!(": {raw}"),
    }
    let (status, lower_case) = (status_of(head, error), message.to_lowercase());
    let class = class(Head { status, ..head }, &codes(error), &lower_case);
    let wait = reset::wait(error, &lower_case, head.date);
    Trouble {
        wait_milliseconds: wait.map(|wait| wait.as_millis().try_into().unwrap_or(u64::MAX)),
        ..trouble(class, format!("{message} (HTTP {})", head.status))
    }
}

/// Whether an error that came before any output is the API's own, which it does not bill. With
/// these other statuses something in between lost touch with it, and it may have gone on working.
pub(crate) fn is_unbilled(head: Head, error: &Value) -> bool {
    !matches!(status_of(head, error), 408 | 502 | 504 | 520..=527)
}

/// An error under 200 often names the status that it would have had.
fn status_of(head: Head, error: &Value) -> u16 {
    let own = error["code"].as_u64().and_then(|code| code.try_into().ok());
    own.filter(|_| head.status < 400).unwrap_or(head.status)
}

/// Sorts a body that is no JSON at all, such as a proxy's page.
pub(crate) fn sort_foreign(head: Head, body: &str) -> Trouble {
    let body = body.trim();
    let title = body
        .split_once("<title>")
        .and_then(|(_, rest)| rest.split_once('<'));
    let what = match title {
        Some((title, _)) => format!("an HTML page titled \"{}\"", title.trim()),
        None if body.starts_with('<') => "an HTML page".into(),
        None if body.is_empty() => "nothing".into(),
        None => format!("\"{}\"", body.chars().take(200).collect::<String>()),
    };
    let class = match head.status {
        ..400 => Class::Malformed,
        // This is whatever stands in between speaking, and it has not seen to the key.
        402 | 403 => Class::Rejected,
        _ => class(head, "", ""),
    };
    trouble(
        class,
        format!("the server sent {what} (HTTP {})", head.status),
    )
}

/// Every word that is meant for programs, in lower case.
fn codes(error: &Value) -> String {
    let own = ["type", "code", "status"].map(|key| &error[key]);
    let details = items(&error["details"]).iter().flat_map(|detail| {
        let quotas = items(&detail["violations"]).iter();
        quotas
            .map(|quota| &quota["quotaId"])
            .chain([&detail["reason"]])
    });
    let all = own.into_iter().chain([&error["details"]["error_code"]]);
    let words: Vec<_> = all.chain(details).map(text).collect();
    words.join(" ").to_lowercase()
}

fn class(head: Head, codes: &str, message: &str) -> Class {
    let coded = |words: &[&str]| words.iter().any(|word| codes.contains(word));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    match head.status {
        _ if coded(&QUOTA_CODES) || coded(&["perday"]) => Class::Quota,
        402 if head.names_wait => Class::RateLimit,
        402 => Class::Quota,
        400 if says(&QUOTA_PHRASES) => Class::Quota,
        // It is over a whole minute's limit by itself, so no wait lets it through.
        _ if says(&["request too large for"]) => Class::TooLong,
        429 => Class::RateLimit,
        401 | 403 => Class::BadKey,
        413 => Class::TooLong,
        _ if coded(&LENGTH_CODES) => Class::TooLong,
        _ if coded(&KEY_CODES) => Class::BadKey,
        408 | 409 | 500.. => Class::Overload,
        _ if says(&LENGTH_PHRASES) => Class::TooLong,
        400.. => Class::Rejected,
        _ if coded(&["rate_limit"]) => Class::RateLimit,
        _ if coded(&["invalid_"]) => Class::Rejected,
        _ => Class::Overload,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sorted(status: u16, error: Value) -> Trouble {
        let head = Head::default();
        sort(Head { status, ..head }, &error)
    }

    #[test]
    fn a_spent_quota_is_told_from_a_rate_limit() {
        let daily = json!([{ "violations": [{ "quotaId": "RequestsPerDayPerProject" }] }]);
        for (status, error) in [
            (429, json!({ "type": "insufficient_quota" })),
            (
                429,
                json!({ "type": "requests", "code": "project_spend_limit_exceeded" }),
            ),
            (
                429,
                json!({ "details": { "error_code": "enforced_spend_limit_reached" } }),
            ),
            (
                429,
                json!({ "status": "RESOURCE_EXHAUSTED", "details": daily }),
            ),
            (400, json!({ "message": "Your credit balance is too low" })),
            (200, json!({ "code": 402 })),
        ] {
            assert_eq!(sorted(status, error.clone()).class, Class::Quota, "{error}");
        }
        let details = json!([{ "retryDelay": "1.5s" }]);
        let limit = sorted(
            429,
            json!({ "message": "check your billing", "details": details }),
        );
        assert_eq!(
            (limit.class, limit.wait_milliseconds),
            (Class::RateLimit, Some(1500))
        );
    }

    #[test]
    fn a_402_that_names_a_wait_passes() {
        let (status, names_wait) = (402, true);
        let date = None;
        assert_eq!(
            sort(
                Head {
                    status,
                    names_wait,
                    date
                },
                &json!({})
            )
            .class,
            Class::RateLimit
        );
    }

    #[test]
    fn the_other_classes_are_told_apart() {
        for (status, error, class) in [
            (
                400,
                json!({ "code": "context_length_exceeded" }),
                Class::TooLong,
            ),
            (
                400,
                json!({ "message": "prompt is too long: 9 > 8" }),
                Class::TooLong,
            ),
            (
                400,
                json!({ "details": [{ "reason": "API_KEY_INVALID" }] }),
                Class::BadKey,
            ),
            (
                400,
                json!({ "message": "Provider returned error", "metadata": { "raw": "prompt is too long" } }),
                Class::TooLong,
            ),
            (
                429,
                json!({ "message": "Request too large for gpt-5.5 on tokens per min" }),
                Class::TooLong,
            ),
            (404, json!("no such model"), Class::Rejected),
            (529, json!({}), Class::Overload),
            (200, json!({ "type": "overloaded_error" }), Class::Overload),
            (200, json!({ "type": "rate_limit_error" }), Class::RateLimit),
            (200, json!({ "code": "invalid_prompt" }), Class::Rejected),
        ] {
            assert_eq!(sorted(status, error.clone()).class, class, "{error}");
        }
    }
}
