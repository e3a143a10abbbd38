//! Finding out for ourselves whether a stranger's run passes.

use std::sync::Arc;

use ringfence_project::Host;
use ringfence_record::{Event, Part};

use super::require_own;
use crate::combine::gate_together;
use crate::host::{Recorder, options_for};
use crate::{Listener, Result, RunError};

/// Gates a run's candidate against the commit that the run began from, and records the verdict.
pub fn gate_here(host: &Host, name: &str, listener: Arc<dyn Listener>) -> Result<()> {
    let recorder = Recorder::take(host, name, listener)?;
    let run = recorder.run();
    let Some((Part::Milestone(number), _, attempt)) = run.candidate() else {
        return Err(RunError::NothingToAccept(run.id));
    };
    let (onto, tree) = (run.start.base, attempt.tree);
    require_own(&run, &host.repo, onto)?;
    let (project, terms) = (recorder.project(host)?, vec![options_for(&run, number)]);
    let gated = recorder.watching(None, |watch| {
        gate_together(&project, &recorder.journal, (onto, tree), terms, watch)
    })?;
    recorder.record(Event::Regated {
        onto,
        tree,
        may_change: Vec::new(),
        rewritten: false,
        gated: gated.into(),
    })
}
