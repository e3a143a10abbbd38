//! What an outside agent gets.

use std::sync::{Arc, Barrier};

use ringfence_gateway::{CallError, Class, Notice};
use serde_json::json;

use crate::support::replies::{self, USAGE, error};
use crate::support::{KEY, PROVIDERS, Posted, Reply, Rig, Server, Step, cost, post, send, table};

const CHAT: &str = "openai-chat";

fn call(endpoint: &ringfence_gateway::Endpoint, provider: &str) -> Posted {
    let (path, body) = replies::request(provider);
    post(endpoint, path, &body)
}

#[test]
fn a_call_is_pinned_capped_keyed_and_metered_and_its_reply_passed_on_unchanged() {
    for provider in PROVIDERS {
        for reply in [replies::answer(provider), replies::whole(provider)] {
            let server = Server::giving([reply.clone()]);
            let rig = Rig::new(provider, &server, "max-output-tokens = 500");
            let endpoint = rig.serve();
            let got = call(&endpoint, provider);
            assert_eq!((got.status, got.body, got.cut), (200, reply.text(), false));
            assert_eq!(rig.book.pages().spent().0, cost(USAGE), "{provider}");
            let (seen, all) = (server.last(), format!("{:?}", server.last()));
            assert!(all.contains("main-model") && all.contains(KEY), "{all}");
            assert!(
                !all.contains("dearest") && !all.contains("Bearer any"),
                "{all}"
            );
            assert_eq!(replies::cap(&seen), 500);
            assert!(endpoint.close().is_none());
        }
    }
}

#[test]
fn openrouter_serves_the_responses_api_too() {
    let server = Server::giving([replies::answer("openai-responses")]);
    let rig = Rig::new("openrouter", &server, "");
    assert_eq!(call(&rig.serve(), "openai-responses").status, 200);
    assert_eq!(server.last().path, "/v1/responses");
    assert!(server.last().body["provider"]["max_price"].is_object());
    assert_eq!(rig.book.pages().spent().0, cost(USAGE));
}

#[test]
fn only_inference_is_served() {
    for provider in PROVIDERS {
        let server = Server::giving([replies::answer(provider)]);
        let rig = Rig::new(provider, &server, "");
        let (endpoint, (path, body)) = (rig.serve(), replies::request(provider));
        for other in [
            "/v1/files",
            "/v1/messages/batches",
            "/responses/compact",
            "/models/m:embedContent",
        ] {
            assert_eq!(
                post(&endpoint, other, &body).status,
                404,
                "{provider} {other}"
            );
        }
        let url = format!("{}{path}", endpoint.url());
        assert_eq!(send(|client| client.get(&url), || {}).status, 404);
        for junk in [&b"[1]"[..], b"{", b"\xff", &[b'['; 9999]] {
            assert_eq!(
                send(|client| client.post(&url).body(junk.to_vec()), || {}).status,
                400
            );
        }
        assert!(server.seen().is_empty() && endpoint.close().is_none());
        assert!(matches!(
            rig.book.pages().notices[..],
            [Notice::Refused { .. }, ..]
        ));
    }
}

#[test]
fn a_stream_is_passed_on_as_it_comes() {
    for provider in PROVIDERS {
        // The server sends no more until the agent has the first output.
        let (barrier, mut reply) = (Arc::new(Barrier::new(2)), replies::answer(provider));
        reply.steps.insert(2, Step::Meet(barrier.clone()));
        let rig = Rig::new(
            provider,
            &Server::giving([reply.clone()]),
            "stall-timeout = '10s'\nretries = 0",
        );
        let (endpoint, (path, body)) = (rig.serve(), replies::request(provider));
        let url = format!("{}{path}", endpoint.url());
        let got = send(
            |client| client.post(url).body(body.to_string()),
            || {
                barrier.wait();
            },
        );
        assert_eq!(got.body, reply.text());
    }
}

#[test]
fn a_spent_budget_gets_the_status_that_makes_each_agent_stop() {
    for (provider, status, word) in [
        ("anthropic", 402, "billing_error"),
        ("openai-responses", 429, "insufficient_quota"),
        ("gemini", 402, "RESOURCE_EXHAUSTED"),
    ] {
        let server = Server::giving([replies::answer(provider)]);
        let rig = Rig::new(provider, &server, "");
        rig.book.pages().budget.nano_usd = 1;
        let endpoint = rig.serve();
        assert!(endpoint.stopped().is_none());
        let got = call(&endpoint, provider);
        assert!(
            got.status == status && got.body.contains(word) && got.body.contains("budget"),
            "{got:?}"
        );
        assert!(
            matches!(endpoint.stopped(), Some(CallError::BudgetSpent { .. }))
                && server.seen().is_empty()
        );
    }
}

#[test]
fn an_agent_never_sees_an_outage_that_passes() {
    let first_event = Reply::events([json!({ "error": { "code": 502 } })]);
    let server = Server::giving([
        error(429, "rate_limit_error"),
        first_event,
        replies::answer(CHAT),
    ]);
    let rig = Rig::new(CHAT, &server, "");
    assert_eq!(call(&rig.serve(), CHAT).body, replies::answer(CHAT).text());
    assert_eq!(
        rig.book.classes(),
        [Some(Class::RateLimit), Some(Class::Overload), None]
    );
}

