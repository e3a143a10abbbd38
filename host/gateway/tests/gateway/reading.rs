//! What each provider makes of a reply.

use ringfence_runtime::chat::{Stop, ToolCall, Usage};
use serde_json::json;

use crate::support::replies::{self, ARGUMENTS, TEXT, USAGE};
use crate::support::{PROVIDERS, Reply, Rig, Server, cost, saying};

#[track_caller]
fn assert_understood(provider: &str, reply: Reply) {
    let rig = Rig::new(provider, &Server::giving([reply]), "");
    let answer = rig.gateway.ask(&saying("Hello")).expect(provider);
    let call = ToolCall {
        id: "c1".into(),
        name: "shell".into(),
        arguments: ARGUMENTS.into(),
    };
    let (reply, end) = (answer.reply, rig.book.settled().remove(0).1);
    assert_eq!(
        (reply.turn.text.as_str(), reply.turn.calls),
        (TEXT, vec![call]),
        "{provider}"
    );
    assert_eq!(
        (reply.stop, reply.usage),
        (Stop::Complete, Some(USAGE)),
        "{provider}"
    );
    assert_eq!(end.answered_by.as_deref(), Some("resolved-1"), "{provider}");
    assert_eq!(end.charged.nano_usd, cost(USAGE), "{provider}");
    assert_eq!(
        (end.charged.input_tokens, end.charged.output_tokens),
        (50, 12),
        "{provider}"
    );
}

#[test]
fn every_api_gives_the_same_answer_streamed_or_not() {
    for provider in PROVIDERS {
        assert_understood(provider, replies::answer(provider));
        assert_understood(provider, replies::whole(provider));
    }
}

#[test]
fn chunk_edges_line_endings_and_a_byte_order_mark_change_nothing() {
    for provider in PROVIDERS {
        let (stream, whole) = (replies::answer(provider), replies::whole(provider));
        for (ending, size) in [("\n", 1), ("\r\n", 7), ("\r", 100_000)] {
            let text = format!("\u{feff}: hello\n\n{}", stream.text()).replace('\n', ending);
            assert_understood(provider, stream.clone().chunked(&text, size));
            let text = format!("\u{feff}\n{}", whole.text()).replace('\n', ending);
            assert_understood(provider, whole.clone().chunked(&text, size));
        }
    }
}

#[test]
fn a_cache_write_has_its_own_price() {
    let usage = Usage {
        cache_write: 7,
        ..USAGE
    };
    for provider in ["openai-chat", "openai-responses", "anthropic"] {
        let rig = Rig::new(
            provider,
            &Server::giving([Reply::events(replies::events(provider, usage))]),
            "",
        );
        assert_eq!(
            rig.gateway.ask(&saying("Hello")).unwrap().reply.usage,
            Some(usage)
        );
        assert_eq!(rig.book.pages().spent(), (cost(usage), 69), "{provider}");
    }
}

#[test]
fn the_cap_and_a_refusal_are_told_from_a_finished_answer() {
    let incomplete = r#""response":{"incomplete_details":{"reason":"content_filter"},"usage""#;
    for (provider, from, to, stop) in [
        (
            "openai-chat",
            r#":"tool_calls""#,
            r#":"length""#,
            Stop::Length,
        ),
        (
            "openai-chat",
            r#":"tool_calls""#,
            r#":"content_filter""#,
            Stop::Refused,
        ),
        (
            "openai-responses",
            "response.completed",
            "response.incomplete",
            Stop::Length,
        ),
        (
            "openai-responses",
            r#""response":{"usage""#,
            incomplete,
            Stop::Refused,
        ),
        (
            "anthropic",
            r#"reason":"tool_use"#,
            r#"reason":"max_tokens"#,
            Stop::Length,
        ),
        (
            "anthropic",
            r#"reason":"tool_use"#,
            r#"reason":"refusal"#,
            Stop::Refused,
        ),
        ("gemini", "STOP", "MAX_TOKENS", Stop::Length),
        ("gemini", "STOP", "SAFETY", Stop::Refused),
    ] {
        let reply = replies::answer(provider);
        let text = reply.text().replace(from, to);
        let rig = Rig::new(provider, &Server::giving([reply.chunked(&text, 999)]), "");
        assert_eq!(
            rig.gateway.ask(&saying("Hello")).unwrap().reply.stop,
            stop,
            "{provider} {to}"
        );
    }
}

#[test]
fn tool_calls_without_index_or_id_stay_apart() {
    let call = |name| json!({ "function": { "name": name, "arguments": { "a": 1 } } });
    let delta = json!({ "tool_calls": [call("one"), call("two")] });
    let chunk = json!({ "choices": [{ "delta": delta, "finish_reason": "stop" }] });
    let rig = Rig::new("openai-chat", &Server::giving([Reply::events([chunk])]), "");
    let calls = rig.gateway.ask(&saying("Hello")).unwrap().reply.turn.calls;
    let read: Vec<_> = calls
        .iter()
        .map(|call| format!("{} {}", call.name, call.arguments))
        .collect();
    assert_eq!(read, [r#"one {"a":1}"#, r#"two {"a":1}"#]);
    assert!(!calls[0].id.is_empty() && calls[0].id != calls[1].id);
}
