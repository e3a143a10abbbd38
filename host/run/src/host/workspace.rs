//! The worker's workspace, from one round and one host to the next.

use ringfence_jail::DiskExcess;
use ringfence_record::{Ending, Event, OpenTurn, State};
use ringfence_trace::OkOrTrace;
use ringfence_workspace::{LeftOut, Prepared, Snapshot, Workspace, Workspaces};

use super::{ActionError, Session};
use crate::Run;

/// The most paths that are named of those that were removed to free the disk.
const NAMED: usize = 10;

impl Session {
    /// The workspace of the round before, or the one that an earlier host left.
    pub(super) fn workers_workspace(
        &mut self,
        run: &Run,
        base: &Prepared,
        turn: &OpenTurn,
    ) -> Result<Workspace, ActionError> {
        let (name, tree) = (run.id.to_string(), turn.workspace());
        let held = self.workspace.take();
        if let Some((_, copy)) = held.filter(|(holds, _)| *holds == (base.commit(), tree)) {
            return Ok(copy);
        }
        // Nothing that counts has been done on this base, so nothing is to be found again.
        let repo = &self.project.host.repo;
        if turn.steps.is_empty()
            && tree == repo.tree_of(base.commit())?
            && !Workspaces::is_unsaved(repo, &name)
        {
            Workspaces::forget(repo, &name)?;
        }
        let copy = base.lasting(&name, tree)?;
        if copy.is_unsaved() {
            self.save(&copy, true)?;
        }
        Ok(copy)
    }

    /// Frees the worker's workspace, if no `resume` can need it after this ending and it holds no work
    /// that the commit lacks.
    pub(super) fn clear_up(&mut self, ending: &Ending) {
        let holds_more = self.recorder.view(|run| {
            let mut left_out = run.previous().into_iter().flat_map(|it| &it.left_out);
            left_out.any(|finding| finding.is_error())
        });
        if matches!(ending.state(), State::Ready | State::Failed) && !holds_more {
            self.workspace = None;
            // It is only a cache, and `gc` frees it too.
            Workspaces::forget(&self.project.host.repo, &self.recorder.id.to_string())
                .ok_or_trace();
        }
    }

    /// Takes a snapshot, and journals it if it is `wanted` or has work that the journal lacks.
    /// If it fails, such work stays in the workspace for `resume`.
    pub(super) fn save(&self, copy: &Workspace, wanted: bool) -> Result<Snapshot, ActionError> {
        if !wanted && !copy.is_unsaved() {
            return Ok(copy.snapshot()?);
        }
        let snapshot = match copy.snapshot() {
            Ok(snapshot) => snapshot,
            Err(error) => {
                copy.set_unsaved(true)?;
                return Err(ActionError::Cut(Ending::Inconclusive(format!(
                    "{}; the work is kept in its workspace, so mend that and run `ringfence resume`",
                    ringfence_project::with_causes(&error)
                ))));
            }
        };
        let tree = snapshot.tree;
        self.recorder.record(Event::Salvaged { tree })?;
        copy.set_unsaved(false)?;
        Ok(snapshot)
    }

    /// Removes a workspace that is past its disk limit, before other orders run out of room, and
    /// keeps its edits for the next try. Returns how the run ends.
    pub(super) fn free_disk(
        &self,
        copy: Workspace,
        excess: &DiskExcess,
    ) -> Result<ActionError, ActionError> {
        // The edits are stored, and checked out again, so they have to leave room.
        let salvaged = copy.salvage(excess.allowed() / 4);
        drop(copy);
        Workspaces::forget(&self.project.host.repo, &self.recorder.id.to_string())?;

        let mut reason = format!("{excess}. Its /tmp, home and ignored files were removed");
        match salvaged {
            Ok(Snapshot { tree, left_out }) => {
                let is_large = |why: &LeftOut| matches!(why, LeftOut::TooMuch(_) | LeftOut::Size);
                let large = Vec::from_iter(left_out.iter().filter(|(_, why)| is_large(why)));
                for (path, _) in large.iter().take(NAMED) {
                    reason += &format!(", and {path:?}");
                }
                if large.len() > NAMED {
                    reason += &format!(", and {} more paths", large.len() - NAMED);
                }
                reason += "; its other edits are kept";
                self.recorder.record(Event::Salvaged { tree })?;
            }
            Err(error) => reason += &format!(", and so were its last action's edits: {error}"),
        }
        let ending = format!(
            "{reason}. `ringfence resume` tells the worker so and goes on; if the work needs that much, {}",
            excess.remedy()
        );
        self.recorder.record(Event::Restarted { reason })?;
        Ok(ActionError::Cut(Ending::Inconclusive(ending)))
    }
}
