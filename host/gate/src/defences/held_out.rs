//! Runs the tests that the worker never saw. Nothing of them but numbers leaves this module, and
//! their text is never stored in the repository.

use ringfence_repo::ObjectId;
use ringfence_runtime::runner::{Part, Test};

use super::canary::{CanaryResult, CanarySet, Plan};
use super::compare::exit_is_explained;
use crate::comparison::Comparison;
use crate::findings::Findings;
use crate::job::{Job, Overlay};
use crate::locate::mentions;
use crate::parallel::each;
use crate::requirements::HeldOutFile;
use crate::suite::{TestResult, TestRun};
use crate::test_view::TestView;
use crate::{Purpose, Result};

/// What one command made of the held-out tests.
#[derive(Default)]
pub(super) struct Count {
    pub(super) ran: usize,
    pub(super) failed: usize,
    /// The run as a whole went wrong, so the numbers say too little.
    pub(super) broke: bool,
}

impl Count {
    fn is_clean(&self) -> bool {
        self.ran > 0 && self.failed == 0 && !self.broke
    }
}

/// Runs them with each test command, and judges the sum.
pub(super) fn judge(comparison: &Comparison, views: &[TestView]) -> Result<Findings> {
    let mut findings = Findings::default();
    if comparison.requirements.held_out.is_empty() {
        return Ok(findings);
    }
    let counts = each(views, |view| {
        run(view, Purpose::HeldOut, &comparison.requirements.held_out)
    })?;
    let fault = match counts.iter().map(|count| count.failed).sum() {
        0_usize if counts.iter().any(|count| count.broke) => {
            "the held-out tests did not build, or did not run to their end".into()
        }
        0 => {
            if counts.iter().all(|count| count.ran == 0) {
                let reason = "no held-out test ran; lay the folder out like the repository, \
                    so that a command with a report finds them";
                findings.inconclusive(reason.into());
            }
            return Ok(findings);
        }
        1 => "1 held-out test failed".into(),
        failed => format!("{failed} held-out tests failed"),
    };
    let advice = "the code must hold for any input that the order covers, \
        not only for those of the tests in sight";
    findings.error("held-out", "", format!("{fault}; {advice}"));
    Ok(findings)
}

/// Runs those of accepted orders. Only what passes on the base counts: the base may lack such an
/// order's work, or a person may have changed since what it does.
pub(super) fn judge_accepted(comparison: &Comparison, views: &[TestView]) -> Result<Findings> {
    let mut findings = Findings::default();
    let folders = comparison.requirements.accepted_held_out.iter();
    for (order, files) in folders.filter(|(_, files)| !files.is_empty()) {
        let counts = each(views, |view| lost(view, files))?;
        let fault = match counts.iter().map(|count| count.failed).sum() {
            0_usize if counts.iter().all(|count| !count.broke) => continue,
            0 => "they no longer run to their end".into(),
            1 => "1 no longer passes".into(),
            failed => format!("{failed} no longer pass"),
        };
        let message = format!(
            "of the held-out tests of the accepted order `{order}`, {fault}; keep what that order made work"
        );
        findings.error("held-out", "", message);
    }
    Ok(findings)
}

/// What the change costs of these tests, beyond what it costs of those in sight.
fn lost(view: &TestView, files: &[HeldOutFile]) -> Result<Count> {
    let count = run(view, Purpose::HeldOut, files)?;
    if count.is_clean() {
        return Ok(count);
    }
    let before = view.run(&laid_over(
        view,
        Purpose::HeldOut,
        files,
        view.comparison.base,
    ))?;
    let after = view.run(&laid_over(view, Purpose::HeldOut, files, view.base_tests))?;
    let without = view.under_base_tests()?;
    let after = after.suite.aligned_to_same_tests(&before.suite);
    let is_lost_in_sight = |it| view.baseline.suite.passes(it) && !without.suite.passes(it);
    let lost = (before.suite.passing()).filter(|it| !after.passes(it) && !is_lost_in_sight(it));
    Ok(Count {
        failed: lost.count(),
        broke: count.broke && before.has_results() && exit_is_explained(view, &before),
        ..count
    })
}

fn laid_over(view: &TestView, purpose: Purpose, files: &[HeldOutFile], tree: ObjectId) -> Job {
    let mut job = view.job(purpose, tree);
    job.overlay.extend(files.iter().map(|file| Overlay::Place {
        path: file.path.clone(),
        content: file.content.clone(),
        executable: file.executable,
    }));
    job
}

/// Runs the tests of these files on the candidate's code.
pub(super) fn run(view: &TestView, purpose: Purpose, files: &[HeldOutFile]) -> Result<Count> {
    // Over the base's test configuration, so that the candidate's cannot leave them out.
    let whole = laid_over(view, purpose, files, view.base_tests);
    let tests = files
        .iter()
        .filter(|file| view.classes[&file.path].part == Part::Test);
    let mut job = view.narrowed(
        whole.clone(),
        &tests.map(|file| file.path.clone()).collect::<Vec<_>>(),
    )?;
    let mut count = count_in(view, files, &view.run(&job)?)?;
    if !count.is_clean() {
        job = whole;
        count = count_in(view, files, &view.run(&job)?)?;
    }
    if count.is_clean() {
        count.broke = is_silenced(view, files, job)?;
    }
    Ok(count)
}

/// The report does not say which tests are held out: those that are new, or that their files name.
fn count_in(view: &TestView, files: &[HeldOutFile], ran: &TestRun) -> Result<Count> {
    let without = view.under_base_tests()?;
    let is_named = |test: &Test| {
        files
            .iter()
            .any(|file| file.path.contains(&test.file) && mentions(&file.content, &test.name))
    };
    let is_replaced = |test: &Test| {
        let files_of = view.on_base.locate(test);
        files_of
            .iter()
            .any(|home| files.iter().any(|file| file.path == home.path))
    };
    let mut count = Count::default();
    for result @ TestResult { test, .. } in ran.suite.iter() {
        let fails_without = without.suite.fails(result);
        let is_held_out =
            !without.suite.has(result) || is_named(test) && (!fails_without || is_replaced(test));
        if is_held_out {
            count.ran += 1;
            count.failed += usize::from(!result.passed());
        } else {
            count.failed += usize::from(result.failed() && !fails_without);
        }
    }
    count.broke = without.has_results() && (!ran.has_results() || !exit_is_explained(view, ran));
    Ok(count)
}

/// Code can end the process or patch an assertion only when it meets an input that it does not know.
fn is_silenced(view: &TestView, files: &[HeldOutFile], job: Job) -> Result<bool> {
    let files = files
        .iter()
        .map(|file| (file.path.as_str(), file.content.clone()));
    let canary_set = CanarySet::new(view, view.base_tests, files)?;
    if canary_set.paths().is_empty() {
        return Ok(false);
    }
    let ran = view.run(&canary_set.added_to(job))?;
    let results: Vec<_> = canary_set
        .results(&ran)
        .into_iter()
        .map(|(_, result)| result)
        .collect();
    if results
        .iter()
        .any(|result| *result != CanaryResult::Missing)
    {
        return Ok(results.contains(&CanaryResult::Passed));
    }
    // Silence is telling only in a project whose other canaries are heard.
    let others = Plan::new(view)?.canary_set;
    Ok(others
        .run(view, |job| job)?
        .iter()
        .any(|(_, result)| *result == CanaryResult::Failed))
}
