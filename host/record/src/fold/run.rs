//! The state that the events are folded into, and where in its parts a run is.

use super::amended::Combination;
use crate::{
    Answer, Assumption, Attempt, Call, Criterion, Draft, Ending, Event, IllegalEvent, Import,
    Integration, Job, Landing, Message, Milestone, ObjectId, OpenTurn, OrderKind, Part, Party,
    Question, Report, RespondingModel, Role, RunBase, RunId, SharedBudget, Stage, Start, State,
    Verdict,
};

/// A run, as its events so far leave it.
#[derive(Clone, Debug)]
pub struct Run {
    /// Its name.
    pub id: RunId,
    /// How many events it has.
    pub length: u32,
    /// What it started from.
    pub start: Start,
    /// What its first milestone stands on.
    pub run_base: RunBase,
    /// Absent where there is no planner, or the order's kind needs no plan.
    pub plan: Option<Stage>,
    /// Empty until the plan has passed.
    pub milestones: Vec<Stage>,
    /// What came of trying the plan out.
    pub spike: Option<Spike>,
    /// Every assumption once, oldest first.
    pub assumptions: Vec<Assumed>,
    /// Why no host is at work on it. Absent while one is, or if the last one died.
    pub(super) ending: Option<Ending>,
    /// The person's reasons for accepting what did not pass.
    pub risks: Vec<String>,
    /// What the gates said when `accept` last had to run them again.
    pub regated: Option<Report>,
    /// What the gates last said of its work together with that of other orders.
    pub integration: Option<Integration>,
    /// Each model that has answered a role, once.
    pub responding_models: Vec<RespondingModel>,
    /// Each time that it came from another machine, oldest first.
    pub imports: Vec<Import>,
    /// Accepted or rejected.
    pub(super) closed: Option<State>,
    pub(super) turn: Option<OpenTurn>,
    /// Why the step under way could not be finished.
    pub(super) cut: Option<Ending>,
    /// Why the run stops once the attempt under way has been judged.
    pub(super) hold: Option<Ending>,
    /// The messages that were delivered, until their reader's turn has ended.
    pub inbox: Vec<Message>,
    /// The messages of the last answer, each with its sender, until they are sent.
    pub(super) outbox: Vec<(Party, Draft)>,
    /// The coordinator's questions since a person last acted.
    pub(crate) asked: Vec<Question>,
    /// The budget that it shares with all undecided orders.
    pub shared_budget: SharedBudget,
    /// The milestones of a plan that is being written again.
    pub shelved: Vec<Stage>,
    /// The attempt that a rework, or the repair of a clash, goes on from.
    pub(crate) reworking: Option<Attempt>,
    /// The commits of an `accept` that has not come to its end.
    pub landing: Option<Landing>,
    /// Whether a person has let setup run for changed dependencies.
    pub allow_dependencies: bool,
    /// The person's commits on its branches that it has taken in.
    pub amended: Vec<ObjectId>,
    /// Each combination that it has been shown in, oldest first. A person may have committed on any.
    pub combinations: Vec<Combination>,
    /// The bases that the commands have run on.
    pub baselined: Vec<ObjectId>,
    pub(super) resumed_after_plan: bool,
    pub(super) dropped_rounds: u32,
    /// Calls under way.
    pub(super) calls: Vec<Call>,
}

/// What came of trying a plan out.
#[derive(Clone, Debug)]
pub struct Spike {
    /// What the worker said.
    pub answer: Answer,
    /// What it left. The first milestone starts from this.
    pub tree: ObjectId,
}

/// An assumption, and what became of it.
#[derive(Clone, Debug)]
pub struct Assumed {
    /// `a1`, `a2` and so on.
    pub id: String,
    /// Where it was made.
    pub part: Part,
    /// What was assumed.
    pub assumption: Assumption,
    /// What the person ruled instead.
    pub overturned: Option<String>,
}

