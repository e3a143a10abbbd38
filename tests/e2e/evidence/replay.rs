//! Replay reaches what was recorded, and shows each way in which a record can lie.

use std::fs;

use ringfence_journal::{Digest, Journal};
use serde_json::{Value, json};

use super::{ONE_ROUND, forge, ready_by_a_model};
use crate::support::{TestRepo, Workshop, assert_fields, scripted, test_plugin};

/// Puts in an artifact's place a copy with one text replaced.
fn edit(repo: &TestRepo, digest: &mut Value, from: &str, to: &str) {
    let journal = Journal::open(&repo.root().join(".git/ringfence")).unwrap();
    let old = journal.get(&Digest::try_from(digest.as_str().unwrap().to_owned()).unwrap());
    let old = String::from_utf8(old.unwrap()).unwrap();
    assert!(old.contains(from), "no {from} in {old}");
    *digest = json!(journal.put(old.replacen(from, to, 1).as_bytes()).unwrap());
}

#[test]
fn each_component_is_run_again_and_any_difference_shows() {
    let shop = ready_by_a_model("");
    let replayed = shop.json("replay add").exits(0).json();
    assert_fields(
        &replayed,
        json!({"verdict": "pass", "differences": [], "from_journal": []}),
    );
    assert_fields(
        &replayed["replayed"],
        json!({"actions": 5, "calls": 4, "decisions": 1, "gates": 0}),
    );

    let journal = shop.root().join(".git/ringfence/journal.sqlite");
    let (whole, base) = (shop.read(&journal), shop.git(["rev-parse", "HEAD^{tree}"]));
    let differs = |named: &str, change: &dyn Fn(&mut Vec<Value>)| {
        forge::rewrite(&shop, change);
        shop.ringfence(["replay", "add"]).exits(1).says(named);
        shop.write(&journal, &whole);
    };
    let values = [
        (
            "the agent's action",
            "acting",
            "/intent",
            json!({"kind": "close"}),
        ),
        ("the agent's fuel", "acted", "/fuel", json!(1)),
        (
            "the agent's answer",
            "authored",
            "/answer/summary",
            json!("It is quick."),
        ),
        ("the worker's tree", "authored", "/tree", json!(base)),
        ("the provider's fuel", "called", "/exchange/fuel", json!(1)),
        (
            "the model that answered",
            "called",
            "/answered_by",
            json!("other"),
        ),
        ("the commit's tree", "committed", "/tree", json!(base)),
        ("tree that were judged", "gated", "/scope/tree", json!(base)),
        (
            "fuel of check `files`",
            "gated",
            "/report/checks/0/fuel",
            json!(1),
        ),
        (
            r#"the verdict: recorded "pass""#,
            "gated",
            "/report/checks/0/verdict",
            json!("fail"),
        ),
        ("the policy's fuel", "decided", "/fuel", json!(1)),
        ("a part has not passed", "decided", "/step", json!("Fix")),
    ];
    for (named, event, place, value) in values {
        differs(named, &|events| {
            *forge::last(events, event).pointer_mut(place).unwrap() = value.clone()
        });
    }
    differs("the policy's step", &|events| {
        forge::last(events, "decided")["step"] = json!({"Stop": "no"});
        events.pop();
    });
    let texts = [
        (
            "asks its model something else",
            "turn-began",
            "/prompt",
            "It subtracts",
            "It is fine",
        ),
        (
            "the provider's request",
            "calling",
            "/request",
            "some-model",
            "other",
        ),
        ("the call's usage", "called", "/reply", "1000", "2000"),
        (
            "the model's reply",
            "acted",
            "/result",
            "It adds",
            "It sums",
        ),
        (
            "the answer of runner `junit`",
            "gated",
            "/scope/inputs",
            r#""answer":""#,
            r#""answer":"0"#,
        ),
        (
            "the fuel of runner `junit`",
            "gated",
            "/scope/inputs",
            r#"","fuel":"#,
            r#"","fuel":1"#,
        ),
    ];
    for (named, event, place, from, to) in texts {
        differs(named, &|events| {
            edit(
                &shop,
                forge::last(events, event).pointer_mut(place).unwrap(),
                from,
                to,
            )
        });
    }
    shop.write("notes.txt", "Something else.\n").commit();
    differs("does not hold notes.txt", &|events| {
        let wrote = events
            .iter_mut()
            .find(|it| it["event"] == "acted" && it["tree"].is_string());
        wrote.unwrap()["tree"] = shop.git(["rev-parse", "HEAD^{tree}"]).into();
    });
}

#[test]
fn only_executing_shows_that_the_commands_did_not_pass() {
    let shop = Workshop::new(&format!("{ONE_ROUND}{}", scripted("worker", "fix; spoil")));
    shop.order(1);
    assert_eq!(
        shop.json("replay add --execute").exits(0).json()["replayed"]["gates"],
        1
    );
    forge::rewrite(&shop, |events| {
        forge::claim_a_pass(events);
        events.truncate(events.len() - 2);
    });
    shop.ringfence(["replay", "add"]).exits(0);
    shop.ringfence(["replay", "add", "--execute"])
        .exits(1)
        .says("errors of the commands");
}

#[test]
fn a_plugin_and_a_configuration_that_are_gone_come_from_the_journal() {
    let shop = Workshop::new("");
    let (rules, folder) = (
        String::from_utf8(shop.read("ringfence.toml")).unwrap(),
        shop.outside("rules"),
    );
    let rules = rules
        + &scripted("worker", "fix")
        + "[mandate]\npolicy = 'lax.wasm'\nsettings = { always = 'ready' }\n";
    shop.write(folder.join("all.toml"), rules)
        .write(folder.join("lax.wasm"), test_plugin("lax"));
    shop.json(&format!(
        "run add.md --config {}/all.toml",
        folder.display()
    ))
    .exits(0);
    fs::remove_dir_all(folder).unwrap();
    shop.ringfence(["replay", "add"])
        .exits(0)
        .says("1 policy decision")
        .says("policy lax.wasm");
}

#[test]
fn a_run_that_was_killed_resumed_and_sent_back_replays() {
    let shop =
        Workshop::with_worker("fix; if told 'Say more'; then feature more; else sleep 2; fi");
    let mut host = shop.start("run add.md", "acting");
    host.kill().unwrap();
    host.wait().unwrap();
    shop.ringfence(["resume", "add"]).exits(0);
    shop.ringfence(["rework", "add", "Say more"]).exits(0);
    shop.ringfence(["replay", "add"])
        .exits(0)
        .says("2 policy decisions");
}
