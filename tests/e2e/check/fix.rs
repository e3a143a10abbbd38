//! `--fix`.

use super::*;

#[test]
fn fixes_settle_and_keep_line_endings_and_modes() {
    let repo = TestRepo::new();
    let cases = [
        (
            "dos.txt",
            "\u{feff}one \r\ntwo\t\nthree\r\nfour ",
            "one\r\ntwo\r\nthree\r\nfour\r\n",
        ),
        ("unix.txt", "one\r\ntwo\n  ", "one\ntwo\n"),
        ("run", "#!/bin/sh \n", "#!/bin/sh\n"),
    ];
    for (path, before, _) in cases {
        repo.write(path, before);
    }
    chmod(&repo, "run", 0o750);
    run(&repo, &["--fix"]).exits(0).says("fixed dos.txt");
    for (path, _, after) in cases {
        assert_eq!(repo.read(path), after.as_bytes());
    }
    let mode = fs::metadata(repo.root().join("run"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o750);
    assert_eq!(run(&repo, &["--fix"]).exits(0).stderr, "");
    assert_eq!(
        repo.git(["status", "--porcelain"]).lines().count(),
        cases.len()
    );
}

#[test]
fn data_that_git_takes_for_text_is_spared() {
    let repo = TestRepo::new();
    let late_nul = ["words \n".repeat(2000).as_bytes(), b"\0"].concat();
    let data: [(&str, &[u8]); 4] = [
        ("a.pdf", b"%PDF-1.4\n0000000009 00000 n \n%%EOF"),
        ("key.bin", b"\x93\x02\xc7 \n\x15\xf0"),
        ("wide.txt", b"\xff\xfe\x60\x4f\x7d\x59"),
        ("bundle.run", &late_nul),
    ];
    for (path, content) in data {
        repo.write(path, content);
    }
    repo.write("latin1.txt", b"caf\xe9 \n")
        .write("escape.txt", b"\x01 \n");
    assert_eq!(found(&repo, &[]).len(), 2);
    run(&repo, &["--fix"]).exits(0);
    for (path, content) in data {
        assert_eq!(repo.read(path), content, "{path}");
    }
}

#[test]
fn more_faults_than_are_listed_are_all_fixed() {
    let repo = TestRepo::new();
    repo.write("a.txt", "x \r\ny\n".repeat(1500));
    run(&repo, &[])
        .exits(1)
        .says("more findings of this rule are not listed");
    run(&repo, &["--fix"]).exits(0);
    assert_eq!(repo.read("a.txt"), "x\ny\n".repeat(1500).as_bytes());
}

#[test]
fn no_link_is_followed() {
    let repo = TestRepo::new();
    let outside = repo.outside("elsewhere/a.txt");
    repo.write(&outside, "x ")
        .write("folder/a.txt", "x ")
        .write("file", "x ");
    repo.git(["add", "--all"]);
    fs::remove_dir_all(repo.root().join("folder")).unwrap();
    fs::remove_file(repo.root().join("file")).unwrap();
    link(&repo, "folder", "../elsewhere");
    link(&repo, "file", "../elsewhere/a.txt");
    run(&repo, &["--fix"]).exits(0);
    run(&repo, &["--fix", "--staged"])
        .exits(0)
        .says("behind a symbolic link");
    assert_eq!(repo.read(&outside), b"x ");
    assert!(repo.root().join("file").is_symlink());
}

#[test]
fn a_staged_fix_touches_only_lines_that_are_staged() {
    let repo = TestRepo::new();
    repo.write("a.txt", "same \nedited \nlast")
        .git(["add", "a.txt"]);
    repo.write("a.txt", "new \nsame \nEDITED \nlast\nmore");
    run(&repo, &["--staged", "--fix"]).exits(0);
    assert_eq!(
        repo.run(repo.command("git").args(["show", ":a.txt"]))
            .stdout,
        "same\nedited\nlast\n"
    );
    assert_eq!(repo.read("a.txt"), b"new \nsame\nEDITED \nlast\nmore");
}

#[test]
fn a_locked_index_is_left_alone_and_so_are_the_files() {
    let repo = TestRepo::new();
    repo.write("a.txt", "x").git(["add", "a.txt"]);
    repo.write(".git/index.lock", "theirs");
    run(&repo, &["--staged", "--fix"])
        .exits(3)
        .says("index.lock");
    assert_eq!(
        [repo.read("a.txt"), repo.read(".git/index.lock")],
        [&b"x"[..], b"theirs"]
    );
}
