//! The recommendation. It follows from the record by fixed rules; no model writes it.

use ringfence_run::record::{Ending, State};
use ringfence_runtime::Verdict;

use super::BriefSource;
use crate::brief::document::{Advice, Item};
use crate::runs::outcome::{allowing, moved_onto, next_step, step_before_deciding};

impl BriefSource<'_> {
    pub(super) fn advice(&self, open: &[Item], limits: &[Item]) -> Advice {
        let is_ready = self.summary.state == State::Ready;
        Advice {
            headline: self.headline(open, limits),
            reason: self.summary.reason.clone().filter(|_| !is_ready),
            steps: self.steps(),
        }
    }

    /// For a run that is ready.
    fn headline_of_ready(&self, open: &[Item], limits: &[Item]) -> &'static str {
        let (regated, together) = (&self.run.regated, &self.summary.integration);
        let has_assumed = self
            .run
            .assumptions
            .iter()
            .any(|assumed| assumed.overturned.is_none());
        if regated
            .as_ref()
            .is_some_and(|it| it.verdict != Verdict::Pass)
        {
            return "Do not accept it yet: it did not pass as it would land.";
        } else if self.run.is_foreign() {
            return "Its pass is only a stranger's claim. Read the change; `accept` gates it here first.";
        } else if together
            .as_ref()
            .is_some_and(|it| it.verdict != Verdict::Pass)
        {
            return "It passes alone. Together with the other orders it has not passed.";
        } else if !open.is_empty() {
            return "Read what is unresolved, then accept it.";
        }
        match (has_assumed, limits.is_empty()) {
            (false, true) => "Accept it.",
            (true, true) => "Accept it, if you agree with its assumptions.",
            (false, false) => "Accept it, if the limits of its proof will do.",
            (true, false) => "Accept it, if its assumptions and the limits of its proof will do.",
        }
    }

    fn headline(&self, open: &[Item], limits: &[Item]) -> &'static str {
        match (self.summary.state, self.run.ending.as_ref()) {
            (State::Accepted, _) if self.summary.verdict == Verdict::Pass => {
                "Nothing is left to decide: it was accepted."
            }
            (State::Accepted, _) => "It was accepted at a person's risk, and its verdict stands.",
            (State::Rejected, _) => "Nothing is left to decide: it was rejected.",
            (State::Running, _) => "Wait: it is still running.",
            _ if self.summary.upstreams.stale.is_some() => {
                "Do not accept it yet: an order under it is no longer what it was built on."
            }
            (State::Ready, _) => self.headline_of_ready(open, limits),
            (State::Failed, _) if self.run.milestones.is_empty() => {
                "Nothing was built: the plan did not pass."
            }
            (State::Failed, _) if self.last_finished().is_some() => {
                "Accept only the milestones that passed: the next one is wrong."
            }
            (State::Failed, _) if moved_onto(self.run).is_some() => {
                "Do not accept it: it fails on top of the other orders' work."
            }
            (State::Failed, _) => "Do not accept it: it was checked, and it is wrong.",
            (State::Inconclusive, _) => "Do not accept it yet: it could not be checked to the end.",
            (_, Some(Ending::TestChanges(_))) => "Accept it only if these tests should change.",
            (_, Some(Ending::Waiting { .. })) => "See first to the orders that it needs.",
            (_, Some(Ending::Planned)) => "Read the plan, then have it built.",
            (_, Some(Ending::Superseded(_))) => "Decide on the newer run instead.",
            (State::Stopped, _) => "It needs your decision to go on.",
        }
    }

    /// The number of the milestone up to which all have passed, unless that is accepted already.
    fn last_finished(&self) -> Option<usize> {
        let numbered = self.run.milestones.iter().zip(1..);
        let (stage, number) = numbered
            .take_while(|(stage, _)| stage.finished().is_some())
            .last()?;
        stage.landed.is_none().then_some(number)
    }

    /// Where `next_step` would send the person to this very brief, the decisions themselves.
    fn steps(&self) -> Vec<String> {
        if let Some(step) = step_before_deciding(self.run, &self.summary) {
            return vec![step];
        }
        let id = &self.run.id;
        let accept = format!("ringfence accept {}", self.summary.upstreams.with(id));
        let mut steps = match self.run.ending.as_ref().filter(|_| !self.run.is_closed()) {
            Some(Ending::Ready) => vec![format!("`{accept}`")],
            Some(Ending::TestChanges(paths)) => {
                vec![format!("`{accept} {}`", allowing(paths))]
            }
            Some(Ending::Planned) => vec![format!("`ringfence resume {id}`")],
            Some(Ending::Dependencies(_)) => {
                vec![format!("`ringfence resume {id} --allow-dependencies`")]
            }
            Some(Ending::Failed(_)) => Vec::from_iter(
                self.last_finished()
                    .map(|number| format!("`ringfence accept {id} --milestone {number}`")),
            ),
            _ => {
                return next_step(self.run, &self.summary).into_iter().collect();
            }
        };
        steps.extend([
            format!("`ringfence rework {id} TEXT`"),
            format!("`ringfence reject {id}`"),
        ]);
        steps
    }
}
