//! How a person's decisions change a run.

use crate::{Awaited, Ending, Opinion, Part, Run, Stage, State, Step, Verdict};

impl Run {
    pub(super) fn resumed(&mut self, allow_dependencies: bool) {
        self.allow_dependencies |= allow_dependencies;
        self.resumed_after_plan |= self.ending == Some(Ending::Planned);
        // A hold that the person has not seen yet must still stop the run.
        if self.hold == self.ending {
            self.hold = None;
        }
        self.asked.clear();
        self.try_again();
    }

    /// Waking is no decision of a person's, so whatever held the run still does.
    pub(super) fn woken(&mut self, awaited: Awaited) {
        match awaited {
            Awaited::Provider => self.try_again(),
            Awaited::Needs | Awaited::Mail => self.ending = None,
        }
    }

    /// Whatever could not be checked is tried again.
    fn try_again(&mut self) {
        (self.ending, self.cut) = (None, None);
        let Some(stage) = self.stage_under_way() else {
            return;
        };
        stage
            .decision
            .take_if(|step| matches!(step, Step::GiveUp(_) | Step::Stop(_)));
        if let Some(last) = stage.attempts.last_mut() {
            last.gated.take_if(|gated| {
                gated.report.verdict == Verdict::Inconclusive || gated.needs_dependencies.is_some()
            });
            last.review
                .take_if(|review| review.opinion == Opinion::Inconclusive);
        }
    }

    /// Reopens a part. Later milestones stand on it, so their work is carried over once it is done.
    pub(super) fn send_back(&mut self, part: Part) -> Option<&mut Stage> {
        let stage = self.stages().find(|(each, _)| *each == part)?.1;
        // Work that was carried to a new base and not touched since is newer than any attempt.
        let is_under_way = self.under_way().is_some_and(|(each, _)| each == part);
        self.reworking = self
            .reworking
            .clone()
            .filter(|_| is_under_way)
            .or(self.kept(stage).cloned());
        (self.regated, self.integration) = (None, None);
        self.asked.clear();
        (self.ending, self.cut, self.hold, self.turn) = (None, None, None, None);
        match part {
            Part::Plan => {
                self.shelved.append(&mut self.milestones);
                self.assumptions
                    .iter_mut()
                    .for_each(|assumed| assumed.part = Part::Plan);
            }
            Part::Milestone(number) => {
                for later in &mut self.milestones[number..] {
                    later.strand();
                    later.renew_rounds();
                }
            }
        }
        let stage = self.stage_mut(part)?;
        stage.reopen();
        stage.renew_rounds();
        stage.owes_a_turn = true;
        Some(stage)
    }

    pub(super) fn overturned(&mut self, id: &str, text: &str) -> Option<()> {
        let assumed = self.assumptions.iter_mut().find(|it| it.id == id)?;
        assumed.overturned = Some(text.into());
        let part = assumed.part;
        self.send_back(part).map(drop)
    }

    pub(super) fn accepted(&mut self) -> Option<()> {
        let landing = self.landing.take()?;
        let waiting = self
            .milestones
            .iter_mut()
            .filter(|stage| stage.landed.is_none());
        for (stage, commit) in waiting.zip(landing.commits) {
            stage.landed = Some((landing.branch.clone(), commit));
            stage.mended = landing.mended;
            stage.changes_allowed = landing.risk.is_none();
        }
        self.risks.extend(landing.risk);
        if self.milestones.iter().all(|stage| stage.landed.is_some()) {
            self.closed = Some(State::Accepted);
        }
        Some(())
    }

    pub(super) fn rejected(&mut self, milestone: usize) -> Option<()> {
        if milestone == 1 {
            self.closed = Some(State::Rejected);
            return Some(());
        }
        let first = milestone.checked_sub(1)?;
        self.milestones.get(first)?;
        self.dropped_rounds += self
            .milestones
            .drain(first..)
            .map(|stage| stage.rounds())
            .sum::<u32>();
        self.assumptions
            .retain(|assumed| assumed.part < Part::Milestone(milestone));
        if self.under_way().is_none() {
            (self.turn, self.ending) = (None, Some(self.outcome()));
        }
        if self.milestones.iter().all(|stage| stage.landed.is_some()) {
            self.closed = Some(State::Accepted);
        }
        Some(())
    }
}
