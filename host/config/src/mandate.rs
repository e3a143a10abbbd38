//! The `[mandate]` table, with its budgets.

use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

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

/// Something that a mandate may leave to ringfence and its agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Power {
    /// Giving a worker a round because its work clashes with another order's.
    Repair,
    /// Setting a waiting order going again.
    Wake,
    /// Passing an agent's message to another order. Without it the message goes to the person.
    Mail,
}

/// The most that all undecided orders may use together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SharedBudget {
    /// US dollars.
    #[serde(
        deserialize_with = "optional_money",
        skip_serializing_if = "Option::is_none"
    )]
    pub usd: Option<f64>,
    /// Input and output tokens together.
    pub tokens: Option<u64>,
}

impl SharedBudget {
    /// These limits, with those of `other` where none is set.
    pub fn or(self, other: Self) -> Self {
        Self {
            usd: self.usd.or(other.usd),
            tokens: self.tokens.or(other.tokens),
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

/// The most that one order may use.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// US dollars, if the user named an amount. The limit is 5 otherwise.
    #[serde(
        rename = "usd",
        deserialize_with = "optional_money",
        skip_serializing_if = "Option::is_none"
    )]
    pub stated_usd: Option<f64>,
    /// Running time. The default is two hours.
    #[serde(with = "humantime_serde")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub time: Duration,
    /// Input and output tokens together. The default is no limit but the others.
    pub tokens: Option<u64>,
}

impl Budget {
    /// The limit in US dollars. The default is 5.
    pub fn usd(&self) -> f64 {
        self.stated_usd.unwrap_or(5.0)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            stated_usd: None,
            time: Duration::from_hours(2),
            tokens: None,
        }
    }
}

pub(crate) fn money<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    match f64::deserialize(input)? {
        amount if amount.is_finite() && amount >= 0.0 => Ok(amount),
        _ => Err(D::Error::custom(
            "an amount of money must be a finite number, zero or more",
        )),
    }
}

pub(crate) fn optional_money<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    money(input).map(Some)
}
