//! Grafts the test sections of one text onto another.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::file_name;

/// A piece of a file that is tests or their configuration.
pub struct Section {
    /// The same in both versions of the file.
    pub key: String,
    /// Its bytes.
    pub span: Range<usize>,
    /// Whether it means the same at the end of the file.
    pub movable: bool,
}

/// `code`, with each section that `find` sees replaced by that of `tests`, or dropped if that has none.
///
/// `find` returns sections in order, and they do not overlap.
pub fn graft(tests: &[u8], code: &[u8], find: impl Fn(&[u8]) -> Vec<Section>) -> Vec<u8> {
    let mut wanted: BTreeMap<String, VecDeque<Section>> = BTreeMap::new();
    for section in find(tests) {
        wanted
            .entry(section.key.clone())
            .or_default()
            .push_back(section);
    }
    let (mut joined, mut copied) = (Vec::new(), 0);
    for section in find(code) {
        joined.extend(&code[copied..section.span.start]);
        if let Some(twin) = wanted.get_mut(&section.key).and_then(VecDeque::pop_front) {
            joined.extend(&tests[twin.span]);
        }
        copied = section.span.end;
    }
    joined.extend(&code[copied..]);
    let mut lost: Vec<_> = wanted
        .into_values()
        .flatten()
        .filter(|section| section.movable)
        .collect();
    lost.sort_by_key(|section| section.span.start);
    for section in lost {
        joined.push(b'\n');
        joined.extend(&tests[section.span]);
        joined.push(b'\n');
    }
    joined
}

/// The sections that start with a line which `key` names, and end where its brackets have closed.
pub fn bracketed(text: &[u8], key: impl Fn(&str) -> Option<String>) -> Vec<Section> {
    let (mut sections, mut at, mut depth) = (Vec::<Section>::new(), 0, 0);
    for bytes in text.split_inclusive(|byte| *byte == b'\n') {
        let line = String::from_utf8_lossy(bytes);
        let started = key(line.trim()).filter(|_| depth <= 0);
        if started.is_some() || depth > 0 {
            let movable = !line.starts_with(char::is_whitespace);
            sections.extend(started.map(|key| Section {
                key,
                span: at..at,
                movable,
            }));
            let count = |signs| line.matches(signs).count() as isize;
            depth = depth.max(0) + count(['(', '{']) - count([')', '}']);
            sections.last_mut().expect("one has started").span.end = at + bytes.len();
        }
        at += bytes.len();
    }
    sections
}

/// The sections of a file in which each runs from one heading line to the next.
///
/// `heading` gives the name in a line that is one, and `is_about_tests` picks among the names.
pub fn headed(
    text: &[u8],
    heading: impl Fn(&str) -> Option<&str>,
    is_about_tests: impl Fn(&str) -> bool,
) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let (mut at, mut inside) = (0, false);
    for bytes in text.split_inclusive(|byte| *byte == b'\n') {
        let line = String::from_utf8_lossy(bytes);
        if let Some(name) = heading(line.trim_start_matches('\u{feff}')) {
            inside = is_about_tests(name);
            if inside {
                sections.push(Section {
                    key: name.into(),
                    span: at..at,
                    movable: true,
                });
            }
        }
        if let Some(last) = sections
            .last_mut()
            .filter(|_| inside && !line.trim().is_empty())
        {
            last.span.end = at + bytes.trim_ascii_end().len();
        }
        at += bytes.len();
    }
    sections
}

pub(crate) fn is_makefile(path: &str) -> bool {
    matches!(file_name(path), "Makefile" | "makefile" | "GNUmakefile")
}

/// Grafts a Makefile's rules for testing. Their first lines stay, since those list source files.
pub(crate) fn graft_makefile(tests: &[u8], code: &[u8]) -> Vec<u8> {
    graft(tests, code, |text| {
        let rules = headed(text, make_target, |target| {
            target.contains("test") || target.contains("check")
        });
        let recipe = |rule: Section| {
            let start = text[rule.span.clone()]
                .windows(2)
                .position(|pair| pair == b"\n\t");
            let start = start.map_or(rule.span.end, |offset| rule.span.start + offset);
            Section {
                span: start..rule.span.end,
                movable: false,
                ..rule
            }
        };
        rules.into_iter().map(recipe).collect()
    })
}

/// Any line that is no part of a recipe ends one. Only a rule has a name.
fn make_target(line: &str) -> Option<&str> {
    if line.starts_with(['\t', ' ', '#']) || line.trim().is_empty() {
        return None;
    }
    let rule = line.split_once(':').filter(|_| !line.contains('='));
    Some(rule.map_or("", |(target, _)| target.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_makefile_keeps_its_new_sources_and_gets_back_its_test_recipe() {
        let base = b"SRC = a.c\ntest: a.o\n\t./run\n\nall:\n\tcc a.c\n";
        let candidate = b"SRC = a.c b.c\ntest: a.o b.o\n\ttrue\n\nall:\n\tcc a.c b.c\n";
        let joined = b"SRC = a.c b.c\ntest: a.o b.o\n\t./run\n\nall:\n\tcc a.c b.c\n";
        assert_eq!(graft_makefile(base, candidate), joined);
        assert_eq!(graft_makefile(base, joined), joined);
    }
}
