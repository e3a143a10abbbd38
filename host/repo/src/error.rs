use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

/// This crate's result.
pub type Result<T, E = RepoError> = std::result::Result<T, E>;

/// Why a repository cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum RepoError {
    /// No folder from here up is a git repository.
    #[error("{} is not inside a git repository", .0.display())]
    NotARepository(PathBuf),
    /// The repository has no working tree.
    #[error("{} is a bare repository", .0.display())]
    Bare(PathBuf),
    /// It belongs to another user, and git does not trust it either. These are git's words.
    #[error("{0}")]
    NotOwned(String),
    /// A partial clone lacks this object, and fetching it failed for this reason.
    #[error("this partial clone lacks the object {0}, and {1}")]
    NotFetched(crate::ObjectId, String),
    /// A clean or smudge filter did not do its work.
    #[error("the filter `{name}` failed on {}: {said}", path.display())]
    Filter {
        /// Its name in `.gitattributes`.
        name: String,
        /// The file.
        path: PathBuf,
        /// Why.
        said: String,
    },
    /// A file holds the plaintext of an encrypted one, at a path where it would not be encrypted.
    #[error("it is a copy in the clear of an encrypted file")]
    InTheClear,
    /// `HEAD` names a branch that has no commit yet.
    #[error("the repository has no commit yet")]
    NoCommit,
    /// A revision names no commit.
    #[error("`{0}` names no commit in this repository")]
    UnknownRevision(String),
    /// A tree holds a path that git itself refuses to check out.
    #[error("the tree holds the path {0:?}, which is not safe to check out")]
    UnsafePath(bstr::BString),
    /// An object that came from elsewhere cannot be taken in, for this reason.
    #[error("the git object {0} {1}")]
    BadObject(crate::ObjectId, &'static str),
    /// `gc` has freed this object of a rejected run.
    #[error("the git object {0} is gone, as a rejected run's large files are after `ringfence gc`")]
    Reclaimed(crate::ObjectId),
    /// ringfence's own object store cannot be written.
    #[error("cannot store the work in {}", path.display())]
    Store {
        /// Its folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The caller's flag was set.
    #[error("cancelled")]
    Cancelled,
    /// A file cannot be read or written.
    #[error("cannot use {}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The user's `git` failed, with these words.
    #[error("git says: {0}")]
    Refused(String),
    /// Git failed in the middle of a checkout, which cannot be taken back yet either.
    #[error(transparent)]
    HalfDone(Box<RepoError>),
    /// Anything else, in libgit2's words.
    #[error("{}", .0.message())]
    Git(git2::Error),
}

impl RepoError {
    pub(crate) fn unless(cancel: &AtomicBool) -> Result<()> {
        match cancel.load(Ordering::Relaxed) {
            true => Err(Self::Cancelled),
            false => Ok(()),
        }
    }

    /// For `map_err` on an operation on `path`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io {
            path: path.into(),
            source,
        }
    }
}

impl From<git2::Error> for RepoError {
    fn from(error: git2::Error) -> Self {
        Self::Git(error)
    }
}
