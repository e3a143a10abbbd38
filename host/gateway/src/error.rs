//! Why a model cannot be used, and why a call gave no answer.

use std::path::PathBuf;
use std::sync::Arc;

use ringfence_config::{Problem, TrustError};
use ringfence_project::ProjectError;
use ringfence_runtime::Fault;

use crate::Trouble;

/// Why a configured model cannot be used. Nothing has been sent.
#[derive(Debug, thiserror::Error)]
pub enum PrepareError {
    /// Its table is wrong, or its provider cannot be loaded.
    #[error(transparent)]
    Project(#[from] ProjectError),
    /// The list of what the user trusts cannot be read.
    #[error(transparent)]
    Trust(#[from] TrustError),
    /// The variable that should hold its key is unset or empty.
    #[error("model `{name}` takes its key from ${variable}, which is not set")]
    NoKey {
        /// The model's name in `[models]`.
        name: String,
        /// The variable.
        variable: String,
    },
    /// The variable holds something that no header can carry.
    #[error("${variable} holds a line break or another character that no key has")]
    UnfitKey {
        /// The variable.
        variable: String,
    },
    /// Its `key-env` names a variable that the user has not allowed. The variable was not read.
    #[error("model `{name}` asks for your ${variable} as its key, which you have not allowed")]
    UntrustedKey {
        /// The model's name in `[models]`.
        name: String,
        /// The variable.
        variable: String,
        /// The configuration, if it is not the repository's own.
        file: Option<PathBuf>,
    },
    /// Its key would go to an origin that the user has not allowed.
    #[error("model `{name}` would send ${variable} to {origin}, which you have not trusted")]
    UntrustedOrigin {
        /// The model's name in `[models]`.
        name: String,
        /// The variable that holds the key.
        variable: String,
        /// Scheme, host and port.
        origin: String,
    },
    /// It is remote or takes a key, and has no known price, so no money budget could hold.
    #[error(transparent)]
    NoPrice(Box<Problem>),
    /// Its provider broke down.
    #[error("provider `{provider}` {fault}")]
    Provider {
        /// The component.
        provider: String,
        /// What it did.
        fault: Fault,
    },
    /// This machine cannot make HTTP calls, as when it has no root certificates.
    #[error("cannot set up HTTP")]
    Http(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl From<Box<Problem>> for PrepareError {
    fn from(problem: Box<Problem>) -> Self {
        Self::Project(problem.into())
    }
}

/// Why a call gave no answer, after all retries and any fallback.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    /// What is left of the budget does not cover the call's worst case.
    #[error("the budget does not cover another call to model `{name}`")]
    BudgetSpent {
        /// The model's name in `[models]`.
        name: String,
    },
    /// The model cannot be had for now. The work can be resumed later.
    #[error("model `{name}` is unavailable: {trouble}")]
    Outage {
        /// The model's name in `[models]`.
        name: String,
        /// How the last attempt failed.
        trouble: Trouble,
    },
    /// The conversation does not fit the model's context.
    #[error("the conversation is too long for model `{name}`: {message}")]
    TooLong {
        /// The model's name in `[models]`.
        name: String,
        /// What the server said.
        message: String,
    },
    /// The server does not take the key.
    #[error("model `{name}` refused the key: {message}")]
    BadKey {
        /// The model's name in `[models]`.
        name: String,
        /// What the server said.
        message: String,
    },
    /// The server, or the provider before it, does not take the request.
    #[error("model `{name}` rejected the request: {message}")]
    Rejected {
        /// The model's name in `[models]`.
        name: String,
        /// Why.
        message: String,
    },
    /// The user interrupted.
    #[error("the call was interrupted")]
    Interrupted,
    /// The deadline passed.
    #[error("the time ran out during a call")]
    OutOfTime,
    /// The provider broke down.
    #[error("provider `{provider}` {fault}")]
    Provider {
        /// The component.
        provider: String,
        /// What it did.
        fault: Fault,
    },
    /// The call could not be recorded.
    #[error("cannot record the call")]
    Ledger(#[source] Arc<dyn std::error::Error + Send + Sync>),
}

impl CallError {
    pub(crate) fn unrecorded(error: crate::LedgerError) -> Self {
        Self::Ledger(error.into())
    }
}
