//! What a run stands on today. Other orders are decided and redone without an event in this run, so
//! this is worked out from their records whenever it is shown or acted on.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ObjectId, Run, RunId, State, Verdict};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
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

    /// What has changed under a run, and how to go on without losing its work.
    pub fn remedy(&self, run: &RunId) -> Option<String> {
        let stale = self.stale.as_ref()?;
        let resume = format!("`ringfence resume {}`", self.with(run));
        Some(match stale.reason {
            StaleReason::Changed => {
                format!("{stale}; {resume} moves the work along and gates it again")
            }
            _ if stale.is_needed => format!("{stale}; run that order again, then {resume}"),
            _ => format!("{stale}; {resume} takes the work off it and gates it again"),
        })
    }
}

/// How a run depends on other orders, and what those that depend on it must know.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Links {
    /// Its order's id.
    pub order: String,
    /// Each order under it, with the commit that it took from that.
    stands_on: Vec<(String, Option<ObjectId>)>,
    needs: Vec<String>,
    /// The works that it was last gated together with, and whether that passed.
    integrated: Option<(Works, bool)>,
    candidate: Option<ObjectId>,
    /// Every part has passed.
    pub(super) is_finished: bool,
    is_closed: bool,
    withdrawn: Option<StaleReason>,
    /// The last commit of it on the user's branch, if all of it is there and stands.
    landed: Option<ObjectId>,
}

/// By order, a commit.
type Works = BTreeMap<String, ObjectId>;

/// The runs of some orders, each order's oldest first.
#[derive(Debug, Default)]
pub struct Orders(HashMap<String, Vec<Links>>);

impl Run {
    /// How it depends on other orders.
    pub fn links(&self) -> Links {
        let is_reverted = self.milestones.iter().any(|it| it.reverted.is_some());
        let under = |order: &String| (order.clone(), self.run_base.work_of(order));
        let landed = self.last_landed().map(|(_, commit)| *commit);
        Links {
            order: self.start.order.id.clone(),
            stands_on: self.stands_on().map(under).collect(),
            needs: self.start.order.needs.clone(),
            integrated: (self.integration.as_ref())
                .map(|it| (it.works.clone(), it.gated.report.verdict == Verdict::Pass)),
            candidate: self.candidate().and_then(|(.., attempt)| attempt.commit),
            is_finished: self.under_way().is_none(),
            is_closed: self.is_closed(),
            withdrawn: match self.state(|| false) {
                State::Rejected => Some(StaleReason::Rejected),
                _ => is_reverted.then_some(StaleReason::Reverted),
            },
            landed: landed.filter(|_| self.is_closed() && self.proven().is_some()),
        }
    }
}

impl Links {
    /// What has become of it since another run took this `work` from it, if that has taken any.
    fn stale_reason(&self, work: Option<ObjectId>) -> Option<StaleReason> {
        let is_at_work = !self.is_closed && !self.is_finished;
        let has_changed = work.is_some() && (work != self.candidate || is_at_work);
        self.withdrawn
            .or(has_changed.then_some(StaleReason::Changed))
    }
}

impl Orders {
    /// Adds the next run of its order.
    pub fn push(&mut self, run: Links) {
        self.0.entry(run.order.clone()).or_default().push(run);
    }

    /// Adds each order that matters to this run and is not here yet. `read` gives an order's runs.
    pub fn complete<E>(
        &mut self,
        run: &Links,
        read: impl Fn(&str) -> Result<Vec<Links>, E>,
    ) -> Result<(), E> {
        let partners = run.integrated.iter().flat_map(|(works, _)| works.keys());
        let named = partners.chain(run.stands_on.iter().map(|(order, _)| order));
        let mut unread = Vec::from_iter(named.filter(|it| !self.0.contains_key(*it)).cloned());
        while let Some(order) = unread.pop() {
            if let Entry::Vacant(place) = self.0.entry(order) {
                let runs = read(place.key())?;
                let under = place.insert(runs).iter().flat_map(|run| &run.stands_on);
                unread.extend(under.map(|(order, _)| order.clone()));
            }
        }
        Ok(())
    }

    /// What a run stands on.
    pub fn upstreams(&self, run: &Links) -> Upstreams {
        let mut upstreams = Upstreams::default();
        // Work that has passed together with the changed orders needs no other proof.
        let proved = self.integrated(run).filter(|(_, passed)| *passed);
        let seen = &mut HashSet::from([run.order.as_str()]);
        self.descend(run, proved.map(|(works, _)| works), seen, &mut upstreams);
        upstreams
    }

    /// Where the `work` that was taken from an order is on the user's branch, if it is.
    pub fn landed(&self, order: &str, work: Option<ObjectId>) -> Option<ObjectId> {
        self.run_of(order, work)?.landed
    }

    fn descend<'a>(
        &'a self,
        run: &'a Links,
        proved: Option<&Works>,
        seen: &mut HashSet<&'a str>,
        upstreams: &mut Upstreams,
    ) {
        for (order, taken) in &run.stands_on {
            let work = proved
                .and_then(|works| works.get(order).copied())
                .or(*taken);
            let Some(under) = self.run_of(order, work) else {
                continue;
            };
            if let Some(reason) = under.stale_reason(work) {
                upstreams.stale.get_or_insert_with(|| StaleUpstream {
                    order: order.clone(),
                    reason,
                    is_needed: run.needs.contains(order),
                });
            }
            if !under.is_closed && seen.insert(order) {
                self.descend(under, proved, seen, upstreams);
                upstreams.open.push(order.clone());
            }
        }
    }

    /// What it was last gated together with, if each work is still its order's.
    pub(super) fn integrated<'a>(&self, run: &'a Links) -> Option<&'a (Works, bool)> {
        let holds = |(order, work): (&String, &ObjectId)| {
            let other = self.run_of(order, Some(*work));
            other.is_none_or(|other| other.stale_reason(Some(*work)).is_none())
        };
        run.integrated
            .as_ref()
            .filter(|(works, _)| works.iter().all(holds))
    }

    /// The accepted run of an order that made this `work`, else its latest.
    fn run_of(&self, order: &str, work: Option<ObjectId>) -> Option<&Links> {
        let runs = self.0.get(order)?;
        let made_it = |run: &&Links| run.landed.is_some() && run.candidate == work;
        runs.iter().rfind(made_it).or(runs.last())
    }
}
