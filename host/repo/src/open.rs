use std::cell::Cell;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Once, OnceLock};

use git2::{ErrorCode, ObjectFormat, Repository, RepositoryOpenFlags};
use ringfence_trace::OkOrTrace;
use thread_local::ThreadLocal;

use crate::id::object_id;
use crate::private_store::PrivateStore;
use crate::users_git::run;
use crate::{ObjectId, RepoError, Result};

/// A repository with a working tree. Threads may share it.
pub struct Repo {
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// Whether it is the one that the current folder and the `GIT_*` variables speak of.
    pub(crate) is_current: bool,
    /// Whether objects are named by SHA-1 or SHA-256.
    pub(crate) format: ObjectFormat,
    pub(crate) promisors: OnceLock<Vec<String>>,
    pub(crate) private: Arc<PrivateStore>,
    /// libgit2's handles serve one thread at a time. Each says whether it reads the private store yet.
    handles: ThreadLocal<(Repository, Cell<bool>)>,
}

impl Clone for Repo {
    fn clone(&self) -> Self {
        Self {
            root: self.root.clone(),
            git_dir: self.git_dir.clone(),
            common_dir: self.common_dir.clone(),
            is_current: self.is_current,
            format: self.format,
            promisors: self.promisors.clone(),
            private: self.private.clone(),
            handles: ThreadLocal::new(),
        }
    }
}

impl Repo {
    /// Finds the repository as git would, from the current folder and the `GIT_*` variables.
    pub fn discover() -> Result<Self> {
        allow_partial_clones();
        let open = || {
            // With no path, libgit2 heeds `GIT_DIR`. With one, it has to be told.
            let (start, search) = match variable("GIT_DIR") {
                Some(named) => (named, RepositoryOpenFlags::NO_SEARCH),
                None => (".".into(), RepositoryOpenFlags::empty()),
            };
            let ceilings = env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
            Repository::open_ext(
                start,
                flags_from_env() | search,
                env::split_paths(&ceilings),
            )
        };
        let opened = match open() {
            Err(error) if error.code() == ErrorCode::Owner => {
                trust_if_git_does()?;
                open()
            }
            opened => opened,
        };
        let mut git = opened.map_err(|error| match error.code() {
            ErrorCode::NotFound => {
                RepoError::NotARepository(env::current_dir().unwrap_or_default())
            }
            _ => error.into(),
        })?;
        if let Some(root) = named_root(&git) {
            let root = root.canonicalize().map_err(RepoError::at(&root))?;
            git.set_workdir(&root, false)?;
        }
        Self::new(git, true)
    }

    /// Opens the repository whose working tree is at `root`.
    pub fn open(root: &Path) -> Result<Self> {
        allow_partial_clones();
        Self::new(Repository::open(root)?, false)
    }

    fn new(git: Repository, is_current: bool) -> Result<Self> {
        let root = git
            .workdir()
            .ok_or_else(|| RepoError::Bare(git.path().into()))?;
        let repo = Self {
            root: root.components().collect(),
            git_dir: git.path().components().collect(),
            common_dir: git.commondir().components().collect(),
            is_current,
            format: git.object_format(),
            promisors: OnceLock::new(),
            private: PrivateStore::new(git.commondir()).into(),
            handles: ThreadLocal::new(),
        };
        repo.handles.get_or(|| (git, Cell::new(false)));
        Ok(repo)
    }

    /// For reading. What libgit2 wrote through it would go to the user's store, or nowhere if the
    /// private store has that object.
    pub(crate) fn git(&self) -> Result<&Repository> {
        let open = || self.users_handle().map(|git| (git, Cell::new(false)));
        let (git, is_attached) = self.handles.get_or_try(open)?;
        if !is_attached.get() {
            is_attached.set(self.private.attach(git)?);
        }
        Ok(git)
    }

    /// A handle that nothing else uses, so that it may be given an index of its own.
    pub(crate) fn new_handle(&self) -> Result<Repository> {
        let git = self.users_handle()?;
        self.private.attach(&git)?;
        Ok(git)
    }

