//! Ctrl-C and crashes.

use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::models::{fixer, served_by};
use crate::support::server::Server;
use crate::support::{Workshop, assert_fields, is_running, model_table, scripted, wait_until};

fn signal(shop: &Workshop, child: &Child, name: &str) {
    shop.run(
        shop.command("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())]),
    );
}

#[test]
fn ctrl_c_ends_the_jail_and_the_run_as_inconclusive() {
    let shop = Workshop::with_worker("fix; setsid sleep 600.731 & sleep 600");
    let before = shop.users_state();
    let child = shop.start("run add.md", "acting");
    wait_until(|| is_running("600.731"));
    assert_eq!(shop.json("status add").json()["state"], "running");
    for words in ["run add.md", "accept add", "reject add", "rework add again"] {
        shop.json(words).exits(2).says("still going");
    }

    signal(&shop, &child, "INT");
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    let run: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_fields(
        &run,
        json!({"state": "inconclusive", "reason": "the run was interrupted"}),
    );
    assert!(!is_running("600.731"));
    assert_eq!(shop.users_state(), before);
}

#[test]
fn a_run_whose_host_died_is_inconclusive_and_leaves_no_process() {
    let shop = Workshop::with_worker("sleep 600.732");
    let mut child = shop.start("run add.md", "acting");
    wait_until(|| is_running("600.732"));
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| !is_running("600.732"));
    assert_eq!(shop.json("status add").json()["state"], "inconclusive");
}

#[test]
fn stopped_at_any_moment_a_run_resumes_to_the_same_tree() {
    let server = Server::new(fixer);
    let tree_of = |shop: &Workshop, run: &Value| {
        shop.git([
            "rev-parse",
            &format!("{}^{{tree}}", run["commit"].as_str().unwrap()),
        ])
    };
    let undisturbed = served_by(&server.url, "");
    let began = Instant::now();
    let expected = tree_of(&undisturbed, &undisturbed.order(0));
    let takes = began.elapsed().min(Duration::from_secs(3));

    let mut random = fastrand::Rng::with_seed(11);
    for name in ["INT", "KILL"].repeat(6) {
        let shop = served_by(&server.url, "");
        let before = shop.users_state();
        let mut child = shop
            .binary()
            .args(["run", "add.md"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(takes.mul_f64(random.f64()));
        signal(&shop, &child, name);
        let code = child.wait().unwrap().code();
        assert!(matches!(code, None | Some(0 | 3)), "{code:?}");
        assert_eq!(shop.users_state(), before);

        let again = if shop.json("status add").exit == 0 {
            "resume add"
        } else {
            "run add.md"
        };
        let run = shop.json(again).exits(0).json();
        assert_eq!(
            (tree_of(&shop, &run), &run["rounds"]),
            (expected.clone(), &json!(1))
        );
    }
}

#[test]
fn ctrl_c_keeps_the_edits_that_a_model_was_paid_for() {
    let server = Server::new(fixer);
    let ask = r#"bash -c 'exec 3<>/dev/tcp/127.0.0.1/${RINGFENCE_MODEL_URL##*:}
printf "POST /chat/completions HTTP/1.0\r\ncontent-length: 15\r\n\r\n{\"messages\":[]}" >&3; cat <&3'"#;
    let worker = format!(
        "if test -e half.txt; then fix; else {ask}; echo half >half.txt; sleep 600.733; fi"
    );
    let model = model_table("main", "m", &server.url);
    let shop = Workshop::new(&format!(
        "{model}{}model = 'main'\n",
        scripted("worker", &worker)
    ));
    let mut child = shop.start("run add.md", "acting");
    wait_until(|| is_running("600.733"));
    signal(&shop, &child, "INT");
    child.wait().unwrap();
    assert_eq!(shop.events("salvaged").len(), 1);
    assert_eq!(
        shop.file_in(&shop.json("resume add").exits(0).json(), "half.txt"),
        "half"
    );
}
