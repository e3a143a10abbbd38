//! What the gate hands back.

use std::collections::BTreeMap;
use std::time::Duration;

use ringfence_check::Report;
use ringfence_config::ReportKind;
use ringfence_jail::End;
use ringfence_repo::ObjectId;
use ringfence_runtime::runner::Outcome;
use serde::{Deserialize, Serialize};

use crate::ruling::because;
use crate::{Basis, MediaFile};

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

/// One run of one command.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct CommandRun {
    /// The command's name in the configuration.
    pub name: String,
    /// What `sh -c` was given.
    pub script: String,
    /// Its variables beyond the jail's own, less any value that may be secret.
    pub env: BTreeMap<String, Option<String>>,
    /// Why it ran.
    pub purpose: Purpose,
    /// The tree that it ran on, before any canary, probe or held-out file was laid over it.
    pub tree: ObjectId,
    /// How it ended.
    pub end: End,
    /// How long it took.
    pub duration: Duration,
    /// It ran outside the jail.
    pub unconfined: bool,
    /// Standard output and standard error, as they came.
    pub output: Vec<u8>,
    /// What it wrote, sorted by kind and path.
    pub reports: Vec<ReportFile>,
    /// The tests, test data and test configuration that it wrote to, if the gate watched for that.
    #[serde(default)]
    pub rewritten: Vec<String>,
    /// The screenshots and videos that it left, if it ran on the candidate as written.
    pub media: Vec<MediaFile>,
}

impl CommandRun {
    pub(crate) fn new(
        name: &str,
        purpose: Purpose,
        tree: ObjectId,
        outcome: ringfence_jail::Outcome,
    ) -> Self {
        Self {
            name: name.into(),
            script: String::new(),
            env: BTreeMap::new(),
            purpose,
            tree,
            end: outcome.end,
            duration: outcome.elapsed,
            unconfined: false,
            output: outcome.output,
            reports: Vec::new(),
            rewritten: Vec::new(),
            media: Vec::new(),
        }
    }

    /// Whether it holds text that no worker or reviewer may see.
    pub fn is_held_out(&self) -> bool {
        self.purpose == Purpose::HeldOut
    }

    /// Whether its output tells a worker about its own change. Other runs are meant to fail, or are secret.
    pub fn is_for_worker(&self) -> bool {
        matches!(
            self.purpose,
            Purpose::Setup | Purpose::Format | Purpose::Candidate | Purpose::BaseTests
        )
    }
}

/// Why a command ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// To install the candidate's dependencies.
    Setup,
    /// To learn what holds on the base.
    Baseline,
    /// To format a worker's change.
    Format,
    /// The candidate as written.
    Candidate,
    /// The candidate's code under the base's tests.
    BaseTests,
    /// To see whether a failure repeats.
    Retry,
    /// The base's code under the candidate's tests.
    RedFirst,
    /// With tests added that must fail.
    Canary,
    /// With source files broken.
    SourceProbe,
    /// To learn what is owed to the tests that may change.
    Attribution,
    /// With the held-out tests.
    HeldOut,
    /// With one of the order's patches.
    CounterProbe,
    /// With an activation's switch off.
    SwitchOff,
    /// With an activation's switch on.
    SwitchOn,
}

impl Purpose {
    /// For people, after a command's name.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Setup => "for the new dependencies",
            Self::Baseline => "on the base",
            Self::Format => "to format the change",
            Self::Candidate => "on the change",
            Self::BaseTests => "under the base's tests",
            Self::Retry => "again, in case a test is flaky",
            Self::RedFirst => "with the new tests on the base's code",
            Self::Canary => "with a canary",
            Self::SourceProbe => "with the source broken",
            Self::Attribution => "without the tests that may change",
            Self::HeldOut => "with the held-out tests",
            Self::CounterProbe => "with a counter-probe",
            Self::SwitchOff => "with the switch off",
            Self::SwitchOn => "with the switch on",
        }
    }
}

/// A file that a command's `reports` names.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReportFile {
    /// Its format.
    pub kind: ReportKind,
    /// Under `$RINGFENCE_OUT`, else in the workspace.
    pub path: String,
    /// Its bytes, or why they were not read.
    pub content: Result<Vec<u8>, String>,
}

/// A tree after its formatters.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Formatted {
    /// The new tree. A formatter that fails changes nothing, and fails again in the gate.
    pub tree: ObjectId,
    /// Each formatter's run.
    pub runs: Vec<CommandRun>,
}
