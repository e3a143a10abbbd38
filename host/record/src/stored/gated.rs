//! A gate's judgement as it is recorded: outputs and files stand in it by their digests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{CommandRecord, Finding, Report, Scope};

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
    pub unmet: Vec<Unmet>,
    /// The worker's proposed changes to tests, which the verdict takes as allowed.
    pub proposed: Vec<String>,
    /// Why no command could judge it until a person allows new dependencies.
    pub needs_dependencies: Option<String>,
    /// It changes only prose and fails only for lack of a proof, and nobody has said that the order needs one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_kind: bool,
    /// The runners that read the results.
    pub runners: Vec<UsedRunner>,
    /// What all this holds for.
    pub scope: Scope,
}

/// A test that went from red to green.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Proved {
    /// `classname::name`.
    pub id: String,
    /// The candidate brought or changed it.
    pub new: bool,
    /// How it ends on the base's code: `Failed` at an assertion, `Crashed` or `Unbuilt`.
    pub on_base: TestOutcome,
    /// What it says there.
    pub message: String,
}

impl Proved {
    /// What it does on the base's code, to follow "it".
    pub fn how_it_fails(&self) -> String {
        let how = match self.on_base {
            TestOutcome::Failed => "fails at an assertion",
            TestOutcome::Unbuilt => "only fails to build or import",
            _ => "fails with an error that is no assertion",
        };
        match self.message.as_str() {
            "" => how.into(),
            message => format!("{how}: {message}"),
        }
    }
}

/// One reason why the tests that a glob of `proves` names are no proof.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Unmet {
    /// As it was written.
    pub glob: String,
    /// What its finding says.
    pub message: String,
}

/// A runner that read the results.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct UsedRunner {
    /// A built-in's id, or a path.
    pub name: String,
    /// `sha256:` and the hash of its WebAssembly.
    pub digest: String,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum TestOutcome {
    /// It ran and held.
    Passed,
    /// It held only when the test tool tried it again.
    Flaky,
    /// It did not run, or was expected to fail.
    Skipped,
    /// An assertion did not hold.
    Failed,
    /// It ran into an error that is no assertion.
    Crashed,
    /// It could not be built or imported, or names something that does not exist.
    Unbuilt,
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
