//! The usual values of what a provider returns.

use super::{Bound, Class, Drafted, Manifest, Outcome, Refusal, Trouble};
use crate::chat::Reply;

impl Manifest {
    /// An API at this place, which takes any key as `Authorization: Bearer KEY`.
    ///
    /// ```
    /// # use ringfence_sdk::provider::Manifest;
    /// assert_eq!(Manifest::bearer("https://example.com/v1").key_header, "authorization");
    /// ```
    pub fn bearer(base_url: &str) -> Self {
        Self {
            base_url: Some(base_url.into()),
            key_env: None,
            key_header: "authorization".into(),
            key_prefix: "Bearer ".into(),
        }
    }
}

impl Drafted {
    /// A request for one answer, with at most this many tokens of input and no fees.
    ///
    /// ```
    /// # use ringfence_sdk::provider::Drafted;
    /// assert_eq!(Drafted::with_input(500).bound.input, 500);
    /// ```
    pub fn with_input(tokens: u64) -> Self {
        Self {
            bound: Bound {
                input: tokens,
                outputs: 1,
                fees: 0,
            },
            cap: None,
            reasoning: None,
        }
    }
}

impl Outcome {
    /// An answer from the model that the reply names, billed by its tokens.
    ///
    /// ```
    /// # use ringfence_sdk::chat::{Reply, Stop, Turn};
    /// # use ringfence_sdk::provider::Outcome;
    /// let turn = Turn { text: "Hello".into(), calls: Vec::new(), opaque: None };
    /// let reply = Reply { turn, stop: Stop::Complete, usage: None };
    /// assert!(Outcome::answered(reply, Some("some-model".into())).reply.is_ok());
    /// ```
    pub fn answered(reply: Reply, model: Option<String>) -> Self {
        Self {
            usage: reply.usage,
            reply: Ok(reply),
            model,
            fees: 0,
            billed: None,
        }
    }

    /// No answer, and no count of what was used.
    ///
    /// ```
    /// # use ringfence_sdk::provider::{Class, Outcome};
    /// let outcome = Outcome::failed(Class::Overload, "try later");
    /// assert_eq!(outcome.reply.unwrap_err().class, Class::Overload);
    /// ```
    pub fn failed(class: Class, message: impl Into<String>) -> Self {
        Self {
            reply: Err(Trouble {
                class,
                message: message.into(),
                wait_milliseconds: None,
            }),
            model: None,
            usage: None,
            fees: 0,
            billed: None,
        }
    }
}

impl Refusal {
    /// Why, in words.
    ///
    /// ```
    /// # use ringfence_sdk::provider::Refusal;
    /// assert_eq!(Refusal::Closed("the budget is spent".into()).reason(), "the budget is spent");
    /// ```
    pub fn reason(&self) -> &str {
        let (Self::Path(reason) | Self::Request(reason) | Self::Closed(reason)) = self;
        reason
    }
}
