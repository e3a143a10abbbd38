//! Messages that outlive any process. Queueing, delivering and handling one are recorded apart.

use std::time::SystemTime;

use rusqlite::{Connection, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::events::{now, time_at};
use crate::{Journal, Mailbox, Result, RunId, events};

/// What the journal needs to know of a message.
pub trait Addressed: Serialize {
    /// A second message with this id is dropped.
    fn id(&self) -> &str;

    /// Where it waits.
    fn mailbox(&self) -> Mailbox;
}

impl Addressed for ringfence_record::Message {
    fn id(&self) -> &str {
        &self.id
    }

    fn mailbox(&self) -> Mailbox {
        self.to.mailbox(&self.order)
    }
}

/// Messages that take a step together.
pub struct Post<'a, M> {
    /// They are sent.
    pub queued: &'a [M],
    /// Their reader has been given them.
    pub delivered: &'a [M],
    /// Their reader has finished with them.
    pub handled: &'a [M],
}

impl<M> Default for Post<'_, M> {
    fn default() -> Self {
        Self {
            queued: &[],
            delivered: &[],
            handled: &[],
        }
    }
}

/// A message, and how far it has come.
#[derive(Clone, Debug)]
pub struct StoredMessage<M> {
    /// What was sent.
    pub message: M,
    /// When it was sent.
    pub queued: SystemTime,
    /// When its reader was first given it.
    pub delivered: Option<SystemTime>,
    /// When its reader finished with it.
    pub handled: Option<SystemTime>,
}

impl Journal {
    /// Moves messages on. Returns how many of those to be queued were new.
    pub fn post(&self, post: &Post<impl Addressed>) -> Result<usize> {
        self.write(|database| carry(database, post))
    }

    /// Moves messages on, together with the event that says so.
    pub fn append_and_post(
        &self,
        run: &RunId,
        event: &impl Serialize,
        post: &Post<impl Addressed>,
    ) -> Result<()> {
        self.write(|database| {
            carry(database, post)?;
            events::append(database, run, event)
        })
    }

    /// The messages that a reader has yet to finish with, oldest first.
    pub fn unhandled<M: DeserializeOwned>(&self, mailbox: &Mailbox) -> Result<Vec<M>> {
        let letters = self.letters(
            "open AND order_id = ? AND reader = ?",
            [&mailbox.order, &mailbox.reader],
        )?;
        Ok(letters.into_iter().map(|letter| letter.message).collect())
    }

    /// Each mailbox with messages that its reader has not been given, and how many.
    pub fn unread(&self) -> Result<Vec<(Mailbox, u32)>> {
        self.read(|database| {
            let mut query = database.prepare_cached(
                "SELECT order_id, reader, COUNT(*) FROM mail WHERE open AND delivered_ms IS NULL GROUP BY 1, 2",
            )?;
            let rows = query.query_map([], |row| {
                Ok((
                    Mailbox {
                        order: row.get(0)?,
                        reader: row.get(1)?,
                    },
                    row.get(2)?,
                ))
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// Every message, oldest first.
    pub fn mail<M: DeserializeOwned>(&self) -> Result<Vec<StoredMessage<M>>> {
        self.letters("1", [])
    }

    /// The messages in any of one order's mailboxes, oldest first.
    pub fn mail_about<M: DeserializeOwned>(&self, order: &str) -> Result<Vec<StoredMessage<M>>> {
        self.letters("order_id = ?", [order])
    }

    fn letters<M: DeserializeOwned>(
        &self,
        which: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<StoredMessage<M>>> {
        self.read(|database| {
            let query = format!("SELECT body, queued_ms, delivered_ms, handled_ms FROM mail WHERE {which} ORDER BY rowid");
            let mut query = database.prepare_cached(&query)?;
            let letters = query.query_and_then(values, |row| {
                Ok(StoredMessage {
                    message: serde_json::from_str(&self.masker.json(&row.get::<_, String>(0)?))?,
                    queued: time_at(row.get(1)?),
                    delivered: row.get::<_, Option<_>>(2)?.map(time_at),
                    handled: row.get::<_, Option<_>>(3)?.map(time_at),
                })
            })?;
            letters.collect()
        })
    }
}

fn carry(database: &Connection, post: &Post<impl Addressed>) -> Result<usize> {
    let (now, mut new) = (now(), 0);
    for message in post.queued {
        let Mailbox { order, reader } = message.mailbox();
        new += database.execute(
            "INSERT OR IGNORE INTO mail (id, order_id, reader, body, queued_ms) VALUES (?, ?, ?, ?, ?)",
            params![message.id(), order, reader, serde_json::to_string(message)?, now],
        )?;
    }
    for message in post.delivered {
        database.execute(
            "UPDATE mail SET delivered_ms = IFNULL(delivered_ms, ?) WHERE id = ?",
            params![now, message.id()],
        )?;
    }
    for message in post.handled {
        database.execute(
            "UPDATE mail SET handled_ms = ?, open = 0 WHERE id = ?",
            params![now, message.id()],
        )?;
    }
    Ok(new)
}
