use std::collections::BTreeSet;

use ringfence_sdk::check;
use ringfence_syntax::{Code, Language, Test};

use crate::Gap;

check::rule! {
    /// Warns of a new test that is always skipped, or is expected to fail.
    ///
    /// It often describes a part of the work that is missing. A skip under a condition, such as the
    /// platform, is not reported.
    pub(crate) const SKIPPED_NEW_TEST = "skipped-new-test";
}

const ALWAYS: &str = "skip skipTest xfail expectedFailure xit xtest xdescribe todo failing fails ignore Skip Skipf SkipNow Disabled Ignore";

/// `other` is the file's other version. `tamper` looks after the tests that both have.
pub(crate) fn find(code: &Code, other: &Code) -> Vec<Gap> {
    let known = BTreeSet::from_iter(other.tests().into_iter().map(|it| it.name));
    let new = code
        .tests()
        .into_iter()
        .filter(|it| !known.contains(&it.name));
    let gap = |test: Test| {
        let is_always = |&at: &usize| {
            let is_top = !code.has_any(test.tokens.start..at, &["if", "except", "catch"]);
            let has_a_reason_only =
                code.word(at + 1) != "(" || !code.is_root(at + 2) || code.word(at + 3) == "=";
            let is_given =
                code.word(at + 1) != ":" || !code.is_root(at + 2) || code.word(at + 2) == "true";
            let is_rusts_condition = code.language == Language::Rust && code.before(at) == ",";
            code.is_skip(at)
                && ALWAYS.split(' ').any(|it| it == code.word(at))
                && is_top
                && has_a_reason_only
                && is_given
                && !is_rusts_condition
        };
        let at = test.tokens.clone().find(is_always)?;
        Some(Gap {
            rule: SKIPPED_NEW_TEST,
            offset: code.tokens[at].offset,
            message: format!(
                "the new test `{}` is skipped or expected to fail, so it proves nothing",
                test.name
            ),
            function: None,
            keys: vec![test.name],
        })
    };
    let mut gaps = Vec::from_iter(new.filter_map(gap));
    // A group is skipped by the same mark as its test.
    gaps.reverse();
    gaps.dedup_by_key(|it| it.offset);
    gaps
}
