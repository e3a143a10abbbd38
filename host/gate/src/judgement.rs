//! What the gate hands back.

use ringfence_check::Report;
use ringfence_record::{Proved, Unmet, UsedRunner};
use ringfence_repo::ObjectId;
use serde::{Deserialize, Serialize};

use crate::{Basis, CommandRun};

/// All that the gate found out about one candidate.
pub struct Judgement {
    /// The verdict and the findings. A worker may read all of it.
    pub report: Report,
    /// Each command that ran for it. Those on the base are in [`Gate::baseline`](crate::Gate::baseline).
    pub runs: Vec<CommandRun>,
    /// The tests that fail on the base's code and pass on the candidate.
    pub red_to_green: Vec<Proved>,
    /// Why globs of `proves` do not hold.
    pub unmet: Vec<Unmet>,
    /// Why a person has to decide before the gate can go on. No command has judged the candidate.
    pub stop: Option<String>,
    /// Beside any tests, it changes only documents and comments.
    pub is_only_prose: bool,
    /// The tests, test data and test configuration whose change is what blocks.
    pub blocking_test_changes: Vec<String>,
    /// The runners that read the results. The checks' digests are in the report.
    pub components: Vec<UsedRunner>,
    /// What went into it.
    pub basis: Basis,
}

/// A tree after its formatters.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Formatted {
    /// The new tree. A formatter that fails changes nothing, and fails again in the gate.
    pub tree: ObjectId,
    /// Each formatter's run.
    pub runs: Vec<CommandRun>,
}
