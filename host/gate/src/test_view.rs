//! One test command's view of one change: which files are tests, and the trees that mix both sides.

use std::collections::{BTreeMap, BTreeSet};

use ringfence_repo::{Change, ObjectId};
use ringfence_runtime::runner::{Class, Part};

use crate::altered::{Altered, Grafter};
use crate::baseline::Baseline;
use crate::comparison::Comparison;
use crate::gate_command::GateCommand;
use crate::job::{Job, Overlay};
use crate::job_runner::JobRunner;
use crate::locate::{TestFiles, mentions, module_name};
use crate::misfiled;
use crate::pairing::Unstable;
use crate::probe::ProbeResult;
use crate::suite::{TestResult, TestRun};
use crate::{Purpose, Result};

/// The most test files that are near to a change only by naming it.
const MOST_NEAR: usize = 8;

/// What the defences of one test command work from, and ask for their runs.
pub(crate) struct TestView<'a> {
    pub(crate) comparison: &'a Comparison<'a>,
    pub(crate) job_runner: &'a JobRunner<'a>,
    pub(crate) command: &'a GateCommand,
    pub(crate) baseline: &'a TestRun,
    pub(crate) probed: &'a ProbeResult,
    /// Of every path on either side, and of the held-out files.
    pub(crate) classes: BTreeMap<String, Class>,
    pub(crate) on_base: TestFiles<'a>,
    pub(crate) on_candidate: TestFiles<'a>,

    pub(crate) altered: Vec<Altered>,
    /// The candidate's code under the base's tests, but for those that may change.
    pub(crate) base_tests: ObjectId,
}

impl<'a> TestView<'a> {
    pub(crate) fn new(
        comparison: &'a Comparison,
        job_runner: &'a JobRunner,
        command: &'a GateCommand,
        baseline: &'a Baseline,
    ) -> Result<Self> {
        let held_out = comparison.requirements.hidden().map(|file| &file.path);
        let paths = command.base_paths.iter().chain(&comparison.changed_paths);
        let mut classes = command.classify(BTreeSet::from_iter(paths.chain(held_out)))?;
        misfiled::protect(comparison, command, &baseline.ran, &mut classes)?;
        let mut altered = Grafter {
            comparison,
            command,
            classes: &classes,
        }
        .altered()?;
        let protected = altered.iter().filter(|file| !file.may_change);
        let restoring: Vec<_> = protected
            .map(|file| (file.change.path.clone(), file.restored))
            .collect();
        let guessed = misfiled::guessed(comparison, &classes, &altered)?;
        altered.extend(guessed);
        Ok(Self {
            comparison,
            job_runner,
            command,
            baseline: &baseline.ran,
            probed: &baseline.probed,
            on_base: TestFiles::new(comparison.repo, comparison.base_files, &classes),
            on_candidate: TestFiles::new(comparison.repo, &comparison.candidate_files, &classes),
            classes,
            altered,
            base_tests: comparison.repo.edited(comparison.candidate, &restoring)?,
        })
    }

    pub(crate) fn part_of(&self, change: &Change) -> Part {
        self.classes[&change.path.to_string()].part
    }

    /// Whether the candidate differs from its own code under the base's tests.
    pub(crate) fn alters_protected_tests(&self) -> bool {
        self.base_tests != self.comparison.candidate
    }

    /// Whether a glob of `proves` names this test.
    pub(crate) fn is_proof(&self, result: &TestResult) -> bool {
        let mut globs = self.comparison.requirements.proves.iter();
        globs.any(|glob| glob.matches(&result.test.id))
    }

