//! Replies that are no answer: how each is classed, and what it is charged.

use ringfence_gateway::{CallError, Class, Trouble};
use ringfence_runtime::chat::Usage;
use serde_json::json;

use crate::support::replies::{self, USAGE};
use crate::support::{PROVIDERS, Reply, Rig, Server, Step, cost, saying};

/// The outage that a reply ends in. It has no usage, so its whole reservation must stand.
#[track_caller]
fn outage(provider: &str, reply: Reply, more: &str) -> Trouble {
    let rig = Rig::new(
        provider,
        &Server::giving([reply]),
        &format!("retries = 0\n{more}"),
    );
    let result = rig.gateway.ask(&saying("Hello"));
    let Err(CallError::Outage { trouble, .. }) = result else {
        panic!("{provider}: {result:?}");
    };
    let (call, end) = rig.book.settled().remove(0);
    assert_eq!(
        (end.charged, end.trouble),
        (call.reserved, Some(trouble.clone())),
        "{provider}"
    );
    assert!(end.reply.len() <= 64 << 10);
    trouble
}

#[test]
fn a_proxys_page_is_named_as_one() {
    let page = "<!DOCTYPE html>\n<html><title> Sign in </title>\n<body>Please.</body></html>";
    for provider in PROVIDERS {
        let trouble = outage(provider, Reply::new(200, page), "");
        let expected =
            "malformed reply: the server sent an HTML page titled \"Sign in\" (HTTP 200)";
        assert_eq!(trouble.to_string(), expected);
        assert_eq!(
            outage(provider, Reply::new(502, page), "").class,
            Class::Overload
        );
    }
}

#[test]
fn a_body_that_is_no_reply_is_malformed() {
    for provider in PROVIDERS {
        for body in [
            "",
            "{}",
            "[]",
            "null",
            "7",
            r#"{"choices":[]}"#,
            "data: {oops\n\n",
        ] {
            assert_eq!(
                outage(provider, Reply::new(200, body), "").class,
                Class::Malformed,
                "{provider} {body}"
            );
        }
    }
}

#[test]
fn an_error_under_200_is_an_error_and_costs_only_after_some_output() {
    let error = json!({ "error": { "type": "overloaded_error", "message": "Busy." } });
    for provider in PROVIDERS {
        let late = replies::answer(provider).after(2, Step::send(format!("data: {error}\n\n")));
        assert_eq!(
            outage(provider, late, "").to_string(),
            "server error: Busy. (HTTP 200)"
        );
        let rig = Rig::new(
            provider,
            &Server::giving([Reply::new(200, &error)]),
            "retries = 0",
        );
        assert!(matches!(rig.gateway.greet(), Err(CallError::Outage { .. })));
        assert_eq!(rig.book.pages().spent(), (0, 0), "{provider}");
    }
}

#[test]
fn a_failure_that_reports_its_usage_is_charged_that() {
    for (provider, from, to) in [
        ("openrouter", r#":"tool_calls""#, r#":"error""#),
        ("openai-responses", "response.completed", "response.failed"),
        ("gemini", "STOP", "MALFORMED_FUNCTION_CALL"),
    ] {
        let reply = replies::answer(provider);
        let text = reply.text().replace(from, to);
        let rig = Rig::new(
            provider,
            &Server::giving([reply.chunked(&text, 999)]),
            "retries = 0",
        );
        assert!(
            matches!(
                rig.gateway.ask(&saying("Hello")),
                Err(CallError::Outage { .. })
            ),
            "{provider}"
        );
        assert_eq!(rig.book.pages().spent().0, cost(USAGE), "{provider}");
    }
}

#[test]
fn a_stream_that_ends_early_is_broken_however_it_ends() {
    for provider in PROVIDERS {
        for end in [Step::Cut, Step::send(""), Step::send("data: {\"cho")] {
            let reply = replies::answer(provider).after(2, end);
            assert_eq!(
                outage(provider, reply, "").class,
                Class::Broken,
                "{provider}"
            );
        }
    }
}

#[test]
fn a_running_count_on_a_broken_stream_is_not_the_bill() {
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 1 });
    let chunk = json!({ "choices": [{ "delta": { "content": "a" } }], "usage": usage });
    assert_eq!(
        outage("openai-chat", Reply::events([chunk]), "").class,
        Class::Broken
    );
}

#[test]
fn a_stream_that_falls_silent_has_stalled() {
    let reply = replies::answer("anthropic").after(2, Step::Stall);
    assert_eq!(
        outage("anthropic", reply, "stall-timeout = '300ms'").class,
        Class::Stalled
    );
}

#[test]
fn a_stream_without_end_is_stopped() {
    let chunk = json!({ "choices": [{ "delta": { "content": "a".repeat(4000) } }] });
    for filler in [
        format!("data: {chunk}\n\n"),
        "a".repeat(4000),
        ": ping\n".repeat(500),
    ] {
        let reply = replies::answer("openai-chat").after(2, Step::Forever(filler));
        assert_eq!(
            outage("openai-chat", reply, "max-output-tokens = 16").class,
            Class::Endless
        );
    }
}

#[test]
fn an_answer_without_usage_is_charged_its_reservation() {
    let nothing = Usage {
        input: 0,
        cache_read: 0,
        cache_write: 0,
        output: 0,
    };
    for provider in PROVIDERS {
        let reply = replies::answer(provider);
        let text = reply.text().replace("\"usage", "\"other");
        for reply in [
            reply.chunked(&text, 999),
            Reply::events(replies::events(provider, nothing)),
        ] {
            let rig = Rig::new(provider, &Server::giving([reply]), "");
            assert_eq!(
                rig.gateway.ask(&saying("Hello")).unwrap().reply.usage,
                None,
                "{provider}"
            );
            let (call, end) = rig.book.settled().remove(0);
            assert_eq!(end.charged, call.reserved);
        }
    }
}
