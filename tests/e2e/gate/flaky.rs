//! Tests that fail by chance.

use super::*;

/// A project whose test `luck` fails on the base in the runs with these numbers, and on a change
/// in those of its own. Only an unconfined command can count them.
fn flaky_project(on_base: &str, on_change: &str) -> TestRepo {
    let repo = project_with("unconfined = true\n");
    let runs = repo.outside("runs").display().to_string();
    let luck = format!(
        "side=base; [ ! -f notes.txt ] || side=change\necho >>{runs}-$side\n\
        case $side$(wc -l <{runs}-$side) in base{on_base} | change{on_change}) n=1 ;; *) n=0 ;; esac\n\
        check luck 0 echo $n\n"
    );
    repo.write("tests/test_luck.sh", luck)
        .write(SOURCE, FIXED)
        .commit();
    touch(&repo);
    gate(&repo, &[])
        .exits(2)
        .says("ringfence trust command test");
    repo.ringfence(["trust", "command", "test"]).exits(0);
    repo
}

#[test]
fn a_test_that_is_flaky_only_with_the_change_is_inconclusive() {
    gate(&flaky_project("0", "1"), &[])
        .exits(3)
        .says("`test_luck::luck` is flaky");
}

#[test]
fn a_test_that_is_flaky_on_the_base_too_is_reported() {
    for (on_base, on_change) in [("[2-9]", "*"), ("1", "1")] {
        gate(&flaky_project(on_base, on_change), &[])
            .exits(0)
            .says("gate/flaky")
            .says("gate/unconfined");
    }
}

#[test]
fn a_failure_by_chance_on_the_base_excuses_no_regression_and_proves_nothing() {
    let repo = flaky_project("1", "*");
    for _ in ["fresh", "from the cached baseline"] {
        gate(&repo, &[]).is_blocked_by("gate/regression");
    }
    gate(&flaky_project("1", "0"), &["--kind", "bug"]).is_blocked_by("gate/no-proof");
}

#[test]
fn a_failure_in_the_cached_baseline_has_to_show_again() {
    let repo = flaky_project("[12]", "*");
    gate(&repo, &[]).exits(0).says("gate/already-failing");
    gate(&repo, &[]).is_blocked_by("gate/regression");
}

#[test]
fn a_flaky_test_that_never_passes_with_the_change_is_no_pass() {
    gate(&flaky_project("[235]", "*"), &[])
        .exits(3)
        .says("never did with this change");
}
