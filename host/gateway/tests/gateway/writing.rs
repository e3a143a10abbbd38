//! What each provider sends for an agent component's conversation.

use ringfence_runtime::chat::{Conversation, Message, ToolResult, Turn};
use serde_json::{Value, json};

use crate::support::replies::{self, ARGUMENTS, TEXT, USAGE};
use crate::support::{KEY, PROVIDERS, Rig, Seen, Server, cost, saying, table};

fn after(turn: Turn) -> Conversation {
    let mut conversation = saying("Hello");
    let call_id = turn.calls[0].id.clone();
    let result = ToolResult {
        call_id,
        name: "shell".into(),
        output: "a.py".into(),
        failed: false,
    };
    conversation
        .messages
        .extend([Message::Assistant(turn), Message::Tool(result)]);
    conversation
}

/// The request that follows a turn with a thought and a tool call.
fn second_request(provider: &str, more: &str) -> Seen {
    let server = Server::giving([replies::answer(provider)]);
    let rig = Rig::new(
        provider,
        &server,
        &format!("max-output-tokens = 4000\n{more}"),
    );
    let first = rig.gateway.ask(&saying("Hello")).unwrap();
    rig.gateway.ask(&after(first.reply.turn)).unwrap();
    let (seen, record) = (server.last(), rig.book.settled().remove(1).0);
    assert_eq!(
        serde_json::from_str::<Value>(&record.request).unwrap(),
        seen.body
    );
    assert_eq!(
        (record.provider.as_str(), record.model.as_str()),
        (provider, "main-model")
    );
    assert!(record.reserved.input_tokens >= seen.bytes && record.digest.starts_with("sha256:"));
    assert_eq!(record.reasoning.is_some(), more.contains("reasoning"));
    seen
}

fn schema() -> Value {
    serde_json::from_str(&saying("").tools[0].parameters).unwrap()
}

#[test]
fn chat_completions() {
    let seen = second_request("openai-chat", "reasoning = 'high'");
    assert_eq!(seen.path, "/v1/chat/completions");
    assert_eq!(seen.headers["authorization"], format!("Bearer {KEY}"));
    let call = json!({ "id": "c1", "type": "function", "function": { "name": "shell", "arguments": ARGUMENTS } });
    let thought =
        json!({ "type": "reasoning.text", "index": 0, "text": "Hmm.", "signature": "signed" });
    let tool = json!({ "name": "shell", "description": "Runs a command.", "parameters": schema() });
    let expected = json!({
        "model": "main-model", "max_tokens": 4000, "max_completion_tokens": 4000, "reasoning_effort": "high",
        "stream": true, "stream_options": { "include_usage": true },
        "tools": [{ "type": "function", "function": tool }],
        "messages": [
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": "Hello" },
            { "role": "assistant", "content": TEXT, "tool_calls": [call], "reasoning_details": [thought] },
            { "role": "tool", "tool_call_id": "c1", "content": "a.py" },
        ],
    });
    assert_eq!(seen.body, expected);
}

#[test]
fn the_cap_goes_under_the_keys_that_a_server_takes() {
    let server = Server::giving([replies::answer("openai-chat")]);
    for (model, settings, keys) in [
        ("gpt-5.5", "", [true, false]),
        ("gpt-oss-20b", "", [true, true]),
        ("other", "cap-key = 'max_tokens'", [false, true]),
    ] {
        let table = table(
            "main",
            "openai-chat",
            &server.url,
            &format!("settings = {{ {settings} }}"),
        );
        Rig::configured(&table.replace("main-model", model))
            .gateway
            .ask(&saying("Hello"))
            .unwrap();
        let body = server.last().body;
        assert_eq!(
            ["max_completion_tokens", "max_tokens"].map(|key| body[key] == 64_000),
            keys,
            "{model}"
        );
    }
}

#[test]
fn responses() {
    let seen = second_request("openai-responses", "reasoning = 'high'");
    let [thought, message, call] = replies::output_items();
    let result = json!({ "type": "function_call_output", "call_id": "c1", "output": "a.py" });
    let expected = json!({
        "model": "main-model", "max_output_tokens": 4000, "reasoning": { "effort": "high" },
        "stream": true, "store": false, "include": ["reasoning.encrypted_content"], "instructions": "Be brief.",
        "tools": [{ "type": "function", "name": "shell", "description": "Runs a command.", "parameters": schema(), "strict": false }],
        "input": [{ "role": "user", "content": "Hello" }, thought, message, call, result],
    });
    assert_eq!((seen.path.as_str(), seen.body), ("/v1/responses", expected));
}

#[test]
fn messages() {
    let seen = second_request("anthropic", "reasoning = 'high'");
    assert_eq!(seen.headers["x-api-key"], KEY);
    assert_eq!(seen.headers["anthropic-version"], "2023-06-01");
    let cached = json!({ "type": "ephemeral" });
    let result = json!({ "type": "tool_result", "tool_use_id": "c1", "content": "a.py", "is_error": false, "cache_control": cached });
    let expected = json!({
        "model": "main-model", "max_tokens": 4000, "stream": true,
        "thinking": { "type": "adaptive" }, "output_config": { "effort": "high" },
        "system": [{ "type": "text", "text": "Be brief.", "cache_control": cached }],
        "tools": [{ "name": "shell", "description": "Runs a command.", "input_schema": schema() }],
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "Hello", "cache_control": cached }] },
            { "role": "assistant", "content": [
                { "type": "thinking", "thinking": "Hmm.", "signature": "signed" },
                { "type": "text", "text": TEXT },
                { "type": "tool_use", "id": "c1", "name": "shell", "input": { "command": "ls" } },
            ] },
            { "role": "user", "content": [result] },
        ],
    });
    assert_eq!((seen.path.as_str(), seen.body), ("/v1/messages", expected));
}

