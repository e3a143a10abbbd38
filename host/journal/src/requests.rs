//! How a person reaches the host that is at work on a run, which alone may write its events.

use rusqlite::params;

use crate::{Journal, Result, RunId};

/// A person's wish that a run stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Until they resume it.
    Pause,
    /// For good.
    Revoke,
}

impl Journal {
    /// Leaves a wish for the run's host, or takes a pause back. Nothing replaces a revocation.
    pub fn request(&self, run: &RunId, stop: Option<Stop>) -> Result<()> {
        let name = stop.map(|stop| match stop {
            Stop::Pause => "pause",
            Stop::Revoke => "revoke",
        });
        let set = "UPDATE runs SET request = ? WHERE id = ? AND request IS NOT 'revoke'";
        self.write(|database| Ok(database.execute(set, params![name, run.0]).map(drop)?))
    }

    /// What a person has asked of a run's host.
    pub fn requested(&self, run: &RunId) -> Result<Option<Stop>> {
        self.read(|database| {
            let mut query =
                database.prepare_cached("SELECT request = 'revoke' FROM runs WHERE id = ?")?;
            let is_revoked: Option<bool> = query.query_row([&run.0], |row| row.get(0))?;
            Ok(is_revoked.map(|is_revoked| {
                if is_revoked {
                    Stop::Revoke
                } else {
                    Stop::Pause
                }
            }))
        })
    }

    /// The open runs that a person has asked to stop.
    pub fn asked_to_stop(&self) -> Result<Vec<RunId>> {
        self.select("SELECT id FROM runs WHERE request IS NOT NULL AND open", [])
    }
}
