//! The cap on a reply's output.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use crate::{Class, Trouble};

/// Enough for nearly every reply, at a quarter of the reservation.
pub(crate) const MODEST: u32 = 16_384;

/// The first is what the makers advise for a model that reasons. A server that refuses one gets the next.
const DEFAULTS: [u32; 3] = [64_000, 32_000, MODEST];

/// How servers name the cap when they refuse it.
const NAMES: [&str; 6] = [
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxoutputtokens",
    "output tokens",
    "in the completion",
];

/// One model's cap.
pub(crate) struct Cap {
    tokens: AtomicU32,
    is_stated: bool,
}

impl Cap {
    pub(crate) fn new(stated: Option<NonZeroU32>) -> Self {
        Self {
            tokens: stated.map_or(DEFAULTS[0], NonZeroU32::get).into(),
            is_stated: stated.is_some(),
        }
    }

    /// After an attempt that was charged its whole reservation, the next risks less.
    pub(crate) fn get(&self, is_after_a_loss: bool) -> u32 {
        match is_after_a_loss && !self.is_stated {
            true => MODEST,
            false => self.tokens.load(SeqCst),
        }
    }

    /// Lowers a default cap if the server has refused the one that was `sent`, and says whether it did.
    pub(crate) fn lower_after(&self, sent: u32, trouble: &Trouble) -> bool {
        let message = trouble.message.to_lowercase();
        let is_refused = matches!(
            trouble.class,
            Class::Rejected | Class::TooLong | Class::Quota
        ) && NAMES.iter().any(|name| message.contains(name));
        let lower = DEFAULTS.into_iter().find(|cap| *cap < sent);
        (lower.filter(|_| is_refused && !self.is_stated))
            .map(|lower| self.tokens.fetch_min(lower, SeqCst))
            .is_some()
    }
}
