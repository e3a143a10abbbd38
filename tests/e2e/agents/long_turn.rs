//! Each agent through a turn of 200 calls on a current model, with all that a night brings.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::FIX;
use super::hosted::{keyed, with_key};
use crate::support::assert_fields;
use crate::support::server::{Seen, Step};
use crate::support::vendor::{Act, Vendor};

const CALLS: usize = 200;

/// The sub-agent's whole prompt.
const SUBTASK: &str = "Name a prime number.";
const SUMMARY: &str = "So far I have counted.";

/// Makes an image and a PDF, which git ignores.
const MAKE_FILES: &str = "mkdir shots && echo '*' >shots/.gitignore && printf '%%PDF-1.4\\n%%%%EOF\\n' >shots/a.pdf && \
echo iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEX/AAAZ4gk3AAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC \
| base64 -d >shots/a.png";

/// How a model works with one agent.
struct Agent {
    provider: &'static str,
    model: &'static str,
    /// Its role's table, with a context that is small enough to be compacted.
    role: &'static str,
    shell: fn(&str) -> Act,
    /// Calls that show it an image or a PDF, or start a sub-agent.
    features: Vec<Act>,
    /// Stands in its request for a summary of the conversation.
    asks_for_summary: &'static str,
    /// Each is in some request, if all was done.
    signs: &'static [&'static str],
}

fn last_message(seen: &Seen) -> String {
    let messages = seen.body["messages"]
        .as_array()
        .or(seen.body["input"].as_array())
        .unwrap();
    let last = messages.iter().rfind(|it| it["role"] != "system");
    last.unwrap().to_string()
}

fn script(agent: &Agent) -> impl Fn(&Seen) -> Act + use<> {
    let (shell, asks_for_summary) = (agent.shell, agent.asks_for_summary);
    let count = |step: usize| shell(&format!("seq {step} {}", step + 150));
    let mut acts = Vec::from_iter((0..CALLS).map(count));
    let troubles = [
        Act::Overloaded { in_stream: false },
        Act::Overloaded { in_stream: true },
        Act::Falters(1, Step::Stall),
        count(0),
        Act::Falters(3, Step::Cut),
    ];
    acts.splice(20..20, troubles);
    acts.splice(
        5..5,
        [shell(MAKE_FILES)]
            .into_iter()
            .chain(agent.features.clone()),
    );
    acts.push(shell(FIX));
    let acts = Arc::new(Mutex::new(acts.into_iter()));
    move |seen| {
        let (last, body) = (last_message(seen), seen.body.to_string());
        if last.contains(asks_for_summary) {
            Act::says(&format!("<summary>{SUMMARY}</summary>"))
        } else if last.contains(SUBTASK) && !last.contains("tool_result") {
            Act::says("Seven is prime.")
        } else if !body.contains("tools\"") {
            Act::says("A title")
        } else {
            acts.lock()
                .unwrap()
                .next()
                .unwrap_or(Act::says("It adds now."))
        }
    }
}

fn lasts_the_night(agent: &Agent) {
    let vendor = Vendor::new(script(agent));
    let model = vendor.table(agent.provider, agent.model) + "stall-timeout = '5s'\n";
    let role = format!("[roles.worker]\nmodel = 'main'\n{}", agent.role);
    let shop = keyed(&format!(
        "{model}{role}\n[mandate]\nbudget = {{ usd = 20 }}\nfix-rounds = 0\n"
    ));
    let output = shop.run(&mut with_key(&shop, "run add.md --format=json"));
    let seen = vendor.server.seen();
    assert_eq!(vendor.account().refusals, [""; 0]);
    assert_fields(
        &output.exits(0).json(),
        json!({"state": "ready", "rounds": 1}),
    );
    assert!(seen.len() > CALLS);
    assert_eq!(shop.events("turn-began").len(), 1);
    let all = String::from_iter(seen.iter().map(|it| it.body.to_string()));
    for sign in agent.signs {
        assert!(all.contains(sign), "no request has {sign}");
    }

    // Only the two replies that never came to their usage are charged more than their bill.
    let (calling, called) = (shop.events("calling"), shop.events("called"));
    let usd = |amount: &Value| amount["nano_usd"].as_u64().unwrap();
    let (reported, unreported): (Vec<_>, Vec<_>) = called
        .iter()
        .partition(|it| it["usage"].is_object() || it["status"] == 503);
    let sum = |calls: &[&Value]| calls.iter().map(|it| usd(&it["charged"])).sum::<u64>();
    let account = vendor.account();
    assert_eq!(sum(&reported), account.bill - account.unreported);
    assert!(unreported.len() == 2 && sum(&unreported) >= account.unreported);
    let input = |amount: &Value| amount["input_tokens"].as_u64().unwrap();
    let mut loose = 0;
    for call in reported {
        let reserved = &calling
            .iter()
            .find(|it| it["ticket"] == call["ticket"])
            .unwrap()["reserved"];
        assert!(input(&call["charged"]) <= input(reserved));
        loose += usize::from(input(reserved) > input(&call["charged"]) + 20_000);
    }
    println!(
        "{}: {} calls, ${:.2}, {loose} loose",
        agent.model,
        seen.len(),
        account.bill as f64 / 1e9
    );
    assert!(
        loose < 15,
        "{loose} requests were not bounded by the one before"
    );
}

