//! What leaves a machine as proof, and what is believed of that which arrives.
//!
//! [`attest`] says what the gates found of one commit, and a [`Verifier`] holds
//! that against a repository. [`export`] and [`import`] move a whole run as one file. Both kinds
//! are signed with the user's [`SigningKey`], which no jail sees. [`gc`] frees all that is not evidence.

mod attest;
mod envelope;
mod error;
mod gc;
mod key;
mod statement;
mod story;
mod transfer;
mod verify;

pub use attest::{attest, attest_gate, note_accepted, note_reverted};
pub use envelope::Envelope;
pub use error::{EvidenceError, Result};
pub use gc::gc;
pub use key::{Keys, SigningKey};
pub use statement::Allowance;
pub use transfer::{Imported, Secrets, export, import};
pub use verify::{Verified, Verifier, Weakness};

/// The git notes that hold attestations, one on each line.
pub const NOTES: &str = "refs/notes/ringfence";
