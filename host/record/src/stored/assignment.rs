//! The parts of a run, and what an agent can be given to do about one.

use serde::{Deserialize, Serialize};

use crate::Role;

/// A part of a run that has rounds of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// The plan.
    Plan,
    /// A milestone, counted from 1.
    Milestone(usize),
}

/// One turn of an agent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Assignment {
    /// What it is to do.
    pub job: Job,
    /// What that is about.
    pub part: Part,
    /// Its `$RINGFENCE_ROUND`.
    pub round: u32,
}

/// What an agent is to do in a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    /// Write the plan.
    Plan,
    /// Take the plan's smallest visible effect from input to output.
    Spike,
    /// Write a milestone's code.
    Work,
    /// Write tests for a milestone, before its code.
    Test,
    /// Add tests for the lines that none holds, or say why not.
    Strengthen,
    /// Review the last attempt, as this role.
    Review(Role),
    /// Cut a milestone smaller.
    Split,
    /// Read the mail for the coordinator.
    Coordinate,
}

impl Job {
    /// Whose job it is.
    pub fn role(self) -> Role {
        match self {
            Self::Plan | Self::Split => Role::Planner,
            Self::Spike | Self::Work | Self::Strengthen => Role::Worker,
            Self::Test => Role::Tester,
            Self::Review(role) => role,
            Self::Coordinate => Role::Coordinator,
        }
    }

    /// The role in whose form it is answered. A planner that reviews gives a verdict, not a plan.
    pub fn answers_as(self) -> Role {
        match self {
            Self::Review(_) => Role::Reviewer,
            other => other.role(),
        }
    }
}

impl Part {
    /// The job that makes an attempt at it.
    pub fn authoring(self) -> Job {
        match self {
            Self::Plan => Job::Plan,
            Self::Milestone(_) => Job::Work,
        }
    }
}
