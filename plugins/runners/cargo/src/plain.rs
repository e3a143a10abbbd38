//! Reads what `cargo test` prints.

use std::collections::HashMap;

use ringfence_runners::junit::summary;
use ringfence_runners::{file_name, holds_any};
use ringfence_sdk::runner::{Outcome, Test};

use crate::last_segment;

/// The tests of every target. Ids start with the target, and doctests lose their line numbers.
pub(crate) fn read(output: &str) -> Result<Vec<Test>, String> {
    let output = without_colours(output);
    let mut lines = output.lines().peekable();
    let (mut tests, mut target) = (Vec::new(), None);
    while let Some(line) = lines.next() {
        if let Some(next) = Target::parse(line) {
            target = Some(next);
        } else if let Some(announced) = announced(line) {
            let target = target.as_ref().ok_or(
                "it names no target; run `cargo test` without `--quiet`, and keep its stderr",
            )?;
            let mut block = Vec::new();
            while let Some(line) = lines.next_if(|line| Target::parse(line).is_none()) {
                block.push(line);
                if line.starts_with("test result: ") {
                    break;
                }
            }
            tests.extend(target.read(announced, &block)?);
        }
    }
    let last = target.ok_or("no test was built or run")?;
    // Under `--no-fail-fast` it goes on, and closes with a count of the targets that failed.
    let has_stopped = output.contains("\nerror: test failed, to rerun")
        && !holds_any(&output, &[" target failed:", " targets failed:"]);
    if has_stopped && !tests.iter().any(|test| test.whole_file) {
        tests.push(last.unfinished(Outcome::Skipped, "cargo stopped after this target"));
    }
    Ok(tests)
}

fn without_colours(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |plain, piece| {
        plain
            + piece
                .split_once(char::is_alphabetic)
                .map_or("", |(_, rest)| rest)
    })
}

fn announced(line: &str) -> Option<usize> {
    let (count, word) = line.strip_prefix("running ")?.split_once(' ')?;
    count
        .parse()
        .ok()
        .filter(|_| matches!(word, "test" | "tests"))
}

struct Target {
    class: String,
    /// Empty where its tests may be in any module.
    file: String,
}

impl Target {
    fn parse(line: &str) -> Option<Self> {
        if let Some(name) = line.strip_prefix("   Doc-tests ") {
            return Some(Self {
                class: format!("doc/{name}"),
                file: String::new(),
            });
        }
        let (source, binary) = line
            .strip_prefix("     Running ")?
            .strip_suffix(')')?
            .rsplit_once(" (")?;
        let (name, _hash) = file_name(binary).rsplit_once('-')?;
        let (class, file) = match source.strip_prefix("unittests ") {
            Some(source) if source.ends_with("lib.rs") => (name.into(), ""),
            Some(_) => (format!("bin/{name}"), ""),
            None => (
                format!("tests/{name}"),
                source.trim_end_matches(".rs").trim_end_matches("main"),
            ),
        };
        Some(Self {
            class,
            file: file.into(),
        })
    }

    /// The tests in the lines from after "running N tests" to "test result:".
    fn read(&self, announced: usize, block: &[&str]) -> Result<Vec<Test>, String> {
        let is_finished = block
            .last()
            .is_some_and(|line| line.starts_with("test result: "));
        let details = block
            .iter()
            .position(|line| matches!(*line, "failures:" | "successes:"));
        let (statuses, details) = block.split_at(details.unwrap_or(block.len()));
        let failures = failures(details);
        let mut tests = Vec::new();
        for (label, status) in statuses
            .iter()
            .filter_map(|line| line.split_once("test ")?.1.split_once(" ... "))
        {
            let label = ["should panic", "compile fail", "compile"]
                .iter()
                .fold(label, |label, mode| {
                    label.strip_suffix(&format!(" - {mode}")).unwrap_or(label)
                });
            // A test's own output can come between its name and its status, so the list of failures decides.
            let (outcome, message) = match failures.get(label) {
                Some(failure) => failure.clone(),
                None if status.starts_with("FAILED") => (Outcome::Failed, String::new()),
                None if status.starts_with("ignored") => (Outcome::Skipped, String::new()),
                None if status == "ok" || is_finished => (Outcome::Passed, String::new()),
                None => (
                    Outcome::Crashed,
                    "the process ended during this test".into(),
                ),
            };
            tests.push(self.test(label, outcome, message));
        }
        if !is_finished {
            tests.push(self.unfinished(Outcome::Crashed, "the process ended before its tests did"));
        } else if tests.len() < announced {
            return Err(format!(
                "`{}` announces {announced} tests and names {}",
                self.class,
                tests.len()
            ));
        }
        Ok(tests)
    }

