//! A run's events exactly as they are hashed, for checking them and for taking them elsewhere.

use ringfence_mask::Masker;
use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::events::{end_of, link, time_at};
use crate::{Entry, Journal, JournalError, Result, RunId};

/// One event as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Link {
    pub(crate) unix_ms: i64,
    pub(crate) body: String,
    pub(crate) hash: String,
}

impl Link {
    /// The event as JSON.
    pub fn body(&self) -> &str {
        &self.body
    }

    fn entry<E: DeserializeOwned>(&self, body: &str) -> Result<Entry<E>> {
        Ok(Entry {
            at: time_at(self.unix_ms),
            event: serde_json::from_str(body)?,
        })
    }
}

/// A run's events, each of which follows from the one before.
pub struct Chain {
    pub(crate) run: RunId,
    pub(crate) links: Vec<Link>,
}

impl Chain {
    /// Checks that the links lead from the run's name to `head`.
    pub fn new(run: RunId, links: Vec<Link>, head: &str) -> Result<Self> {
        let mut previous = &run.0;
        let whole = links.iter().take_while(|each| {
            let follows = link(previous, each.unix_ms, &each.body) == each.hash;
            previous = &each.hash;
            follows
        });
        let whole = whole.count();
        let chain = Self { run, links };
        if whole < chain.links.len() || chain.head() != head {
            return Err(JournalError::BrokenChain {
                run: chain.run,
                number: whole as u32 + 1,
            });
        }
        Ok(chain)
    }

    /// The run that it is of.
    pub fn run(&self) -> &RunId {
        &self.run
    }

    /// In order.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// The last hash, which stands for every event.
    pub fn head(&self) -> &str {
        self.links.last().map_or(&self.run.0, |last| &last.hash)
    }

    /// Whether it once ended in this head, and has only grown since.
    pub fn grew_from(&self, head: &str) -> bool {
        self.links.iter().any(|link| link.hash == head)
    }

    /// The events as they were stored, which is how a replay and an export need them.
    pub fn entries<E: DeserializeOwned>(&self) -> Result<Vec<Entry<E>>> {
        self.links.iter().map(|it| it.entry(&it.body)).collect()
    }

    /// The events as they may be shown.
    pub fn masked_entries<E: DeserializeOwned>(&self, masker: &Masker) -> Result<Vec<Entry<E>>> {
        if masker.is_clean(&String::from_iter(self.links.iter().map(Link::body))) {
            return self.entries();
        }
        let entry = |link: &Link| link.entry(&masker.json(&link.body));
        self.links.iter().map(entry).collect()
    }
}

impl Journal {
    /// A run's events, if their chain of hashes is whole.
    pub fn chain(&self, run: &RunId) -> Result<Chain> {
        self.read(|database| chain(database, run))
    }
}

fn chain(database: &Connection, run: &RunId) -> Result<Chain> {
    let query = "SELECT unix_ms, body, hash FROM events WHERE run = ? ORDER BY number";
    let mut query = database.prepare_cached(query)?;
    let mut rows = query.query([&run.0])?;
    let mut links = Vec::new();
    while let Some(row) = rows.next()? {
        // Damage may leave a value that is not even text.
        let (unix_ms, body, hash) = row.try_into().map_err(|_| JournalError::BrokenChain {
            run: run.clone(),
            number: links.len() as u32 + 1,
        })?;
        links.push(Link {
            unix_ms,
            body,
            hash,
        });
    }
    Chain::new(run.clone(), links, &end_of(database, run)?.1)
}
