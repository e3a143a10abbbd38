//! `drive`, and the adapter for Harbor.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::server::{Reply, Server};
use crate::support::{TestRepo, assert_fields, calls, model_table, path_with_ringfence, shipped};

fn configure(repo: &TestRepo, server: &Server, more: &str) {
    repo.write(
        "agent.toml",
        format!(
            "[roles.worker]\nmodel = 'm'\n{}{more}",
            model_table("m", "m", &server.url)
        ),
    );
}

#[test]
fn a_driven_worker_stays_within_its_budget() {
    let server = Server::new(|_| calls("m", "shell", json!({"command": "true"})));
    let repo = TestRepo::new();
    configure(&repo, &server, "[mandate]\nbudget = { usd = 0.02 }");
    let ran = "{\"ran\": {\"code\": 0, \"output\": \"\"}}\n";
    let drive = |lines: String| {
        let input = File::open(repo.write("lines", lines).root().join("lines")).unwrap();
        repo.run(
            repo.binary()
                .args(["drive", "--config=agent.toml"])
                .stdin(input),
        )
    };
    let lines = drive(format!("{{\"task\": \"Idle.\"}}\n{}", ran.repeat(20)))
        .exits(4)
        .json_lines();
    assert_eq!(lines[1]["run"]["script"], "true");
    let spent = lines.last().unwrap()["spent"]["usd"].as_f64().unwrap();
    assert!(
        (0.004..=0.02).contains(&spent) && (spent / 0.002).round() as usize == server.seen().len(),
        "{spent}"
    );

    drive(ran.into())
        .exits(3)
        .says("the first line is not the task");
    drive("{\"task\": \"Idle.\"}\n".into())
        .exits(3)
        .says("its output has ended");
}

fn refusal(status: u16, kind: &str) -> Reply {
    Reply::new(status, json!({"error": {"type": kind, "message": "No."}}))
}

#[test]
fn drive_says_why_the_model_gave_no_answer() {
    let last_line = |reply: Reply, more: &str, exit: i32| {
        let (repo, server) = (TestRepo::new(), Server::giving([reply]));
        configure(&repo, &server, more);
        repo.write("lines", "{\"task\": \"Idle.\"}\n");
        let input = File::open(repo.root().join("lines")).unwrap();
        let mut drive = repo.binary();
        drive.args(["drive", "--config=agent.toml"]).stdin(input);
        repo.run(&mut drive).exits(exit).json_lines().pop().unwrap()
    };
    for (reply, kind) in [
        (refusal(429, "insufficient_quota"), "outage"),
        (refusal(401, "authentication_error"), "bad-key"),
        (refusal(400, "invalid_request_error"), "rejected"),
    ] {
        assert_eq!(last_line(reply, "", 3), json!({"failed": kind}));
    }
    let stumble = || calls("m", "nothing", json!({}));
    assert_eq!(
        last_line(stumble(), "key-env = 'UNSET_KEY'", 2),
        json!({"failed": "bad-key"})
    );
    // A breakdown is the agent's own.
    assert!(last_line(stumble(), "", 3)["spent"].is_object());
}

/// The result of Harbor's trial of one small task, with the worker of `agent.toml`.
fn trial(repo: &TestRepo) -> Value {
    repo.write("task/task.toml", "version = \"1.0\"\n")
        .write("task/instruction.md", "Mend the greeting, and copy it to /tmp/copy.txt.\n")
        .write("task/environment/greeting.txt", "hullo\n")
        .write("task/tests/test.sh", "#!/bin/sh\ncat /app/greeting.txt /tmp/copy.txt | grep -c hello | sed 's/1/0/; s/2/1/' >/logs/verifier/reward.txt\n");
    let mut harbor = repo.command(std::env::var_os("HARBOR").expect("HARBOR names the program"));
    harbor
        .args([
            "trial",
            "start",
            "--path=task",
            "--trials-dir=trials",
            "--env=folder_environment:Folder",
        ])
        .args([
            "--agent=ringfence_harbor:Ringfence",
            "--agent-kwarg=config=agent.toml",
        ])
        .env("PATH", path_with_ringfence())
        .env(
            "PYTHONPATH",
            std::env::join_paths([shipped("integrations/harbor"), shipped("tests/e2e/eval")])
                .unwrap(),
        )
        .envs([
            ("HARBOR_TELEMETRY", "0"),
            ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
            ("PYTHONDONTWRITEBYTECODE", "1"),
        ]);
    repo.run(&mut harbor).exits(0);

    let trial = fs::read_dir(repo.root().join("trials"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    serde_json::from_slice(&fs::read(trial.join("result.json")).unwrap()).unwrap()
}

#[test]
#[ignore = "needs Harbor and bubblewrap"]
fn harbor_runs_the_worker_and_its_verifier_judges_the_result() {
    let server = Server::giving([
        calls("m", "read", json!({"path": "missing.txt"})),
        calls(
            "m",
            "edit",
            json!({"path": "greeting.txt", "old": "hullo", "new": "hello"}),
        ),
        calls(
            "m",
            "shell",
            json!({"command": "cp greeting.txt /tmp/copy.txt; echo \"it's $PWD\" >&2"}),
        ),
        calls(
            "m",
            "finish",
            json!({"outcome": "done", "summary": "Mended."}),
        ),
    ]);
    let repo = TestRepo::new();
    configure(&repo, &server, "");
    let result = trial(&repo);
    assert_eq!(
        result["verifier_result"]["rewards"]["reward"], 1.0,
        "{result:#}"
    );
    assert_fields(
        &result["agent_result"],
        json!({"n_input_tokens": 4000, "n_output_tokens": 400, "cost_usd": 0.008}),
    );
    let told = server.last().body.to_string();
    assert!(
        told.contains("cannot read missing.txt") && told.contains("it's /app"),
        "{told}"
    );
}

#[test]
#[ignore = "needs Harbor and bubblewrap"]
fn harbor_counts_only_the_agents_own_failures_and_retries_only_outages() {
    let stumble = || calls("m", "nothing", json!({}));
    let quota = refusal(429, "insufficient_quota");
    let bad_key = refusal(401, "authentication_error");
    let rejected = refusal(400, "invalid_request_error");
    for (reply, more, class, counts, retried) in [
        (quota, "", "ApiError", false, true),
        (bad_key, "", "AgentAuthenticationError", false, false),
        (
            rejected,
            "",
            "UnsupportedModelParametersError",
            false,
            false,
        ),
        (
            stumble(),
            "no-such-key = 1",
            "ModelNotFoundError",
            false,
            false,
        ),
        (stumble(), "", "NonZeroAgentExitCodeError", true, false),
    ] {
        let (repo, server) = (TestRepo::new(), Server::giving([reply]));
        configure(&repo, &server, more);
        let result = trial(&repo);
        let error = &result["exception_info"];
        assert_fields(error, json!({"exception_type": class}));
        assert_fields(&error["policy"], json!({"should_retry": retried}));
        assert_fields(&result, json!({"reward_valid": counts}));
    }
}
