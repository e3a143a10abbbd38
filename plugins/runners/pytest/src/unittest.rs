//! Reads what unittest prints when it is verbose. Django's test command prints the same.

use std::collections::BTreeMap;

use ringfence_runners::junit::Case;
use ringfence_runners::{holds_any, names_any};
use ringfence_sdk::runner::Outcome;

const RULE: &str = "======================================================================";
/// What unittest calls a module that did not load, and one that is skipped whole.
const LOADER: &str = "unittest.loader.";

pub(crate) fn is_run_by(command: &str) -> bool {
    let is_django = names_any(command, &["manage.py", "django-admin", "django"])
        && names_any(command, &["test"]);
    (is_django || names_any(command, &["unittest"])) && !names_any(command, &["pytest"])
}

pub(crate) fn lists_its_tests(command: &str) -> bool {
    let command = command.replace('=', " ");
    let options = match names_any(&command, &["unittest"]) {
        true => &[" -v", " --verbose"][..],
        false => &[
            " -v 2",
            " -v2",
            " -v 3",
            " -v3",
            " --verbosity 2",
            " --verbosity 3",
        ],
    };
    is_run_by(&command) && holds_any(&command, options)
}

/// Tests print between a test's name and its result, so failures are taken from the list at the end,
/// and the whole has to agree with unittest's own count.
pub(crate) fn read(output: &str) -> Result<Vec<Case>, String> {
    let (mut all, mut run, mut has_ended) = (Vec::new(), Run::default(), false);
    let mut previous = "";
    for line in output.lines() {
        let count = line
            .strip_prefix("Ran ")
            .and_then(|it| it.split_once(" test")?.0.parse().ok());
        match count.filter(|_| previous.ends_with("-----")) {
            Some(count) => {
                all.extend(std::mem::take(&mut run).finish(count)?);
                has_ended = true;
            }
            None if previous.ends_with(RULE) && run.open_failure(line) => {}
            None => run.take(line),
        }
        previous = line;
    }
    match has_ended && run.cases.is_empty() {
        true => Ok(all),
        false => {
            Err("it has no line that counts the tests, so they did not run to their end".into())
        }
    }
}

#[derive(Default)]
struct Run {
    cases: Vec<Case>,
    /// Each test's last place in `cases`.
    places: BTreeMap<(String, String), usize>,
    /// The case whose traceback is being read.
    failure: Option<usize>,
    last_started: usize,
}

impl Run {
    fn take(&mut self, line: &str) {
        if let Some(at) = self.failure {
            if !line.starts_with("-----") && !line.starts_with("=====") {
                self.cases[at].detail.extend([line, "\n"]);
            }
            return;
        }
        if let Some((class, name)) = described(line) {
            // A subtest repeats its test's name, and its being skipped says nothing of the whole.
            if line.starts_with("  ") && self.places.contains_key(&(class.into(), name.into())) {
                return;
            }
            // The name is printed again for each further result, as when cleaning up fails too.
            if self.places.get(&(class.into(), name.into())) != Some(&self.last_started) {
                self.last_started = self.add(class, name);
            }
        }
        let status = line.rsplit_once("... ").map_or(line, |(_, status)| status);
        if let Some(case) = self.cases.get_mut(self.last_started)
            && (status.starts_with("skipped '")
                || status.starts_with("skipped \"")
                || status == "expected failure")
        {
            case.outcome = Outcome::Skipped;
        } else if let Some(case) = self
            .cases
            .get_mut(self.last_started)
            .filter(|_| status == "unexpected success")
        {
            case.outcome = Outcome::Failed;
        }
    }

    fn add(&mut self, class: &str, name: &str) -> usize {
        self.places
            .insert((class.into(), name.into()), self.cases.len());
        self.cases.push(Case::new(class, name, Outcome::Passed));
        self.cases.len() - 1
    }

    fn open_failure(&mut self, line: &str) -> bool {
        let failure = line
            .split_once(": ")
            .filter(|(word, _)| ["FAIL", "ERROR", "UNEXPECTED SUCCESS"].contains(word));
        let Some((word, (class, name))) =
            failure.and_then(|(word, rest)| Some((word, described(rest)?)))
        else {
            return false;
        };
        let known = self.places.get(&(class.into(), name.into())).copied();
        let at = known.unwrap_or_else(|| self.add(class, name));
        self.cases[at].outcome = if word == "ERROR" {
            Outcome::Crashed
        } else {
            Outcome::Failed
        };
        self.failure = Some(at);
        true
    }

    fn finish(mut self, count: usize) -> Result<Vec<Case>, String> {
        let tests = || self.cases.iter().filter(|it| !is_a_fixture(&it.name));
        // Some versions leave skipped tests out of the count, and Django those whose database it could not prepare.
        let may_be_uncounted = |it: &&Case| {
            it.outcome == Outcome::Skipped
                || it.outcome == Outcome::Crashed && it.detail.contains(", in _pre_setup")
        };
        let (listed, uncounted) = (tests().count(), tests().filter(may_be_uncounted).count());
        if !(listed - uncounted..=listed).contains(&count) {
            return Err(format!(
                "it counts {count} tests and names {listed}; have it write a `junit` report instead"
            ));
        }
        for case in &mut self.cases {
            case.detail = format!("{}\n{}", exception(&case.detail), case.detail);
        }
        Ok(self.cases)
    }
}

