//! The ledger that trials run under, since no order's budget pays for them.

use std::sync::OnceLock;

use ringfence_gateway::{Call, CallId, Ledger, LedgerError, Left, Notice, Settlement};

/// A ledger that keeps no accounts.
pub(super) struct NullLedger {
    /// For each call. With none, no call is sent, not even a free one.
    allowance: Option<Left>,
    /// Why the gateway first turned a request away.
    pub(super) refusal: OnceLock<String>,
}

impl NullLedger {
    pub(super) fn allowing(allowance: Option<Left>) -> Self {
        Self {
            allowance,
            refusal: OnceLock::new(),
        }
    }
}

impl Ledger for NullLedger {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        Ok(self.allowance.and_then(plan).map(|_| 0))
    }

    fn settle(&self, _: CallId, _: &Settlement) -> Result<(), LedgerError> {
        Ok(())
    }

    fn note(&self, notice: &Notice) {
        if let Notice::Refused { reason } = notice {
            self.refusal.get_or_init(|| reason.clone());
        }
    }
}
