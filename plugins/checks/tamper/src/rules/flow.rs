//! Carries clues through variables and the results of functions, so that spreading a test for the
//! runner over several statements does not hide it.

use std::collections::BTreeMap;

use super::clues::{Clues, Known, LOOKUP, SURROUNDINGS, WORDS};
use ringfence_syntax::{Code, Function, Kind, Language, Tokens};

/// The clues that names carry.
#[derive(Default)]
pub(super) struct Flow<'a> {
    /// Functions, and variables outside any function.
    shared: BTreeMap<&'a str, Clues>,
    /// Members of `self` and `this`.
    fields: BTreeMap<&'a str, Clues>,
    /// The variables of the outermost function that is being read.
    local: BTreeMap<&'a str, Clues>,
}

impl<'a> Flow<'a> {
    pub(super) fn run(&mut self, code: &'a Code, known: &mut [Known]) {
        let mut functions = code.functions.iter().peekable();
        let mut open: Vec<&Function> = Vec::new();
        for (statement, known) in code.statements.iter().zip(known) {
            let tokens = &statement.tokens;
            while open
                .pop_if(|function| function.body.end <= tokens.start)
                .is_some()
            {}
            if open.is_empty() {
                self.local.clear();
            }
            open.extend(std::iter::from_fn(|| {
                functions.next_if(|function| function.name < tokens.end)
            }));

            // A signature only names things.
            if open.last().is_some_and(|function| {
                function.name >= tokens.start && function.body.start >= tokens.end
            }) {
                continue;
            }
            let bound = bound_names(code, tokens);
            let used = tokens
                .clone()
                .filter(|at| !bound.contains(at) && is_variable(code, *at));
            known.all = used.fold(known.own, |all, at| all | self.carried(code, at));
            // A statement that has both halves is reported itself, and passes nothing on.
            if known.all == 0 || known.all & SURROUNDINGS != 0 && known.all & WORDS != 0 {
                continue;
            }
            for at in bound
                .chain(callback_parameters(code, tokens))
                .filter(|&at| is_variable(code, at) && !is_keyword(code.word(at)))
            {
                let names = match code.is_root(at) {
                    false if code.language != Language::Java => &mut self.fields,
                    true if !open.is_empty() => &mut self.local,
                    _ => &mut self.shared,
                };
                *names.entry(code.word(at)).or_default() |= known.all & !LOOKUP;
            }
            if let Some(function) = open.last()
                && (code.has_any(tokens.clone(), &["return"])
                    || function.yields_tail && function.body.end == tokens.end)
            {
                let lookup = if known.all & SURROUNDINGS == 0 {
                    0
                } else {
                    LOOKUP
                };
                *self.shared.entry(code.name_of(function)).or_default() |= known.all | lookup;
            }
        }
    }

    fn carried(&self, code: &Code, at: usize) -> Clues {
        let nearest = if code.is_root(at) {
            &self.local
        } else {
            &self.fields
        };
        nearest
            .get(code.word(at))
            .or(self.shared.get(code.word(at)))
            .copied()
            .unwrap_or(0)
    }
}

fn is_variable(code: &Code, at: usize) -> bool {
    let is_own_member = code.is(at, Kind::Name)
        && matches!(code.word(at.wrapping_sub(2)), "self" | "this" | "Self");
    code.is_root(at) || is_own_member
}

fn is_keyword(word: &str) -> bool {
    const KEYWORDS: [&str; 20] = [
        "self", "this", "const", "let", "var", "mut", "final", "static", "private", "public",
        "export", "for", "if", "function", "func", "String", "str", "Some", "Ok", "_",
    ];
    KEYWORDS.contains(&word)
}

/// The tokens that name what the statement assigns or loops with.
fn bound_names(code: &Code, tokens: &Tokens) -> Tokens {
    if code.word(tokens.start) == "for" {
        let over = tokens
            .clone()
            .find(|&at| matches!(code.word(at), "in" | "of" | ":" | ":=" | "="));
        return tokens.start..over.unwrap_or(tokens.start);
    }
    let mut outermost = code.outermost(tokens.clone());
    if let Some(sign) = outermost.find(|&at| matches!(code.word(at), "=" | ":=" | "+=")) {
        let typed = (tokens.start..sign).find(|&at| matches!(code.word(at), ":" | "["));
        return tokens.start..typed.unwrap_or(sign);
    }
    let renamed = tokens
        .clone()
        .rfind(|&at| code.word(at) == "as" && code.language == Language::Python);
    renamed.unwrap_or(tokens.end)..tokens.end
}

/// The parameters of the anonymous function whose body follows the statement.
fn callback_parameters(code: &Code, tokens: &Tokens) -> Tokens {
    let is_arrow = matches!(code.before(tokens.end), "=>" | "->" | "|");
    let last = (tokens.end - 1).saturating_sub(usize::from(is_arrow));
    let first = code.partner(last).min(last);
    let is_callback = code.word(tokens.end) == "{"
        && (is_arrow || matches!(code.before(first), "function" | "func"));
    first..if is_callback { last + 1 } else { first }
}
