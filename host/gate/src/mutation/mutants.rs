//! The mutants of some files, and what is known of each.

use ringfence_record::LineState;
use ringfence_runtime::runner::{File, Mutant};

use crate::job::Overlay;

/// What has become of a mutant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    /// Nothing yet.
    Open,
    /// It passed some tests, or seemed to. A run of them all has yet to show that.
    Suspected,
    /// It passed every test.
    Passed,
    /// A test that passes without it failed or hung.
    Caught,
    /// It does not build or load, and counts for nothing.
    Void,
    /// It is not to be tried.
    Skipped,
}

#[derive(Clone)]
pub(super) struct Tried {
    /// Its file, by its index.
    pub(super) file: usize,
    pub(super) mutant: Mutant,
    pub(super) fate: Fate,
    /// Whether a test runs its place, if a harness has told.
    pub(super) is_reached: Option<bool>,
    /// Whether it passed the tests that the last harness saw reach it.
    pub(super) is_missed: bool,
}

#[derive(Default)]
pub(super) struct Mutants {
    pub(super) files: Vec<File>,
    /// By file and line.
    pub(super) all: Vec<Tried>,
}

impl Tried {
    pub(super) fn is_in_line_of(&self, other: &Self) -> bool {
        (self.file, self.mutant.line) == (other.file, other.mutant.line)
    }

    /// Whether it is a real fault, and no probe, and has this fate.
    pub(super) fn is(&self, fate: Fate) -> bool {
        self.fate == fate && !self.mutant.probe
    }

    pub(super) fn is_undecided(&self) -> bool {
        matches!(self.fate, Fate::Open | Fate::Suspected | Fate::Skipped)
    }

    pub(super) fn is_unreached(&self) -> bool {
        self.is_reached == Some(false)
    }
}

impl Mutants {
    pub(super) fn add(&mut self, file: File, mut mutants: Vec<Mutant>) {
        mutants.sort_by_key(|it| (it.line, it.probe));
        self.all.extend(mutants.into_iter().map(|mutant| Tried {
            file: self.files.len(),
            mutant,
            fate: Fate::Open,
            is_reached: None,
            is_missed: false,
        }));
        self.files.push(file);
    }

    /// The mutants of each line.
    pub(super) fn lines(&self) -> impl Iterator<Item = &[Tried]> {
        self.all.chunk_by(Tried::is_in_line_of)
    }

    pub(super) fn any(&self, fate: Fate) -> bool {
        self.all.iter().any(|it| it.is(fate))
    }

    /// Gives those of one fate another.
    pub(super) fn turn(&mut self, from: Fate, to: Fate) {
        (self.all.iter_mut().filter(|it| it.fate == from)).for_each(|it| it.fate = to);
    }
}

/// The files with these mutants written in. They are in order, and do not overlap.
pub(super) fn overlay(files: &[File], mutants: &[&Tried]) -> Vec<Overlay> {
    let mutated = |mutants: &[&Tried]| {
        let File { path, content } = &files[mutants[0].file];
        let mut content = content.clone();
        for Tried { mutant, .. } in mutants.iter().rev() {
            content.replace_range(
                mutant.start as usize..mutant.end as usize,
                &mutant.replacement,
            );
        }
        Overlay::Write(path.clone(), content.into())
    };
    mutants
        .chunk_by(|a, b| a.file == b.file)
        .map(mutated)
        .collect()
}

/// What a line's mutants show, with the fault that passes if it is unpinned.
pub(super) fn state_of(line: &[Tried]) -> (LineState, &str) {
    let passed = || line.iter().filter(|it| it.fate == Fate::Passed);
    let is_run = line
        .iter()
        .any(|it| it.fate == Fate::Caught || it.is_reached == Some(true));
    if !is_run && passed().any(|it| it.mutant.probe || it.is_unreached()) {
        (LineState::Unreached, "")
    } else if let Some(survivor) = passed().next() {
        (LineState::Unpinned, &survivor.mutant.fault)
    } else if line.iter().any(|it| it.is_undecided() && !it.mutant.probe)
        || !line.iter().any(|it| it.is(Fate::Caught))
    {
        (LineState::Untried, "")
    } else {
        (LineState::Pinned, "")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a mutant: caught, passed, never reached, void or open. A capital is a probe.
    fn state(letters: &str) -> LineState {
        let tried = |letter: char| Tried {
            file: 0,
            mutant: Mutant {
                line: 1,
                start: 0,
                end: 0,
                replacement: String::new(),
                fault: String::new(),
                probe: letter.is_uppercase(),
            },
            fate: match letter.to_ascii_lowercase() {
                'c' => Fate::Caught,
                'p' | 'n' => Fate::Passed,
                'v' => Fate::Void,
                _ => Fate::Open,
            },
            is_reached: (letter == 'n').then_some(false),
            is_missed: false,
        };
        state_of(&Vec::from_iter(letters.chars().map(tried))).0
    }

    #[test]
    fn a_line_is_pinned_only_if_a_fault_was_caught_and_none_is_left() {
        for (states, expected) in [
            ("c cv cO cC", LineState::Pinned),
            ("cp p pC cn po", LineState::Unpinned),
            ("nn nv pP P", LineState::Unreached),
            ("co o v vC C", LineState::Untried),
        ] {
            states
                .split(' ')
                .for_each(|it| assert_eq!(state(it), expected, "{it}"));
        }
    }
}
