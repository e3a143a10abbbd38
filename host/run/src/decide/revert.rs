//! Undoing an accepted milestone.

use std::sync::Arc;

use ringfence_project::Host;
use ringfence_record::Event;
use ringfence_repo::ObjectId;

use super::land::{Target, take_turn};
use super::require_unlanded;
use crate::host::Recorder;
use crate::{Listener, Result, Run, RunError};

/// Undoes an accepted milestone with a new commit on its branch. The default is the last that still stands.
///
/// Returns the branch and the commit. Repeating it finishes an interrupted call.
pub fn revert(
    host: &Host,
    name: &str,
    milestone: Option<usize>,
    listener: Arc<dyn Listener>,
) -> Result<(String, ObjectId)> {
    let recorder = Recorder::take(host, name, listener)?;
    let _turn = take_turn(host, &recorder.journal)?;
    require_unlanded(&host.repo, &recorder)?;
    let run = recorder.run();
    let last_standing = run
        .milestones
        .iter()
        .rposition(|stage| stage.landed.is_some() && stage.reverted.is_none());
    let number = milestone.unwrap_or(last_standing.unwrap_or(0) + 1);
    let refuse = |why| RunError::WrongMilestone(number, why);
    let stage = run
        .milestones
        .get(number.wrapping_sub(1))
        .ok_or(refuse("does not exist"))?;
    let (branch, landed) = stage
        .landed
        .clone()
        .ok_or(refuse("has not been accepted"))?;
    if stage.reverted.is_some() {
        return Err(refuse("has been reverted already"));
    }

    let repo = &host.repo;
    repo.settle_fast_forward()?;
    let target = Target::existing(repo, &branch)?;
    let commit = undo(&target, &run, landed, &stage.goal.title)?;
    let commit = commit.ok_or(refuse("is no longer on its branch"))?;
    recorder.record(Event::Reverted {
        milestone: number,
        commit,
    })?;
    Ok((target.branch, commit))
}

/// The commit at the branch's tip that undoes `landed`. Absent if its change is not there to undo.
fn undo(target: &Target, run: &Run, landed: ObjectId, title: &str) -> Result<Option<ObjectId>> {
    let Target { repo, branch, tip } = target;
    let before = repo.resolve(&format!("{landed}^"))?;
    let tree = target.apply(run, (landed, before), *tip, landed)?;
    if tree == repo.tree_of(*tip)? {
        // An interrupted call may have moved the branch already.
        let Some(&parent) = repo.parents(*tip)?.first() else {
            return Ok(None);
        };
        let undone = repo.apply_change(landed, before, parent)?.tree;
        return Ok((undone == tree && undone != repo.tree_of(parent)?).then_some(*tip));
    }
    target.require_room_for(tree)?;
    let message = format!("Revert \"{title}\"\n\nThis reverts commit {landed}.\n");
    let commit = repo.commit_as_user(tree, *tip, &message)?;
    repo.fast_forward(branch, commit)?;
    Ok(Some(commit))
}
