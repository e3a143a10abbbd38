//! Verdicts, roles and a policy's steps. The plugin interface has its own, which are converted to these.

use std::fmt::Debug;

use serde::{Deserialize, Serialize, Serializer};

/// The outcome of checking something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It was checked and is right.
    #[serde(alias = "Pass")]
    Pass,
    /// It was checked and is wrong.
    #[serde(alias = "Fail")]
    Fail,
    /// It could not be checked.
    #[serde(alias = "Inconclusive")]
    Inconclusive,
}

/// How much a finding weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It fails its check.
    Error,
    /// A person should look.
    Warning,
    /// It only informs.
    Note,
}

/// What a model or an agent is there to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Changes the code.
    #[serde(alias = "Worker")]
    Worker,
    /// Turns a request into milestones.
    #[serde(alias = "Planner")]
    Planner,
    /// Reads a plan or a change, and approves or rejects it.
    #[serde(alias = "Reviewer")]
    Reviewer,
    /// Settles what lies between orders.
    #[serde(alias = "Coordinator")]
    Coordinator,
    /// Writes tests from the order, before the worker starts.
    #[serde(alias = "Tester")]
    Tester,
}

/// What a reviewer said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Opinion {
    /// It may go on.
    Approve,
    /// It must change.
    Reject,
    /// There is no valid answer.
    Inconclusive,
}

/// What a policy has a run do next.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub enum Step {
    /// Have this role review the last attempt.
    Review(#[serde(serialize_with = "capitalised")] Role),
    /// Send the author back with the findings.
    Fix,
    /// As `Fix`, demanding a stated change of approach.
    ChangeApproach,
    /// Have the planner cut the milestone into smaller ones.
    Split,
    /// Finish the part with this one of its current attempts, counted from 0.
    Ready(u32),
    /// End the run with this verdict.
    GiveUp(#[serde(serialize_with = "capitalised")] Verdict),
    /// Stop for a person, with this reason.
    Stop(String),
}

/// In a few places the stored format spells a role or a verdict as Rust does.
fn capitalised<S: Serializer>(case: &impl Debug, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&format_args!("{case:?}"))
}

pub(crate) fn each_capitalised<S: Serializer>(roles: &[Role], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(roles.iter().map(|role| format!("{role:?}")))
}
