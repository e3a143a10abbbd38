//! How a run moves onto other orders' work, and what it hands to those that need it.

use std::collections::BTreeMap;

use super::apply::{Applied, NO_PART};
use crate::{
    ACCEPTANCE, Attempt, Ending, Handoff, ObjectId, Opinion, Part, Phase, Power, Run, RunBase,
    Stage,
};

/// By order, the proven commit of each run.
pub fn works_of(runs: &[&Run]) -> BTreeMap<String, ObjectId> {
    let work = |run: &&Run| Some((run.start.order.id.clone(), run.proven()?.commit?));
    runs.iter().filter_map(work).collect()
}

impl Run {
    /// Its whole work, if others may build on it: it is ready, or accepted and not undone.
    pub fn proven(&self) -> Option<&Attempt> {
        let has_landed = |stage: &Stage| stage.landed.is_some() && stage.reverted.is_none();
        let stands = match &self.phase {
            Phase::Closed { accepted, .. } => *accepted && self.milestones.iter().all(has_landed),
            phase => phase.ending() == Some(&Ending::Ready) && !self.is_foreign(),
        };
        self.candidate()
            .map(|(.., attempt)| attempt)
            .filter(|_| stands)
    }

    /// The orders whose work must be merged before its own.
    pub fn stands_on(&self) -> impl Iterator<Item = &String> {
        self.start.order.needs.iter().chain(&self.run_base.under)
    }

    /// Whether it can take a new base: no work has begun, or all is finished and none accepted.
    pub fn may_move(&self) -> bool {
        let is_settled = self
            .stages()
            .all(|(_, stage)| stage.attempts.is_empty() || stage.done.is_some());
        let is_unbegun = self
            .milestones
            .iter()
            .all(|stage| stage.attempts.is_empty());
        let is_whole = self
            .milestones
            .iter()
            .all(|stage| stage.done.is_some() && stage.landed.is_none());
        self.turn().is_none() && self.permissions.build && is_settled && (is_unbegun || is_whole)
    }

    /// Whether even its unfinished work can be taken off a base that holds stale work.
    pub fn may_leave_stale_base(&self) -> bool {
        self.turn().is_none() && self.permissions.build && self.landed_count() == 0
    }

    /// Whether an `accept` made commits of it, and did not come to its end.
    pub fn is_landing(&self) -> bool {
        self.landing.is_some()
    }

    /// What it passes to the orders that need it, once it is proven.
    pub fn handoff(&self) -> Option<Handoff> {
        let (attempt, (part, ..)) = self.proven().zip(self.candidate())?;
        let review = attempt.review.as_ref().map(|review| {
            let by = review.model.as_deref().unwrap_or("its reviewer");
            match review.opinion {
                Opinion::Approve => format!("{by} approved it"),
                Opinion::Reject => format!("{by} advised against it"),
                Opinion::Inconclusive => format!("{by} gave no verdict"),
            }
        });
        Some(Handoff {
            order: self.start.order.id.clone(),
            run: self.id.clone(),
            path: self.start.order.path.clone(),
            branch: self.branch(part),
            commit: attempt.commit?,
            summary: attempt.answer.summary.clone(),
            review: review.unwrap_or_else(|| "nobody reviewed this commit".into()),
            owed: [
                self.owed(),
                Vec::from_iter((!self.is_closed()).then(|| ACCEPTANCE.into())),
            ]
            .concat(),
        })
    }

    /// All work so far is carried over, and keeps the count of its rounds.
    pub(super) fn rebased(&mut self, run_base: &RunBase) {
        self.run_base = run_base.clone();
        self.phase.go_on();
        self.forget_later_verdicts();
        (self.reworking, self.spike) = (None, None);
        self.milestones.iter_mut().for_each(|stage| stage.strand());
        if let Some(last) = self.milestones.last_mut() {
            let was_sent_back = last.owes_a_turn && last.rounds_used() == 0;
            last.owes_a_turn = run_base.objection.is_some() || was_sent_back;
        }
    }

    /// Earlier work that moves cleanly is an attempt that takes no round. Else its author goes on from it.
    pub(super) fn carried(&mut self, tree: ObjectId, conflicts: &[String]) -> Applied {
        let (part, _) = self.under_way().ok_or(NO_PART)?;
        let base = self.base_of(part);
        let stage = self.stage_mut(part)?;
        let earlier = &stage.attempts[stage.stranded.take().ok_or("no work waits to be moved")?];
        let moved = Attempt {
            carried: true,
            conflicts: conflicts.into(),
            amended: earlier.amended,
            left_out: earlier.left_out.clone(),
            ..Attempt::new(base, earlier.answer.clone(), tree)
        };
        if conflicts.is_empty() && !stage.owes_a_turn {
            stage.attempts.push(moved);
            return Ok(());
        }
        let is_last = part == Part::Milestone(self.milestones.len());
        self.reworking = Some(Attempt {
            gated: self.run_base.objection.take_if(|_| is_last),
            ..moved
        });
        if !self.run_base.under.is_empty() && !self.start.delegated.contains(&Power::Repair) {
            self.hold = Some(Ending::Clash(self.clash()));
        }
        Ok(())
    }

    /// Why carried work cannot stand as it is.
    pub(super) fn clash(&self) -> String {
        let others = match self.run_base.under.as_slice() {
            [] => "the milestones before it".into(),
            orders => format!("the work of {}", orders.join(", ")),
        };
        match self
            .reworking
            .as_ref()
            .map(|moved| moved.conflicts.as_slice())
        {
            None | Some([]) => format!("the work passes alone and fails together with {others}"),
            Some(paths) => format!("the work conflicts with {others} in {}", paths.join(", ")),
        }
    }
}