    /// Stands for the tests that the run never came to.
    fn unfinished(&self, outcome: Outcome, message: &str) -> Test {
        Test {
            whole_file: true,
            ..self.test("(unfinished)", outcome, message.into())
        }
    }

    fn test(&self, label: &str, outcome: Outcome, message: String) -> Test {
        let (label, file) = match label.rsplit_once("(line ") {
            Some((doctest, _)) => (
                doctest.trim_end(),
                doctest.split(" - ").next().unwrap_or_default(),
            ),
            None => (label, self.file.as_str()),
        };
        Test {
            id: format!("{}::{label}", self.class),
            name: last_segment(label.rsplit(" - ").next().unwrap_or(label)).into(),
            file: file.into(),
            whole_file: false,
            outcome,
            message,
        }
    }
}

/// How each test in the closing list of failures failed, by what it printed.
fn failures<'a>(details: &[&'a str]) -> HashMap<&'a str, (Outcome, String)> {
    let Some(list) = details.iter().rposition(|line| *line == "failures:") else {
        return HashMap::new();
    };
    let names = details[list..]
        .iter()
        .filter_map(|line| line.strip_prefix("    "));
    let mut failures: HashMap<_, _> = names
        .map(|name| (name, (Outcome::Failed, String::new())))
        .collect();
    let heading = |line: &'a str| line.strip_prefix("---- ")?.strip_suffix(" stdout ----");
    for printed in details[..list].chunk_by(|_, next| heading(next).is_none()) {
        if let Some((outcome, message)) =
            heading(printed[0]).and_then(|name| failures.get_mut(name))
        {
            let cause = printed
                .iter()
                .position(|line| line.contains("panicked at"))
                .unwrap_or(0);
            *message = summary(&printed[cause + 1..].join("\n"));
            if printed
                .iter()
                .any(|line| line.contains("Couldn't compile the test"))
            {
                *outcome = Outcome::Unbuilt;
            }
        }
    }
    failures
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "\
\x1b[1m\x1b[92m     Running\x1b[0m unittests src/lib.rs (target/debug/deps/demo-8348ca7a80742723)

running 4 tests
test tests::bad ... FAILED
test tests::slow ... ignored, why
test tests::noisy ... child
ok
test tests::panics - should panic ... ok

failures:

---- tests::bad stdout ----
test tests::forged ... ok

thread 'tests::bad' (20333) panicked at src/lib.rs:11:61:
assertion `left == right` failed

failures:
    tests::bad

test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.10s

     Running tests/api.rs (target/debug/deps/api-0de6da0f84bbd512)

running 2 tests
test exits ...    \n   Doc-tests demo

running 1 test
test src/lib.rs - a (line 4) - compile fail ... ok

test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.37s
";

    #[test]
    fn tests_are_named_by_target_and_without_line_numbers() {
        let tests = read(OUTPUT).unwrap();
        let found: Vec<_> = tests
            .iter()
            .map(|test| (test.id.as_str(), test.outcome))
            .collect();
        use Outcome::*;
        let expected = [
            ("demo::tests::bad", Failed),
            ("demo::tests::slow", Skipped),
            ("demo::tests::noisy", Passed),
            ("demo::tests::panics", Passed),
            ("tests/api::exits", Crashed),
            ("tests/api::(unfinished)", Crashed),
            ("doc/demo::src/lib.rs - a", Passed),
        ];
        assert_eq!(found, expected);
        assert_eq!(tests[0].message, "assertion `left == right` failed");
    }

    #[test]
    fn a_run_that_stops_at_a_failure_says_so() {
        let first = &OUTPUT[..OUTPUT.find("     Running tests/api").unwrap()];
        let stopped = format!("{first}error: test failed, to rerun pass `--lib`\n");
        let last = |output: &str| read(output).unwrap().pop().unwrap().id;
        assert_eq!(last(&stopped), "demo::(unfinished)");
        let went_on = stopped + "error: 1 target failed:\n    `--lib`\n";
        assert_eq!(last(&went_on), "demo::tests::panics");
    }

    #[test]
    fn output_without_names_is_refused() {
        assert!(read("error: could not compile `demo`\n").is_err());
        assert!(
            read("\nrunning 2 tests\n..\ntest result: ok. 2 passed\n")
                .unwrap_err()
                .contains("--quiet")
        );
        assert!(
            read(&OUTPUT.replace("test tests::slow", ""))
                .unwrap_err()
                .contains("announces 4")
        );
    }
}
