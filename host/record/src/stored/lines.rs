//! What the tests hold of each changed line of source.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What trying faults in a line showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineState {
    /// A test notices each fault that was tried in it.
    Pinned,
    /// A fault in it passes every test.
    Unpinned,
    /// No test that passes runs it.
    Unreached,
    /// Neither was shown.
    Untried,
}

/// The changed lines of one file that hold logic, by their numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct FileLines {
    /// From the repository's root.
    pub path: String,
    /// See [`LineState::Pinned`].
    pub pinned: Vec<u32>,
    /// Each with the fault that passes, as in "with `>` for `>=`".
    pub unpinned: Vec<(u32, String)>,
    /// See [`LineState::Unreached`].
    pub unreached: Vec<u32>,
    /// See [`LineState::Untried`].
    pub untried: Vec<u32>,
}

/// How many changed lines are in each [`LineState`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[expect(missing_docs, reason = "each is named after its state")]
pub struct LineCounts {
    pub pinned: usize,
    pub unpinned: usize,
    pub unreached: usize,
    pub untried: usize,
}

impl FileLines {
    /// Each line in order, with its state and any fault that passes in it.
    pub fn each(&self) -> Vec<(u32, LineState, &str)> {
        let plain = [
            (&self.pinned, LineState::Pinned),
            (&self.unreached, LineState::Unreached),
            (&self.untried, LineState::Untried),
        ];
        let plain = (plain.into_iter())
            .flat_map(|(lines, state)| lines.iter().map(move |it| (*it, state, "")));
        let unpinned =
            (self.unpinned.iter()).map(|(line, fault)| (*line, LineState::Unpinned, &**fault));
        let mut all = Vec::from_iter(plain.chain(unpinned));
        all.sort_by_key(|it| it.0);
        all
    }
}

impl LineState {
    /// What it means for a line. `fault` is the one that passes, if any does.
    pub fn explained(self, fault: &str) -> String {
        match self {
            Self::Pinned => "a test notices each fault that was tried here".into(),
            Self::Unpinned => format!("{fault} every test still passes"),
            Self::Unreached => "no test runs this line".into(),
            Self::Untried => "no fault was tried in this line".into(),
        }
    }
}

impl LineCounts {
    /// Over these files.
    pub fn of<'a>(files: impl IntoIterator<Item = &'a FileLines>) -> Self {
        files.into_iter().fold(Self::default(), |sum, file| Self {
            pinned: sum.pinned + file.pinned.len(),
            unpinned: sum.unpinned + file.unpinned.len(),
            unreached: sum.unreached + file.unreached.len(),
            untried: sum.untried + file.untried.len(),
        })
    }

    /// Those that a person still has to read.
    pub fn to_read(self) -> usize {
        self.unpinned + self.unreached + self.untried
    }

    /// All of them.
    pub fn all(self) -> usize {
        self.pinned + self.to_read()
    }
}

impl fmt::Display for LineCounts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let plural = if self.all() == 1 { "" } else { "s" };
        write!(
            out,
            "{} of {} changed line{plural} pinned",
            self.pinned,
            self.all()
        )?;
        let others = [
            (self.unpinned, "unpinned"),
            (self.unreached, "unreached"),
            (self.untried, "untried"),
        ];
        (others.iter().filter(|it| it.0 > 0))
            .try_for_each(|(count, state)| write!(out, ", {count} {state}"))
    }
}
