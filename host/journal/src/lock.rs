//! One writer for each order.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::database::make_folder;
use crate::{Journal, JournalError, Result, RunId};
use ringfence_trace::OkOrTrace;

/// The sole right to work on an order. The system takes it back when its process dies.
pub struct OrderLock(File);

impl Drop for OrderLock {
    /// Closing is not enough: a process that another thread is starting has a copy of the descriptor.
    fn drop(&mut self) {
        self.0.unlock().ok_or_trace();
    }
}

impl Journal {
    /// Takes the right to work on an order, unless another process has it.
    pub fn lock(&self, order: &str) -> Result<OrderLock> {
        let _span = tracing::debug_span!("lock", order).entered();
        let path = self.lock_file(order);
        let failed = |source| JournalError::Io {
            path: path.clone(),
            source,
        };
        make_folder(&path.with_file_name("")).map_err(failed)?;
        let file = File::create(&path).map_err(failed)?;
        // `is_locked` holds the lock for an instant, which must not pass for a live run.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => return Ok(OrderLock(file)),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        Err(JournalError::Busy(order.into()))
    }

    /// Whether a live process is at work on an order.
    pub fn is_locked(&self, order: &str) -> bool {
        is_held(&self.lock_file(order))
    }

    /// Fails if a process is at work on any order of a state folder. It writes nothing.
    pub fn require_idle(folder: &Path) -> Result<()> {
        let files = fs::read_dir(folder.join("orders"))
            .into_iter()
            .flatten()
            .flatten();
        match files.map(|file| file.path()).find(|file| is_held(file)) {
            Some(file) => Err(JournalError::Busy(
                file.file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
            )),
            None => Ok(()),
        }
    }

    /// Where the runs' log files are.
    pub fn log_folder(&self) -> PathBuf {
        self.folder.join("logs")
    }

    /// Where the host's trace of a run goes.
    pub fn log_file(&self, run: &RunId) -> PathBuf {
        self.log_folder().join(format!("{run}.log"))
    }

    fn lock_file(&self, order: &str) -> PathBuf {
        self.folder.join("orders").join(format!("{order}.lock"))
    }
}

fn is_held(lock: &Path) -> bool {
    File::open(lock)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::tests::journal;

    #[test]
    fn an_order_has_one_holder_at_a_time() {
        let (_folder, journal) = journal();
        let held = journal.lock("a").unwrap();
        assert!(journal.is_locked("a") && !journal.is_locked("b"));
        assert!(matches!(journal.lock("a"), Err(JournalError::Busy(_))));
        drop(held);
        assert!(!journal.is_locked("a"));
        journal.lock("a").unwrap();
    }
}
