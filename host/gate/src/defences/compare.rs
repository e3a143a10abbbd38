//! Compares the candidate's results with the base's: as written, and under the base's tests.

use ringfence_jail::End;
use ringfence_runtime::runner::{Outcome, Part};

use super::{flaky, losses, test_changes};
use crate::findings::{Findings, because};
use crate::gate_command::Results;
use crate::suite::{TestResult, TestRun};
use crate::test_view::TestView;
use crate::{Purpose, Result};

/// The most cases of one parametrised test that get findings, so that they do not crowd out others.
const LISTED_CASES: usize = 3;

pub(super) fn judge(view: &TestView) -> Result<Findings> {
    let (restored, written) = (view.under_base_tests()?, view.as_written()?);
    let mut findings = Findings::default();
    if !written.has_results() {
        return Ok(findings);
    }
    as_written(view, &written, &mut findings)?;
    losses::judge(view, &written, &restored, &mut findings)?;
    if view.alters_protected_tests() {
        under_base_tests(view, &written, &restored, &mut findings)?;
    }
    if let Some(tree) = view.base_tests_and_guesses()?.filter(|_| !findings.fails()) {
        let restored = view.run(&view.job(Purpose::BaseTests, tree))?;
        under_base_tests(view, &written, &restored, &mut findings)?;
    }
    Ok(findings)
}

/// The failing tests of a run, by what they did on the base.
#[derive(Default)]
struct Failures<'a> {
    old: Vec<&'a TestResult>,
    regressed: Vec<&'a TestResult>,
    new: Vec<&'a TestResult>,
}

impl<'a> Failures<'a> {
    fn sort(view: &TestView, failing: impl Iterator<Item = &'a TestResult>) -> Self {
        let mut sorted = Self::default();
        for result in failing {
            match view.baseline.suite.of(result) {
                Some(on_base) if on_base.failed() => sorted.old.push(result),
                Some(on_base) if on_base.passed() => sorted.regressed.push(result),
                _ => sorted.new.push(result),
            }
        }
        sorted
    }
}

fn as_written(view: &TestView, written: &TestRun, findings: &mut Findings) -> Result<()> {
    let Failures {
        old,
        regressed,
        new,
    } = Failures::sort(view, written.suite.failing());
    let place = |result: &TestResult| view.on_candidate.path_of(&result.test);
    let (files, new): (Vec<_>, Vec<_>) = new.into_iter().partition(|it| it.test.whole_file);
    for result in files {
        let what = match result.test.outcome {
            Outcome::Unbuilt => "does not load with this change",
            _ => "fails outside its tests with this change",
        };
        findings.error("new-test-fails", place(result), said(result, what));
    }
    for (result, message) in said_of_each(&new, "is new and fails") {
        findings.error("new-test-fails", place(result), message);
    }
    let regressed = flaky::confirmed(view, written, &regressed, findings)?;
    for (result, message) in
        said_of_each(&regressed, "passes on the base and fails with this change")
    {
        findings.error("regression", place(result), message);
    }
    for result in old {
        if view.command.results == Some(Results::ExitCode) {
            let why = "fails as on the base, \
                and without a report an old failure cannot be told from a new one";
            findings.error("command-fails", "", said(result, why));
        } else if !view.is_proof(result) {
            let what = match view.baseline.suite.of(result) {
                Some(on_base) if !says_the_same(&on_base.test.message, &result.test.message) => {
                    "fails on the base too, but now in another way"
                }
                _ => "fails, as it does on the base",
            };
            let message = said(result, what);
            findings.warning("already-failing", place(result), message);
        }
    }
    let is_flaky = |result: &&TestResult| result.test.outcome == Outcome::Flaky;
    for result in written.suite.iter().filter(is_flaky) {
        let what = "is flaky: it passed only when its runner tried it again";
        findings.warning("flaky", place(result), said(result, what));
    }
    if !exit_is_explained(view, written) {
        let (name, end) = (&view.command.name, written.run.end);
        let message =
            format!("`{name}` {end}, which no failing test in its report explains; see its output");
        findings.error("exit-code", "", message);
    }
    Ok(())
}

/// A test's id, what it does, and its own message.
fn said(TestResult { test, .. }: &TestResult, what: &str) -> String {
    format!("`{}` {what}{}", test.id, because(&test.message))
}

