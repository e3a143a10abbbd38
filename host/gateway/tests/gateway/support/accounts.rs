use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use ringfence_gateway::{Call, CallId, Ledger, LedgerError, Left, Notice, Settlement};
use ringfence_journal::{Journal, RunId, Ticket};
use serde::{Deserialize, Serialize};

/// One process's ledger in the real journal. It keeps nothing in memory.
pub(crate) struct Accounts {
    journal: Journal,
    run: RunId,
    budget: Left,
    /// After this many more writes every one fails, as if the process had died.
    writes_left: AtomicU32,
}

/// What it leaves in the journal.
#[derive(Deserialize, Serialize)]
pub(crate) enum Booked {
    Began,
    Calling(CallId, Call),
    Called(CallId, Settlement),
}

impl Accounts {
    pub(crate) fn open(folder: &Path, run: &RunId, budget: Left, writes: u32) -> Self {
        Self {
            journal: Journal::open(folder).unwrap(),
            run: run.clone(),
            budget,
            writes_left: writes.into(),
        }
    }

    fn write(&self) -> Result<&Journal, LedgerError> {
        let lives = (self.writes_left).fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1));
        Ok(lives.map(|_| &self.journal).map_err(|_| "it has died")?)
    }
}

impl Ledger for Accounts {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        let mut planned = None;
        let ticket = self.write()?.reserve(&self.run, |spent| {
            let used = spent.amount.input_tokens + spent.amount.output_tokens;
            planned = plan(Left {
                nano_usd: self.budget.nano_usd - spent.amount.nano_usd,
                tokens: self.budget.tokens.map(|tokens| tokens - used),
            });
            planned.as_ref().map(|call| call.reserved)
        })?;
        let Some((Ticket(id), call)) = ticket.zip(planned) else {
            return Ok(None);
        };
        self.write()?
            .append(&self.run, &Booked::Calling(id, call))?;
        Ok(Some(id))
    }

    fn settle(&self, id: CallId, end: &Settlement) -> Result<(), LedgerError> {
        let (cost, event) = (end.charged, Booked::Called(id, end.clone()));
        Ok(self.write()?.settle(&self.run, Ticket(id), cost, &event)?)
    }

    fn note(&self, _: &Notice) {}
}
