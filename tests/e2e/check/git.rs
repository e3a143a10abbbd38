//! Git as people have it.

use super::*;

const NEWLINE: &str = "--only=text/final-newline";

fn install_hook(repo: &TestRepo, options: &str) {
    let binary = env!("CARGO_BIN_EXE_ringfence");
    repo.write(
        ".git/hooks/pre-commit",
        format!("#!/bin/sh\nexec '{binary}' check --staged {options}\n"),
    );
    chmod(repo, ".git/hooks/pre-commit", 0o755);
}

#[test]
fn attributes_say_what_is_binary_and_what_is_kept_in_lfs() {
    let repo = TestRepo::new();
    let rules = "[attr]exact binary\n* -text\n*.golden exact\n*.raw -text\n*.psd filter=lfs\n";
    repo.write(".gitattributes", rules)
        .write("sub/.gitattributes", "*.golden !exact -binary text\n");
    for path in ["a.golden", "a.raw", "a.txt", "sub/a.golden"] {
        repo.write(path, "x");
    }
    repo.write("art.psd", "x".repeat(LARGE));
    let expected = [
        "a.txt:1 text/final-newline",
        "sub/a.golden:1 text/final-newline",
    ];
    assert_eq!(found(&repo, &[]), expected);
    repo.git(["add", "--all"]);
    assert_eq!(found(&repo, &["--staged"]), expected);
}

#[test]
fn autocrlf_is_no_change_and_survives_a_staged_fix() {
    let repo = TestRepo::new();
    repo.git(["config", "core.autocrlf", "true"]);
    repo.write("old.txt", "one\r\ntwo").commit();
    repo.write("old.txt", "one\r\ntwo");
    passes(&repo, &["--base=HEAD"]);
    repo.write("new.txt", "one \r\ntwo").git(["add", "new.txt"]);
    run(&repo, &["--staged", "--fix"]).exits(0);
    assert_eq!(repo.read("new.txt"), b"one\r\ntwo\r\n");
    assert_eq!(repo.git(["status", "--porcelain", "new.txt"]), "A  new.txt");
}

#[test]
fn other_repositories_are_not_entered() {
    let repo = TestRepo::new();
    for name in ["module", "stray"] {
        repo.git(["init", name]);
        repo.write(format!("{name}/a.txt"), "x")
            .git(["-C", name, "add", "a.txt"]);
        repo.git(["-C", name, "commit", "--message=Step"]);
    }
    link(&repo, "inside", "module/any");
    repo.write("own.txt", "x").git(["add", "module", "own.txt"]);
    assert_eq!(found(&repo, &[]), ["own.txt:1 text/final-newline"]);
    assert_eq!(
        found(&repo, &["--staged"]),
        ["own.txt:1 text/final-newline"]
    );
}

#[test]
fn a_linked_worktree_has_its_own_files_and_index() {
    let repo = TestRepo::new();
    repo.commit();
    let linked = repo.outside("linked");
    repo.git(["worktree", "add", linked.to_str().unwrap()]);
    repo.write("main.txt", "x")
        .write(linked.join("linked.txt"), "x");
    repo.git(["-C", linked.to_str().unwrap(), "add", "--all"]);
    for scope in ["--no-baseline", "--staged"] {
        let mut command = repo.binary();
        command
            .args(["check", "--format=json", scope])
            .current_dir(&linked);
        assert_eq!(
            listed(repo.run(&mut command)),
            ["linked.txt:1 text/final-newline"]
        );
    }
}

#[test]
fn sparse_split_and_compressed_indexes_are_read_and_written() {
    let forms: [&[&str]; 4] = [
        &["sparse-checkout", "set", "--sparse-index", "in"],
        &["sparse-checkout", "set", "--no-sparse-index", "in"],
        &["update-index", "--split-index"],
        &["update-index", "--index-version=4"],
    ];
    for form in forms {
        let repo = TestRepo::new();
        repo.write("out/far.txt", "x\n").write("in/near.txt", "x\n");
        link(&repo, "in/link", "../out/far.txt");
        repo.commit();
        repo.git(form);
        repo.write("in/near.txt", "y").git(["add", "in/near.txt"]);
        assert_eq!(
            found(&repo, &[]),
            ["in/near.txt:1 text/final-newline"],
            "{form:?}"
        );
        run(&repo, &["--staged", "--fix"]).exits(0);
        assert_eq!(
            repo.git(["status", "--porcelain"]),
            "M  in/near.txt",
            "{form:?}"
        );
        repo.git(["commit", "--message=Step"]);
        assert_eq!(
            repo.git(["show", "--format=", "--numstat"]),
            "1\t1\tin/near.txt"
        );
        assert_eq!(repo.git(["cat-file", "-s", "HEAD:in/near.txt"]), "2");
    }
}

