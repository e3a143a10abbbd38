//! The key goes to the model's server and nowhere else.

use ringfence_gateway::CallError;
use serde_json::{Value, json};

use crate::support::{KEY, PROVIDERS, Reply, Rig, Server, post, replies, saying};

/// All that an agent of either kind, a person and the record get to see.
fn everything_seen(provider: &str, reply: Reply) -> String {
    let rig = Rig::new(provider, &Server::giving([reply]), "retries = 0");
    let asked = rig
        .gateway
        .ask(&saying(&format!("The repository holds {KEY}.")));
    let (endpoint, (path, body)) = (rig.serve(), replies::request(provider));
    let relayed = post(&endpoint, path, &body);
    format!(
        "{asked:?} {relayed:?} {:?} {:?}",
        endpoint.close(),
        rig.book.settled()
    )
}

#[test]
fn an_echoed_key_is_taken_out_wherever_the_chunks_end() {
    let error = json!({ "error": { "message": format!("Bad key {KEY}.") } }).to_string();
    for provider in PROVIDERS {
        let answer = replies::answer(provider);
        let echoing = answer.text().replace("resolved-1", KEY).replace("Voi", KEY);
        for reply in [
            Reply::new(401, "").chunked(&error, 5),
            Reply::new(400, "").chunked(&error, 5),
            Reply::new(200, &error),
            Reply::new(500, format!("<html><title>{KEY}</title>")),
            answer.chunked(&echoing, 5),
        ] {
            let seen = everything_seen(provider, reply);
            assert!(
                seen.matches("[key]").count() > 2 && !seen.contains(&KEY[12..24]),
                "{seen}"
            );
        }
    }
}

#[test]
fn a_key_that_comes_a_few_letters_to_an_event_reaches_neither_an_agent_nor_the_record() {
    let pieces = KEY
        .as_bytes()
        .chunks(3)
        .map(|piece| str::from_utf8(piece).unwrap());
    let chunks =
        pieces.map(|piece| json!({ "choices": [{ "delta": { "content": piece } }] }).to_string());
    let server = Server::giving([Reply::events(chunks.chain(["[DONE]".into()]))]);
    let rig = Rig::new("openai-chat", &server, "");
    let answer = rig.gateway.ask(&saying("Hello"));
    assert!(rig.book.settled()[0].1.reply.starts_with("[withheld"));
    assert_eq!(answer.unwrap().reply.turn.text, "[key]");

    let (path, body) = replies::request("openai-chat");
    let relayed = post(&rig.serve(), path, &body).body;
    let events = relayed
        .lines()
        .filter_map(|line| line.strip_prefix("data: "));
    let events = events.filter_map(|data| serde_json::from_str::<Value>(data).ok());
    let piece = |event: Value| {
        event["choices"][0]["delta"]["content"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(events.map(piece).collect::<String>(), "demo-key-Zq8[key]");
    assert!(relayed.ends_with("data: [DONE]\n\n"));
}

#[test]
fn a_redirect_is_not_followed_by_the_gateway_or_shown_to_an_agent() {
    let elsewhere = Server::giving([replies::answer("anthropic")]);
    for status in [301, 307, 308] {
        let reply = Reply::new(status, "").header("location", &format!("{}/{KEY}", elsewhere.url));
        let seen = everything_seen("anthropic", reply.clone());
        assert!(
            seen.contains(&format!("redirects to {}/[key]", elsewhere.url)) && !seen.contains(KEY),
            "{seen}"
        );
        let rig = Rig::new("anthropic", &Server::giving([reply]), "");
        assert!(matches!(
            rig.gateway.ask(&saying("Hello")),
            Err(CallError::Rejected { .. })
        ));
    }
    assert!(elsewhere.seen().is_empty());
}
