//! Which files and rules are judged.

use super::*;

#[test]
fn the_working_tree_is_what_git_tracks_or_would_track() {
    let repo = TestRepo::new();
    repo.write("build/kept.txt", "x")
        .write("deleted.txt", "x")
        .commit();
    fs::remove_file(repo.root().join("deleted.txt")).unwrap();
    repo.write(".gitignore", "\u{feff}build/\r\n*.log\r\n")
        .write("sub/.gitignore", "!wanted.log\n")
        .write(".git/info/exclude", "mine\n")
        .write(repo.home().join(".config/git/ignore"), "*.swp\n");
    for path in [
        "build/new.txt",
        "build/deep/new.txt",
        "a.log",
        "sub/wanted.log",
        "mine",
        "a.swp",
        "new.txt",
    ] {
        repo.write(path, "x");
    }
    let expected = ["build/kept.txt", "new.txt", "sub/wanted.log"];
    let expected = expected.map(|path| format!("{path}:1 text/final-newline"));
    assert_eq!(found(&repo, &["--only=text/final-newline"]), expected);
}

#[test]
fn a_path_starts_at_the_current_folder_or_else_at_the_root() {
    let repo = TestRepo::new();
    repo.write("a.txt", "x")
        .write("top.txt", "x")
        .write("sub/a.txt", "x")
        .write("sub-b/a.txt", "x");
    let from_sub = |path: &str| {
        let mut command = repo.binary();
        command
            .args(["check", "--format=json", path])
            .current_dir(repo.root().join("sub"));
        listed(repo.run(&mut command))
    };
    for path in [
        "a.txt",
        ".",
        "../sub/",
        repo.root().join("sub").to_str().unwrap(),
    ] {
        assert_eq!(from_sub(path), ["sub/a.txt:1 text/final-newline"]);
    }
    assert_eq!(from_sub("top.txt"), ["top.txt:1 text/final-newline"]);
    assert_eq!(from_sub("..").len(), 4);
    run(&repo, &["typo.txt"])
        .exits(2)
        .says("typo.txt is no file or folder");
}

#[test]
fn rules_are_chosen_by_the_options_and_the_configuration() {
    let repo = TestRepo::new();
    repo.write("aux.txt", "x ").write("vendor/b.txt", "x ");
    repo.write(
        "ringfence.toml",
        "[checks.text]\nexclude = ['vendor/**']\noff = ['final-newline']\n",
    );
    let [name, blank] = [
        "aux.txt files/windows-name",
        "aux.txt:1 text/trailing-whitespace",
    ];
    assert_eq!(found(&repo, &[]), [name, blank]);
    assert_eq!(found(&repo, &["--only=text,files/large-file"]), [blank]);
    assert_eq!(
        found(&repo, &["--skip=text/trailing-whitespace,another-tool"]),
        [name]
    );
    assert_eq!(found(&repo, &["--skip=files"]), [blank]);
    run(&repo, &["--only=txet"])
        .exits(2)
        .says("did you mean `text`?");
    run(&repo, &["--only=bom"])
        .exits(2)
        .says("did you mean `text/bom`?");
    run(&repo, &["--only=text/boom"])
        .exits(2)
        .says("did you mean `text/bom`?");
    run(&repo, &["--only=text/final-newline"])
        .exits(2)
        .says("is turned off");
    run(&repo, &["--only=tamper"])
        .exits(2)
        .says("ringfence gate");
}

#[test]
fn only_the_literals_of_rules_that_are_on_bring_a_file_to_its_check() {
    let repo = TestRepo::new();
    repo.write("a.env", TOKEN)
        .write("b.env", TOKEN.to_uppercase());
    let is_called = |only: &str, path: &str| {
        run(&repo, &["--format=json", "--only", only, path]).json()["checks"][0]["fuel"] != 0
    };
    for only in ["secrets", "secrets/slack-token"] {
        assert!(is_called(only, "a.env") && !is_called(only, "b.env"));
    }
    assert!(!is_called("secrets/private-key", "a.env"));
}

