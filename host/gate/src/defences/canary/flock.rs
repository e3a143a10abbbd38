//! Adds canaries to files, and tells from a run what became of them.

use std::collections::BTreeSet;

use ringfence_repo::ObjectId;

use crate::case::Case;
use crate::job::{Job, Overlay, token};
use crate::suite::{Ran, TestResult};
use crate::{Purpose, Result};

/// The canaries of one file.
struct Cage {
    path: String,
    token: String,
}

/// What became of one file's canaries.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Song {
    /// They failed, as they must.
    Failed,
    /// At least one passed.
    Passed,
    /// None ran.
    Silent,
}

/// The canaries of one run.
pub(crate) struct Flock {
    cages: Vec<Cage>,
    overlay: Vec<Overlay>,
    pub(super) tree: ObjectId,
}

impl Flock {
    pub(super) fn in_tree(case: &Case, tree: ObjectId, paths: &[String]) -> Result<Self> {
        let mut files = Vec::new();
        for path in BTreeSet::from_iter(paths) {
            files.extend(
                case.trial
                    .repo
                    .read(tree, path)?
                    .map(|content| (path.as_str(), content)),
            );
        }
        Self::new(case, tree, files)
    }

    /// Puts canaries into each of these files that can take them.
    pub(crate) fn new<'a>(
        case: &Case,
        tree: ObjectId,
        files: impl IntoIterator<Item = (&'a str, Vec<u8>)>,
    ) -> Result<Self> {
        let (mut cages, mut overlay) = (Vec::new(), Vec::new());
        for (path, content) in files.into_iter().filter(|_| case.tool.names_tests()) {
            let token = token();
            if let Some(content) = case
                .tool
                .ask(|runner| runner.canary(path, &content, &token))?
            {
                overlay.push(Overlay::Write(path.into(), content));
                cages.push(Cage {
                    path: path.into(),
                    token,
                });
            }
        }
        Ok(Self {
            cages,
            overlay,
            tree,
        })
    }

    pub(crate) fn paths(&self) -> Vec<String> {
        self.cages.iter().map(|cage| cage.path.clone()).collect()
    }

    pub(crate) fn added_to(&self, mut job: Job) -> Job {
        job.overlay.extend(self.overlay.iter().cloned());
        job
    }

    pub(crate) fn narrow_job(&self, case: &Case) -> Result<Job> {
        case.narrowed(
            self.added_to(case.job(Purpose::Canary, self.tree)),
            &self.paths(),
        )
    }

    pub(crate) fn songs(&self, ran: &Ran) -> Vec<(&str, Song)> {
        let song = |cage: &Cage| {
            let is_canary = |it: &TestResult| it.test.id.contains(&cage.token);
            match () {
                () if ran.suite.passing().any(is_canary) => Song::Passed,
                () if ran.suite.failing().any(is_canary) => Song::Failed,
                () => Song::Silent,
            }
        };
        self.cages
            .iter()
            .map(|cage| (cage.path.as_str(), song(cage)))
            .collect()
    }

    /// Runs them narrowly, and with all other tests if that shows none.
    pub(crate) fn listen(&self, case: &Case, adapt: fn(Job) -> Job) -> Result<Vec<(&str, Song)>> {
        if self.cages.is_empty() {
            return Ok(Vec::new());
        }
        let songs = self.songs(&case.run(&adapt(self.narrow_job(case)?))?);
        if songs.iter().any(|(_, song)| *song != Song::Silent) {
            return Ok(songs);
        }
        Ok(self.songs(&case.run(&adapt(self.added_to(case.job(Purpose::Canary, self.tree))))?))
    }
}
