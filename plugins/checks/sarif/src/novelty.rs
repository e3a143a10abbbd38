//! Pairs the candidate's findings with the base's. Each of the base's excuses one.

use std::collections::{BTreeMap, BTreeSet};

use ringfence_changes::{Hunk, hunks};
use ringfence_sdk::check::File;

use crate::log::Lint;

/// A changed file that has findings.
struct Versions<'a> {
    hunks: Vec<Hunk>,
    /// The lines of the base, then those of the candidate.
    lines: [Vec<&'a [u8]>; 2],
}

/// What tells a finding from others with the same rule and message.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Anchor<'a> {
    /// An untouched line, by its number on the base.
    Line(String, usize),
    /// An edit, by its position among the file's.
    Edit(String, usize),
    /// A line's text, wherever it is among the changed files.
    Text(&'a [u8]),
}

const BASE: usize = 0;
const CANDIDATE: usize = 1;

pub(crate) fn only_new(files: &[File], base: &[Lint], mut candidate: Vec<Lint>) -> Vec<Lint> {
    let paths: BTreeSet<_> = base
        .iter()
        .chain(&candidate)
        .map(|lint| &lint.path)
        .collect();
    let changed = files.iter().filter(|file| paths.contains(&file.path));
    let changed: BTreeMap<_, _> = changed
        .map(|file| (&*file.path, Versions::of(file)))
        .collect();

    let mut base: Vec<_> = base.iter().collect();
    for anchor in [by_place, by_text] {
        let key = |lint: &Lint, side| {
            // Messages quote line numbers and counts, which shift.
            let message = lint.message.replace(|c: char| c.is_ascii_digit(), "");
            Some((
                lint.rule.clone(),
                message,
                anchor(lint, changed.get(&*lint.path), side)?,
            ))
        };
        let mut unclaimed = BTreeMap::<_, Vec<_>>::new();
        for lint in base {
            unclaimed.entry(key(lint, BASE)).or_default().push(lint);
        }
        candidate.retain(|lint| {
            let key = key(lint, CANDIDATE);
            key.is_none() || unclaimed.get_mut(&key).and_then(Vec::pop).is_none()
        });
        base = unclaimed.into_values().flatten().collect();
    }
    candidate
}

fn by_place<'a>(lint: &Lint, file: Option<&Versions<'a>>, side: usize) -> Option<Anchor<'a>> {
    let (path, line) = (lint.path.clone(), lint.line as usize);
    let hunks = file.map_or(&[][..], |file| &file.hunks);
    let lines = |hunk: &Hunk| [&hunk.old, &hunk.new][side].clone();
    let passed = hunks.partition_point(|hunk| lines(hunk).end <= line);
    Some(match (hunks.get(passed), hunks[..passed].last()) {
        (Some(next), _) if lines(next).contains(&line) => Anchor::Edit(path, passed),
        (_, Some(last)) => Anchor::Line(path, line - lines(last).end + last.old.end),
        _ => Anchor::Line(path, line),
    })
}

fn by_text<'a>(lint: &Lint, file: Option<&Versions<'a>>, side: usize) -> Option<Anchor<'a>> {
    let line = file?.lines[side].get((lint.line as usize).wrapping_sub(1));
    Some(Anchor::Text(line.copied().unwrap_or_default()))
}

impl<'a> Versions<'a> {
    fn of(file: &'a File) -> Self {
        let lines = |content: &'a [u8]| {
            content
                .split(|&byte| byte == b'\n')
                .map(<[u8]>::trim_ascii)
                .collect()
        };
        Self {
            hunks: hunks(file),
            lines: [file.before.as_deref().unwrap_or_default(), &file.content].map(lines),
        }
    }
}
