use std::path::{Path, PathBuf};

use git2::{ErrorCode, ObjectFormat, Repository};
use thread_local::ThreadLocal;

use crate::{ObjectId, RepoError, Result};

/// A repository with a working tree. Threads may share it.
pub struct Repo {
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// Whether objects are named by SHA-1 or SHA-256.
    pub(crate) format: ObjectFormat,
    /// libgit2's handles serve one thread at a time.
    handles: ThreadLocal<Repository>,
}

impl Clone for Repo {
    fn clone(&self) -> Self {
        Self {
            root: self.root.clone(),
            git_dir: self.git_dir.clone(),
            common_dir: self.common_dir.clone(),
            format: self.format,
            handles: ThreadLocal::new(),
        }
    }
}

impl Repo {
    /// Finds the repository as git would, from the current folder and the `GIT_*` variables.
    pub fn discover() -> Result<Self> {
        let git = Repository::open_from_env().map_err(|error| match error.code() {
            ErrorCode::NotFound => {
                RepoError::NotARepository(std::env::current_dir().unwrap_or_default())
            }
            _ => error.into(),
        })?;
        Self::new(git)
    }

    /// Opens the repository whose working tree is at `root`.
    pub fn open(root: &Path) -> Result<Self> {
        Self::new(Repository::open(root)?)
    }

    fn new(git: Repository) -> Result<Self> {
        let root = git
            .workdir()
            .ok_or_else(|| RepoError::Bare(git.path().into()))?;
        let repo = Self {
            root: root.components().collect(),
            git_dir: git.path().components().collect(),
            common_dir: git.commondir().components().collect(),
            format: git.object_format(),
            handles: ThreadLocal::new(),
        };
        repo.handles.get_or(|| git);
        Ok(repo)
    }

    pub(crate) fn git(&self) -> Result<&Repository> {
        self.handles.get_or_try(|| self.new_handle())
    }

    /// A handle that nothing else uses, so that it may be given an index of its own.
    pub(crate) fn new_handle(&self) -> Result<Repository> {
        let mut git = Repository::open(&self.git_dir)?;
        git.set_workdir(&self.root, false)?;
        Ok(git)
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This worktree's own git directory.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git directory that all of the repository's worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Where ringfence keeps this repository's state. It may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("ringfence")
    }

    /// The commit that is checked out.
    pub fn head(&self) -> Result<ObjectId> {
        match self.git()?.head() {
            Err(error) if error.code() == ErrorCode::UnbornBranch => Err(RepoError::NoCommit),
            head => Ok(ObjectId(head?.peel_to_commit()?.id())),
        }
    }

    /// The commit that a revision such as `main~2` names.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId> {
        let commit = self
            .git()?
            .revparse_single(revision)
            .and_then(|object| object.peel_to_commit());
        let commit = commit.map_err(|_| RepoError::UnknownRevision(revision.into()))?;
        Ok(ObjectId(commit.id()))
    }
}
