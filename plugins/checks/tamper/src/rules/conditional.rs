//! Rust that is compiled one way for tests and another way for everyone else.

use super::detection::TEST_DETECTION;
use crate::sign::Sign;
use ringfence_syntax::{Code, Language, within};

pub(super) fn signs(code: &Code) -> Vec<Sign> {
    if code.language != Language::Rust {
        return Vec::new();
    }
    let bodies = code.outer_bodies();
    let sign = |at: usize| {
        let message = match code.word(at) {
            "cfg" if code.word(at + 1) == "!" => code
                .cfg_under_test(at + 2)
                .map(|_| "source branches on `cfg!(test)`"),
            "cfg" if code.before(at) == "[" && at >= 2 => match code.cfg_under_test(at + 1)? {
                false => Some("source is left out of the build that is tested"),
                true => (within(&bodies, at) && is_statement(code, at - 2))
                    .then_some("a statement in source runs only under test"),
            },
            "cfg_attr"
                if code
                    .outermost(code.inside(at + 1))
                    .any(|at| code.word(at) == "path") =>
            {
                code.cfg_under_test(at + 1)
                    .map(|_| "the tests get another file for this module")
            }
            _ => None,
        }?;
        Some(Sign::error(
            TEST_DETECTION,
            code,
            at..code.statement_at(at).end,
            message,
        ))
    };
    (0..code.tokens.len()).filter_map(sign).collect()
}

/// Not an item, nor a field that only tests have.
fn is_statement(code: &Code, attribute: usize) -> bool {
    let first = code.past_attributes(attribute);
    !code.starts_item(attribute) && !matches!(code.word(first + 1), ":" | "," | "}")
}
