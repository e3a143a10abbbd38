use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use ringfence_trace::{OkOrTrace, locking};

/// A lock on a folder, between threads and processes. The kernel drops it if the process dies.
pub(crate) struct Lock(File);

impl Lock {
    pub(crate) fn exclusive(folder: &Path) -> io::Result<Self> {
        let file = File::open(folder)?;
        locking(folder.display(), || file.lock()).map(|()| Self(file))
    }

    pub(crate) fn shared(folder: &Path) -> io::Result<Self> {
        let file = File::open(folder)?;
        locking(folder.display(), || file.lock_shared()).map(|()| Self(file))
    }

    /// An exclusive lock, or `None` if anyone holds one of either kind.
    pub(crate) fn if_free(folder: &Path) -> io::Result<Option<Self>> {
        let folder = File::open(folder)?;
        match folder.try_lock() {
            Ok(()) => Ok(Some(Self(folder))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough: a process that another thread is starting has a copy of the descriptor.
    fn drop(&mut self) {
        self.0.unlock().ok_or_trace();
    }
}
