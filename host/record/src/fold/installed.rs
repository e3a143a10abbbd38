//! How installing a worker's dependencies changes a run.

use super::apply::Applied;
use crate::{Attempt, Ending, Installed, ObjectId, Run, Stage};

/// The most turns that one milestone gets for new dependencies. They take no round, so they need a limit of their own.
const MOST_FREE_TURNS: usize = 3;

impl Run {
    pub(super) fn installed(&mut self, installed: &Installed) -> Applied {
        let stage = self.stage_under_way()?;
        let attempt = stage.attempts.last_mut().filter(|it| it.gated.is_none());
        let attempt = attempt.ok_or("no attempt waits for its gates")?;
        let is_unfinished = installed.works && stage.installed.len() < MOST_FREE_TURNS;
        (attempt.tree, attempt.commit) = (installed.tree, None);
        attempt.installed = Some(installed.clone());
        if installed.works {
            stage.installed.push((attempt.base, installed.clone()));
        }
        if is_unfinished {
            (attempt.is_unfinished, attempt.carried) = (true, true);
            // What it could not do may have been to install them.
            self.hold.take_if(|it| matches!(it, Ending::Cannot(_)));
        }
        Ok(())
    }
}

impl Stage {
    /// The last tree whose dependencies were installed on this base.
    pub fn installed_on(&self, base: ObjectId) -> Option<ObjectId> {
        let last = self.installed.iter().rfind(|(on, _)| *on == base);
        last.map(|(_, installed)| installed.tree)
    }

    /// Removes the attempt that its worker has now gone on with, so that a round has one.
    pub(super) fn take_unfinished(&mut self) -> Option<Attempt> {
        let is_current = !self.current().is_empty();
        self.attempts.pop_if(|it| it.is_unfinished && is_current)
    }
}
