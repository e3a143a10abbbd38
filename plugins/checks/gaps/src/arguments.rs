use ringfence_sdk::check;
use ringfence_syntax::{Code, Function, Kind, Language};

use crate::Gap;

check::rule! {
    /// Warns of a new function that takes arguments, uses none of them and returns a literal.
    ///
    /// It may be a stub that fits the tests. Methods, decorated functions and callbacks are left out,
    /// since others decide their arguments, and so is an argument whose name starts with `_`.
    pub(crate) const IGNORED_ARGUMENTS = "ignored-arguments";
}

pub(crate) fn find(code: &Code) -> Vec<Gap> {
    let gap = |function: &Function| Gap {
        rule: IGNORED_ARGUMENTS,
        offset: code.tokens[function.name].offset,
        message: format!(
            "`{}` uses none of its arguments, so it may be a stub",
            code.name_of(function)
        ),
        function: None,
        keys: vec![code.name_of(function).into()],
    };
    let stubs = code
        .functions
        .iter()
        .filter(|it| is_free(code, it) && ignores_all(code, it));
    stubs.map(gap).collect()
}

fn is_free(code: &Code, function: &Function) -> bool {
    let depth = code
        .statements
        .get(code.statement_index(function.name))
        .map(|it| it.depth);
    depth == Some(0)
        && code.is(function.name, Kind::Name)
        && code.word(code.head_of(function)) != "@"
        && !matches!(code.before(function.name), ")" | "(" | ",")
}

fn ignores_all(code: &Code, function: &Function) -> bool {
    let parameters = code.split(function.parameters.clone(), &[","]).into_iter();
    let name = |tokens: ringfence_syntax::Tokens| {
        let words = tokens.take_while(|&at| {
            !matches!(code.word(at), ":" | "=") || code.language == Language::JavaScript
        });
        Vec::from_iter(
            words
                .filter(|&at| code.is(at, Kind::Name))
                .map(|at| code.word(at)),
        )
    };
    let parameters = Vec::from_iter(parameters.map(name));
    let is_meant = |names: &Vec<&str>| names.first().is_some_and(|it| !it.starts_with('_'));
    let body = function.body.clone();
    let is_used = |name: &&str| {
        body.clone().any(|at| {
            code.word(at) == *name
                // A format string and JSX are single tokens.
                || ["{", "..."].iter().any(|it| code.tokens[at].text.contains(&format!("{it}{name}")))
        })
    };
    // Hooks and views often ignore their arguments too, and return a name, a call or nothing.
    let is_literal = |at| {
        code.is(at, Kind::Number)
            || code.is(at, Kind::Text)
            || ["true", "false", "True", "False", "[", "{"].contains(&code.word(at))
    };
    let answers = body
        .clone()
        .any(|at| code.word(at) == "return" && is_literal(at + 1))
        || function.yields_tail && !body.is_empty() && is_literal(body.end - 1);
    parameters.iter().any(is_meant)
        && answers
        && !parameters.iter().flatten().any(is_used)
        && !code.has_any(
            body.clone(),
            &["locals", "arguments", "raise", "throw", "!", "<"],
        )
}
