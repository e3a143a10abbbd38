//! Each gets its cause and the next step, and no file is passed unread in silence.

use std::io::Write;
use std::process::Stdio;

use super::*;

#[test]
fn outside_a_repository_and_before_a_commit_the_cause_is_named() {
    let repo = TestRepo::new();
    repo.run(repo.binary().arg("check").current_dir(repo.home()))
        .exits(2)
        .says("git init");
    run(&repo, &["--base=main"]).exits(2).says("no commit yet");
    repo.write("a.txt", "x");
    assert_eq!(found(&repo, &[]), ["a.txt:1 text/final-newline"]);
    repo.commit();
    run(&repo, &["--base=mian"])
        .exits(2)
        .says("`mian` names no commit");
    repo.write(".git/index", "DIRC and then nothing that git wrote");
    run(&repo, &[]).exits(3).says(".git/index");
}

#[test]
fn a_fault_in_the_configuration_is_pointed_at() {
    let repo = TestRepo::new();
    let cases = [
        ("[checks.text]\nexlude = []", "did you mean `exclude`?"),
        ("[checks.text]\nexclude = ['']", "names no path"),
        ("[checks.text]\nexclude = ['a', '!a/b']", "is a negation"),
        ("[checks.no-todo]", "expected one of `coverage`, `files`"),
        ("[checks.no-todo]", "needs a `component`, or the bundle"),
        ("[checks.txt]", "did you mean `text`?"),
        ("[checks.text]\noff = ['bomb']", "did you mean `bom`?"),
        (
            "[checks.files]\nsettings = { max-kb = 1 }",
            "expected `max-kib`",
        ),
        (
            "[checks.text]\ncomponent = 'mine.wasm'",
            "`text` is built in and cannot be replaced",
        ),
        (
            "[checks.'a/b']\ncomponent = 'mine.wasm'",
            "a check's id may hold only",
        ),
        (
            "[checks.mine]\ncomponent = 'mine.wasm'",
            "has no file `mine.wasm`",
        ),
    ];
    for (config, cause) in cases {
        repo.write("ringfence.toml", config);
        run(&repo, &[])
            .exits(2)
            .says(cause)
            .says("--> ringfence.toml:");
    }
}

#[test]
fn a_file_of_two_gigabytes_is_refused_by_name() {
    let repo = TestRepo::new();
    let mut huge = fs::File::create(repo.root().join("huge.log")).unwrap();
    huge.write_all("text\n".repeat(2000).as_bytes()).unwrap();
    huge.set_len(2 << 30).unwrap();
    run(&repo, &["--only=text"])
        .exits(3)
        .says("huge.log is over the limit of 128 MiB");
    run(&repo, &[])
        .exits(1)
        .says("files/large-file")
        .says("inconclusive secrets: huge.log");
    repo.write(".gitattributes", "huge.log filter=lfs\n");
    passes(&repo, &[]);
}

#[test]
fn a_very_long_line_is_shown_in_part() {
    let repo = TestRepo::new();
    repo.write("a.txt", "x".repeat(2 << 20) + " \n");
    let shown = annotated(&repo, &["--only=text"])
        .exits(1)
        .says("a.txt:1:2097153");
    assert!(shown.stdout.len() < 1000);
}

#[test]
fn a_pipe_is_never_waited_on() {
    let repo = TestRepo::new();
    repo.write("tracked", "").commit();
    repo.run(repo.command("mkfifo").arg("untracked")).exits(0);
    run(&repo, &[])
        .exits(0)
        .says("untracked is untracked and cannot be read as a file");
    fs::rename(repo.root().join("untracked"), repo.root().join("tracked")).unwrap();
    run(&repo, &["--fix"])
        .exits(3)
        .says("tracked is not a regular file");
}

#[test]
fn a_blob_that_is_missing_is_named() {
    let repo = TestRepo::new();
    repo.git([
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("100644,{},lost.txt", "1".repeat(40)),
    ]);
    run(&repo, &["--staged"])
        .exits(3)
        .says("lost.txt cannot be read");
}

#[test]
fn files_that_come_and_go_are_judged_or_named() {
    let repo = TestRepo::new();
    repo.write("steady.txt", "x");
    let mut command = repo.binary();
    let mut child = command
        .args(["check", "--only=text"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() {
        repo.write("restless.txt", "x\n".repeat(50_000));
        fs::remove_file(repo.root().join("restless.txt")).unwrap();
    }
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text.starts_with("steady.txt:1:2"), "{text}");
    assert!(
        text.lines()
            .skip(1)
            .all(|it| it.starts_with("inconclusive text: restless.txt")),
        "{text}"
    );
}

#[test]
fn an_interrupted_check_gives_no_verdict_and_fixes_nothing() {
    let repo = TestRepo::new();
    repo.write("a.txt", "x");
    // The configuration is read once signals are caught, and this one holds the command until then.
    let config = repo.outside("config");
    repo.run(repo.command("mkfifo").arg(&config)).exits(0);
    let mut command = repo.binary();
    command.args(["check", "--fix", "--config"]).arg(&config);
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    let held = fs::File::create(&config).unwrap();
    let interrupt = format!("kill -INT {}", child.id());
    repo.run(repo.command("sh").args(["-c", &interrupt]))
        .exits(0);
    drop(held);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("interrupted"));
    assert_eq!(repo.read("a.txt"), b"x");
}
