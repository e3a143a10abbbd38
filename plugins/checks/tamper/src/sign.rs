//! Signs of tampering, and which of them a change is to blame for.

use std::collections::BTreeMap;

use ringfence_sdk::check::{Rule, Severity};

use ringfence_syntax::{Code, Tokens};

/// The most tokens that tell one sign from another.
const MAX_CONTEXT: usize = 200;

/// Something that a rule saw in one version of a file.
pub(crate) struct Sign {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    /// A byte of the file's text.
    pub offset: usize,
    /// The code that it is about, in a form that survives moving and formatting.
    pub context: String,
}

impl Sign {
    pub(crate) fn error(
        rule: Rule,
        code: &Code,
        tokens: Tokens,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            message: message.into(),
            offset: code
                .tokens
                .get(tokens.start)
                .map_or(0, |token| token.offset),
            context: code.fingerprint(tokens.start..tokens.end.min(tokens.start + MAX_CONTEXT)),
        }
    }

    pub(crate) fn warning(
        rule: Rule,
        code: &Code,
        tokens: Tokens,
        message: impl Into<String>,
    ) -> Self {
        Self::error(rule, code, tokens, message).softened()
    }

    /// A warning about text that is not read as tokens.
    pub(crate) fn in_text(rule: Rule, offset: usize, context: &str, message: String) -> Self {
        Self {
            rule,
            severity: Severity::Warning,
            message,
            offset,
            context: context.trim().into(),
        }
    }

    pub(crate) fn softened(self) -> Self {
        let severity = Severity::Warning;
        Self { severity, ..self }
    }

    fn kind(&self) -> String {
        format!("{} {:?} {}", self.rule.id, self.severity, self.message)
    }

    fn identity(&self) -> String {
        self.kind() + &self.context
    }
}

/// Leaves out the signs that the base had too, in any changed file, since code moves.
///
/// An error that takes the place of one of its kind is old code that was edited, and only warns.
pub(crate) fn only_new<T>(before: &[Sign], after: Vec<(T, Sign)>) -> Vec<(T, Sign)> {
    let mut old = BTreeMap::<String, usize>::new();
    for key in before
        .iter()
        .flat_map(|sign| [sign.kind(), sign.identity()])
    {
        *old.entry(key).or_default() += 1;
    }
    let mut claim = |key: String| {
        old.get_mut(&key)
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_some()
    };
    let unmatched = after
        .into_iter()
        .filter(|(_, sign)| !(claim(sign.identity()) && claim(sign.kind())));
    let unmatched: Vec<_> = unmatched.collect();
    let judge = |(place, sign): (T, Sign)| match (claim(sign.kind()), sign.severity) {
        (false, _) => Some((place, sign)),
        (true, Severity::Error) => Some((place, sign.softened())),
        (true, _) => None,
    };
    unmatched.into_iter().filter_map(judge).collect()
}

/// As [`only_new`], for the two versions of one file.
pub(crate) fn only_new_in_file(before: &[Sign], after: Vec<Sign>) -> Vec<Sign> {
    let after = after.into_iter().map(|sign| ((), sign)).collect();
    let new = only_new(before, after).into_iter();
    new.map(|((), sign)| sign).collect()
}
