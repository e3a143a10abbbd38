//! Current models under their real names, on servers that refuse and bill as their makers do.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use ringfence_gateway::CallError;
use ringfence_runtime::chat::{Message, Stop, ToolResult};
use serde_json::{Value, json};

use crate::support::vendor::{Act, Vendor};
use crate::support::{Book, Rig, Step, post, prepare, project, replies, saying};

const LEVELS: [&str; 9] = [
    "'none'",
    "'minimal'",
    "'low'",
    "'medium'",
    "'high'",
    "'xhigh'",
    "'max'",
    "0",
    "2048",
];

/// Each model with the settings that it takes.
const MODELS: [(&str, &str, &str); 18] = [
    (
        "openrouter",
        "anthropic/claude-opus-4.8",
        "none minimal low medium high xhigh max 0 2048",
    ),
    ("anthropic", "claude-haiku-4-5", "0 2048"),
    ("anthropic", "claude-opus-4-5", "low medium high 0 2048"),
    ("anthropic", "claude-opus-4-6", "low medium high max 0 2048"),
    (
        "anthropic",
        "claude-opus-4-8",
        "low medium high xhigh max 0",
    ),
    (
        "anthropic",
        "claude-sonnet-5",
        "low medium high xhigh max 0",
    ),
    (
        "anthropic",
        "claude-haiku-5-5",
        "low medium high xhigh max 0",
    ),
    ("anthropic", "claude-opus-5-6", "low medium high xhigh max"),
    ("anthropic", "claude-fable-5-2", "low medium high xhigh max"),
    ("openai-responses", "gpt-4o", ""),
    ("openai-responses", "gpt-5.5", "none low medium high xhigh"),
    (
        "openai-responses",
        "gpt-5.6-sol",
        "none low medium high xhigh max",
    ),
    (
        "openai-responses",
        "gpt-6.3-astra",
        "low medium high xhigh max",
    ),
    ("openai-chat", "gpt-5.5", "none"),
    ("openai-chat", "gpt-5.6-sol", "none"),
    ("openai-chat", "gpt-6.2-sol", ""),
    ("gemini", "gemini-2.5-flash", "0 2048"),
    (
        "gemini",
        "gemini-3.8-flash",
        "minimal low medium high xhigh 2048",
    ),
];

fn calling() -> Vendor {
    Vendor::new(|_| Act::calls("shell", json!({ "command": "ls" })))
}

/// A call to a tool, and a second request with its result.
fn two_calls(rig: &Rig) {
    let mut conversation = saying("Hello");
    let turn = rig.gateway.ask(&conversation).unwrap().reply.turn;
    let result = ToolResult {
        call_id: turn.calls[0].id.clone(),
        name: "shell".into(),
        output: "a.txt".into(),
        failed: false,
    };
    conversation
        .messages
        .extend([Message::Assistant(turn), Message::Tool(result)]);
    rig.gateway.ask(&conversation).unwrap();
}

/// As Claude Code asks, with thinking that it wants cleared and a level of its own for the turn.
fn as_claude_code(model: &str) -> Value {
    let mut body = json!({
        "model": model, "max_tokens": 64_000, "stream": true,
        "messages": [{ "role": "user", "content": "Hello" }],
        "thinking": { "type": "enabled", "budget_tokens": 31_999 },
        "context_management": { "edits": [{ "type": "clear_thinking_20251015", "keep": "all" }] },
    });
    if !model.ends_with("4-5") {
        let effort = json!({ "effort": "medium" });
        let turn = json!({ "role": "system", "content": [], "output_config": effort });
        body["messages"].as_array_mut().unwrap().push(turn);
        (body["thinking"], body["output_config"]) = (json!({ "type": "adaptive" }), effort);
    }
    body
}

