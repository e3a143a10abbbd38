//! Orders' way from request to accepted commit.
//!
//! A run is a state machine over its journal. [`record`] holds the events and folds them into a
//! [`Run`], which names the next action and touches nothing. The host performs that action and
//! journals what came of it. So `status`, `report` and `resume` all read the same record, and
//! there is no second state. A [`Backlog`] drives any number of runs, and looks after what lies
//! between them. [`decide`] holds what only a person may do.

pub mod decide;
pub mod record;
pub mod replay;

mod backlog;
mod combine;
mod error;
mod host;
mod prompt;

pub use backlog::{Audience, Backlog};
pub use error::{Result, RunError};
pub use host::{Listener, Request, keep_judgement, learn_secrets_of, restore_references};
pub use record::Run;
