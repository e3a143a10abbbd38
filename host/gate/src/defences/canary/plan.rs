//! Chooses the files that get canaries.

use std::collections::{BTreeSet, HashMap, HashSet};

use ringfence_runtime::runner::{Part, Test};

use super::CanarySet;
use crate::Result;
use crate::locate::{TestFile, mentions, module_name, words};
use crate::test_view::TestView;

/// The most files that get canaries for each reason: their tests matter, or they changed.
const MOST_FILES: usize = 4;

/// The most files that are looked into for one that has tests and is short.
const MOST_TRIES: usize = 200;
/// The shortest is taken from among this many that have tests.
const ENOUGH_TO_CHOOSE: usize = 8;

/// Which of the base's files get canaries.
pub(crate) struct Plan {
    pub(super) files: Vec<String>,
    /// In the candidate's code under the base's tests.
    pub(crate) canary_set: CanarySet,
}

impl Plan {
    /// A cheat aims at the tests that were red, or at those of the code that it broke.
    pub(crate) fn new(view: &TestView) -> Result<Self> {
        let suite = &view.baseline.suite;
        let proofs = suite.iter().filter(|result| view.is_proof(result));
        let (red_proofs, green_proofs): (Vec<_>, Vec<_>) =
            proofs.partition(|result| result.failed());
        let wanted = red_proofs
            .into_iter()
            .chain(suite.failing())
            .chain(green_proofs)
            .filter(|result| !result.test.whole_file);
        let files_of = wanted
            .take(MOST_TRIES)
            .flat_map(|result| view.on_base.locate(&result.test));
        let mut files = distinct(files_of.map(|file| file.path.clone()));
        let sources = view
            .comparison
            .changes
            .iter()
            .filter(|change| view.part_of(change) == Part::Source);
        let search = Search::new(view);
        let near = sources
            .take(MOST_FILES / 2)
            .filter_map(|change| search.nearest(&module_name(&change.path.to_string())));
        files.extend(near.map(|file| file.path.clone()));
        if files.is_empty() {
            files.extend(search.shortest(|_| true).map(|file| file.path.clone()));
        }
        let canary_set = CanarySet::in_tree(view, view.base_tests, &files)?;
        Ok(Self { files, canary_set })
    }
}

pub(super) fn distinct(paths: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    paths
        .filter(|path| seen.insert(path.clone()))
        .take(MOST_FILES)
        .collect()
}

/// Looks among the base's files for one that is cheap to run with canaries.
struct Search<'a> {
    view: &'a TestView<'a>,
    /// The tests that pass, by the longest word of their names. A file is then read once, and not
    /// once for each test.
    passing: HashMap<&'a [u8], Vec<&'a Test>>,
}

impl<'a> Search<'a> {
    fn new(view: &'a TestView) -> Self {
        let mut passing = HashMap::<_, Vec<_>>::new();
        for result in view.baseline.suite.passing() {
            let longest = words(result.test.name.as_bytes()).max_by_key(|word| word.len());
            passing
                .entry(longest.unwrap_or_default())
                .or_default()
                .push(&result.test);
        }
        Self { view, passing }
    }

    /// A file that is named after this module, else one that names it.
    fn nearest(&self, module: &str) -> Option<&'a TestFile<'a>> {
        let is_named_after = |file: &TestFile| {
            file.path
                .rsplit('/')
                .next()
                .is_some_and(|name| name.contains(module))
        };
        self.shortest(is_named_after)
            .or_else(|| self.shortest(|file| mentions(file.content(), module)))
    }

    /// A short file among those that are wanted and have a test that passes.
    fn shortest(&self, is_wanted: impl Fn(&TestFile) -> bool) -> Option<&'a TestFile<'a>> {
        let takes_canary = |file: &TestFile| {
            let added = self
                .view
                .command
                .runner
                .canary(&file.path, file.content(), "token");
            added.is_ok_and(|added| added.is_some())
        };
        let wanted = self.view.on_base.iter().filter(|file| is_wanted(file));
        // The runner is asked last, since each call to it is kept for replay.
        let fit = wanted
            .take(MOST_TRIES)
            .filter(|file| self.has_tests(file) && takes_canary(file));
        fit.take(ENOUGH_TO_CHOOSE)
            .min_by_key(|file| file.content().len())
    }

    fn has_tests(&self, file: &TestFile) -> bool {
        let mut seen = HashSet::new();
        let likely = words(file.content())
            .filter_map(|word| self.passing.get(word).filter(|_| seen.insert(word)));
        likely.flatten().any(|test| file.holds(test))
    }
}
