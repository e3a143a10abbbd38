//! `ringfence doctor`.

use serde_json::json;

use super::role;
use super::wires::says;
use crate::support::server::{Reply, Server};
use crate::support::{TestRepo, Workshop, scripted};

#[test]
fn a_sound_set_up_costs_one_small_call_and_changes_nothing() {
    let server = Server::new(|seen| says(seen, "OK"));
    let shop = Workshop::new(
        &(role("worker", "loop", "openai-chat", &server.url) + &scripted("reviewer", "fix")),
    );
    let before = shop.users_state();
    insta::assert_snapshot!(shop.ringfence(["doctor"]), @r"
    exit: 0
    stdout:
    ok    jail: runs commands
    ok    setup: done on HEAD
    ok    command test: 1 passed, 1 failed, 0 skipped
    ok    model worker: some-model-2027 answered
    ok    workspace: prepared from HEAD
    ok    worker (loop): starts, and reaches the gateway
    ok    reviewer (command): runs to its end without calling a model
    stderr:
    ");
    assert_eq!(shop.users_state(), before);
    assert_eq!(server.seen().len(), 1);
    assert!(server.last().bytes < 500 && server.last().body["tools"].is_array());
    assert_eq!(server.last().body["max_tokens"], 2000);
}

#[test]
fn every_fault_is_listed_with_its_next_step() {
    let server = Server::giving([Reply::new(401, json!({"error": {"message": "Wrong key."}}))]);
    let keyless = role("worker", "loop", "openai-chat", &server.url)
        .replace("retries", "key-env = 'MY_KEY'\nretries");
    let absent = role("reviewer", "codex", "openai-responses", &server.url)
        + "command = 'no-such-program'\n";
    let shop = Workshop::new(&format!(
        "{keyless}{absent}[roles.planner]\nagent = 'command'\n"
    ));
    shop.ringfence(["trust", "key", "MY_KEY"]).exits(0);
    let output = shop.ringfence(["doctor"]);
    let verdicts = output
        .stdout
        .lines()
        .filter(|line| line.starts_with("FAIL"));
    assert_eq!(
        verdicts.collect::<Vec<_>>(),
        [
            "FAIL  model reviewer",
            "FAIL  model worker",
            "FAIL  planner (command)",
            "FAIL  reviewer (codex)"
        ]
    );
    output
        .exits(1)
        .says("refused the key")
        .says("export MY_KEY=")
        .says("ok    worker (loop)")
        .says("needs a `command`")
        .says("npm install -g @openai/codex");
}

#[test]
fn a_fallback_does_not_hide_a_model_that_is_down() {
    let (down, up) = (
        Server::giving([Reply::new(503, "")]),
        Server::new(|seen| says(seen, "OK")),
    );
    let worker = role("worker", "loop", "openai-chat", &down.url)
        .replace("retries = 0", "fallback = 'reviewer'");
    let shop = Workshop::new(&(worker + &role("reviewer", "loop", "openai-chat", &up.url)));
    shop.ringfence(["doctor"])
        .exits(1)
        .says("FAIL  model worker")
        .says("ok    model reviewer");
    assert_eq!(down.seen().len(), 1);
}

#[test]
fn without_a_configuration_only_the_jail_is_tried() {
    TestRepo::new()
        .ringfence(["doctor"])
        .exits(0)
        .says("ok    jail")
        .says("needs [roles.worker]");
}

#[test]
fn outside_a_repository_it_tries_the_jail() {
    let repo = TestRepo::new();
    insta::assert_snapshot!(repo.run(repo.binary().arg("doctor").current_dir(repo.home())), @r"
    exit: 0
    stdout:
    ok    jail: runs commands
    note  models and agents: not tried, since this is no repository
    stderr:
    ");
}
