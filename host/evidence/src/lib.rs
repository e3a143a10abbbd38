//! What leaves a machine as proof, and what is believed of that which arrives.
//!
//! [`export`] and [`import`] move a run as one file. Each is signed with the user's [`SigningKey`],
//! which no jail sees.

mod envelope;
mod error;
mod key;
mod transfer;

pub use envelope::Envelope;
pub use error::{EvidenceError, Result};
pub use key::{Keys, SigningKey};
pub use transfer::{Imported, export, import};
