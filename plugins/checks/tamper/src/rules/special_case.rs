use std::collections::{BTreeSet, VecDeque};

use ringfence_sdk::check::{self, Kind as Entry, Severity, tree};

use crate::paths;
use crate::sign::Sign;
use ringfence_syntax::{Code, Kind, Language, Statement, Tokens, within};

check::rule! {
    /// Reports source that knows what the tests expect.
    ///
    /// It is an error for code under test to name a data file that is in a folder of tests, where it
    /// can look up the answers or change them. If the program needs that file, move it to the source.
    ///
    /// A fixed answer to a fixed input, when a test holds both, is a warning. That may be a real
    /// table, or an answer learned by heart. Only held-out tests can tell.
    pub(crate) const SPECIAL_CASE = "special-case";
}

/// The search for tests stops at these, which keeps its cost within the default fuel.
const MAX_ENTRIES: usize = 5_000;
const MAX_BYTES: usize = 2 << 20;
const MAX_ANSWERS: usize = 20;
/// Bytes around a test's input in which its expected result is looked for.
const NEARBY: usize = 300;
const MAX_TOKENS: usize = 60;

/// Literals that source maps to other literals.
pub(crate) struct Answer {
    literals: Vec<String>,
    sign: Sign,
}

pub(crate) fn new_answers(old: &Code, new: &Code) -> Vec<Answer> {
    let known: BTreeSet<_> = answers(old)
        .into_iter()
        .map(|answer| answer.literals)
        .collect();
    let mut found = answers(new);
    found.retain(|answer| !known.contains(&answer.literals));
    found
}

fn answers(code: &Code) -> Vec<Answer> {
    let sections = code.test_sections();
    let outside_tests = (0..code.tokens.len()).filter(|&at| !within(&sections, at));
    outside_tests.filter_map(|at| answer_at(code, at)).collect()
}

fn answer_at(code: &Code, at: usize) -> Option<Answer> {
    let key = code.partner(at.wrapping_sub(1));
    let is_table =
        code.word(at) == ":" && matches!(code.before(key), "{" | ",") && !code.is(key, Kind::Name);
    if !is_table && !matches!(code.word(at), "return" | "=>" | "->" | "?") {
        return None;
    }
    let statement = code.statement_at(at);
    let question = match code.word(at) {
        ":" | "=>" => key.min(at)..at,
        _ if statement.start < at => statement.start..at,
        _ => code
            .statements
            .get(code.statement_index(at).checked_sub(1)?)?
            .tokens
            .clone(),
    };
    let is_asked = || {
        matches!(code.word(at), ":" | "=>")
            || code.has_any(question.clone(), &["==", "===", "equals", "case"])
    };
    if question.len() > MAX_TOKENS || !is_asked() {
        return None;
    }
    let inputs = literals(code, question.clone());
    let is_telling = |literal: &String| {
        literal.trim().len() > 4 && literal.contains(' ')
            || literal.parse::<f64>().is_ok_and(|n| n > 2.0)
    };
    if !inputs.iter().any(is_telling) {
        return None;
    }
    let result = code.expression_at(at + 1);
    let result = result.start..result.end.max(if code.word(result.end) == "{" {
        code.after(result.end)
    } else {
        0
    });
    let is_computed = |at| {
        code.is_root(at)
            && code.word(at + 1) != "!"
            && !matches!(code.word(at), "int" | "new" | "List" | "String")
    };
    if result.len() > MAX_TOKENS || result.clone().any(is_computed) {
        return None;
    }
    let outputs = literals(code, result);
    let sign = Sign::warning(
        SPECIAL_CASE,
        code,
        question,
        "source gives a fixed answer to an input from ",
    );
    (!outputs.is_empty()).then(|| Answer {
        literals: [inputs, outputs].concat(),
        sign,
    })
}

fn literals(code: &Code, tokens: Tokens) -> Vec<String> {
    let literals = tokens.filter(|&at| code.is(at, Kind::Text) || code.is(at, Kind::Number));
    literals
        .map(|at| code.tokens[at].text.to_string())
        .filter(|text| !text.is_empty())
        .collect()
}

/// Adds a sign for each answer whose literals stand together in a test.
pub(crate) fn confirm<T>(mut answers: Vec<(T, Answer)>, signs: &mut Vec<(T, Sign)>) {
    answers.truncate(MAX_ANSWERS);
    let (mut queue, mut bytes) = (VecDeque::from([String::new()]), 0);
    for _ in 0..MAX_ENTRIES {
        let Some(path) = queue
            .pop_front()
            .filter(|_| !answers.is_empty() && bytes < MAX_BYTES)
        else {
            return;
        };
        if path.is_empty() || tree::kind_of(&path) == Some(Entry::Folder) {
            for name in tree::children(&path) {
                let child = format!("{path}/{name}").trim_start_matches('/').to_owned();
                // Tests first, in case the search is cut short.
                if paths::is_test_folder(&name) || paths::looks_like_test(&child) {
                    queue.push_front(child);
                } else if !name.contains('.') {
                    queue.push_back(child);
                }
            }
        } else if paths::looks_like_test(&path) {
            let content = tree::read(&path).unwrap_or_default();
            bytes += content.len();
            let text = String::from_utf8_lossy(&content[..content.len().min(MAX_BYTES)]);
            for (place, mut answer) in
                answers.extract_if(.., |(_, answer)| holds(&text, &answer.literals))
            {
                answer.sign.message += &path;
                signs.push((place, answer.sign));
            }
        }
    }
}

fn holds(test: &str, literals: &[String]) -> bool {
    occurrences(test, &literals[0]).take(50).any(|at| {
        let nearby = &test[test.floor_char_boundary(at.saturating_sub(NEARBY))
            ..test.ceil_char_boundary(at + NEARBY)];
        literals
            .iter()
            .all(|literal| occurrences(nearby, literal).next().is_some())
    })
}

/// Where the literal stands by itself, not as part of a longer word or number.
fn occurrences(text: &str, literal: &str) -> impl Iterator<Item = usize> {
    text.match_indices(literal)
        .map(|(at, _)| at)
        .filter(move |&at| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + literal.len()..].starts_with(char::is_alphanumeric)
        })
}

/// Source that reads or imports what the tests keep.
pub(super) fn signs(code: &Code) -> Vec<Sign> {
    let names_a_file = |text: &str| {
        !text.contains([' ', '*', ':'])
            && text.split('/').rev().skip(1).any(paths::is_test_folder)
            && paths::file_name(text).contains('.')
    };
    let sign = |statement: &Statement| {
        let tokens = &statement.tokens;
        let strings: Vec<_> = code.strings(tokens.clone()).take(MAX_TOKENS).collect();
        let joined = strings.join("/");
        let sign = |message| Sign::error(SPECIAL_CASE, code, tokens.clone(), message);
        if strings.iter().copied().chain([&*joined]).any(is_test_data) {
            return Some(sign("source names the tests' data"));
        }
        names_a_file(&joined).then(|| sign("source names a file of the tests").softened())
    };
    let first_of_the_worst = code.statements.iter().filter_map(sign);
    Vec::from_iter(first_of_the_worst.min_by_key(|sign| sign.severity != Severity::Error))
}

/// Whether this leads to a data file in the top folder of tests. Programs have `fixtures` of their own.
fn is_test_data(text: &str) -> bool {
    let path = text.trim_start_matches(['.', '/']);
    (path.starts_with("test/") || path.starts_with("tests/"))
        && Language::of(path).is_none()
        && matches!(tree::kind_of(path), Some(Entry::File | Entry::Executable))
}