#[test]
fn reasoning_does_what_it_says_or_is_refused_at_the_start() {
    let vendor = calling();
    for (provider, name, takes) in MODELS {
        for setting in LEVELS {
            let (level, about) = (
                setting.trim_matches('\''),
                format!("{provider} {name} {setting}"),
            );
            let (project, _folder) =
                project(&(vendor.table(provider, name) + "reasoning = " + setting));
            let model = prepare(&project);
            assert_eq!(
                model.is_ok(),
                takes.split(' ').any(|it| it == level),
                "{about}"
            );
            let Ok(model) = model else { continue };
            let rig = Rig::with(model, Book::new(u64::MAX, None));
            two_calls(&rig);
            if provider == "anthropic" {
                assert_eq!(
                    post(&rig.serve(), "/v1/messages", &as_claude_code(name)).status,
                    200,
                    "{about}"
                );
            }
            let wanted = if (provider, level) == ("anthropic", "0") {
                "disabled"
            } else {
                level
            };
            for (call, _) in rig.book.settled() {
                assert!(
                    call.reasoning.unwrap().to_lowercase().contains(wanted),
                    "{about}"
                );
                assert!(
                    level == "medium"
                        || level == "0"
                        || level == "2048"
                        || !call.request.contains("medium"),
                    "{about}"
                );
            }
        }
    }
    assert_eq!(vendor.account().refusals, [""; 0]);
}

#[test]
fn each_model_works_with_no_settings_and_the_charge_is_the_bill() {
    for (provider, name, _) in MODELS {
        let vendor = calling();
        let (project, _folder) = project(&vendor.table(provider, name));
        if provider == "openai-chat" && name != "gpt-5.5" {
            let error = prepare(&project).err().unwrap().to_string();
            assert!(error.contains("openai-responses"), "{error}");
            continue;
        }
        let rig = Rig::within(&project);
        two_calls(&rig);
        let (cap, refused) = if name == "gpt-4o" {
            (16_384, 2)
        } else {
            (64_000, 0)
        };
        assert_eq!(replies::cap(&vendor.server.last()), cap, "{name}");
        assert_eq!(vendor.account().refusals.len(), refused, "{name}");
        assert_eq!(
            rig.book.pages().spent().0,
            vendor.account().bill,
            "{provider} {name}"
        );
    }
}

#[test]
fn a_stated_cap_that_the_server_refuses_is_an_error() {
    let vendor = calling();
    let rig =
        Rig::configured(&(vendor.table("openai-chat", "gpt-4o") + "max-output-tokens = 64000"));
    assert!(matches!(
        rig.gateway.greet(),
        Err(CallError::Rejected { .. })
    ));
}

const ONE_OF_EACH: [(&str, &str); 5] = [
    ("anthropic", "claude-opus-5-6"),
    ("openai-responses", "gpt-6.3-astra"),
    ("openai-chat", "gpt-5.5"),
    ("gemini", "gemini-3.8-flash"),
    ("openrouter", "anthropic/claude-opus-4.8"),
];

#[test]
fn an_overload_before_any_output_costs_nothing_and_no_agent_sees_it() {
    for (provider, name) in ONE_OF_EACH {
        let turn = AtomicUsize::new(0);
        let vendor = Vendor::new(move |_| match turn.fetch_add(1, SeqCst) {
            turn @ ..2 => Act::Overloaded {
                in_stream: turn == 0,
            },
            _ => Act::says("Hello"),
        });
        let rig = Rig::configured(&vendor.table(provider, name));
        let (path, body) = replies::request(provider);
        let posted = post(&rig.serve(), path, &body);
        assert!(
            !posted.cut && posted.body.contains("Hello") && !posted.body.contains("again"),
            "{posted:?}"
        );
        let charges = rig
            .book
            .settled()
            .into_iter()
            .map(|(_, end)| end.charged.nano_usd);
        assert_eq!(
            Vec::from_iter(charges),
            [0, 0, vendor.account().bill],
            "{provider}"
        );
        assert_eq!(rig.book.pages().slept.as_millis(), 20, "{provider}");
    }
}

#[test]
fn a_stall_before_any_output_is_retried_unseen_and_charged_as_reserved() {
    for (provider, name) in ONE_OF_EACH {
        let turn = AtomicUsize::new(0);
        let vendor = Vendor::new(move |_| match turn.fetch_add(1, SeqCst) {
            0 => Act::Falters(1, Step::Stall),
            _ => Act::says("Hello"),
        });
        let rig = Rig::configured(&(vendor.table(provider, name) + "stall-timeout = '1s'"));
        let (path, body) = replies::request(provider);
        let posted = post(&rig.serve(), path, &body);
        assert!(!posted.cut && posted.body.contains("Hello"), "{posted:?}");
        let (call, end) = rig.book.settled().remove(0);
        assert!(
            end.charged == call.reserved && call.reserved.nano_usd >= vendor.account().unreported
        );
    }
}

