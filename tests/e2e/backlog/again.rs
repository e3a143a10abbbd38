//! Running a folder a second time.

use serde_json::json;

use super::obedient;
use crate::support::{assert_fields, wait_until};

#[test]
fn accepted_orders_are_skipped_and_ready_runs_are_kept() {
    let shop = obedient("");
    shop.task("done", "", "feature done1")
        .task("kept", "", "feature kept");
    let first = shop.json("run ../orders").exits(0).runs();
    shop.json("accept done").exits(0);
    shop.task(
        "added",
        "needs: [done, kept]",
        "test -e done1.sh -a -e kept.sh && feature added",
    );
    let output = shop
        .json("run ../orders")
        .exits(0)
        .says("`done` is skipped: it was accepted")
        .says("`kept` is kept");
    assert_eq!(output.states(), "added ready, done accepted, kept ready");
    for order in ["done", "kept"] {
        assert_fields(
            &output.runs()[order],
            json!({"run": first[order]["run"], "rounds": 1}),
        );
    }
    shop.json("accept kept added").exits(0);
    assert_eq!(
        shop.json("run ../orders").exits(0).states(),
        "added accepted, done accepted, kept accepted"
    );
}

#[test]
fn a_new_order_that_clashes_with_a_kept_run_is_the_one_to_adapt() {
    let shop = obedient("");
    shop.task("old", "", "feature old; echo old >list.txt");
    let old = shop.json("run ../orders").exits(0).json();
    shop.task(
        "new",
        "",
        "feature new; if round 1; then echo new; else echo old new; fi >list.txt",
    );
    shop.json("run ../orders --detach").exits(0);
    wait_until(|| shop.status_of("new")["integration"]["verdict"] == "pass");
    let new = shop.status_of("new");
    assert_eq!(new["integration"]["runs"], json!([old["run"], new["run"]]));
    assert_eq!(
        (&new["rounds"], &shop.status_of("old")["commit"]),
        (&json!(2), &old["commit"])
    );
}

#[test]
fn an_order_that_changed_or_is_named_by_its_file_runs_afresh_and_says_what_it_supersedes() {
    let shop = obedient("");
    let orders = ["named", "terms", "text", "undone", "widened"];
    for order in orders {
        shop.task(order, "", &format!("feature {order}"));
    }
    let first = shop.json("run ../orders --jobs 2").exits(0).runs();
    shop.json("accept undone widened").exits(0);
    shop.ringfence(["revert", "undone"]).exits(0);
    shop.task("terms", "proves: sums::terms", "feature terms")
        .task("text", "", "feature text no")
        .task("widened", "", "feature wider");
    let mut output = shop
        .json("run ../orders ../orders/named.md --jobs 2")
        .exits(0);
    for order in orders {
        assert_ne!(output.runs()[order]["run"], first[order]["run"]);
    }
    for order in &orders[..3] {
        let earlier = first[*order]["run"].as_str().unwrap();
        output = output.says(&format!("supersedes {earlier}, which was ready"));
    }
}
