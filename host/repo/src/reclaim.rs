//! Taking what ringfence put into the user's repository out of it again.

use std::collections::HashSet;
use std::{fs, io};

use bstr::ByteSlice;
use git2::{ObjectType, Oid};

use crate::commits::EMAIL;
use crate::id::{ToOid, object_id, printed_id};
use crate::private_store::{loose_file, reached};
use crate::users_git::{input, run, run_to_its_end};
use crate::{ObjectId, Repo, RepoError, Result};

/// Bytes in the largest file that is kept of work that was turned down.
const LARGEST_KEPT: u64 = 1 << 20;

impl Repo {
    /// Every reference with its target, but for symbolic ones and those whose name is not UTF-8.
    pub fn references(&self) -> Result<Vec<(String, ObjectId)>> {
        let mut found = Vec::new();
        for reference in self.git()?.references()? {
            let reference = reference?;
            let name = reference.name_bytes().to_str().ok().map(String::from);
            found.extend(name.zip(reference.target().map(object_id)));
        }
        Ok(found)
    }

    /// The commits that `tip` reaches and none of `others` does.
    pub fn commits_only_in(&self, tip: ObjectId, others: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let git = self.git()?;
        let commit = |id: &ObjectId| git.find_object(id.oid(), None)?.peel_to_commit();
        let (Ok(tip), mut walk) = (commit(&tip), git.revwalk()?) else {
            return Ok(Vec::new());
        };
        walk.push(tip.id())?;
        (others.iter().flat_map(commit)).try_for_each(|other| walk.hide(other.id()))?;
        walk.map(|id| Ok(object_id(id?))).collect()
    }

    /// Whether ringfence made a commit under its own name, with a message that has one of these texts.
    pub fn is_hosts_commit(&self, commit: ObjectId, marks: &[&str]) -> Result<bool> {
        let commit = self.git()?.find_commit(commit.oid())?;
        let is_hosts = commit.committer().email_bytes() == EMAIL.as_bytes();
        Ok(is_hosts
            && marks
                .iter()
                .any(|it| commit.message_bytes().contains_str(it)))
    }

    /// Deletes a branch that is still at `tip`. Git refuses one that a worktree is using.
    pub fn delete_branch(&self, branch: &str, tip: ObjectId) -> Result<()> {
        if self.reference(&format!("refs/heads/{branch}"))? != Some(tip) {
            return Err(RepoError::Refused("it has just moved".into()));
        }
        run_to_its_end(self.users_git().args(["branch", "-D", "--", branch]))
    }

    /// Deletes these references, unless one no longer has its target.
    pub fn delete_references(&self, references: &[(String, ObjectId)]) -> Result<()> {
        let lines = references.iter();
        let lines = String::from_iter(lines.map(|(name, id)| format!("delete {name} {id}\n")));
        let mut update = self.users_git();
        run_to_its_end((update.args(["update-ref", "--stdin"])).stdin(input(lines.as_bytes())?))
    }

    /// Makes the private store hold what these commits and trees add to `base`, less their large
    /// files, so that they can still be shown once the user's store has lost them.
    pub fn archive(&self, objects: &[ObjectId], base: ObjectId) -> Result<()> {
        let (git, base_tree) = (self.git()?, self.tree_of(base)?.oid());
        let mut known =
            HashSet::<Oid>::from_iter(reached(git, [base_tree], |id| self.has(object_id(id)))?);
        let mut roots = Vec::new();
        for &object in objects {
            if git.find_tree(object.oid()).is_ok() {
                roots.push(object.oid());
            }
            for commit in self.commits_only_in(object, &[base])? {
                roots.push(git.find_commit(commit.oid())?.tree_id());
                self.copy_object(git, commit.oid())?;
            }
        }
        for id in reached(git, roots, |id| {
            Ok(known.insert(id) && self.has(object_id(id))?)
        })? {
            if !self.is_large(id)? {
                self.copy_object(git, id)?;
            }
        }
        Ok(())
    }

    pub(crate) fn is_large(&self, id: Oid) -> Result<bool> {
        let (size, kind) = self.git()?.odb()?.read_header(id)?;
        Ok(kind == ObjectType::Blob && size as u64 > LARGEST_KEPT)
    }

    /// Removes the loose objects of the user's store that these `roots` reach and nothing of
    /// theirs does: no reference, reflog or index, and no other commit, however lost.
    pub fn withdraw(&self, roots: &[ObjectId]) -> Result<()> {
        let mut ask = self.users_git();
        let listed = run(ask.args(["prune", "--dry-run", "--expire=now"]))?;
        let (mut unreachable, mut commits) = (HashSet::new(), Vec::new());
        for (id, kind) in listed.lines().filter_map(|line| line.split_once_str(" ")) {
            if let Ok(id) = printed_id(id).map(|id| id.oid()) {
                unreachable.insert(id);
                commits.extend((kind == b"commit").then_some(id));
            }
        }
        let (git, folder) = (self.git()?, self.users_objects());
        let is_unreachable = |id| Ok(unreachable.contains(&id));
        let ours = reached(git, roots.iter().map(ToOid::oid), is_unreachable)?;
        let is_ours = HashSet::<_>::from_iter(&ours);
        commits.retain(|id| !is_ours.contains(id));
        let theirs = HashSet::<_>::from_iter(reached(git, commits, is_unreachable)?);
        // Each goes before what it names, so that what is left is whole at any moment.
        for id in ours.into_iter().rev().filter(|id| !theirs.contains(id)) {
            match fs::remove_file(loose_file(&folder, id)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                removed => removed.map_err(RepoError::at(&folder))?,
            }
        }
        Ok(())
    }
}
