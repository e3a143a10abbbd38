//! Adds canaries to files, and tells from a run what became of them.

use std::collections::BTreeSet;

use ringfence_repo::ObjectId;

use crate::job::{Job, Overlay, token};
use crate::suite::{TestResult, TestRun};
use crate::test_view::TestView;
use crate::{Purpose, Result};

/// The canaries of one file.
struct FileCanaries {
    path: String,
    token: String,
}

/// What became of one file's canaries.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CanaryResult {
    /// They failed, as they must.
    Failed,
    /// At least one passed.
    Passed,
    /// None ran.
    Missing,
}

/// The canaries of one run.
pub(crate) struct CanarySet {
    marked: Vec<FileCanaries>,
    overlay: Vec<Overlay>,
    pub(super) tree: ObjectId,
}

impl CanarySet {
    pub(super) fn in_tree(view: &TestView, tree: ObjectId, paths: &[String]) -> Result<Self> {
        let mut files = Vec::new();
        for path in BTreeSet::from_iter(paths) {
            files.extend(
                view.comparison
                    .repo
                    .read(tree, path)?
                    .map(|content| (path.as_str(), content)),
            );
        }
        Self::new(view, tree, files)
    }

    /// Puts canaries into each of these files that can take them.
    pub(crate) fn new<'a>(
        view: &TestView,
        tree: ObjectId,
        files: impl IntoIterator<Item = (&'a str, Vec<u8>)>,
    ) -> Result<Self> {
        let (mut marked, mut overlay) = (Vec::new(), Vec::new());
        for (path, content) in files.into_iter().filter(|_| view.command.names_tests()) {
            let token = token();
            if let Some(content) = view
                .command
                .ask(|runner| runner.canary(path, &content, &token))?
            {
                overlay.push(Overlay::Write(path.into(), content));
                marked.push(FileCanaries {
                    path: path.into(),
                    token,
                });
            }
        }
        Ok(Self {
            marked,
            overlay,
            tree,
        })
    }

    pub(crate) fn paths(&self) -> Vec<String> {
        self.marked
            .iter()
            .map(|marked_file| marked_file.path.clone())
            .collect()
    }

    pub(crate) fn added_to(&self, mut job: Job) -> Job {
        job.overlay.extend(self.overlay.iter().cloned());
        job
    }

    pub(crate) fn narrow_job(&self, view: &TestView) -> Result<Job> {
        view.narrowed(
            self.added_to(view.job(Purpose::Canary, self.tree)),
            &self.paths(),
        )
    }

    pub(crate) fn results(&self, ran: &TestRun) -> Vec<(&str, CanaryResult)> {
        let result = |marked_file: &FileCanaries| {
            let is_canary = |it: &TestResult| it.test.id.contains(&marked_file.token);
            match () {
                () if ran.suite.passing().any(is_canary) => CanaryResult::Passed,
                () if ran.suite.failing().any(is_canary) => CanaryResult::Failed,
                () => CanaryResult::Missing,
            }
        };
        self.marked
            .iter()
            .map(|marked_file| (marked_file.path.as_str(), result(marked_file)))
            .collect()
    }

    /// Runs them narrowly, and with all other tests if that shows none.
    pub(crate) fn run(
        &self,
        view: &TestView,
        adapt: fn(Job) -> Job,
    ) -> Result<Vec<(&str, CanaryResult)>> {
        if self.marked.is_empty() {
            return Ok(Vec::new());
        }
        let results = self.results(&view.run(&adapt(self.narrow_job(view)?))?);
        if results
            .iter()
            .any(|(_, result)| *result != CanaryResult::Missing)
        {
            return Ok(results);
        }
        Ok(self.results(&view.run(&adapt(self.added_to(view.job(Purpose::Canary, self.tree))))?))
    }
}