#[test]
fn after_a_final_outage_nothing_more_is_sent() {
    let server = Server::giving([error(503, "server_error"), replies::answer(CHAT)]);
    let endpoint = Rig::new(CHAT, &server, "retries = 0").serve();
    assert_eq!(
        [call(&endpoint, CHAT).status, call(&endpoint, CHAT).status],
        [429, 429]
    );
    assert!(
        matches!(endpoint.stopped(), Some(CallError::Outage { .. })) && server.seen().len() == 1
    );
}

#[test]
fn an_error_that_an_agent_can_mend_reaches_it_in_the_servers_words() {
    let too_long = error(400, "exceed_context_size_error");
    let endpoint = Rig::new(CHAT, &Server::giving([too_long.clone()]), "").serve();
    let got = call(&endpoint, CHAT);
    assert_eq!((got.status, got.body), (400, too_long.text()));
    assert!(endpoint.close().is_none());
}

#[test]
fn a_broken_stream_breaks_for_the_agent_and_is_an_outage_unless_it_gets_an_answer_later() {
    let broken = replies::answer("gemini").after(2, Step::send(""));
    for calls in [1, 2] {
        let server = Server::giving([broken.clone(), replies::answer("gemini")]);
        let endpoint = Rig::new("gemini", &server, "").serve();
        let cuts: Vec<_> = (0..calls).map(|_| call(&endpoint, "gemini").cut).collect();
        assert_eq!(cuts, [true, false][..calls]);
        assert!(endpoint.stopped().is_none());
        assert_eq!(
            matches!(endpoint.close(), Some(CallError::Outage { .. })),
            calls == 1
        );
    }
}

#[test]
fn streams_that_keep_breaking_lead_to_the_fallback_if_it_speaks_the_agents_api() {
    for (fallback, is_used) in [("openrouter", true), ("anthropic", false)] {
        let first = Server::giving([replies::answer(CHAT).after(2, Step::Cut)]);
        let second = Server::giving([replies::answer(fallback)]);
        let main = table("main", CHAT, &first.url, "fallback = 'other'\nretries = 1");
        let endpoint =
            Rig::configured(&(main + &table("other", fallback, &second.url, ""))).serve();
        assert!(call(&endpoint, CHAT).cut && call(&endpoint, CHAT).cut);
        assert_eq!(call(&endpoint, CHAT).status == 200, is_used);
        assert_eq!(
            (first.seen().len(), endpoint.close().is_none()),
            (2, is_used)
        );
    }
}

#[test]
fn closing_settles_a_call_that_is_under_way() {
    let barrier = Arc::new(Barrier::new(2));
    let reply = replies::answer(CHAT)
        .after(1, Step::Meet(barrier.clone()))
        .after(2, Step::Stall);
    let rig = Rig::new(CHAT, &Server::giving([reply]), "stall-timeout = '10s'");
    let (endpoint, (path, body)) = (rig.serve(), replies::request(CHAT));
    let url = format!("{}{path}", endpoint.url());
    let agent =
        std::thread::spawn(move || send(|client| client.post(url).body(body.to_string()), || {}));
    barrier.wait();
    assert!(endpoint.close().is_none());
    assert_eq!(rig.book.classes(), [Some(Class::Abandoned)]);
    agent.join().unwrap();
}

#[test]
fn an_agents_betas_are_passed_on_and_its_other_headers_are_not() {
    let server = Server::giving([replies::answer("anthropic")]);
    let rig = Rig::new("anthropic", &server, "");
    let (endpoint, (path, body)) = (rig.serve(), replies::request("anthropic"));
    let url = format!("{}{path}", endpoint.url());
    send(
        |client| {
            client
                .post(url)
                .header("anthropic-beta", "a, b")
                .header("cookie", "c")
                .body(body.to_string())
        },
        || {},
    );
    let seen = server.last();
    assert_eq!(seen.path, "/v1/messages?beta=true");
    assert_eq!(seen.headers["x-api-key"], KEY);
    assert_eq!(seen.headers["anthropic-beta"], "a,b");
    assert!(!seen.headers.contains_key("cookie"));
}

#[test]
fn a_longer_conversation_is_kept_as_one_insertion_into_the_one_before() {
    let server = Server::giving([replies::answer("openai-chat")]);
    let rig = Rig::new("openai-chat", &server, "");
    let endpoint = rig.serve();
    for text in ["Hello", "Hello again"] {
        let body = json!({ "messages": [{ "role": "user", "content": text }], "stream": true });
        post(&endpoint, "/chat/completions", &body);
    }
    let calls = rig.book.settled();
    let [first, second] = [0, 1].map(|at| calls[at].1.handed.clone().unwrap().question);
    assert_eq!(second.replace(" again", ""), first);
    assert!(first.find("Hello") < first.find("headers"));
    let question = serde_json::from_str::<ringfence_runtime::provider::Question>(&first);
    assert!(question.unwrap().size() > 0);
}
