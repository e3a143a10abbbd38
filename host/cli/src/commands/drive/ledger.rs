//! A budget that lasts as long as the process.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ringfence_config::Budget;
use ringfence_gateway::{
    Call, CallId, Charge, Ledger, LedgerError, Left, Notice, Settlement, nano_usd,
};
use ringfence_run::record::Spent;

pub(super) struct Purse {
    budget: Budget,
    /// For each call, its worst case until it is settled.
    charges: Mutex<Vec<Charge>>,
}

impl Purse {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            budget,
            charges: Mutex::default(),
        }
    }

    pub(super) fn spent(&self) -> Spent {
        let Charge {
            nano_usd,
            input_tokens,
            output_tokens,
        } = sum(&self.charges());
        Spent {
            usd: nano_usd as f64 / 1e9,
            input_tokens,
            output_tokens,
        }
    }

    fn charges(&self) -> MutexGuard<'_, Vec<Charge>> {
        self.charges.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger for Purse {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        let mut charges = self.charges();
        let spent = sum(&charges);
        let tokens = spent.input_tokens.saturating_add(spent.output_tokens);
        let left = Left {
            nano_usd: nano_usd(self.budget.usd()).saturating_sub(spent.nano_usd),
            tokens: self.budget.tokens.map(|limit| limit.saturating_sub(tokens)),
        };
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

fn sum(charges: &[Charge]) -> Charge {
    let total = |of: fn(&Charge) -> u64| charges.iter().map(of).fold(0, u64::saturating_add);
    Charge {
        nano_usd: total(|it| it.nano_usd),
        input_tokens: total(|it| it.input_tokens),
        output_tokens: total(|it| it.output_tokens),
    }
}
