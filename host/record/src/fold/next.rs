//! What a run needs next, and what no policy may ask for.

use crate::{
    Assignment, Attempt, Awaited, Ending, Gated, Job, Opinion, Outcome, Part, Party, Phase, Power,
    Role, Run, Stage, Step, Verdict,
};

/// What the host does next. All but `End` are about the part under way.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Begin an agent's turn, or go on with it.
    Turn(Assignment),
    /// Move earlier work onto its new base.
    Carry,
    /// Commit the last attempt.
    Commit,
    /// Queue the last answer's messages.
    Send,
    /// Gate the last attempt.
    Gate,
    /// Ask the policy.
    Decide(Choice),
    /// Stop working on the run.
    End(Ending),
}

/// What is open to a policy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    /// How many more rounds the mandate allows.
    pub rounds_left: u32,
    /// There is a planner, and this is a milestone that no split has made.
    pub may_split: bool,
}

impl Run {
    /// The next action, until the run has ended.
    pub fn next(&self) -> Option<Action> {
        Some(match (&self.phase, self.under_way()) {
            (Phase::Ended { .. } | Phase::Closed { .. }, _) => return None,
            (_, None) => Action::End(self.outcome()),
            (Phase::CutShort { why, .. }, Some((_, stage))) => self.after_cut(why, stage),
            (Phase::InTurn(turn), _) => Action::Turn(turn.assignment),
            (Phase::BetweenTurns, Some((part, stage))) => self.between_turns(part, stage),
        })
    }

    /// Mail goes first, then the step that the policy picked, then what the last attempt lacks.
    fn between_turns(&self, part: Part, stage: &Stage) -> Action {
        let is_uncommitted = (stage.current().last()).is_some_and(|last| last.commit.is_none());
        let reader = self.mail.inbox.first().map(|message| &message.to);
        match (self.mail.outbox.as_slice(), &stage.decision) {
            // A message's references are pinned to the commit of the answer that holds it.
            ([_, ..], _) if is_uncommitted => Action::Commit,
            ([_, ..], _) => Action::Send,
            _ if reader == Some(&Party::Coordinator) => Action::Turn(Assignment {
                job: Job::Coordinate,
                part,
                round: 1,
            }),
            _ if part != Part::Plan && !self.permissions.build => Action::End(Ending::Planned),
            (_, Some(step)) => take_step(step, part, stage),
            (_, None) => self.advance(part, stage),
        }
    }

    /// What it waits for. A paused run waits for its person alone.
    pub fn awaited(&self) -> Option<Awaited> {
        let awaited = match self.ending()? {
            Ending::Waiting { .. } => Awaited::Needs,
            Ending::Outage(_) => Awaited::Provider,
            _ if !self.readers_awaited().is_empty() => Awaited::Mail,
            _ => return None,
        };
        (!self.is_closed() && self.start.delegated.contains(&Power::Wake)).then_some(awaited)
    }

    /// Whether it stopped on something that only its author's next turn could settle, and has none left.
    pub fn lacks_a_round(&self) -> bool {
        matches!(self.ending(), Some(Ending::Cannot(_) | Ending::Clash(_)))
            && self.rounds_left() == 0
    }

    /// How a run ends when every part is finished.
    pub(super) fn outcome(&self) -> Ending {
        match self.proposed_test_changes() {
            paths if paths.is_empty() => Ending::Ready,
            paths => Ending::TestChanges(paths),
        }
    }

    /// Work that has passed may still be finished, if the policy needs nothing more of a model.
    fn after_cut(&self, cut: &Ending, stage: &Stage) -> Action {
        let has_passed = stage
            .current()
            .iter()
            .any(|attempt| attempt.verdict() == Verdict::Pass);
        let was_asked = matches!(stage.decision, Some(Step::GiveUp(_) | Step::Stop(_)));
        if *cut == Ending::Interrupted || !has_passed || was_asked || self.hold.is_some() {
            return Action::End(cut.clone());
        }
        Action::Decide(Choice {
            rounds_left: 0,
            may_split: false,
        })
    }

    fn advance(&self, part: Part, stage: &Stage) -> Action {
        let Some(attempt) = stage.current().last() else {
            return match &self.hold {
                Some(hold) => Action::End(hold.clone()),
                None if stage.stranded.is_some() => Action::Carry,
                None if self.rounds_left() == 0 => Action::End(Ending::Failed(format!(
                    "{}, and no round is left",
                    self.clash()
                ))),
                None if self.wants_tester(part, stage) => Action::Turn(Assignment {
                    job: Job::Test,
                    part,
                    round: 1,
                }),
                None => author(part, stage),
            };
        };
        let gave_up = attempt.answer.outcome == Outcome::Cannot;
        let wants_spike = part == Part::Plan && self.start.spike.is_some() && self.spike.is_none();
        match &self.hold {
            _ if attempt.commit.is_none() => Action::Commit,
            Some(hold) if gave_up || attempt.gated.is_some() || attempt.is_unfinished => {
                Action::End(hold.clone())
            }
            _ if attempt.is_unfinished => author(part, stage),
            _ if attempt.gated.is_none() => Action::Gate,
            _ if wants_spike && attempt.verdict() == Verdict::Pass => Action::Turn(Assignment {
                job: Job::Spike,
                part,
                round: 1,
            }),
            _ if stage.wants_strengthening(attempt) => Action::Turn(Assignment {
                job: Job::Strengthen,
                part,
                round: stage.rounds(),
            }),
            _ => Action::Decide(self.choice(part, stage)),
        }
    }

