//! What a run stands on today. Other orders are decided and redone behind its back, so this is
//! worked out from their records whenever it is shown or acted on.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::rc::Rc;

use ringfence_journal::{Journal, RunId};
use ringfence_repo::ObjectId;
use ringfence_runtime::Verdict;

use super::register::ACCEPTANCE;
use super::{Run, State, Summary};
use crate::Result;

/// The orders under a run: its needs, what integration moved it onto, and theirs in turn.
#[derive(Clone, Debug, Default)]
pub struct Upstreams {
    /// Those that are undecided, each after those under it. They land with the run.
    pub open: Vec<String>,
    /// Why the run's proof no longer says that it can land.
    pub stale: Option<StaleUpstream>,
}

/// An order whose work is no longer what a run was built on.
#[derive(Clone, Debug)]
pub struct StaleUpstream {
    /// Its id.
    pub order: String,
    /// What became of it.
    pub reason: StaleReason,
    /// It is among somebody's `needs`, so the run cannot do without it.
    pub is_needed: bool,
}

/// What became of an order's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaleReason {
    /// It was reworked, moved or run again.
    Changed,
    /// Its person turned it down.
    Rejected,
    /// It was accepted, and undone.
    Reverted,
}

impl fmt::Display for StaleUpstream {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let reason = match self.reason {
            StaleReason::Changed => "has changed",
            StaleReason::Rejected => "was rejected",
            StaleReason::Reverted => "was reverted",
        };
        write!(out, "it stands on `{}`, which {reason} since", self.order)
    }
}

impl Upstreams {
    /// The names for a command that takes a run together with all that is open under it.
    pub fn with(&self, run: &RunId) -> String {
        let names = self.open.iter().cloned().chain([run.to_string()]);
        Vec::from_iter(names).join(" ")
    }
}

/// One look at a journal, which reads no order's runs twice.
pub struct RunLoader<'a> {
    journal: &'a Journal,
    /// By order, oldest first.
    runs: HashMap<String, Vec<Rc<Run>>>,
}

impl<'a> RunLoader<'a> {
    /// Nothing is read yet.
    pub fn new(journal: &'a Journal) -> Self {
        Self {
            journal,
            runs: HashMap::new(),
        }
    }

    /// A run in short, with its upstreams, and less what has ceased to hold.
    pub fn summary(&mut self, run: &Run) -> Result<Summary> {
        let mut summary = run.summary(self.journal)?;
        if run.is_closed() || run.is_superseded() {
            return Ok(summary);
        }
        summary.upstreams = self.upstreams(run)?;
        if self.integrated(run)?.is_none() {
            summary.integration = None;
        }
        if let Some(stale) = &summary.upstreams.stale {
            summary.owed.retain(|owed| owed != ACCEPTANCE);
            summary.owed.push(format!("a new base: {stale}"));
        }
        Ok(summary)
    }

    /// Does the same to a list of summaries, oldest first. Only a run whose needs or partners may
    /// have changed is read, since reading a thousand would take half a second.
    pub(super) fn revise(&mut self, all: &mut [Summary]) -> Result<()> {
        let standing = all.iter().filter(|it| it.stands());
        let together: HashMap<_, _> = standing
            .filter_map(|it| Some((it.run.clone(), it.integration.as_ref()?.commit)))
            .collect();
        let mut sound = HashMap::new();
        for summary in all.iter_mut().filter(|it| it.stands()) {
            let needs_hold = (summary.handoffs.iter())
                .all(|need| sound.get(&need.run) == Some(&Some(need.commit)));
            let partners_hold = summary.integration.iter().all(|it| {
                (it.runs.iter()).all(|partner| together.get(partner) == Some(&it.commit))
            });
            if summary.state == State::Accepted || needs_hold && partners_hold {
                sound.insert(summary.run.clone(), summary.commit);
            } else if let Some(run) = Run::intact(self.journal, &summary.run)? {
                *summary = self.summary(&run)?;
            }
        }
        Ok(())
    }

    /// What a run stands on.
    pub fn upstreams(&mut self, run: &Run) -> Result<Upstreams> {
        let mut upstreams = Upstreams::default();
        let mut seen = HashSet::from([run.start.order.id.clone()]);
        // Work that has passed together with the changed orders needs no other proof.
        let passed = run
            .integration
            .iter()
            .any(|it| it.gated.report.verdict == Verdict::Pass);
        let proved = self.integrated(run)?.filter(|_| passed);
        self.descend(run, proved, &mut seen, &mut upstreams)?;
        Ok(upstreams)
    }

    fn descend(
        &mut self,
        run: &Run,
        proved: Option<&BTreeMap<String, ObjectId>>,
        seen: &mut HashSet<String>,
        upstreams: &mut Upstreams,
    ) -> Result<()> {
        for order in run.stands_on() {
            let work = proved.and_then(|works| works.get(order).copied());
            let work = work.or(run.run_base.work_of(order));
            let Some(under) = self.run_of(order, work)? else {
                continue;
            };
            let stale = under.stale_reason(work).map(|reason| StaleUpstream {
                order: order.clone(),
                reason,
                is_needed: run.start.order.needs.contains(order),
            });
            upstreams.stale = upstreams.stale.take().or(stale);
            if !under.is_closed() && seen.insert(order.clone()) {
                self.descend(&under, proved, seen, upstreams)?;
                upstreams.open.push(order.clone());
            }
        }
        Ok(())
    }

    /// The works that it was last gated together with, if each is still its order's.
    fn integrated<'r>(&mut self, run: &'r Run) -> Result<Option<&'r BTreeMap<String, ObjectId>>> {
        let works = run.integration.as_ref().map(|it| &it.works);
        for (order, &work) in works.into_iter().flatten() {
            let other = self.run_of(order, Some(work))?;
            if other.is_some_and(|other| other.stale_reason(Some(work)).is_some()) {
                return Ok(None);
            }
        }
        Ok(works)
    }

    /// The accepted run of an order that made this `work`, else its latest that can be read.
    pub(crate) fn run_of(
        &mut self,
        order: &str,
        work: Option<ObjectId>,
    ) -> Result<Option<Rc<Run>>> {
        if !self.runs.contains_key(order) {
            let ids = self.journal.runs_of(order)?;
            let mut runs = Vec::new();
            for id in &ids {
                runs.extend(Run::intact(self.journal, id)?.map(Rc::new));
            }
            self.runs.insert(order.into(), runs);
        }
        let runs = &self.runs[order];
        let made_it = |run: &&Rc<Run>| {
            run.is_closed() && run.proven().is_some_and(|proven| proven.commit == work)
        };
        Ok(runs.iter().rfind(made_it).or(runs.last()).cloned())
    }
}

impl Summary {
    /// Its work is proven or has landed, and none of it was undone.
    fn stands(&self) -> bool {
        matches!(self.state, State::Ready | State::Accepted)
            && self.milestones.iter().all(|it| it.reverted_by.is_none())
    }
}

impl Run {
    /// What has become of it since another run took this `work` from it, if that has taken any.
    pub(crate) fn stale_reason(&self, work: Option<ObjectId>) -> Option<StaleReason> {
        let candidate = self.candidate().and_then(|(.., attempt)| attempt.commit);
        let is_at_work = !self.is_closed() && self.under_way().is_some();
        if self.closed == Some(State::Rejected) {
            Some(StaleReason::Rejected)
        } else if self.milestones.iter().any(|stage| stage.reverted.is_some()) {
            Some(StaleReason::Reverted)
        } else {
            (work.is_some() && (work != candidate || is_at_work)).then_some(StaleReason::Changed)
        }
    }
}
