//! How a person's commits on a run's branch change the run.

use super::apply::{Applied, NO_MILESTONE};
use crate::{Attempt, Ending, Integration, ObjectId, Part, Run, RunId};

/// A branch that showed several runs' work together.
#[derive(Clone, Debug)]
pub struct Combination {
    /// Its name.
    pub branch: String,
    /// What it showed.
    pub commit: ObjectId,
    /// Whose work that holds.
    pub runs: Vec<RunId>,
}

impl Run {
    pub(super) fn integrated(&mut self, integration: &Integration) {
        self.history.combinations.push(Combination {
            branch: integration.branch.clone(),
            commit: integration.commit,
            runs: integration.runs.clone(),
        });
        self.integration = Some(integration.clone());
    }

    /// The work that a person's commits to a milestone go on top of. There is none while a step is
    /// half done, or while the milestone waits for an earlier one.
    pub fn amendable(&self, milestone: usize) -> Option<&Attempt> {
        let stage = self.milestones.get(milestone.checked_sub(1)?)?;
        let is_busy = !self.phase.is_between_turns() || !self.mail.outbox.is_empty();
        if is_busy || stage.landed.is_some() || stage.stranded.is_some() {
            return None;
        }
        match (self.under_way(), stage.current().last()) {
            (Some((part, _)), _) if part < Part::Milestone(milestone) => None,
            (_, None) => self.reworking.as_ref(),
            (_, Some(last)) => last.commit.and(self.kept(stage)),
        }
    }

    /// Their commit is an attempt that takes no round. No earlier one can stand for the milestone after it.
    pub(super) fn amended(
        &mut self,
        milestone: usize,
        [tip, commit, tree]: [ObjectId; 3],
        conflicts: &[String],
    ) -> Applied {
        let earlier = self
            .amendable(milestone)
            .ok_or("that milestone cannot take a commit now")?
            .clone();
        let attempt = Attempt {
            commit: Some(commit),
            carried: true,
            amended: true,
            conflicts: [&earlier.conflicts, conflicts].concat(),
            ..Attempt::new(earlier.base, earlier.answer, tree)
        };
        self.history.amended.push(tip);
        self.phase.go_on();
        self.forget_later_verdicts();
        (self.hold).take_if(|hold| matches!(hold, Ending::Cannot(_) | Ending::Clash(_)));
        let (stage, later) = self.milestones[milestone - 1..]
            .split_first_mut()
            .ok_or(NO_MILESTONE)?;
        later.iter_mut().for_each(|stage| stage.strand());
        let needs_a_turn = stage.current().is_empty() || !conflicts.is_empty();
        stage.reopen();
        stage.attempts.push(attempt.clone());
        if needs_a_turn {
            stage.reopen();
        }
        if !conflicts.is_empty() {
            stage.renew_rounds();
        }
        self.reworking = needs_a_turn.then_some(Attempt {
            gated: earlier.gated,
            review: earlier.review,
            ..attempt
        });
        Ok(())
    }
}