    fn choice(&self, part: Part, stage: &Stage) -> Choice {
        Choice {
            rounds_left: self.rounds_left(),
            may_split: part != Part::Plan
                && !stage.from_split
                && self.start.roles.contains(&Role::Planner),
        }
    }

    /// The step that is really taken when a policy asks for `step`, or why it is not allowed.
    pub fn vet(&self, step: Step, choice: Choice) -> Result<Step, &'static str> {
        let (part, stage) = self.under_way().ok_or("there is nothing to decide")?;
        let (attempts, author) = (stage.current(), part.authoring().role());
        let passed = |attempt: &Attempt| attempt.verdict() == Verdict::Pass;
        match step {
            Step::Ready(index) if !attempts.get(index as usize).is_some_and(passed) => {
                Err("it called an attempt ready whose gates did not pass")
            }
            Step::Ready(_) => Ok(step),
            // Nothing more can be asked of an agent, so any other step means that the run is over.
            _ if matches!(self.phase, Phase::CutShort { .. }) => {
                Ok(Step::GiveUp(Verdict::Inconclusive))
            }
            Step::GiveUp(Verdict::Pass) => Err("it gave up with a pass"),
            Step::Fix | Step::ChangeApproach if choice.rounds_left == 0 => {
                Ok(Step::GiveUp(Verdict::Fail))
            }
            Step::Split if !choice.may_split => Err("it asked for a split where none is allowed"),
            Step::Review(role) if role == author => {
                Err("it asked an author to review its own work")
            }
            Step::Review(Role::Coordinator) => Err("it asked the coordinator for a verdict"),
            Step::Review(role) if !self.start.roles.contains(&role) => {
                Err("it asked for a review by a role that is not filled")
            }
            Step::Review(_)
                if !attempts
                    .last()
                    .is_some_and(|last| passed(last) && last.review.is_none()) =>
            {
                Err("it asked for a review of an attempt that did not pass, or that has one")
            }
            _ => Ok(step),
        }
    }
}

fn author(part: Part, stage: &Stage) -> Action {
    Action::Turn(Assignment {
        job: part.authoring(),
        part,
        round: stage.rounds() + 1,
    })
}

fn take_step(step: &Step, part: Part, stage: &Stage) -> Action {
    match step {
        Step::Fix | Step::ChangeApproach | Step::Ready(_) => author(part, stage),
        Step::Review(role) => Action::Turn(Assignment {
            job: Job::Review(*role),
            part,
            round: stage.reviews().len() as u32 + 1,
        }),
        Step::Split => Action::Turn(Assignment {
            job: Job::Split,
            part,
            round: 1,
        }),
        Step::Stop(reason) => Action::End(Ending::Policy(reason.clone())),
        Step::GiveUp(Verdict::Fail) => Action::End(Ending::Failed(why_it_failed(part, stage))),
        Step::GiveUp(_) => Action::End(Ending::Inconclusive(why_it_is_unknown(stage))),
    }
}

fn why_it_failed(part: Part, stage: &Stage) -> String {
    let what = if part == Part::Plan {
        "the plan"
    } else {
        "the work"
    };
    let how = match stage.best() {
        Some(best) if best.was_rejected() => "was rejected in review",
        Some(best) if best.verdict() == Verdict::Pass => "was refused by the policy",
        _ if part == Part::Plan => "breaks the form rules",
        _ => "fails its gates",
    };
    let rounds = stage.rounds_used();
    let more = if rounds < stage.rounds() { " more" } else { "" };
    let plural = if rounds == 1 { "" } else { "s" };
    format!("{what} {how} after {rounds}{more} round{plural}")
}

fn why_it_is_unknown(stage: &Stage) -> String {
    let last = stage.attempts.last();
    let review = last
        .and_then(|last| last.review.as_ref())
        .filter(|review| review.opinion == Opinion::Inconclusive);
    let reasons = last
        .iter()
        .flat_map(|last| &last.gated)
        .flat_map(Gated::doubts);
    let reasons: Vec<_> = reasons
        .chain(review.and_then(|review| review.reason.clone()))
        .collect();
    if reasons.is_empty() {
        "the policy could not decide".into()
    } else {
        reasons.join("; ")
    }
}
