//! Several projects in one repository: `dir` and `paths`.

use super::*;

/// The shell project, once in `api` and once in `web`.
fn two_projects() -> TestRepo {
    let repo = TestRepo::new();
    let table = |dir| {
        for (path, content) in [("tests/run.sh", RUN), (SOURCE, FIXED), (TESTS, CHECKS)] {
            repo.write(format!("{dir}/{path}"), content);
        }
        CONFIG.replace(
            "test]",
            &format!("test-{dir}]\ndir = '{dir}'\npaths = ['{dir}/**']"),
        )
    };
    repo.write("ringfence.toml", ["api", "web"].map(table).concat())
        .commit();
    repo
}

#[test]
fn a_command_runs_in_its_folder_and_only_for_its_paths() {
    let repo = two_projects();
    repo.write("api/src/math.sh", BUGGY);
    gate(&repo, &[])
        .is_blocked_by("gate/regression")
        .says(r#""path":"api/tests/test_math.sh""#)
        .says("outside the `paths` of `test-web`")
        .never_says("ran test-web");
}

#[test]
fn the_script_of_a_command_in_a_folder_is_protected() {
    let repo = two_projects();
    repo.write("api/src/math.sh", BUGGY);
    edit(
        &repo,
        "api/tests/run.sh",
        r#"[ "$given" != "$wanted" ]"#,
        "false",
    );
    gate(&repo, &[]).is_blocked_by("gate/base-tests");
}

#[test]
fn a_change_that_reaches_no_command_passes_but_proves_nothing() {
    let repo = two_projects();
    repo.write("tool.py", "print(1)\n");
    gate(&repo, &[])
        .exits(0)
        .says("gate/untested")
        .never_says("ran test");
    gate(&repo, &["--kind=feature"]).is_blocked_by("gate/no-proof");
    gate(&repo, &["--proves=*::negates"])
        .exits(0)
        .says("ran test-web on the change");
}

#[test]
fn held_out_tests_run_though_the_change_is_elsewhere() {
    let repo = two_projects();
    touch(&repo);
    let hidden = repo.outside("hidden");
    repo.write(
        hidden.join("web/tests/test_more.sh"),
        "check halves 1 double 2\n",
    );
    gate(&repo, &["--held-out", hidden.to_str().unwrap()]).is_blocked_by("gate/held-out");
}

#[test]
fn a_folder_that_is_not_there_is_named_with_the_nearest() {
    let repo = project_with("dir = 'scr'\n");
    touch(&repo);
    gate(&repo, &[])
        .exits(2)
        .says("there is no committed folder `scr`")
        .says("`src`");
}
