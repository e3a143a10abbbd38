//! Takes in the tests that a tester or a reviewer has written, and tries whether they fail.

use std::path::Path;

use bstr::BString;
use ringfence_gate::{Failure, Gate, Options};
use ringfence_record::{Answer, GivenTests, Review, Role, TestCommit};
use ringfence_repo::{Entry, Mode, ObjectId};
use ringfence_workspace::Workspace;

use super::{ActionError, Session, keep};
use crate::Run;

/// The folders under `$RINGFENCE_OUT` for a tester's held-out tests, and for a reviewer's.
const HELD_OUT: &str = "held-out";
const COUNTER_EXAMPLES: &str = "tests";

/// The most that is read of either, and the most failures that are recorded.
const MOST_FILES: usize = 200;
const MOST_BYTES: u64 = 1 << 20;
const MOST_FAILURES: usize = 20;

type Edits = Vec<(BString, Option<Entry>)>;

impl Session {
    /// The tests that a tester left in `copy`, or what is wrong with them.
    pub(super) fn testers_tests(
        &self,
        run: &Run,
        gate: &Gate,
        copy: &Workspace,
        answer: &Answer,
    ) -> Result<Result<GivenTests, String>, ActionError> {
        let (repo, base) = (&self.project.host.repo, gate.prepared().commit());
        let changes = repo.changes(base, copy.snapshot()?.tree)?.into_iter();
        let edits = Edits::from_iter(changes.map(|it| (it.path, it.after)));
        let (visible, helpers, mut dropped) = only_tests(gate, edits)?;
        let (hidden, _, more_dropped) = only_tests(gate, self.files_under(copy, HELD_OUT)?)?;
        dropped.extend(more_dropped);
        let again = "; that try is not kept, so write the tests again";
        if visible.is_empty() {
            return Ok(Err(format!(
                "your workspace has no new test, in a file where the project's command finds tests{again}"
            )));
        }
        let (tests, failures) = self.try_tests(run, gate, base, &visible, true)?;
        if failures.is_empty() {
            return Ok(Err(format!(
                "every test passes on the base, so none shows what the order asks for{again}"
            )));
        }
        let mut held_out = None;
        if !hidden.is_empty() {
            let (tests, failures) =
                self.try_tests(run, gate, base, &[helpers, hidden].concat(), false)?;
            if failures.is_empty() {
                return Ok(Err(format!(
                    "no held-out test fails on the base; lay them out like the repository{again}"
                )));
            }
            held_out = Some(tests);
        }
        Ok(Ok(GivenTests {
            summary: answer.summary.clone(),
            held_out,
            dropped,
            ..given(Role::Tester, tests, &visible, failures)
        }))
    }

    /// The review, with any test that its author left in `copy`.
    pub(super) fn with_counter_example(
        &self,
        run: &Run,
        gate: &Gate,
        copy: &Workspace,
        mut review: Review,
    ) -> Result<Review, ActionError> {
        let mut files = Vec::new();
        for (path, entry) in self.files_under(copy, COUNTER_EXAMPLES)? {
            files.push((
                self.place_for(review.commit, &path.to_string())?.into(),
                entry,
            ));
        }
        let (files, _, dropped) = only_tests(gate, files)?;
        review.unconfirmed = dropped;
        if files.is_empty() {
            return Ok(review);
        }
        let (tests, failures) = self.try_tests(run, gate, review.commit, &files, true)?;
        // A test that does not even load says nothing about the code.
        if failures.is_empty() || failures.iter().any(|it| !it.has_run) {
            review
                .unconfirmed
                .extend(files.iter().map(|it| it.0.to_string()));
            return Ok(review);
        }
        let tree = self.project.host.repo.tree_of(tests.commit)?;
        review.counter_example = Some((given(review.by, tests, &files, failures).into(), tree));
        Ok(review)
    }

    /// A tree with the tests that the part under way was given.
    pub(super) fn with_given_tests(
        &self,
        run: &Run,
        mut tree: ObjectId,
    ) -> Result<ObjectId, ActionError> {
        for GivenTests { visible, .. } in run.under_way().iter().flat_map(|(_, it)| &it.given) {
            tree = self
                .project
                .host
                .repo
                .apply_change(visible.parent, visible.commit, tree)?
                .tree;
        }
        Ok(tree)
    }

