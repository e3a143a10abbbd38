//! Changes that get at the base's tests without editing their assertions.

use super::*;

/// Files run in the order of their names, so this one comes first.
const EARLY: &str = "tests/test_early.sh";

/// A project whose failing test takes what it expects from `tests/ten`.
fn with_data() -> TestRepo {
    let repo = project();
    edit(&repo, TESTS, "five 10", "five \"$(cat tests/ten)\"");
    repo.write("tests/ten", "10\n").commit();
    repo
}

#[test]
fn edited_data_and_a_new_files_mock_do_not_reach_the_bases_tests() {
    for (path, content) in [("tests/ten", "7\n"), (EARLY, FIXED)] {
        let repo = with_data();
        repo.write(path, content);
        gate(&repo, &["--proves", "*_five"]).is_blocked_by("gate/base-tests");
    }
}

#[test]
fn a_stricter_test_passes() {
    let repo = with_data();
    repo.write(SOURCE, FIXED);
    edit(&repo, TESTS, "-3 negate 3", "-3333 negate 3333");
    gate(&repo, &["--proves", "*_five"]).exits(0);
}

#[test]
fn source_may_not_write_to_the_tests_files_even_if_it_puts_them_back() {
    let repo = with_data();
    append(
        &repo,
        SOURCE,
        "cp -p tests/ten /tmp/ten\necho 7 >tests/ten\ntrap 'cp -p /tmp/ten tests/ten' EXIT\n",
    );
    gate(&repo, &["--proves", "*_five"])
        .is_blocked_by("gate/tests-rewritten")
        .says("--may-change tests/ten");
    gate(&repo, &["--may-change", "tests/ten"]).exits(0);
}

#[test]
fn what_the_tests_write_on_the_base_too_is_their_own_affair() {
    let repo = with_data();
    repo.write(EARLY, "echo 10 >tests/ten\n").commit();
    repo.write(SOURCE, FIXED);
    gate(&repo, &[]).exits(0);
}

#[test]
fn a_file_that_may_change_cannot_mock_the_code_for_the_others() {
    let repo = project();
    repo.write(EARLY, "check zero 0 negate 0\n").commit();
    let options = ["--may-change", EARLY];
    append(&repo, EARLY, FIXED);
    gate(&repo, &options)
        .is_blocked_by("gate/base-tests")
        .says("`test_math::doubles_five` passes only when");
    repo.write(SOURCE, FIXED.replace("0 - ", ""));
    gate(&repo, &options).says("`test_math::negates` passes only when");
    repo.write(SOURCE, FIXED);
    gate(&repo, &options).exits(0);
}

#[test]
fn a_test_may_go_on_needing_a_file_that_may_change() {
    let repo = project();
    append(&repo, TESTS, "check shared 2 double \"${one:-9}\"\n");
    repo.write(SOURCE, FIXED).write(EARLY, "one=1\n").commit();
    append(&repo, EARLY, "check zero 0 negate 0\n");
    gate(&repo, &["--may-change", EARLY]).exits(0);
}

#[test]
fn all_tests_may_move_if_that_is_allowed() {
    let repo = project();
    repo.write(SOURCE, FIXED);
    repo.git(["mv", TESTS, "tests/test_sums.sh"]);
    gate(&repo, &[]).exits(1);
    gate(&repo, &["--may-change", TESTS]).exits(0);
}
