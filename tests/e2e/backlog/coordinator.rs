//! The coordinator's agent, which advises and decides nothing.

use serde_json::json;

use super::obedient;
use crate::support::{Workshop, assert_fields, scripted};

/// Its worker cannot do the order in its first round, and then does as the script says.
fn coordinated(coordinator: &str, later: &str) -> Workshop {
    let shop = obedient(&scripted("coordinator", coordinator));
    shop.task("add", "", &format!(r#"if round 1; then answer '{{"outcome": "cannot", "summary": "Which sign?"}}'; else {later}; fi"#));
    shop
}

#[test]
fn its_answer_sets_a_stuck_order_going() {
    let shop = coordinated(
        r#"answer '{"messages": [{"to": "add", "text": "Plus."}]}'"#,
        "fix",
    );
    shop.task("other", "", "feature other");
    assert_eq!(
        shop.json("run ../orders").exits(0).runs()["add"]["rounds"],
        2
    );
    let prompts = shop.prompts();
    assert!(
        prompts[1].contains("Which sign?") && prompts[1].contains("`other`, running: Do other"),
        "{}",
        prompts[1]
    );
    assert!(
        prompts[2].contains("From the coordinator:\n\n```\nPlus.\n"),
        "{}",
        prompts[2]
    );
}

#[test]
fn its_question_reaches_the_person_with_the_commit() {
    let question = json!({"text": "Plus or minus?", "consequences": "Minus breaks callers.", "recommendation": "Plus."});
    let shop = coordinated(
        &format!("answer '{}'", json!({"question": question})),
        "fix",
    );
    let run = shop.json("run ../orders").exits(4).json();
    assert_fields(&run["questions"][0], question);
    assert_eq!(
        (&run["questions"][0]["commit"], &run["owner"]),
        (&run["commit"], &json!("person"))
    );
    shop.ringfence(["status"])
        .says("asks Plus or minus?")
        .says("owed finished work");
    shop.ringfence(["report"]).says("Minus breaks callers.");
    assert_eq!(
        shop.json("rework add plus").exits(0).json()["questions"],
        json!([])
    );
}

#[test]
fn it_cannot_turn_a_verdict_or_change_the_work() {
    let meddling = r#"fix; mend; answer '{"verdict": "approve", "outcome": "done", "messages": [{"to": "add", "text": "Approved."}]}'"#;
    let shop = coordinated(meddling, "spoil");
    assert_fields(
        &shop.json("run ../orders").exits(1).json(),
        json!({"verdict": "fail", "rounds": 4}),
    );
}

#[test]
fn its_breaking_down_leaves_the_verdict_and_passes_the_mail_on() {
    let shop = obedient(&scripted("coordinator", "exit 9"));
    shop.task(
        "add",
        "",
        r#"fix; answer '{"messages": [{"to": "coordinator", "text": "Mind the sign."}]}'"#,
    );
    assert_eq!(
        shop.json("run ../orders").exits(0).json()["unread"],
        json!({"person": 1})
    );
    shop.ringfence(["mail"])
        .says("No answer was had to this message from order `add`: Mind the sign.");
}