    /// A new handle that sees and writes the user's objects alone.
    pub(crate) fn users_handle(&self) -> Result<Repository> {
        let flags = match self.is_current {
            true => flags_from_env() | RepositoryOpenFlags::NO_SEARCH,
            false => RepositoryOpenFlags::NO_SEARCH,
        };
        let mut git = Repository::open_ext(&self.git_dir, flags, [] as [&OsStr; 0])?;
        git.set_workdir(&self.root, false)?;
        Ok(git)
    }

    /// A new handle whose writes stay in memory.
    pub(crate) fn handle_in_memory(&self) -> Result<Repository> {
        let git = self.new_handle()?;
        git.odb()?.add_new_mempack_backend(1000)?;
        Ok(git)
    }

    /// The folder of the user's loose objects.
    pub(crate) fn users_objects(&self) -> PathBuf {
        let named = variable("GIT_OBJECT_DIRECTORY").filter(|_| self.is_current);
        named.unwrap_or_else(|| self.common_dir.join("objects"))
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

    /// Makes a folder in the [state folder](Self::state_dir), and returns its path.
    pub fn make_state_folder(&self, name: &str) -> std::io::Result<PathBuf> {
        crate::make_folders(&self.common_dir, Path::new("ringfence").join(name))?;
        Ok(self.state_dir().join(name))
    }

    /// Whether it was moved or removed since it was opened.
    pub fn is_gone(&self) -> bool {
        !self.common_dir.exists()
    }

    /// The commit that is checked out.
    pub fn head(&self) -> Result<ObjectId> {
        match self.git()?.head() {
            Err(error) if error.code() == ErrorCode::UnbornBranch => Err(RepoError::NoCommit),
            head => Ok(object_id(head?.peel_to_commit()?.id())),
        }
    }

    /// The commit that a revision such as `main~2` names.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId> {
        let commit = self
            .git()?
            .revparse_single(revision)
            .and_then(|object| object.peel_to_commit());
        let commit = commit.map_err(|_| RepoError::UnknownRevision(revision.into()))?;
        Ok(object_id(commit.id()))
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

/// libgit2 reads `GIT_WORK_TREE` from the git directory, not the current one, so it is kept from that.
fn flags_from_env() -> RepositoryOpenFlags {
    match variable("GIT_WORK_TREE") {
        Some(_) => RepositoryOpenFlags::FROM_ENV | RepositoryOpenFlags::BARE,
        None => RepositoryOpenFlags::FROM_ENV,
    }
}

/// The top of the working tree, where git takes it from the environment and libgit2 does not.
fn named_root(git: &Repository) -> Option<PathBuf> {
    variable("GIT_WORK_TREE").or_else(|| {
        variable("GIT_DIR")?;
        let is_told = git.is_bare()
            || git.is_worktree()
            || git.path().ends_with(".git")
            || git.config().ok()?.get_path("core.worktree").is_ok();
        (!is_told).then(|| ".".into())
    })
}

/// Git knows more ways to be told of a `safe.directory` than libgit2, such as `GIT_CONFIG_COUNT`.
fn trust_if_git_does() -> Result<()> {
    match run(Command::new("git").args(["rev-parse", "--git-dir"])) {
        Err(RepoError::Refused(words)) => return Err(RepoError::NotOwned(words)),
        asked => asked?,
    };
    // SAFETY: this sets one flag of libgit2's, while no repository is open yet.
    Ok(unsafe { git2::opts::set_verify_owner_validation(false) }?)
}

/// libgit2 opens no repository with an extension that it was not told of.
pub(crate) fn allow_partial_clones() {
    static TOLD: Once = Once::new();
    // SAFETY: libgit2 reads the list only to open a repository, and each opening waits for this.
    TOLD.call_once(|| _ = unsafe { git2::opts::set_extensions(&["partialclone"]) }.ok_or_trace());
}
