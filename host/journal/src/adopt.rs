//! Taking in a run that was made elsewhere.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use crate::database::millis;
use crate::runs::new_account;
use crate::{Amount, Chain, Claim, Digest, Journal, Piece, Result, RunId, artifacts, events};

/// All that the journal holds of one run.
pub struct Adoption<'a> {
    /// Its order.
    pub claim: Claim<'a>,
    /// Its events.
    pub chain: &'a Chain,
    /// Its artifacts, which have been checked against their digests. A parent comes before its child.
    pub artifacts: &'a [Piece],
    /// What its calls cost.
    pub spent: Amount,
    /// How long hosts worked on it.
    pub time: Duration,
    /// It is neither accepted nor rejected.
    pub open: bool,
}

impl Journal {
    /// Stores a run with one `last` event of our own, wholly or not at all. It replaces any run of
    /// its name, and shares a budget only with the open runs of its order.
    pub fn adopt(&self, adoption: &Adoption, last: &impl Serialize) -> Result<()> {
        let Adoption { claim, chain, .. } = adoption;
        let run = &chain.run;
        self.write(|database| {
            forget(database, run)?;
            let open = "SELECT account FROM runs WHERE order_id = ? AND open ORDER BY rowid DESC";
            let account = database.query_row(open, [claim.id], |row| row.get(0)).optional()?;
            let account = account.map_or_else(|| new_account(database), Ok)?;
            database.execute(
                "INSERT INTO runs (id, account, order_id, order_digest, order_path, open, running_ms, length, head)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    run.0,
                    account,
                    claim.id,
                    Digest::of(claim.text.as_bytes()).to_string(),
                    claim.path,
                    adoption.open,
                    millis(adoption.time),
                    chain.links.len() as u32,
                    chain.head()
                ],
            )?;
            let mut insert = database.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?)")?;
            for (link, number) in chain.links.iter().zip(1u32..) {
                insert.execute(params![run.0, number, link.unix_ms, link.body, link.hash])?;
            }
            let [nano_usd, input, output] = crate::accounts::columns(adoption.spent);
            database.execute(
                "INSERT INTO charges (run, nano_usd, input_tokens, output_tokens) VALUES (?, ?, ?, ?)",
                params![run.0, nano_usd, input, output],
            )?;
            for piece in adoption.artifacts {
                artifacts::insert(database, piece, crate::compression::pack(&piece.bytes))?;
            }
            events::append(database, run, last)
        })
    }
}

fn forget(database: &Connection, run: &RunId) -> Result<()> {
    for rows in [
        "events WHERE run = ?",
        "charges WHERE run = ?",
        "summaries WHERE run = ?",
        "runs WHERE id = ?",
    ] {
        database.execute(&format!("DELETE FROM {rows}"), [&run.0])?;
    }
    Ok(())
}
