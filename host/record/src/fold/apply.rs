//! How each event changes a run. It goes on in `turn`, `steering`, `run_base`, `import` and `mail`.

use crate::{
    Answer, Assumed, Attempt, Digest, Ending, Event, Finding, Gated, Milestone, ObjectId, OpenTurn,
    Outcome, Part, RespondingModel, Review, Run, RunId, Spike, Stage, Step, Verdict,
};

/// An event that cannot follow those before it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("event {number} of run {run} is out of order")]
pub struct IllegalEvent {
    /// The run.
    pub run: RunId,
    /// The event's place, from 1.
    pub number: u32,
}

impl Run {
    /// Takes in the next event, unless it cannot follow those before it.
    pub fn apply(&mut self, event: &Event) -> Result<(), IllegalEvent> {
        self.length += 1;
        self.try_apply(event).ok_or_else(|| IllegalEvent {
            run: self.id.clone(),
            number: self.length,
        })
    }

    fn try_apply(&mut self, event: &Event) -> Option<()> {
        match event {
            Event::Started(_) => return None,
            Event::SetUp { .. }
            | Event::Noted { .. }
            | Event::Abandoned { .. }
            | Event::Raised { .. } => {}
            Event::Regated { gated, .. } => self.regated = Some(gated.report.clone()),
            Event::Baselined { base, .. } => self.baselined.push(*base),
            Event::Calling(call) => self.calls.push(*call.clone()),
            Event::Called {
                ticket,
                answered_by,
                trouble,
                reply,
                ..
            } => self.called(
                *ticket,
                answered_by.as_ref(),
                trouble.is_none().then_some(reply),
            )?,
            Event::TurnBegan {
                assignment,
                prompt,
                tree,
                ..
            } => {
                self.turn = Some(OpenTurn::new(*assignment, prompt, *tree, self.turn.take()));
            }
            Event::Acting { number, .. } => {
                self.turn.as_mut()?.steps.truncate(number.checked_sub(1)?);
            }
            Event::Acted {
                result,
                is_reply,
                tree,
                ..
            } => self.turn.as_mut()?.acted(result, *is_reply, *tree),
            Event::Salvaged { tree } => self.turn.as_mut()?.salvaged(*tree),
            Event::Misanswered { reason } => self.turn.as_mut()?.misanswered(reason),
            Event::BrokeDown { .. } => self.turn.as_mut()?.broke_down(),
            Event::Authored {
                answer,
                tree,
                left_out,
            } => self.authored(answer, *tree, left_out)?,
            Event::Amended {
                milestone,
                tip,
                commit,
                tree,
                conflicts,
                ..
            } => self.amended(*milestone, [*tip, *commit, *tree], conflicts)?,
            Event::Rebased(run_base) => self.rebased(run_base),
            Event::Carried { tree, conflicts } => self.carried(*tree, conflicts)?,
            Event::Sent { .. } => self.outbox.clear(),
            Event::Delivered { messages } => self.delivered(messages)?,
            Event::Coordinated { counsel } => self.coordinated(counsel.as_ref()),
            Event::Integrated(integration) => self.integrated(integration),
            Event::Woken { awaited } => self.woken(*awaited),
            Event::Shared { budget } => self.shared_budget = budget.or(self.shared_budget),
            Event::Spiked { answer, tree } => self.spiked(answer, *tree),
            Event::Committed { commit, tree, .. } => self.committed(*commit, *tree)?,
            Event::Gated(gated) => self.gated(gated)?,
            Event::Reviewed(review) => self.reviewed(review)?,
            Event::Split { answer } => self.split(answer)?,
            Event::Decided { step, .. } => self.decided(step)?,
            Event::CutShort { ending } => self.cut = Some(ending.clone()),
            Event::Ended { ending } => self.ending = Some(ending.clone()),
            Event::Imported(import) => self.imported(import),
            Event::Resumed { allow_dependencies } => self.resumed(*allow_dependencies),
            Event::Reworked { part, text } => {
                self.send_back(*part)?.instructions.push(text.clone())
            }
            Event::Overturned { assumption, text } => self.overturned(assumption, text)?,
            Event::Landing(landing) => self.landing = Some(landing.clone()),
            Event::Accepted { .. } => self.accepted()?,
            Event::Rejected { milestone } => self.rejected(*milestone)?,
            Event::Reverted { milestone, commit } => {
                self.milestones.get_mut(milestone.checked_sub(1)?)?.reverted = Some(*commit);
            }
        }
        Some(())
    }

    pub(super) fn stage_mut(&mut self, part: Part) -> Option<&mut Stage> {
        match part {
            Part::Plan => self.plan.as_mut(),
            Part::Milestone(number) => self.milestones.get_mut(number.checked_sub(1)?),
        }
    }

    pub(super) fn stage_under_way(&mut self) -> Option<&mut Stage> {
        self.stage_mut(self.under_way()?.0)
    }

    fn called(
        &mut self,
        ticket: u64,
        answered_by: Option<&String>,
        reply: Option<&Digest>,
    ) -> Option<()> {
        let call = self
            .calls
            .swap_remove(self.calls.iter().position(|call| call.ticket == ticket)?);
        if let Some(model) = answered_by {
            let responder = RespondingModel {
                role: call.role,
                name: call.name.clone(),
                answered_by: model.clone(),
            };
            if !self.responding_models.contains(&responder) {
                self.responding_models.push(responder);
            }
            if let Some(turn) = &mut self.turn {
                turn.answered_by = Some(model.clone());
            }
        }
        if let Some((turn, reply)) = self.turn.as_mut().zip(reply) {
            turn.replies.push((call, reply.clone()));
        }
        Some(())
    }

