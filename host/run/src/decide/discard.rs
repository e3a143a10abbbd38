//! Giving up a run whose record is damaged.

use ringfence_journal::{Journal, RunId};
use ringfence_record::Event;

use crate::Result;

/// Rejects the run of this name if it is damaged, and returns its id then. The tests that proved it
/// are no longer required. Nothing else can be decided about such a run.
pub fn discard(journal: &Journal, name: &str) -> Result<Option<RunId>> {
    let id = journal.resolve(name)?;
    if journal.intact(&id)?.is_some() {
        return Ok(None);
    }
    let (order, rejected) = (journal.order_of(&id)?, Event::Rejected { milestone: 1 });
    let _lock = journal.lock(&order)?;
    match journal.open_runs(&order)?.last() == Some(&id) {
        true => journal.close(&id, &rejected)?,
        false => journal.append(&id, &rejected)?,
    }
    Ok(Some(id))
}
