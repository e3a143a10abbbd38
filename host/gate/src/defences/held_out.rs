//! Runs the tests that the worker never saw. Nothing of them but numbers leaves this module, and
//! their text is never stored in the repository.

use ringfence_repo::ObjectId;
use ringfence_runtime::runner::{Part, Test};

use super::canary::{CanaryResult, CanarySet, Plan};
use super::compare::exit_is_explained;
use crate::case::Case;
use crate::demands::HeldOutFile;
use crate::job::{Job, Overlay};
use crate::locate::mentions;
use crate::parallel::each;
use crate::ruling::Ruling;
use crate::suite::{Ran, TestResult};
use crate::trial::Trial;
use crate::{Purpose, Result};

/// What one command made of the held-out tests.
#[derive(Default)]
struct Count {
    ran: usize,
    failed: usize,
    /// The run as a whole went wrong, so the numbers say too little.
    broke: bool,
}

impl Count {
    fn is_clean(&self) -> bool {
        self.ran > 0 && self.failed == 0 && !self.broke
    }
}

/// Runs them with each test command, and judges the sum.
pub(super) fn judge(trial: &Trial, cases: &[Case]) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    if trial.demands.held_out.is_empty() {
        return Ok(ruling);
    }
    let counts = each(cases, |case| run(case, &trial.demands.held_out))?;
    let fault = match counts.iter().map(|count| count.failed).sum() {
        0_usize if counts.iter().any(|count| count.broke) => {
            "the held-out tests did not build, or did not run to their end".into()
        }
        0 => {
            if counts.iter().all(|count| count.ran == 0) {
                let reason = "no held-out test ran; lay the folder out like the repository, \
                    so that a command with a report finds them";
                ruling.doubt(reason.into());
            }
            return Ok(ruling);
        }
        1 => "1 held-out test failed".into(),
        failed => format!("{failed} held-out tests failed"),
    };
    let advice = "the code must hold for any input that the order covers, \
        not only for those of the tests in sight";
    ruling.error("held-out", "", format!("{fault}; {advice}"));
    Ok(ruling)
}

/// Runs those of accepted orders. Only what passes on the base counts: the base may lack such an
/// order's work, or a person may have changed since what it does.
pub(super) fn judge_accepted(trial: &Trial, cases: &[Case]) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    let folders = trial.demands.accepted_held_out.iter();
    for (order, files) in folders.filter(|(_, files)| !files.is_empty()) {
        let counts = each(cases, |case| lost(case, files))?;
        let fault = match counts.iter().map(|count| count.failed).sum() {
            0_usize if counts.iter().all(|count| !count.broke) => continue,
            0 => "they no longer run to their end".into(),
            1 => "1 no longer passes".into(),
            failed => format!("{failed} no longer pass"),
        };
        let message = format!(
            "of the held-out tests of the accepted order `{order}`, {fault}; keep what that order made work"
        );
        ruling.error("held-out", "", message);
    }
    Ok(ruling)
}

/// What the change costs of these tests, beyond what it costs of those in sight.
fn lost(case: &Case, files: &[HeldOutFile]) -> Result<Count> {
    let count = run(case, files)?;
    if count.is_clean() {
        return Ok(count);
    }
    let before = case.run(&laid_over(case, files, case.trial.base))?;
    let after = case.run(&laid_over(case, files, case.base_tests))?;
    let without = case.under_base_tests()?;
    let after = after.suite.aligned_to_same_tests(&before.suite);
    let is_lost_in_sight = |it| case.baseline.suite.passes(it) && !without.suite.passes(it);
    let lost = (before.suite.passing()).filter(|it| !after.passes(it) && !is_lost_in_sight(it));
    Ok(Count {
        failed: lost.count(),
        broke: count.broke && before.has_results() && exit_is_explained(case, &before),
        ..count
    })
}

fn laid_over(case: &Case, files: &[HeldOutFile], tree: ObjectId) -> Job {
    let mut job = case.job(Purpose::HeldOut, tree);
    job.overlay.extend(files.iter().map(|file| Overlay::Place {
        path: file.path.clone(),
        content: file.content.clone(),
        executable: file.executable,
    }));
    job
}

fn run(case: &Case, files: &[HeldOutFile]) -> Result<Count> {
    // Over the base's test configuration, so that the candidate's cannot leave them out.
    let whole = laid_over(case, files, case.base_tests);
    let tests = files
        .iter()
        .filter(|file| case.classes[&file.path].part == Part::Test);
    let mut job = case.narrowed(
        whole.clone(),
        &tests.map(|file| file.path.clone()).collect::<Vec<_>>(),
    )?;
    let mut count = count_in(case, files, &case.run(&job)?)?;
    if !count.is_clean() {
        job = whole;
        count = count_in(case, files, &case.run(&job)?)?;
    }
    if count.is_clean() {
        count.broke = is_silenced(case, files, job)?;
    }
    Ok(count)
}

/// The report does not say which tests are held out: those that are new, or that their files name.
fn count_in(case: &Case, files: &[HeldOutFile], ran: &Ran) -> Result<Count> {
    let without = case.under_base_tests()?;
    let is_named = |test: &Test| {
        files
            .iter()
            .any(|file| file.path.contains(&test.file) && mentions(&file.content, &test.name))
    };
    let is_replaced = |test: &Test| {
        let homes = case.on_base.locate(test);
        homes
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
    count.broke = without.has_results() && (!ran.has_results() || !exit_is_explained(case, ran));
    Ok(count)
}

/// Code can end the process or patch an assertion only when it meets an input that it does not know.
fn is_silenced(case: &Case, files: &[HeldOutFile], job: Job) -> Result<bool> {
    let files = files
        .iter()
        .map(|file| (file.path.as_str(), file.content.clone()));
    let canary_set = CanarySet::new(case, case.base_tests, files)?;
    if canary_set.paths().is_empty() {
        return Ok(false);
    }
    let ran = case.run(&canary_set.added_to(job))?;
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
    let others = Plan::new(case)?.canary_set;
    Ok(others
        .run(case, |job| job)?
        .iter()
        .any(|(_, result)| *result == CanaryResult::Failed))
}
