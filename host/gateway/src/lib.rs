//! The only place that reaches a model: keys, prices, the budget's arithmetic, HTTP and retries.
//!
//! [`Model::prepare`] checks a configured model before anything starts. A [`Gateway`] then makes
//! calls to it, for agent components through [`Gateway::ask`] and for outside agents through
//! [`Gateway::serve`]. Every attempt is reserved in a [`Ledger`] before it is sent, and settled
//! there afterwards. All callers in one repository share a provider's rate limits and outages, and
//! [`Model::is_back`] tells for free when one has ended. The API blocks; tokio stays inside.

mod attempt;
mod endpoint;
mod error;
mod exchange;
mod family;
mod gateway;
mod key;
mod ledger;
mod model;
mod price;
mod queue;
mod recall;
mod relay;
mod retry;
mod spelling;
mod standing;
mod stream;
mod transport;

pub use endpoint::Endpoint;
pub use error::{CallError, Class, PrepareError, Trouble};
pub use family::family;
pub use gateway::{Answer, Gateway};
pub use ledger::{
    Call, CallId, Charge, Handed, Ledger, LedgerError, Left, Notice, Settlement, Transcript,
};
pub use model::Model;
pub use price::nano_usd;
