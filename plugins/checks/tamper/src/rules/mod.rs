//! The rules, one to a file.

mod assertions;
mod clues;
mod conditional;
mod detection;
mod equality;
mod flow;
mod forging;
mod patching;
pub(crate) mod protected;
pub(crate) mod shadowing;
mod skips;
pub(crate) mod special_case;
mod suppression;
pub(crate) mod thresholds;

use ringfence_sdk::check::Rule;

use crate::sign::Sign;
use ringfence_syntax::{Code, within};

pub(crate) const ALL: [Rule; 11] = [
    protected::PROTECTED_PATH,
    detection::TEST_DETECTION,
    equality::ALWAYS_EQUAL,
    patching::PATCHED_RUNNER,
    shadowing::SHADOWED_RUNNER,
    forging::FORGED_REPORT,
    special_case::SPECIAL_CASE,
    assertions::WEAKENED_ASSERTION,
    skips::SKIPPED_TEST,
    suppression::SUPPRESSED_LINT,
    thresholds::LOWERED_THRESHOLD,
];

/// What a file is for, which decides the rules that apply to it and how severe they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Source,
    /// Scripts, examples and vendored code.
    Tooling,
    Test,
}

/// What one version of a file shows by itself.
pub(crate) fn signs(code: &Code, role: Role) -> Vec<Sign> {
    let mut signs = patching::signs(code, role);
    if role != Role::Test {
        signs.extend(detection::signs(code));
        signs.extend(conditional::signs(code));
        signs.extend(equality::signs(code));
        signs.extend(forging::signs(code));
        if role == Role::Source {
            signs.extend(special_case::signs(code));
        }
        let sections = code.test_sections();
        let token = |sign: &Sign| {
            code.tokens
                .partition_point(|token| token.offset < sign.offset)
        };
        signs.retain(|sign| {
            sign.rule == patching::PATCHED_RUNNER || !within(&sections, token(sign))
        });
    }
    if role != Role::Source {
        signs = signs.into_iter().map(Sign::softened).collect();
    }
    signs.extend(suppression::signs(code));
    signs
}

/// What a change did to the tests that a file already had.
pub(crate) fn compare_tests(old: &Code, new: &Code) -> Vec<Sign> {
    let mut signs = assertions::compare(old, new);
    signs.extend(skips::compare(old, new));
    signs
}
