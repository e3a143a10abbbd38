use std::sync::Arc;

use ringfence_project::Host;
use ringfence_repo::ObjectId;

use super::land::Target;
use crate::host::Recorder;
use crate::record::Event;
use crate::{Listener, Result, RunError};

/// Undoes an accepted milestone with a new commit on its branch. The default is the last that still stands.
///
/// Returns the branch and the commit.
pub fn revert(
    host: &Host,
    name: &str,
    milestone: Option<usize>,
    listener: Arc<dyn Listener>,
) -> Result<(String, ObjectId)> {
    let recorder = Recorder::take(host, name, listener)?;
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
    let tree = target.apply(
        landed,
        repo.resolve(&format!("{landed}^"))?,
        target.tip,
        landed,
    )?;
    if tree == repo.tree_of(target.tip)? {
        return Err(refuse("is no longer on its branch"));
    }
    target.require_room_for(tree)?;
    let message = format!(
        "Revert \"{}\"\n\nThis reverts commit {landed}.\n",
        stage.goal.title
    );
    let commit = repo.commit_as_user(tree, target.tip, &message)?;
    repo.fast_forward(&branch, commit)?;
    recorder.record(Event::Reverted {
        milestone: number,
        commit,
    })?;
    Ok((branch, commit))
}
