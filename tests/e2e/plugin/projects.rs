//! `ringfence plugin new`, and what `build` says before any tool has run.

use std::fs;

use crate::support::TestRepo;

#[test]
fn a_new_project_is_clean_and_its_check_is_under_25_lines() {
    let repo = TestRepo::new();
    for words in [
        "a",
        "b --kind=runner",
        "c --kind=provider",
        "d --kind=agent",
        "e --kind=policy",
        "f --lang=python",
        "g --lang=js",
    ] {
        repo.ringfence(["plugin", "new"].into_iter().chain(words.split(' ')))
            .exits(0);
    }
    repo.ringfence(["check"]).exits(0);
    for source in ["a/src/lib.rs", "f/plugin.py", "g/plugin.js"] {
        let text = String::from_utf8(repo.read(source)).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        assert!(lines.count() < 25, "{text}");
    }
}

#[test]
fn nothing_is_made_or_overwritten_on_a_wrong_request() {
    let repo = TestRepo::new();
    repo.write("taken/README.md", "mine\n");
    let cases = [
        (&["taken"][..], "is there already"),
        (&["taken/README.md"], "must be from 1 to 100"),
        (&["My Check"], "must be from 1 to 100"),
        (&[".."], "must be from 1 to 100"),
        (
            &["a", "--kind=agent", "--lang=python"],
            "none for the kind agent",
        ),
    ];
    for (args, cause) in cases {
        repo.ringfence([&["plugin", "new"], args].concat())
            .exits(2)
            .says(cause)
            .says("hint:");
    }
    assert_eq!(
        repo.git(["status", "--porcelain", "-uall"]),
        "?? taken/README.md"
    );
    assert_eq!(repo.read("taken/README.md"), b"mine\n");
    repo.ringfence(["plugin", "build"])
        .exits(2)
        .says("there is no plugin here");
}

#[test]
fn a_missing_tool_gets_one_line_that_installs_it_and_a_missing_sdk_is_written_again() {
    let repo = TestRepo::new();
    let cases = [
        ("rust", "sdk/wit/check.wit", "https://sh.rustup.rs"),
        (
            "python",
            "sdk/ringfence.py",
            "`pip install componentize-py==",
        ),
        (
            "js",
            "sdk/guest.js",
            "`npm install --global componentize-qjs@",
        ),
    ];
    for (lang, file, install) in cases {
        repo.ringfence(["plugin", "new", lang, "--lang", lang])
            .exits(0);
        let folder = repo.root().join(lang);
        let written = repo.read(folder.join(file));
        fs::remove_dir_all(folder.join("sdk")).unwrap();
        let output = repo.run(
            repo.binary()
                .args(["plugin", "build", lang])
                .env("PATH", repo.home()),
        );
        assert_eq!(output.exits(2).says(install).stderr.lines().count(), 1);
        assert_eq!(repo.read(folder.join(file)), written);
    }
}
