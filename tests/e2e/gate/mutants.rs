//! What mutants show of changed lines and changed tests, with a stranger's runner.

use serde_json::json;

use super::{append, gate};
use crate::support::TestRepo;
use crate::support::shipping::{self, FREE, LOOSE_TEST, SOURCE, TIGHT_TEST};

fn with_feature(config: &str) -> TestRepo {
    let repo = shipping::project(config);
    append(&repo, SOURCE, FREE);
    repo.write("tests/free.t", LOOSE_TEST);
    repo
}

#[test]
fn a_survivor_is_a_warning_that_shows_its_fault() {
    let repo = with_feature("");
    let report = gate(&repo, &["--kind", "feature"]).exits(0).json();
    assert_eq!(
        report["proof"],
        json!({"pinned": 1, "unpinned": 1, "unreached": 0, "untried": 0})
    );
    let annotations = repo.ringfence(["gate", "--format", "github"]);
    annotations.says("::warning file=shop.sh,line=2,title=proof/unpinned::with `-gt` for `-ge` every test still passes");

    repo.write("tests/edge.t", TIGHT_TEST);
    gate(&repo, &[])
        .exits(0)
        .never_says("proof/unpinned")
        .says("2 of 2 changed lines pinned");
}

#[test]
fn work_that_needs_a_proof_fails_if_it_has_no_pinned_line_or_it_is_only_prose() {
    let repo = with_feature("");
    repo.write("tests/free.t", "type fee >/dev/null\n");
    gate(&repo, &[]).exits(0);
    gate(&repo, &["--kind", "feature"]).is_blocked_by("proof/empty");

    // Each line has a fault that a test notices, and one that it does not.
    let half_held = |name| format!("{name}() {{ [ $(($1 + 0)) -ge $(($2 + 9)) ]; }}\n");
    repo.git(["restore", "."]);
    append(&repo, SOURCE, &half_held("a"));
    repo.write("tests/free.t", "! a 1 1 && a 90 1\n");
    gate(&repo, &["--kind", "feature"]).exits(0);
    append(&repo, SOURCE, &(half_held("b") + &half_held("c")));
    gate(&repo, &["--kind", "feature"]).is_blocked_by("proof/empty");

    repo.git(["restore", "."]);
    repo.write("README.md", "Free shipping.\n")
        .write("tests/free.t", "grep -q Free README.md\n");
    gate(&repo, &["--kind", "feature"])
        .is_blocked_by("proof/empty")
        .says("only to documents");
}

#[test]
fn a_minimum_blocks_and_what_was_not_tried_never_does() {
    gate(&with_feature("[proof]\nmin = 50\n"), &[]).exits(0);
    gate(&with_feature("[proof]\nmin = 51\n"), &[]).is_blocked_by("proof/below-minimum");
    let hurried = with_feature("[proof]\nmin = 100\ntime = '0s'\n");
    gate(&hurried, &["--kind", "feature"])
        .exits(0)
        .says("no fault was tried in lines 2-3: the time ran out");
    gate(&with_feature("[proof]\nmin = 101\n"), &[])
        .exits(2)
        .says("from 0 to 100");
}

#[test]
fn a_mutant_that_hangs_is_caught_and_a_test_that_fails_anyway_catches_none() {
    let repo = shipping::project("");
    repo.write("tests/broken.t", "false\n").commit();
    append(
        &repo,
        SOURCE,
        "count() { i=0; until [ $i = 3 ]; do i=$((i + 1)); done; }\n",
    );
    append(&repo, SOURCE, "idle() { echo $((1 + 1)); }\n");
    repo.write("tests/count.t", "count\n");
    let report = gate(&repo, &[]).exits(0).json();
    assert_eq!(
        (
            &report["lines"][0]["pinned"],
            &report["lines"][0]["unpinned"][0][0]
        ),
        (&json!([2]), &json!(3))
    );
}

#[test]
fn no_mutant_runs_outside_the_jail() {
    let repo = with_feature("unconfined = true\n");
    repo.ringfence(["trust", "command", "test"]).exits(0);
    gate(&repo, &[])
        .exits(0)
        .says("faults are never run outside the jail");
}

#[test]
fn tests_may_be_renamed_and_may_not_get_weaker() {
    let repo = shipping::project("");
    repo.git(["mv", "tests/total.t", "tests/sum.t"]);
    gate(&repo, &[]).exits(0).says("proof/tests-as-strong");

    repo.write("tests/sum.t", "[ $(total 3 4) -gt 9 ]\n");
    let weaker = gate(&repo, &[]).is_blocked_by("proof/weaker-tests");
    weaker
        .says("with `-` for `+` the base's tests fail")
        .says("--may-change tests/total.t");
    gate(&repo, &["--may-change", "tests/total.t"]).exits(0);

    repo.git(["reset", "--hard"]);
    repo.write("tests/total.t", "total 3 4\n");
    gate(&repo, &[]).is_blocked_by("proof/weaker-tests");
}

#[test]
fn a_lost_test_blocks_where_its_strength_cannot_be_judged() {
    let repo = shipping::project("[proof]\ntime = '0s'\n");
    repo.git(["mv", "tests/total.t", "tests/sum.t"]);
    gate(&repo, &[]).is_blocked_by("gate/test-missing");

    let repo = shipping::project("");
    repo.write("tests/readme.t", "[ -f ringfence.toml ]\n")
        .commit();
    repo.git(["rm", "tests/readme.t"]);
    gate(&repo, &[]).is_blocked_by("gate/test-missing");
}
