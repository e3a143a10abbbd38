use std::collections::{BTreeMap, BTreeSet};

use ringfence_sdk::check;

use crate::sign::Sign;
use ringfence_syntax::{Code, Language, Test, Tokens};

check::rule! {
    /// Warns when an existing test loses an assertion, trades an exact one for a loose one, or gains
    /// a way around one: a handler that swallows its failure, an early return, a condition.
    ///
    /// The gate also runs the base's version of the test, so this only tells a reviewer where to look.
    /// Paths under `--may-change` are left out.
    pub(crate) const WEAKENED_ASSERTION = "weakened-assertion";
}

/// Words that make an assertion pass for more than one value.
const LOOSE: [&str; 14] = [
    "or", "||", "approx", "anything", "any", "ANY", "Almost", "Close", "InDelta", "Not", "not",
    "!=", "!==", "ne",
];
const EXACT: [&str; 9] = [
    "==",
    "===",
    "Equal",
    "equal",
    "assert_eq",
    "toBe",
    "Same",
    "Snapshot",
    "is",
];
/// Tokens of one assertion that are looked at.
const MAX_TOKENS: usize = 400;

/// What a test holds its code to.
#[derive(Default)]
struct Strictness {
    /// Where the test starts.
    start: usize,
    assertions: BTreeSet<String>,
    count: usize,
    exact: usize,
    /// Assertions whose failure is caught.
    swallowed: usize,
    /// Assertions that may not be reached.
    avoidable: usize,
}

pub(super) fn compare(old: &Code, new: &Code) -> Vec<Sign> {
    let (before, after) = (by_test(old), by_test(new));
    let kept: BTreeSet<_> = after
        .values()
        .flat_map(|strictness| &strictness.assertions)
        .collect();
    let sign = |(name, now): (&String, &Strictness)| {
        let then = before.get(name)?;
        // An assertion that moved to another test is not lost.
        let is_lost = then
            .assertions
            .iter()
            .any(|assertion| !kept.contains(assertion));
        let what = if now.swallowed > then.swallowed {
            "now catches the failure of an assertion"
        } else if now.count - now.avoidable < then.count - then.avoidable
            && now.avoidable > then.avoidable
        {
            "can now end without reaching an assertion"
        } else if is_lost && now.count < then.count {
            "has fewer assertions than before"
        } else if is_lost && now.exact < then.exact {
            "has a looser assertion in place of an exact one"
        } else {
            return None;
        };
        Some(Sign::warning(
            WEAKENED_ASSERTION,
            new,
            now.start..now.start,
            format!("`{name}` {what}"),
        ))
    };
    after.iter().filter_map(sign).collect()
}

fn by_test(code: &Code) -> BTreeMap<String, Strictness> {
    let tests = code.tests();
    let mut found = BTreeMap::<String, Strictness>::new();
    for (index, test) in tests.iter().enumerate() {
        let is_suite = tests
            .get(index + 1)
            .is_some_and(|next| test.tokens.contains(&next.tokens.start));
        if !is_suite {
            measure(code, test, found.entry(test.name.clone()).or_default());
        }
    }
    found
}

fn measure(code: &Code, test: &Test, strictness: &mut Strictness) {
    strictness.start = test.tokens.start;
    // The tokens up to which failures are caught, and up to which assertions may be passed by.
    let (mut caught, mut optional) = (0, 0);
    for at in test.tokens.clone() {
        match code.word(at) {
            "try" if swallows(code, at) => caught = caught.max(code.block_after(at).end),
            "suppress" | "catch_unwind" => caught = caught.max(code.block_after(at).end),
            "recover" => caught = test.tokens.end,
            "if" if code.language != Language::Go && code.statement_at(at).start == at => {
                optional = optional
                    .max(code.block_after(at).end)
                    .max(code.statement_at(at).end);
            }
            "return"
                if code.expression_at(at + 1).is_empty() || code.statement_at(at).end == at + 1 =>
            {
                optional = test.tokens.end
            }
            _ => {}
        }
        if let Some(assertion) = assertion_at(code, at) {
            strictness.count += 1;
            strictness.exact += usize::from(is_exact(code, assertion.clone()));
            strictness.swallowed += usize::from(at < caught);
            strictness.avoidable += usize::from(at < optional);
            strictness.assertions.insert(code.fingerprint(assertion));
        }
    }
}

/// Whether the `try` here has a handler that does not fail.
fn swallows(code: &Code, at: usize) -> bool {
    let next = code.statement_at(code.block_after(at).end).start;
    let handler = code.block_after(next);
    matches!(code.word(next), "except" | "catch")
        && !handler.take(MAX_TOKENS).any(|at| {
            matches!(code.word(at), "raise" | "throw") || assertion_at(code, at).is_some()
        })
}

fn assertion_at(code: &Code, at: usize) -> Option<Tokens> {
    let word = code.word(at);
    let is_go_failure = code.language == Language::Go
        && code.word(at.wrapping_sub(2)) == "t"
        && (word.starts_with("Error") || word.starts_with("Fatal"));
    let is_assertion = word.starts_with("assert")
        || matches!(word, "raises" | "fail")
        || word == "expect" && code.is_root(at)
        || word == "require" && code.word(at + 1) == ".";
    if is_go_failure {
        // The condition is in the `if` above.
        return Some(
            code.statements
                .get(code.statement_index(at).checked_sub(1)?)?
                .tokens
                .clone(),
        );
    }
    is_assertion.then(|| at..code.statement_at(at).end.min(at + MAX_TOKENS))
}

fn is_exact(code: &Code, assertion: Tokens) -> bool {
    // Go says what must not happen.
    if code.word(assertion.start) == "if" {
        return code.has_any(assertion.clone(), &["!=", "DeepEqual", "Equal", "Diff"])
            && !code.has_any(assertion, &["&&"]);
    }
    let is_part = |word: &str, part: &str| {
        word == part || part.starts_with(char::is_uppercase) && word.contains(part)
    };
    let has = |parts: &[&str]| {
        assertion
            .clone()
            .any(|at| parts.iter().any(|part| is_part(code.word(at), part)))
    };
    let open = assertion
        .clone()
        .find(|&at| code.word(at) == "(")
        .filter(|&open| code.after(open) == assertion.end);
    let sides = code.split(
        open.map_or(assertion.start + 1..assertion.end, |open| code.inside(open)),
        &["==", "===", ","],
    );
    let is_circular = matches!(&sides[..], [.., left, right] if code.fingerprint(left.clone()) == code.fingerprint(right.clone()));
    has(&EXACT) && !has(&LOOSE) && !is_circular
}
