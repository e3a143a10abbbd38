//! The record of every run: its events in a hash chain, its artifacts by SHA-256, what its
//! order has spent, and the mail between orders.
//!
//! This crate stores events without knowing what they mean. It is one SQLite database for each
//! repository, which any number of processes may use at once.

mod accounts;
mod adopt;
mod artifacts;
mod chain;
mod database;
mod error;
mod events;
mod lock;
mod mail;
mod requests;
mod runs;
mod summaries;

pub use accounts::{Amount, Raise, Spent, Ticket};
pub use adopt::Adoption;
pub use artifacts::{Digest, Piece};
pub use chain::{Chain, Link};
pub use database::Journal;
pub use error::{JournalError, Result};
pub use events::Entry;
pub use lock::OrderLock;
pub use mail::{Addressed, Letter, Mailbox, Post};
pub use requests::Stop;
pub use runs::{Claim, RunId};
