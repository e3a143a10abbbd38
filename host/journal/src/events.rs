//! Adding to a run's chain of events, and reading it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::millis;
use crate::{Digest, Journal, Result, RunId};

/// The end of the year 9999. No clock says more, and no date past it can be printed.
const LAST_MS: i64 = 253_402_300_799_999;

/// One event of a run.
#[derive(Clone, Debug)]
pub struct Entry<E> {
    /// When it was recorded, by a clock that may have jumped.
    pub at: SystemTime,
    /// What happened.
    pub event: E,
}

impl Journal {
    /// Adds an event to the end of a run.
    pub fn append(&self, run: &RunId, event: &impl Serialize) -> Result<()> {
        self.write(|database| append(database, run, event))
    }

    /// A run's events in order and masked, if their chain of hashes is whole.
    pub fn events<E: DeserializeOwned>(&self, run: &RunId) -> Result<Vec<Entry<E>>> {
        self.chain(run)?.masked_entries(&self.masker)
    }
}

pub(crate) fn append(database: &Connection, run: &RunId, event: &impl Serialize) -> Result<()> {
    let (length, head) = end_of(database, run)?;
    let unix_ms = now();
    let body = serde_json::to_string(event)?;
    let hash = link(&head, unix_ms, &body);
    database
        .prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?)")?
        .execute(params![run.0, length + 1, unix_ms, body, hash])?;
    database
        .prepare_cached("UPDATE runs SET length = ?, head = ? WHERE id = ?")?
        .execute(params![length + 1, hash, run.0])?;
    Ok(())
}

/// Milliseconds since 1970, as times are stored.
pub(crate) fn now() -> i64 {
    millis(UNIX_EPOCH.elapsed().unwrap_or_default())
}

pub(crate) fn time_at(unix_ms: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(unix_ms.clamp(0, LAST_MS).unsigned_abs())
}

pub(crate) fn end_of(database: &Connection, run: &RunId) -> Result<(u32, String)> {
    let mut query = database.prepare_cached("SELECT length, head FROM runs WHERE id = ?")?;
    Ok(query.query_row([&run.0], |row| Ok((row.get(0)?, row.get(1)?)))?)
}

/// The chain starts from the run's id, so an event of one run never fits another.
pub(crate) fn link(previous: &str, unix_ms: i64, body: &str) -> String {
    Digest::of(format!("{previous}\n{unix_ms}\n{body}").as_bytes()).0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::JournalError;
    use crate::database::tests::{begin, journal};

    fn read_after(tampering: &str) -> Result<Vec<String>> {
        let (_folder, journal) = journal();
        let run = begin(&journal, "a", "text", "a.md")?;
        journal.append(&run, &"failed")?;
        journal.append(&run, &"ended")?;
        journal.write(|database| Ok(database.execute_batch(tampering)?))?;
        Ok(journal
            .events(&run)?
            .into_iter()
            .map(|entry| entry.event)
            .collect())
    }

    #[test]
    fn events_come_back_in_order() {
        assert_eq!(read_after("").unwrap(), ["began", "failed", "ended"]);
    }

    #[test]
    fn an_edited_dropped_or_moved_event_is_named() {
        let cases = [
            ("UPDATE events SET body = '\"passed\"' WHERE number = 2", 2),
            ("DELETE FROM events WHERE number = 2", 2),
            ("DELETE FROM events WHERE number = 3", 3),
            ("UPDATE events SET number = 9 WHERE number = 1", 1),
        ];
        for (tampering, expected) in cases {
            let read = read_after(tampering);
            assert!(
                matches!(read, Err(JournalError::BrokenChain { number, .. }) if number == expected),
                "{tampering}"
            );
        }
    }
}
