//! Where a run stands, and why it ended.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Digest;

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// A host is at work on it.
    Running,
    /// Its gates passed, and it waits for its person.
    Ready,
    /// Its rounds are used up.
    Failed,
    /// Something could not be checked or done, or its host died.
    Inconclusive,
    /// It needs a person to go on.
    Stopped,
    /// It is on the user's branch.
    Accepted,
    /// Its person turned it down.
    Rejected,
}

impl fmt::Display for State {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Why a host stopped working on a run.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Every milestone passed.
    Ready,
    /// The plan is there, and no more was asked for.
    Planned,
    /// The work is wrong, and no round is left.
    Failed(String),
    /// Something could not be checked or done.
    Inconclusive(String),
    /// A model cannot be had for now.
    Outage(String),
    /// The user interrupted, or the host died.
    Interrupted,
    /// Money, tokens or time ran out.
    BudgetSpent(String),
    /// What all undecided orders may spend together is used up.
    SharedBudgetSpent,
    /// The orders that it needs have no proven work to start on.
    Waiting {
        /// Which, and why.
        reason: String,
        /// Changes when their proven work does.
        fingerprint: Digest,
    },
    /// Its work clashes with another order's in this way, and the mandate leaves that to a person.
    Clash(String),
    /// A person paused it.
    Paused,
    /// A person withdrew its mandate.
    Revoked,
    /// An agent says, in these words, that the work cannot be done.
    Cannot(String),
    /// The assumption with this id is of a class that a person must see first.
    Assumption(String),
    /// The gates pass if these existing tests may change.
    TestChanges(Vec<String>),
    /// The worker says that these tests of another author's are wrong.
    Disputed(Vec<String>),
    /// The change needs new dependencies.
    Dependencies(String),
    /// The change is only to prose, and the order does not say whether that is the whole work.
    OnlyProse,
    /// The policy wants a person.
    Policy(String),
    /// This newer run of the order took its place.
    Superseded(String),
}

impl Ending {
    /// The state that it leaves a run in.
    pub fn state(&self) -> State {
        match self {
            Self::Ready => State::Ready,
            Self::Failed(_) => State::Failed,
            Self::Inconclusive(_) | Self::Outage(_) | Self::Interrupted => State::Inconclusive,
            _ => State::Stopped,
        }
    }
}

/// It may hold an agent's or a server's own text.
impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ready => write!(out, "the gates passed"),
            Self::Planned => write!(out, "the plan is ready"),
            Self::Interrupted => write!(out, "the run was interrupted"),
            Self::SharedBudgetSpent => {
                write!(out, "the budget that all undecided orders share is spent")
            }
            Self::Paused => write!(out, "a person paused it"),
            Self::Revoked => write!(out, "a person revoked it"),
            Self::Cannot(words) if words.is_empty() => {
                write!(out, "the agent says that it cannot be done")
            }
            Self::Cannot(words) => write!(out, "the agent says that it cannot be done: {words}"),
            Self::Assumption(id) => write!(
                out,
                "assumption {id} is of a class that a person must see first"
            ),
            Self::TestChanges(paths) => write!(
                out,
                "the gates pass only if these tests may change: {}",
                paths.join(", ")
            ),
            Self::Disputed(paths) => write!(
                out,
                "the worker disputes the tests that it was given in {}",
                paths.join(", ")
            ),
            Self::OnlyProse => write!(
                out,
                "the change is only to documents and comments, which no test can prove"
            ),
            Self::Policy(reason) => write!(out, "the policy wants a person: {reason}"),
            Self::Superseded(run) => write!(out, "run {run} took its place"),
            Self::Failed(reason)
            | Self::Inconclusive(reason)
            | Self::Outage(reason)
            | Self::BudgetSpent(reason)
            | Self::Waiting { reason, .. }
            | Self::Clash(reason)
            | Self::Dependencies(reason) => out.write_str(reason),
        }
    }
}
