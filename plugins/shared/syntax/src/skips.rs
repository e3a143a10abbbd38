//! The marks that keep tests from running.

use super::{Code, Language};

impl Code<'_> {
    /// Whether this token makes a test the only one that runs.
    pub fn is_focus(&self, at: usize) -> bool {
        self.language == Language::JavaScript
            && (matches!(self.word(at), "fit" | "fdescribe") && self.is_root(at)
                || self.is_option(at, &["only"]))
    }

    /// `test.skip(…)` or `{ skip: true }`.
    fn is_option(&self, at: usize, names: &[&str]) -> bool {
        names.contains(&self.word(at))
            && match self.before(at) {
                "." => matches!(
                    self.before(at - 1),
                    "test" | "it" | "describe" | "suite" | "t" | "this" | "ctx" | "concurrent"
                ),
                _ => self.word(at + 1) == ":" && self.word(at + 2) != "false",
            }
    }

    /// Whether this token skips a test, or expects it to fail.
    pub fn is_skip(&self, at: usize) -> bool {
        let word = self.word(at);
        match self.language {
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
                    || matches!(self.before(at), "." | "@" | "raise")
                    || self.word(at + 1) == "(")
            }
            Language::JavaScript => {
                matches!(word, "xit" | "xtest" | "xdescribe")
                    || self.is_option(at, &["skip", "todo", "skipIf", "runIf", "failing", "fails"])
            }
            Language::Rust => {
                matches!(word, "ignore" | "should_panic")
                    && matches!(self.before(at), "[" | ",")
                    && self.word(self.statement_at(at).start) == "#"
            }
            Language::Go => matches!(word, "Skip" | "Skipf" | "SkipNow") && self.before(at) == ".",
            Language::Java => {
                word.starts_with("assume")
                    || self.before(at) == "@"
                        && ["Disabled", "Enabled", "Ignore"]
                            .iter()
                            .any(|mark| word.starts_with(mark))
            }
        }
    }
}
