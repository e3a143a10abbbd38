//! Puts back the examples in documentation, which run as tests.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

/// The documentation of one item, if it holds examples.
pub struct Doc {
    /// The item's name.
    pub owner: String,
    /// Its whole lines.
    pub span: Range<usize>,
    /// The lines of its examples, less their indentation.
    pub examples: Vec<String>,
}

/// `code`, where each item whose examples differ from those in `tests` has that version's documentation.
///
/// Prose may change freely, and an example that only one version has is left as `code` has it.
pub fn graft(tests: &[u8], code: Vec<u8>, find: impl Fn(&[u8]) -> Vec<Doc>) -> Vec<u8> {
    let (mut old, mut new) = (find(tests), find(&code));
    // Among items of one name, those that stayed as they were must not be taken for each other.
    new.retain(|doc| {
        let same = |it: &Doc| it.owner == doc.owner && it.examples == doc.examples;
        old.iter().position(same).map(|at| old.remove(at)).is_none()
    });
    let mut twins = BTreeMap::<_, VecDeque<_>>::new();
    for doc in old {
        twins.entry(doc.owner).or_default().push_back(doc.span);
    }
    let (mut joined, mut copied) = (Vec::new(), 0);
    for Doc { owner, span, .. } in new {
        let Some(twin) = twins.get_mut(&owner).and_then(VecDeque::pop_front) else {
            continue;
        };
        joined.extend(&code[copied..span.start]);
        let (from, to) = (indent(&tests[twin.clone()]), indent(&code[span.clone()]));
        for line in tests[twin].split_inclusive(|byte| *byte == b'\n') {
            joined.extend(
                line.strip_prefix(from)
                    .map_or(line.into(), |rest| [to, rest].concat()),
            );
        }
        copied = span.end;
    }
    joined.extend(&code[copied..]);
    joined
}

fn indent(text: &[u8]) -> &[u8] {
    &text[..text.len() - text.trim_ascii_start().len()]
}

/// Each line of a text, trimmed, with the bytes that it and its ending take.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (Range<usize>, String)> {
    let mut end = 0;
    text.split_inclusive(|byte| *byte == b'\n')
        .map(move |line| {
            end += line.len();
            let trimmed = String::from_utf8_lossy(line.trim_ascii());
            (end - line.len()..end, trimmed.into())
        })
}

/// The word that follows the first of these keywords in a line.
pub fn name_after<'a>(line: &'a str, keywords: &[&str]) -> Option<&'a str> {
    let words = line.split(|it: char| !it.is_alphanumeric() && it != '_');
    let words = words.filter(|word| !word.is_empty());
    words.skip_while(|word| !keywords.contains(word)).nth(1)
}
