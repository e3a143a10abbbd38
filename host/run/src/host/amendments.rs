//! Commits that a person makes on a run's branches.

use ringfence_record::{Event, Part, Stage};
use ringfence_repo::{ObjectId, Repo};

use super::{Recorder, keeper};
use crate::{Result, Run};

/// Of the commit that puts a run's later work on top of a person's.
pub(crate) const MERGE_MESSAGE: &str = "Merge the run's later work\n";

/// What a person did to a branch since the run last showed its work there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Amendment {
    pub(crate) branch: String,
    /// What the run showed. It is no ancestor of `tip` if they amended or rebased it.
    pub(crate) from: ObjectId,
    pub(crate) tip: ObjectId,
}

/// Those on a milestone's branch, under each name that this has had.
pub(crate) fn amendments(
    repo: &Repo,
    run: &Run,
    number: usize,
    stage: &Stage,
) -> Result<Vec<Amendment>> {
    // The first milestone's branch has a number only while there are others.
    let plain = (number == 1).then(|| format!("ringfence/{}", run.id));
    let mut found = Vec::new();
    for name in plain
        .into_iter()
        .chain([format!("ringfence/{}.{number}", run.id)])
    {
        let is_current = name == run.branch(Part::Milestone(number));
        let is_gone = is_current && repo.reference(&format!("refs/heads/{name}"))?.is_none();
        // There may be thousands of other runs' branches.
        let renamed = repo.renamed(&name, |it| is_gone || !it.starts_with("ringfence/"))?;
        for branch in [name].into_iter().chain(renamed) {
            found.extend(amendment_on(repo, run, stage, branch)?);
        }
    }
    Ok(found)
}

pub(super) fn amendment_on(
    repo: &Repo,
    run: &Run,
    stage: &Stage,
    branch: String,
) -> Result<Option<Amendment>> {
    let latest = stage.attempts.iter().rev().find_map(|it| it.commit);
    let kept = run.kept(stage).and_then(|it| it.commit).or(latest);
    let Some((tip, kept)) = repo.reference(&format!("refs/heads/{branch}"))?.zip(kept) else {
        return Ok(None);
    };
    let from = match repo.last_own_tip(&branch, &run.history.amended)? {
        _ if tip == kept => tip,
        Some(shown) => shown,
        None if repo.reference(&keeper(run, &tip.short()))?.is_some() => tip,
        None => kept,
    };
    Ok((from != tip).then_some(Amendment { branch, from, tip }))
}

impl Recorder {
    /// Makes a person's commits part of the run's work, if there are some and no step is half done.
    /// Returns whether it did.
    pub(crate) fn take_in_amendment(&self, repo: &Repo) -> Result<bool> {
        let run = self.run();
        for (stage, milestone) in run.milestones.iter().zip(1..) {
            let Some(work) = run.amendable(milestone) else {
                continue;
            };
            let Some(Amendment { branch, from, tip }) =
                amendments(repo, &run, milestone, stage)?.pop()
            else {
                continue;
            };
            let merge = repo.apply_change(from, tip, work.tree)?;
            let commit = match merge.tree == repo.tree_of(tip)? {
                true => tip,
                false => repo.commit_as_host(merge.tree, tip, MERGE_MESSAGE)?,
            };
            repo.set_reference(&keeper(&run, &commit.short()), commit)?;
            self.record(Event::Amended {
                milestone,
                branch,
                tip,
                commit,
                tree: merge.tree,
                conflicts: merge.conflicts.iter().map(ToString::to_string).collect(),
            })?;
            return Ok(true);
        }
        Ok(false)
    }
}
