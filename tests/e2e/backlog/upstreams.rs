//! What a run stands on, as every next step names it.

use serde_json::json;

use super::integration::GAP;
use super::obedient;
use crate::support::{Workshop, assert_fields};

/// `c` needs `b`, which needs `a`, and all are ready.
fn chain() -> Workshop {
    let shop = obedient("");
    shop.task("a", "", "feature a; round 1 || feature a again")
        .task("b", "needs: a", "feature b")
        .task("c", "needs: b", "feature c")
        .json("run ../orders")
        .exits(0);
    shop
}

#[test]
fn the_printed_accept_names_all_that_is_open_under_a_run() {
    let shop = chain();
    for command in ["status", "report", "accept"] {
        shop.ringfence([command, "c"])
            .says("`ringfence accept a b c-");
    }
    shop.json("accept a").exits(0);
    shop.ringfence(["status", "c"])
        .says("`ringfence accept b c-");
}

#[test]
fn a_run_on_work_that_has_changed_is_not_recommended_until_it_is_moved() {
    let shop = chain();
    shop.json("rework a again").exits(0);
    for command in ["status", "report"] {
        let output = shop
            .ringfence([command, "c"])
            .says("`a`, which has changed");
        assert!(!output.stdout.contains("ringfence accept"), "{output}");
        output.says("`ringfence resume a b c-");
    }
    assert_fields(
        &shop.json("status").runs()["b"],
        json!({"integration": null, "owed": ["a new base: it stands on `a`, which has changed since"]}),
    );

    let runs = shop.json("resume a b c").exits(0).runs();
    assert_eq!(shop.file_in(&runs["c"], "a.sh"), "a() { echo again; }");
    assert_eq!(runs["c"]["rounds"], 1);
    shop.ringfence(["status", "c"])
        .says("`ringfence accept a b c-");
}

#[test]
fn a_need_that_was_rejected_or_reverted_is_named() {
    for (decisions, fate) in [
        (&["reject a"][..], "rejected"),
        (&["accept a", "revert a"], "reverted"),
    ] {
        let shop = chain();
        for decision in decisions {
            shop.json(decision).exits(0);
        }
        let remedy = format!("`a`, which was {fate} since; run that order again");
        shop.ringfence(["status", "c"]).says(&remedy);
        let owed = format!("a new base: it stands on `a`, which was {fate} since");
        assert_eq!(shop.json("status").runs()["c"]["owed"], json!([owed]));
        shop.json("accept b c").exits(2).says(&remedy);
        shop.ringfence(["report", "b"]).says("Do not accept it yet");
    }
}

#[test]
fn a_run_that_integration_moved_is_accepted_with_what_it_was_moved_onto() {
    let shop = obedient("");
    shop.task("one", "", "feature one; echo one >list.txt")
        .task("two", "", "feature two; echo two >list.txt")
        .json("run ../orders")
        .exits(0);
    for command in ["status", "report"] {
        shop.ringfence([command, "two"])
            .says("the work of one")
            .says("`ringfence accept one two-");
    }
    for words in ["accept two", "accept two --branch pr"] {
        shop.json(words)
            .exits(1)
            .says("`two` conflicts with `main`")
            .says("`ringfence accept one two`");
    }
}

#[test]
fn the_loser_of_a_clash_is_ready_again_once_the_winner_is_rejected() {
    for (steering, rounds) in [("resume gap", 2), ("rework gap again", 3)] {
        let shop = obedient("[mandate]\nfix-rounds = 1");
        shop.task("add", "", "fix").task("gap", "", GAP);
        shop.json("run ../orders").exits(1);
        shop.json("reject add").exits(0);
        shop.ringfence(["status", "gap"])
            .says("takes the work off it");
        assert_eq!(shop.json(steering).exits(0).json()["rounds"], rounds);
        shop.json("accept gap").exits(0);
        assert!(shop.git(["show", "main:sums.sh"]).contains("$1 - $2"));
    }
}
