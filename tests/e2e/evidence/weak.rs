//! Passes that `verify` takes only from a verifier who allows them.

use super::attest::signed_anew;
use crate::support::{TestRepo, Workshop};

/// Attests `HEAD` anew with these options, and returns how `verify` exits for its file and range.
#[track_caller]
fn verified(repo: &TestRepo, options: &str, allow: &[&str]) -> i32 {
    repo.git(["update-ref", "-d", "refs/notes/ringfence"]);
    let gate = "gate --base HEAD~ --attest ../proof.json".split(' ');
    repo.ringfence(gate.chain(options.split_whitespace()))
        .exits(0);
    let [file, range] =
        ["../proof.json", "HEAD~.."].map(|it| repo.ringfence([&["verify", it], allow].concat()));
    assert_eq!(file.exit, range.exit, "{file}{range}");
    if file.exit == 1 {
        range.says("`--allow ");
        return file.says("`--allow ").exit;
    }
    file.exit
}

#[test]
fn a_may_change_of_every_test_is_refused_however_it_is_spelled() {
    let shop = Workshop::new("");
    shop.write("notes.txt", "text\n").commit();
    for patterns in [
        "*",
        "**",
        "**/*",
        "tests",
        "/tests/",
        "*.t --may-change *.sh",
        "{tests,other}/**",
    ] {
        assert_eq!(
            verified(&shop, &format!("--may-change {patterns}"), &[]),
            1,
            "{patterns}"
        );
    }
    assert_eq!(
        verified(&shop, "--may-change **", &["--allow=unconfined"]),
        1
    );
    assert_eq!(
        verified(&shop, "--may-change **", &["--allow=may-change"]),
        0
    );
    for patterns in ["tests/a*", "docs/", "tests/add.t"] {
        assert_eq!(
            verified(&shop, &format!("--may-change {patterns}"), &[]),
            0,
            "{patterns}"
        );
    }
}

#[test]
fn a_projects_only_test_file_may_be_named() {
    let repo = TestRepo::new();
    let test = "echo '<testsuite><testcase name=\"a\"/></testsuite>' >$RINGFENCE_OUT/j.xml";
    let config = format!(
        "[commands.test]\nrun = \'\'\'{test}\'\'\'\nreports = {{ junit = 'j.xml' }}\nrunner = 'junit'\n"
    );
    repo.write("ringfence.toml", config)
        .write("tests/test_a.py", "pass\n")
        .commit();
    repo.write("notes.txt", "text\n").commit();
    for (pattern, exit) in [("*.py", 1), ("tests/test_a.py", 0), ("test_a.py", 0)] {
        assert_eq!(
            verified(&repo, &format!("--may-change {pattern}"), &[]),
            exit,
            "{pattern}"
        );
    }
}

#[test]
fn a_command_outside_the_jail_is_refused_even_if_it_is_setup() {
    for name in ["lint", "setup"] {
        let shop = Workshop::new(&format!(
            "[commands.{name}]\nrun = 'true'\nunconfined = true\n"
        ));
        shop.ringfence(["trust", "command", name]).exits(0);
        shop.write("notes.txt", "text\n").commit();
        assert_eq!(verified(&shop, "", &[]), 1);
        assert_eq!(verified(&shop, "", &["--allow=may-change,unconfined"]), 0);
    }
}

#[test]
fn an_old_attestation_is_refused_if_it_shows_that_no_test_passed() {
    for (twice, exit) in [("true\n", 0), ("false\n", 1)] {
        let shop = Workshop::new("");
        shop.write("tests/twice.t", twice).commit();
        shop.write("notes.txt", "text\n").commit();
        let file = shop.outside("proof.json").display().to_string();
        shop.ringfence(["gate", "--base=HEAD~", "--attest", &file]);
        let old = signed_anew(&shop, &file, |statement| {
            let claim = &mut statement["predicate"];
            claim["verdict"] = "pass".into();
            claim["gate"].as_object_mut().unwrap().remove("tests");
        });
        let output = shop.ringfence(["verify", &old]).exits(exit);
        assert_eq!(output.stderr.contains("no test passed"), exit == 1);
    }
}
