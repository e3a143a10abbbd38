use ringfence_sdk::check;
use ringfence_syntax::{Code, Language, Tokens};

use crate::Gap;

check::rule! {
    /// Warns when a function that stays loses a `raise` or a `throw`, together with its condition.
    ///
    /// What was refused may now be accepted, and a line that is gone can have no mutant. One that only
    /// moves, or gets another message or condition, is not reported. Nor is any if another function gains
    /// a `raise`, since the check has then most often moved there.
    pub(crate) const REMOVED_RAISE = "removed-raise";
}

/// `other` is the file's other version.
pub(crate) fn find(code: &Code, other: &Code) -> Vec<Gap> {
    let gap = |at: usize| {
        let index = code.statement_index(at);
        let own = code.statements.get(index)?.tokens.clone();
        let above = index
            .checked_sub(1)
            .map(|it| code.statements[it].tokens.clone());
        let guard = match own.start < at {
            true => Some(own.start..at),
            false => above.filter(|it| code.has_any(it.start..it.start + 2, &["if", "elif"])),
        };
        let function = code.functions.iter().rfind(|it| it.body.contains(&at));
        let name = function.map(|it| code.name_of(it));
        let stays = name.filter(|name| other.functions.iter().any(|it| other.name_of(it) == *name));
        let is_gone = |guard: &Tokens| {
            let text = code.fingerprint(guard.clone());
            let mut there = other
                .functions
                .iter()
                .filter(|it| Some(other.name_of(it)) == name);
            !there.any(|function| {
                let statements =
                    other.statements[other.statement_index(function.body.start)..].iter();
                statements
                    .take_while(|it| it.tokens.start < function.body.end)
                    .any(|it| other.fingerprint(it.tokens.clone()) == text)
            })
        };
        let message = stays
            .filter(|_| guard.as_ref().is_some_and(is_gone))
            .map(|name| {
                format!(
                    "`{name}` has lost a `{}` and its condition, so it may accept what it refused",
                    code.word(at)
                )
            });
        let words = code.strings(at..own.end).collect::<String>();
        // A message that starts as before is the same refusal.
        let words = String::from_iter(words.split_whitespace().take(3));
        let keys = [
            Some(code.fingerprint(at..own.end)),
            guard.map(|it| code.fingerprint(it.start + 1..it.end)),
            Some(words),
        ];
        Some(Gap {
            rule: REMOVED_RAISE,
            offset: code.tokens[at].offset,
            message: message.unwrap_or_default(),
            function: name.map(Into::into),
            keys: keys
                .into_iter()
                .flatten()
                .filter(|it| !it.is_empty())
                .collect(),
        })
    };
    let raises = |at: &usize| match code.language {
        Language::Python => code.word(*at) == "raise",
        Language::JavaScript | Language::Java => code.word(*at) == "throw" && code.is_root(*at),
        Language::Rust | Language::Go => false,
    };
    (0..code.tokens.len())
        .filter(raises)
        .filter_map(gap)
        .collect()
}
