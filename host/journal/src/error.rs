use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use crate::{Digest, RunId};

/// This crate's result.
pub type Result<T, E = JournalError> = std::result::Result<T, E>;

/// Why the journal cannot do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    /// No run or order has this name.
    #[error("there is no run or order `{0}`")]
    UnknownRun(String),
    /// What a person typed is no name, and not the start of just one.
    #[error("there is no run or order `{name}`")]
    UnclearName {
        /// What they typed.
        name: String,
        /// The ids of all orders.
        orders: BTreeSet<String>,
    },
    /// Another process is at work on the order.
    #[error("another ringfence process is at work on the order `{0}`")]
    Busy(String),
    /// An open order has this id, and neither the same text nor the same file.
    #[error("the id `{id}` belongs to an open order from {from}")]
    IdTaken {
        /// The id.
        id: String,
        /// Where the open order came from.
        from: String,
    },
    /// A later release wrote the journal. It is left untouched.
    #[error("the journal has format {found}, and this ringfence reads up to {known}")]
    TooNew {
        /// Its format.
        found: u32,
        /// The newest that this release knows.
        known: u32,
    },
    /// An event does not follow from the one before it.
    #[error("event {number} of run {run} was changed, moved or removed")]
    BrokenChain {
        /// The run.
        run: RunId,
        /// The event's place, from 1.
        number: u32,
    },
    /// An event is whole, and cannot come where it does.
    #[error(transparent)]
    Illegal(#[from] ringfence_record::IllegalEvent),
    /// An artifact is gone, or its bytes do not match its digest.
    #[error("the artifact {0} is missing or was changed")]
    BadArtifact(Digest),
    /// An event cannot be read as the type that was asked for.
    #[error("an event has an unknown form")]
    Form(#[from] serde_json::Error),
    /// The state folder cannot be used.
    #[error("cannot use {}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// Anything else, in SQLite's words.
    #[error("{}{}", .0, likely_cause(.0))]
    Database(rusqlite::Error),
}

impl JournalError {
    /// Whether one run's events are at fault, and not the journal as a whole. That holds up no other run.
    pub fn is_damage(&self) -> bool {
        matches!(
            self,
            Self::BrokenChain { .. } | Self::Illegal(_) | Self::Form(_)
        )
    }
}

/// SQLite calls a full disk an I/O error when it cannot grow its shared memory.
fn likely_cause(error: &rusqlite::Error) -> &'static str {
    match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::SystemIoFailure) => ", as when there is no free space",
        _ => "",
    }
}

impl From<rusqlite::Error> for JournalError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}