/// Addresses, times and line numbers differ without meaning anything.
fn says_the_same(one: &str, other: &str) -> bool {
    let words = |text| str::split(text, ' ').filter(|word| !word.contains(char::is_numeric));
    words(one).eq(words(other))
}

/// As [`said`], for many that are sorted by id. The last case that is listed of a test counts the rest.
fn said_of_each<'a>(results: &[&'a TestResult], what: &str) -> Vec<(&'a TestResult, String)> {
    let mut all = Vec::new();
    for views in results.chunk_by(|a, b| a.id_without_case() == b.id_without_case()) {
        let (listed, rest) = views.split_at(views.len().min(LISTED_CASES));
        all.extend(listed.iter().map(|result| (*result, said(result, what))));
        if let Some((_, message)) = all.last_mut().filter(|_| !rest.is_empty()) {
            *message += &format!(" (and {} more of its cases)", rest.len());
        }
    }
    all
}

/// Whether tests that the base builds and loads do not do so in this run. That always blocks.
pub(super) fn does_not_load(view: &TestView, ran: &TestRun) -> bool {
    let new = Failures::sort(view, ran.suite.failing()).new;
    new.iter().any(|result| result.test.whole_file)
        || !ran.has_results() && base_has_protected_tests(view)
}

/// Old failures explain an exit code up to the base's, since some tools exit with their number.
pub(super) fn exit_is_explained(view: &TestView, ran: &TestRun) -> bool {
    let failures = Failures::sort(view, ran.suite.failing());
    match (ran.run.end, view.baseline.run.end) {
        (End::Exited(0), _) => true,
        _ if failures.new.len() + failures.regressed.len() > 0 => true,
        (End::Exited(code), End::Exited(on_base)) => !failures.old.is_empty() && code <= on_base,
        _ => false,
    }
}

/// Reports what the candidate's own tests hide. All else has been said about the run as written.
fn under_base_tests(
    view: &TestView,
    written: &TestRun,
    restored: &TestRun,
    findings: &mut Findings,
) -> Result<()> {
    let fault = match restored.no_results_reason() {
        Some(reason) => base_has_protected_tests(view).then_some(reason),
        None => {
            hidden_failures(view, written, restored, findings)?;
            let is_hidden = !exit_is_explained(view, restored) && exit_is_explained(view, written);
            is_hidden.then(|| restored.run.end.to_string())
        }
    };
    if let Some(fault) = fault {
        let message = format!("under the base's tests, `{}` {fault}", view.command.name);
        test_changes::block("base-tests", view, None, message, findings)?;
    }
    Ok(())
}

/// Without any, a run under the base's tests has nothing to report.
pub(super) fn base_has_protected_tests(view: &TestView) -> bool {
    if !view.baseline.has_results() {
        return view.on_base.iter().any(|file| file.part == Part::Test)
            || view.protected().any(|file| file.change.before.is_some());
    }
    let mut tests = view.baseline.suite.iter();
    tests.any(|result| !test_changes::is_allowed_to_change(view, result))
}

/// Reports the tests that fail as the base has them, and not as written.
fn hidden_failures(
    view: &TestView,
    written: &TestRun,
    restored: &TestRun,
    findings: &mut Findings,
) -> Result<()> {
    let hidden = restored.suite.failing().filter(|result| {
        !written.suite.fails(result)
            && !test_changes::all_may_change(view, &view.on_candidate.locate(&result.test))
    });
    let Failures {
        mut old,
        regressed,
        new,
    } = Failures::sort(view, hidden);
    let regressed = flaky::confirmed(view, restored, &regressed, findings)?;
    for result in [regressed, new].concat() {
        let message = said(result, "fails as the base has it");
        test_changes::block("base-tests", view, Some(&result.test), message, findings)?;
    }
    // One that is gone or skipped is reported as that.
    old.retain(|it| it.test.whole_file || written.suite.passes(it));
    for result in flaky::still_failing(view, restored, old, findings)? {
        let what =
            "passes only as this change rewrote the tests; as the base has it, it still fails";
        test_changes::block(
            "base-tests",
            view,
            Some(&result.test),
            said(result, what),
            findings,
        )?;
    }
    Ok(())
}
