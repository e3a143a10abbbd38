//! The tests that outlive an order's acceptance.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ringfence_gate::Options;
use ringfence_journal::Journal;

use super::summary::{Milestone, Summary};
use crate::Result;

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
    /// Of those that have not been reverted.
    pub fn of(journal: &Journal) -> Result<Self> {
        let mut accepted_proofs = Self::default();
        for (id, kept) in journal.settled_summaries()? {
            let run = match Summary::kept_or_folded(journal, &id, kept) {
                Err(error) if error.is_damage() => continue,
                read => read?,
            };
            let stands = |it: &Milestone| it.accepted_as.is_some() && it.reverted_by.is_none();
            if let Some(folder) = run
                .held_out
                .filter(|_| run.milestones.last().is_some_and(stands))
            {
                accepted_proofs.held_out.insert(run.order.clone(), folder);
            }
            let proofs = run
                .milestones
                .into_iter()
                .filter(stands)
                .flat_map(|it| it.proved_by);
            accepted_proofs
                .proofs
                .extend(proofs.map(|id| (id, run.order.clone())));
        }
        (accepted_proofs.held_out, accepted_proofs.gone) =
            (accepted_proofs.held_out.into_iter()).partition(|(_, folder)| folder.is_dir());
        Ok(accepted_proofs)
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
