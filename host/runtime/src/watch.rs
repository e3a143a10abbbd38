//! Showing a plugin's author what their component uses and says.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::log::Log;

/// Adds up the calls into strangers' components, for a [`Runtime::watched`](crate::Runtime::watched).
#[derive(Default)]
pub struct Watch {
    fuel: AtomicU64,
    memory_bytes: AtomicU64,
    log: Log,
}

/// What some calls used and wrote.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Summed over the calls.
    pub fuel: u64,
    /// The most that one instance had.
    pub memory_bytes: u64,
    /// The end of their standard output and standard error.
    pub log: String,
}

impl Watch {
    pub(crate) fn record(&self, fuel: u64, memory_bytes: usize, log: &str) {
        self.fuel.fetch_add(fuel, Relaxed);
        self.memory_bytes.fetch_max(memory_bytes as u64, Relaxed);
        self.log.append(log.as_bytes());
    }

    /// All since the last time that this was asked.
    pub fn take(&self) -> Usage {
        Usage {
            fuel: self.fuel.swap(0, Relaxed),
            memory_bytes: self.memory_bytes.swap(0, Relaxed),
            log: self.log.take(),
        }
    }
}
