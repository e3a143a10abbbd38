//! Putting a run on the proven work of the orders that it needs.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

use ringfence_journal::{Digest, Journal};
use ringfence_project::Host;
use ringfence_record::{Ending, Event, Handoff, RunBase, State, Verdict, works_of};
use ringfence_repo::{ObjectId, Repo};
use ringfence_trace::OkOrTrace;

use super::BacklogContext;
use super::merger::Merger;
use super::queue::has_moved;
use crate::combine::in_merge_order;
use crate::host::{ActionError, Recorder};
use crate::{Result, Run};

/// What is known of an order that another needs.
pub(crate) enum Need {
    /// Its latest run.
    Run(Box<Run>),
    /// It was accepted in another clone or by a run that is damaged, and only its tag tells of that.
    Tagged(ObjectId),
    /// Its latest run cannot be read.
    Damaged,
    Unknown,
}

impl Need {
    pub(crate) fn of(order: &str, journal: &Journal, repo: &Repo) -> Result<Self> {
        let latest = journal.runs_of(order)?.pop();
        if let Some(id) = &latest {
            match journal.intact(id)? {
                Some(run) => return Ok(Self::Run(run.into())),
                // A tag would be that of earlier work.
                None if journal.open_runs(order)?.contains(id) => return Ok(Self::Damaged),
                None => {}
            }
        }
        for name in [order.into(), format!("{order}.1")] {
            if let Some(Some(commit)) = repo
                .reference(&format!("refs/tags/ringfence/done/{name}"))
                .ok_or_trace()
            {
                return Ok(Self::Tagged(commit));
            }
        }
        Ok(latest.map_or(Self::Unknown, |_| Self::Damaged))
    }
}

/// The orders under a run, as they stand now.
#[derive(Default)]
pub(super) struct Needs {
    /// The proven runs that it needs, and those that they stand on, in the order of merging.
    pub(super) proven: Vec<Run>,
    /// For each need that has no proven work, why.
    lacking: Vec<String>,
}

impl Needs {
    /// Changes when, and only when, their proven work does.
    pub(super) fn fingerprint(&self) -> Digest {
        let commits: Vec<_> = self
            .proven
            .iter()
            .map(|run| run.proven().map(|attempt| attempt.commit))
            .collect();
        Digest::of(format!("{} {commits:?}", self.lacking.len()).as_bytes())
    }

    /// The ending of a run that cannot go on until they change.
    pub(super) fn waiting(&self) -> Option<Ending> {
        (!self.lacking.is_empty()).then(|| self.waiting_because(self.lacking.join("; ")))
    }

    fn waiting_because(&self, reason: String) -> Ending {
        Ending::Waiting {
            reason,
            fingerprint: self.fingerprint(),
        }
    }

    pub(super) fn handoffs_to(&self, run: &Run) -> Vec<Handoff> {
        let direct = self
            .proven
            .iter()
            .filter(|need| run.start.order.needs.contains(&need.start.order.id));
        direct.filter_map(Run::handoff).collect()
    }
}

/// What came of putting a run on its needs.
pub(super) enum Placement {
    Taken,
    /// Its needs clash with each other, so it waits until the merge queue is empty.
    Deferred,
    /// They clash even after that, and this one went back to its worker first.
    After(Arc<Recorder>),
}

