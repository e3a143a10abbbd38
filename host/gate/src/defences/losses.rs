//! Finds the base's tests that are gone or skipped.

use std::collections::BTreeMap;

use ringfence_runtime::runner::Part;

use super::test_changes;
use crate::findings::{Findings, Lost};
use crate::suite::{TestResult, TestRun};
use crate::test_view::TestView;
use crate::{Purpose, Result};

/// A test of the base's, and the runs that lack it.
struct Loss<'a> {
    result: &'a TestResult,
    as_written: bool,
    under_base_tests: bool,
}

pub(super) fn judge(
    view: &TestView,
    written: &TestRun,
    restored: &TestRun,
    findings: &mut Findings,
) -> Result<()> {
    // A file that does not load, or a tool that stops at the first failure, loses many, and that is said already.
    let has_failed = findings.fails();
    for loss in find(view, written, restored)? {
        let test = &loss.result.test;
        let run = if loss.as_written { written } else { restored };
        let is_skipped = run.suite.has(loss.result);
        let (rule, fate) = match is_skipped {
            true => ("test-skipped", "is skipped"),
            false => ("test-missing", "no longer runs"),
        };
        let past = if loss.result.passed() { "passes" } else { "is" };
        let message = format!("`{}` {past} on the base and {fate}", test.id);
        let is_by_an_edit_to_tests = loss.as_written != loss.under_base_tests
            || test_changes::went_with_its_file(view, test);
        if loss.result.passed() && !is_skipped && restored.suite.passes(loss.result) {
            let mut block = Findings::default();
            test_changes::block(rule, view, Some(test), message, &mut block)?;
            let (command, test) = (view.command.name.clone(), test.clone());
            findings.lost.push(Lost {
                command,
                test,
                block,
            });
        } else if is_by_an_edit_to_tests {
            if loss.as_written || !has_failed {
                test_changes::block(rule, view, Some(test), message, findings)?;
            }
        } else if is_skipped || !has_failed {
            let message = format!(
                "{message}, though the test itself is unchanged; \
                the code under test must let it run to its end"
            );
            findings.error(rule, view.on_base.path_of(test), message);
        }
    }
    Ok(())
}

/// The losses that neither `may-change` nor a move explains.
fn find<'a>(view: &'a TestView, written: &TestRun, restored: &TestRun) -> Result<Vec<Loss<'a>>> {
    let has_restored_results = restored.has_results();
    let losses = view.baseline.suite.iter().map(|result| Loss {
        result,
        // A file that stands as one test is gone once it has tests of its own, so only its old version counts.
        as_written: !result.test.whole_file && is_lost(result, written),
        under_base_tests: has_restored_results
            && is_lost(result, restored)
            && (!result.test.whole_file || !result.failed()),
    });
    // Under the base's tests, a test arrives only if its old text moved.
    let [mut in_written, mut in_restored] = [written, restored].map(|ran| arrivals(view, ran));
    let mut losses: Vec<_> = losses
        .filter(|loss| loss.as_written || loss.under_base_tests)
        .filter(|loss| !test_changes::is_allowed_to_change(view, loss.result))
        .filter(|loss| {
            loss.as_written && !has_moved(view, loss.result, &mut in_written)
                || loss.under_base_tests && !has_moved(view, loss.result, &mut in_restored)
        })
        .collect();
    if !losses.is_empty()
        && let Some(without) = without_what_may_change(view)?
    {
        losses.retain(|loss| !is_lost(loss.result, &without));
    }
    Ok(losses)
}

/// Whether a test ran on the base and does not run now.
fn is_lost(on_base: &TestResult, now: &TestRun) -> bool {
    on_base.ran() && !now.suite.runs(on_base)
}

/// By name, how many tests run that the base does not have. Those that fail are reported as new.
fn arrivals<'a>(view: &TestView, ran: &'a TestRun) -> BTreeMap<&'a str, usize> {
    let mut arrivals = BTreeMap::new();
    for new in (ran.suite.iter()).filter(|it| it.ran() && !view.baseline.suite.has(it)) {
        *arrivals.entry(new.test.name.as_str()).or_default() += 1;
    }
    arrivals
}

/// A test inside a source file gets a new id when its code moves. Each arrival stands for one.
fn has_moved(view: &TestView, lost: &TestResult, arrivals: &mut BTreeMap<&str, usize>) -> bool {
    let files_of = view.on_base.locate(&lost.test);
    let is_in_source = files_of.iter().any(|file| file.part == Part::Source);
    let allowed_to_change = arrivals
        .get_mut(lost.test.name.as_str())
        .filter(|allowed_to_change| is_in_source && **allowed_to_change > 0);
    allowed_to_change
        .map(|allowed_to_change| *allowed_to_change -= 1)
        .is_some()
}

/// The base, run without the test files that may change and with the new versions of such data.
/// What is missing there belongs to those paths, whatever the report says or does not.
pub(super) fn without_what_may_change(view: &TestView) -> Result<Option<TestRun>> {
    let allowed_to_change = view
        .allowed_to_change()
        .filter(|file| file.change.before.is_some());
    let edits = allowed_to_change.filter_map(|file| match file.part {
        Part::Test => Some((file.change.path.clone(), None)),
        Part::Support => Some((file.change.path.clone(), file.change.after)),
        Part::Source | Part::Other => None,
    });
    let edits: Vec<_> = edits.collect();
    if edits.is_empty() {
        return Ok(Some(view.baseline.with(view.baseline.suite.clone())));
    }
    let tree = view.comparison.repo.edited(view.comparison.base, &edits)?;
    let ran = view.run(&view.job(Purpose::Attribution, tree).on_base())?;
    let broke_a_file = ran
        .suite
        .failing()
        .any(|result| result.test.whole_file && !view.baseline.suite.fails(result));
    Ok((ran.unreadable.is_none() && !broke_a_file).then_some(ran))
}
