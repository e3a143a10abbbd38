//! The references under which a run's commits are found.

use std::collections::BTreeSet;

use ringfence_record::{Event, Part};
use ringfence_repo::{ObjectId, Repo};

use super::Recorder;
use super::amendments::amendment_on;
use crate::{Result, Run};

/// A reference that keeps `git gc` from pruning a commit that only the journal names.
pub(crate) fn keeper(run: &Run, name: &str) -> String {
    format!("refs/ringfence/{}/{name}", run.id)
}

/// Gives the commits of an imported run's events the references that they have where they were made.
pub fn restore_references(repo: &Repo, run: &Run, events: &[Event]) -> Result<()> {
    let attempts = run.stages().flat_map(|(_, stage)| &stage.attempts);
    let attempts = BTreeSet::from_iter(attempts.filter_map(|attempt| attempt.commit));
    for &commit in &attempts {
        repo.set_reference(&keeper(run, &commit.short()), commit)?;
    }
    let named = BTreeSet::from_iter(events.iter().flat_map(Event::lasting_objects));
    keep(repo, run, named.difference(&attempts).copied())?;
    show_on_branches(repo, run)
}

impl Recorder {
    /// Records an event that names commits which are not the run's own, and which a reset or a
    /// deleted branch could leave to `git gc`.
    pub(crate) fn record_and_keep(&self, repo: &Repo, event: Event) -> Result<()> {
        self.view(|run| keep(repo, run, event.lasting_objects()))?;
        self.record(event)
    }
}

/// What was pruned before an export was written is not here to be kept.
pub(crate) fn keep(
    repo: &Repo,
    run: &Run,
    objects: impl IntoIterator<Item = ObjectId>,
) -> Result<()> {
    for object in objects {
        if repo.has(object)? {
            repo.set_reference(&keeper(run, &format!("on-{}", object.short())), object)?;
        }
    }
    Ok(())
}

/// Makes sure that no `git gc` can take the trees that a run goes on from, and that are in no commit.
pub(crate) fn keep_open_work(repo: &Repo, run: &Run) -> Result<()> {
    let Some((part, _)) = run.under_way() else {
        return Ok(());
    };
    let turn = run
        .turn()
        .into_iter()
        .flat_map(|it| [it.tree, it.workspace()]);
    let attempt = run.previous().filter(|it| it.commit.is_none());
    for tree in turn
        .chain(attempt.map(|it| it.tree))
        .chain(run.spike.as_ref().map(|it| it.tree))
    {
        repo.keep_privately(tree, run.base_of(part))?;
    }
    Ok(())
}

/// Points each milestone's branch at the attempt that stands for it. A branch stays where it is
/// while it has a person's commit that the run has not taken in, or while they have it checked out.
pub(super) fn show_on_branches(repo: &Repo, run: &Run) -> Result<()> {
    for (part, stage) in run.stages().filter(|(part, _)| *part != Part::Plan) {
        let branch = run.branch(part);
        let reference = format!("refs/heads/{branch}");
        let Some(commit) = run.kept(stage).and_then(|attempt| attempt.commit) else {
            continue;
        };
        let may_move = match repo.reference(&reference)? {
            Some(tip) => {
                tip != commit
                    && !repo.is_checked_out(&branch)?
                    && amendment_on(repo, run, stage, branch)?.is_none()
            }
            None => true,
        };
        if may_move {
            repo.set_reference(&reference, commit)?;
        }
    }
    Ok(())
}
