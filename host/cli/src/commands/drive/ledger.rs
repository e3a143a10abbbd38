//! A budget that lasts as long as the process.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ringfence_config::Budget;
use ringfence_gateway::{Call, CallId, Ledger, LedgerError, Left, Notice, Settlement, nano_usd};
use ringfence_journal::Amount;
use ringfence_record::Spent;

pub(super) struct MemoryLedger {
    budget: Budget,
    /// For each call, its worst case until it is settled.
    charges: Mutex<Vec<Amount>>,
}

impl MemoryLedger {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            budget,
            charges: Mutex::default(),
        }
    }

    pub(super) fn spent(&self) -> Spent {
        self.charges().iter().copied().sum::<Amount>().into()
    }

    fn charges(&self) -> MutexGuard<'_, Vec<Amount>> {
        self.charges.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger for MemoryLedger {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        let mut charges = self.charges();
        let spent = charges.iter().copied().sum();
        let left = Left::of(nano_usd(self.budget.usd()), self.budget.tokens, spent);
        Ok(plan(left).map(|call| {
            charges.push(call.reserved);
            charges.len() as CallId - 1
        }))
    }

    fn settle(&self, call: CallId, settlement: &Settlement) -> Result<(), LedgerError> {
        self.charges()[call as usize] = settlement.charged;
        Ok(())
    }

    fn note(&self, _: &Notice) {}
}
