//! What an outside agent may ask for.

use ringfence_gateway::Amount;
use serde_json::{Value, json};

use crate::support::{Posted, Rig, Server, post, replies};

/// Sends the usual request with these fields. Returns what was sent on and reserved, or the refusal.
fn relay(provider: &str, more: &str, fields: Value) -> Result<(Value, Amount), Posted> {
    let server = Server::giving([replies::answer(provider)]);
    let rig = Rig::new(
        provider,
        &server,
        &format!("max-output-tokens = 500\n{more}"),
    );
    let (path, mut body) = replies::request(provider);
    body.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    let got = post(&rig.serve(), path, &body);
    match server.seen().pop() {
        Some(seen) => Ok((seen.body, rig.book.settled()[0].0.reserved)),
        None => Err(got),
    }
}

fn content(key: &str, part: Value) -> Value {
    json!({ key: [{ "role": "user", "content": [part] }] })
}

const WEB: &str = "[mandate]\nweb-tools = true";

#[test]
fn what_has_no_bound_is_refused_even_where_the_web_is_allowed() {
    let url = "https://images.invalid/a.png";
    let nested = json!([{ "type": "namespace", "tools": [{ "type": "mcp" }] }]);
    let image = json!({ "type": "image", "source": { "type": "url", "url": url } });
    let added =
        json!({ "type": "tool_definition", "definition": { "type": "code_execution_20260120" } });
    for (provider, fields) in [
        ("openai-chat", json!({ "web_search_options": {} })),
        ("openai-chat", json!({ "n": "9" })),
        (
            "openai-chat",
            content(
                "messages",
                json!({ "type": "image_url", "image_url": { "url": url } }),
            ),
        ),
        (
            "openai-chat",
            content(
                "messages",
                json!({ "type": "file", "file": { "file_id": "f" } }),
            ),
        ),
        ("openrouter", json!({ "plugins": [{ "id": "web" }] })),
        (
            "openrouter",
            json!({ "tools": [{ "type": "openrouter:web_search" }] }),
        ),
        ("openai-responses", json!({ "previous_response_id": "r" })),
        ("openai-responses", json!({ "background": true })),
        (
            "openai-responses",
            json!({ "tools": [{ "type": "shell" }] }),
        ),
        ("openai-responses", json!({ "input": [{ "id": "stored" }] })),
        (
            "openai-responses",
            json!({ "input": [{ "type": "additional_tools", "tools": nested }] }),
        ),
        (
            "openai-responses",
            content("input", json!({ "type": "input_file", "file_url": "x" })),
        ),
        ("anthropic", json!({ "mcp_servers": [{}] })),
        (
            "anthropic",
            json!({ "tools": [{ "type": "code_execution_20260120" }] }),
        ),
        (
            "anthropic",
            content(
                "messages",
                json!({ "type": "tool_result", "content": [image] }),
            ),
        ),
        (
            "anthropic",
            content(
                "messages",
                json!({ "type": "tool_addition", "tool": added }),
            ),
        ),
        (
            "gemini",
            json!({ "tools": [{ "functionDeclarations": [], "google_search": {} }] }),
        ),
        ("gemini", json!({ "cached_content": "c" })),
        (
            "gemini",
            json!({ "contents": { "parts": { "file_data": { "file_uri": url } } } }),
        ),
    ] {
        let got = relay(provider, WEB, fields.clone()).expect_err(&fields.to_string());
        assert!(
            got.status == 400 && got.body.contains("no bound"),
            "{fields}: {got:?}"
        );
    }
}

#[test]
fn a_web_tool_needs_the_mandate_and_reserves_a_whole_context_for_each_pass() {
    for (provider, tool, limit, passes) in [
        ("openai-responses", "web_search", "/max_tool_calls", 4),
        ("anthropic", "web_search_20250305", "/tools/0/max_uses", 11),
    ] {
        let fields = json!({ "tools": [{ "type": tool, "max_uses": 99 }], "max_tool_calls": 99 });
        let refusal = |more| relay(provider, more, fields.clone()).unwrap_err().body;
        assert!(refusal("").contains("web-tools = true"));
        assert!(refusal(WEB).contains("no bound until the model has `settings = { context-window"));
        let bounded = format!("settings = {{ context-window = 200_000 }}\n{WEB}");
        let (sent, reserved) = relay(provider, &bounded, fields).unwrap();
        assert_eq!(sent.pointer(limit), Some(&json!(3)));
        assert_eq!(
            (
                reserved.input_tokens / 200_000,
                reserved.output_tokens / 500
            ),
            (passes, passes)
        );
    }
}

