//! Makes one result of a test's several entries in one report.
//!
//! pytest's ids are unique. It writes a further entry for an error in teardown, and, under
//! pytest-rerunfailures and flaky, one that looks like a pass for each attempt that failed.

use std::collections::HashMap;

use ringfence_sdk::runner::{Outcome, Test};

pub(crate) fn merged(entries: Vec<Test>) -> Vec<Test> {
    let (mut tests, mut places) = (Vec::<Test>::new(), HashMap::new());
    for mut entry in entries {
        let place = *places.entry(entry.id.clone()).or_insert(tests.len());
        match tests.get_mut(place) {
            None => tests.push(entry),
            Some(earlier) if is_red(earlier) => {}
            Some(earlier) => {
                if entry.outcome == Outcome::Passed {
                    entry.outcome = Outcome::Flaky;
                }
                *earlier = entry;
            }
        }
    }
    tests
}

fn is_red(test: &Test) -> bool {
    matches!(
        test.outcome,
        Outcome::Failed | Outcome::Crashed | Outcome::Unbuilt
    )
}

#[cfg(test)]
mod tests {
    use ringfence_runners::Family;

    use super::*;

    #[test]
    fn attempts_that_failed_are_no_tests_of_their_own() {
        let cases = [
            ("luck", ""),
            ("bad", ""),
            ("luck", ""),
            ("bad", "<failure message='assert 0'/>"),
            ("bad", "<error message='in teardown'/>"),
            ("plain", ""),
        ];
        let cases = cases
            .map(|(name, end)| format!("<testcase classname='m' name='{name}'>{end}</testcase>"));
        let report = format!("<testsuite>{}</testsuite>", cases.concat());
        let tests = crate::Pytest::read(&[report.into()], b"").unwrap();
        let outcomes = Vec::from_iter(tests.iter().map(|test| test.outcome));
        assert_eq!(outcomes, [Outcome::Flaky, Outcome::Failed, Outcome::Passed]);
    }
}
