//! What the reflog tells of a branch: its earlier names, and who moved it.

use git2::BranchType;

use crate::id::object_id;
use crate::{ObjectId, Repo, Result};

/// The reflog's message for a move that ringfence made.
pub(crate) const OWN_MOVE: &str = "ringfence";

impl Repo {
    /// The present name of a branch: its own if that exists, else the one that it was renamed to.
    pub fn branch_now(&self, branch: &str) -> Result<Option<String>> {
        if self.reference(&format!("refs/heads/{branch}"))?.is_some() {
            return Ok(Some(branch.into()));
        }
        self.renamed(branch, |_| true)
    }

    /// Of the branches that are `wanted`, the one that had this name last.
    pub fn renamed(&self, old: &str, wanted: impl Fn(&str) -> bool) -> Result<Option<String>> {
        let (git, mut found) = (self.git()?, Vec::new());
        for (branch, _) in git.branches(Some(BranchType::Local))?.flatten() {
            let name = String::from_utf8_lossy(branch.name_bytes()?).into_owned();
            if name == old || !wanted(&name) {
                continue;
            }
            let log = git.reflog(&format!("refs/heads/{name}"))?;
            let renames = Vec::from_iter(log.iter().filter_map(|entry| {
                let message = String::from_utf8_lossy(entry.message_bytes()?);
                let names = message.strip_prefix("Branch: renamed refs/heads/")?;
                let (from, to) = names.split_once(" to refs/heads/")?;
                let when = entry.committer().when().seconds();
                Some((from.to_owned(), to.to_owned(), when))
            }));
            // A copy of a branch has its reflog too, and there the latest rename gives another name.
            if renames.first().is_some_and(|(_, to, _)| *to == name)
                && let Some((.., when)) = renames.iter().find(|(from, ..)| from == old)
            {
                found.push((*when, name));
            }
        }
        Ok(found.into_iter().max().map(|(_, name)| name))
    }

    /// The commit that ringfence last pointed a branch at, unless one that is `known` came later.
    pub fn last_own_tip(&self, branch: &str, known: &[ObjectId]) -> Result<Option<ObjectId>> {
        let log = self.git()?.reflog(&format!("refs/heads/{branch}"))?;
        let own = log.iter().find(|entry| {
            entry.message_bytes() == Some(OWN_MOVE.as_bytes())
                || known.contains(&object_id(entry.id_new()))
        });
        Ok(own.map(|entry| object_id(entry.id_new())))
    }

    /// Whether some worktree has this branch checked out.
    pub fn is_checked_out(&self, branch: &str) -> Result<bool> {
        Ok(self.worktree_of(branch)?.is_some())
    }
}
