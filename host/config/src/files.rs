//! Reading the files that people keep, and replacing them so that a failure leaves them as they were.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ringfence_trace::locking;
use tempfile::NamedTempFile;

/// For a file whose size is left to whoever reads its bytes.
pub const ANY_SIZE: u64 = u64::MAX;

/// A file cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}", path.display())]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// What the system said.
    pub source: io::Error,
}

type Result<T> = std::result::Result<T, FileError>;

impl FileError {
    /// For `map_err` on an operation on `path`.
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self {
            path: path.into(),
            source,
        }
    }

    /// The file is of no use, for this reason.
    pub fn because(path: &Path, reason: impl ToString) -> Self {
        Self::at(path)(io::Error::other(reason.to_string()))
    }
}

/// A file of at most `limit` bytes that the user named, which may be a pipe.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let too_large = || io::Error::other(format!("it is over {} MiB", limit >> 20));
        match file.metadata()?.len() {
            length if length > limit => return Err(too_large()),
            length => bytes.try_reserve_exact(length as usize)?,
        }
        // A pipe or a device has no length.
        match file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? {
            length if length as u64 > limit => Err(too_large()),
            _ => Ok(bytes),
        }
    };
    read().map_err(FileError::at(path))
}

/// As [`read`], for a regular file only: a clone can hold a link to a device that never ends.
pub fn read_regular(path: &Path, limit: u64) -> Result<Vec<u8>> {
    match fs::metadata(path).map_err(FileError::at(path))?.is_file() {
        true => read(path, limit),
        false => Err(FileError::because(path, NOT_REGULAR)),
    }
}

/// As [`read_regular`], or `None` if nothing is there.
pub fn read_if_present(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    match read_regular(path, limit) {
        Err(error) if error.source.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

const NOT_REGULAR: &str = "it is not a regular file";

/// A file's new content, written beside it. Dropping it leaves the file as it was.
pub struct Draft<'a> {
    path: &'a Path,
    fresh: NamedTempFile,
}

impl<'a> Draft<'a> {
    /// Makes the file's folder if need be. A link is refused, as it may lead anywhere.
    pub fn new(path: &'a Path, bytes: &[u8]) -> Result<Self> {
        Self::with_mode(path, bytes, 0o666)
    }

    /// As [`new`](Self::new). A file that is there keeps its mode, and a new one gets `mode` less the umask.
    pub fn with_mode(path: &'a Path, bytes: &[u8], mode: u32) -> Result<Self> {
        let write = || {
            let mut fresh = tempfile::Builder::new()
                .permissions(Permissions::from_mode(mode))
                .tempfile_in(made_folder_of(path)?)?;
            match fs::symlink_metadata(path) {
                Ok(old) if old.is_file() => fresh.as_file().set_permissions(old.permissions())?,
                Ok(old) if old.is_symlink() => return Err(io::Error::other("it is a link")),
                Ok(_) => return Err(io::Error::other(NOT_REGULAR)),
                Err(_) => {}
            }
            fresh.write_all(bytes)?;
            fresh.as_file().sync_all()?;
            Ok(Self { path, fresh })
        };
        write().map_err(FileError::at(path))
    }

    /// Replaces the file in one step.
    pub fn commit(self) -> Result<()> {
        let renamed = self.fresh.persist(self.path).map_err(io::Error::from);
        renamed.map(drop).map_err(FileError::at(self.path))
    }
}

fn made_folder_of(path: &Path) -> io::Result<PathBuf> {
    let folder = std::path::absolute(path)?.with_file_name("");
    fs::create_dir_all(&folder).map(|()| folder)
}

/// Keeps other writers out of a folder until the result is dropped.
pub fn lock(folder: &Path) -> Result<File> {
    let take = || File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
    let locked = locking(folder.display(), take);
    locked.map_err(FileError::at(folder))
}

/// Where a list of the user's really is, as one among their dotfiles is often a link, and the
/// [`lock`] of that folder.
pub fn lock_list(path: &Path) -> Result<(PathBuf, File)> {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = made_folder_of(&real).map_err(FileError::at(path))?;
    Ok((real, lock(&folder)?))
}