impl Run {
    /// Folds a run's events.
    pub fn from_events<'a>(
        id: &RunId,
        events: impl IntoIterator<Item = &'a Event>,
    ) -> Result<Self, IllegalEvent> {
        let mut events = events.into_iter();
        let Some(Event::Started(start)) = events.next() else {
            return Err(IllegalEvent {
                run: id.clone(),
                number: 1,
            });
        };
        let mut run = Self::new(id.clone(), Start::clone(start));
        events.try_for_each(|event| run.apply(event))?;
        Ok(run)
    }

    fn new(id: RunId, start: Start) -> Self {
        let needs_plan =
            start.plan_only || matches!(start.order.kind, OrderKind::Feature | OrderKind::Bug);
        let plan = (needs_plan && start.roles.contains(&Role::Planner)).then(Stage::default);
        let criterion = |glob: &String| Criterion {
            text: format!("`{glob}` passes"),
            proves: vec![glob.clone()],
        };
        let whole_order = Milestone {
            title: start.order.title().into(),
            criteria: start.order.proves.iter().map(criterion).collect(),
            keep: false,
        };
        Self {
            id,
            length: 1,
            milestones: plan
                .is_none()
                .then(|| Stage::new(whole_order))
                .into_iter()
                .collect(),
            plan,
            allow_dependencies: start.allow_dependencies,
            run_base: RunBase::bare(start.base),
            shared_budget: start.shared_budget,
            start,
            spike: None,
            assumptions: Vec::new(),
            ending: None,
            risks: Vec::new(),
            regated: None,
            integration: None,
            inbox: Vec::new(),
            outbox: Vec::new(),
            asked: Vec::new(),
            shelved: Vec::new(),
            responding_models: Vec::new(),
            imports: Vec::new(),
            closed: None,
            turn: None,
            cut: None,
            hold: None,
            reworking: None,
            landing: None,
            amended: Vec::new(),
            combinations: Vec::new(),
            baselined: Vec::new(),
            resumed_after_plan: false,
            dropped_rounds: 0,
            calls: Vec::new(),
        }
    }

    /// Where it stands. A run with no ending is running only while its order `is_locked`.
    pub fn state(&self, is_locked: impl FnOnce() -> bool) -> State {
        let unended = || match is_locked() {
            true => State::Running,
            false => State::Inconclusive,
        };
        self.closed
            .or(self.ending.as_ref().map(Ending::state))
            .unwrap_or_else(unended)
    }

    /// Why no host is at work on it. Absent while one is, or if the last one died.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// The turn that has begun and not ended, whether or not a host is at work on it.
    pub fn turn(&self) -> Option<&OpenTurn> {
        self.turn.as_ref()
    }

    /// Whether its person has accepted or rejected it.
    pub fn is_closed(&self) -> bool {
        self.closed.is_some()
    }

    /// Whether a newer run of its order has taken its place.
    pub fn is_superseded(&self) -> bool {
        matches!(self.ending, Some(Ending::Superseded(_)))
    }

    /// How many milestones have been accepted. They are always the first ones.
    pub fn landed_count(&self) -> usize {
        self.milestones
            .iter()
            .filter(|stage| stage.landed.is_some())
            .count()
    }

    /// The branch and the commit of the last of those.
    pub fn last_landed(&self) -> Option<&(String, ObjectId)> {
        self.milestones
            .iter()
            .rev()
            .find_map(|stage| stage.landed.as_ref())
    }

    /// The plan and then each milestone.
    pub fn stages(&self) -> impl Iterator<Item = (Part, &Stage)> {
        let milestones = self
            .milestones
            .iter()
            .zip(1..)
            .map(|(stage, number)| (Part::Milestone(number), stage));
        self.plan
            .iter()
            .map(|plan| (Part::Plan, plan))
            .chain(milestones)
    }

    /// The first part that is not finished.
    pub fn under_way(&self) -> Option<(Part, &Stage)> {
        self.stages().find(|(_, stage)| stage.done.is_none())
    }

    /// The commit that a part's attempts are changes to.
    pub fn base_of(&self, part: Part) -> ObjectId {
        let before = match part {
            Part::Milestone(number) => number
                .checked_sub(2)
                .and_then(|index| self.milestones.get(index)),
            Part::Plan => None,
        };
        before
            .and_then(|stage| stage.finished()?.commit)
            .unwrap_or(self.run_base.commit)
    }

    /// The attempt that the author of the part under way goes on from.
    pub fn previous(&self) -> Option<&Attempt> {
        self.under_way()?
            .1
            .current()
            .last()
            .or(self.reworking.as_ref())
    }

    /// That attempt's commit, once it has one.
    pub fn previous_commit(&self) -> Option<ObjectId> {
        self.previous()?.commit
    }

    /// Whether an attempt at the part under way has failed, so that a stronger model takes over.
    pub fn is_escalated(&self) -> bool {
        let stage = self.under_way().into_iter();
        let mut attempts = stage.flat_map(|(_, stage)| &stage.attempts);
        attempts.any(|attempt| attempt.verdict() == Verdict::Fail || attempt.was_rejected())
    }

    /// How many attempts the worker has begun.
    pub fn rounds(&self) -> u32 {
        let unfinished = self
            .turn
            .as_ref()
            .is_some_and(|turn| turn.assignment.job == Job::Work);
        self.dropped_rounds
            + self
                .milestones
                .iter()
                .chain(&self.shelved)
                .map(Stage::rounds)
                .sum::<u32>()
            + u32::from(unfinished)
    }

    /// How many more turns the author of the part under way may have.
    pub(super) fn rounds_left(&self) -> u32 {
        let used = self.under_way().map_or(0, |(_, stage)| stage.rounds_used());
        self.start.fix_rounds.saturating_add(1).saturating_sub(used)
    }

    /// Whether it is to go no further than its plan.
    pub(super) fn stops_after_plan(&self) -> bool {
        self.start.plan_only && !self.resumed_after_plan
    }

    /// The branch that shows a milestone's candidate.
    pub fn branch(&self, part: Part) -> String {
        match part {
            Part::Milestone(number) if self.milestones.len() > 1 => {
                format!("ringfence/{}.{number}", self.id)
            }
            _ => format!("ringfence/{}", self.id),
        }
    }

    /// All that a person has ruled about the order, in this run and earlier ones.
    pub fn rulings(&self) -> Vec<String> {
        let ruled = self.assumptions.iter().filter_map(|assumed| {
            Some(format!(
                "{} (This overturns the choice: {})",
                assumed.overturned.as_ref()?,
                assumed.assumption.chosen
            ))
        });
        self.start.rulings.iter().cloned().chain(ruled).collect()
    }
}