#[test]
fn the_own_loop_lasts_the_night() {
    lasts_the_night(&Agent {
        provider: "anthropic",
        model: "claude-sonnet-5-6",
        role: "settings = { context-tokens = 30000 }",
        shell: |command| Act::calls("shell", json!({ "command": command })),
        features: Vec::new(),
        asks_for_summary: "It writes its own.",
        signs: &["Your work so far"],
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_lasts_the_night() {
    let read = |path| Act::calls("Read", json!({ "file_path": path }));
    let task = json!({ "description": "A prime", "prompt": SUBTASK, "model": "haiku", "run_in_background": false });
    lasts_the_night(&Agent {
        provider: "anthropic",
        model: "claude-opus-5-6",
        role: "agent = 'claude-code'\ncommand = 'CLAUDE_CODE_AUTO_COMPACT_WINDOW=100000 claude'",
        shell: |command| Act::calls("Bash", json!({ "command": command })),
        features: vec![
            read("shots/a.png"),
            read("shots/a.pdf"),
            Act::calls("Agent", task),
        ],
        asks_for_summary: "create a detailed summary",
        signs: &[
            "image/png",
            "pdftotext, and",
            r#""model":"claude-haiku-5-5""#,
            "Seven is prime.",
            SUMMARY,
        ],
    });
}

#[test]
#[ignore = "needs Codex"]
fn codex_lasts_the_night() {
    let script = |code: &str| Act::calls("exec", code.into());
    lasts_the_night(&Agent {
        provider: "openai-responses",
        model: "gpt-6.2-sol",
        role: "agent = 'codex'\ncommand = 'codex -c model_auto_compact_token_limit=60000'",
        shell: |command| {
            let arguments = json!({ "cmd": command });
            Act::calls(
                "exec",
                format!("text(await tools.exec_command({arguments}))").into(),
            )
        },
        features: vec![
            script("image(await tools.view_image({path: 'shots/a.png'}))"),
            Act::calls(
                "collaboration.spawn_agent",
                json!({ "task_name": "prime", "message": SUBTASK, "fork_turns": "none" }),
            ),
            Act::calls("collaboration.wait_agent", json!({})),
        ],
        asks_for_summary: "CONTEXT CHECKPOINT COMPACTION",
        signs: &["data:image/", "Seven is prime.", SUMMARY],
    });
}

const OPENCODE: &str = r#"agent = 'acp'
command = """
OPENCODE_CONFIG_CONTENT='{"model": "gateway/gpt-5.5", "provider": {"gateway": {
  "npm": "@ai-sdk/openai", "options": {"baseURL": "{env:RINGFENCE_MODEL_URL}", "apiKey": "none", "headerTimeout": false},
  "models": {"gpt-5.5": {"modalities": {"input": ["text", "image", "pdf"], "output": ["text"]},
    "limit": {"context": 90000, "output": 32000}}}}}}' opencode acp
"""
"#;

#[test]
#[ignore = "needs OpenCode"]
fn opencode_lasts_the_night() {
    let read = |path| Act::calls("read", json!({ "filePath": path }));
    let task = json!({ "description": "A prime", "prompt": SUBTASK, "subagent_type": "general" });
    lasts_the_night(&Agent {
        provider: "openai-responses",
        model: "gpt-5.5",
        role: OPENCODE,
        shell: |command| {
            Act::calls(
                "bash",
                json!({ "command": command, "description": "A step" }),
            )
        },
        features: vec![
            read("shots/a.png"),
            read("shots/a.pdf"),
            Act::calls("task", task),
        ],
        asks_for_summary: "Here is the conversation so far",
        signs: &["data:image/", "pdftotext, and", "Seven is prime.", SUMMARY],
    });
}

#[test]
#[ignore = "needs Codex"]
fn a_reply_that_the_budget_cuts_off_stops_codex_as_a_spent_budget() {
    let vendor = Vendor::new(|_| Act::Rambles);
    let role =
        "[roles.worker]\nmodel = 'main'\nagent = 'codex'\n[mandate]\nbudget = { usd = 0.5 }\n";
    let shop = keyed(&(vendor.table("openai-responses", "gpt-6.2-sol") + role));
    shop.run(&mut with_key(&shop, "run add.md"))
        .exits(4)
        .says("the budget does not cover");
    assert!(vendor.account().bill <= 500_000_000);
}
