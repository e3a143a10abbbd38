//! One run of one command.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Digest, ObjectId};

/// One run of one command.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct CommandRecord {
    /// Its name in the configuration.
    pub name: String,
    /// What `sh -c` was given.
    pub script: String,
    /// Its variables beyond the jail's own, less any value that may be secret.
    pub env: BTreeMap<String, Option<String>>,
    /// Why it ran.
    pub purpose: Purpose,
    /// What it ran on.
    pub tree: ObjectId,
    /// How it ended.
    pub end: End,
    /// How long it took.
    pub duration: Duration,
    /// It ran outside the jail.
    pub unconfined: bool,
    /// Whether workers and reviewers may read its output.
    pub shareable: bool,
    /// All that it printed.
    pub output: Digest,
    /// The files that it wrote.
    pub reports: Vec<ReportRecord>,
    /// The screenshots and videos that it left.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<MediaRecord>,
}

/// A screenshot or a video that a command left.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct MediaRecord {
    /// Under `$RINGFENCE_OUT`.
    pub path: String,
    /// Its bytes, unless it did not fit.
    pub content: Option<Digest>,
}

/// A file that a command wrote.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReportRecord {
    /// Its format.
    pub kind: String,
    /// Under `$RINGFENCE_OUT`, else in the workspace.
    pub path: String,
    /// Its bytes.
    pub content: Digest,
}

/// The kind of report that holds test results, which runners read. Checks name all other kinds.
pub const JUNIT: &str = "junit";

/// The kind of report that is a linter's own output, and no file.
pub const LINT: &str = "lint";

/// Why a command ended. It displays as what the command did: "exited with code 1".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    /// By itself. A signal's code is 128 plus its number, as in a shell.
    Exited(i32),
    /// It ran past its time limit.
    Timeout,
    /// It went past `[jail] memory`.
    Memory,
    /// It went past `[jail] processes`.
    Processes,
    /// It went past `[jail] output`.
    Output,
    /// The host stopped it.
    Cancelled,
    /// One of its services did not get ready.
    NoService,
}

impl End {
    /// Whether it exited with code 0.
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Exited(code) => return write!(out, "exited with code {code}"),
            Self::Timeout => "ran past its time limit",
            Self::Memory => "used more memory than `[jail] memory` allows",
            Self::Processes => "had more processes and threads than `[jail] processes` allows",
            Self::Output => "printed more than `[jail] output` allows",
            Self::Cancelled => "was cancelled",
            Self::NoService => "did not start, since a service did not get ready",
        })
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
    /// With faults in the source, to learn which the tests notice.
    Mutants,
    /// With the tests that a tester or a reviewer wrote.
    GivenTests,
    /// With only the tests that failed last time, and those near the change.
    LikeliestTests,
    /// To bring a lock file in line with its manifest.
    Lock,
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
            Self::Mutants => "with mutants",
            Self::GivenTests => "with the tests of another author",
            Self::LikeliestTests => "with the tests that are likeliest to fail",
            Self::Lock => "to update a lock file",
        }
    }
}
