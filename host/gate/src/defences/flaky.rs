//! Tells a real failure from a flaky test, by running it again.

use std::thread;

use ringfence_runtime::runner::Outcome;
use ringfence_trace::in_current_span;

use crate::findings::Findings;
use crate::parallel::joined;
use crate::suite::{TestResult, TestRun};
use crate::test_view::TestView;
use crate::{Purpose, Result};

/// More tests than this do not fail together by chance.
const MOST_SUSPECTS: usize = 20;

/// The most whole runs of each side for a test that is flaky on the base, and never passes with the change.
const MOST_TRIES: usize = 4;

/// What one test did when it ran again.
#[derive(Default)]
struct Retries {
    /// It has failed on the base before.
    was_flaky: bool,
    passes_on_base: usize,
    failures_on_base: usize,
    passed_with_change: bool,
}

impl Retries {
    fn has_failed_on_base(&self) -> bool {
        self.was_flaky || self.failures_on_base > 0
    }

    fn is_settled(&self) -> bool {
        self.passed_with_change || !self.has_failed_on_base()
    }
}

fn may_be_chance(suspects: &[&TestResult]) -> bool {
    (1..=MOST_SUSPECTS).contains(&suspects.len())
        && (suspects.iter()).all(|result| result.test.outcome != Outcome::Unbuilt)
}

/// Those of a run's regressions that are real. The others are reported as flaky.
pub(super) fn confirmed<'a>(
    view: &TestView,
    first: &TestRun,
    suspects: &[&'a TestResult],
    findings: &mut Findings,
) -> Result<Vec<&'a TestResult>> {
    if !may_be_chance(suspects) {
        return Ok(suspects.into());
    }
    let start = |result: &&'a TestResult| {
        let on_base = view.baseline.suite.of(result);
        let tries = Retries {
            was_flaky: on_base.is_some_and(|it| it.test.outcome == Outcome::Flaky),
            ..Retries::default()
        };
        (*result, tries)
    };
    let mut all = Vec::from_iter(suspects.iter().map(start));
    if all.iter().all(|(_, tries)| !tries.was_flaky) {
        let (base, candidate) = again(view, first, &view.on_base.files_of_all(suspects))?;
        if (suspects.iter()).all(|it| !base.suite.fails(it) && candidate.suite.fails(it)) {
            return Ok(suspects.into());
        }
    }
    // A test may fail only after others have run, so only the whole suite can clear it.
    for _ in 0..MOST_TRIES {
        let (base, candidate) = again(view, first, &[])?;
        for (result, tries) in &mut all {
            tries.passes_on_base += usize::from(base.suite.passes(result));
            tries.failures_on_base += usize::from(base.suite.fails(result));
            tries.passed_with_change |= candidate.suite.passes(result);
        }
        if all.iter().all(|(_, tries)| tries.is_settled()) {
            break;
        }
    }
    all.retain(|(result, tries)| !is_excused(view, result, tries, findings));
    Ok(all.into_iter().map(|(result, _)| result).collect())
}

/// Reports a test as flaky, unless the change is what fails it.
fn is_excused(
    view: &TestView,
    result: &TestResult,
    tries: &Retries,
    findings: &mut Findings,
) -> bool {
    let (what, is_doubtful) = match tries.passed_with_change {
        true if tries.has_failed_on_base() => ("it has passed and failed on both sides", false),
        true => (
            "with this change it failed and then passed, and on the base it never failed",
            true,
        ),
        false if tries.failures_on_base == 0 => return false,
        false if tries.passes_on_base == 0 => (
            "it passed on the base once, and now fails there every time",
            false,
        ),
        false => (
            "it sometimes passes on the base, and never did with this change",
            true,
        ),
    };
    let id = &result.test.id;
    let message = format!("`{id}` is flaky: {what}");
    findings.warning("flaky", view.on_base.path_of(&result.test), message);
    if is_doubtful {
        findings.inconclusive(format!(
            "`{id}` is flaky, and this change may have made it worse; make it reliable, or gate again"
        ));
    }
    true
}

/// Those of a run's failures that show in a second run of its tree too. The others are reported as flaky.
pub(super) fn still_failing<'a>(
    view: &TestView,
    first: &TestRun,
    mut suspects: Vec<&'a TestResult>,
    findings: &mut Findings,
) -> Result<Vec<&'a TestResult>> {
    if may_be_chance(&suspects) {
        let again = view.run_afresh(&view.job(Purpose::Retry, first.run.tree))?;
        for TestResult { test, .. } in suspects.extract_if(.., |it| again.suite.passes(it)) {
            let message = format!(
                "`{}` is flaky: as the base has it, it failed and then passed",
                test.id
            );
            findings.warning("flaky", view.on_base.path_of(test), message);
        }
    }
    Ok(suspects)
}

/// Runs the tests of these files, or else all, on the base and on the tree of the first run.
fn again(view: &TestView, first: &TestRun, keep: &[String]) -> Result<(TestRun, TestRun)> {
    let on_base = view.narrowed(
        view.job(Purpose::Retry, view.comparison.base).on_base(),
        keep,
    )?;
    let on_candidate = view.narrowed(view.job(Purpose::Retry, first.run.tree), keep)?;
    thread::scope(|scope| {
        let base = scope.spawn(in_current_span(|| view.run_afresh(&on_base)));
        let candidate = view.run_afresh(&on_candidate);
        Ok((joined(base)?, candidate?))
    })
}