    /// The test files that changed or are named after one of these files, or else that name one.
    /// None if there is only one.
    pub(crate) fn tests_near<'p>(&self, sources: impl Iterator<Item = &'p str>) -> Vec<String> {
        let modules = Vec::from_iter(sources.map(module_name));
        let tests = Vec::from_iter(self.on_candidate.iter().filter(|it| it.part == Part::Test));
        let mut near = tests.clone();
        near.retain(|file| {
            let name = file.path.rsplit('/').next().unwrap_or_default();
            self.comparison.changed_paths.contains(&file.path)
                || modules.iter().any(|it| name.contains(it))
        });
        if near.is_empty() {
            let naming = tests
                .iter()
                .filter(|file| modules.iter().any(|it| mentions(file.content(), it)));
            near.extend(naming.take(MOST_NEAR));
        }
        near.into_iter()
            .map(|it| it.path.clone())
            .filter(|_| tests.len() > 1)
            .collect()
    }

    /// The altered files that `may-change` does not cover.
    pub(crate) fn protected(&self) -> impl Iterator<Item = &Altered> {
        self.altered.iter().filter(|file| !file.may_change)
    }

    /// The altered files that `may-change` covers.
    pub(crate) fn allowed_to_change(&self) -> impl Iterator<Item = &Altered> {
        self.altered.iter().filter(|file| file.may_change)
    }

    /// The base's code under the candidate's tests, and with the dependencies that those may need.
    pub(crate) fn candidate_tests(&self) -> Result<ObjectId> {
        let Self {
            comparison,
            command,
            classes,
            ..
        } = self;
        let grafter = Grafter {
            comparison,
            command,
            classes,
        };
        let mut edits = Vec::new();
        for Altered { change, part, .. } in self.altered.iter().filter(|it| !it.is_guessed) {
            let entry = match part {
                Part::Test | Part::Support => change.after,
                _ if change.before.is_none() => continue,
                _ => grafter.graft(&change.path, change.after, change.before)?,
            };
            edits.push((change.path.clone(), entry));
        }
        let needed = self.comparison.changes.iter().filter(|change| {
            self.job_runner.has_new_dependencies()
                && self.job_runner.is_manifest(change.path.as_ref())
        });
        edits.extend(needed.map(|change| (change.path.clone(), change.after)));
        Ok(self.comparison.repo.edited(self.comparison.base, &edits)?)
    }

    /// As `base_tests`, with the base's version of what is only guessed to be for tests too, if any is.
    pub(crate) fn base_tests_and_guesses(&self) -> Result<Option<ObjectId>> {
        let guessed = self.protected().filter(|file| file.is_guessed);
        let edits = Vec::from_iter(guessed.map(|file| (file.change.path.clone(), file.restored)));
        let tree = self.comparison.repo.edited(self.base_tests, &edits)?;
        Ok((tree != self.base_tests).then_some(tree))
    }

    /// A run of all the command's tests on a tree.
    pub(crate) fn job(&self, purpose: Purpose, tree: ObjectId) -> Job {
        Job::new(self.command, purpose, tree)
    }

    /// The same run, sparing the test files other than these. It may not work, as when a test
    /// imports from another, so whoever gets a surprise from it tries the whole.
    pub(crate) fn narrowed(&self, job: Job, keep: &[String]) -> Result<Job> {
        narrowed(self.command, &self.classes, job, keep)
    }

    /// A job's run, aligned to the baseline. All who ask for a job share one run.
    pub(crate) fn run(&self, job: &Job) -> Result<TestRun> {
        self.aligned(&*self.job_runner.run(self.command, job)?)
    }

    /// As [`run`](Self::run), but a run of the caller's own.
    pub(crate) fn run_afresh(&self, job: &Job) -> Result<TestRun> {
        let (run, _) = self.job_runner.run_once(self.command, job, None)?;
        self.aligned(&TestRun::read(self.command, run)?)
    }

    /// The candidate's own tests on its own code.
    pub(crate) fn as_written(&self) -> Result<TestRun> {
        self.run(&self.written_job())
    }

    /// The base's tests on the candidate's code. Where the change alters none, the run as written.
    pub(crate) fn under_base_tests(&self) -> Result<TestRun> {
        self.run(&self.base_tests_job())
    }

    fn written_job(&self) -> Job {
        match self.alters_protected_tests() {
            true => self.job(Purpose::Candidate, self.comparison.candidate),
            false => self.base_tests_job(),
        }
    }

    fn base_tests_job(&self) -> Job {
        let purpose = match self.alters_protected_tests() {
            true => Purpose::BaseTests,
            false => Purpose::Candidate,
        };
        self.job(purpose, self.base_tests).guarding(&self.classes)
    }

    fn aligned(&self, ran: &TestRun) -> Result<TestRun> {
        let base = &self.baseline.suite;
        let unstable = match ran.has_results() && self.may_have_unstable_ids()? {
            true => {
                let again = self.job(Purpose::Retry, self.comparison.base).on_base();
                Unstable::between(base, &self.job_runner.run(self.command, &again)?.suite)
            }
            false => Unstable::default(),
        };
        Ok(ran.with(ran.suite.aligned(base, &unstable)))
    }

    /// Only a second run of the base can tell, which is made if the change seems to rename tests.
    fn may_have_unstable_ids(&self) -> Result<bool> {
        let written = self.job_runner.run(self.command, &self.written_job())?;
        Ok(Unstable::is_suspected(&self.baseline.suite, &written.suite))
    }
}

/// A job that spares the test files other than `keep`. With none to keep, it runs all.
pub(crate) fn narrowed(
    command: &GateCommand,
    classes: &BTreeMap<String, Class>,
    mut job: Job,
    keep: &[String],
) -> Result<Job> {
    if keep.is_empty() {
        return Ok(job);
    }
    let kept = BTreeSet::from_iter(keep);
    let others = classes
        .iter()
        .filter(|(path, class)| class.part == Part::Test && !kept.contains(path));
    let others: Vec<_> = others.map(|(path, _)| path.clone()).collect();
    let narrowing = command.ask(|runner| runner.narrow(keep, &others))?;
    job.overlay
        .extend(narrowing.remove.into_iter().map(Overlay::Remove));
    job.env.extend(narrowing.env);
    Ok(job)
}
