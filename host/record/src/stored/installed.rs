//! What the host installed for a worker.

use serde::{Deserialize, Serialize};

use crate::{CommandRecord, ObjectId};

/// The host's try at installing the dependencies that an attempt changed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Installed {
    /// The attempt, with its lock files brought up to date.
    pub tree: ObjectId,
    /// What its manifests newly name.
    pub added: Vec<String>,
    /// The package managers' runs.
    pub commands: Vec<CommandRecord>,
    /// Whether those and setup succeeded.
    pub works: bool,
}