#[test]
fn staged_judges_what_the_index_changes() {
    let repo = TestRepo::new();
    repo.write("old.txt", "x")
        .write("deep/er/edited.txt", "x\n")
        .write("big.bin", vec![0; LARGE]);
    repo.commit();
    repo.write("deep/er/edited.txt", "x \n")
        .write("new.bin", vec![1; LARGE + 1])
        .write("OLD.txt", "");
    repo.git(["mv", "big.bin", "moved.bin"]);
    repo.git(["add", "--all"]);
    repo.write("deep/er/edited.txt", "x\n")
        .write("intended.txt", "x");
    repo.git(["add", "--intent-to-add", "intended.txt"]);
    let expected = [
        "OLD.txt files/case-conflict",
        "deep/er/edited.txt:1 text/trailing-whitespace",
        "new.bin files/large-file",
        "new.bin:1 text/final-newline",
    ];
    assert_eq!(found(&repo, &["--staged"]), expected);
}

#[test]
fn base_judges_all_that_changed_since_the_fork() {
    let repo = TestRepo::new();
    for path in ["old.txt", "touched.txt", "edited.txt"] {
        repo.write(path, "x");
    }
    repo.commit();
    repo.git(["switch", "--create", "topic"]);
    repo.write("committed.txt", "x").commit();
    repo.git(["switch", "main"]);
    repo.write("old.txt", "later").commit();
    repo.git(["switch", "topic"]);
    repo.write("touched.txt", "x")
        .write("edited.txt", "y")
        .write("untracked.txt", "x");
    let expected =
        ["committed", "edited", "untracked"].map(|it| format!("{it}.txt:1 text/final-newline"));
    assert_eq!(found(&repo, &["--base=main"]), expected);
}

#[test]
fn base_finds_secrets_and_large_files_that_did_not_last() {
    let repo = TestRepo::new();
    repo.write("old.env", format!("A={TOKEN}\n")).commit();
    repo.git(["switch", "--create", "topic"]);
    repo.write("old.env", format!("\nA={TOKEN}\n"))
        .write("run", "#!/bin/sh\n");
    repo.write("gone.env", format!("B={TOKEN}\n"))
        .write("kept.env", format!("C={TOKEN}\n"));
    let leak = repo.write("gone.bin", vec![0; LARGE]).commit();
    repo.write("gone.env", format!("\nB={TOKEN}\n")).commit();
    repo.git(["rm", "old.env", "gone.env", "gone.bin", "run"]);
    repo.commit();
    let expected = [
        "gone.bin files/large-file",
        "gone.env:1 secrets/slack-token",
        "kept.env:1 secrets/slack-token",
    ];
    assert_eq!(found(&repo, &["--base=main"]), expected);
    run(&repo, &["--base=main", "gone.env"]).exits(2);
    run(&repo, &["--base=main"]).says(&format!("(in commit {})", &leak[..10]));
}

#[test]
fn a_comment_allows_all_rules_on_its_line_or_those_that_it_names() {
    let repo = TestRepo::new();
    let lines = [
        "ringfence:allow",
        "ringfence:allow(syntax, text/trailing-whitespace)",
        "ringfence:allow(text)",
        "ringfence:allow(text/bom)",
        "x",
    ];
    repo.write("a.txt", lines.map(|line| format!("{line} \n")).concat());
    let expected = [4, 5].map(|line| format!("a.txt:{line} text/trailing-whitespace"));
    assert_eq!(found(&repo, &[]), expected);
    run(&repo, &["--fix"]).exits(0);
    assert!(repo.read("a.txt").starts_with(b"ringfence:allow \n"));
}

#[test]
fn a_change_answers_for_the_links_that_it_breaks_in_other_files() {
    let repo = TestRepo::new();
    repo.write("a.md", "[old](never.md)\n\n[b](b.md#intro)\n\n[c](c.txt)\n")
        .write("b.md", "# Intro\n")
        .write("c.txt", "text\n");
    link(&repo, "link", "c.txt");
    repo.commit();
    let finds = |expected: &[&str]| {
        assert_eq!(found(&repo, &["--base=HEAD"]), expected);
        repo.git(["add", "--all"]);
        assert_eq!(found(&repo, &["--staged"]), expected);
        repo.git(["reset", "--hard"]);
    };
    repo.write("b.md", "# Intro\n\nMore.\n");
    finds(&[]);
    repo.write("b.md", "# Other\n");
    finds(&["a.md:3 references/missing-anchor"]);
    fs::remove_file(repo.root().join("c.txt")).unwrap();
    finds(&[
        "a.md:5 references/missing-file",
        "link files/broken-symlink",
    ]);
}
