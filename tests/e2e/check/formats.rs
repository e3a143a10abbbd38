//! What `--format` writes.

use insta::assert_snapshot;

use super::*;

/// A finding on a line, one about a file with an awkward name, and a file that cannot be read.
fn faulty() -> TestRepo {
    let repo = TestRepo::new();
    repo.write("pipe", "").commit();
    fs::remove_file(repo.root().join("pipe")).unwrap();
    repo.run(repo.command("mkfifo").arg("pipe")).exits(0);
    repo.write("a.txt", "one\nzw\u{f6}lf  \n")
        .write("<b>,%\n\u{1b}[2J", "");
    repo
}

fn written(format: &str) -> String {
    run(&faulty(), &["--only=text,files", "--format", format])
        .exits(1)
        .stdout
}

#[test]
fn text_is_one_line_for_each_finding_in_a_pipe() {
    assert_snapshot!(written("text"), @r#"
    <b>,%\n\u{1b}[2J: error files/windows-name: Windows allows no name with '<' in it
    a.txt:2:6: error text/trailing-whitespace: line ends in whitespace
    inconclusive files: pipe is not a regular file
    inconclusive text: pipe is not a regular file
    "#);
}

#[test]
fn text_shows_the_source_on_a_terminal() {
    let repo = TestRepo::new();
    repo.write("a.txt", "one\nzw\u{f6}lf \u{1b}[2J \u{202e}");
    assert_snapshot!(annotated(&repo, &[]), @r"
    exit: 1
    stdout:
    a.txt:2:12: error text/bidi-control: U+202E reorders the text around it
      |
    2 | zwölf \u{1b}[2J \u{202e}
      |                 ^^^^^^^^

    a.txt:2:13: error text/final-newline: last line has no line ending
      |
    2 | zwölf \u{1b}[2J \u{202e}
      |                         ^

    stderr:
    fail: 2 findings in 1 file
    hint: `--fix` repairs 1 of them
    hint: for help, run `ringfence explain text/bidi-control`
    ");
}

#[test]
fn json_has_the_verdict_the_findings_and_the_checks() {
    let mut report: serde_json::Value = serde_json::from_str(&written("json")).unwrap();
    for check in report["checks"].as_array_mut().unwrap() {
        assert!(check["fuel"].take().as_u64().unwrap() > 0);
        assert_eq!(
            check["digest"].take().as_str().unwrap().len(),
            "sha256:".len() + 64
        );
    }
    assert_snapshot!(format!("{report:#}"), @r#"
    {
      "checks": [
        {
          "digest": null,
          "fuel": null,
          "id": "files",
          "reason": "pipe is not a regular file",
          "verdict": "fail"
        },
        {
          "digest": null,
          "fuel": null,
          "id": "text",
          "reason": "pipe is not a regular file",
          "verdict": "fail"
        }
      ],
      "findings": [
        {
          "message": "Windows allows no name with '<' in it",
          "path": "<b>,%\n\u001b[2J",
          "rule": "files/windows-name",
          "severity": "error"
        },
        {
          "column": 6,
          "fixable": true,
          "line": 2,
          "message": "line ends in whitespace",
          "path": "a.txt",
          "rule": "text/trailing-whitespace",
          "severity": "error"
        }
      ],
      "verdict": "fail"
    }
    "#);
}

#[test]
fn junit_has_a_suite_for_each_check() {
    assert_snapshot!(written("junit"), @r#"
    <?xml version="1.0" encoding="UTF-8"?>
    <testsuites name="ringfence">
      <testsuite name="files" tests="2" failures="1" errors="1">
        <testcase classname="files/windows-name" name="&lt;b&gt;,%\n\u{1b}[2J"><failure type="files/windows-name" message="Windows allows no name with &apos;&lt;&apos; in it"/></testcase>
        <testcase classname="files" name="files"><error type="inconclusive" message="pipe is not a regular file"/></testcase>
      </testsuite>
      <testsuite name="text" tests="2" failures="1" errors="1">
        <testcase classname="text/trailing-whitespace" name="a.txt:2:6"><failure type="text/trailing-whitespace" message="line ends in whitespace"/></testcase>
        <testcase classname="text" name="text"><error type="inconclusive" message="pipe is not a regular file"/></testcase>
      </testsuite>
    </testsuites>
    "#);
}

#[test]
fn github_annotations_cannot_be_broken_out_of() {
    assert_snapshot!(written("github"), @r#"
    ::error file=<b>%2C%25%0A\u{1b}[2J,title=files/windows-name::Windows allows no name with '<' in it
    ::error file=a.txt,line=2,col=6,title=text/trailing-whitespace::line ends in whitespace
    ::error title=files is inconclusive::pipe is not a regular file
    ::error title=text is inconclusive::pipe is not a regular file
    "#);
}

#[test]
fn sarif_has_places_as_uris_and_says_what_was_not_checked() {
    let log: serde_json::Value = serde_json::from_str(&written("sarif")).unwrap();
    let run = &log["runs"][0];
    let place = |at: usize| run["results"][at]["locations"][0]["physicalLocation"].clone();
    assert_eq!(
        place(0)["artifactLocation"]["uri"],
        "%3Cb%3E%2C%25%0A%1B%5B2J"
    );
    assert_eq!(
        place(1)["region"],
        serde_json::json!({ "startLine": 2, "startColumn": 6 })
    );
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
}

#[test]
#[cfg(target_os = "linux")]
fn sarif_has_what_github_demands_of_each_result_and_rule() {
    let repo = TestRepo::new();
    repo.write("ringfence.toml", "[commands.lint]\nrun = 'test ! -e a:b'\n")
        .commit();
    repo.write("a:b", "text\n");
    let gate = repo.ringfence(["gate", "--base=main", "--format=sarif", "--sarif=../out"]);
    let log = gate.exits(1).json();
    assert_eq!(repo.read("../out"), format!("{log}\n").as_bytes());
    let run = &log["runs"][0];
    for (rule, uri, about) in [
        ("gate/command-fails", "ringfence.toml", "The change fails"),
        ("files/windows-name", "a%3Ab", "Windows"),
    ] {
        let of_rule = |list: &serde_json::Value, key| {
            let mut all = list.as_array().unwrap().iter();
            all.find(|it| it[key] == rule).unwrap().clone()
        };
        let place = &of_rule(&run["results"], "ruleId")["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], uri);
        assert_eq!(place["region"]["startLine"], 1);
        let described = of_rule(&run["tool"]["driver"]["rules"], "id");
        for key in ["shortDescription", "fullDescription", "help"] {
            assert!(
                described[key]["text"].as_str().unwrap().contains(about),
                "{described}"
            );
        }
    }
}

#[test]
fn every_command_that_fails_prints_one_object() {
    let repo = TestRepo::new();
    repo.write("ringfence.toml", "[no-such-table]\n").commit();
    let commands = [
        "check",
        "check --no-such-option",
        "check --base nowhere",
        "gate --base HEAD",
        "run --request x",
        "plan --request x",
        "status x",
        "log x",
        "accept x",
        "reject x",
        "revert x",
        "resume x",
        "mail x",
        "verify x",
        "replay x",
        "import x",
        "attest x",
        "plugin inspect x",
        "eval x --config y",
        "report",
    ];
    for words in commands {
        for format in [&["--format=json"][..], &["--format", "json"]] {
            let output = repo.ringfence(words.split(' ').chain(format.iter().copied()));
            let object = output.json();
            assert!(
                output.exit > 0 && object["verdict"] != "pass",
                "{words}: {output}"
            );
            assert!(
                object["reason"].as_str().is_some_and(|it| !it.is_empty()),
                "{words}: {output}"
            );
            assert_eq!(object["findings"], serde_json::json!([]), "{words}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_gate_that_cannot_finish_looks_like_a_pass_in_no_format() {
    let repo = TestRepo::new();
    let lint = "[commands.lint]\nrun = 'true'\n";
    repo.write(
        "ringfence.toml",
        format!("{lint}[commands.setup]\nrun = 'exit 7'\n"),
    )
    .commit();
    repo.write("a.txt", "text\n").write("../out", "stale");
    let gate = |more: &[&str]| repo.ringfence([&["gate", "--base=main"], more].concat());
    let object = gate(&["--format=json", "--sarif", "../out"])
        .exits(3)
        .json();
    assert_eq!(object["verdict"], "inconclusive");
    assert!(
        object["reason"].as_str().unwrap().contains("setup"),
        "{object}"
    );
    let log = gate(&["--format=sarif"]).exits(3).json();
    assert_eq!(
        log["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
    assert_eq!(repo.read("../out"), format!("{log}\n").as_bytes());
    gate(&["--format=junit"]).says("errors=\"1\"");
    gate(&["--format=github"]).says("::error ");

    repo.write("ringfence.toml", lint).commit();
    repo.write("b.txt", "text\n").commit();
    let unsaved = repo.ringfence([
        "gate",
        "--base=HEAD~",
        "--attest=no/folder",
        "--format=json",
    ]);
    assert_eq!(unsaved.exits(2).json()["verdict"], "inconclusive");
}

#[test]
#[ignore = "needs check-jsonschema and the SARIF schema"]
fn sarif_is_valid_under_its_schema() {
    let repo = TestRepo::new();
    let schema = std::env::var("RINGFENCE_TEST_SARIF_SCHEMA").unwrap();
    let validate = |log: String| {
        repo.write("log.json", log);
        repo.run(repo.command("check-jsonschema").args([
            "--regex-variant=python",
            "--schemafile",
            &schema,
            "log.json",
        ]))
    };
    validate(run(&repo, &["--format=sarif"]).exits(0).stdout).exits(0);
    validate(written("sarif")).exits(0);
    validate(
        run(&repo, &["--format=sarif", "--only=none"])
            .exits(2)
            .stdout,
    )
    .exits(0);
    validate(written("sarif").replace("\"error\"", "\"grave\"")).exits(1);
}
