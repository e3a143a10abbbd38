//! A request that extends an earlier one is bounded by what the API counted for that.

use base64::prelude::{BASE64_STANDARD, Engine};
use ringfence_gateway::CallError;
use ringfence_runtime::chat::{Message, ToolResult};
use ringfence_runtime::provider::{Question, Request};
use serde_json::{Value, json};

use crate::support::vendor::{Act, Vendor};
use crate::support::{Rig, saying};

#[test]
fn most_of_a_budget_can_be_used_and_the_bill_never_passes_it() {
    for (provider, name) in [
        ("anthropic", "claude-fable-5-2"),
        ("anthropic", "claude-opus-5-6"),
        ("openai-responses", "gpt-6.3-astra"),
        ("openai-chat", "gpt-5.5"),
    ] {
        let vendor = Vendor::new(|_| Act::calls("shell", json!({ "command": "ls" })));
        let rig = Rig::configured(&vendor.table(provider, name));
        // A first request of 50 KB, and about 2,000 tokens more with each call.
        let mut conversation = saying(&"text ".repeat(10_000));
        let error = loop {
            let turn = match rig.gateway.ask(&conversation) {
                Ok(answer) => answer.reply.turn,
                Err(error) => break error,
            };
            let result = ToolResult {
                call_id: turn.calls[0].id.clone(),
                name: "shell".into(),
                output: "line\n".repeat(1200),
                failed: false,
            };
            conversation
                .messages
                .extend([Message::Assistant(turn), Message::Tool(result)]);
        };
        assert!(matches!(error, CallError::BudgetSpent { .. }), "{error}");
        let (bill, calls) = (vendor.account().bill, rig.book.settled());
        println!("{name}: {} calls, ${:.2}", calls.len(), bill as f64 / 1e9);
        assert!(
            (3_500_000_000..=5_000_000_000).contains(&bill),
            "{name}: {bill}"
        );
        assert_eq!(rig.book.pages().spent().0, bill, "{name}");
        assert!(
            calls
                .iter()
                .all(|(call, end)| end.charged.input_tokens <= call.reserved.input_tokens)
        );
    }
}

/// The tokens of input that are reserved for this request.
fn reserved(rig: &Rig, path: &str, body: &Value) -> u64 {
    let (path, body) = (path.into(), body.to_string());
    let request = Request {
        path,
        headers: Vec::new(),
        body,
    };
    rig.gateway.send(&Question::Relayed(request)).unwrap();
    rig.book.settled().pop().unwrap().0.reserved.input_tokens
}

#[test]
fn only_what_was_surely_counted_before_is_trusted() {
    let (long, mark) = ("x".repeat(35_000), json!({ "type": "ephemeral" }));
    let user = |content: Value| json!({ "role": "user", "content": content });
    let tool =
        |is_deferred| json!({ "name": "t", "description": long, "defer_loading": is_deferred });
    let first = json!({
        "messages": [user(json!([{ "type": "text", "text": long, "cache_control": mark }])), user(json!("Go"))],
        "tools": [tool(false), tool(true)],
    });
    // The server counts 30,000 tokens for the first request. Each long text is 35,000 bytes.
    let (trusted, one_more, not_trusted) = (65_000..68_000, 100_000..103_000, 105_000..108_000);
    for (place, value, expected) in [
        ("/messages/0", user(json!(long)), trusted),
        ("/messages/1", user(json!("Stop")), not_trusted.clone()),
        ("/messages/0/role", json!("user"), 65_000..68_000),
        ("/tools/0/name", json!("other"), one_more),
        (
            "/thinking",
            json!({ "type": "adaptive" }),
            not_trusted.clone(),
        ),
        ("/context_management", json!({ "edits": [] }), not_trusted),
    ] {
        let vendor = Vendor::new(|_| Act::says("Hello"));
        let rig = Rig::configured(&vendor.table("anthropic", "claude-opus-5-6"));
        reserved(&rig, "/messages", &first);
        let mut second = first.clone();
        second["messages"]
            .as_array_mut()
            .unwrap()
            .push(user(json!("More")));
        match second.pointer_mut(place) {
            Some(old) => *old = value,
            None => second[&place[1..]] = value,
        }
        let tokens = reserved(&rig, "/messages", &second);
        assert!(expected.contains(&tokens), "{place}: {tokens}");
    }
}

/// The start of a PNG of this size, and 600 KB more.
fn png(width: u32, height: u32) -> String {
    let head = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    BASE64_STANDARD.encode(
        [
            head,
            &width.to_be_bytes()[..],
            &height.to_be_bytes(),
            &[7; 600_000],
        ]
        .concat(),
    )
}

#[test]
fn an_image_counts_by_its_apis_rule_and_not_by_its_bytes() {
    let vendor = Vendor::new(|_| Act::says("Hello"));
    let rig = Rig::configured(&vendor.table("openai-responses", "gpt-6.2-sol"));
    for (data, expected) in [
        (png(1920, 1080), 5100..5800),
        (png(8000, 8000), 156_250..157_000),
        ("AAAA".repeat(25_000), 150_000..151_000),
    ] {
        let image =
            json!({ "type": "input_image", "image_url": format!("data:image/png;base64,{data}") });
        let tokens = reserved(
            &rig,
            "/responses",
            &json!({ "input": [{ "role": "user", "content": [image] }] }),
        );
        assert!(expected.contains(&tokens), "{tokens}");
    }
    let rig = Rig::configured(&vendor.table("anthropic", "claude-fable-5-2"));
    let source = json!({ "type": "base64", "media_type": "image/png", "data": png(1920, 1080) });
    let message = json!({ "role": "user", "content": [{ "type": "image", "source": source }] });
    let first = reserved(&rig, "/messages", &json!({ "messages": [message] }));
    let second = reserved(
        &rig,
        "/messages",
        &json!({ "messages": [message, message] }),
    );
    assert!(
        (8000..8600).contains(&first) && (9600..10_300).contains(&second),
        "{first} {second}"
    );
}
