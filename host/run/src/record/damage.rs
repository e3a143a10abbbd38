//! A run whose events can no longer be read. It stays refused, and holds up nothing else.

use ringfence_journal::{Journal, JournalError, RunId};

use crate::{Result, Run, RunError};

impl RunError {
    /// Whether one run's events are at fault, and not the journal as a whole.
    pub fn is_damage(&self) -> bool {
        matches!(
            self,
            Self::OutOfTurn(_)
                | Self::Journal(JournalError::BrokenChain { .. } | JournalError::Form(_))
        )
    }
}

impl Run {
    /// As [`load`](Self::load), with none for a run that is damaged.
    pub fn intact(journal: &Journal, id: &RunId) -> Result<Option<Self>> {
        match Self::load(journal, id) {
            Err(error) if error.is_damage() => Ok(None),
            loaded => loaded.map(Some),
        }
    }
}
