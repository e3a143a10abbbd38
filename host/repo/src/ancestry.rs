//! How commits descend from each other, and which one a branch is judged against.

use git2::{ErrorCode, Sort};

use crate::id::{ToOid, object_id};
use crate::{ObjectId, Repo, Result};

impl Repo {
    /// The branch that work is merged into: the one that `origin` names, else the first of the
    /// usual names that exists.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let git = self.git()?;
        let named = git
            .find_reference("refs/remotes/origin/HEAD")
            .and_then(|head| head.resolve());
        let named = named
            .ok()
            .map(|branch| String::from_utf8_lossy(branch.shorthand_bytes()).into_owned());
        let configured = git.config()?.get_string("init.defaultBranch").ok();
        let usual = ["main", "master", "origin/main", "origin/master"].map(String::from);
        let mut names = named.into_iter().chain(usual).chain(configured);
        Ok(names.find(|name| self.resolve(name).is_ok()))
    }

    /// The last commit that `HEAD` shares with this one. A shallow clone may lack it.
    pub fn fork_point(&self, other: ObjectId) -> Result<Option<ObjectId>> {
        self.merge_base(self.head()?, other)
    }

    /// The last commit that two others share.
    pub fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        match self.git()?.merge_base(one.oid(), other.oid()) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            found => Ok(Some(object_id(found?))),
        }
    }

    /// Whether its history is cut off somewhere.
    pub fn is_shallow(&self) -> bool {
        self.git().is_ok_and(git2::Repository::is_shallow)
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn history_has(&self, tip: ObjectId, commit: ObjectId) -> Result<bool> {
        let git = self.git()?;
        Ok(tip == commit
            || (git.odb()?.exists(commit.oid())
                && git.graph_descendant_of(tip.oid(), commit.oid())?))
    }

    /// The commits of `from..to`, oldest first.
    pub fn commits_between(&self, from: ObjectId, to: ObjectId) -> Result<Vec<ObjectId>> {
        let mut walk = self.git()?.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.push(to.oid())?;
        walk.hide(from.oid())?;
        walk.map(|id| Ok(object_id(id?))).collect()
    }

    /// A commit's parents.
    pub fn parents(&self, commit: ObjectId) -> Result<Vec<ObjectId>> {
        let commit = self.git()?.find_commit(commit.oid())?;
        Ok(commit.parent_ids().map(object_id).collect())
    }
}