pub(crate) fn is_a_fixture(name: &str) -> bool {
    [
        "setUpClass",
        "tearDownClass",
        "setUpModule",
        "tearDownModule",
    ]
    .contains(&name)
}

/// The class and the name in `NAME (MODULE.CLASS.NAME)`, or before Python 3.11 `NAME (MODULE.CLASS)`.
/// A test's own output may stand before it.
fn described(line: &str) -> Option<(&str, &str)> {
    line.match_indices(" (").find_map(|(at, _)| {
        let (path, after) = line[at + 2..].split_once(')')?;
        let is_dotted = path
            .chars()
            .all(|it| it.is_alphanumeric() || "._-".contains(it));
        let word = line[..at].rsplit(' ').next()?;
        let is_a_heading =
            after.is_empty() || [" ...", " (", " ["].iter().any(|it| after.starts_with(it));
        match path.rsplit_once('.') {
            _ if !is_dotted || !is_a_heading => None,
            _ if path.starts_with(LOADER) => Some(("", word)),
            _ if is_a_fixture(word) => Some((path, word)),
            Some((class, name)) if word.ends_with(name) && !name.is_empty() => Some((class, name)),
            _ => word.starts_with("test").then_some((path, word)),
        }
    })
}

/// The line that follows the last frame of a traceback.
fn exception(traceback: &str) -> &str {
    let last = traceback
        .rsplit_once("  File \"")
        .map_or(traceback, |(_, rest)| rest);
    let mut lines = last.lines().skip(1);
    lines
        .find(|it| !it.is_empty() && !it.starts_with(' '))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "\
  Applying auth.0001_initial... OK
test_a (shop.tests.Cart.test_a) ... ok
test_b (shop.tests.Cart.test_b)
It adds up. ... a warning (of.some.kind) came
FAIL
no line endtest_c (shop.tests.Cart.test_c) ... skipped 'later'
test_d (shop.tests.Old) ...
  test_d (shop.tests.Old) (n=1) ... ERROR
test_d (shop.tests.Old) ... ERROR
shop.test_new (unittest.loader._FailedTest.shop.test_new) ... ERROR

======================================================================
ERROR: test_d (shop.tests.Old) (n=1)
----------------------------------------------------------------------
Traceback (most recent call last):
  File \"shop/cart.py\", line 3, in total
    return 1 / 0
ZeroDivisionError: division by zero

======================================================================
ERROR: shop.test_new (unittest.loader._FailedTest.shop.test_new)
======================================================================
FAIL: test_b (shop.tests.Cart.test_b)
It adds up.
----------------------------------------------------------------------
Traceback (most recent call last):
  File \"shop/tests.py\", line 9, in test_b
AssertionError: 1 != 2

----------------------------------------------------------------------
Ran 5 tests in 0.001s

FAILED (failures=1, errors=2, skipped=1)
";

    #[test]
    fn each_test_is_found_among_what_the_tests_print() {
        let cases = read(OUTPUT).unwrap();
        let found = Vec::from_iter(
            cases
                .iter()
                .map(|it| (&*it.classname, &*it.name, it.outcome)),
        );
        let expected = [
            ("shop.tests.Cart", "test_a", Outcome::Passed),
            ("shop.tests.Cart", "test_b", Outcome::Failed),
            ("shop.tests.Cart", "test_c", Outcome::Skipped),
            ("shop.tests.Old", "test_d", Outcome::Crashed),
            ("", "shop.test_new", Outcome::Crashed),
        ];
        assert_eq!(found, expected);
        assert_eq!(cases[1].test().message, "AssertionError: 1 != 2");
    }

    #[test]
    fn a_class_that_cannot_be_set_up_is_no_new_test() {
        use ringfence_runners::Family;
        let is_outside = |name| {
            crate::Pytest::interpret(&Case::new("shop.tests.Cart", name, Outcome::Crashed))
                .whole_file
        };
        assert!(is_outside("setUpClass") && !is_outside("test_a"));
    }

    #[test]
    fn a_run_that_is_cut_off_or_miscounted_is_not_read() {
        assert!(read(OUTPUT.split("Ran 5").next().unwrap()).is_err());
        assert!(read(&OUTPUT.replace("Ran 5", "Ran 6")).is_err());
    }

    #[test]
    fn django_does_not_count_a_test_whose_database_it_could_not_prepare() {
        let miscounted = OUTPUT.replace("Ran 5", "Ran 3");
        assert!(read(&miscounted).is_err());
        assert_eq!(
            read(&miscounted.replace("in total", "in _pre_setup"))
                .unwrap()
                .len(),
            5
        );
    }

    #[test]
    fn only_a_verbose_command_lists_its_tests() {
        for command in [
            "python -m unittest discover -v",
            "./manage.py test --verbosity=2",
        ] {
            assert!(lists_its_tests(command), "{command}");
        }
        for command in [
            "python -m unittest",
            "./manage.py test -v 1",
            "./manage.py check -v 2",
        ] {
            assert!(!lists_its_tests(command), "{command}");
        }
    }
}
