use ringfence_sdk::check;
use ringfence_syntax::{Code, Language};

use crate::Gap;

check::rule! {
    /// Warns of a new `TODO` or `FIXME` comment in source, and of a new `todo!()` or `unimplemented!()`.
    ///
    /// It may stand in place of work that was asked for.
    pub(crate) const TODO = "todo";
}

pub(crate) fn find(code: &Code) -> Vec<Gap> {
    let gap = |offset, what: &str, key: &str| Gap {
        rule: TODO,
        offset,
        message: format!("a new `{what}` marks work that is not done"),
        function: None,
        keys: vec![key.split_whitespace().collect()],
    };
    let comments = code.comments.iter().filter_map(|comment| {
        let mut starts = comment
            .text
            .lines()
            .map(|it| it.trim_start_matches(['#', '/', '*', '!', '@', ' ', '\t']));
        let mark = starts.find_map(|line| {
            let word = line.split(|it: char| !it.is_alphanumeric()).next()?;
            let is_mark = word == word.to_uppercase() || line[word.len()..].starts_with([':', '(']);
            ["TODO", "FIXME"]
                .into_iter()
                .find(|it| is_mark && it.eq_ignore_ascii_case(word))
        })?;
        Some(gap(comment.offset, mark, comment.text))
    });
    let is_macro = |at: &usize| {
        code.language == Language::Rust
            && matches!(code.word(*at), "todo" | "unimplemented")
            && code.word(at + 1) == "!"
    };
    let macros = (0..code.tokens.len()).filter(is_macro);
    let macros = macros.map(|at| {
        gap(
            code.tokens[at].offset,
            &format!("{}!()", code.word(at)),
            code.word(at),
        )
    });
    comments.chain(macros).collect()
}
