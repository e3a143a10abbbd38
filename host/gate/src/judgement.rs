//! What the gate hands back.

use ringfence_check::Report;
use ringfence_repo::ObjectId;
use ringfence_runtime::runner::Outcome;
use serde::{Deserialize, Serialize};

use crate::ruling::because;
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
    /// The tests, test data and test configuration whose change is what blocks.
    pub blocking_test_changes: Vec<String>,
    /// The runners that read the results. The checks' digests are in the report.
    pub components: Vec<Component>,
    /// What went into it.
    pub basis: Basis,
}

/// A component that took part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Component {
    /// A built-in's id, or a path.
    pub name: String,
    /// `sha256:` and the hash of its WebAssembly.
    pub digest: String,
}

/// One reason why the tests that a glob of `proves` names are no proof.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Unmet {
    /// As it was written.
    pub glob: String,
    /// What its finding says.
    pub message: String,
}

/// A test that went from red to green.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Proved {
    /// `classname::name`.
    pub id: String,
    /// The candidate brought or changed it.
    pub new: bool,
    /// How it ends on the base's code: `Failed` at an assertion, `Crashed` or `Unbuilt`.
    pub on_base: Outcome,
    /// What it says there.
    pub message: String,
}

impl Proved {
    /// What it does on the base's code, to follow "it".
    pub fn how_it_fails(&self) -> String {
        let how = match self.on_base {
            Outcome::Failed => "fails at an assertion",
            Outcome::Unbuilt => "only fails to build or import",
            _ => "fails with an error that is no assertion",
        };
        format!("{how}{}", because(&self.message))
    }
}

/// A tree after its formatters.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Formatted {
    /// The new tree. A formatter that fails changes nothing, and fails again in the gate.
    pub tree: ObjectId,
    /// Each formatter's run.
    pub runs: Vec<CommandRun>,
}
