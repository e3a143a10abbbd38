//! What the gateway needs from the durable record of an order's budget.

use ringfence_runtime::chat::Usage;
use ringfence_runtime::provider::{Model, Step, Terms};
use serde::{Deserialize, Serialize};

use crate::{Amount, Notice, Trouble};

/// Keeps one order's budget and the record of its calls.
pub trait Ledger: Send + Sync {
    /// In one atomic step: reads what is left, hands it to `plan`, and stores the call that `plan`
    /// returns, with its reservation. If `plan` returns none, nothing is stored.
    ///
    /// A reservation counts as spent until it is settled. It must be durable on return, because
    /// the call is sent next. After an error it is not sent.
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError>;

    /// Whether what is left is set by a budget that other ledgers' calls draw on too.
    fn is_limited_by_others(&self) -> bool {
        false
    }

    /// A settlement will probably hand over this question, which can be stored meanwhile.
    fn expect(&self, _question: &str) {}

    /// Replaces a call's reservation with what it was charged, and stores what came of it.
    fn settle(&self, call: CallId, settlement: &Settlement) -> Result<(), LedgerError>;

    /// Gives up the reply to a call that was paid for and then lost with its turn, if one to the
    /// model of this name had the very request that `write` makes for that call's output cap.
    fn recall(
        &self,
        _name: &str,
        _write: &mut dyn FnMut(u32) -> Option<String>,
    ) -> Result<Option<String>, LedgerError> {
        Ok(None)
    }

    /// Takes note of something that costs nothing, for the log and the progress line.
    fn note(&self, notice: &Notice);
}

/// Why a [`Ledger`] cannot do its job.
pub type LedgerError = Box<dyn std::error::Error + Send + Sync>;

/// A [`Ledger`]'s own number for a call.
pub type CallId = u64;

/// What is left of a budget, after all charges and open reservations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Left {
    /// Billionths of a US dollar.
    pub nano_usd: u64,
    /// Input and output tokens together, if they are limited.
    pub tokens: Option<u64>,
}

impl Left {
    /// What a budget with these limits leaves.
    pub fn of(nano_usd: u64, tokens: Option<u64>, spent: Amount) -> Self {
        let used = spent.input_tokens.saturating_add(spent.output_tokens);
        Self {
            nano_usd: nano_usd.saturating_sub(spent.nano_usd),
            tokens: tokens.map(|limit| limit.saturating_sub(used)),
        }
    }
}

/// One attempt at a call, as it is about to be sent.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Call {
    /// The model's name in `[models]`.
    pub name: String,
    /// The provider component.
    pub provider: String,
    /// That component's digest.
    pub digest: String,
    /// The model that is asked for.
    pub model: String,
    /// The reasoning setting in the request.
    pub reasoning: Option<String>,
    /// The output cap in the request.
    pub cap: u32,
    /// The most that it can cost.
    pub reserved: Amount,
    /// The request's body.
    pub request: String,
}

/// What came of a [`Call`].
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Settlement {
    /// What it counts for in the budget: its usage, nothing if it was refused, else its reservation.
    pub charged: Amount,
    /// What the server reported.
    pub usage: Option<Usage>,
    /// The model that the reply names.
    pub answered_by: Option<String>,
    /// The HTTP status, if a reply began.
    pub status: Option<u16>,
    /// Why it gave no answer.
    pub trouble: Option<Trouble>,
    /// The reply's body as it came, less the key.
    pub reply: String,
    /// Absent if the question or the reply could not be kept whole.
    pub handed: Option<Handed>,
}

/// What the provider was handed besides the reply, so that it can be run again.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Handed {
    /// What it drafted a request for, as JSON.
    pub question: String,
    /// The rest.
    pub transcript: Transcript,
    /// What it used.
    pub fuel: u64,
}

/// The arguments of a provider's draft, and the calls that followed.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[expect(missing_docs, reason = "the fields are documented in WIT")]
pub struct Transcript {
    pub settings: String,
    pub model: Model,
    pub terms: Terms,
    pub steps: Vec<Step>,
}
