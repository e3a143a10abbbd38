//! Vets an outside agent's request.
//!
//! Only what is known to be billed by its bytes and the cap gets through. An unknown option is
//! left out, since the answer is still an answer without it. An unknown tool or kind of content
//! is refused, since the model would not get what the agent meant it to. Only a PDF gives way to a
//! line of text: an agent that has read one sends it again with every request.

use ringfence_sdk::provider::{Model, Refusal, Request, Terms};
use serde_json::Value;

use crate::json::remove;

/// What the model reads in place of a file.
pub const FILE_LEFT_OUT: &str = "[ringfence left a file out here, because its cost has no bound. \
Convert it to text or images with a command, such as pdftotext, and read those.]";

/// The keys that ask for caching up to where they stand.
pub(crate) const CACHE_MARKS: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];

/// The path that was asked for, less its query and any prefix such as `/v1`.
pub fn route<'a>(request: &'a Request, terms: &Terms) -> &'a str {
    let path = request.path.split('?').next().unwrap_or_default();
    let below = |prefix: &str| {
        path.strip_prefix(prefix)
            .filter(|rest| rest.starts_with('/'))
    };
    let prefixes = [terms.base_path.as_str(), "/v1", "/v1beta"].into_iter();
    let route = prefixes.filter(|prefix| !prefix.is_empty()).find_map(below);
    route.unwrap_or(path).trim_end_matches('/')
}

/// Whether the request's query holds this `name=value`.
pub fn has_query(request: &Request, pair: &str) -> bool {
    let query = request.path.split_once('?').map_or("", |(_, query)| query);
    query.split('&').any(|given| given == pair)
}

/// Refuses a route, and names what is served.
pub fn not_served(route: &str, served: &str) -> Refusal {
    Refusal::Path(format!(
        "{route} is not served; this model takes POST {served}"
    ))
}

/// The body of a request for the one route that is served.
pub fn body_for(served: &str, request: &Request, terms: &Terms) -> Result<Value, Refusal> {
    match route(request, terms) {
        route if route == served => body(request),
        route => Err(not_served(route, served)),
    }
}

/// The body, which must be an object. It is written anew, so a key that it has twice arrives once.
pub fn body(request: &Request) -> Result<Value, Refusal> {
    let text = request.body.trim_start_matches('\u{feff}');
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
        .map(Value::Object)
        .map_err(|error| Refusal::Request(format!("the body is not a JSON object: {error}")))
}

/// An agent in JavaScript that cuts a text inside an emoji sends half of it, which serde refuses.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut next) = (json.to_owned(), 0);
    for (at, _) in json.match_indices('\\') {
        next = match (unit(at), unit(at + 6)) {
            _ if at < next => continue,
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at + 12,
            (Some(0xd800..0xe000), _) => {
                mended.replace_range(at + 2..at + 6, "fffd");
                at + 6
            }
            _ => at + 2,
        };
    }
    mended
}

/// Refuses something whose cost the request does not show.
pub fn unbounded(what: impl std::fmt::Display) -> Refusal {
    Refusal::Request(format!("{what} is refused, because its cost has no bound"))
}

/// Refuses a kind of tool or content.
pub fn unbounded_kind(what: &str, value: &Value) -> Refusal {
    unbounded(format_args!("{what} of type {}", value["type"]))
}

/// Refuses a body that turns on any of these.
pub fn refuse_keys(body: &Value, keys: &[&str]) -> Result<(), Refusal> {
    let is_on = |key: &&&str| match &body[**key] {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        _ => true,
    };
    let found = keys.iter().find(is_on);
    found.map_or(Ok(()), |key| Err(unbounded(format_args!("`{key}`"))))
}

/// Refuses a tool that reaches the web, unless the mandate allows those.
pub fn allow_web(model: &Model, tool: &Value) -> Result<(), Refusal> {
    if model.web_tools {
        return Ok(());
    }
    Err(Refusal::Request(format!(
        "the tool {} reaches the web, which takes `web-tools = true` under [mandate]",
        tool["type"]
    )))
}

/// Leaves only these keys in an object.
pub fn keep_keys(object: &mut Value, keys: &[&str]) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| keys.contains(&key.as_str()));
    }
}

/// The objects under a key: those of its array, or the one that stands there alone.
pub fn each<'a>(parent: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    all(parent, key)
        .iter_mut()
        .filter(|value| value.is_object())
}

pub(crate) fn all<'a>(parent: &'a mut Value, key: &str) -> &'a mut [Value] {
    match parent.get_mut(key) {
        Some(Value::Array(items)) => items,
        Some(alone) => std::slice::from_mut(alone),
        None => &mut [],
    }
}

/// Puts a part of this `kind` with [`FILE_LEFT_OUT`] in a file's place, under the same cache mark.
pub fn leave_file_out(part: &mut Value, kind: &str) {
    keep_keys(part, &CACHE_MARKS);
    (part["type"], part["text"]) = (kind.into(), FILE_LEFT_OUT.into());
}

/// How many answers beyond the first a field such as `n` asks for.
pub fn further_answers(count: &Value) -> Result<u32, Refusal> {
    match count.as_u64().and_then(|count| u32::try_from(count).ok()) {
        Some(count @ 1..) => Ok(count - 1),
        _ if count.is_null() => Ok(0),
        _ => Err(unbounded(format_args!("asking for {count} answers"))),
    }
}

/// Caches for the usual time. A longer one costs more than the model's `cache-write` price.
pub fn usual_caching(part: &mut Value) {
    for key in CACHE_MARKS {
        part.get_mut(key).map(|control| remove(control, "ttl"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_of_a_character_does_not_make_a_request_unreadable() {
        let request = Request {
            path: String::new(),
            headers: Vec::new(),
            body: r#"{"text": "\ud83d\ude00 \\ud83d \ude00 \ud83d"}"#.into(),
        };
        let text = "\u{1f600} \\ud83d \u{fffd} \u{fffd}";
        assert_eq!(body(&request).unwrap()["text"], text);
    }
}
