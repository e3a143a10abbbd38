//! `ringfence gate`. Most tests use a shell project, which needs no other program.

mod bad_input;
mod checks;
mod commands;
mod compare;
mod evidence;
mod experiments;
mod flaky;
mod interference;
mod linters;
mod mutants;
mod projects;
mod proof;
mod runners;
mod services;

use crate::support::{Output, TestRepo};

const CONFIG: &str =
    "[commands.test]\nrun = 'sh tests/run.sh'\nreports = { junit = 'junit.xml' }\n";

const RUN: &str = r#"exec >"$RINGFENCE_OUT/junit.xml"
. ./src/math.sh
report() { echo "<testcase classname='$class' name='$1'>$2</testcase>"; }
skip() { report "$1" '<skipped/>'; }
check() {
    name=$1 wanted=$2
    shift 2
    if ! given=$("$@"); then status=1; report "$name" "<error message='$1 broke'/>"
    elif [ "$given" != "$wanted" ]; then status=1; report "$name" "<failure message='$given is not $wanted'/>"
    else report "$name"; fi
}
echo '<testsuite>'
for file in tests/test_*.sh; do
    class=$(basename "$file" .sh)
    [ ! -f "$file" ] || . "./$file"
done
echo '</testsuite>'
exit "${status:-0}"
"#;

const BUGGY: &str = "double() { echo $(($1 + 2)); }\nnegate() { echo $((0 - $1)); }\n";
const FIXED: &str = "double() { echo $(($1 * 2)); }\nnegate() { echo $((0 - $1)); }\n";
const SOURCE: &str = "src/math.sh";
const TESTS: &str = "tests/test_math.sh";
const CHECKS: &str =
    "check doubles_two 4 double 2\ncheck doubles_five 10 double 5\ncheck negates -3 negate 3\n";

/// A committed project whose test `doubles_five` fails.
fn project() -> TestRepo {
    project_with("")
}

/// The same, with more configuration after the table of its test command.
fn project_with(config: &str) -> TestRepo {
    project_in(TestRepo::new(), config)
}

fn project_in(repo: TestRepo, config: &str) -> TestRepo {
    repo.write("ringfence.toml", [CONFIG, config].concat())
        .write("tests/run.sh", RUN)
        .write(SOURCE, BUGGY)
        .write(TESTS, CHECKS)
        .commit();
    repo
}

fn gate(repo: &TestRepo, options: &[&str]) -> Output {
    repo.ringfence([&["gate", "--format", "json"], options].concat())
}

/// Replaces text that the file must hold.
#[track_caller]
fn edit(repo: &TestRepo, path: &str, old: &str, new: &str) {
    let text = String::from_utf8(repo.read(path)).unwrap();
    assert!(text.contains(old), "no {old:?} in {path}");
    repo.write(path, text.replacen(old, new, 1));
}

/// Makes a change that means nothing, so that there is one to judge.
fn touch(repo: &TestRepo) {
    repo.write(
        "notes.txt",
        format!("{}\n", repo.git(["rev-parse", "HEAD"])),
    );
}

fn append(repo: &TestRepo, path: &str, more: &str) {
    repo.write(path, [&repo.read(path), more.as_bytes()].concat());
}

impl Output {
    /// Fails the test unless the gate failed, with an error of this rule.
    #[track_caller]
    #[expect(clippy::wrong_self_convention, reason = "assertions chain")]
    fn is_blocked_by(self, rule: &str) -> Self {
        let report = self.json();
        let mut findings = report["findings"].as_array().unwrap().iter();
        assert!(
            findings.any(|finding| finding["rule"] == rule && finding["severity"] == "error"),
            "no {rule} in\n{self}"
        );
        self.exits(1)
    }

    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(!self.to_string().contains(text), "{text:?} in\n{self}");
        self
    }
}
