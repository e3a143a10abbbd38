//! Moving a user's branch so that a crash or a full disk leaves it wholly moved or not at all.
//!
//! Git does the move, and finishes it even if ringfence dies. Meanwhile a note in the state folder
//! says which move it is, and git holds that note's lock. So the next command can wait for git, and
//! take back what a git that failed has half written.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use bstr::{BStr, ByteSlice};
use ringfence_trace::{OkOrTrace, locking};

use crate::users_git::{run, run_to_its_end};
use crate::{ObjectId, Repo, RepoError, Result};

impl Repo {
    /// Moves a branch forward to a commit, or makes it there. Where it is checked out the files
    /// follow, and git refuses rather than lose a commit or an uncommitted change.
    ///
    /// Nothing may be [in the way](Self::in_the_way).
    pub fn fast_forward(&self, branch: &str, commit: ObjectId) -> Result<()> {
        self.publish(commit)?;
        let mut command;
        if let Some(worktree) = self.worktree_of(branch)? {
            command = worktree.users_git();
            // The branch's `mergeOptions` could ask for a squash, which would not move it.
            command.args(["merge", "--ff-only", "--no-squash", "--no-autostash"]);
            command.args(["--no-overwrite-ignore", "--no-verify-signatures"]);
            command.arg(commit.to_string());
        } else {
            // Unlike `update-ref`, this refuses a branch that is in the middle of a rebase.
            command = self.users_git();
            command.args(["-c", "protocol.version=2", "fetch", "--no-tags"]);
            command.args(["--no-write-fetch-head", "--no-recurse-submodules"]);
            command.arg(self.git_dir());
            command.arg(format!("{commit}:refs/heads/{branch}"));
        }
        let lock = RefUpdateLock::take(self)?;
        command.env("GIT_REFLOG_ACTION", "ringfence");
        lock.begin(branch, commit)?;
        let moved = run_to_its_end(command.stdin(lock.handle()?));
        // If this fails too, the note stays for the next command.
        let concluded = self.conclude(&lock);
        moved.map_err(|error| match concluded {
            Ok(()) => error,
            Err(_) => RepoError::HalfDone(error.into()),
        })
    }

    /// Waits for a [`fast_forward`](Self::fast_forward) that outlived its process, and takes back
    /// one that did not succeed. Call it before looking at a branch that is to be moved.
    pub fn settle_fast_forward(&self) -> Result<()> {
        self.conclude(&RefUpdateLock::take(self)?)
    }

    fn conclude(&self, lock: &RefUpdateLock) -> Result<()> {
        if let Some((branch, to)) = lock.read()?
            && let Some(from) = self.reference(&format!("refs/heads/{branch}"))?
            && from != to
            && self.history_has(to, from).unwrap_or(false)
            && let Some(worktree) = self.worktree_of(&branch)?
        {
            self.take_back(&worktree, &branch, from, to)?;
        }
        lock.file.set_len(0).map_err(RepoError::at(&lock.path))
    }

    /// Only what git may have left is touched: an index entry of either commit, and a file that is
    /// missing or holds the start of either version. Anything else is the user's.
    fn take_back(&self, worktree: &Self, branch: &str, from: ObjectId, to: ObjectId) -> Result<()> {
        let mut paths = self.in_the_way(branch, from, to)?;
        paths.retain(|path| is_half_written(worktree, path.as_bstr(), [from, to]));
        if paths.is_empty() {
            return Ok(());
        }
        // First, to make room on a full disk.
        for path in &paths {
            fs::remove_file(worktree.root().join(path.to_path_lossy())).ok_or_trace();
        }
        let back = [to, from].map(|commit| commit.to_string());
        run_to_its_end(
            worktree
                .users_git()
                .args(["read-tree", "-i", "-m"])
                .args(back),
        )?;
        for path in paths.iter().map(|path| path.to_path_lossy()) {
            if self.entry(from, &path)?.is_some() {
                let restore = ["checkout-index", "--force", "--"];
                run_to_its_end(worktree.users_git().args(restore).arg(&*path))?;
            }
        }
        Ok(())
    }
}

fn is_half_written(worktree: &Repo, path: &BStr, versions: [ObjectId; 2]) -> bool {
    let file = worktree.root().join(path.to_path_lossy());
    let target = fs::read_link(&file).map(|target| target.into_os_string().into_vec());
    match target.or_else(|_| fs::read(&file)) {
        Ok(found) => versions.iter().any(|commit| {
            let version = run(worktree.users_git().args([
                "cat-file",
                "--filters",
                &format!("{commit}:{path}"),
            ]));
            version.is_ok_and(|whole| whole.starts_with(&found))
        }),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// The right to move a reference that all runs share. Its file is the note, or empty.
pub(crate) struct RefUpdateLock {
    path: PathBuf,
    file: File,
}

impl RefUpdateLock {
    pub(crate) fn take(repo: &Repo) -> Result<Self> {
        let path = repo.state_dir().join("fast-forward");
        let open = || {
            repo.make_state_folder("")?;
            let mut options = File::options();
            let file = options.read(true).append(true).create(true).open(&path)?;
            locking(path.display(), || file.lock()).map(|()| file)
        };
        let file = open().map_err(RepoError::at(&path))?;
        Ok(Self { path, file })
    }

    /// For git's standard input. It keeps the lock for as long as any process has it.
    pub(crate) fn handle(&self) -> Result<File> {
        self.file.try_clone().map_err(RepoError::at(&self.path))
    }

    fn begin(&self, branch: &str, to: ObjectId) -> Result<()> {
        fs::write(&self.path, format!("{to} {branch}")).map_err(RepoError::at(&self.path))
    }

    fn read(&self) -> Result<Option<(String, ObjectId)>> {
        let text = fs::read_to_string(&self.path).map_err(RepoError::at(&self.path))?;
        let parts = text.split_once(' ');
        Ok(parts.and_then(|(to, branch)| Some((branch.into(), to.to_owned().try_into().ok()?))))
    }
}

impl Drop for RefUpdateLock {
    /// Closing is not enough: a daemon that git started may have the handle.
    fn drop(&mut self) {
        self.file.unlock().ok_or_trace();
    }
}
