//! One order's way from request to accepted commit.
//!
//! A run is a state machine over its journal. [`record`] holds the events and folds them into a
//! [`Run`], which names the next action and touches nothing. A [`Session`] performs that action
//! and journals what came of it. So `status`, `report` and `resume` all read the same record, and
//! there is no second state. [`decide`] holds what only a person may do.

pub mod decide;
pub mod record;

mod error;
mod host;
mod prompt;

pub use error::{Result, RunError};
pub use host::{Listener, Request, Session, keep_judgement, restore_references};
pub use record::Run;
