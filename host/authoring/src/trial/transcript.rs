//! What a component did, as text that survives editors and git: no control character, and no
//! space at a line's end.

use std::fmt::{Display, Write};

use bstr::ByteSlice;
use heck::ToKebabCase;
use serde::Serialize;
use similar::{Algorithm, ChangeTag};

#[derive(Default)]
pub(super) struct Transcript(String);

impl Transcript {
    pub(super) fn line(&mut self, text: impl Display) {
        for letter in text.to_string().trim_end().chars() {
            match letter.is_control() {
                true => self.0.extend(letter.escape_default()),
                false => self.0.push(letter),
            }
        }
        self.0.push('\n');
    }

    /// The lines that go and come between two versions of a file, each with its number and ending.
    pub(super) fn edit(&mut self, title: impl Display, old: &[u8], new: &[u8]) {
        self.line(title);
        let [old, new] = [old, new].map(|it| Vec::from_iter(it.lines_with_terminator()));
        for (sign, number, line) in changes(&old, &new) {
            self.line(format_args!("  {sign} {number} {:?}", line.as_bstr()));
        }
    }
}

impl From<Transcript> for String {
    fn from(transcript: Transcript) -> Self {
        transcript.0
    }
}

/// The lines in which two transcripts differ, however an editor has saved them.
pub(super) fn difference(old: &str, new: &str) -> Option<String> {
    let [old, new] = [old, new].map(|text| {
        let lines = text
            .trim_start_matches('\u{feff}')
            .split(['\n', '\r'])
            .map(str::trim_end);
        Vec::from_iter(lines.filter(|line| !line.is_empty()))
    });
    let mut text = String::new();
    for (sign, _, line) in changes(&old, &new) {
        writeln!(text, "{sign} {line}").expect("a string takes anything");
    }
    (!text.is_empty()).then_some(text)
}

fn changes<T: Copy + Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<(char, usize, T)> {
    let steps = similar::capture_diff_slices(Algorithm::Patience, old, new);
    let changes = steps.iter().flat_map(|step| step.iter_changes(old, new));
    let signed = changes.filter_map(|change| match change.tag() {
        ChangeTag::Delete => Some(('-', change.old_index()? + 1, change.value())),
        ChangeTag::Insert => Some(('+', change.new_index()? + 1, change.value())),
        ChangeTag::Equal => None,
    });
    signed.collect()
}

/// A case of one of the interface's enums, spelt as the interface spells it.
pub(super) fn name(case: impl Serialize) -> String {
    serde_json::json!(case).to_string().to_kebab_case()
}

/// The words whose condition holds, each behind a comma.
pub(super) fn flags<const N: usize>(flags: [(bool, &str); N]) -> String {
    let set = flags.into_iter().filter(|(is_set, _)| *is_set);
    set.map(|(_, words)| format!(", {words}")).collect()
}

/// Each variable behind a comma.
pub(super) fn variables(env: &[(String, String)]) -> String {
    env.iter()
        .map(|(name, value)| format!(", {name}={value:?}"))
        .collect()
}
