use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use ringfence_gateway::{Call, CallId, Ledger, LedgerError, Left, Notice, Settlement};
use ringfence_journal::{Journal, RunId};
use ringfence_record::{Event, Role};
use ringfence_run::{Listener, open_ledger};
use serde_json::{Value, json};

/// A run's own ledger, in a process that may die.
pub(crate) struct Accounts {
    ledger: Box<dyn Ledger>,
    /// After this many more writes every one fails.
    writes_left: AtomicU32,
}

struct Nobody;

impl Listener for Nobody {}

impl Accounts {
    /// The first event of a run of this order under this budget.
    pub(crate) fn start(order: &str, budget: Left) -> Event {
        let samples = include_str!("../../../../record/tests/events.jsonl").lines();
        let mut samples = samples.map(|line| serde_json::from_str::<Value>(line).unwrap());
        let mut start = samples.find(|it| it["event"] == "started").unwrap();
        start["order"]["id"] = order.into();
        start["budget"] =
            json!({ "usd": budget.nano_usd as f64 / 1e9, "time": "1h", "tokens": budget.tokens });
        serde_json::from_value(start).unwrap()
    }

    pub(crate) fn open(folder: &Path, run: &RunId, writes: u32) -> Self {
        let journal = Journal::open(folder).unwrap().into();
        let ledger = open_ledger(journal, run.clone(), Role::Worker, Arc::new(Nobody));
        Self {
            ledger: Box::new(ledger.unwrap()),
            writes_left: writes.into(),
        }
    }

    fn write(&self) -> Result<&dyn Ledger, LedgerError> {
        let lives = (self.writes_left).fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1));
        Ok(lives.map(|_| &*self.ledger).map_err(|_| "it has died")?)
    }
}

impl Ledger for Accounts {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        let reserved = self.write()?.reserve(plan)?;
        self.write().map(|_| reserved)
    }

    fn settle(&self, id: CallId, end: &Settlement) -> Result<(), LedgerError> {
        self.write()?.settle(id, end)
    }

    fn note(&self, notice: &Notice) {
        self.ledger.note(notice);
    }
}
