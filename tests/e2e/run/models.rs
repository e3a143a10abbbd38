//! The `loop` agent over a scripted server, and the order's budget.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::server::{Reply, Seen, Server};
use crate::support::{Workshop, assert_fields, calls, model_table, scripted};

/// Appends a line, fixes the bug and finishes, a call each.
pub(crate) fn fixer(seen: &Seen) -> Reply {
    let is_result = |message: &&Value| message["role"] == "tool";
    match seen.body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_result)
        .count()
    {
        0 => calls(
            "m-2027",
            "shell",
            json!({"command": "echo once >>steps.txt"}),
        ),
        1 => calls(
            "m-2027",
            "shell",
            json!({"command": "sed -i 's/$1 - $2/$1 + $2/' sums.sh"}),
        ),
        _ => calls(
            "m-2027",
            "finish",
            json!({"outcome": "done", "summary": "It adds."}),
        ),
    }
}

pub(crate) fn served_by(url: &str, more: &str) -> Workshop {
    Workshop::new(&format!(
        "[roles.worker]\nmodel = 'fast'\n{}{more}",
        model_table("fast", "m", url)
    ))
}

#[test]
fn every_call_is_metered_and_journalled_and_the_key_is_not() {
    let server = Server::new(fixer);
    let shop = served_by(&server.url, "key-env = 'MY_KEY'\n");
    shop.ringfence(["trust", "key", "MY_KEY"]).exits(0);
    let output = shop
        .run(
            shop.binary()
                .args(["run", "add.md", "--format=json"])
                .env("MY_KEY", "made-up-key-7731"),
        )
        .exits(0);
    assert_eq!(
        output.json()["spent"],
        json!({"usd": 0.006, "input_tokens": 3000, "output_tokens": 300})
    );
    assert_eq!(
        server.last().headers["authorization"],
        "Bearer made-up-key-7731"
    );
    let base = shop.git(["rev-parse", "HEAD"]);
    assert_fields(
        &shop.events("calling")[2],
        json!({"role": "worker", "provider": "openai-chat", "model": "m", "commit": base}),
    );
    assert_eq!(shop.events("called")[2]["answered_by"], "m-2027");
    shop.run(
        shop.command("grep")
            .args(["-r", "made-up-key-7731", ".", "../home"]),
    )
    .exits(1);
}

#[test]
fn a_spent_budget_stops_the_order_until_a_person_raises_it() {
    let server = Server::new(|_| calls("m", "shell", json!({"command": "true"})));
    let shop = served_by(&server.url, "[mandate]\nbudget = { usd = 0.03 }\n");
    let billed = || server.seen().len() as f64 * 0.002;
    let run = shop.order(4);
    assert_fields(&run, json!({"state": "stopped", "verdict": "inconclusive"}));
    assert!(billed() > 0.0 && billed() <= 0.03);
    assert!((run["spent"]["usd"].as_f64().unwrap() - billed()).abs() < 1e-9);

    // Neither a new run nor a new name brings new money.
    shop.write("again.md", shop.read("add.md"));
    for words in ["resume add", "run add.md", "run again.md", "run add.md"] {
        shop.json(words).exits(4);
    }
    assert!(billed() <= 0.03);
    shop.json("resume add --budget usd=0.01")
        .exits(2)
        .says("can only be raised");
    shop.json("resume add --budget usd=0.06").exits(4);
    assert!(billed() > 0.03 && billed() <= 0.06);
}

#[test]
fn running_time_is_budgeted_too() {
    let shop =
        Workshop::new(&(scripted("worker", "sleep 600") + "[mandate]\nbudget = { time = '2s' }\n"));
    shop.json("run add.md")
        .exits(4)
        .says("time budget is spent");
    shop.order(4);
    assert!(shop.events("turn-began").is_empty());
}

#[test]
fn a_server_that_is_down_is_inconclusive() {
    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let shop = served_by(&format!("http://{closed}"), "");
    shop.ringfence(["run", "add.md"])
        .exits(3)
        .says("unreachable")
        .says("ringfence resume");
    assert_eq!(shop.json("status add").json()["spent"]["usd"], 0.0);
}

#[test]
fn after_an_outage_the_turn_goes_on_where_it_stopped() {
    let is_back = Arc::new(AtomicBool::new(false));
    let server = Server::new({
        let is_back = is_back.clone();
        move |seen| match seen.body["messages"].to_string().contains("steps.txt")
            && !is_back.load(SeqCst)
        {
            true => Reply::new(
                429,
                json!({"error": {"type": "insufficient_quota", "message": "pay up"}}),
            ),
            false => fixer(seen),
        }
    });
    let shop = served_by(&server.url, "");
    assert_eq!(shop.order(3)["state"], "inconclusive");
    is_back.store(true, SeqCst);
    let run = shop.json("resume add").exits(0).json();
    assert_eq!(
        (&run["rounds"], &run["spent"]["usd"]),
        (&json!(1), &json!(0.006))
    );
    assert_eq!(shop.file_in(&run, "steps.txt"), "once");
}

#[test]
fn a_stronger_model_takes_over_after_a_failed_round() {
    let server = Server::new(|seen| match seen.body["model"].as_str() {
        Some("big") => fixer(seen),
        _ => calls(
            "m",
            "finish",
            json!({"outcome": "done", "summary": "Nothing to do."}),
        ),
    });
    let tables = model_table("fast", "m", &server.url) + &model_table("strong", "big", &server.url);
    let shop = Workshop::new(&format!(
        "[roles.worker]\nmodel = 'fast'\nescalate = 'strong'\n{tables}"
    ));
    assert_eq!(shop.order(0)["rounds"], 2);
    assert_eq!(server.seen()[0].body["model"], "m");
}

#[test]
fn what_an_outside_agent_had_done_when_its_time_ran_out_is_kept() {
    let worker = scripted(
        "worker",
        "test -e begun || { fix; touch begun; sleep 600; }",
    );
    let shop = Workshop::new(&(worker + "[mandate]\nbudget = { time = '8s' }\n"));
    shop.order(4);
    assert_eq!(
        shop.json("resume add --budget time=60s").exits(0).json()["rounds"],
        1
    );
}
