//! Finds the base's tests that are gone or skipped.

use std::collections::BTreeMap;

use ringfence_runtime::runner::Part;

use super::test_changes;
use crate::case::Case;
use crate::ruling::Ruling;
use crate::suite::{Ran, Tally};
use crate::{Purpose, Result};

pub(super) fn judge(case: &Case, written: &Ran, restored: &Ran, ruling: &mut Ruling) -> Result<()> {
    // A file that stands as one test is gone once it has tests of its own, so only its old version counts.
    let is_lost_as_written =
        |tally: &Tally| !tally.test.whole_file && shortfall(tally, written) > 0;
    let is_lost_restored = |tally: &Tally| {
        restored.silence().is_none()
            && shortfall(tally, restored) > 0
            && (!tally.test.whole_file || tally.red == 0)
    };
    let mut lost: Vec<_> = case
        .baseline
        .suite
        .iter()
        .filter(|tally| is_lost_as_written(tally) || is_lost_restored(tally))
        .collect();
    // Under the base's tests, a test arrives only if its old text moved.
    let mut arrivals = [written, restored].map(|ran| arrivals(case, ran));
    lost.retain(|tally| {
        let mut sides = [is_lost_as_written(tally), is_lost_restored(tally)]
            .into_iter()
            .zip(&mut arrivals);
        let may_go = test_changes::is_free(case, tally);
        !may_go && sides.any(|(is_lost, arrivals)| is_lost && !has_moved(case, tally, arrivals))
    });
    if !lost.is_empty()
        && let Some(without) = without_what_may_change(case)?
    {
        lost.retain(|tally| {
            shortfall(tally, written).max(shortfall(tally, restored)) > shortfall(tally, &without)
        });
    }
    // A file that does not load, or a tool that stops at the first failure, loses many, and that is said already.
    let has_failed = ruling.fails();
    for tally in lost {
        let (id, on_base) = (
            &tally.test.id,
            if tally.passed > 0 {
                "passes on the base"
            } else {
                "is on the base"
            },
        );
        let run = if is_lost_as_written(tally) {
            written
        } else {
            restored
        };
        let is_skipped = run
            .suite
            .get(id)
            .is_some_and(|now| now.skipped > tally.skipped);
        let (rule, fate) = if is_skipped {
            ("test-skipped", "is skipped")
        } else {
            ("test-missing", "no longer runs")
        };
        let message = format!("`{id}` {on_base} and {fate}");
        if is_lost_as_written(tally) != is_lost_restored(tally)
            || test_changes::went_with_its_file(case, &tally.test)
        {
            if is_lost_as_written(tally) || !has_failed {
                test_changes::block_as(rule, case, Some(&tally.test), message, ruling)?;
            }
        } else if is_skipped || !has_failed {
            let advice = "though the test itself is unchanged; the code under test must let it run to its end";
            ruling.error(
                rule,
                case.on_base.path_of(&tally.test),
                format!("{message}, {advice}"),
            );
        }
    }
    Ok(())
}

/// How many of the tests that ran under this id on the base do not run now.
fn shortfall(on_base: &Tally, now: &Ran) -> usize {
    let id = &on_base.test.id;
    (on_base.passed + on_base.red).saturating_sub(now.suite.passed(id) + now.suite.red(id))
}

/// By name, how many more tests run than on the base. Those that fail are reported as new.
fn arrivals<'a>(case: &Case, ran: &'a Ran) -> BTreeMap<&'a str, usize> {
    let mut arrivals = BTreeMap::new();
    for tally in ran.suite.iter() {
        let before = case.baseline.suite.total(&tally.test.id);
        *arrivals.entry(tally.test.name.as_str()).or_default() +=
            (tally.passed + tally.red).saturating_sub(before);
    }
    arrivals
}

/// A test inside a source file gets a new id when its code moves. Each arrival stands for one.
fn has_moved(case: &Case, lost: &Tally, arrivals: &mut BTreeMap<&str, usize>) -> bool {
    let homes = case.on_base.locate(&lost.test);
    let needed = lost.passed + lost.red;
    let is_in_source = homes.iter().any(|file| file.part == Part::Source);
    let free = arrivals
        .get_mut(lost.test.name.as_str())
        .filter(|free| is_in_source && **free >= needed);
    free.map(|free| *free -= needed).is_some()
}

/// The base, run without the test files that may change and with the new versions of such data.
/// What is missing there belongs to those paths, whatever the report says or does not.
pub(super) fn without_what_may_change(case: &Case) -> Result<Option<std::sync::Arc<Ran>>> {
    let free = case.free().filter(|file| file.change.before.is_some());
    let edits = free.filter_map(|file| match file.part {
        Part::Test => Some((file.change.path.clone(), None)),
        Part::Support => Some((file.change.path.clone(), file.change.after)),
        Part::Source | Part::Other => None,
    });
    let edits: Vec<_> = edits.collect();
    if edits.is_empty() {
        return Ok(Some(case.baseline.clone()));
    }
    let tree = case.trial.repo.edited(case.trial.base, &edits)?;
    let ran = case.run(&case.job(Purpose::Attribution, tree).on_base())?;
    let broke_a_file = ran
        .suite
        .failing()
        .any(|tally| tally.test.whole_file && case.baseline.suite.red(&tally.test.id) == 0);
    Ok((ran.unreadable.is_none() && !broke_a_file).then_some(ran))
}
