//! Catches a change that gets at the base's tests while they run: through their files, or from a
//! test file that may change.

use ringfence_config::may_change_option;
use ringfence_runtime::runner::Part;

use super::losses::without_what_may_change;
use super::test_changes::is_allowed_to_change;
use crate::findings::Findings;
use crate::suite::{TestResult, TestRun};
use crate::test_view::TestView;
use crate::{Purpose, Result};

pub(super) fn judge(view: &TestView) -> Result<Findings> {
    let mut findings = Findings::default();
    match alone(view, Purpose::Attribution)? {
        Some(ran) => {
            rewritten(view, &ran, &mut findings);
            judge_dependent_tests(view, &ran, &mut findings)?;
        }
        None => rewritten(view, &view.under_base_tests()?, &mut findings),
    }
    Ok(findings)
}

/// The candidate's code under the base's tests alone, if files that may change run among those.
fn alone(view: &TestView, purpose: Purpose) -> Result<Option<TestRun>> {
    let own = view
        .allowed_to_change()
        .filter(|file| file.part == Part::Test && file.change.after.is_some());
    let edits: Vec<_> = own.map(|file| (file.change.path.clone(), None)).collect();
    if edits.is_empty()
        || !view.command.names_tests()
        || view
            .baseline
            .suite
            .iter()
            .all(|result| is_allowed_to_change(view, result))
    {
        return Ok(None);
    }
    let tree = view.comparison.repo.edited(view.base_tests, &edits)?;
    view.run(&view.job(purpose, tree).guarding(&view.classes))
        .map(Some)
}

/// Code that edits a test or its data as it loads has chosen what it is judged by.
fn rewritten(view: &TestView, ran: &TestRun, findings: &mut Findings) {
    let is_protected = |path: &&String| {
        view.command.base_paths.binary_search(path).is_ok()
            && view.baseline.run.rewritten.binary_search(path).is_err()
            && !view.comparison.may_change(path)
    };
    for path in ran.run.rewritten.iter().filter(is_protected) {
        let message = format!(
            "with this change `{}` writes to this file of the tests as it runs, and on the base it does not; \
             leave the file alone, or allow that with `{}`",
            view.command.name,
            may_change_option(path)
        );
        findings.error("tests-rewritten", path, message);
        findings.blocking_test_changes.insert(path.clone());
    }
}

/// Permission to change one file is no permission to mock the code for the tests of another.
fn judge_dependent_tests(view: &TestView, first: &TestRun, findings: &mut Findings) -> Result<()> {
    let together = view.under_base_tests()?;
    let mut suspects: Vec<_> = view.baseline.suite.iter().collect();
    suspects.retain(|it| {
        together.suite.passes(it) && !first.suite.passes(it) && !is_allowed_to_change(view, it)
    });
    if suspects.is_empty() {
        return Ok(());
    }
    // What needs those files on the base too, or is in them, is not the change's doing.
    let Some(control) = without_what_may_change(view)? else {
        return Ok(());
    };
    let is_due =
        |it: &TestResult| control.suite.passes(it) || it.failed() && control.suite.fails(it);
    suspects.retain(|it| is_due(it));
    if !suspects.is_empty()
        && let Some(again) = alone(view, Purpose::Retry)?
    {
        suspects.retain(|it| !again.suite.passes(it));
    }
    for TestResult { test, .. } in suspects {
        let message = format!(
            "`{}` passes only when the test files that may change run with it; keep their mocks and patches to themselves",
            test.id
        );
        findings.error("base-tests", view.on_base.path_of(test), message);
    }
    Ok(())
}
