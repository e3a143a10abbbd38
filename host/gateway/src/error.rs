//! Why a model cannot be used, why a call gave no answer, and why one attempt failed.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use ringfence_config::{Problem, TrustError};
use ringfence_project::ProjectError;
use ringfence_runtime::{Fault, provider};
use serde::{Deserialize, Serialize};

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
    /// It is remote and has no known price, so no money budget could hold.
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

/// Why one attempt gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, thiserror::Error)]
#[error("{class}: {message}")]
pub struct Trouble {
    /// Its kind.
    pub class: Class,
    /// The details, often in the server's own words. They never hold the key.
    pub message: String,
}

impl Trouble {
    pub(crate) fn new(class: Class, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self { class, message }
    }
}

/// The kinds of failed attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// No connection could be made.
    Unreachable,
    /// Too many calls for now.
    RateLimit,
    /// The server is overloaded or at fault.
    Overload,
    /// The account's quota or credit is spent.
    Quota,
    /// The reply ended before its answer did.
    Broken,
    /// The server fell silent.
    Stalled,
    /// The reply went on past any length that its output cap allows.
    Endless,
    /// The reply is not in the API's form, as when a proxy sends a page.
    Malformed,
    /// The key is wrong, or may not do this.
    BadKey,
    /// The input does not fit the model's context.
    TooLong,
    /// The request is wrong in some other way.
    Rejected,
    /// It was given up on this side: by the user, at the deadline, or for a provider's fault.
    Abandoned,
}

impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Unreachable => "unreachable",
            Self::RateLimit => "rate limit",
            Self::Overload => "server error",
            Self::Quota => "quota spent",
            Self::Broken => "broken reply",
            Self::Stalled => "stalled reply",
            Self::Endless => "endless reply",
            Self::Malformed => "malformed reply",
            Self::BadKey => "bad key",
            Self::TooLong => "too long",
            Self::Rejected => "rejected",
            Self::Abandoned => "abandoned",
        })
    }
}

impl From<provider::Class> for Class {
    fn from(class: provider::Class) -> Self {
        match class {
            provider::Class::RateLimit => Self::RateLimit,
            provider::Class::Overload => Self::Overload,
            provider::Class::Quota => Self::Quota,
            provider::Class::BadKey => Self::BadKey,
            provider::Class::TooLong => Self::TooLong,
            provider::Class::Rejected => Self::Rejected,
            provider::Class::Broken => Self::Broken,
            provider::Class::Malformed => Self::Malformed,
        }
    }
}
