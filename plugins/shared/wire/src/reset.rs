//! How long an error says to wait. Each API has its own place for that, and some have only prose.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::json::items;

const BEFORE_A_WAIT: [&str; 3] = ["try again in ", "retry in ", "retry after "];

/// `message` is in lower case. A component has no clock, so `now` is the reply's own date.
pub(crate) fn wait(error: &Value, message: &str, now: Option<SystemTime>) -> Option<Duration> {
    let mut details = items(&error["details"]).iter();
    let delay = details.find_map(|detail| detail["retryDelay"].as_str());
    (delay.and_then(duration))
        .or_else(|| error["resets_in_seconds"].as_u64().map(Duration::from_secs))
        .or_else(|| {
            BEFORE_A_WAIT
                .iter()
                .find_map(|words| duration(message.split_once(words)?.1))
        })
        .or_else(|| reset_time(error, message)?.duration_since(now?).ok())
}

/// At the start of a text: `1m30s`, `14.036s` or `6 seconds`.
fn duration(text: &str) -> Option<Duration> {
    let mut words = text
        .split(' ')
        .map(|word| word.trim_end_matches(['.', ',', ')']));
    let first = words.next()?;
    let parse = |text: &str| humantime::parse_duration(text).ok();
    parse(first).or_else(|| parse(&format!("{first}{}", words.next()?)))
}

fn reset_time(error: &Value, message: &str) -> Option<SystemTime> {
    // Anthropic: "You will regain access on 2027-02-01 at 00:00 UTC."
    if let Some((_, rest)) = message.split_once("regain access on ") {
        let (day, time) = rest.split_once(" utc")?.0.split_once(" at ")?;
        return humantime::parse_rfc3339(&format!("{day}T{time}:00Z")).ok();
    }
    let of_openrouter = error["metadata"]["headers"]["X-RateLimit-Reset"].as_str();
    let since_epoch = match of_openrouter {
        Some(milliseconds) => Duration::from_millis(milliseconds.parse().ok()?),
        None => Duration::from_secs(error["resets_at"].as_u64()?),
    };
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wait_is_read_in_each_apis_form() {
        let now = Some(SystemTime::UNIX_EPOCH + Duration::from_secs(100));
        let milliseconds = |error, message| wait(&error, message, now).map(|it| it.as_millis());
        for (message, expected) in [
            ("please try again in 14.036s. visit us", Some(14_036)),
            ("please try again in 20ms.", Some(20)),
            ("please try again in 1h2m3.5s.", Some(3_723_500)),
            ("please retry after 6 seconds.", Some(6000)),
            (
                "you will regain access on 1970-01-01 at 00:02 utc.",
                Some(20_000),
            ),
            ("you will regain access on 1970-01-01 at 00:01 utc.", None),
            ("try again in a moment", None),
        ] {
            assert_eq!(milliseconds(json!({}), message), expected, "{message}");
        }
        for error in [
            json!({ "details": [{ "retryDelay": "7s" }] }),
            json!({ "resets_in_seconds": 7 }),
            json!({ "resets_at": 107 }),
            json!({ "metadata": { "headers": { "X-RateLimit-Reset": "107000" } } }),
        ] {
            assert_eq!(milliseconds(error, ""), Some(7000));
        }
    }
}
