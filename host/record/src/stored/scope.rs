//! What a verdict holds for.

use serde::{Deserialize, Serialize};

use crate::{Component, Digest, ObjectId, Options};

/// The code, rules and terms of one verdict. It says nothing about any others.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Scope {
    /// The commit that was judged against.
    pub base: ObjectId,
    /// What was judged.
    pub tree: ObjectId,
    /// The configuration's text.
    pub config: Digest,
    /// It came from `--config`.
    pub config_named: bool,
    /// What was asked beyond the configuration.
    pub options: Options,
    /// The checks and runners. The journal keeps each by its digest.
    pub components: Vec<Component>,
    /// What they were handed, for replay.
    pub inputs: Digest,
}
