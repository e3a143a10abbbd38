//! `drive`, and the adapter for Harbor.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::server::Server;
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
    let output = repo.run(&mut harbor).exits(0);

    let trial = fs::read_dir(repo.root().join("trials"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let result: Value =
        serde_json::from_slice(&fs::read(trial.join("result.json")).unwrap()).unwrap();
    assert_eq!(
        result["verifier_result"]["rewards"]["reward"], 1.0,
        "{result:#}\n{output}"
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
