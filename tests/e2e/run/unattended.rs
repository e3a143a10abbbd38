//! `--detach` and `--notify`.

use std::fs;

use serde_json::{Value, json};

use super::models::served_by;
use crate::support::server::{Reply, Server};
use crate::support::{Workshop, assert_fields, wait_until};

/// Starts `add.md` in the background, and returns the run object of that moment.
fn detach(shop: &Workshop) -> Value {
    let notify = "--notify=cat >../part.json && mv ../part.json ../told.json";
    let words = ["run", "add.md", "--detach", "--format=json", notify];
    shop.ringfence(words).exits(0).json()
}

/// Waits for what the `--notify` command is handed.
fn told(shop: &Workshop) -> Value {
    let path = shop.outside("told.json");
    wait_until(|| path.exists());
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn a_detached_run_goes_on_until_it_is_stopped() {
    let shop = Workshop::with_worker("sleep 600");
    let started = detach(&shop);
    shop.json("revoke add").exits(0);
    assert_eq!(started["state"], "running");
    assert_fields(
        &told(&shop),
        json!({"run": started["run"], "state": "stopped"}),
    );
}

#[test]
fn a_detached_run_that_gets_ready_is_a_night_that_needed_nobody() {
    let shop = Workshop::with_worker("fix");
    detach(&shop);
    assert_eq!(told(&shop)["state"], "ready");
    assert_fields(
        &shop.json("stats").json(),
        json!({"nights": {"total": 1, "finished": 1}, "interventions": {}}),
    );
}

#[test]
fn a_bad_key_shows_before_the_person_leaves() {
    let server = Server::giving([Reply::new(
        401,
        json!({"error": {"message": "no such key"}}),
    )]);
    let shop = served_by(&server.url, "");
    shop.json("run add.md --detach")
        .exits(3)
        .says("no such key");
    assert!(shop.events("turn-began").is_empty());
}

#[test]
fn a_notifier_neither_spoils_the_json_nor_changes_the_exit_code() {
    let shop = Workshop::with_worker("fix");
    let output = shop
        .ringfence([
            "run",
            "add.md",
            "--format=json",
            "--notify",
            "echo noise; exit 9",
        ])
        .exits(0);
    assert_eq!(
        output.says("`--notify` command failed").json()["state"],
        "ready"
    );
}
