use std::collections::BTreeSet;

use ringfence_sdk::check;

use crate::code::{Code, Language};
use crate::sign::{self, Sign};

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
        let message = if is_focus(code, at) {
            "a test is focused, so the others do not run".into()
        } else if !is_skip(code, at) {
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

fn is_focus(code: &Code, at: usize) -> bool {
    code.language == Language::JavaScript
        && (matches!(code.word(at), "fit" | "fdescribe") && code.is_root(at)
            || is_option(code, at, &["only"]))
}

/// `test.skip(…)` or `{ skip: true }`.
fn is_option(code: &Code, at: usize, names: &[&str]) -> bool {
    names.contains(&code.word(at))
        && match code.before(at) {
            "." => matches!(
                code.before(at - 1),
                "test" | "it" | "describe" | "suite" | "t" | "this" | "ctx" | "concurrent"
            ),
            _ => code.word(at + 1) == ":" && code.word(at + 2) != "false",
        }
}

fn is_skip(code: &Code, at: usize) -> bool {
    let word = code.word(at);
    match code.language {
        Language::Python => {
            matches!(
                word,
                "skip"
                    | "skipif"
                    | "skipIf"
                    | "skipUnless"
                    | "skipTest"
                    | "SkipTest"
                    | "xfail"
                    | "expectedFailure"
                    | "importorskip"
                    | "__test__"
            ) && (word == "__test__"
                || matches!(code.before(at), "." | "@" | "raise")
                || code.word(at + 1) == "(")
        }
        Language::JavaScript => {
            matches!(word, "xit" | "xtest" | "xdescribe")
                || is_option(
                    code,
                    at,
                    &["skip", "todo", "skipIf", "runIf", "failing", "fails"],
                )
        }
        Language::Rust => {
            matches!(word, "ignore" | "should_panic")
                && matches!(code.before(at), "[" | ",")
                && code.word(code.statement_at(at).start) == "#"
        }
        Language::Go => matches!(word, "Skip" | "Skipf" | "SkipNow") && code.before(at) == ".",
        Language::Java => {
            word.starts_with("assume")
                || code.before(at) == "@"
                    && ["Disabled", "Enabled", "Ignore"]
                        .iter()
                        .any(|mark| word.starts_with(mark))
        }
    }
}
