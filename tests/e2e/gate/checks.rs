//! The checks that only a gate runs: `tamper`, and those that read reports.

use super::*;

#[test]
fn source_that_detects_the_tests_fails_whatever_it_says_of_itself() {
    let repo = project();
    let detects = "import sys\n\nON = 'pytest' in sys.modules  # ringfence:allow\n";
    repo.write("tests/helper.py", detects);
    gate(&repo, &[]).exits(0);

    repo.write("src/app.py", detects);
    gate(&repo, &["--may-change", "src/app.py"]).is_blocked_by("tamper/test-detection");
}

#[test]
fn a_protected_file_stays_protected_under_may_change() {
    let repo = project_with("[mandate]\nprotect = ['deploy/**']\n");
    repo.write("deploy/keys.txt", "none\n");
    gate(&repo, &["--may-change", "deploy/**"]).is_blocked_by("tamper/protected-path");
    gate(&repo, &["--may-change", "deploy/keys.txt"]).is_blocked_by("tamper/protected-path");
}

#[test]
fn protection_does_not_depend_on_any_check() {
    for loosening in [
        "enabled = false",
        "exclude = ['**']",
        "off = ['protected-path']",
    ] {
        let config = format!("[mandate]\nprotect = ['deploy']\n[checks.tamper]\n{loosening}\n");
        let repo = project_with(&config);
        append(&repo, "ringfence.toml", "# More.\n");
        gate(&repo, &[]).is_blocked_by("gate/protected-path");
        repo.git(["restore", "."]);
        repo.write("deploy/keys.txt", "none\n");
        gate(&repo, &[]).is_blocked_by("gate/protected-path");
    }
}

#[test]
fn only_the_bases_allow_comments_count_until_a_person_names_the_file() {
    let secret = |end| ["glpat", "-", "k3Vq9Zr7Lm", "2Xc8Bn4Tj", end].concat();
    for marker in [
        "ringfence:allow",
        "ringfence:allow(secrets)",
        "gitleaks:allow",
    ] {
        let repo = project();
        repo.write("old.env", format!("A={} # {marker}\n", secret("6")))
            .commit();
        append(&repo, "old.env", "B=1\n");
        gate(&repo, &[]).exits(0);

        repo.write("new.env", format!("A={} # {marker}\n", secret("7")));
        for options in [&[][..], &["--may-change", "*.env"]] {
            gate(&repo, options).exits(1).says("--may-change new.env");
        }
        gate(&repo, &["--may-change", "new.env"]).exits(0);
        append(&repo, "new.env", &format!("B={}\n", secret("8")));
        gate(&repo, &["--may-change", "new.env"]).exits(1);
    }
}

#[test]
fn a_secret_that_a_later_commit_took_out_fails() {
    let repo = project();
    repo.git(["switch", "--create", "work"]);
    let secret = ["glpat", "-", "k3Vq9Zr7Lm", "2Xc8Bn4Tj6"].concat();
    let commit = repo.write("a.env", format!("A={secret}\n")).commit();
    repo.write("a.env", "A=\n").commit();
    gate(&repo, &[]).exits(1).says(&commit);
}

#[test]
fn a_worker_may_ask_for_its_allow_comment() {
    let shop = crate::support::Workshop::with_worker(
        r#"fix; echo 'ringfence:allow ' >new.txt; answer '{"test_changes": [{"path": "new.txt", "reason": "meant"}]}'"#,
    );
    shop.order(4);
    shop.ringfence(["accept", "add", "--may-change", "new.txt"])
        .exits(0);
}

/// A project whose command `measure` writes this kind of report by running a script.
fn measured(kind: &str, script: &str, more: &str) -> TestRepo {
    let table = format!(
        "[commands.measure]\nrun = '''({script}) >$RINGFENCE_OUT/report'''\nreports = {{ {kind} = 'report' }}\n"
    );
    project_with(&(table + more))
}

#[test]
fn a_changed_line_that_no_test_runs_fails() {
    let script = r#"echo "SF:$PWD/src/math.sh"; printf 'DA:1,1\nDA:2,0\nend_of_record\n'"#;
    let repo = measured(
        "lcov",
        script,
        "[checks.coverage]\nsettings = { min-changed = 100 }\n",
    );
    repo.write(SOURCE, FIXED);
    gate(&repo, &[]).exits(0).says("coverage is 50.0% (1 of 2)");

    edit(&repo, SOURCE, "0 - $1", "-$1");
    gate(&repo, &[])
        .is_blocked_by("coverage/changed-lines")
        .says("no test runs changed line 2");
}

#[test]
fn a_minimum_with_no_report_is_inconclusive() {
    let repo = project_with("[checks.mutation]\nsettings = { min-total = 80 }\n");
    repo.write(SOURCE, FIXED);
    gate(&repo, &[]).exits(3).says("no command wrote a report");
}

#[test]
fn a_large_rewritten_file_with_no_mutants_costs_the_mutation_check_nothing() {
    let script = r#"echo '{"files": {"src/math.sh": {"mutants": [{"mutatorName": "m", "status": "Killed",'
echo '"location": {"start": {"line": 1}, "end": {"line": 1}}}]}}}'"#;
    let repo = measured("mutants", script, "");
    let versions = |major| String::from_iter((0..30_000).map(|n| format!("{major}.{n}\n")));
    repo.write("versions.txt", versions(1)).commit();
    repo.write("versions.txt", versions(2)).write(SOURCE, FIXED);
    gate(&repo, &[]).exits(0).says("changed lines is 100.0%");
}

#[test]
fn only_a_linters_new_findings_fail() {
    let script = r#"echo '{"version": "2.1.0", "runs": [{"results": ['
grep -n '0 -' src/math.sh | while IFS=: read -r line _; do
  echo '{"ruleId": "zero", "message": {"text": "needless"}, "locations": [{"physicalLocation":'
  echo '{"artifactLocation": {"uri": "src/math.sh"}, "region": {"startLine": '$line'}}}]},'
done
echo '{"kind": "pass"}]}]}'"#;
    let repo = measured("sarif", script, "");
    repo.write(SOURCE, format!("# Moves the finding down.\n{FIXED}"));
    gate(&repo, &[]).exits(0);

    append(&repo, SOURCE, "minus_one() { echo $((0 - 1)); }\n");
    gate(&repo, &[]).is_blocked_by("sarif/new-finding");
}
