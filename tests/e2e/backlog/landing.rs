//! What holds of the branch when runs are accepted one after another.

use std::fs;

use rusqlite::Connection;

use super::obedient;
use crate::support::Workshop;

/// Passes all tests in sight, and breaks the held-out one of `a`.
const CARELESS: &str = r#"feature b; echo 'twice() { echo 8; }' >>sums.sh"#;

/// `a` has held-out tests, and is ready.
fn guarded(config: &str) -> Workshop {
    let shop = obedient(config);
    let test = "echo striped; . ./a.sh && [ \"$(twice 5)\" = 10 ]\n";
    shop.write(shop.outside("secret/tests/zebra.t"), test);
    shop.task("a", "held-out: ../secret", "feature a")
        .json("run ../orders/a.md")
        .exits(0);
    shop
}

fn journal(shop: &Workshop) -> Connection {
    Connection::open(shop.root().join(".git/ringfence/journal.sqlite")).unwrap()
}

#[test]
fn an_accepted_orders_held_out_tests_judge_what_lands_later() {
    // On its need, the tree that would land is the very one that was gated.
    for front_matter in ["", "needs: a"] {
        let shop = guarded("");
        shop.task("b", front_matter, CARELESS)
            .json("run ../orders/b.md")
            .exits(0);
        shop.json("accept a").exits(0);
        let before = shop.users_state();
        shop.json("accept b")
            .exits(1)
            .says("held-out tests of the accepted order `a`, 1 no longer passes");
        assert_eq!(shop.users_state(), before);

        // Once a person has let one go, it holds nothing else up.
        shop.json("accept b --risk meant").exits(0);
        shop.task("c", "", "feature c")
            .json("run ../orders/c.md")
            .exits(0);
    }
}

#[test]
fn a_later_worker_learns_only_how_many_of_them_fail() {
    let shop = guarded("");
    shop.json("accept a").exits(0);
    let script = format!("if round 1; then {CARELESS}; else sed -i '$d' sums.sh; fi");
    let run = shop.task("b", "", &script).json("run ../orders/b.md");
    assert_eq!(run.exits(0).json()["rounds"], 2);
    let told = shop.prompts_of("b").concat();
    assert!(told.contains("1 no longer passes"), "{told}");
    assert!(!told.contains("zebra") && !told.contains("striped"));
    shop.json("replay b").exits(0);
}

#[test]
fn a_held_out_folder_that_is_gone_stops_a_landing_and_an_empty_one_does_not() {
    let shop = guarded("");
    shop.json("accept a").exits(0);
    fs::remove_dir_all(shop.outside("secret")).unwrap();
    shop.task("b", "", CARELESS)
        .json("run ../orders/b.md")
        .exits(0);
    shop.json("accept b").exits(3).says("secret is gone");
    fs::create_dir(shop.outside("secret")).unwrap();
    shop.json("accept b").exits(0);
}

fn pair() -> Workshop {
    let shop = obedient("");
    shop.task("a", "", "feature a")
        .task("b", "needs: a", "feature b")
        .json("run ../orders")
        .exits(0);
    shop
}

#[test]
fn a_run_lands_only_on_a_branch_that_has_the_work_that_it_needs() {
    let shop = pair();
    shop.json("accept a --branch pr").exits(0);
    for words in ["accept b", "accept b --risk mine"] {
        shop.json(words)
            .exits(2)
            .says("`main` does not have that work");
    }
    shop.git(["merge", "--squash", "pr"]);
    shop.commit();
    shop.git(["revert", "--no-edit", "HEAD"]);
    shop.json("accept b").exits(2);

    shop.git(["reset", "--hard", "HEAD^"]);
    shop.write("a.sh", "a() { echo edited; }\n").commit();
    shop.json("accept b").exits(0);
}

#[test]
fn a_new_branch_starts_where_the_work_that_it_needs_is() {
    for (first, parent) in [("accept a", "main"), ("accept a --branch pr", "pr")] {
        let shop = pair();
        shop.json(first).exits(0);
        shop.json("accept b --branch next").exits(0);
        assert_eq!(
            shop.git(["rev-parse", "next^"]),
            shop.git(["rev-parse", parent])
        );
    }
}

#[test]
fn a_new_branch_starts_on_the_moved_one_unless_it_conflicts_there() {
    let shop = obedient("");
    shop.task("a", "", "feature a")
        .task("b", "", "feature b")
        .json("run ../orders")
        .exits(0);
    let tip = shop.write("b.sh", "mine\n").commit();
    shop.json("accept a --branch pr").exits(0);
    assert_eq!(shop.git(["rev-parse", "pr^"]), tip);
    shop.ringfence(["accept", "b", "--branch=old"])
        .exits(0)
        .says("`main` has commits that `old` lacks");

    shop.git(["branch", "-D", "pr"]);
    shop.ringfence(["accept", "a"])
        .exits(0)
        .says("`git branch pr ");
}

#[test]
fn two_accepts_at_once_take_turns() {
    let shop = obedient("");
    shop.task("a", "", "feature a")
        .task("b", "", "feature b")
        .json("run ../orders")
        .exits(0);
    shop.write("moved.txt", "on\n").commit();
    for child in ["accept a", "accept b"].map(|words| shop.spawn(words)) {
        shop.wait(child).exits(0);
    }
    assert!(shop.root().join("a.sh").exists() && shop.root().join("b.sh").exists());
}

#[test]
fn a_run_that_cannot_be_attested_does_not_land() {
    let shop = Workshop::with_worker("fix");
    shop.order(0);
    let before = shop.users_state();
    let gated = shop.events("gated").pop().unwrap();
    let report = gated["commands"][0]["reports"][0]["content"].as_str();
    let swap = "UPDATE artifacts SET bytes = x'00' WHERE digest = ?";
    assert_eq!(journal(&shop).execute(swap, [report]).unwrap(), 1);
    shop.json("accept add").exits(3).says("was changed");
    assert_eq!(shop.users_state(), before);
}

#[test]
fn an_accept_that_moved_the_branch_and_was_cut_short_can_only_be_finished() {
    for is_amended in [false, true] {
        let shop = Workshop::with_worker("fix");
        shop.order(0);
        let fail = r#"CREATE TRIGGER fail BEFORE INSERT ON events WHEN NEW.body LIKE '%"event":"accepted"%'
                      BEGIN SELECT RAISE(ABORT, 'the write failed'); END"#;
        journal(&shop).execute_batch(fail).unwrap();
        shop.json("accept add").exits(3);
        journal(&shop).execute_batch("DROP TRIGGER fail").unwrap();
        if is_amended {
            shop.git(["commit", "--amend", "--message=Mine"]);
        }
        let tip = shop.git(["rev-parse", "HEAD"]);

        shop.ringfence(["status", "add"]).says("was cut short");
        for words in ["reject add", "rework add again", "revert add"] {
            shop.json(words).exits(2).says("an interrupted `accept`");
        }
        let run = shop.json("accept add").exits(0).json();
        assert_eq!(run["milestones"][0]["accepted_as"], tip);
        assert_eq!(shop.git(["rev-parse", "HEAD"]), tip);
        shop.json("verify HEAD~..HEAD").exits(0);
    }
}

#[test]
fn work_that_the_branch_has_already_makes_no_empty_commit() {
    let shop = Workshop::with_worker("fix");
    shop.git(["merge", shop.order(0)["branch"].as_str().unwrap()]);
    shop.json("accept add").exits(2).says("has all the work");
}
