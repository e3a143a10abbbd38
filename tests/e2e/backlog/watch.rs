//! Waking orders that wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::obedient;
use crate::run::models::{fixer, served_by};
use crate::support::server::{Reply, Server};
use crate::support::{Workshop, wait_until};

const CANNOT: &str = r#"answer '{"outcome": "cannot"}'"#;

/// `one` has failed and passes its next round. `two` waits for it, and `three` for that.
fn waiting(mandate: &str) -> Workshop {
    let shop = obedient(&format!("[mandate]\nfix-rounds = 0\n{mandate}"));
    shop.task("one", "", "round 1 || feature one")
        .task("two", "needs: one", "feature two")
        .task("three", "needs: two", "feature three");
    shop.json("run ../orders").exits(1);
    shop
}

#[test]
fn a_chain_of_orders_is_woken_when_its_need_is_proven_and_not_before() {
    let shop = waiting("");
    let log = shop.json("log two").stdout;
    assert_eq!(shop.json("watch --once").exits(0).stdout, "");
    assert_eq!(shop.json("log two").stdout, log);

    shop.json("rework one again").exits(0);
    shop.json("accept one").exits(0);
    assert_eq!(
        shop.json("watch --once").exits(0).states(),
        "three ready, two ready"
    );
    assert_eq!(shop.json("watch --once").stdout, "");
    shop.json("accept two three").exits(0);
}

#[test]
fn a_paused_order_is_never_woken_nor_one_whose_mandate_forbids_it() {
    for (mandate, first) in [("", "pause two"), ("delegated = []", "status two")] {
        let shop = waiting(mandate);
        shop.json(first).exits(0);
        shop.json("rework one again").exits(0);
        assert_eq!(shop.json("watch --once").exits(0).stdout, "");
        shop.json("resume two").exits(0);
    }
}

#[test]
fn a_standing_watch_wakes_an_order_for_a_message_and_misses_none_that_comes_during_a_turn() {
    let shop = obedient("");
    shop.task(
        "add",
        "",
        &format!("if round 3; then fix; else round 1 || sleep 3; {CANNOT}; fi"),
    );
    shop.json("run ../orders").exits(4);
    let mut watches = [shop.spawn("watch"), shop.spawn("watch")];
    shop.json("send add first").exits(0);
    wait_until(|| shop.events("turn-began").len() == 2);
    shop.json("send add second").exits(0);
    wait_until(|| shop.status_of("add")["state"] == "ready");
    for watch in &mut watches {
        watch.kill().unwrap();
        watch.wait().unwrap();
    }
    let heard = |prompt: &String| {
        ["first", "second"].map(|word| prompt.contains(&format!("```\n{word}\n```")))
    };
    assert_eq!(
        shop.prompts().iter().map(heard).collect::<Vec<_>>(),
        [[false, false], [true, false], [false, true]]
    );
}

#[test]
fn an_order_is_woken_when_its_provider_is_back_and_calls_no_model_before() {
    let is_up = Arc::new(AtomicBool::new(false));
    let server = Server::new({
        let is_up = is_up.clone();
        move |request| match (is_up.load(Ordering::Relaxed), request.bytes == 0) {
            (false, _) => Reply::new(503, json!({"error": {"message": "down"}})),
            (true, true) => Reply::new(200, json!({})),
            (true, false) => fixer(request),
        }
    });
    let shop = served_by(&server.url, "retries = 0");
    assert_eq!(shop.order(3)["awaits"], "provider");
    assert_eq!(shop.json("watch --once").exits(0).stdout, "");
    assert_eq!(shop.events("calling").len(), 1);

    is_up.store(true, Ordering::Relaxed);
    wait_until(|| !shop.json("watch --once").exits(0).stdout.is_empty());
    assert_eq!(shop.status_of("add")["state"], "ready");
}