impl BacklogContext<'_> {
    pub(super) fn needs_of(&self, run: &Run) -> Result<Needs> {
        let mut needs = Needs::default();
        let mut seen = BTreeSet::from([run.start.order.id.clone()]);
        // Each with whether it is needed, or merely lies under one that is.
        let marked = |orders: &[String], is_needed| {
            Vec::from_iter(orders.iter().map(|order| (order.clone(), is_needed)))
        };
        let mut unseen = marked(&run.start.order.needs, true);
        unseen.reverse();
        unseen.splice(..0, marked(&run.run_base.under, false));
        while let Some((order, is_needed)) = unseen.pop() {
            if !seen.insert(order.clone()) {
                continue;
            }
            match Need::of(&order, &self.journal, &self.host.repo)? {
                Need::Run(need) if need.proven().is_some() => {
                    if !need.is_closed() {
                        unseen.extend(marked(&need.start.order.needs, true));
                    }
                    unseen.splice(..0, marked(&need.run_base.under, false));
                    needs.proven.push(*need);
                }
                Need::Run(need) if is_needed => {
                    let state = match self.journal.state_of(&need) {
                        State::Accepted => "reverted".into(),
                        state => state.to_string(),
                    };
                    needs
                        .lacking
                        .push(format!("it needs `{order}`, which is {state}"));
                }
                Need::Damaged if is_needed => needs
                    .lacking
                    .push(format!("it needs `{order}`, whose run is damaged")),
                Need::Unknown if is_needed => needs
                    .lacking
                    .push(format!("it needs `{order}`, which has no run")),
                _ => {}
            }
        }
        needs.proven = in_merge_order(needs.proven, |run| run);
        Ok(needs)
    }

    /// Moves a run onto the proven work of its needs, unless it is there already or in the middle of a milestone.
    /// One whose base holds stale work is moved even then, onto what is left of that.
    pub(super) fn placement(
        &self,
        recorder: &Recorder,
        host: &Host,
        may_defer: bool,
    ) -> Result<Placement, ActionError> {
        let run = recorder.run();
        // One that integration has just sent back keeps what it has to answer.
        let has_stale_base = run.run_base.objection.is_none() && self.has_stale_base(&run)?;
        if !has_stale_base && (run.start.order.needs.is_empty() || !run.may_move()) {
            return Ok(Placement::Taken);
        }
        let mut merged = self.merged.lock().unwrap_or_else(PoisonError::into_inner);
        let needs = self.needs_of(&run)?;
        if let Some(ending) = needs.waiting() {
            return Err(ActionError::Cut(ending));
        }
        let handoffs = needs.handoffs_to(&run);
        let commits = |handoffs: &[Handoff]| {
            handoffs
                .iter()
                .map(|handoff| handoff.commit)
                .collect::<BTreeSet<_>>()
        };
        if !has_stale_base && commits(&handoffs) == commits(&run.run_base.handoffs) {
            return Ok(Placement::Taken);
        }

        let missing = self.missing_from(run.start.base, &needs.proven)?;
        let mut merger = Merger::new(self, host, &run, &mut merged)?;
        let commit = match merger.proven_commit(&missing)? {
            Some(commit) => commit,
            None => {
                let selection = merger.sift(&missing)?;
                if may_defer && self.own_faults(&selection).next().is_some() {
                    return Ok(Placement::Deferred);
                } else if let Some(sent_back) = self.send_back(&selection)? {
                    return Ok(Placement::After(sent_back));
                }
                if let Some(fault) = selection.faults.first() {
                    return Err(ActionError::Cut(needs.waiting_because(fault.to_string())));
                } else if selection.verdict() != Verdict::Pass {
                    let reason = "the gates could not judge the orders that it needs together";
                    return Err(ActionError::Cut(Ending::Inconclusive(reason.into())));
                }
                selection.commit
            }
        };
        let under = missing
            .iter()
            .map(|need| need.start.order.id.clone())
            .collect();
        self.rebase(
            recorder,
            RunBase {
                commit,
                under,
                works: works_of(&missing),
                handoffs,
                objection: None,
            },
        )?;
        Ok(Placement::Taken)
    }

    /// Whether an order under it is no longer what it was built on, and it can be moved.
    pub(super) fn has_stale_base(&self, run: &Run) -> Result<bool> {
        if !run.may_leave_stale_base() {
            return Ok(false);
        }
        let Some(stale) = self.journal.views()?.upstreams(run)?.stale else {
            return Ok(false);
        };
        // What the merge queue has changed under one of its runs, it settles in that run's turn.
        let is_in_queue = run
            .ending()
            .map_or(has_moved(run), |it| *it == Ending::Ready);
        let was_repaired = match Need::of(&stale.order, &self.journal, &self.host.repo)? {
            Need::Run(it) => !it.is_closed() && self.members.contains(&it.id) && has_moved(&it),
            _ => false,
        };
        Ok(!(is_in_queue && was_repaired))
    }

    pub(super) fn rebase(&self, recorder: &Recorder, run_base: RunBase) -> Result<()> {
        recorder.record_and_keep(&self.host.repo, Event::Rebased(run_base.into()))
    }

    /// The runs whose work a base does not have yet.
    pub(super) fn missing_from<'a>(&self, base: ObjectId, runs: &'a [Run]) -> Result<Vec<&'a Run>> {
        let repo = &self.host.repo;
        let mut missing = Vec::new();
        for run in runs {
            let landed = run.last_landed();
            let is_there = match (landed.filter(|_| run.is_closed()), run.proven()) {
                (Some((_, commit)), _) if repo.history_has(base, *commit)? => true,
                // A pull request may have been squashed, and its lines edited since.
                (Some(_), Some(work)) if run.start.base != base => {
                    let merge = repo.apply_change(run.run_base.commit, work.tree, base)?;
                    !merge.conflicts.is_empty() || merge.tree == repo.tree_of(base)?
                }
                _ => false,
            };
            missing.extend((!is_there).then_some(run));
        }
        Ok(missing)
    }
}
