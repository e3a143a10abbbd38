//! Model calls, and the arithmetic of what they cost.

use std::collections::BTreeMap;

use ringfence_gateway::{Charge, Left};
use ringfence_journal::{Amount, Digest};
use ringfence_repo::ObjectId;
use ringfence_runtime::Role;
use serde::{Deserialize, Serialize};

use super::Event;
use super::words::RoleName;

/// One attempt at a model call.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Call {
    /// Ties it to its end.
    pub ticket: u64,
    /// Who called.
    #[serde(with = "RoleName")]
    pub role: Role,
    /// The commit that the turn started from.
    pub commit: ObjectId,
    /// The model's name in `[models]`.
    pub name: String,
    /// The provider component.
    pub provider: String,
    /// The model that was asked for.
    pub model: String,
    /// The reasoning setting.
    pub reasoning: Option<String>,
    /// The output cap.
    pub cap: u32,
    /// The most that it can cost.
    pub reserved: Charge,
    /// The request's body.
    pub request: Digest,
}

/// What model calls cost.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Spent {
    /// US dollars.
    pub usd: f64,
    /// Cached ones too.
    pub input_tokens: u64,
    /// Reasoning too.
    pub output_tokens: u64,
}

/// A model that has answered a role.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RespondingModel {
    /// Who called.
    pub role: Role,
    /// The model's name in `[models]`.
    pub name: String,
    /// The name in its reply.
    pub answered_by: String,
}

impl From<Amount> for Spent {
    fn from(amount: Amount) -> Self {
        Self {
            usd: usd(amount.nano_usd),
            input_tokens: amount.input_tokens,
            output_tokens: amount.output_tokens,
        }
    }
}

/// Billionths of a US dollar, in dollars.
pub fn usd(nano_usd: u64) -> f64 {
    nano_usd as f64 / 1e9
}

/// Each call among one run's events, with the model that it is charged to and its amount.
///
/// One that never ended counts at its worst case, as it does against the budget.
pub fn bills<'a>(events: impl IntoIterator<Item = &'a Event>) -> Vec<(&'a Call, &'a str, Amount)> {
    let unended = |call: &'a Call| (call, &*call.model, amount(call.reserved));
    let (mut open, mut bills) = (BTreeMap::new(), Vec::new());
    for event in events {
        match event {
            Event::Calling(call) => bills.extend(open.insert(call.ticket, &**call).map(unended)),
            Event::Called {
                ticket,
                charged,
                answered_by,
                ..
            } => bills.extend(open.remove(ticket).map(|call| {
                let model = answered_by.as_ref().unwrap_or(&call.model);
                (call, &**model, amount(*charged))
            })),
            _ => {}
        }
    }
    bills.extend(open.into_values().map(unended));
    bills
}

/// The gateway's charge, as the journal books it.
pub fn amount(charge: Charge) -> Amount {
    Amount {
        nano_usd: charge.nano_usd,
        input_tokens: charge.input_tokens,
        output_tokens: charge.output_tokens,
    }
}

/// What a budget with these limits leaves.
pub fn left(nano_usd: u64, tokens: Option<u64>, spent: Amount) -> Left {
    let used = spent.input_tokens.saturating_add(spent.output_tokens);
    Left {
        nano_usd: nano_usd.saturating_sub(spent.nano_usd),
        tokens: tokens.map(|limit| limit.saturating_sub(used)),
    }
}
