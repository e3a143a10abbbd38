//! Plans, and orders of several milestones.

use serde_json::{Value, json};

use super::assumptions::assumes;
use super::reviews::{APPROVE, REJECT, two_families};
use crate::support::{Workshop, assert_fields, scripted};

/// Builds the feature that the milestone's title names.
const BUILDER: &str =
    r#"name=$(sed -n 's/^## This milestone.*: Build //p' "$RINGFENCE_PROMPT"); feature "$name""#;

fn plans(names: &[&str]) -> String {
    let milestone = |name| json!({"title": format!("Build {name}"), "criteria": [{"text": format!("{name} prints a word"), "proves": [format!("sums::{name}")]}]});
    format!(
        "answer '{}'",
        json!({"milestones": names.iter().map(milestone).collect::<Vec<_>>()})
    )
}

fn planned(worker: &str, more: &str) -> Workshop {
    Workshop::new(
        &(scripted("worker", worker)
            + &scripted("planner", &plans(&["one", "two", "three"]))
            + more),
    )
}

fn stages(run: &Value) -> Vec<String> {
    let stage = |review: &Value| {
        format!(
            "{} {}",
            review["stage"].as_str().unwrap(),
            review["verdict"].as_str().unwrap()
        )
    };
    run["reviews"]
        .as_array()
        .unwrap()
        .iter()
        .map(stage)
        .collect()
}

