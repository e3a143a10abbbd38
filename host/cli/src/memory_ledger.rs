//! A budget that lasts as long as the process.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ringfence_gateway::{Amount, Call, CallId, Ledger, LedgerError, Left, Notice, Settlement};

/// A call, and what came of it. Neither holds the request.
type Booked = (Call, Option<Settlement>);

pub(crate) struct MemoryLedger {
    budget: Left,
    calls: Mutex<Vec<Booked>>,
}

impl MemoryLedger {
    pub(crate) fn new(nano_usd: u64, tokens: Option<u64>) -> Self {
        Self {
            budget: Left { nano_usd, tokens },
            calls: Mutex::default(),
        }
    }

    pub(crate) fn spent(&self) -> Amount {
        spent(&self.calls())
    }

    pub(crate) fn settled(&self) -> Vec<(Call, Settlement)> {
        let calls = self.calls().clone().into_iter();
        calls.filter_map(|(call, end)| Some((call, end?))).collect()
    }

    fn calls(&self) -> MutexGuard<'_, Vec<Booked>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn spent(calls: &[Booked]) -> Amount {
    let charge = |(call, end): &Booked| end.as_ref().map_or(call.reserved, |end| end.charged);
    calls.iter().map(charge).sum()
}

impl Ledger for MemoryLedger {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        let mut calls = self.calls();
        let left = Left::of(self.budget.nano_usd, self.budget.tokens, spent(&calls));
        Ok(plan(left).map(|call| {
            let request = String::new();
            calls.push((Call { request, ..call }, None));
            calls.len() as CallId - 1
        }))
    }

    fn settle(&self, call: CallId, settlement: &Settlement) -> Result<(), LedgerError> {
        let handed = None;
        self.calls()[call as usize].1 = Some(Settlement {
            handed,
            ..settlement.clone()
        });
        Ok(())
    }

    fn note(&self, _: &Notice) {}
}
