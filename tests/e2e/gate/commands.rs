//! Commands other than tests, their reports, and setup.

use super::*;

#[test]
fn a_command_without_a_report_must_succeed() {
    let repo = project_with("[commands.lint]\nrun = '! grep -n eval src/*'\n");
    touch(&repo);
    gate(&repo, &[]).exits(0);
    append(&repo, SOURCE, "eval true\n");
    gate(&repo, &[])
        .is_blocked_by("gate/command-fails")
        .says("3:eval true");
}

#[test]
fn a_command_can_use_git_where_objects_are_named_by_sha256() {
    let config = "[commands.lint]\nrun = 'git log --stat && git diff --exit-code'\n";
    let repo = project_in(TestRepo::with_sha256(), config);
    repo.commit();
    repo.write(SOURCE, FIXED);
    for _ in ["fresh", "from the cached baseline"] {
        gate(&repo, &["--proves", "*::doubles_five"])
            .exits(0)
            .never_says("gate/already-failing");
    }
}

#[test]
fn a_test_command_without_a_report_counts_as_one_test() {
    let repo = project();
    repo.write(
        "ringfence.toml",
        "[commands.test]\nrun = 'sh tests/run.sh'\n",
    )
    .commit();
    touch(&repo);
    gate(&repo, &[]).is_blocked_by("gate/command-fails");
    edit(&repo, TESTS, "five 10", "five 7");
    gate(&repo, &[]).is_blocked_by("gate/base-tests");
    repo.write(TESTS, CHECKS).write(SOURCE, FIXED);
    gate(&repo, &["--kind", "bug"])
        .exits(0)
        .says("command::test");
}

#[test]
fn a_report_that_only_the_base_writes_fails() {
    let write = r#"[ -f off ] || printf 'SF:src/math.sh\nDA:1,1\nend_of_record\n' >$RINGFENCE_OUT/lcov.info"#;
    let repo = project_with(&format!(
        "[commands.cover]\nrun = '''{write}'''\nreports = {{ lcov = 'lcov.info' }}\n"
    ));
    repo.write("off", "");
    gate(&repo, &[]).is_blocked_by("gate/no-report");
}

#[test]
fn a_report_that_setup_left_or_the_change_brings_does_not_count() {
    let green = "<testsuite><testcase classname=\"a\" name=\"b\"/></testsuite>";
    let repo = TestRepo::new();
    let config = "[commands.setup]\nrun = 'sh make.sh'\n[commands.test]\nrun = 'sh make.sh'\nreports = { junit = 'out/**/*.xml' }\n";
    repo.write("ringfence.toml", config)
        .write(
            "make.sh",
            format!("[ -f off ] && exit\nmkdir -p out/a && echo '{green}' >out/a/r.xml\n"),
        )
        .commit();
    touch(&repo);
    gate(&repo, &[]).exits(0);
    repo.write("off", "")
        .write("out/mine.xml", format!("{green}\n"));
    gate(&repo, &[])
        .is_blocked_by("gate/no-results")
        .says("wrote no `junit` report");
}

#[test]
fn changed_dependencies_wait_for_a_person_unless_the_mandate_allows_them() {
    let setup = "[commands.setup]\nrun = 'cp requirements.txt installed'\n[commands.uses]\nrun = 'cmp requirements.txt installed'\n";
    for (mandate, exit) in [("", 4), ("[mandate]\ndependencies = 'allow'\n", 0)] {
        let repo = project_with(&[setup, mandate].concat());
        repo.write("requirements.txt", "a\n").commit();
        repo.write("requirements.txt", "a\nb\n");
        gate(&repo, &[]).exits(exit);
        gate(&repo, &["--allow-dependencies"]).exits(0);
    }
}

#[test]
fn a_formatter_judges_only_the_files_of_the_change() {
    let repo = project_with(
        "[commands.format]\nrun = '''sed -i 's/^#\\([a-z]\\)/# \\1/' src/*'''\nfix = true\n",
    );
    repo.write("src/old.sh", "#old\n").commit();
    append(&repo, SOURCE, "# new\n");
    gate(&repo, &[]).exits(0);
    append(&repo, SOURCE, "#new\n");
    gate(&repo, &[])
        .is_blocked_by("gate/unformatted")
        .never_says("old.sh");
}

#[test]
fn the_checks_judge_the_change_and_the_rules_are_protected() {
    let repo = project_with("[mandate]\nprotect = ['ci/**']\n");
    repo.write("ci/job", "new \n");
    append(&repo, "ringfence.toml", "# A comment.\n");
    let output = gate(&repo, &[]).is_blocked_by("text/trailing-whitespace");
    let findings = output.json()["findings"].take();
    let protected = findings
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["rule"].as_str().unwrap().starts_with("tamper/"));
    assert_eq!(
        protected
            .map(|finding| &finding["path"])
            .collect::<Vec<_>>(),
        ["ci/job", "ringfence.toml"]
    );
}
