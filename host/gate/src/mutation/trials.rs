//! Decides which tests to run for some mutants, and in which way.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ringfence_repo::ObjectId;
use ringfence_runtime::runner::Outcome;

use super::{Fate, Mutants};
use crate::job::Job;
use crate::suite::TestRun;
use crate::test_view::TestView;
use crate::{Purpose, Result};

/// Tests that take longer than this are worth narrowing: for each mutant, and for a harness.
const SLOW_FOR_ONE: Duration = Duration::from_millis(1000);
const SLOW_FOR_ALL: Duration = Duration::from_secs(1);

/// One command's tests in one tree.
pub(super) struct Trials<'a> {
    pub(super) view: &'a TestView<'a>,
    pub(super) tree: ObjectId,
    /// All of them with no mutant.
    pub(super) whole: TestRun,
    pub(super) deadline: Instant,
    /// The ids of the tests whose failing says nothing about a mutant.
    pub(super) unreliable: Mutex<BTreeSet<String>>,
    /// The names of the tests that have caught a mutant in a run without a harness.
    pub(super) catchers: Mutex<BTreeSet<String>>,
}

/// Some test files, or with none all of them.
pub(super) type Selection<'a> = &'a [String];

impl<'a> Trials<'a> {
    pub(super) fn new(
        view: &'a TestView,
        tree: ObjectId,
        whole: TestRun,
        deadline: Instant,
    ) -> Self {
        let flaky = (view.baseline.suite.iter().chain(whole.suite.iter()))
            .filter(|it| it.test.outcome == Outcome::Flaky);
        let unreliable = Mutex::new(flaky.map(|it| it.test.id.clone()).collect());
        Self {
            view,
            tree,
            whole,
            deadline,
            unreliable,
            catchers: Mutex::default(),
        }
    }

    /// Tries the open mutants until each line has a survivor, or none is left. If it is to be
    /// `thorough`, a survivor does not end a line. `are_own` says that this command's runner proposed them.
    pub(super) fn settle(
        &self,
        mutants: &mut Mutants,
        are_own: bool,
        thorough: bool,
    ) -> Result<()> {
        let near = self.near(mutants);
        if are_own {
            if self.whole.run.duration > SLOW_FOR_ALL && !near.is_empty() {
                self.with_harness(mutants, &near, &[])?;
            }
            self.with_harness(mutants, &[], &[])?;
        }
        self.one_by_one(mutants, &near, thorough)
    }

    /// A run of these tests that ends by the deadline, unless that is too close for it.
    pub(super) fn job(&self, tests: Selection, usual: Duration) -> Result<Option<Job>> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left <= usual {
            return Ok(None);
        }
        let job = self.view.job(Purpose::Mutants, self.tree);
        let timeout = job.timeout.min(left);
        self.view.narrowed(Job { timeout, ..job }, tests).map(Some)
    }

    /// The test files near the open mutants. None if running all takes little longer.
    pub(super) fn near(&self, mutants: &Mutants) -> Vec<String> {
        let open = mutants.all.iter().filter(|it| it.fate == Fate::Open);
        let files = BTreeSet::from_iter(open.map(|it| it.file));
        if files.is_empty() || self.whole.run.duration < SLOW_FOR_ONE {
            return Vec::new();
        }
        self.view
            .tests_near(files.into_iter().map(|it| &*mutants.files[it].path))
    }
}
