//! Figures over all runs.

use serde_json::json;

use super::{answer, assert_has, assumption, report, section};
use crate::support::server::{Reply, Server};
use crate::support::{Workshop, assert_fields, calls, model_table};

#[test]
fn a_class_that_is_often_overturned_is_suggested_for_the_stop_list() {
    let assumes = answer(
        json!({"assumptions": [assumption("types", "integers"), assumption("types", "signed"), assumption("naming", "add")]}),
    );
    let shop = Workshop::with_worker(&format!(
        "fix; if round 1; then spoil; {assumes}; else mend; fi"
    ));
    assert_fields(
        &shop.json("stats").exits(0).json(),
        json!({"overturn_rate": {}, "nights": {"total": 0, "finished": 0}}),
    );
    shop.order(0);
    shop.json("overturn add a1 Floats.").exits(0);
    assert_eq!(
        shop.json("stats").json()["suggested_stop_classes"],
        json!([])
    );
    shop.json("overturn add a2 Unsigned.").exits(0);
    assert_has(
        &section(&report(&shop, "text"), "A person's decisions"),
        &["a1: Floats.", "a2: Unsigned."],
    );
    shop.json("accept add").exits(0);

    let stats = shop.json("stats").exits(0).json();
    let expected = json!({
        "overturn_rate": {"naming": {"made": 1, "overturned": 0}, "types": {"made": 2, "overturned": 2}},
        "suggested_stop_classes": ["types"],
        "nights": {"total": 1, "finished": 1},
        "regressions": {"caught": 1, "reverted": 0},
        "interventions": {"overturn": 2},
    });
    assert_fields(&stats, expected);
    let seconds = |figure: &str| stats[figure]["median_seconds"].as_f64().unwrap();
    assert!(
        0.0 < seconds("time_to_first_proof")
            && seconds("time_to_first_proof") < seconds("time_to_acceptance")
    );
    shop.ringfence(["stats"])
        .exits(0)
        .says("types: 2 of 2 (100%)")
        .says("hint: `types` is often overturned");
}

#[test]
fn cost_goes_to_the_role_and_the_model_that_answered() {
    let server = Server::new(|_| calls("m-2027", "finish", json!({"outcome": "cannot"})));
    let shop = Workshop::new(&format!(
        "[roles.worker]\nmodel = 'fast'\n{}",
        model_table("fast", "m", &server.url)
    ));
    shop.order(4);
    shop.order(4);
    let cost = json!({"role": "worker", "model": "m-2027", "calls": 2, "usd": 0.004, "input_tokens": 2000, "output_tokens": 200});
    assert_fields(
        &shop.json("stats").json(),
        json!({"cost": [cost], "nights": {"total": 2, "finished": 0}}),
    );
    assert_has(
        &section(&report(&shop, "text"), "Cost"),
        &[
            "$0.0040 of its $5.00",
            "worker, `m-2027`: $0.0020 for 1 call",
        ],
    );
}

#[test]
fn waits_for_a_provider_are_counted_and_timed() {
    let failing = |status, wait| Reply::new(status, "{}").header("retry-after-ms", wait);
    let gives_up = calls("m", "finish", json!({"outcome": "cannot"}));
    let server = Server::giving([failing(429, "250"), failing(503, "500"), gives_up]);
    let model = model_table("fast", "m", &server.url);
    let shop = Workshop::new(&format!("[roles.worker]\nmodel = 'fast'\n{model}"));
    shop.order(4);
    assert_eq!(
        shop.json("stats").json()["provider_waits"],
        json!({"count": 2, "seconds": 0.75})
    );
}
