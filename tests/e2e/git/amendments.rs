//! A person's commits on a run's branch.

use serde_json::{Value, json};

use super::{one_round, sh};
use crate::support::{Workshop, assert_fields, scripted};

const MINE: &str = "echo mine >mine.txt; git add mine.txt; git commit -qm Mine";
const SPOIL: &str = "sed -i 's/\\* 2/* 3/' sums.sh; git commit -qam Spoil";
const FIX: &str = "sed -i 's/$1 - $2/$1 + $2/' sums.sh; git commit -qam Fix";

/// Runs a script on the branch that this object names, and goes back to `main`.
fn on_branch(shop: &Workshop, of: &Value, script: &str) {
    let branch = of["branch"].as_str().unwrap();
    sh(
        shop,
        &format!("git switch -q {branch}; {script}; git switch -q main"),
    );
}

#[test]
fn accept_gates_and_lands_them_however_they_were_made() {
    for script in [
        MINE,
        "echo mine >mine.txt; git add .; git commit -q --amend -m Mine",
        &format!("git branch -m renamed; {MINE}"),
    ] {
        let shop = one_round("fix");
        on_branch(&shop, &shop.order(0), script);
        let accepted = shop.json("accept add").exits(0).json();
        assert_eq!(accepted["landing"]["verdict"], "pass");
        assert_eq!(sh(&shop, "git diff --name-only HEAD~"), "mine.txt\nsums.sh");
        shop.ringfence(["verify", "HEAD~..HEAD"]).exits(0);
    }
}

#[test]
fn one_that_breaks_a_test_lands_nothing() {
    let shop = one_round("fix");
    on_branch(&shop, &shop.order(0), SPOIL);
    let before = shop.users_state();
    shop.ringfence(["accept", "add"])
        .exits(1)
        .says("sums::twice");
    assert_eq!(shop.users_state(), before);
    shop.json("resume add").exits(1);
}

#[test]
fn a_conflict_with_the_target_can_be_settled_on_the_runs_branch() {
    let shop = one_round("fix; echo theirs >both.txt");
    let run = shop.order(0);
    shop.write("both.txt", "ours\n").commit();
    shop.ringfence(["accept", "add"]).exits(1);
    on_branch(
        &shop,
        &run,
        "git merge main || echo settled >both.txt; git commit -qam Merge",
    );
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(shop.read("both.txt"), b"settled\n");
}

#[test]
fn a_failed_run_that_the_person_repairs_needs_no_stated_risk() {
    for resumes in [false, true] {
        let shop = one_round("echo nearly >notes.txt");
        let run = shop.order(1);
        on_branch(&shop, &run, MINE);
        shop.ringfence(["accept", "add"]).exits(1);
        on_branch(&shop, &run, FIX);
        if resumes {
            assert_fields(
                &shop.json("resume add").exits(0).json(),
                json!({"rounds": 1}),
            );
        }
        assert_eq!(shop.json("accept add").exits(0).json()["verdict"], "pass");
        shop.ringfence(["verify", "HEAD~..HEAD"]).exits(0);
        shop.ringfence(["replay", "add"]).exits(0);
    }
}

#[test]
fn rework_goes_on_from_them_and_leaves_a_branch_that_is_checked_out() {
    let shop = one_round(
        "fix; round 1 || { told 'commits that the person made' && cp mine.txt copy.txt; }",
    );
    let branch = shop.order(0)["branch"].as_str().unwrap().to_owned();
    sh(&shop, &format!("git switch -q {branch}; {MINE}"));
    let before = shop.users_state();
    let run = shop.json("rework add again").exits(0).json();
    assert_eq!(shop.users_state(), before);
    shop.git([
        "merge-base",
        "--is-ancestor",
        "HEAD",
        run["commit"].as_str().unwrap(),
    ]);

    sh(
        &shop,
        "echo later >later.txt; git add .; git commit -qm Later; git switch -q main",
    );
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(
        sh(&shop, "cat copy.txt later.txt mine.txt"),
        "mine\nlater\nmine"
    );
    shop.ringfence(["replay", "add"]).exits(0);
}

#[test]
fn later_milestones_are_moved_onto_them() {
    let milestone = |name| json!({"title": format!("Build {name}"), "criteria": [{"text": "It prints a word", "proves": [format!("sums::{name}")]}]});
    let plan = json!({"milestones": [milestone("one"), milestone("two")]});
    let worker = scripted(
        "worker",
        "if [ -e one.sh ]; then feature two; else feature one; fi",
    );
    let shop = Workshop::new(&(worker + &scripted("planner", &format!("answer '{plan}'"))));
    on_branch(&shop, &shop.order(0)["milestones"][0], MINE);
    let run = shop.json("resume add").exits(0).json();
    assert_eq!(
        (shop.file_in(&run, "mine.txt"), &run["rounds"]),
        ("mine".into(), &json!(2))
    );
}

#[test]
fn those_on_an_integration_branch_land_with_all_its_runs() {
    let shop = one_round("if told Second; then feature two; else fix; fi");
    shop.write("two.md", "Second\n").commit();
    let runs = shop.json("run add.md two.md").exits(0).json_lines();
    on_branch(&shop, &runs[0]["integration"], MINE);
    shop.json("resume add two").exits(0);
    shop.ringfence(["accept", "add"])
        .exits(2)
        .says("your own commits");
    shop.ringfence(["accept", "add", "two"]).exits(0);
    assert_eq!(shop.read("mine.txt"), b"mine\n");
}

#[test]
fn a_new_branch_of_the_old_name_does_not_get_the_work() {
    let shop = one_round("fix");
    sh(
        &shop,
        "git switch -qc feat; git commit -qm More --allow-empty",
    );
    shop.order(0);
    sh(&shop, "git branch -m feat renamed; git branch feat main");
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(sh(&shop, "git diff --name-only main feat"), "");
    assert_eq!(sh(&shop, "git diff --name-only main renamed"), "sums.sh");
}
