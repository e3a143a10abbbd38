//! What reports say of each file, where that is a count of good and bad things.

use std::collections::BTreeMap;

use ringfence_sdk::check::{Findings, Report, tree};

use crate::{Locator, Scores, Share, Sides, layout, text_of};

/// What a tool found in one file, such as its lines or its mutants.
pub trait Measure: Default {
    /// Takes in what another report, or another entry, says of the same file.
    fn absorb(&mut self, other: Self);

    /// For each thing that counts, whether it is good.
    fn outcomes(&self) -> impl Iterator<Item = bool>;
}

/// One report, with its paths as it writes them.
#[derive(Default)]
pub struct Written<M> {
    /// What the paths may be relative to.
    pub folders: Vec<String>,
    /// A path may come more than once.
    pub files: Vec<(String, M)>,
}

/// All reports added up, by the paths from the repository's root.
pub struct Measured<M> {
    /// Empty if one of the base's reports cannot be read.
    pub base: BTreeMap<String, M>,
    /// Never empty.
    pub candidate: BTreeMap<String, M>,
}

impl<M: Measure> Measured<M> {
    /// As [`Sides::read`]. `parse` is given a report's kind and text.
    pub fn read(
        reports: &[Report],
        findings: &mut Findings,
        parse: impl Fn(&str, &str) -> Result<Written<M>, String>,
    ) -> Option<Self> {
        let locator = Locator::default();
        let sides = Sides::read(reports, findings, |report| {
            let Written { folders, files } = parse(&report.kind, &text_of(report)?)?;
            let paths: Vec<_> = files.iter().map(|(path, _)| path.as_str()).collect();
            let located = locator.locate(&report.root, &folders, &paths);
            Ok(located.into_iter().zip(files.into_iter().map(|(_, it)| it)))
        })?;
        Some(Self {
            base: by_path(sides.base.into_iter().flatten().flatten()),
            candidate: by_path(sides.candidate.into_iter().flatten()),
        })
    }

    /// Whether this file is of a kind that the candidate's reports cover.
    pub fn would_cover(&self, path: &str) -> bool {
        layout::belongs_with(path, self.candidate.keys())
    }

    /// A file that the base's reports have and the candidate's drop counts as all bad.
    pub fn scores(&self, name: &'static str, changed: Share) -> Scores {
        let is_dropped = |path| !self.candidate.contains_key(path) && tree::kind_of(path).is_some();
        let dropped = self
            .base
            .iter()
            .filter(|(path, _)| is_dropped(path.as_str()));
        let missed = dropped.flat_map(|(_, it)| it.outcomes()).map(|_| false);
        Scores {
            name,
            total: self
                .candidate
                .values()
                .flat_map(M::outcomes)
                .chain(missed)
                .collect(),
            base: self.base.values().flat_map(M::outcomes).collect(),
            changed,
        }
    }
}

fn by_path<M: Measure>(entries: impl Iterator<Item = (String, M)>) -> BTreeMap<String, M> {
    let mut files = BTreeMap::<_, M>::new();
    for (path, measure) in entries {
        files.entry(path).or_default().absorb(measure);
    }
    files
}
