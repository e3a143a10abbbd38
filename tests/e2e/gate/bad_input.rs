//! Each ends quickly with its cause, and never as a pass. Each would also end without its guard.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;

#[test]
fn a_report_that_is_not_whole_fails() {
    let repo = project();
    let cases = [
        ("rm $report", "wrote no `junit` report"),
        (": >$report", "it is empty"),
        (
            "echo '<testsuite><testcase name=\"a\"/>' >$report",
            "cut off",
        ),
        ("echo '<testsuite></testcase>' >$report", "malformed"),
        ("echo '<testsuite/>' >$report", "reported no test"),
        ("truncate -s 1G $report", "the limit is"),
        ("rm $report; mkfifo $report", "cannot be read"),
        ("ln -sf /etc/passwd $report", "cannot be read"),
    ];
    for (damage, cause) in cases {
        repo.write(
            SOURCE,
            format!("report=$RINGFENCE_OUT/junit.xml\n{damage}\nexit 0\n"),
        );
        gate(&repo, &[])
            .is_blocked_by("gate/no-results")
            .says(cause);
    }
}

#[test]
fn a_command_that_hangs_forks_or_floods_fails() {
    let repo = project_with("timeout = '3s'\n[jail]\noutput = '100 KB'\nprocesses = 20\n");
    let cases = [
        ("sleep 20", "time limit"),
        ("for n in $(seq 60); do sleep 2 & done; wait", "processes"),
        ("yes | head -c 1000000 >&2", "printed more"),
    ];
    for (damage, cause) in cases {
        repo.write(SOURCE, format!("{FIXED}{damage}\n"));
        gate(&repo, &[])
            .is_blocked_by("gate/no-results")
            .says(cause);
    }
}

#[test]
fn an_interrupt_ends_the_commands_and_is_no_verdict() {
    let repo = project();
    append(&repo, SOURCE, "sleep 20\n");
    let mut command = repo.binary();
    let mut child = command
        .arg("gate")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.any(|line| line.contains("test on the base")));
    repo.run(
        repo.command("sh")
            .args(["-c", &format!("kill -INT {}", child.id())]),
    )
    .exits(0);
    assert!(lines.any(|line| line.contains("interrupted")));
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn a_gate_with_nothing_to_run_is_inconclusive() {
    let repo = project();
    repo.write("ringfence.toml", "").commit();
    touch(&repo);
    gate(&repo, &[]).exits(3).says("no command");
    repo.write(
        "ringfence.toml",
        CONFIG.replace("sh tests", "no-such-program tests"),
    )
    .commit();
    touch(&repo);
    gate(&repo, &["--proves", "*"])
        .exits(3)
        .says("ran on neither side")
        .says("no-such-program");
}

#[test]
fn a_wrong_option_or_key_is_a_usage_error() {
    let repo = project();
    gate(&repo, &["--base", "nowhere"])
        .exits(2)
        .says("git fetch");
    gate(&repo, &["--may-change", "a[b"]).exits(2).says("a[b");
    gate(&repo, &["--held-out", "../nowhere"])
        .exits(2)
        .says("nowhere");
    gate(&project_with("runner = 'pytset'\n"), &[])
        .exits(2)
        .says("did you mean `pytest`?");
}

#[test]
fn a_shallow_clone_without_the_base_says_what_to_fetch() {
    let repo = project();
    repo.git(["switch", "--create", "work"]);
    repo.write(SOURCE, FIXED).commit();
    let (origin, clone) = (
        format!("file://{}", repo.root().display()),
        repo.outside("clone"),
    );
    repo.git([
        "clone",
        "--depth=1",
        "--no-single-branch",
        &origin,
        clone.to_str().unwrap(),
    ]);
    let output = repo.run(
        repo.binary()
            .current_dir(clone)
            .args(["gate", "--base", "origin/main"]),
    );
    output.exits(2).says("git fetch --unshallow");
}

#[test]
fn a_base_without_rules_is_named_with_the_next_step_towards_it() {
    let repo = TestRepo::new();
    repo.write("Cargo.toml", "").commit();
    let remote = "refs/remotes/origin/main";
    repo.git(["update-ref", remote, "HEAD"]);
    repo.git(["symbolic-ref", "refs/remotes/origin/HEAD", remote]);
    let refused = || gate(&repo, &[]).exits(2).says("the base, origin/main (");
    refused().says("run `ringfence init`");

    repo.ringfence(["init"])
        .says("`ringfence gate --base main`");
    refused().says("is not committed yet");

    repo.git(["switch", "--create", "rules"]);
    repo.commit();
    refused().says("merge it into origin/main");

    repo.git(["branch", "--force", "main"]);
    refused().says("push that, or pass `--base main`");
}
