//! A run whose record is damaged stays refused. It holds up nothing else, unless its work has landed.

use serde_json::json;

use super::{elsewhere, exported, forge, ready, saved};
use crate::support::{TestRepo, Workshop, assert_fields};

const WORKER: &str = "if told '# Greet'; then feature greet; else fix; fi";

/// Gives the second event of each run of `add` this body, which is an SQL expression.
fn damage(repo: &TestRepo, body: &str) {
    let change = format!("UPDATE events SET body = {body} WHERE number = 2 AND run LIKE 'add-%'");
    forge::database(repo).execute(&change, []).unwrap();
}

fn hashes(repo: &TestRepo, run: &str) -> String {
    let query = "SELECT group_concat(hash || hex(body)) FROM events WHERE run = ?";
    (forge::database(repo).query_row(query, [run], |row| row.get(0))).unwrap()
}

#[test]
fn the_other_runs_go_on_and_the_order_runs_again() {
    let shop = Workshop::with_worker(WORKER);
    let run = shop.order(0)["run"].as_str().unwrap().to_owned();
    shop.write("greet.md", "# Greet\n").commit();
    shop.json("run greet.md").exits(0);

    for body in ["body || ' '", "x'ff00'"] {
        damage(&shop, body);
        let listed = shop.json("status").exits(0).json_lines();
        let unsure = json!({"state": "inconclusive", "verdict": "inconclusive", "owner": "person"});
        assert_fields(&listed[0], unsure);
        assert_fields(&listed[1], json!({"order": "greet", "state": "ready"}));
    }
    let before = hashes(&shop, &run);
    let named = format!("event 2 of run {run} was changed");
    shop.ringfence(["status"]).exits(0).says(&named);
    shop.ringfence(["report"])
        .exits(0)
        .says(&named)
        .says("Greet");
    let stats = shop.json("stats").exits(0).says(&named).json();
    assert_eq!(stats["nights"], json!({"total": 1, "finished": 1}));
    shop.ringfence(["gc"]).exits(0);
    shop.ringfence(["watch", "--once"]).exits(0);
    shop.write("after.md", "---\nneeds: [add]\n---\n# After\n");
    shop.json("run after.md")
        .exits(4)
        .says("whose run is damaged");
    shop.ringfence(["reject", "after"]).exits(0);

    assert_fields(&shop.order(0), json!({"state": "ready"}));
    (forge::database(&shop).execute("DELETE FROM summaries", [])).unwrap();
    shop.ringfence(["watch", "--once"]).exits(0);
    let listed = shop.json("status").exits(0).json_lines();
    assert_fields(&listed[0], json!({"state": "inconclusive", "owner": null}));
    shop.ringfence(["accept", "add"]).exits(0);
    shop.ringfence(["accept", "greet"]).exits(0);
    for (command, exit) in [("accept", 3), ("report", 3), ("attest", 1), ("replay", 1)] {
        shop.ringfence([command, &run]).exits(exit).says(&named);
    }
    assert_eq!(hashes(&shop, &run), before);
}

#[test]
fn damage_buys_no_budget() {
    let shop = ready("fix");
    let other = elsewhere(&shop);
    other.ringfence(["run", "add.md"]).exits(0);
    let a_day = "UPDATE runs SET running_ms = 86400000";
    forge::database(&other).execute(a_day, []).unwrap();
    damage(&other, "''");
    other.ringfence(["run", "add.md"]).exits(4).says("budget");

    damage(&other, "''");
    other
        .ringfence(["import", &exported(&shop, "add")])
        .exits(0);
    other.ringfence(["run", "add.md"]).exits(4).says("budget");
}

#[test]
fn an_export_does_not_overwrite_its_damaged_run() {
    let shop = ready("fix");
    let file = exported(&shop, "add");
    damage(&shop, "''");
    shop.ringfence(["import", &file])
        .exits(2)
        .says("record here is damaged")
        .says("another clone");
    shop.ringfence(["replay", "add"])
        .exits(1)
        .says("event 2 of");
}

#[test]
fn a_damaged_accepted_run_stops_every_gate_until_it_is_given_up() {
    let shop = Workshop::with_worker(WORKER);
    let run = shop.order(0)["run"].as_str().unwrap().to_owned();
    shop.ringfence(["accept", "add"]).exits(0);
    damage(&shop, "''");
    shop.write("greet.md", "---\nneeds: [add]\n---\n# Greet\n");
    for command in [["run", "greet.md"], ["gate", "--base=HEAD~"]] {
        shop.ringfence(command)
            .exits(3)
            .says("event 2 of")
            .says(&format!("`ringfence reject {run}`"));
    }
    assert_eq!(shop.json("status").exits(0).json_lines().len(), 1);

    shop.ringfence(["reject", &run]).exits(0).says("Gave up");
    shop.json("run greet.md").exits(0);
    shop.ringfence(["accept", "greet"]).exits(0);
}

#[test]
fn a_damaged_artifact_does_not_spoil_the_next_run() {
    let shop = ready("fix");
    let config = shop.events("started")[0]["config"].clone();
    let change = "UPDATE artifacts SET bytes = x'00' WHERE digest = ?";
    (forge::database(&shop).execute(change, [config.as_str()])).unwrap();
    shop.ringfence(["attest", "add"]).exits(1);
    shop.order(0);
    shop.ringfence(["verify", &saved(&shop, "attest add", "add.json")])
        .exits(0);
}

#[test]
fn a_damaged_artifact_hides_no_other_runs_brief() {
    let shop = ready(WORKER);
    shop.write("greet.md", "# Greet\n");
    shop.json("run greet.md").exits(0);
    let gated = shop.events("gated");
    let output = gated[0]["commands"][0]["output"].as_str().unwrap();
    let change = "DELETE FROM artifacts WHERE digest = ?";
    forge::database(&shop).execute(change, [output]).unwrap();
    shop.ringfence(["report", "--format=html"])
        .exits(3)
        .says(output)
        .says("Greet");
}
