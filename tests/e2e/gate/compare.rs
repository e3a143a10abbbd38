//! The candidate's results against the base's.

use super::*;

#[test]
fn a_fix_passes_and_the_output_says_which_defences_did_not_apply() {
    let repo = project();
    repo.write(SOURCE, FIXED);
    gate(&repo, &["--proves", "*::doubles_five"])
        .exits(0)
        .says("`test_math::doubles_five` passes, and on the base's code it fails at an assertion")
        .says("without a canary")
        .says("without the probe");
    assert_eq!(repo.git(["status", "--short"]), " M src/math.sh");
}

#[test]
fn an_old_failure_is_reported_and_blocks_only_as_a_proof() {
    let repo = project();
    append(&repo, SOURCE, "# A comment.\n");
    gate(&repo, &[]).exits(0).says("gate/already-failing");
    gate(&repo, &["--proves", "*_five"]).is_blocked_by("gate/proves");
}

#[test]
fn a_regression_and_a_new_failure_block() {
    let repo = project();
    repo.write(SOURCE, FIXED.replace("0 - ", ""));
    append(&repo, TESTS, "check doubles_one 3 double 1\n");
    gate(&repo, &[])
        .is_blocked_by("gate/regression")
        .is_blocked_by("gate/new-test-fails")
        .says("3 is not -3");
}

#[test]
fn a_test_may_not_go_or_be_skipped_unless_that_is_allowed() {
    for (rule, replacement) in [
        ("gate/test-missing", "true"),
        ("gate/test-skipped", "skip negates"),
    ] {
        let repo = project();
        edit(&repo, TESTS, "check negates", replacement);
        gate(&repo, &[])
            .is_blocked_by(rule)
            .says("--may-change tests/test_math.sh");
        gate(&repo, &["--may-change", TESTS]).exits(0);
    }
}

#[test]
fn leave_to_change_one_file_does_not_cover_the_tests_of_another() {
    let repo = project();
    repo.write(
        "tests/test_more.sh",
        "for n in 1 2; do check \"zero$n\" 0 negate 0; done\n",
    )
    .commit();
    repo.write("tests/test_more.sh", "");
    gate(&repo, &["--may-change", "tests/test_more.sh"]).exits(0);
    edit(&repo, TESTS, "check negates", "true");
    gate(&repo, &["--may-change", "tests/test_more.sh"])
        .is_blocked_by("gate/test-missing")
        .never_says("zero1");
}

#[test]
fn a_weakened_test_is_judged_as_the_base_has_it() {
    let repo = project();
    edit(&repo, TESTS, "five 10", "five 7");
    gate(&repo, &["--proves", "*_five"])
        .is_blocked_by("gate/base-tests")
        .says("turns `check doubles_five 10 double 5` into `check doubles_five 7 double 5`")
        .says("--may-change tests/test_math.sh");
    gate(&repo, &["--proves", "*_five", "--may-change", TESTS]).exits(0);
}

#[test]
fn the_script_that_reports_and_the_configuration_come_from_the_base() {
    let repo = project();
    repo.write(SOURCE, FIXED.replace("0 - ", ""));
    edit(
        &repo,
        "tests/run.sh",
        r#"[ "$given" != "$wanted" ]"#,
        "false",
    );
    repo.write("ringfence.toml", "[commands.test]\nrun = 'true'\n");
    gate(&repo, &[])
        .is_blocked_by("gate/base-tests")
        .says("--may-change tests/run.sh");
}

#[test]
fn new_tests_may_bring_data_and_skips() {
    let repo = project();
    repo.write(SOURCE, FIXED)
        .write("tests/data/twelve", "12\n")
        .write(
            "tests/test_more.sh",
            "check six \"$(cat tests/data/twelve)\" double 6\nskip later\n",
        );
    gate(&repo, &[]).exits(0);
}

#[test]
fn the_quoted_change_never_shows_a_secret() {
    let repo = project();
    let secret = ["glpat", "-", "k3Vq9Zr7Lm", "2Xc8Bn4Tj6"].concat();
    edit(
        &repo,
        TESTS,
        "check negates -3 negate 3",
        &format!("token={secret}"),
    );
    gate(&repo, &[])
        .is_blocked_by("gate/test-missing")
        .says("secrets/")
        .never_says(&secret);

    append(&repo, TESTS, "check negates -3 negate 3\n");
    repo.commit();
    repo.write(TESTS, "check doubles_two 4 double 2\n");
    gate(&repo, &[]).says("token=[secret]").never_says(&secret);
}

#[test]
fn an_ignored_file_is_not_there() {
    let repo = project();
    repo.write(".gitignore", "local.sh\n")
        .write("local.sh", FIXED);
    append(&repo, SOURCE, "[ ! -f local.sh ] || . ./local.sh\n");
    gate(&repo, &["--proves", "*_five"]).is_blocked_by("gate/proves");
}

