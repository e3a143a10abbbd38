//! A workspace that outlives its process, so that an agent finds again what no git tree holds:
//! its ignored files, its home and its `/tmp`.

use std::fs;
use std::path::Path;

use ringfence_repo::{ObjectId, Repo, RepoError};
use ringfence_trace::OkOrTrace;

use crate::prepare::{NEVER, probe};
use crate::remove::{remove, remove_path};
use crate::store::{Scratch, Store, this_boot};
use crate::{Prepared, Result, Workspace, WorkspaceError, Workspaces};

/// Holds the very base and boot that a workspace belongs to, then the tree that it started from.
/// It is absent while the workspace is not whole.
pub(crate) const MARK: &str = "mark";

/// Exists while a workspace holds finished work that is in no recorded snapshot.
pub(crate) const UNSAVED: &str = "unsaved";

impl Prepared {
    /// The workspace of this name as it was left, with its files put back to `tree` but for those
    /// that snapshots leave out. If there is none on this base, or it is unfit, it is a new copy.
    /// One with [unsaved](Workspace::is_unsaved) work is not put back.
    pub fn lasting(&self, name: &str, tree: ObjectId) -> Result<Workspace> {
        let (repo, store) = (&self.workspaces.0.repo, &self.workspaces.0.store);
        // If `git gc` has pruned a tree that an earlier release stored, the workspace may still hold it.
        let tree = repo.tree_of(tree).unwrap_or(tree);
        let scratch = store.lasting(name)?;
        let is_unsaved = scratch.path.join(UNSAVED).exists();
        match self.take_up(scratch, tree) {
            Ok(Some(found)) => return Ok(found),
            Err(error @ WorkspaceError::Repo(RepoError::Store { .. })) => return Err(error),
            Err(error) if is_unsaved => return Err(error),
            unfit => drop(unfit.ok_or_trace()),
        }
        // A full disk makes any workspace look unfit, and is no reason to give one up.
        ringfence_jail::require_room(&repo.state_dir())?;
        store.forget(name)?;
        let new = Workspace::new(self.clone(), tree, store.lasting(name)?, &NEVER)?;
        self.mark(new.folder(), tree)?;
        Ok(new)
    }

    fn take_up(&self, scratch: Scratch, tree: ObjectId) -> Result<Option<Workspace>> {
        let mark = scratch.path.join(MARK);
        let text = fs::read_to_string(&mark).unwrap_or_default();
        let start = text.strip_prefix(&self.identity()).map(String::from);
        let Some(Ok(start)) = start.map(ObjectId::try_from) else {
            return Ok(None);
        };
        let mut found = Workspace::mount(self.clone(), start, scratch)?;
        if found.is_unsaved() {
            return Ok(Some(found));
        }
        let present = found.snapshot()?.tree;
        if present != tree {
            let repo = &self.workspaces.0.repo;
            repo.check_out(Some(present), tree, found.tree(), &NEVER)?;
            // Its `.git` may hold commits of the work that was just undone.
            fs::remove_file(&mark).map_err(WorkspaceError::at(&mark))?;
            let scratch = found.unmount();
            let git = self.layout(&scratch).written_tree().join(".git");
            remove_path(&git).map_err(WorkspaceError::at(&git))?;
            self.make_git(&scratch, tree)?;
            self.mark(&scratch.path, start)?;
            found = Workspace::mount(self.clone(), start, scratch)?;
        }
        found.tree().remove(".git/index.lock").ok_or_trace();
        probe(found.cell())?;
        Ok((found.snapshot()?.tree == tree).then_some(found))
    }

    /// What an overlay wrote is never synced, so it does not count after a reboot.
    fn identity(&self) -> String {
        self.layers[0].key_above(&format!("{} {}", self.commit, this_boot()))
    }

    fn mark(&self, folder: &Path, start: ObjectId) -> Result<()> {
        fs::write(folder.join(MARK), format!("{}{start}", self.identity()))
            .map_err(WorkspaceError::at(folder))
    }
}

impl Workspace {
    /// Whether it holds finished work that is in no recorded snapshot.
    pub fn is_unsaved(&self) -> bool {
        self.handle.exists(UNSAVED)
    }

    /// Says so, for later hosts too, or takes that back.
    pub fn set_unsaved(&self, is_unsaved: bool) -> Result<()> {
        let set = match is_unsaved {
            true => self.handle.write(UNSAVED, ""),
            false => remove(&self.handle, Path::new(UNSAVED)),
        };
        set.map_err(WorkspaceError::at(self.folder()))
    }
}

impl Workspaces {
    /// Whether the lasting workspace of this name [is unsaved](Workspace::is_unsaved).
    pub fn is_unsaved(repo: &Repo, name: &str) -> bool {
        Store::existing(repo).is_some_and(|store| store.lasting_folder(name).join(UNSAVED).exists())
    }

    /// Removes the [lasting](Prepared::lasting) workspace of this name, unless it is in use.
    pub fn forget(repo: &Repo, name: &str) -> Result<()> {
        Store::existing(repo).map_or(Ok(()), |store| store.forget(name))
    }
}
