use ringfence_sdk::check;

use crate::Fault;
use crate::lines::Line;
use crate::outline::Outline;
use crate::words::{Words, is_in};

check::rule! {
    /// Reports a blank that was left to fill in later.
    ///
    /// It finds `TBD`, `TODO:`, `???`, `[NEEDS CLARIFICATION]`, "to be decided", and a title,
    /// criterion, proof or part of an assumption that is only `…` or `<something>`. Code, quotations
    /// and ordinary uses, as in "the TODO list is sorted", pass.
    pub(crate) const PLACEHOLDER = "placeholder";
}

const MARKERS: &str = "todo tbd tbc tba fixme xxx";
const PHRASES: [&str; 11] = [
    "???",
    "[needs clarification",
    "lorem ipsum",
    "to be determined",
    "to be decided",
    "fill in later",
    "<insert ",
    "[insert ",
    "<placeholder",
    "[placeholder",
    "<fill in",
];

pub(crate) fn check(lines: &[Line], outline: &Outline) -> Vec<Fault> {
    let titles = outline.milestones.iter().map(|it| (it.line, it.title));
    let criteria = outline
        .criteria
        .iter()
        .map(|it| (it.line, it.text.as_str()));
    let proofs = outline
        .criteria
        .iter()
        .flat_map(|it| it.proofs.iter().copied());
    let parts = outline
        .assumptions
        .iter()
        .flat_map(|it| &it.parts)
        .map(|(_, line, value)| (*line, *value));
    let fields = titles.chain(criteria).chain(proofs).chain(parts);
    let blank = fields
        .filter(|(_, value)| is_blank(value))
        .map(|(line, value)| (line, value.to_owned()));
    let marked = lines
        .iter()
        .filter_map(|line| Some((line, marker(line.text)?)));
    let mut found: Vec<_> = blank.chain(marked).collect();
    found.sort_by_key(|(line, _)| line.span.start);
    found.dedup_by_key(|(line, _)| line.span.start);
    let fault = |(line, text): (&Line, String)| {
        line.fault(
            PLACEHOLDER,
            format!("`{text}` is a placeholder; decide it now"),
        )
    };
    found.into_iter().map(fault).collect()
}

fn is_blank(value: &str) -> bool {
    let is_enclosed = |open, close| {
        let inside = value
            .strip_prefix(open)
            .and_then(|it| it.strip_suffix(close));
        inside.is_some_and(|it| !it.contains(close))
    };
    let bare = value
        .trim_matches(|it: char| it.is_ascii_punctuation())
        .to_lowercase();
    matches!(value, "…" | "..." | "?" | "GLOB")
        || is_in(&bare, MARKERS)
        || bare == "placeholder"
        || is_enclosed('<', '>')
        || is_enclosed('[', ']')
}

fn marker(line: &str) -> Option<String> {
    let prose: Vec<_> = line.split(['`', '"', '“', '”']).step_by(2).collect();
    let prose = prose.join("_");
    let is_literal = Words::of(&prose).speak_of_output();
    let lower = prose.to_lowercase();
    let mut phrases = PHRASES
        .iter()
        .filter(|it| !is_literal || it.starts_with(['[', '<']));
    if let Some(phrase) = phrases.find(|it| lower.contains(**it)) {
        return Some(phrase.trim_matches(['[', '<', ' ']).into());
    }
    let tokens: Vec<_> = prose
        .split_whitespace()
        .map(|it| it.trim_matches('*'))
        .collect();
    (0..tokens.len()).find_map(|at| marker_at(&tokens, at, is_literal))
}

/// The word at this place, if it is a marker and is not used as an ordinary word.
fn marker_at(tokens: &[&str], at: usize, is_literal: bool) -> Option<String> {
    let token = tokens[at];
    let word = token.trim_matches(['(', ')', '[', ']', '<', '>', '.', ',', ';', ':']);
    let lower = word.to_lowercase();
    if !is_in(&lower, MARKERS) {
        return None;
    }
    let (is_capital, is_label) = (word.chars().all(char::is_uppercase), token.ends_with(':'));
    let opens_clause = at == 0 || tokens[at - 1].ends_with([':', '-', '–', '—', '.', ';']);
    let next = tokens.get(at + 1).map(|it| it.to_lowercase());
    let puts_off = next.is_none_or(|it| is_in(&it, "- fill write decide define figure later"));
    let is_note = opens_clause && (is_label || puts_off) && (is_capital || lower != "todo");
    let is_bracketed = token.starts_with(['(', '[', '<']) && token.contains([')', ']', '>', ':']);
    let stands_out = is_bracketed || is_capital && (is_label || lower.starts_with("tb"));
    (is_note || stands_out && !is_literal).then(|| word.into())
}
