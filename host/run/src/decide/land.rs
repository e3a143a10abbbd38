//! Putting commits on a user's branch without losing anything of theirs.

use std::sync::atomic::Ordering;

use ringfence_gate::GateError;
use ringfence_journal::{Journal, JournalError, OrderLock};
use ringfence_project::Host;
use ringfence_repo::{Merge, ObjectId, Repo};

use crate::{Result, Run, RunError};

/// A branch, and the commit that new ones go on top of.
pub(super) struct Target<'a> {
    pub(super) repo: &'a Repo,
    pub(super) branch: String,
    pub(super) tip: ObjectId,
}

impl<'a> Target<'a> {
    /// The branch that has this name, or had it before it was renamed.
    pub(super) fn existing(repo: &'a Repo, branch: &str) -> Result<Self> {
        let gone = || RunError::NoBranch(format!("the branch `{branch}` is gone"));
        let branch = repo.branch_now(branch)?.ok_or_else(gone)?;
        let tip = tip_of(repo, &branch)?.ok_or_else(gone)?;
        Ok(Self { repo, branch, tip })
    }

    /// The tree that comes of applying the change between two trees `onto` a third. `began` is
    /// a commit that the branch had before the change was made.
    pub(super) fn apply(
        &self,
        run: &Run,
        (from, to): (ObjectId, ObjectId),
        onto: ObjectId,
        began: ObjectId,
    ) -> Result<ObjectId> {
        match self.repo.apply_change(from, to, onto)? {
            Merge { tree, conflicts } if conflicts.is_empty() => Ok(tree),
            Merge { conflicts, .. } => Err(RunError::Conflict {
                order: run.start.order.id.clone(),
                branch: self.branch.clone(),
                paths: conflicts,
                rewritten: !self.repo.history_has(self.tip, began)?,
            }),
        }
    }

    /// Whether the branch has the work of a commit that `accept` made, here or elsewhere. A merge by
    /// hand may leave that unclear, which only a person who `takes_the_risk` can settle.
    pub(super) fn holds(&self, landed: ObjectId, takes_the_risk: bool) -> Result<bool> {
        let Self { repo, tip, .. } = *self;
        let is_absent = match change_of(repo, landed)? {
            Some((before, after)) => has_change(repo, (after, before), tip)?,
            None => false,
        };
        Ok(!is_absent && (takes_the_risk || arrival(repo, landed, tip)?.is_some()))
    }

    pub(super) fn require_room_for(&self, tree: ObjectId) -> Result<()> {
        let Self { repo, branch, tip } = self;
        let mut paths = repo.in_the_way(branch, *tip, tree)?;
        if paths.is_empty() {
            paths = repo.uncommitted_filters(branch, *tip, tree)?;
        }
        match paths {
            paths if paths.is_empty() => Ok(()),
            paths => Err(RunError::InTheWay(paths)),
        }
    }
}

pub(super) fn tip_of(repo: &Repo, branch: &str) -> Result<Option<ObjectId>> {
    Ok(repo.reference(&format!("refs/heads/{branch}"))?)
}

/// The commit that brought a commit's change into the history of `tip`: itself, or what a squash,
/// an amendment or a rebase made of it.
pub(super) fn arrival(repo: &Repo, commit: ObjectId, tip: ObjectId) -> Result<Option<ObjectId>> {
    if repo.history_has(tip, commit)? {
        return Ok(Some(commit));
    }
    let Some(change) = change_of(repo, commit)? else {
        return Ok(None);
    };
    for later in repo.commits_between(commit, tip)? {
        if has_change(repo, change, later)? {
            return Ok(Some(later));
        }
    }
    Ok(None)
}

/// The trees before and after a commit, unless they are the same or git no longer has them.
fn change_of(repo: &Repo, commit: ObjectId) -> Result<Option<(ObjectId, ObjectId)>> {
    if !repo.has(commit)? {
        return Ok(None);
    }
    Ok(match repo.parents(commit)?.first() {
        Some(&parent) if repo.has(parent)? => {
            Some((repo.tree_of(parent)?, repo.tree_of(commit)?)).filter(|(from, to)| from != to)
        }
        _ => None,
    })
}

fn has_change(repo: &Repo, (from, to): (ObjectId, ObjectId), commit: ObjectId) -> Result<bool> {
    let merge = repo.apply_change(from, to, commit)?;
    Ok(merge.conflicts.is_empty() && merge.tree == repo.tree_of(commit)?)
}

/// Waits until no other process is landing work here, so that each gates what the one before left.
pub(super) fn take_turn(host: &Host, journal: &Journal) -> Result<OrderLock> {
    loop {
        // No order's id has a dot.
        match journal.lock("any.landing") {
            Err(JournalError::Busy(_)) if host.interrupted.load(Ordering::Relaxed) => {
                return Err(GateError::Interrupted.into());
            }
            Err(JournalError::Busy(_)) => {}
            taken => return Ok(taken?),
        }
    }
}
