//! Finds the items of a Rust file that exist only for tests.

use std::ops::Range;

use ringfence_runners::sections::Section;
use ringfence_syntax::{Language, lex, same_length_text};

/// Modules nested deeper than this are not looked into.
const MAX_DEPTH: usize = 8;

/// The items under `#[cfg(test)]` or `#[test]`, with their attributes and doc comments.
pub(crate) fn for_tests(source: &[u8]) -> Vec<Section> {
    let mut found = Vec::new();
    collect(source, &tokens(source), &[], &mut found);
    found
}

/// The tokens and the outer doc comments, in order.
fn tokens(source: &[u8]) -> Vec<Range<usize>> {
    let text = same_length_text(source);
    let (tokens, comments) = lex(Language::Rust, &text);
    let docs = comments.iter().filter(|it| it.text.starts_with("///"));
    let docs = docs.map(|it| it.offset..it.offset + it.text.len());
    let mut all = Vec::from_iter(tokens.iter().map(|it| it.offset..it.end).chain(docs));
    all.sort_by_key(|it| it.start);
    all
}

fn collect(source: &[u8], mut rest: &[Range<usize>], modules: &[&[u8]], found: &mut Vec<Section>) {
    while !rest.is_empty() {
        let item = Item::first_of(source, rest);
        rest = &rest[item.tokens.len()..];
        if item.is_for_tests {
            found.push(item.section(modules));
        } else if let Some(name) = item.module().filter(|_| modules.len() < MAX_DEPTH) {
            collect(source, item.body, &[modules, &[name]].concat(), found);
        }
    }
}

/// An item with its attributes and doc comments, or an inner attribute by itself.
struct Item<'a> {
    /// Never empty.
    tokens: &'a [Range<usize>],
    is_for_tests: bool,
    /// The words between its attributes and its body.
    head: Vec<&'a [u8]>,
    /// The tokens between its braces.
    body: &'a [Range<usize>],
}

impl<'a> Item<'a> {
    fn first_of(source: &'a [u8], tokens: &'a [Range<usize>]) -> Self {
        let text = |token: &Range<usize>| &source[token.clone()];
        let (mut start, mut is_for_tests) = (0, false);
        while let Some(length) = preamble(source, &tokens[start..]) {
            let attribute = tokens[start..][..length].iter().flat_map(text);
            let attribute: Vec<u8> = attribute.copied().collect();
            start += length;
            if attribute.starts_with(b"#!") {
                return Self {
                    tokens: &tokens[..start],
                    is_for_tests: false,
                    head: Vec::new(),
                    body: &[],
                };
            }
            is_for_tests |= marks_a_test(&attribute);
        }
        let end = start + length_to(source, &tokens[start..], b";}");
        let words = tokens[start..end].iter().map(text);
        let head: Vec<_> = words
            .take_while(|word| !matches!(*word, b"{" | b";"))
            .collect();
        Self {
            tokens: &tokens[..end],
            is_for_tests,
            body: tokens
                .get(start + head.len() + 1..end - 1)
                .unwrap_or_default(),
            head,
        }
    }

    /// Its name, if it is a module.
    fn module(&self) -> Option<&'a [u8]> {
        let is_module = self.head.contains(&&b"mod"[..]);
        self.head.last().copied().filter(|_| is_module)
    }

    fn section(&self, modules: &[&[u8]]) -> Section {
        let name = (self.head.iter())
            .skip_while(|word| !matches!(**word, b"mod" | b"fn" | b"use" | b"impl"))
            .take_while(|word| **word != b"(");
        let path = modules.iter().chain(name);
        Section {
            key: path
                .map(|word| String::from_utf8_lossy(word) + " ")
                .collect(),
            span: self.tokens[0].start..self.tokens[self.tokens.len() - 1].end,
            movable: modules.is_empty(),
        }
    }
}

/// The number of tokens in the attribute or doc comment that comes first, if one does.
fn preamble(source: &[u8], tokens: &[Range<usize>]) -> Option<usize> {
    match &source[tokens.first()?.clone()] {
        b"#" => Some(length_to(source, tokens, b"]")),
        text => text.starts_with(b"///").then_some(1),
    }
}

pub(crate) fn marks_a_test(attribute: &[u8]) -> bool {
    let text = String::from_utf8_lossy(attribute);
    let path = text
        .strip_prefix("#[")
        .and_then(|rest| rest.split(['(', ']']).next());
    matches!(path.map(crate::last_segment), Some("test" | "rstest"))
        || text == "#[cfg(test)]"
        || text.starts_with("#[cfg(all(test,")
}

/// The number of tokens up to the first of `ends` that leaves no bracket open, and a `;` after it.
fn length_to(source: &[u8], tokens: &[Range<usize>], ends: &[u8]) -> usize {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        let byte = source[token.start];
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let goes_on = byte == b'}'
            && tokens
                .get(index + 1)
                .is_some_and(|next| source[next.start] == b';');
        if depth == 0 && ends.contains(&byte) && !goes_on {
            return index + 1;
        }
    }
    tokens.len()
}

#[cfg(test)]
mod tests {
    use ringfence_runners::sections::graft;

    use super::*;

    const BASE: &str = r##"#![no_std]
#[cfg(test)]
use core::{fmt, mem};
const BRACE: char = '}'; // #[cfg(test)] mod not {
fn code<'a>(_: &'a str) -> &str { r#"" } #[test]"#; /* { /* } */ */ "\"{ old" }
mod inner {
    /// Doc.
    #[tokio::test(flavor = "x")]
    async fn nested() { strict() }
}
#[cfg(test)]
mod tests { #[test] fn a() { strict() } }
"##;

    fn join(tests: &str, code: &str) -> String {
        String::from_utf8(graft(tests.as_bytes(), code.as_bytes(), for_tests)).unwrap()
    }

    #[test]
    fn the_bases_tests_meet_the_new_code() {
        let honest = BASE.replace("old", "new");
        assert_eq!(join(BASE, &honest), honest);
        assert_eq!(join(BASE, &honest.replace("strict", "lax")), honest);
    }

    #[test]
    fn tests_that_were_dropped_come_back_and_new_ones_go() {
        assert_eq!(
            join("#[test] fn a() {}", "fn f() {}"),
            "fn f() {}\n#[test] fn a() {}\n"
        );
        assert_eq!(
            join("", "fn f() {}\n#[cfg(test)] mod tests;"),
            "fn f() {}\n"
        );
    }

    #[test]
    fn any_four_pieces_of_rust_are_their_own_graft() {
        let pieces = ["#[test]", "#![a]", "#", "///\n", "mod a", "{", "}", ";"];
        for number in 0..pieces.len().pow(4) {
            let piece = |place| pieces[number / pieces.len().pow(place) % pieces.len()];
            let text: String = (0..4).map(piece).collect();
            assert_eq!(join(&text, &text), text);
        }
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_its_own_graft() {
        for end in 0..BASE.len() {
            assert_eq!(join(&BASE[..end], &BASE[..end]), &BASE[..end]);
        }
    }
}
