//! One test command's view of one change: which files are tests, and the trees that mix both sides.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::BString;
use ringfence_repo::{Change, Entry, ObjectId, Repo};
use ringfence_runtime::runner::{Class, Part};
use ringfence_workspace::names_dependencies;

use crate::baseline::Baseline;
use crate::bench::Bench;
use crate::job::{Job, Overlay};
use crate::locate::{TestFiles, is_regular};
use crate::options::Demands;
use crate::probe::Sight;
use crate::suite::Ran;
use crate::tool::Tool;
use crate::{Purpose, Result};

/// The most deleted files whose tests are compared with those of each new one.
const MOST_ORIGINS: usize = 32;

/// What holds for all commands that judge one candidate.
pub(crate) struct Trial<'a> {
    pub(crate) repo: &'a Repo,
    pub(crate) demands: &'a Demands<'a>,
    pub(crate) base: ObjectId,
    pub(crate) candidate: ObjectId,
    pub(crate) base_files: &'a [(BString, Entry)],
    pub(crate) candidate_files: Vec<(BString, Entry)>,
    pub(crate) changes: Vec<Change>,
}

pub(crate) struct Case<'a> {
    pub(crate) trial: &'a Trial<'a>,
    pub(crate) bench: &'a Bench<'a>,
    pub(crate) tool: &'a Tool,
    pub(crate) baseline: &'a Arc<Ran>,
    pub(crate) sight: &'a Sight,
    /// Of every path on either side, and of the held-out files.
    pub(crate) classes: BTreeMap<String, Class>,
    pub(crate) on_base: TestFiles<'a>,
    pub(crate) on_candidate: TestFiles<'a>,
    /// The changed files whose tests, test data or test configuration differ.
    pub(crate) altered: Vec<Altered>,
    /// The candidate's code under the base's tests, but for those that may change.
    pub(crate) base_tests: ObjectId,
}

pub(crate) struct Altered {
    pub(crate) path: String,
    pub(crate) part: Part,
    pub(crate) change: Change,
    pub(crate) may_change: bool,
    /// The file with the base's tests in it.
    pub(crate) restored: Option<Entry>,
}

impl<'a> Case<'a> {
    pub(crate) fn new(
        trial: &'a Trial,
        bench: &'a Bench,
        tool: &'a Tool,
        baseline: &'a Baseline,
    ) -> Result<Self> {
        let changed = trial.changes.iter().map(|change| change.path.to_string());
        let held_out = trial.demands.held_out.iter().map(|file| file.path.clone());
        let paths: BTreeSet<_> = tool
            .subject
            .paths
            .iter()
            .cloned()
            .chain(changed)
            .chain(held_out)
            .collect();
        let classes = tool.classify(paths.into_iter().collect())?;
        let mut case = Self {
            on_base: TestFiles::new(trial.repo, trial.base_files, &classes),
            on_candidate: TestFiles::new(trial.repo, &trial.candidate_files, &classes),
            trial,
            bench,
            tool,
            baseline: &baseline.ran,
            sight: &baseline.sight,
            classes,
            altered: Vec::new(),
            base_tests: trial.candidate,
        };
        case.altered = case.find_altered()?;
        let edits: Vec<_> = case
            .protected()
            .map(|file| (file.change.path.clone(), file.restored))
            .collect();
        case.base_tests = trial.repo.edited(trial.candidate, &edits)?;
        Ok(case)
    }

    pub(crate) fn class(&self, path: &BString) -> Class {
        self.classes[&path.to_string()]
    }

    /// The altered files that `may-change` does not cover.
    pub(crate) fn protected(&self) -> impl Iterator<Item = &Altered> {
        self.altered.iter().filter(|file| !file.may_change)
    }

    /// The altered files that `may-change` covers.
    pub(crate) fn free(&self) -> impl Iterator<Item = &Altered> {
        self.altered.iter().filter(|file| file.may_change)
    }

    fn find_altered(&self) -> Result<Vec<Altered>> {
        let moves = self.moves_of_mixed_source()?;
        let mut altered = Vec::new();
        for change in &self.trial.changes {
            let class = self.class(&change.path);
            let origin = moves.get(&change.path).copied().unwrap_or(change);
            let restored = match class.part {
                Part::Test | Part::Support => change.before,
                Part::Source if change.after.is_none() => None,
                _ if class.mixed => self.graft(&change.path, origin.before, change.after)?,
                _ => change.after,
            };
            let may_change = [change, origin]
                .iter()
                .any(|each| self.trial.demands.may_change.matches(each.path.to_string()));
            if restored != change.after {
                altered.push(Altered {
                    path: change.path.to_string(),
                    part: class.part,
                    change: change.clone(),
                    may_change,
                    restored,
                });
            }
        }
        Ok(altered)
    }