#[test]
fn a_count_of_thinking_tokens_stays_below_the_cap() {
    let thinking = |more| second_request("anthropic", more).body["thinking"].clone();
    assert_eq!(
        thinking("reasoning = 2000"),
        json!({ "type": "enabled", "budget_tokens": 2000 })
    );
    assert_eq!(
        thinking("reasoning = 4000"),
        json!({ "type": "enabled", "budget_tokens": 3000 })
    );
    let routed = second_request("openrouter", "reasoning = 9000").body;
    assert_eq!(routed["reasoning"], json!({ "max_tokens": 3000 }));
}

#[test]
fn gemini() {
    let seen = second_request("gemini", "reasoning = 512");
    assert_eq!(
        seen.path,
        "/v1/models/main-model:streamGenerateContent?alt=sse"
    );
    assert_eq!(seen.headers["x-goog-api-key"], KEY);
    let call = json!({ "id": "c1", "name": "shell", "args": { "command": "ls" } });
    let result = json!({ "id": "c1", "name": "shell", "response": { "output": "a.py" } });
    let tool = json!({ "name": "shell", "description": "Runs a command.", "parametersJsonSchema": schema() });
    let expected = json!({
        "generationConfig": { "maxOutputTokens": 4000, "thinkingConfig": { "thinkingBudget": 512 } },
        "systemInstruction": { "parts": [{ "text": "Be brief." }] },
        "tools": [{ "functionDeclarations": [tool] }],
        "contents": [
            { "role": "user", "parts": [{ "text": "Hello" }] },
            { "role": "model", "parts": [{ "text": TEXT }, { "functionCall": call, "thoughtSignature": "signed" }] },
            { "role": "user", "parts": [{ "functionResponse": result }] },
        ],
    });
    assert_eq!(seen.body, expected);
}

#[test]
fn a_base_url_without_a_version_gets_the_makers() {
    for (provider, path) in [("anthropic", "/v1/messages"), ("gemini", "/v1beta/models/")] {
        let server = Server::giving([replies::answer(provider)]);
        let table = table("main", provider, &server.url, "").replace("/v1", "");
        Rig::configured(&table)
            .gateway
            .ask(&saying("Hello"))
            .unwrap();
        assert!(server.last().path.starts_with(path), "{provider}");
    }
}

#[test]
fn openrouter_is_held_to_the_price_and_believed_on_the_bill() {
    let body = second_request("openrouter", "reasoning = 'low'").body;
    assert_eq!(
        body["provider"],
        json!({ "max_price": { "prompt": "1", "completion": "4", "request": "0" } })
    );
    assert_eq!(body["reasoning"], json!({ "effort": "low" }));
    let reply = replies::answer("openrouter");
    let text = reply
        .text()
        .replace(r#""usage":{"#, r#""usage":{"cost":0.000061,"#);
    let server = Server::giving([reply.chunked(&text, 999)]);
    for (provider, charged) in [("openrouter", 61_000), ("openai-chat", cost(USAGE))] {
        let rig = Rig::new(provider, &server, "");
        rig.gateway.ask(&saying("Hello")).unwrap();
        assert_eq!(rig.book.pages().spent().0, charged, "{provider}");
    }
}

#[test]
fn one_models_signed_reasoning_is_not_shown_to_another() {
    for provider in PROVIDERS {
        let server = Server::giving([replies::answer(provider)]);
        let first = Rig::new(provider, &server, "")
            .gateway
            .ask(&saying("Hello"))
            .unwrap();
        let other = table("main", provider, &server.url, "").replace("main-model", "other");
        Rig::configured(&other)
            .gateway
            .ask(&after(first.reply.turn))
            .unwrap();
        let sent = server.last().body.to_string();
        assert!(
            sent.contains(TEXT) && sent.contains("\"c1\"") && !sent.contains("signed"),
            "{sent}"
        );
    }
}

#[test]
fn broken_tool_arguments_reach_the_agent_and_do_not_poison_the_next_call() {
    for provider in ["openai-chat", "openai-responses", "anthropic"] {
        let reply = replies::answer(provider);
        let text = reply.text().replace(r#"ls\"}"#, "lsss");
        let server = Server::giving([reply.chunked(&text, 999)]);
        let rig = Rig::new(provider, &server, "");
        let turn = rig.gateway.ask(&saying("Hello")).unwrap().reply.turn;
        assert_eq!(turn.calls[0].arguments, r#"{"command":"lsss"#, "{provider}");
        assert_eq!(rig.book.pages().spent().0, cost(USAGE));
        rig.gateway.ask(&after(turn)).unwrap();
        assert!(
            !server.last().body.to_string().contains("lsss"),
            "{provider}"
        );
    }
}