#[test]
fn a_reply_that_the_budget_cuts_off_is_a_spent_budget() {
    for (provider, name) in ONE_OF_EACH {
        let vendor = Vendor::new(|_| Act::Rambles);
        let rig = Rig::configured(&vendor.table(provider, name));
        assert_eq!(
            rig.gateway.ask(&saying("Hello")).unwrap().reply.stop,
            Stop::Length
        );
        rig.book.pages().budget.nano_usd = vendor.account().bill * 3 / 2;
        let (endpoint, (path, body)) = (rig.serve(), replies::request(provider));
        post(&endpoint, path, &body);
        assert!(
            matches!(endpoint.close(), Some(CallError::BudgetSpent { .. })),
            "{provider}"
        );
        assert_eq!(vendor.server.seen().len(), 2);
    }
}

#[test]
fn a_cheaper_model_of_the_same_maker_serves_an_agent_that_chooses_it() {
    let vendor = calling();
    let rig = Rig::configured(&vendor.table("anthropic", "claude-opus-5-6"));
    let endpoint = rig.serve();
    for (asked, served) in [
        ("claude-haiku-5-5", "claude-opus-5-6"),
        ("claude-opus-5-6", "claude-opus-5-6"),
        ("claude-haiku-5-5", "claude-haiku-5-5"),
        ("claude-fable-5-2", "claude-opus-5-6"),
        ("gpt-4o", "claude-opus-5-6"),
        // This server does not have it.
        ("claude-sonnet-4-6", "claude-opus-5-6"),
    ] {
        assert_eq!(
            post(&endpoint, "/v1/messages", &as_claude_code(asked)).status,
            200
        );
        assert_eq!(vendor.server.last().body["model"], served, "{asked}");
    }
    assert_eq!(rig.book.pages().spent().0, vendor.account().bill);
}

#[test]
fn a_pdf_gives_way_to_a_line_of_text() {
    let pdf = "data:application/pdf;base64,JVBERi0x";
    let source = json!({ "type": "base64", "media_type": "application/pdf", "data": "JVBERi0x" });
    let parts = [
        (
            "/messages/0/content",
            json!({ "type": "document", "source": source }),
        ),
        (
            "/input/0/content",
            json!({ "type": "input_file", "file_data": pdf }),
        ),
        (
            "/messages/0/content",
            json!({ "type": "file", "file": { "file_data": pdf } }),
        ),
        (
            "/contents/0/parts",
            json!({ "inline_data": { "mime_type": "application/pdf", "data": "JVBERi0x" } }),
        ),
    ];
    for ((provider, name), (place, part)) in ONE_OF_EACH.into_iter().zip(parts) {
        let vendor = calling();
        let (path, mut body) = replies::request(provider);
        *body.pointer_mut(place).unwrap() = json!([part]);
        let rig = Rig::configured(&vendor.table(provider, name));
        assert_eq!(post(&rig.serve(), path, &body).status, 200, "{provider}");
        let sent = vendor.server.last().body.to_string();
        assert!(
            sent.contains("pdftotext") && !sent.contains("JVBER"),
            "{sent}"
        );
    }
}

#[test]
fn a_model_behind_a_key_is_not_free_on_loopback() {
    let table = calling().table("openai-chat", "my-alias");
    let error = prepare(&project(&table).0).err().unwrap().to_string();
    assert!(error.contains("no known price"), "{error}");
    assert!(prepare(&project(&table.replace("key-env", "#")).0).is_ok());
}

#[test]
fn bedrock_gets_a_bearer_token_and_no_tier() {
    let server = crate::support::Server::giving([replies::answer("anthropic")]);
    let table = crate::support::table("main", "anthropic", &server.url, "");
    let table = table
        .replace("main-model", "anthropic.claude-opus-4-8")
        .replace("/v1", "/anthropic");
    Rig::configured(&table).gateway.greet().unwrap();
    let seen = server.last();
    assert_eq!(seen.path, "/anthropic/v1/messages");
    assert_eq!(
        seen.headers["authorization"],
        format!("Bearer {}", crate::support::KEY)
    );
    assert!(seen.body["service_tier"].is_null());
}
