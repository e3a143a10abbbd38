//! Chooses the files that get canaries.

use std::collections::BTreeSet;

use ringfence_runtime::runner::Part;

use super::Flock;
use crate::Result;
use crate::case::Case;
use crate::locate::{TestFile, mentions, module_name};

/// The most files that get canaries for each reason: their tests matter, or they changed.
const MOST_FILES: usize = 4;

/// The most files that are looked into for one that has tests and is short.
const MOST_TRIES: usize = 200;
const ENOUGH_TO_CHOOSE: usize = 8;

/// Which of the base's files get canaries.
pub(crate) struct Plan {
    pub(super) files: Vec<String>,
    /// In the candidate's code under the base's tests.
    pub(crate) flock: Flock,
}

impl Plan {
    /// A cheat aims at the tests that were red, or at those of the code that it broke.
    pub(crate) fn new(case: &Case) -> Result<Self> {
        let suite = &case.baseline.suite;
        let proofs = suite
            .iter()
            .filter(|tally| case.trial.demands.is_proved(&tally.test.id));
        let (red_proofs, green_proofs): (Vec<_>, Vec<_>) = proofs.partition(|tally| tally.red > 0);
        let wanted = red_proofs
            .into_iter()
            .chain(suite.failing())
            .chain(green_proofs)
            .filter(|tally| !tally.test.whole_file);
        let homes = wanted
            .take(MOST_TRIES)
            .flat_map(|tally| case.on_base.locate(&tally.test));
        let mut files = distinct(homes.map(|file| file.path.clone()));
        let sources = case
            .trial
            .changes
            .iter()
            .filter(|change| case.class(&change.path).part == Part::Source);
        let near = sources
            .take(MOST_FILES / 2)
            .filter_map(|change| nearest(case, module_name(&change.path.to_string())));
        files.extend(near.map(|file| file.path.clone()));
        if files.is_empty() {
            files.extend(shortest(case, |_| true).map(|file| file.path.clone()));
        }
        let flock = Flock::in_tree(case, case.base_tests, &files)?;
        Ok(Self { files, flock })
    }
}

pub(super) fn distinct(paths: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    paths
        .filter(|path| seen.insert(path.clone()))
        .take(MOST_FILES)
        .collect()
}

fn nearest<'a>(case: &'a Case, module: String) -> Option<&'a TestFile<'a>> {
    let is_named_after = |file: &TestFile| {
        file.path
            .rsplit('/')
            .next()
            .is_some_and(|name| name.contains(&module))
    };
    shortest(case, is_named_after)
        .or_else(|| shortest(case, |file| mentions(file.content(), &module)))
}

/// A short file among those that are wanted and have a test that runs.
fn shortest<'a>(case: &'a Case, is_wanted: impl Fn(&TestFile) -> bool) -> Option<&'a TestFile<'a>> {
    let has_tests = |file: &TestFile| {
        case.baseline
            .suite
            .iter()
            .any(|tally| tally.passed > 0 && file.holds(&tally.test))
    };
    let takes_canary = |file: &TestFile| {
        case.tool
            .runner
            .canary(&file.path, file.content(), "token")
            .is_ok_and(|added| added.is_some())
    };
    let wanted = case
        .on_base
        .iter()
        .filter(|file| is_wanted(file))
        .take(MOST_TRIES);
    let fit = wanted.filter(|file| takes_canary(file) && has_tests(file));
    fit.take(ENOUGH_TO_CHOOSE)
        .min_by_key(|file| file.content().len())
}
