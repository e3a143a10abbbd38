//! Each way in which green tests can hide broken code has its defence here.
//!
//! A defence is plain sequential code. It asks for the runs that it needs, and the bench makes
//! each once, side by side with the others.

mod accepted;
mod canary;
pub(crate) mod commands;
mod compare;
pub(crate) mod dependencies;
pub(crate) mod experiments;
mod flaky;
pub(crate) mod held_out;
mod interference;
mod losses;
pub(crate) mod proof;
mod source_probe;
mod test_changes;

use std::thread;

use crate::Result;
use crate::case::Case;
use crate::parallel::joined;
use crate::ruling::Ruling;

/// All that can be said from one test command alone.
pub(crate) fn test_command(case: &Case) -> Result<Ruling> {
    let canaries = canary::Plan::new(case)?;
    thread::scope(|scope| {
        let written = scope.spawn(|| case.as_written());
        let others = [
            scope.spawn(|| compare::judge(case)),
            scope.spawn(|| canary::under_base_tests(case, &canaries)),
            scope.spawn(|| canary::as_written(case, &canaries)),
            scope.spawn(|| source_probe::judge(case, &canaries.flock)),
            scope.spawn(|| interference::judge(case)),
            scope.spawn(|| proof::red_to_green(case)),
        ];
        // The other runs would only hang or break in the same way.
        let written = joined(written).inspect_err(|_| case.bench.abandon(case.tool))?;
        if let Some(reason) = written.silence() {
            case.bench.abandon(case.tool);
            return Ok(no_results(case, &reason));
        }
        let mut ruling = Ruling::default();
        accepted::judge(case, &written, &mut ruling);
        for defence in others {
            ruling.merge(joined(defence)?);
        }
        Ok(ruling)
    })
}

fn no_results(case: &Case, reason: &str) -> Ruling {
    let (mut ruling, name) = (Ruling::default(), &case.tool.name);
    match case.baseline.silence() {
        Some(on_base) => ruling.doubt(format!(
            "the tests of `{name}` ran on neither side: on the change it {reason}, and on the base it {on_base}; \
             see its output, and check its `run` and `reports` and `commands.setup`"
        )),
        None => ruling.error("no-results", "", format!("`{name}` {reason}, though its tests run on the base; its output shows where it stops")),
    }
    ruling
}
