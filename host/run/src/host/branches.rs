//! The references under which a run's commits are found.

use ringfence_repo::Repo;

use crate::record::Part;
use crate::{Result, Run};

/// A reference that keeps `git gc` from pruning a commit that only the journal names.
pub(crate) fn keeper(run: &Run, name: &str) -> String {
    format!("refs/ringfence/{}/{name}", run.id)
}

/// Gives an imported run's commits the references that they have where they were made.
pub fn restore_references(repo: &Repo, run: &Run) -> Result<()> {
    let attempts = run.stages().flat_map(|(_, stage)| &stage.attempts);
    for commit in attempts.filter_map(|attempt| attempt.commit) {
        repo.set_reference(&keeper(run, &commit.short()), commit)?;
    }
    show_on_branches(repo, run)
}

/// Points each milestone's branch at the attempt that stands for it. A branch that a person
/// has committed to is theirs, and stays.
pub(super) fn show_on_branches(repo: &Repo, run: &Run) -> Result<()> {
    for (part, stage) in run.stages().filter(|(part, _)| *part != Part::Plan) {
        let branch = format!("refs/heads/{}", run.branch(part));
        let Some(commit) = run.kept(stage).and_then(|attempt| attempt.commit) else {
            continue;
        };
        let may_move = match repo.reference(&branch)? {
            Some(tip) => tip != commit && repo.reference(&keeper(run, &tip.short()))?.is_some(),
            None => true,
        };
        if may_move {
            repo.set_reference(&branch, commit)?;
        }
    }
    Ok(())
}
