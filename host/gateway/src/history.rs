//! Bounds a request's input by the tokens that the API reported for an earlier one that it extends.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use blake3::{Hash, Hasher};
use ringfence_runtime::provider::Outline;

/// An agent's sub-agents can make many calls before its own next one.
const KEPT_REQUESTS: usize = 1000;

/// A request's outline, with hashes for its texts.
pub(crate) struct Fingerprint {
    /// For each start of the conversation: its hash, and its share of the bound.
    starts: Vec<(Hash, u64)>,
    /// The other parts' shares of the bound.
    others: HashMap<Hash, u64>,
}

impl Fingerprint {
    pub(crate) fn new(model: &str, outline: &Outline) -> Self {
        let (mut hasher, mut tokens) = (Hasher::new(), 0_u64);
        hasher.update(blake3::hash(model.as_bytes()).as_bytes());
        let starts = outline.conversation.iter().map(|part| {
            hasher.update(blake3::hash(part.text.as_bytes()).as_bytes());
            tokens = tokens.saturating_add(part.tokens);
            (hasher.finalize(), tokens)
        });
        let others = outline.others.iter();
        Self {
            starts: starts.collect(),
            others: others
                .map(|it| (blake3::hash(it.text.as_bytes()), it.tokens))
                .collect(),
        }
    }
}

/// A request whose input the API has counted.
struct Counted {
    parts: usize,
    conversation: Hash,
    others: Vec<Hash>,
    tokens: u64,
}

/// The latest requests of one turn.
#[derive(Default)]
pub(crate) struct History(Mutex<VecDeque<Counted>>);

impl History {
    pub(crate) fn add(&self, request: &Fingerprint, tokens: u64) {
        let Some((conversation, _)) = request.starts.last() else {
            return;
        };
        let mut all = self.all();
        all.truncate(KEPT_REQUESTS - 1);
        all.push_front(Counted {
            parts: request.starts.len(),
            conversation: *conversation,
            others: request.others.keys().copied().collect(),
            tokens,
        });
    }

    /// At most the provider's own `bound`.
    pub(crate) fn bound(&self, request: &Fingerprint, bound: u64) -> u64 {
        let by = |earlier: &Counted| {
            let (start, shared) = request.starts.get(earlier.parts - 1)?;
            (*start == earlier.conversation).then_some(())?;
            let others = earlier
                .others
                .iter()
                .filter_map(|it| request.others.get(it));
            let new = bound.checked_sub(others.fold(*shared, |sum, it| sum.saturating_add(*it)))?;
            Some(new.saturating_add(earlier.tokens))
        };
        self.all().iter().find_map(by).unwrap_or(bound).min(bound)
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<Counted>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
