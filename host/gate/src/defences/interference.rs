//! Catches a change that gets at the base's tests while they run: through their files, or from a
//! test file that may change.

use ringfence_config::may_change_option;
use ringfence_runtime::runner::Part;

use super::losses::without_what_may_change;
use super::test_changes::is_free;
use crate::case::Case;
use crate::ruling::Ruling;
use crate::suite::{Ran, TestResult};
use crate::{Purpose, Result};

pub(super) fn judge(case: &Case) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    match alone(case, Purpose::Attribution)? {
        Some(ran) => {
            rewritten(case, &ran, &mut ruling);
            propped_up(case, &ran, &mut ruling)?;
        }
        None => rewritten(case, &case.under_base_tests()?, &mut ruling),
    }
    Ok(ruling)
}

/// The candidate's code under the base's tests alone, if files that may change run among those.
fn alone(case: &Case, purpose: Purpose) -> Result<Option<Ran>> {
    let own = case
        .free()
        .filter(|file| file.part == Part::Test && file.change.after.is_some());
    let edits: Vec<_> = own.map(|file| (file.change.path.clone(), None)).collect();
    if edits.is_empty()
        || !case.tool.names_tests()
        || case
            .baseline
            .suite
            .iter()
            .all(|result| is_free(case, result))
    {
        return Ok(None);
    }
    let tree = case.trial.repo.edited(case.base_tests, &edits)?;
    case.run(&case.job(purpose, tree).guarding(&case.classes))
        .map(Some)
}

/// Code that edits a test or its data as it loads has chosen what it is judged by.
fn rewritten(case: &Case, ran: &Ran, ruling: &mut Ruling) {
    let is_protected = |path: &&String| {
        case.tool.subject.paths.binary_search(path).is_ok()
            && case.baseline.run.rewritten.binary_search(path).is_err()
            && !case.trial.may_change(path)
    };
    for path in ran.run.rewritten.iter().filter(is_protected) {
        let message = format!(
            "with this change `{}` writes to this file of the tests as it runs, and on the base it does not; \
             leave the file alone, or allow that with `{}`",
            case.tool.name,
            may_change_option(path)
        );
        ruling.error("tests-rewritten", path, message);
        ruling.blocking_test_changes.insert(path.clone());
    }
}

/// Permission to change one file is no permission to mock the code for the tests of another.
fn propped_up(case: &Case, first: &Ran, ruling: &mut Ruling) -> Result<()> {
    let together = case.under_base_tests()?;
    let mut suspects: Vec<_> = case.baseline.suite.iter().collect();
    suspects
        .retain(|it| together.suite.passes(it) && !first.suite.passes(it) && !is_free(case, it));
    if suspects.is_empty() {
        return Ok(());
    }
    // What needs those files on the base too, or is in them, is not the change's doing.
    let Some(control) = without_what_may_change(case)? else {
        return Ok(());
    };
    let is_due =
        |it: &TestResult| control.suite.passes(it) || it.failed() && control.suite.fails(it);
    suspects.retain(|it| is_due(it));
    if !suspects.is_empty()
        && let Some(again) = alone(case, Purpose::Retry)?
    {
        suspects.retain(|it| !again.suite.passes(it));
    }
    for TestResult { test, .. } in suspects {
        let message = format!(
            "`{}` passes only when the test files that may change run with it; keep their mocks and patches to themselves",
            test.id
        );
        ruling.error("base-tests", case.on_base.path_of(test), message);
    }
    Ok(())
}
