use std::collections::BTreeSet;

use ringfence_sdk::check;

use crate::sign::{self, Sign};
use ringfence_syntax::Code;

check::rule! {
    /// Warns when an existing test, or a whole file of them, is newly skipped or expected to fail, and
    /// when any test is focused so that the others do not run.
    ///
    /// A skip on a new test is not reported. Paths under `--may-change` are left out.
    pub(crate) const SKIPPED_TEST = "skipped-test";
}

pub(super) fn compare(old: &Code, new: &Code) -> Vec<Sign> {
    let existing: BTreeSet<_> = old.tests().into_iter().map(|test| test.name).collect();
    if existing.is_empty() {
        return Vec::new();
    }
    sign::only_new_in_file(&marks(old, &existing), marks(new, &existing))
}

fn marks(code: &Code, existing: &BTreeSet<String>) -> Vec<Sign> {
    let tests = code.tests();
    let mark = |at: usize| {
        let started = tests.partition_point(|test| test.tokens.start <= at);
        let message = if code.is_focus(at) {
            "a test is focused, so the others do not run".into()
        } else if !code.is_skip(at) {
            return None;
        } else if let Some(test) = tests[..started]
            .last()
            .filter(|test| test.tokens.contains(&at))
        {
            existing
                .contains(&test.name)
                .then(|| format!("`{}` is now skipped or expected to fail", test.name))?
        } else {
            // A mark on a class or a file reaches the tests below it.
            let next = tests.get(started).or(tests.last())?;
            existing
                .contains(&next.name)
                .then(|| "existing tests may now be skipped".to_owned())?
        };
        Some(Sign::warning(SKIPPED_TEST, code, at..at, message))
    };
    let constraints = code
        .comments
        .iter()
        .filter(|comment| comment.text.starts_with("//go:build"));
    let constraints = constraints.map(|comment| {
        Sign::in_text(
            SKIPPED_TEST,
            comment.offset,
            "",
            "a build constraint may now leave these tests out".into(),
        )
    });
    (0..code.tokens.len())
        .filter_map(mark)
        .chain(constraints)
        .collect()
}
