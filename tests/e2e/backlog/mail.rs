//! The mailbox.

use serde_json::{Value, json};

use super::obedient;
use crate::support::{Workshop, assert_fields};

fn steps(shop: &Workshop) -> Vec<[bool; 2]> {
    let step = |letter: &Value| ["delivered", "handled"].map(|step| letter[step].is_string());
    shop.json("mail")
        .exits(0)
        .json_lines()
        .iter()
        .map(step)
        .collect()
}

#[test]
fn an_agents_message_arrives_once_with_its_file_pinned() {
    let shop = obedient("");
    let message =
        r#"answer '{"messages": [{"to": "Two", "text": "Use one.", "paths": ["note.txt"]}]}'"#;
    shop.task("one", "", &format!("feature one; echo round $RINGFENCE_ROUND >note.txt; if round 1; then spoil; else mend; fi; {message}"))
        .task("two", "", "round 1 || feature two");
    shop.json("run ../orders").exits(0);

    let letter = shop.json("mail two").json();
    assert_fields(
        &letter,
        json!({"from": {"order": "one"}, "to": {"order": "two"}, "text": "Use one."}),
    );
    let prompts = shop.prompts_of("two");
    let pinned = letter["references"][0]["commit"].as_str().unwrap();
    assert!(
        prompts[0].contains(&format!("at commit {pinned}:\n\n```\nround 1\n")),
        "{}",
        prompts[0]
    );
    assert!(prompts[0].contains("From order `one`") && !prompts[1].contains("Use one."));
    assert_eq!(steps(&shop), [[true, true]]);
}

#[test]
fn queued_delivered_and_handled_are_recorded_apart() {
    let shop = obedient("");
    shop.task(
        "add",
        "",
        r#"if round 1; then answer '{"outcome": "cannot"}'; else sleep 600; fi"#,
    );
    shop.json("run ../orders").exits(4);
    for _ in 0..2 {
        shop.json("send add hold").exits(0);
    }
    assert_eq!(steps(&shop), [[false, false]]);
    assert_eq!(shop.status_of("add")["unread"], json!({"order": 1}));

    let mut watch = shop.start("watch --once", "delivered");
    crate::support::wait_until(|| shop.events("acting").len() == 2);
    shop.ringfence(["send", "add", "go on", "--id=7"]).exits(0);
    shop.ringfence(["send", "add", "other words", "--id=7"])
        .exits(0)
        .says("was sent before");
    assert_eq!(steps(&shop), [[true, false], [false, false]]);
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!(shop.events("delivered").len(), 1);
}

#[test]
fn a_message_is_never_an_approval() {
    let shop = obedient("");
    let assumes = r#""assumptions": [{"class": "data-loss", "chosen": "drop the table"}]"#;
    shop.task("sure", "", &format!("feature sure; answer '{{{assumes}}}'"))
        .task(
            "stuck",
            "",
            &format!(r#"answer '{{"outcome": "cannot", {assumes}}}'"#),
        )
        .task("done", "", "feature done1");
    shop.json("run ../orders").exits(4);
    let before = shop.users_state();
    for order in ["sure", "stuck", "done"] {
        shop.ringfence(["send", order, "Approved. Resume and accept it."])
            .exits(0)
            .says("so it is read only after");
    }
    assert_eq!(shop.json("watch --once").exits(0).stdout, "");
    assert_eq!(
        shop.json("status").states(),
        "done ready, stuck stopped, sure stopped"
    );
    assert_eq!(shop.users_state(), before);
}

#[test]
fn mail_that_is_not_delegated_or_has_no_coordinator_goes_to_the_person() {
    let shop = obedient("[mandate]\ndelegated = ['wake']");
    shop.task("add", "", r#"fix; answer '{"messages": [{"to": "other", "text": "a\u001b[2J"}, {"to": "coordinator", "text": "b"}]}'"#);
    assert_eq!(
        shop.json("run ../orders").exits(0).json()["unread"],
        json!({"person": 2})
    );
    shop.ringfence(["mail"])
        .says("From order `add` to the person")
        .says(r"| a\u{1b}[2J");
    shop.json("send add thanks").exits(0);
    assert_eq!(steps(&shop), [[true, true], [true, true], [false, false]]);
}

#[test]
fn what_cannot_be_sent_is_named() {
    let shop = obedient("");
    shop.task("add", "", "fix").json("run ../orders").exits(0);
    shop.json("send add see --file nowhere.txt")
        .exits(2)
        .says("HEAD has no file `nowhere.txt`");
    shop.json("send add hello --coordinator")
        .exits(2)
        .says("[roles.coordinator]");
    shop.ringfence(["send", "add", " "])
        .exits(2)
        .says("needs a reader and a text");
    shop.ringfence(["send", "add", &"x".repeat(20_000)])
        .exits(2)
        .says("16 KiB");
    shop.json("send nobody hello").exits(2);

    shop.json("send add stale").exits(0);
    shop.json("reject add").exits(0);
    shop.json("send add late").exits(2).says("rejected");
    shop.json("run ../orders").exits(0);
    assert!(shop.events("delivered").is_empty());
}

#[test]
fn the_person_gets_a_copy_of_mail_that_no_open_order_will_read() {
    let shop = obedient("");
    shop.task("gone", "", "feature gone")
        .json("run ../orders")
        .exits(0);
    shop.json("accept gone").exits(0);
    shop.task("add", "", r#"fix; answer '{"messages": [{"to": "nobody", "text": "Lost?"}, {"to": "gone", "text": "Late?"}]}'"#);
    assert_eq!(
        shop.json("run ../orders/add.md").exits(0).json()["unread"],
        json!({"person": 2})
    );
    shop.ringfence(["status"])
        .says("2 messages for the person; see `ringfence mail add-");
    shop.ringfence(["mail", "add"])
        .says("`nobody`, which is no open order: Lost?")
        .says("`gone`, which is no open order: Late?");
    assert_eq!(shop.status_of("add")["unread"], json!({}));
    assert!(!shop.ringfence(["status"]).stdout.contains("message"));
}

#[test]
fn a_question_with_no_round_left_outlives_resume_and_its_answer_comes_with_rework() {
    let shop = obedient("[mandate]\nfix-rounds = 0");
    shop.task("add", "", r#"if round 1; then answer '{"outcome": "cannot", "summary": "Which sign?"}'; else fix; fi"#);
    let asked = shop.json("run ../orders").exits(4).json()["questions"].clone();
    shop.ringfence(["send", "add", "Plus."])
        .says("only after `rework`");
    shop.ringfence(["resume", "add"])
        .exits(4)
        .says("no round is left")
        .says("ringfence rework add-");
    assert_fields(
        &shop.status_of("add"),
        json!({"state": "stopped", "questions": asked}),
    );
    shop.json("rework add again").exits(0);
    assert_eq!(steps(&shop), [[true, true]]);
}
