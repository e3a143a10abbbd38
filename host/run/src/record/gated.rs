//! A gate's judgement as it is recorded: outputs and files stand in it by their digests.

use std::collections::BTreeMap;
use std::time::Duration;

use ringfence_check::{Finding, Report};
use ringfence_config::ReportKind;
use ringfence_gate::{Proved, Purpose};
use ringfence_jail::End;
use ringfence_journal::Digest;
use ringfence_repo::ObjectId;
use serde::{Deserialize, Serialize};

use super::Scope;

/// What the gates found out about one commit.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Gated {
    /// The verdict and the findings.
    pub report: Report,
    /// Each command that ran.
    pub commands: Vec<CommandRecord>,
    /// The tests that fail on the base's code and pass here.
    pub red_to_green: Vec<Proved>,
    /// Why globs that should prove it do not.
    #[serde(default)]
    pub unmet: Vec<ringfence_gate::Unmet>,
    /// The worker's proposed changes to tests, which the verdict takes as allowed.
    pub proposed: Vec<String>,
    /// Why no command could judge it until a person allows new dependencies.
    pub needs_dependencies: Option<String>,
    /// The runners that read the results.
    pub runners: Vec<ringfence_gate::Component>,
    /// What all this holds for.
    pub scope: Scope,
}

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
    pub kind: ReportKind,
    /// Under `$RINGFENCE_OUT`, else in the workspace.
    pub path: String,
    /// Its bytes.
    pub content: Digest,
}

impl Gated {
    /// All findings, the first few of each rule before more of any. Lists are cut short, and a flood
    /// of one rule must not hide another.
    pub fn findings_by_turns(&self) -> impl Iterator<Item = &Finding> {
        const FIRST_OF_A_RULE: usize = 3;
        let mut seen = BTreeMap::<&str, usize>::new();
        let (first, rest): (Vec<_>, Vec<_>) = self.report.findings.iter().partition(|finding| {
            let count = seen.entry(&finding.rule).or_default();
            *count += 1;
            *count <= FIRST_OF_A_RULE
        });
        first.into_iter().chain(rest)
    }

    /// The findings that stand in the way of a pass.
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings_by_turns().filter(|it| it.is_error())
    }

    /// Each check that could not decide, with its reason.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        let checks = self.report.checks.iter();
        checks.filter_map(|check| Some(format!("{}: {}", check.id, check.reason.as_ref()?)))
    }
}
