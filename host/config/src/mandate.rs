//! The `[mandate]` table.

use std::time::Duration;

use ringfence_record::{Budget, Power, SharedBudget};
use serde::Deserialize;

use crate::{Patterns, Settings};

/// The `[mandate]` table: what a run may do unattended.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Mandate {
    /// A built-in policy's id, or a component's path from the repository's root.
    pub policy: String,
    /// Handed to the policy.
    pub settings: Settings,
    /// Repairs after the first attempt.
    pub fix_rounds: u32,
    /// For one order, over all its runs.
    pub budget: Budget,
    /// For all undecided orders together. The default is no limit but their own.
    pub shared_budget: SharedBudget,
    /// What goes on between orders without a person. The default is all of it.
    pub delegated: Vec<Power>,
    /// The checks that must pass even for work that a person accepts at their own risk.
    pub required: Vec<String>,
    /// Whether a change to dependencies may run setup again, with network.
    pub dependencies: Dependencies,
    /// Paths that a change may not touch.
    pub protect: Patterns,
    /// Whether outside agents may have a model's provider search or fetch the web.
    pub web_tools: bool,
    /// More classes of assumption that stop a run.
    pub stop: Vec<String>,
    /// How long a worker may try the plan out before its review. The default is no spike.
    #[serde(with = "humantime_serde")]
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub spike: Option<Duration>,
}

impl Default for Mandate {
    fn default() -> Self {
        Self {
            policy: "advisory".into(),
            settings: Settings::default(),
            fix_rounds: 3,
            budget: Budget::default(),
            shared_budget: SharedBudget::default(),
            delegated: vec![Power::Repair, Power::Wake, Power::Mail],
            required: Vec::new(),
            dependencies: Dependencies::Ask,
            protect: Patterns::default(),
            web_tools: false,
            stop: Vec::new(),
            spike: None,
        }
    }
}

/// What happens when a candidate changes the project's dependencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Dependencies {
    /// The run stops for a person.
    Ask,
    /// Setup runs again on the candidate, with network.
    Allow,
}
