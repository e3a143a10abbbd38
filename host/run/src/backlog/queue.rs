//! The merge queue: which of the runs that clash is repaired next, and on whose work.
//!
//! One run is repaired at a time, on all the work that goes together so far. Those behind it stay
//! ready until it has ended, so none is repaired against work that is about to change.

use std::collections::HashSet;
use std::sync::Arc;

use ringfence_journal::RunId;
use ringfence_record::{Ending, RunBase, Verdict, works_of};

use super::BacklogContext;
use super::merger::{Fault, MergeSelection, Merger};
use crate::combine::in_merge_order;
use crate::host::Recorder;
use crate::{Result, Run};

/// The runs that are known to be at fault, and wait for their turn. Knowing them only saves gates,
/// so a process that resumes the queue starts with none.
#[derive(Default)]
pub(super) struct MergeQueue {
    waiting: HashSet<RunId>,
}

impl MergeQueue {
    /// Merges and gates the runs, and sends the first that is at fault back to its worker.
    pub(super) fn advance<'r>(
        &mut self,
        context: &BacklogContext,
        merger: &mut Merger,
        runs: Vec<&'r Run>,
    ) -> Result<(MergeSelection<'r>, Option<Arc<Recorder>>)> {
        let runs = in_queue_order(runs);
        let mut waiting = runs.iter().filter(|run| self.waiting.remove(&run.id));
        waiting.next();
        let mut behind = Vec::from_iter(waiting.map(|run| run.id.clone()));
        loop {
            let selection = merger.sift(&without(&runs, &behind))?;
            let sent = context.send_back(&selection)?;
            if let Some(sent) = &sent {
                let at_fault = selection.faults.iter().map(|fault| fault.run.id.clone());
                (self.waiting).extend(at_fault.chain(behind).filter(|id| *id != sent.id));
            } else if !behind.is_empty() {
                behind.clear();
                continue;
            }
            return Ok((selection, sent));
        }
    }
}

/// The run that was repaired last keeps its place, and so does all that it stands on. The rest follow as given.
fn in_queue_order(mut runs: Vec<&Run>) -> Vec<&Run> {
    let moved = runs.iter().copied().filter(|run| has_moved(run));
    if let Some(last) = moved.rev().max_by_key(|run| run.run_base.under.len()) {
        let admitted = Vec::from_iter(last.run_base.under.iter().chain([&last.start.order.id]));
        runs.sort_by_cached_key(|run| {
            let place = admitted.iter().position(|id| **id == run.start.order.id);
            place.unwrap_or(usize::MAX)
        });
    }
    in_merge_order(runs, |run| run)
}

/// Whether it was put on other orders' work after its own had begun.
pub(super) fn has_moved(run: &Run) -> bool {
    let first = run.milestones.first().and_then(|it| it.attempts.first());
    !run.run_base.under.is_empty() && first.is_some_and(|it| it.base != run.run_base.commit)
}

/// These runs, less those named and all that stand on one.
fn without<'r>(runs: &[&'r Run], named: &[RunId]) -> Vec<&'r Run> {
    let (mut kept, mut left_out) = (Vec::new(), HashSet::new());
    for &run in runs {
        if named.contains(&run.id) || run.stands_on().any(|order| left_out.contains(order)) {
            left_out.insert(&run.start.order.id);
        } else {
            kept.push(run);
        }
    }
    kept
}

impl BacklogContext<'_> {
    /// The faults of runs that this backlog may send back.
    pub(super) fn own_faults<'s>(
        &self,
        selection: &'s MergeSelection,
    ) -> impl Iterator<Item = &'s Fault<'s>> {
        selection.faults.iter().filter(|fault| {
            selection.verdict() == Verdict::Pass
                && self.members.contains(&fault.run.id)
                && fault.run.start.base == selection.onto
        })
    }

    /// Moves the first member that is at fault onto the work of those that go together.
    pub(super) fn send_back(&self, selection: &MergeSelection) -> Result<Option<Arc<Recorder>>> {
        let faults = Vec::from_iter(self.own_faults(selection));
        if faults.is_empty() || self.runs()?.iter().any(holds_up_the_queue) {
            return Ok(None);
        }
        for fault in faults {
            let Some(recorder) = self.hold_unchanged(fault.run)? else {
                continue;
            };
            let run_base = RunBase {
                commit: selection.commit,
                under: Vec::from_iter(
                    selection
                        .together
                        .iter()
                        .map(|it| it.start.order.id.clone()),
                ),
                works: works_of(&selection.together),
                handoffs: self.needs_of(fault.run)?.handoffs_to(fault.run),
                objection: fault.objection.clone(),
            };
            self.rebase(&recorder, run_base)?;
            return Ok(Some(recorder));
        }
        Ok(None)
    }
}

/// Its repair stopped on something that would stop every other as well, each on the same base.
fn holds_up_the_queue(run: &Run) -> bool {
    let stops_all = matches!(
        run.ending(),
        Some(Ending::Outage(_) | Ending::SharedBudgetSpent)
    );
    stops_all && !run.is_closed() && has_moved(run)
}
