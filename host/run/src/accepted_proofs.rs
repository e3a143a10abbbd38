//! The tests that outlive an order's acceptance.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use ringfence_journal::{Journal, RunId};
use ringfence_record::{Event, Options, Run, Stage};

use crate::{Result, RunError};

/// The events that `accept` writes. One that is damaged leaves the other to show that work has landed.
const LANDING: [&str; 2] = ["landing", "accepted"];

/// What each run that was read asks, by the hash of its last event. A backlog asks before every gate.
static READ: Mutex<BTreeMap<String, Arc<AcceptedProofs>>> = Mutex::new(BTreeMap::new());

/// What the accepted orders ask of all later work.
#[derive(Default)]
pub struct AcceptedProofs {
    /// By its id, each test that proved one, and that order.
    pub proofs: BTreeMap<String, String>,
    /// By order, the held-out folders.
    held_out: BTreeMap<String, PathBuf>,
    /// The same for those that are no longer there.
    pub(crate) gone: BTreeMap<String, PathBuf>,
}

impl AcceptedProofs {
    /// Of those that have not been reverted, from their verified events. If those of a run whose work
    /// may have landed cannot be read, nobody knows which tests must stay, and that is an error.
    pub fn of(journal: &Journal) -> Result<Self> {
        let (mut all, mut read) = (
            Self::default(),
            READ.lock().unwrap_or_else(PoisonError::into_inner),
        );
        for (id, head) in journal.closed_or_with(LANDING)? {
            if !read.contains_key(&head) {
                read.insert(head.clone(), Self::read(journal, &id)?.into());
            }
            all.proofs.extend(read[&head].proofs.clone());
            all.held_out.extend(read[&head].held_out.clone());
        }
        (all.held_out, all.gone) =
            (all.held_out.into_iter()).partition(|(_, folder)| folder.is_dir());
        Ok(all)
    }

    fn read(journal: &Journal, id: &RunId) -> Result<Self> {
        match journal.load(id) {
            Err(damage) if damage.is_damage() => match may_have_landed(journal, id)? {
                true => Err(RunError::ProofsUnreadable(id.clone(), damage)),
                false => Ok(Self::default()),
            },
            loaded => Ok(Self::of_run(&loaded?)),
        }
    }

    fn of_run(run: &Run) -> Self {
        let order = &run.start.order;
        let stands = |it: &&Stage| it.landed.is_some() && it.reverted.is_none();
        let kept = run
            .milestones
            .iter()
            .filter(stands)
            .filter_map(|it| run.kept(it));
        let held_out = (run.milestones.last().filter(stands))
            .and(order.held_out.clone())
            // Another machine's folder is not expected here.
            .filter(|folder| run.history.imports.is_empty() || folder.exists());
        Self {
            proofs: kept
                .flat_map(|it| it.proofs())
                .map(|id| (id, order.id.clone()))
                .collect(),
            held_out: held_out
                .map(|folder| (order.id.clone(), folder))
                .into_iter()
                .collect(),
            gone: BTreeMap::new(),
        }
    }

    /// These options, with all that it asks.
    pub(crate) fn added_to(self, options: Options) -> Options {
        Options {
            accepted: self.proofs,
            accepted_held_out: self.held_out,
            ..options
        }
    }

    /// Whether gates with these options asked all that it does, but for one order's own proofs.
    pub(crate) fn is_in(&self, options: &Options, own: &str) -> bool {
        let asked = &options.accepted_held_out;
        (self.proofs.iter()).all(|(id, order)| order == own || options.accepted.contains_key(id))
            && (self.held_out.iter()).all(|(order, folder)| asked.get(order) == Some(folder))
    }
}

/// For a damaged run. One that is closed and has lost its end may have, unless a person has given it up.
fn may_have_landed(journal: &Journal, id: &RunId) -> Result<bool> {
    let is_open = journal.open_runs(&journal.order_of(id)?)?.contains(id);
    Ok(match journal.unverified(id, LANDING)? {
        (_, Some(Event::Rejected { milestone: 1 })) => false,
        (_, Some(Event::Reverted { .. })) => true,
        (has_landing, Some(_)) => has_landing,
        (has_landing, None) => has_landing || !is_open,
    })
}
