//! Builds many mutants into one file, each behind a switch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ringfence_sdk::runner::{File, Harness, Source, Switch};

use crate::{Form, Sites, Span};

/// One switch that is to be written.
pub struct Wrap<'a> {
    /// Its mutant's number.
    pub number: u32,
    /// Never `Fixed`.
    pub form: Form,
    /// What it goes around, with the mutant's edit made.
    pub mutated: String,
    /// Where that starts.
    pub start: usize,
    /// What the runner marked in the file, in order.
    pub marks: &'a [usize],
}

/// Text for either side of a span.
pub struct Insertion {
    /// Spans may nest, and must not cross.
    pub span: Span,
    /// Goes before it.
    pub before: String,
    /// Goes after it.
    pub after: String,
}

impl Insertion {
    /// Text for one place.
    pub fn at(offset: usize, text: impl Into<String>) -> Self {
        Self {
            span: offset..offset,
            before: text.into(),
            after: String::new(),
        }
    }
}

/// A helper of a harness.
pub fn helper(name: &str, content: &str) -> File {
    File {
        path: name.into(),
        content: content.into(),
    }
}

/// Adds a source to a harness. `mutate` is what proposed its mutants, and gives any further text
/// that the switches need. `switch` gives the text for either side of one.
pub fn weave(
    harness: &mut Harness,
    source: &Source,
    mutate: impl FnOnce(&mut Sites) -> Option<Vec<Insertion>>,
    switch: impl Fn(Wrap) -> (String, String),
) -> Option<()> {
    let (text, mut by_line) = (&source.file.content, BTreeMap::<_, Vec<_>>::new());
    for numbered in &source.mutants {
        by_line.entry(numbered.1.line).or_default().push(numbered);
    }
    let mut sites = Sites::new(text, &Vec::from_iter(by_line.keys().copied()));
    let mut insertions = mutate(&mut sites)?;
    let (mut marks, mut numbers) = (std::mem::take(&mut sites.marks), Vec::new());
    marks.sort_unstable();
    let first = insertions.len();
    for site in sites
        .chosen()
        .into_iter()
        .filter(|it| it.form != Form::Fixed)
    {
        let mut asked = by_line[&site.mutant.line].iter();
        let Some((number, mutant)) = asked.find(|it| it.1 == site.mutant) else {
            continue;
        };
        let mutated = [
            &text[site.whole.start..mutant.start as usize],
            &mutant.replacement,
            &text[mutant.end as usize..site.whole.end],
        ];
        let (before, after) = switch(Wrap {
            number: *number,
            form: site.form,
            mutated: mutated.concat(),
            start: site.whole.start,
            marks: &marks,
        });
        numbers.push(*number);
        insertions.push(Insertion {
            span: site.whole,
            before,
            after,
        });
    }
    let (content, spans) = insert(text, &insertions);
    let switches = numbers.into_iter().zip(&spans[first..]);
    harness
        .switches
        .extend(switches.map(|(mutant, span)| Switch {
            mutant,
            start: span.start as u32,
            end: span.end as u32,
        }));
    harness.files.push(helper(&source.file.path, &content));
    Some(())
}

/// The text with these insertions, and the bytes that each then takes with what it goes around.
/// Of two around the same span, the earlier is outside.
pub fn insert(text: &str, insertions: &[Insertion]) -> (String, Vec<Span>) {
    let mut order = Vec::from_iter(0..insertions.len());
    order.sort_by_key(|&it| {
        let span = &insertions[it].span;
        (span.start, !span.is_empty(), Reverse(span.end))
    });
    let (mut woven, mut copied) = (String::new(), 0);
    let (mut spans, mut open) = (vec![0..0; insertions.len()], Vec::<usize>::new());
    for next in order.into_iter().map(Some).chain([None]) {
        let start = next.map_or(text.len(), |it| insertions[it].span.start);
        while let Some(last) = open.pop_if(|it| insertions[*it].span.end <= start) {
            let Insertion { span, after, .. } = &insertions[last];
            woven.extend([&text[copied..span.end], after]);
            (copied, spans[last].end) = (span.end, woven.len());
        }
        woven += &text[copied..start];
        copied = start;
        if let Some(next) = next {
            spans[next].start = woven.len();
            woven += &insertions[next].before;
            open.push(next);
        }
    }
    (woven, spans)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn insertions_nest_whatever_their_order() {
        let around = |span, marks: &str| Insertion {
            span,
            before: marks[..1].into(),
            after: marks[1..].into(),
        };
        let all = [
            around(0..1, "[]"),
            around(0..3, "()"),
            around(0..1, "<>"),
            around(1..3, "{}"),
            Insertion::at(0, "!"),
        ];
        let (woven, spans) = insert("a+b;", &all);
        assert_eq!(woven, "!([<a>]{+b});");
        assert_eq!(&woven[spans[0].clone()], "[<a>]");
    }
}
