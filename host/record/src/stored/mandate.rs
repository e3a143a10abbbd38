//! The limits and powers that a run is given.

use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

/// The most that one order may use.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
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

/// The most that all undecided orders may use together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

/// Limits that a person set for an order. Zero leaves the mandate's limit as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Raise {
    /// Billionths of a US dollar.
    pub nano_usd: u64,
    /// Input and output together.
    pub tokens: u64,
    /// Running time.
    pub time: Duration,
}

/// Something that a mandate may leave to ringfence and its agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Power {
    /// Giving a worker a round because its work clashes with another order's.
    Repair,
    /// Setting a waiting order going again.
    Wake,
    /// Passing an agent's message to another order. Without it the message goes to the person.
    Mail,
}

/// Reads an amount of money, which is finite and not negative.
pub fn money<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    match f64::deserialize(input)? {
        amount if amount.is_finite() && amount >= 0.0 => Ok(amount),
        _ => Err(D::Error::custom(
            "an amount of money must be a finite number, zero or more",
        )),
    }
}

/// As [`money`], for a key that may be left out.
pub fn optional_money<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    money(input).map(Some)
}
