//! Tells a regression from a flaky test, by running it again on both sides.

use std::sync::Arc;
use std::thread;

use ringfence_runtime::runner::Outcome;

use crate::case::Case;
use crate::parallel::joined;
use crate::ruling::Ruling;
use crate::suite::{Ran, Tally};
use crate::{Purpose, Result};

/// More tests than this do not fail together by chance.
const MOST_SUSPECTS: usize = 20;

/// Those of a run's regressions that are real. The others are reported as flaky.
pub(super) fn confirmed<'a>(
    case: &Case,
    first: &Ran,
    suspects: &[&'a Tally],
    ruling: &mut Ruling,
) -> Result<Vec<&'a Tally>> {
    if suspects.is_empty()
        || suspects.len() > MOST_SUSPECTS
        || suspects
            .iter()
            .any(|tally| tally.test.outcome == Outcome::Unbuilt)
    {
        return Ok(suspects.into());
    }
    let homes = case.on_base.homes(suspects.iter().map(|tally| &tally.test));
    let holds = |ran: &Ran, tally: &Tally| {
        ran.suite.passed(&tally.test.id) >= case.baseline.suite.passed(&tally.test.id)
    };
    let fails = |ran: &Ran, tally: &Tally| {
        ran.suite.red(&tally.test.id) > case.baseline.suite.red(&tally.test.id)
    };
    let (base, candidate) = again(case, first, &homes)?;
    if suspects
        .iter()
        .all(|tally| !fails(&base, tally) && fails(&candidate, tally))
    {
        return Ok(suspects.into());
    }
    // A test may fail only after others have run, so only the whole suite can clear it.
    let (base, candidate) = again(case, first, &[])?;
    let mut real = Vec::new();
    for &tally in suspects {
        let (id, path) = (&tally.test.id, case.on_base.path_of(&tally.test));
        if fails(&base, tally) {
            let message = format!(
                "`{id}` is flaky: it failed with this change, \
                and on the base it has both passed and failed"
            );
            ruling.warning("flaky", path, message);
        } else if holds(&candidate, tally) {
            let message = format!(
                "`{id}` is flaky: with this change it failed and then passed, \
                and on the base it passed twice"
            );
            ruling.warning("flaky", path, message);
            ruling.doubt(format!(
                "`{id}` is flaky, perhaps through this change; make it reliable, or gate again"
            ));
        } else {
            real.push(tally);
        }
    }
    Ok(real)
}

/// Runs the tests of these files, or else all, on the base and on the tree of the first run.
fn again(case: &Case, first: &Ran, keep: &[String]) -> Result<(Arc<Ran>, Arc<Ran>)> {
    let on_base = case.narrowed(case.job(Purpose::Retry, case.trial.base).on_base(), keep)?;
    let on_candidate = case.narrowed(case.job(Purpose::Retry, first.run.tree), keep)?;
    thread::scope(|scope| {
        let base = scope.spawn(|| case.run(&on_base));
        let candidate = case.run(&on_candidate);
        Ok((joined(base)?, candidate?))
    })
}