#[test]
fn objects_may_be_named_by_sha256() {
    let repo = TestRepo::with_sha256();
    repo.write("old.txt", "old \n").commit();
    repo.git(["switch", "--create", "topic"]);
    repo.write("a.env", format!("{TOKEN}\n")).commit();
    repo.write("a.env", "gone \n").git(["add", "a.env"]);
    run(&repo, &["--staged", "--fix"]).exits(0);
    assert_eq!(repo.git(["show", ":a.env"]), "gone");
    assert_eq!(
        found(&repo, &["--base=main"]),
        ["a.env:1 secrets/slack-token"]
    );
    assert_eq!(found(&repo, &[]), ["old.txt:1 text/trailing-whitespace"]);
}

#[test]
fn a_shallow_clone_works_and_says_when_it_lacks_the_fork() {
    let repo = TestRepo::new();
    repo.commit();
    repo.git(["branch", "other"]);
    repo.write("a.txt", "x").commit();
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
    let in_clone =
        |args: &[&str]| repo.run(repo.binary().arg("check").args(args).current_dir(&clone));
    in_clone(&[]).exits(1).says("a.txt:1:2");
    in_clone(&["--base=origin/other"])
        .exits(2)
        .says("git fetch --unshallow");
}

#[test]
fn a_hook_judges_the_temporary_index_of_its_commit() {
    let repo = TestRepo::new();
    repo.write("a.txt", "a\n").write("b.txt", "b\n").commit();
    install_hook(&repo, "");
    let commit = |args: &[&str]| {
        repo.run(
            repo.command("git")
                .args(["commit", "--message=Step"])
                .args(args),
        )
    };
    repo.write("a.txt", "unstaged");
    commit(&["--all"]).exits(1).says("a.txt:1:9");
    repo.write("b.txt", "fine\n").git(["add", "a.txt"]);
    commit(&["b.txt"]).exits(0);
}

#[test]
fn a_hook_that_fixes_leaves_commit_index_and_files_alike() {
    for args in [["--all"], ["a.txt"]] {
        let repo = TestRepo::new();
        repo.write("a.txt", "a\n").commit();
        install_hook(&repo, "--fix");
        repo.write("a.txt", "edited ");
        repo.git([&["commit", "--message=Step"][..], &args].concat());
        assert_eq!(repo.read("a.txt"), b"edited\n");
        assert_eq!(repo.git(["status", "--porcelain"]), "", "{args:?}");
    }
}

#[test]
fn a_merge_in_progress_adds_no_large_file_and_shows_its_conflicts() {
    let repo = TestRepo::new();
    repo.write("a.txt", "base\n").commit();
    repo.git(["switch", "--create", "topic"]);
    repo.write("a.txt", "topic\n")
        .write("big.bin", vec![0; LARGE])
        .commit();
    repo.git(["switch", "main"]);
    repo.write("a.txt", "main\n").commit();
    repo.run(repo.command("git").args(["merge", "topic"]))
        .exits(1);
    assert_eq!(found(&repo, &[]), ["a.txt:1 text/conflict-marker"]);
    assert_eq!(
        found(&repo, &["--staged"]),
        ["a.txt:1 text/conflict-marker"]
    );
}

#[test]
fn the_index_decides_modes_where_the_file_system_cannot() {
    let repo = TestRepo::new();
    repo.write("run", "#!/bin/sh\n");
    link(&repo, "link", "run");
    chmod(&repo, "run", 0o755);
    repo.commit();
    chmod(&repo, "run", 0o644);
    assert_eq!(found(&repo, &[]), ["run files/shebang-not-executable"]);
    fs::remove_file(repo.root().join("link")).unwrap();
    repo.write("link", "run")
        .git(["config", "core.symlinks", "false"]);
    repo.git(["config", "core.fileMode", "false"]);
    passes(&repo, &[]);
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_differ_only_in_bytes_that_are_not_utf8_are_kept_apart() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let repo = TestRepo::new();
    let [short, long] = [b"caf\xe8", b"caf\xe9"].map(|name| OsStr::from_bytes(name));
    repo.write(short, "x").write(long, "one\ntwo");
    let expected = [1, 2].map(|line| format!("caf\u{fffd}:{line} text/final-newline"));
    assert_eq!(found(&repo, &[NEWLINE]), expected);
    run(&repo, &["--fix"]).exits(0);
    assert_eq!(
        [repo.read(short), repo.read(long)],
        [&b"x\n"[..], b"one\ntwo\n"]
    );
}