    fn authored(&mut self, answer: &Answer, tree: ObjectId, left_out: &[Finding]) -> Option<()> {
        let (part, _) = self.under_way()?;
        (self.turn, self.reworking, self.run_base.objection) = (None, None, None);
        self.milestones
            .iter_mut()
            .for_each(|stage| stage.owes_a_turn = false);
        self.assume(part, answer);
        self.wrote(answer);
        if answer.outcome == Outcome::Cannot {
            self.hold = Some(Ending::Cannot(answer.summary.clone()));
        }
        let attempt = Attempt::new(self.base_of(part), answer.clone(), tree);
        let stage = self.stage_mut(part)?;
        let approach_demanded = stage.decision.take() == Some(Step::ChangeApproach);
        stage.attempts.push(Attempt {
            approach_demanded,
            left_out: left_out.into(),
            ..attempt
        });
        Some(())
    }

    fn spiked(&mut self, answer: &Answer, tree: ObjectId) {
        self.turn = None;
        self.assume(Part::Plan, answer);
        self.spike = Some(Spike {
            answer: answer.clone(),
            tree,
        });
    }

    fn assume(&mut self, part: Part, answer: &Answer) {
        for assumption in &answer.assumptions {
            let is_known = |known: &Assumed| {
                let same = (&known.assumption.class, &known.assumption.chosen)
                    == (&assumption.class, &assumption.chosen);
                same && known.overturned.is_none()
            };
            if self.assumptions.iter().any(is_known) {
                continue;
            }
            let id = format!("a{}", self.assumptions.len() + 1);
            if self.start.stop_classes.contains(&assumption.class) {
                self.hold.get_or_insert(Ending::Assumption(id.clone()));
            }
            self.assumptions.push(Assumed {
                id,
                part,
                assumption: assumption.clone(),
                overturned: None,
            });
        }
    }

    /// An attempt that repeats an earlier one takes over its verdict and review.
    fn committed(&mut self, commit: ObjectId, tree: ObjectId) -> Option<()> {
        let (attempt, earlier) = self.stage_under_way()?.attempts.split_last_mut()?;
        (attempt.commit, attempt.tree) = (Some(commit), tree);
        let same = |before: &&Attempt| {
            before.commit == Some(commit)
                && before.left_out == attempt.left_out
                && before.verdict() != Verdict::Inconclusive
        };
        if let Some(before) = earlier.iter().rfind(same) {
            // Proposing a change to a test alters the terms, so the gates must look again.
            let same_terms = before.answer.test_changes == attempt.answer.test_changes;
            attempt.gated = before
                .gated
                .clone()
                .filter(|_| same_terms || before.verdict() == Verdict::Pass);
            attempt.review = before.review.clone();
        }
        Some(())
    }

    fn gated(&mut self, gated: &Gated) -> Option<()> {
        if let Some(reason) = &gated.needs_dependencies {
            self.hold
                .get_or_insert(Ending::Dependencies(reason.clone()));
        }
        self.stage_under_way()?.attempts.last_mut()?.gated = Some(gated.clone());
        Some(())
    }

    fn reviewed(&mut self, review: &Review) -> Option<()> {
        // A review that was cut short stays open, for `resume` to finish.
        self.turn = self.turn.take().filter(|_| self.cut.is_some());
        let stage = self.stage_under_way()?;
        stage.decision = None;
        stage.attempts.last_mut()?.review = Some(review.clone());
        Some(())
    }

    fn decided(&mut self, step: &Step) -> Option<()> {
        let (part, _) = self.under_way()?;
        let stage = self.stage_mut(part)?;
        let Step::Ready(index) = step else {
            stage.decision = Some(step.clone());
            return Some(());
        };
        let index = stage.since + *index as usize;
        let attempt = stage
            .attempts
            .get(index)
            .filter(|attempt| attempt.verdict() == Verdict::Pass)?;
        let planned = attempt.answer.milestones.clone();
        (stage.done, stage.decision) = (Some(index), None);
        if part == Part::Plan {
            self.planned(planned);
        }
        (self.turn, self.cut) = (None, None);
        Some(())
    }

    /// Finished work that the planner keeps is carried over, and gated again.
    fn planned(&mut self, goals: Vec<Milestone>) {
        let mut shelved = std::mem::take(&mut self.shelved);
        let stage_for = |goal: Milestone| {
            let is_kept =
                |old: &Stage| goal.keep && old.done.is_some() && old.goal.title == goal.title;
            let mut stage = shelved
                .iter()
                .position(is_kept)
                .map(|index| shelved.remove(index))
                .unwrap_or_default();
            stage.strand();
            stage.renew_rounds();
            Stage { goal, ..stage }
        };
        self.milestones = goals.into_iter().map(stage_for).collect();
        self.dropped_rounds += shelved.iter().map(Stage::rounds).sum::<u32>();
    }

    fn split(&mut self, answer: &Answer) -> Option<()> {
        let milestones = &answer.milestones;
        let (Part::Milestone(number), stage) = self.under_way()? else {
            return None;
        };
        let instructions = stage.instructions.clone();
        self.dropped_rounds += stage.rounds();
        self.turn = None;
        let piece = |goal: &Milestone| Stage {
            from_split: true,
            instructions: instructions.clone(),
            ..Stage::new(goal.clone())
        };
        self.milestones
            .splice(number - 1..number, milestones.iter().map(piece));
        for assumed in &mut self.assumptions {
            if let Part::Milestone(later) = &mut assumed.part
                && *later > number
            {
                *later += milestones.len().checked_sub(1)?;
            }
        }
        self.assume(Part::Milestone(number), answer);
        Some(())
    }
}
