use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use ringfence_gate::{Gate, Options};
use ringfence_gateway::{Gateway, Model};
use ringfence_journal::{Journal, Raise};
use ringfence_project::{Host, Project};
use ringfence_repo::ObjectId;
use ringfence_runtime::Role;
use ringfence_runtime::chat::{Conversation, Message};
use ringfence_runtime::policy::{self, Progress};
use ringfence_workspace::Workspace;

use super::branches::show_on_branches;
use super::budget::{self, Limits};
use super::crew::Crew;
use super::ledger::Ledger;
use super::{Halt, Listener, Recorder};
use crate::record::{Action, Ending, Event, Part, State};
use crate::{Result, Run, decide};

/// One host's time of working on a run. It holds the order's lock.
pub struct Session {
    pub(super) project: Project,
    pub(super) crew: Crew,
    pub(super) recorder: Arc<Recorder>,
    pub(super) deadline: Instant,
    /// The gates of the base that was last needed.
    pub(super) gate: Option<(ObjectId, Arc<Gate>)>,
    /// The worker's workspace between rounds, with the base under it and the tree that it holds.
    pub(super) workspace: Option<((ObjectId, ObjectId), Workspace)>,
}

impl Session {
    pub(super) fn new(project: Project, crew: Crew, recorder: Recorder) -> Self {
        Self {
            project,
            crew,
            recorder: recorder.into(),
            deadline: Instant::now(),
            gate: None,
            workspace: None,
        }
    }

    /// Takes up an open run again, under the configuration that it began with.
    pub fn reopen(host: &Host, name: &str, listener: Arc<dyn Listener>) -> Result<Self> {
        let recorder = Recorder::take(host, name, listener)?;
        decide::require_open(&recorder)?;
        let project = recorder.project(host)?;
        let crew = Crew::prepare(&project, &[Role::Worker])?;
        let start = recorder.run().start;
        Gate::preflight(&project, start.base, &Options::from(&start.order))?;
        Ok(Self::new(project, crew, recorder))
    }

    /// The run as it stands.
    pub fn run(&self) -> Run {
        self.recorder.run()
    }

    /// The journal that holds it.
    pub fn journal(&self) -> &Journal {
        &self.recorder.journal
    }

    /// Raises the order's budget.
    pub fn raise(&self, to: Raise) -> Result<()> {
        Limits::of(&self.recorder)?.check_raise(to)?;
        self.recorder
            .record_with(Event::Raised { to }, |journal, run, event| {
                journal.raise(run, to, event)
            })
    }

    /// Lets the run go on where it stopped. One that has come to its end stays as it is.
    pub fn resume(&self, allow_dependencies: bool) -> Result<()> {
        (self.crew.models()).for_each(|(_, model)| model.forget_outage());
        match self.run().ending.as_ref().map(Ending::state) {
            Some(State::Ready | State::Failed) => Ok(()),
            _ => self.recorder.record(Event::Resumed { allow_dependencies }),
        }
    }

    /// Sends work back with new rounds. The default is the last milestone that was begun.
    pub fn rework(&self, milestone: Option<usize>, text: &str) -> Result<()> {
        self.recorder
            .record(decide::rework(&self.run(), milestone, text)?)
    }

    /// Rules against an assumption, and sends back the part that made it.
    pub fn overturn(&self, assumption: &str, text: &str) -> Result<()> {
        self.recorder
            .record(decide::overturn(&self.run(), assumption, text)?)
    }

    /// Runs setup and the baseline and calls each model once, so that a mistake shows while the
    /// person is still there. If one does, the run ends.
    pub fn try_out(&mut self) -> Result<()> {
        self.working(|session| {
            let run = session.run();
            let tried = session
                .gate_on(&run, run.start.base)
                .and_then(|_| session.try_models(run.start.base));
            match tried {
                Ok(()) => Ok(()),
                Err(Halt::Cut(ending)) => session.recorder.record(Event::Ended { ending }),
                Err(Halt::Fatal(error)) => Err(error),
            }
        })
    }

    /// Works until the run ends.
    pub fn drive(&mut self) -> Result<()> {
        self.working(|session| {
            loop {
                let run = session.run();
                let Some(action) = run.next() else {
                    return Ok(());
                };
                match session.perform(&run, action) {
                    Ok(event) => session.recorder.record(event)?,
                    Err(Halt::Cut(ending)) => session.cut_short(ending)?,
                    Err(Halt::Fatal(error)) => return Err(error),
                }
                show_on_branches(&session.project.host.repo, &session.run())?;
            }
        })
    }

    fn working(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let recorder = self.recorder.clone();
        self.deadline =
            Limits::of(&recorder)?.deadline(recorder.journal.spent_by_order(&recorder.id)?);
        budget::on_the_clock(&recorder, || work(self))
    }

    fn perform(&mut self, run: &Run, action: Action) -> Result<Event, Halt> {
        let part = run.under_way().map_or(Part::Plan, |(part, _)| part);
        match action {
            Action::End(ending) => Ok(Event::Ended { ending }),
            Action::Decide(progress) => Ok(self.decide(run, &progress)),
            _ if self.project.host.interrupted.load(Ordering::Relaxed) => {
                Err(Halt::Cut(Ending::Interrupted))
            }
            _ if Instant::now() >= self.deadline => Err(Halt::out_of_time()),
            Action::Turn(assignment) => self.turn(run, assignment),
            Action::Carry => self.carry(run, part),
            Action::Commit => self.commit(run, part),
            Action::Gate => self.judge(run, part),
        }
    }

    fn cut_short(&self, ending: Ending) -> Result<()> {
        self.recorder.record(Event::CutShort {
            ending: ending.clone(),
        })?;
        match super::review::left_unfinished(&self.run(), &ending) {
            Some(review) => self.recorder.record(Event::Reviewed(review)),
            None => Ok(()),
        }
    }

    fn decide(&self, run: &Run, progress: &Progress) -> Event {
        let decided = policy::decide(&self.crew.policy, &self.crew.policy_settings, progress);
        let vetted = decided
            .map_err(|fault| fault.to_string())
            .and_then(|(step, fuel)| {
                let step = run
                    .vet(step, progress)
                    .map_err(|why| format!("was overruled: {why}"))?;
                Ok(Event::Decided { step, fuel })
            });
        vetted.unwrap_or_else(|reason| Event::Ended {
            ending: Ending::Inconclusive(format!(
                "policy `{}` {reason}",
                self.crew.policy.source().name()
            )),
        })
    }

    pub(super) fn gateway(
        &self,
        model: &Model,
        role: Role,
        commit: ObjectId,
        deadline: Instant,
    ) -> Result<Gateway> {
        let ledger = Arc::new(Ledger::new(self.recorder.clone(), role, commit)?);
        Ok(
            Gateway::new(model.clone(), ledger, self.project.host.interrupted.clone())
                .until(deadline),
        )
    }

    fn try_models(&self, commit: ObjectId) -> Result<(), Halt> {
        let greeting = Conversation {
            system: String::new(),
            messages: vec![Message::User("Reply with one word: ready".into())],
            tools: Vec::new(),
        };
        let mut tried = Vec::new();
        for (role, model) in self.crew.models() {
            if !tried.contains(&model.name()) {
                self.gateway(model, role, commit, self.deadline)?
                    .ask(&greeting)?;
                tried.push(model.name());
            }
        }
        Ok(())
    }
}
