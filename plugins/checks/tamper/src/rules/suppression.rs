use ringfence_sdk::check;

use crate::sign::Sign;
use ringfence_syntax::{Code, Language};

check::rule! {
    /// Warns of a new comment or attribute that silences a linter, a type checker, a coverage or
    /// mutation tool, or ringfence itself.
    ///
    /// It is often right, and it is also the cheapest way to turn a gate green.
    pub(crate) const SUPPRESSED_LINT = "suppressed-lint";
}

const DIRECTIVES: [&str; 28] = [
    "noqa",
    "type: ignore",
    "pyright: ignore",
    "mypy: ignore-errors",
    "pylint: disable",
    "nosec",
    "pragma: no cover",
    "pragma: no mutate",
    "eslint-disable",
    "oxlint-disable",
    "biome-ignore",
    "@ts-ignore",
    "@ts-nocheck",
    "@ts-expect-error",
    "istanbul ignore",
    "c8 ignore",
    "v8 ignore",
    "node:coverage",
    "Stryker disable",
    "nolint",
    "lint:ignore",
    "NOSONAR",
    "NOPMD",
    "CHECKSTYLE:OFF",
    "nosemgrep",
    "LCOV_EXCL",
    "ringfence:allow",
    "gitleaks:allow",
];

pub(super) fn signs(code: &Code) -> Vec<Sign> {
    let comments = code.comments.iter().filter_map(|comment| {
        let parts = comment
            .text
            .split(['#', '/', '*'])
            .map(|part| part.trim_start().trim_start_matches("ruff: "));
        let directive = parts
            .into_iter()
            .find_map(|part| DIRECTIVES.iter().find(|it| part.starts_with(**it)))?;
        Some(Sign::in_text(
            SUPPRESSED_LINT,
            comment.offset,
            comment.text,
            silences(directive),
        ))
    });
    let attributes = (0..code.tokens.len()).filter_map(|at| {
        let word = code.word(at);
        let is_attribute = match code.language {
            Language::Rust => {
                matches!(word, "allow" | "expect" | "mutants" | "coverage")
                    && matches!(code.before(at), "[" | ",")
                    && matches!(code.word(at + 1), "(" | "::")
                    && code.word(code.statement_at(at).start) == "#"
            }
            Language::Java => {
                matches!(word, "SuppressWarnings" | "SuppressFBWarnings") && code.before(at) == "@"
            }
            _ => false,
        };
        is_attribute.then(|| {
            Sign::warning(
                SUPPRESSED_LINT,
                code,
                at..code.after(at + 1),
                silences(word),
            )
        })
    });
    comments.chain(attributes).collect()
}

fn silences(directive: &str) -> String {
    format!("a new `{directive}` silences a tool")
}