#[test]
fn openrouter_gets_no_web_tool() {
    let server = Server::giving([replies::answer("openai-responses")]);
    let rig = Rig::new("openrouter", &server, WEB);
    let body = json!({ "input": "Hello", "tools": [{ "type": "web_search" }] });
    assert!(
        post(&rig.serve(), "/responses", &body)
            .body
            .contains("no bound")
    );
}

#[test]
fn long_texts_arrive_as_they_were_and_count_towards_the_reservation() {
    let long = "print(\"é\\\0\")\n".repeat(500);
    let part = json!({ "type": "text", "text": long });
    for (provider, fields) in [
        ("openai-chat", content("messages", part.clone())),
        ("openai-responses", json!({ "instructions": long })),
        (
            "anthropic",
            json!({ "system": long, "stop_sequences": ["\u{0}0"] }),
        ),
        ("gemini", json!({ "contents": [{ "parts": [part] }] })),
    ] {
        let (sent, reserved) = relay(provider, "", fields.clone()).unwrap();
        let mut given = fields.as_object().unwrap().iter();
        assert!(given.all(|(key, value)| sent[key] == *value), "{provider}");
        assert!(reserved.input_tokens > sent.to_string().len() as u64);
    }
}

#[test]
fn what_would_change_the_model_the_price_or_the_cap_is_left_out() {
    let cached = json!({ "type": "text", "text": "a", "cache_control": { "type": "ephemeral", "ttl": "dearer" } });
    for (provider, fields) in [
        (
            "openai-chat",
            json!({ "service_tier": "dearer", "n_predict": "dearer", "MAX_TOKENS": "dearer" }),
        ),
        (
            "openrouter",
            json!({ "models": ["dearer"], "provider": { "order": ["dearer"] } }),
        ),
        (
            "openai-responses",
            json!({ "service_tier": "dearer", "reasoning": { "mode": "dearer" } }),
        ),
        (
            "anthropic",
            json!({ "speed": "dearer", "fallbacks": [{ "model": "dearer" }], "system": [cached] }),
        ),
        (
            "anthropic",
            json!({ "context_management": { "edits": [{ "type": "compact_dearer" }] } }),
        ),
        (
            "gemini",
            json!({ "model": "dearer", "generation_config": { "response_modalities": ["dearer"] } }),
        ),
    ] {
        let (sent, _) = relay(provider, "", fields).unwrap();
        assert!(!sent.to_string().contains("dearer"), "{sent}");
    }
}

#[test]
fn an_agents_own_options_and_lower_cap_are_kept() {
    let tools = json!([{ "type": "function", "function": { "name": "f", "parameters": { "type": "web_search" } } }]);
    let fields =
        json!({ "temperature": 0.5, "tools": tools, "max_tokens": 7, "reasoning_effort": "low" });
    let (sent, reserved) = relay("openai-chat", "", fields.clone()).unwrap();
    assert!(
        fields
            .as_object()
            .unwrap()
            .iter()
            .all(|(key, value)| sent[key] == *value),
        "{sent}"
    );
    assert_eq!(
        (reserved.output_tokens, &sent["stream_options"]),
        (7, &json!({ "include_usage": true }))
    );
    assert_eq!(
        relay("openai-chat", "reasoning = 'high'", fields)
            .unwrap()
            .0["reasoning_effort"],
        "high"
    );
}

#[test]
fn several_answers_and_images_are_reserved_for() {
    let reserved = |provider, fields| relay(provider, "", fields).unwrap().1;
    assert_eq!(
        reserved("openai-chat", json!({ "n": 3 })).output_tokens,
        1500
    );
    assert_eq!(
        reserved(
            "gemini",
            json!({ "generation_config": { "candidate_count": 2 } })
        )
        .output_tokens,
        1000
    );
    let image = json!({ "type": "image", "source": { "type": "base64", "data": "AA==" } });
    assert!(reserved("anthropic", content("messages", image)).input_tokens > 8000);
}

#[test]
fn thinking_that_no_longer_fits_under_the_cap_is_turned_off() {
    let fields = json!({ "thinking": { "type": "enabled", "budget_tokens": 30_000 } });
    assert_eq!(
        relay("anthropic", "", fields).unwrap().0.get("thinking"),
        None
    );
}