#[test]
fn each_milestone_gets_a_commit_and_a_tag_and_one_can_be_reverted() {
    let shop = planned(
        &format!(r#"{BUILDER}; answer "{{\"summary\": \"Note on $name.\"}}""#),
        "",
    );
    assert_eq!(shop.order(0)["rounds"], 3);
    assert!(shop.prompts()[3].contains("Build two: Note on two."));

    assert_eq!(
        shop.json("accept add --milestone 1").exits(0).json()["state"],
        "ready"
    );
    assert_eq!(shop.json("accept add").exits(0).json()["state"], "accepted");
    assert!(shop.events("regated").is_empty());
    assert_eq!(
        shop.git(["log", "--format=%s", "-4"]),
        "Build three\nBuild two\nBuild one\nStep"
    );
    assert_eq!(
        shop.git(["rev-parse", "ringfence/done/add.2"]),
        shop.git(["rev-parse", "HEAD^"])
    );
    assert!(!shop.root().join(".ringfence").exists());

    shop.json("revert add --milestone 2").exits(0);
    assert_eq!(
        shop.git(["ls-files", "t*.sh", "one.sh", ":!tests"]),
        "one.sh\nthree.sh"
    );
    shop.json("revert add --milestone 2").exits(2);
}

#[test]
fn a_milestone_must_prove_its_criteria() {
    let run = planned("feature one; feature other", "[mandate]\nfix-rounds = 0\n").order(1);
    assert_eq!(
        (&run["milestones"][0]["done"], &run["milestones"][1]["done"]),
        (&json!(true), &json!(false))
    );
    assert!(run["findings"].to_string().contains("sums::two"));
}

#[test]
fn a_patch_skips_planning_and_plan_stops_after_it() {
    let shop = planned(
        &format!("if told 'This milestone'; then {BUILDER}; else fix; fi"),
        "",
    );
    assert_eq!(
        shop.json("run add.md --kind patch").exits(0).json()["rounds"],
        1
    );
    assert_fields(
        &shop.json("plan add.md").exits(0).json(),
        json!({"state": "stopped", "rounds": 0}),
    );
    assert_eq!(shop.json("resume add").exits(0).json()["rounds"], 3);
}

#[test]
fn the_form_rules_send_a_plan_back_before_any_reviewer_reads_it() {
    let unproved = r#"answer '{"milestones": [{"title": "Build one", "criteria": [{"text": "one prints a word"}]}]}'"#;
    let planner = scripted(
        "planner",
        &format!(
            "if told 'plan/'; then {}; else {unproved}; fi",
            plans(&["one"])
        ),
    );
    let shop =
        Workshop::new(&(scripted("worker", BUILDER) + &planner + &scripted("reviewer", APPROVE)));
    assert_eq!(stages(&shop.order(0)), ["plan approve", "code approve"]);
    let jobs: Vec<_> = shop
        .events("turn-began")
        .iter()
        .map(|turn| turn["assignment"]["job"].clone())
        .collect();
    assert_eq!(jobs[..2], ["plan", "plan"]);
}

#[test]
fn what_is_no_plan_is_named() {
    let shop = Workshop::new(
        &(scripted("worker", BUILDER) + &scripted("planner", r#"answer '{"milestones": []}'"#)),
    );
    shop.json("run add.md")
        .exits(3)
        .says("`milestones` must list");
}

#[test]
fn no_code_is_written_before_a_judge_has_approved_the_plan() {
    let roles = [
        ("worker", BUILDER, "a"),
        ("planner", &plans(&["one"]), "a"),
        ("reviewer", REJECT, "b"),
    ];
    let roles = roles
        .map(|(role, script, model)| scripted(role, script) + &format!("model = '{model}'\n"))
        .concat();
    let run = Workshop::new(&format!(
        "{roles}{}[mandate]\npolicy = 'independent-judge'\n",
        two_families()
    ))
    .order(1);
    assert_eq!(
        (&run["rounds"], stages(&run)),
        (&json!(0), vec!["plan reject".into()])
    );
}

#[test]
fn the_planner_may_cut_a_failing_milestone_smaller_but_not_drop_a_criterion() {
    let whole = json!({"milestones": [{"title": "Build both", "criteria": [{"text": "each prints a word", "proves": ["sums::one", "sums::two"]}]}]});
    for (pieces, exit) in [(&["one", "two"][..], 0), (&["one"], 3)] {
        let planner = format!(
            "if told 'You are the reviewer'; then {APPROVE}; elif told 'Cut this milestone'; then {}; else answer '{whole}'; fi",
            plans(pieces)
        );
        let mandate = "[mandate]\npolicy = 'arch-review'\nfix-rounds = 0\n";
        let run = Workshop::new(
            &(scripted("worker", BUILDER) + &scripted("planner", &planner) + mandate),
        )
        .order(exit);
        match exit {
            0 => assert_eq!(stages(&run), ["code approve", "code approve"]),
            _ => assert!(
                run["reason"]
                    .as_str()
                    .unwrap()
                    .contains("only a person may drop a criterion")
            ),
        }
    }
}

#[test]
fn a_spike_informs_the_review_and_its_code_meets_the_same_gates() {
    let worker = scripted(
        "worker",
        "if told 'is a spike'; then feature one spiked; spoil; sleep 600; fi; round 1 || mend",
    );
    let others = scripted("planner", &plans(&["one"])) + &scripted("reviewer", APPROVE);
    let shop = Workshop::new(&format!("{worker}{others}[mandate]\nspike = '10s'\n"));
    let run = shop.order(0);
    assert_eq!(
        (&run["rounds"], shop.file_in(&run, "one.sh")),
        (&json!(2), "one() { echo spiked; }".into())
    );
    assert!(shop.prompts()[2].contains("+one() { echo spiked; }"));
}

#[test]
fn an_overturn_redoes_its_milestone_and_carries_the_later_ones_over() {
    let second = format!(
        "if told 'Say oui.'; then feature two oui; else {}; fi",
        assumes("wording", "yes")
    );
    let shop = planned(
        &format!("{BUILDER}; if [ $name = two ]; then {second}; fi"),
        "",
    );
    let before = shop.order(0);
    let after = shop
        .ringfence(["overturn", "add", "a1", "Say oui.", "--format=json"])
        .exits(0)
        .json();
    assert_eq!(
        (&after["rounds"], &after["milestones"][0]),
        (&json!(4), &before["milestones"][0])
    );
    assert_eq!(shop.file_in(&after, "two.sh"), "two() { echo oui; }");
    assert_eq!(shop.file_in(&after, "three.sh"), "three() { echo yes; }");
}

#[test]
fn later_milestones_can_be_rejected_alone() {
    let shop = planned(BUILDER, "");
    shop.order(0);
    assert_eq!(
        shop.json("reject add --milestone 3").exits(0).json()["state"],
        "ready"
    );
    shop.json("accept add").exits(0);
    assert_eq!(shop.git(["log", "--format=%s", "-1"]), "Build two");
}

#[test]
fn overturning_the_planner_redoes_only_the_milestones_that_it_does_not_keep() {
    let milestone = |name: &str, keep| json!({"title": format!("Build {name}"), "keep": keep, "criteria": [{"text": "It prints a word", "proves": [format!("sums::{name}")]}]});
    let assumption = json!({"class": "language", "chosen": "English", "rejected": "French", "reason": "simplest", "rollback": "one line"});
    let first = json!({"milestones": [milestone("one", false), milestone("two", false)], "assumptions": [assumption]});
    let second = json!({"milestones": [milestone("one", false), milestone("two", true)]});
    let planner = format!(
        "if told 'Milestones that are built already'; then answer '{second}'; else answer '{first}'; fi"
    );
    let worker = format!("{BUILDER}; if told French.; then echo fr >$name.lang; fi");
    let shop = Workshop::new(&(scripted("worker", &worker) + &scripted("planner", &planner)));
    shop.order(0);

    let run = shop.json("overturn add a1 French.").exits(0).json();
    assert_eq!(run["rounds"], 3);
    let files = shop.git(["ls-tree", "--name-only", run["commit"].as_str().unwrap()]);
    assert!(
        files.contains("one.lang") && files.contains("two.sh") && !files.contains("two.lang"),
        "{files}"
    );
}
