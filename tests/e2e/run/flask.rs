//! Orders on Flask, judged by its own test suite, which `commands.setup` installs from the package index.

use std::env;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::server::{Reply, Server};
use crate::support::{Output, TestRepo, assert_fields, calls, model_table, scripted};

/// The versions are those of Flask's lock file.
const COMMANDS: &str = r#"[commands.setup]
run = """python3 -m venv .venv && .venv/bin/pip install --quiet --editable . pytest==8.4.1 asgiref==3.9.1 \
    click==8.2.1 python-dotenv==1.1.1 werkzeug==3.1.3"""

[commands.test]
run = ".venv/bin/python -m pytest -q --junitxml=$RINGFENCE_OUT/junit.xml"
reports = { junit = "junit.xml" }
"#;

const HELPERS: &str = "src/flask/helpers.py";

fn flask() -> TestRepo {
    let repo = TestRepo::new();
    let source = env::var("RINGFENCE_TEST_FLASK").unwrap();
    repo.run(repo.command("cp").args(["-R", &format!("{source}/."), "."]))
        .exits(0);
    repo.write(".gitignore", ".venv/\n__pycache__/\n.pytest_cache/\n");
    repo
}

/// With the developer's own home and environment, where their Python and their package mirror are set up.
fn ringfence(repo: &TestRepo, args: &[&str]) -> Output {
    repo.run(
        repo.binary()
            .envs(env::vars_os())
            .env("RINGFENCE_HOME", repo.home())
            .args(args)
            .arg("--format=json"),
    )
}

#[test]
#[ignore = "needs Python, Flask's source and a package index"]
fn a_bug_in_flask_is_fixed_under_its_own_tests() {
    let repo = flask();
    let helpers = String::from_utf8(repo.read(HELPERS)).unwrap();
    let right = r#"val.lower() not in {"0", "false", "no"}"#;
    // The first round makes the failing test pass and breaks its neighbour.
    let worker = format!(
        r#"if round 1; then sed -i 's/{{"0", "no"}}/{{"false", "no"}}/' {HELPERS}
        else told 'test_get_debug_flag[0-False]' && sed -i 's/{{"false", "no"}}/{{"0", "false", "no"}}/' {HELPERS}
        .venv/bin/python -m pytest -q tests/test_helpers.py; fi"#
    );
    repo.write(
        HELPERS,
        helpers.replace(right, r#"val.lower() not in {"0", "no"}"#),
    );
    repo.write(
        "ringfence.toml",
        COMMANDS.to_owned() + &scripted("worker", &worker),
    )
    .commit();

    let run = ringfence(
        &repo,
        &[
            "run",
            "--request",
            "FLASK_DEBUG=False turns debugging on.",
            "--kind=bug",
        ],
    )
    .exits(0)
    .json();
    assert_fields(&run, json!({"state": "ready", "rounds": 2}));
    ringfence(&repo, &["accept", run["run"].as_str().unwrap()]).exits(0);
    assert_eq!(repo.read(HELPERS), helpers.as_bytes());
}

/// Is overloaded for the first two calls, and objects to the first attempt at the first milestone.
/// A `grumpy` one objects to everything, and is out for good by the third milestone.
fn planner_and_reviewer(grumpy: bool) -> Server {
    let milestone = |name: &str| {
        let criterion = json!({"text": format!("`{name}` gives its own name"), "proves": [format!("*::test_{name}")]});
        json!({"title": format!("Build {name}"), "criteria": [criterion]})
    };
    let (count, has_objected) = (AtomicU32::new(0), AtomicBool::new(false));
    Server::new(move |seen| {
        let told = |words| seen.body["messages"].to_string().contains(words);
        if count.fetch_add(1, SeqCst) < 2 || grumpy && told("of 3: Build gamma") {
            let error = json!({"error": {"type": "server_error", "message": "Overloaded."}});
            return Reply::new(503, error).header("retry-after-ms", "10");
        }
        let answer = if !told("You are the reviewer") {
            json!({ "milestones": (["alpha", "beta", "gamma"].map(milestone)) })
        } else if grumpy || told("of 3: Build alpha") && !has_objected.swap(true, SeqCst) {
            json!({"verdict": "reject", "findings": [{"path": HELPERS, "line": 1, "message": "needs a comment"}]})
        } else {
            json!({"verdict": "approve", "findings": []})
        };
        calls(seen.body["model"].as_str().unwrap(), "finish", answer)
    })
}

#[test]
#[ignore = "needs Python, Flask's source and a package index"]
fn three_milestones_reach_ready_under_each_policy_with_agents_that_misbehave() {
    // Its first answer on the second milestone is malformed.
    let worker = format!(
        r#"name=$(sed -n 's/^## This milestone.*: Build //p' "$RINGFENCE_PROMPT")
        grep -q "def $name" {HELPERS} || printf '\n\ndef %s() -> str:\n    return "%s"\n' $name $name >>{HELPERS}
        printf 'from flask import helpers\n\n\ndef test_%s():\n    assert helpers.%s() == "%s"\n' $name $name $name >tests/test_$name.py
        round 1 || echo "Round $RINGFENCE_ROUND." >>CHANGES.rst
        if [ $name = beta ] && ! told 'was not valid'; then answer '{{oops'; fi"#
    );

    let repo = flask();
    let mut waits = 0;
    for (policy, rounds) in [
        ("advisory", 5),
        ("independent-judge", 4),
        ("arch-review", 4),
    ] {
        let server = planner_and_reviewer(policy == "advisory");
        let models = model_table("a", "claude-sonnet-5", &server.url)
            + &model_table("b", "gpt-5", &server.url);
        let roles = scripted("worker", &worker)
            + "model = 'a'\n[roles.planner]\nmodel = 'a'\n[roles.reviewer]\nmodel = 'b'\n";
        repo.write(
            "ringfence.toml",
            format!("{COMMANDS}{roles}{models}[mandate]\npolicy = '{policy}'\n"),
        )
        .commit();
        let run: Value = ringfence(&repo, &["run", "--request", "Add three helpers."])
            .exits(0)
            .json();
        assert_fields(&run, json!({"state": "ready", "rounds": rounds}));
        assert_eq!(run["milestones"].as_array().unwrap().len(), 3, "{policy}");
        let last_review = run["reviews"].as_array().unwrap().last().unwrap();
        let (verdict, retries) = match policy {
            "advisory" => ("inconclusive", 2 + 4),
            _ => ("approve", 2),
        };
        waits += retries;
        assert_eq!(last_review["verdict"], verdict, "{policy}");
        assert_eq!(
            ringfence(&repo, &["stats"]).json()["provider_waits"]["count"],
            waits,
            "{policy}"
        );
    }
}
