//! What a run's work stands on, and what it was gated together with.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Gated, ObjectId, RunId};

/// The commit under a run's first milestone.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct RunBase {
    /// The run's base, with the work of the orders `under` it.
    pub commit: ObjectId,
    /// The orders whose work it holds.
    pub under: Vec<String>,
    /// By order, the commit that each of those had then.
    #[serde(default)]
    pub works: BTreeMap<String, ObjectId>,
    /// One for each order that the run needs.
    pub handoffs: Vec<Handoff>,
    /// What the gates said of the run's work together with theirs, if that is why it was moved.
    pub objection: Option<Gated>,
}

/// What a proven order passes to those that need it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Handoff {
    /// Its id.
    pub order: String,
    /// The run that proved it.
    pub run: RunId,
    /// The order's file.
    pub path: Option<PathBuf>,
    /// The branch that shows `commit`.
    pub branch: String,
    /// Its work.
    pub commit: ObjectId,
    /// What its worker said.
    pub summary: String,
    /// What came of its review.
    pub review: String,
    /// What is not settled about it.
    pub owed: Vec<String>,
}

/// Several runs' work in one commit, and what the gates said of that.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Integration {
    /// The branch that shows `commit`.
    pub branch: String,
    /// The combination.
    pub commit: ObjectId,
    /// Whose work it holds, in the order of merging.
    pub runs: Vec<RunId>,
    /// By order, the commit that each of those had then.
    #[serde(default)]
    pub works: BTreeMap<String, ObjectId>,
    /// The verdict on it.
    pub gated: Gated,
}

impl RunBase {
    pub(crate) fn bare(commit: ObjectId) -> Self {
        Self {
            commit,
            under: Vec::new(),
            works: BTreeMap::new(),
            handoffs: Vec::new(),
            objection: None,
        }
    }

    /// The commit of an order's that the run was put on.
    pub fn work_of(&self, order: &str) -> Option<ObjectId> {
        let handed = self.handoffs.iter().find(|it| it.order == order);
        (handed.map(|it| it.commit)).or(self.works.get(order).copied())
    }
}