    /// By its new path, the deletion of each source file that took its tests along.
    fn moves_of_mixed_source(&self) -> Result<BTreeMap<BString, &Change>> {
        let is_mixed_source = |class: Class| class.mixed && class.part == Part::Source;
        let sources = self
            .trial
            .changes
            .iter()
            .filter(|change| is_mixed_source(self.class(&change.path)));
        let gone: Vec<_> = sources
            .clone()
            .filter(|change| change.after.is_none())
            .collect();
        let mut moves = BTreeMap::new();
        if gone.is_empty() {
            return Ok(moves);
        }
        for (old, new) in self
            .trial
            .repo
            .moves(self.trial.base, self.trial.candidate)?
        {
            moves.extend(
                gone.iter()
                    .find(|change| change.path == old)
                    .map(|change| (new, *change)),
            );
        }
        // Git loses sight of a file whose code was rewritten, but the same tests give it away.
        for new in sources.filter(|change| change.before.is_none()) {
            if moves.contains_key(&new.path) || self.graft(&new.path, None, new.after)? == new.after
            {
                continue;
            }
            for old in gone.iter().take(MOST_ORIGINS) {
                if self.graft(&new.path, old.before, new.after)? == new.after {
                    moves.insert(new.path.clone(), old);
                }
            }
        }
        Ok(moves)
    }

    /// One version's test parts with the rest of another. An absent file counts as empty.
    fn graft(
        &self,
        path: &BString,
        tests: Option<Entry>,
        code: Option<Entry>,
    ) -> Result<Option<Entry>> {
        let repo = self.trial.repo;
        let Some(shape) = code
            .or(tests)
            .filter(|_| tests.iter().chain(&code).all(is_regular))
        else {
            return Ok(tests);
        };
        let read = |entry: Option<Entry>| entry.map_or(Ok(Vec::new()), |entry| repo.blob(entry.id));
        let (from_tests, from_code) = (read(tests)?, read(code)?);
        let joined = self
            .tool
            .ask(|runner| runner.graft(&path.to_string(), &from_tests, &from_code))?;
        if joined == from_code {
            return Ok(code);
        }
        Ok(Some(Entry {
            id: repo.store(&joined)?,
            ..shape
        }))
    }

    /// The base's code under the candidate's tests, and with the dependencies that those may need.
    pub(crate) fn candidate_tests(&self) -> Result<ObjectId> {
        let mut edits = Vec::new();
        for Altered { change, part, .. } in &self.altered {
            let entry = match part {
                Part::Test | Part::Support => change.after,
                _ if change.before.is_none() => continue,
                _ => self.graft(&change.path, change.after, change.before)?,
            };
            edits.push((change.path.clone(), entry));
        }
        let needed = self.trial.changes.iter().filter(|change| {
            self.bench.has_new_dependencies() && names_dependencies(change.path.as_ref())
        });
        edits.extend(needed.map(|change| (change.path.clone(), change.after)));
        Ok(self.trial.repo.edited(self.trial.base, &edits)?)
    }

    /// A run of all the command's tests on a tree.
    pub(crate) fn job(&self, purpose: Purpose, tree: ObjectId) -> Job {
        Job::new(self.tool, purpose, tree)
    }

    /// The same run, sparing the test files other than these. It may not work, as when a test
    /// imports from another, so whoever gets a surprise from it tries the whole.
    pub(crate) fn narrowed(&self, mut job: Job, keep: &[String]) -> Result<Job> {
        if keep.is_empty() {
            return Ok(job);
        }
        let others = self
            .classes
            .iter()
            .filter(|(path, class)| class.part == Part::Test && !keep.contains(path));
        let others: Vec<_> = others.map(|(path, _)| path.clone()).collect();
        let narrowing = self.tool.ask(|runner| runner.narrow(keep, &others))?;
        job.overlay
            .extend(narrowing.remove.into_iter().map(Overlay::Remove));
        job.env.extend(narrowing.env);
        Ok(job)
    }

    pub(crate) fn run(&self, job: &Job) -> Result<Arc<Ran>> {
        self.bench.run(self.tool, job)
    }

    pub(crate) fn as_written(&self) -> Result<Arc<Ran>> {
        if self.base_tests == self.trial.candidate {
            return self.under_base_tests();
        }
        self.run(&self.job(Purpose::Candidate, self.trial.candidate))
    }

    /// The same run as [`as_written`](Self::as_written), where the change touches no test.
    pub(crate) fn under_base_tests(&self) -> Result<Arc<Ran>> {
        let purpose = if self.base_tests == self.trial.candidate {
            Purpose::Candidate
        } else {
            Purpose::BaseTests
        };
        self.run(&self.job(purpose, self.base_tests).guarding(&self.classes))
    }
}
