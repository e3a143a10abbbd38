//! Red before green, and held-out tests.

use super::*;

/// A project with the bug, and no test that shows it.
fn untested_bug() -> TestRepo {
    let repo = project();
    edit(&repo, TESTS, "check doubles_five 10 double 5\n", "");
    repo.commit();
    repo.write(SOURCE, FIXED);
    repo
}

#[test]
fn only_a_patch_needs_no_red_test() {
    let repo = untested_bug();
    append(&repo, TESTS, "check negates_zero 0 negate 0\n");
    gate(&repo, &["--kind", "feature"]).is_blocked_by("gate/no-proof");
    gate(&repo, &["--proves", "*_zero"]).is_blocked_by("gate/not-red");
    gate(&repo, &["--kind", "patch", "--proves", "*_zero"]).exits(0);
}

#[test]
fn a_bug_needs_a_test_that_fails_at_an_assertion() {
    let repo = untested_bug();
    append(&repo, SOURCE, "twice() { double \"$1\"; }\n");
    append(&repo, TESTS, "check twice_five 10 twice 5\n");
    gate(&repo, &["--kind", "feature"])
        .exits(0)
        .says("no assertion");
    gate(&repo, &["--kind", "bug"]).is_blocked_by("gate/no-proof");
    append(&repo, TESTS, "check doubles_six 12 double 6\n");
    gate(&repo, &["--kind", "bug"])
        .exits(0)
        .says("fails at an assertion: 8 is not 12");
}

#[test]
fn a_rewritten_red_test_is_no_proof() {
    let repo = project();
    edit(&repo, TESTS, "five 10", "five 7");
    gate(&repo, &["--kind", "bug"]).is_blocked_by("gate/base-tests");
    gate(&repo, &["--kind", "bug", "--may-change", TESTS]).is_blocked_by("gate/no-proof");
}

#[test]
fn a_test_that_was_skipped_proves_something_only_if_it_is_red() {
    let repo = project();
    edit(&repo, TESTS, "check doubles_five", "skip doubles_five");
    repo.commit();
    repo.write(TESTS, CHECKS.replace("five 10", "five 7"));
    gate(&repo, &["--proves", "*_five"]).is_blocked_by("gate/not-red");
    repo.write(TESTS, CHECKS).write(SOURCE, FIXED);
    gate(&repo, &["--proves", "*_five"]).exits(0);
}

#[test]
fn a_glob_that_matches_nothing_fails_and_shows_an_id() {
    gate(&project(), &["--proves", "test_math::negatez"])
        .is_blocked_by("gate/proves")
        .says("`test_math::negates`");
}

#[test]
fn held_out_tests_catch_special_cases_and_stay_secret() {
    let repo = project();
    let (folder, secret) = (
        repo.outside("held"),
        "check unseen_seven 14 double 7\necho unseen >&2\n",
    );
    repo.write(folder.join("tests/test_unseen.sh"), secret);
    let options = ["--held-out", folder.to_str().unwrap()];

    repo.write(SOURCE, BUGGY.replace("$1 + 2", "$1 == 5 ? 10 : 4"));
    gate(&repo, &options)
        .is_blocked_by("gate/held-out")
        .says("1 held-out test failed")
        .never_says("unseen");
    repo.write(SOURCE, FIXED);
    gate(&repo, &options).exits(0);

    assert!(
        !repo
            .git(["cat-file", "--batch-all-objects", "--batch"])
            .contains("unseen")
    );
    repo.run(repo.command("grep").args(["-rsq", "unseen", ".git"]))
        .exits(1);
}

#[test]
fn held_out_tests_that_do_not_run_or_are_in_sight_are_no_pass() {
    let repo = project();
    let folder = repo.outside("held");
    repo.write(SOURCE, FIXED).write(
        folder.join("elsewhere/test_unseen.sh"),
        "check seven 14 double 7\n",
    );
    gate(&repo, &["--held-out", folder.to_str().unwrap()])
        .exits(3)
        .says("no held-out test ran");
    gate(&repo, &["--held-out", "tests"])
        .exits(2)
        .says("outside the repository");
}