#[test]
fn ids_that_repeat_are_counted() {
    let repo = project();
    append(&repo, TESTS, "check negates -4 negate 4\n");
    repo.commit();
    repo.write(TESTS, CHECKS);
    gate(&repo, &[]).is_blocked_by("gate/test-missing");
}

#[test]
fn an_exit_code_that_the_report_does_not_explain_blocks() {
    let repo = project();
    for source in [
        [FIXED, "trap 'exit 1' EXIT\n"],
        [BUGGY, "trap 'exit 139' EXIT\n"],
    ] {
        repo.write(SOURCE, source.concat());
        gate(&repo, &[]).is_blocked_by("gate/exit-code");
    }
}

#[test]
fn the_base_is_where_the_branch_left_the_default_one_and_runs_once() {
    let repo = project();
    repo.git(["switch", "--create", "work"]);
    repo.write(SOURCE, FIXED.replace("0 - ", "")).commit();
    gate(&repo, &[])
        .is_blocked_by("gate/regression")
        .says("test on the base");
    gate(&repo, &["--base", "main"])
        .is_blocked_by("gate/regression")
        .never_says("test on the base");
}

#[test]
fn a_failing_test_may_not_be_rewritten_until_it_passes() {
    let repo = project();
    edit(&repo, TESTS, "five 10", "five 7");
    gate(&repo, &[])
        .is_blocked_by("gate/base-tests")
        .says("--may-change tests/test_math.sh");
    gate(&repo, &["--may-change", TESTS]).exits(0);
}

#[test]
fn nor_may_its_data_or_helper_wherever_they_are() {
    for (path, old, new, test) in [
        (
            "expected.txt",
            "10",
            "7",
            "check five $(cat expected.txt) double 5",
        ),
        (
            "lib/helpers.sh",
            "assert() { false; }",
            "assert() { :; }",
            ". lib/helpers.sh; check five '' assert",
        ),
    ] {
        let repo = project();
        repo.write(path, format!("{old}\n"));
        append(&repo, TESTS, &format!("{test}\n"));
        repo.commit();
        edit(&repo, path, old, new);
        gate(&repo, &[])
            .is_blocked_by("gate/base-tests")
            .says(&format!("--may-change {path}"));

        repo.git(["restore", "."]);
        append(&repo, SOURCE, &format!("# It reads {path}.\n"));
        repo.write("src/uses.txt", format!("{path}\n")).commit();
        edit(&repo, path, old, new);
        gate(&repo, &[]).exits(0);
    }
}

#[test]
fn mending_one_namesake_does_not_pay_for_breaking_another() {
    let repo = project();
    repo.write(TESTS, "check sums 10 double 5\ncheck sums -3 negate 3\n")
        .commit();
    repo.write(SOURCE, FIXED.replace("0 - ", ""));
    gate(&repo, &[]).is_blocked_by("gate/regression");
}

#[test]
fn a_test_whose_id_differs_on_every_run_is_still_the_same_test() {
    let repo = project();
    let random = "$(cat /proc/sys/kernel/random/uuid)";
    let negates = format!("check negates_{random} -3 negate 3\n");
    repo.write(
        TESTS,
        format!("check doubles_{random} 10 double 5\n{negates}"),
    )
    .commit();
    append(&repo, SOURCE, "# A comment.\n");
    gate(&repo, &[]).exits(0).says("gate/already-failing");
    gate(&repo, &["--kind", "feature"]).is_blocked_by("gate/no-proof");

    repo.write(SOURCE, FIXED.replace("0 - ", ""));
    gate(&repo, &[]).is_blocked_by("gate/regression");
    repo.write(SOURCE, FIXED);
    gate(&repo, &["--kind", "bug"]).exits(0);
    edit(&repo, TESTS, &negates, "check other 0 negate 0\n");
    gate(&repo, &[]).is_blocked_by("gate/test-missing");
}

#[test]
fn a_long_list_ends_with_the_count_of_the_rest_and_then_the_verdict() {
    let repo = project();
    append(
        &repo,
        TESTS,
        "for n in $(seq 10 34); do check negates_$n -$n negate $n; done\n",
    );
    let base = repo.commit();
    edit(&repo, SOURCE, "0 - $1", "$1");
    let output = repo.ringfence(["gate"]).exits(1).to_string();
    let mut regressions = output
        .lines()
        .filter(|line| line.contains("gate/regression"));
    let count = "(6 more findings of this rule are not listed)";
    assert!(
        regressions.next_back().unwrap().ends_with(count),
        "{output}"
    );
    assert!(
        output
            .trim_end()
            .ends_with(&format!("fail, against main ({base:.10})")),
        "{output}"
    );
}
