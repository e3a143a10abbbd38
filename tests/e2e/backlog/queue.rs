//! Orders that all clash with each other are repaired one at a time, each once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::integration::combinations;
use super::obedient;
use crate::run::models::served_by;
use crate::support::server::{Reply, Server};
use crate::support::{Output, Workshop, calls, is_running, wait_until};

/// Adds the order's line to the changelog, and keeps both sides of a conflict there.
const LOG: &str = "feature $id; if round 1; then echo $id >>log; else sed -i '/^[<=>]/d' log; fi";

/// Takes the next free number. Two orders with one number merge cleanly, and fail together.
const NUMBER: &str =
    "feature $id; rm -f $id.no; n=$(ls | grep -c '[.]no$' || true); echo $n >$id.no";

/// An order for each `ID` or `ID:NEED,NEED`, whose script has its id in `$id`.
fn orders(specs: &str, script: &str) -> Workshop {
    let shop = obedient("");
    let unique = "[ -z \"$(cat ./*.no 2>/dev/null | sort | uniq -d)\" ]\n";
    shop.write("tests/unique.t", unique)
        .write("log", "")
        .commit();
    for spec in specs.split(' ') {
        let (id, needs) = spec.split_once(':').unwrap_or((spec, ""));
        let script = format!("id={id}; {script}");
        shop.task(id, &format!("needs: [{needs}]"), &script);
    }
    shop
}

/// The rounds that each order took, in the order of their names.
fn rounds(output: &Output) -> String {
    (output.runs().values().map(|run| run["rounds"].to_string())).collect()
}

/// Accepts these orders, and returns the changelog's lines in the order of their names.
#[track_caller]
fn accepted_lines(shop: &Workshop, names: &str) -> String {
    shop.json(&format!("accept {names}")).exits(0);
    let log = String::from_utf8(shop.read("log")).unwrap();
    let mut lines = Vec::from_iter(log.lines());
    lines.sort();
    lines.concat()
}

#[test]
fn each_order_that_conflicts_is_repaired_once() {
    let shop = orders("a b c d e f", LOG);
    let output = shop.json("run ../orders --jobs 3").exits(0);
    assert_eq!((&*rounds(&output), combinations(&output)), ("122222", 5));
    assert_eq!(accepted_lines(&shop, "f e d c b a"), "abcdef");
}

#[test]
fn each_order_that_only_fails_with_the_others_is_repaired_once() {
    let shop = orders("a b c d e f", NUMBER);
    let output = shop.json("run ../orders").exits(0);
    assert_eq!(rounds(&output), "122222");
    // Twelve find the five faults. After that a turn takes two, and those behind it take none.
    assert!(combinations(&output) <= 12 + 2 * 5, "{output}");
    shop.json("accept a b c d e f").exits(0);
}

#[test]
fn orders_whose_needs_clash_wait_for_the_queue() {
    let shop = orders("a b c:a,b d e f:d,e g:f h:b", LOG);
    let output = shop.json("run ../orders --jobs 3").exits(0);
    let rounds = rounds(&output);
    assert!(rounds.chars().all(|count| count <= '2'), "{rounds}");
    assert_eq!(accepted_lines(&shop, "a b c d e f g h"), "abcdefgh");
}

#[test]
fn the_queue_goes_on_past_an_order_that_fails_for_good() {
    let script = format!("{LOG}; round 1 || [ $id != b ] || spoil");
    let shop = orders("a b c:b d e", &script);
    let output = shop.json("run ../orders").exits(1);
    let states = "a ready, b failed, c stopped, d ready, e ready";
    assert_eq!((&*output.states(), &*rounds(&output)), (states, "14122"));
    assert_eq!(accepted_lines(&shop, "a d e"), "ade");
}

#[test]
fn a_queue_that_was_killed_keeps_its_order_however_it_is_resumed() {
    let script = format!("round 1 || [ $id != d ] || sleep 2.743; {LOG}");
    let shop = orders("a b c d e:b f:b", &script);
    let mut host = shop.spawn("run ../orders");
    wait_until(|| is_running("2.743"));
    host.kill().unwrap();
    shop.wait(host);
    let output = shop.json("resume f e d c b a --jobs 3").exits(0);
    // The line of `e` merges cleanly, as it comes right after that of `b`.
    assert_eq!(rounds(&output), "122212");
    assert_eq!(accepted_lines(&shop, "a b c d e f"), "abcdef");
}

#[test]
fn an_outage_holds_the_queue_up_and_costs_no_round() {
    let is_back = Arc::new(AtomicBool::new(false));
    let server = Server::new({
        let is_back = is_back.clone();
        move |seen| {
            let said = seen.body["messages"].to_string();
            let id = ["a", "b", "c", "d"]
                .into_iter()
                .find(|id| said.contains(&format!("Do {id}\\n")));
            let shell = |command| calls("m", "shell", json!({"command": command}));
            if said.contains("It conflicts") && !is_back.load(Ordering::Relaxed) {
                Reply::new(503, json!({"error": {"message": "down"}}))
            } else if said.contains(r#""role":"tool""#) {
                calls(
                    "m",
                    "finish",
                    json!({"outcome": "done", "summary": "Done."}),
                )
            } else if said.contains("It conflicts") {
                shell("sed -i '/^[<=>]/d' log".into())
            } else {
                shell(format!("echo {} >log", id.unwrap()))
            }
        }
    });
    let shop = served_by(&server.url, "retries = 0");
    for id in ["a", "b", "c", "d"] {
        shop.task(id, "kind: patch", "");
    }
    let states = shop.json("run ../orders").exits(3).states();
    assert_eq!(states, "a ready, b inconclusive, c ready, d ready");
    is_back.store(true, Ordering::Relaxed);
    assert_eq!(rounds(&shop.json("resume a b c d").exits(0)), "1222");
}
