//! Installing the dependencies that a worker asks for, which it cannot do without the network.

use ringfence_check::{CheckEntry, Finding, Report};
use ringfence_gate::{End, Gate};
use ringfence_record::{Event, Installed, Part};
use ringfence_workspace::Prepared;

use super::evidence::keep_commands;
use super::judge::{last_attempt, options_for};
use super::{ActionError, Session};
use crate::Run;

/// Setup may succeed with a lock file that could not be updated, and the commit would keep that.
pub(super) fn refuse_stale_locks(installed: &Installed, report: &mut Report) {
    const CHECK: &str = "lock";
    match installed
        .commands
        .iter()
        .map(|it| it.end)
        .find(|end| !end.is_success())
    {
        None => {}
        Some(End::Exited(1..126)) => {
            let message = "the lock file cannot be updated for these dependencies; the package manager's output says why";
            report.add(
                CheckEntry::checked(CHECK),
                vec![Finding::error("lock/stale", "", message)],
            );
        }
        Some(end) => {
            let reason = format!(
                "the package manager {end}, so the lock file is stale; have setup put it on the PATH"
            );
            report.add(CheckEntry::inconclusive(CHECK, reason), Vec::new());
        }
    }
}

impl Session {
    /// Installs those of the last attempt, if it has new ones and they are allowed.
    pub(super) fn install(&mut self, run: &Run, part: Part) -> Result<Option<Event>, ActionError> {
        let (stage, attempt) = last_attempt(run);
        let Part::Milestone(number) = part else {
            return Ok(None);
        };
        if attempt.carried || attempt.installed.is_some() {
            return Ok(None);
        }
        let (gate, options) = (self.gate_on(run, attempt.base)?, options_for(run, number));
        let installation = self.recorder.watching(Some(self.deadline()), |watch| {
            gate.install(
                stage.installed_on(attempt.base),
                attempt.tree,
                &options,
                watch,
            )
        })?;
        let Some(installation) = installation else {
            return Ok(None);
        };
        // It lies over the setup before this one.
        self.workspace = None;
        Ok(Some(Event::Installed(Box::new(Installed {
            commands: keep_commands(&self.recorder.journal, &installation.runs)?,
            tree: installation.tree,
            added: installation.added,
            works: installation.works,
        }))))
    }

    /// What the workspaces of the part under way are made from.
    pub(super) fn prepared(&self, run: &Run, gate: &Gate) -> Result<Prepared, ActionError> {
        let base = gate.prepared();
        match run
            .under_way()
            .and_then(|(_, stage)| stage.installed_on(base.commit()))
        {
            Some(tree) => Ok(self.recorder.watching(Some(self.deadline()), |watch| {
                gate.prepared_with(tree, watch)
            })?),
            None => Ok(base.clone()),
        }
    }
}
