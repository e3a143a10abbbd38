//! The record of every run: its events in a hash chain, its artifacts by SHA-256, what its
//! order has spent, and the mail between orders.
//!
//! What the events mean is up to `ringfence_record`. A journal is one SQLite database for each
//! repository, which any number of processes may use at once.

mod accounts;
mod adopt;
mod artifacts;
mod chain;
mod compression;
mod database;
mod error;
mod events;
mod load;
mod lock;
mod mail;
mod requests;
mod runs;
mod summaries;
mod views;

pub use accounts::{Spent, Ticket};
pub use adopt::Adoption;
pub use artifacts::Piece;
pub use chain::{Chain, Link};
pub use database::Journal;
pub use error::{JournalError, Result};
pub use events::Entry;
pub use lock::OrderLock;
pub use mail::{Addressed, Post, StoredMessage};
pub use requests::Stop;
pub use ringfence_record::{Amount, Digest, Mailbox, Raise, RunId};
pub use runs::Claim;
pub use views::Views;