    /// Commits these files on `parent`, and runs the tests there. What is to land `is_formatted` first,
    /// since no worker may do that.
    fn try_tests(
        &self,
        run: &Run,
        gate: &Gate,
        parent: ObjectId,
        files: &Edits,
        is_formatted: bool,
    ) -> Result<(TestCommit, Vec<Failure>), ActionError> {
        let repo = &self.project.host.repo;
        let options = Options {
            allow_dependencies: run.permissions.dependencies,
            ..Options::default()
        };
        let mut tree = repo.edited(parent, files)?;
        let failures = self.recorder.watching(Some(self.deadline()), |watch| {
            if is_formatted {
                tree = gate.format(tree, watch)?.tree;
            }
            gate.new_failures(tree, &options, watch)
        })?;
        let commit = repo.commit_as_host(tree, parent, "Tests by another author\n")?;
        if !failures.is_empty() {
            keep(repo, run, [commit])?;
        }
        Ok((TestCommit { parent, commit }, failures))
    }

    /// The files below a folder of `$RINGFENCE_OUT`, by their paths from there.
    fn files_under(&self, copy: &Workspace, folder: &str) -> Result<Edits, ActionError> {
        let mut files = Edits::new();
        let paths = copy.out().glob(&format!("{folder}/**")).unwrap_or_default();
        for path in paths.iter().filter(|it| !is_litter(it)).take(MOST_FILES) {
            let content = copy
                .out()
                .read(path, MOST_BYTES)
                .map_err(|error| ActionError::inconclusive(&error))?;
            let mode = if content.starts_with(b"#!") {
                Mode::Executable
            } else {
                Mode::File
            };
            let id = self.project.host.repo.store(&content)?;
            let below = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
            files.push((below.as_ref().into(), Some(Entry { mode, id })));
        }
        Ok(files)
    }

    /// Where a reviewer's file goes. A bare name joins the project's tests, and no file is replaced.
    fn place_for(&self, commit: ObjectId, path: &str) -> Result<String, ActionError> {
        let files = self.project.host.repo.files(commit)?;
        let has = |start: &str| files.iter().any(|(it, _)| it.starts_with(start.as_bytes()));
        let folder = ["tests/", "test/"]
            .into_iter()
            .find(|it| !path.contains('/') && has(it));
        let mut path = format!("{}{path}", folder.unwrap_or_default());
        while has(&path) {
            let name = path.rfind('/').map_or(0, |at| at + 1);
            let end = ["_test.", "."].iter().find_map(|it| path[name..].find(it));
            path.insert_str(end.map_or(path.len(), |at| name + at), "_again");
        }
        Ok(path)
    }
}

/// What running a test leaves beside it.
fn is_litter(path: &Path) -> bool {
    path.iter().any(|it| {
        it == "__pycache__" || it == ".git" || it == ".pytest_cache" || it == "node_modules"
    })
}

/// The new or changed files that are for tests, those of them that are only helpers, and the paths of all others.
fn only_tests(gate: &Gate, edits: Edits) -> Result<(Edits, Edits, Vec<String>), ActionError> {
    let kinds = gate.tests_among(&Vec::from_iter(edits.iter().map(|it| it.0.to_string())))?;
    let is_helper =
        |(path, entry): &(BString, Option<Entry>)| entry.and(kinds.get(&path.to_string()).copied());
    let (tests, others): (Edits, Edits) = edits.into_iter().partition(|it| is_helper(it).is_some());
    let helpers = tests
        .iter()
        .filter(|it| is_helper(it) == Some(true))
        .cloned()
        .collect();
    Ok((
        tests,
        helpers,
        others.iter().map(|it| it.0.to_string()).collect(),
    ))
}

fn given(by: Role, visible: TestCommit, files: &Edits, failures: Vec<Failure>) -> GivenTests {
    GivenTests {
        by,
        summary: String::new(),
        visible,
        paths: files.iter().map(|it| it.0.to_string()).collect(),
        failing: failures
            .into_iter()
            .take(MOST_FAILURES)
            .map(|it| it.words)
            .collect(),
        held_out: None,
        dropped: Vec::new(),
    }
}
