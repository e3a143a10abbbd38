//! Putting commits on a user's branch without losing anything of theirs.

use ringfence_repo::{Merge, ObjectId, Repo};

use crate::{Result, RunError};

/// A branch, and the commit that new ones go on top of.
pub(super) struct Target<'a> {
    pub(super) repo: &'a Repo,
    pub(super) branch: String,
    pub(super) tip: ObjectId,
}

impl<'a> Target<'a> {
    pub(super) fn existing(repo: &'a Repo, branch: &str) -> Result<Self> {
        let tip = tip_of(repo, branch)?
            .ok_or_else(|| RunError::NoBranch(format!("the branch `{branch}` is gone")))?;
        Ok(Self {
            repo,
            branch: branch.into(),
            tip,
        })
    }

    pub(super) fn new(repo: &'a Repo, branch: &str, start: ObjectId) -> Result<Self> {
        if !Repo::is_branch_name(branch) {
            return Err(RunError::NoBranch(format!(
                "git allows no branch `{branch}`"
            )));
        }
        if tip_of(repo, branch)?.is_some() {
            return Err(RunError::NoBranch(format!(
                "the branch `{branch}` exists already"
            )));
        }
        Ok(Self {
            repo,
            branch: branch.into(),
            tip: start,
        })
    }

    /// The tree that comes of applying the change between two trees `onto` a third. `began` is
    /// a commit that the branch had before the change was made.
    pub(super) fn apply(
        &self,
        from: ObjectId,
        to: ObjectId,
        onto: ObjectId,
        began: ObjectId,
    ) -> Result<ObjectId> {
        match self.repo.apply_change(from, to, onto)? {
            Merge { tree, conflicts } if conflicts.is_empty() => Ok(tree),
            Merge { conflicts, .. } => Err(RunError::Conflict {
                branch: self.branch.clone(),
                paths: conflicts,
                rewritten: !self.repo.history_has(self.tip, began)?,
            }),
        }
    }

    pub(super) fn require_room_for(&self, tree: ObjectId) -> Result<()> {
        match self.repo.in_the_way(&self.branch, self.tip, tree)? {
            paths if paths.is_empty() => Ok(()),
            paths => Err(RunError::InTheWay(paths)),
        }
    }
}

pub(super) fn tip_of(repo: &Repo, branch: &str) -> Result<Option<ObjectId>> {
    Ok(repo.reference(&format!("refs/heads/{branch}"))?)
}
