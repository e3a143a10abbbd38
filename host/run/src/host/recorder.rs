//! Writing a run's events, and telling whoever follows it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Instant;

use ringfence_config::Config;
use ringfence_gate::{CommandRun, Progress, Watch};
use ringfence_jail::End;
use ringfence_journal::{Journal, JournalError, OrderLock, Post, RunId, Stop};
use ringfence_project::{Host, Project, Rules};
use ringfence_record::{Ending, Event, Gated, Message};
use ringfence_trace::OkOrTrace;

use super::evidence::keep_command;
use crate::{Result, Run};

/// Follows a run as it goes. It is called from any thread.
pub trait Listener: Send + Sync {
    /// An event has been journalled, and left the run like this.
    fn event(&self, _run: &Run, _event: &Event) {}

    /// No run begins, since this one has done the order's work.
    fn kept(&self, _run: &Run) {}

    /// The new run takes the place of this one, as it stood.
    fn superseded(&self, _run: &Run) {}

    /// The gates have begun a step, which is not journalled until they end.
    fn gate_step(&self, _step: Progress) {}

    /// The gates have judged these runs' work together.
    fn combined(&self, _runs: &[RunId], _gated: &Gated) {}
}

/// The one writer of a run's events, with the run as they leave it.
pub(crate) struct Recorder {
    pub(crate) journal: Arc<Journal>,
    pub(crate) id: RunId,
    /// What is traced within it goes to the run's log file.
    pub(crate) span: tracing::Span,
    run: Mutex<Run>,
    listener: Arc<dyn Listener>,
    _lock: OrderLock,
}

impl Recorder {
    pub(crate) fn new(
        journal: Arc<Journal>,
        id: RunId,
        lock: OrderLock,
        listener: Arc<dyn Listener>,
    ) -> Result<Self> {
        let run = journal.load(&id)?.into();
        Ok(Self {
            span: ringfence_trace::run_span(&id.to_string(), journal.log_file(&id)),
            journal,
            id,
            run,
            listener,
            _lock: lock,
        })
    }

    /// Takes over the run of this name, unless another process is at work on its order.
    pub(crate) fn take(host: &Host, name: &str, listener: Arc<dyn Listener>) -> Result<Self> {
        let journal = host.journal()?;
        let id = journal.resolve(name)?;
        Self::hold(journal.into(), id, listener)
    }

    /// As [`take`](Self::take), in a journal that is open already.
    pub(crate) fn hold(
        journal: Arc<Journal>,
        id: RunId,
        listener: Arc<dyn Listener>,
    ) -> Result<Self> {
        let lock = journal.lock(&journal.order_of(&id)?)?;
        Self::new(journal, id, lock, listener)
    }

    fn lock(&self) -> MutexGuard<'_, Run> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The run as it stands now.
    pub(crate) fn run(&self) -> Run {
        self.lock().clone()
    }

    /// Looks at the run without copying it. Nothing can be recorded meanwhile.
    pub(crate) fn view<T>(&self, look: impl FnOnce(&Run) -> T) -> T {
        look(&self.lock())
    }

    /// Records an event. The mail that it sends, delivers or finishes with moves on in the same transaction.
    pub(crate) fn record(&self, event: Event) -> Result<()> {
        let read = self.view(|run| run.mail.inbox.clone());
        self.record_with(event, |journal, run, event| {
            journal.append_and_post(run, event, &post_of(event, &read))
        })
    }

    /// Ends the run. An interruption that a person asked for goes by its own name.
    pub(crate) fn end(&self, ending: Ending) -> Result<()> {
        let ending = match (ending, self.journal.requested(&self.id)?) {
            (_, Some(Stop::Revoke)) => Ending::Revoked,
            (Ending::Interrupted, Some(Stop::Pause)) => Ending::Paused,
            (ending, _) => ending,
        };
        self.record(Event::Ended { ending })
    }

    /// Masks an event, and records it by way of `store`, which may write more in the same transaction.
    pub(crate) fn record_with(
        &self,
        event: Event,
        store: impl FnOnce(&Journal, &RunId, &Event) -> Result<(), JournalError>,
    ) -> Result<()> {
        let event = (self.journal.masker().record(event)).map_err(JournalError::from)?;
        let _run = self.span.enter();
        match &event {
            Event::Ended { ending } => tracing::info!("is {}: {ending}", ending.state()),
            event => tracing::debug!(event = serde_json::json!(event)["event"].as_str()),
        }
        let mut run = self.lock();
        // An event that is out of turn must never be stored, or the run could not be read again.
        run.apply(&event)?;
        store(&self.journal, &self.id, &event)?;
        // The event is stored. Without its summary, a listing is only slower.
        self.journal.cache(&run).ok_or_trace();
        self.listener.event(&run, &event);
        Ok(())
    }

    /// Keeps what a command had printed when it was ended from outside.
    pub(super) fn abandoned(&self, command: &str, output: &[u8]) -> Result<()> {
        self.record(Event::Abandoned {
            command: command.into(),
            output: (self.journal).put(self.journal.masker().output(output).as_bytes())?,
        })
    }

    fn set_up(&self, run: &CommandRun) -> Result<()> {
        let command = keep_command(&self.journal, run)?.into();
        self.record(Event::SetUp { command })
    }

    /// Does something with the gates, telling the listener of their steps and keeping the outputs that no verdict will hold.
    pub(crate) fn watching<T, E>(
        &self,
        deadline: Option<Instant>,
        act: impl FnOnce(Watch) -> Result<T, E>,
    ) -> Result<T, E> {
        let _span = tracing::debug_span!(parent: &self.span, "gate").entered();
        let (cancel, cancelled) = mpsc::channel();
        let progress = &|step: Progress| {
            match step {
                // If the journal is failing, the next event says so.
                Progress::SetUp(run) => _ = self.set_up(run).ok_or_trace(),
                Progress::Finished(run) if run.end == End::Cancelled => {
                    _ = cancel.send(run.clone()).ok_or_trace()
                }
                _ => {}
            }
            self.listener.gate_step(step);
        };
        act(Watch { progress, deadline }).inspect_err(|_| {
            // If the journal is failing, the event that ends the run says so.
            cancelled
                .try_iter()
                .for_each(|run| _ = self.abandoned(&run.name, &run.output).ok_or_trace());
        })
    }

    /// The project under the very configuration that the run began with.
    pub(crate) fn project(&self, host: &Host) -> Result<Project> {
        self.view(|run| project_of(run, host, &self.journal))
    }
}

/// The project under the very configuration that a run began with.
pub(crate) fn project_of(run: &Run, host: &Host, journal: &Journal) -> Result<Project> {
    let Some(file) = run.start.config_file.clone() else {
        return Ok(Project::open(host.clone(), Rules::Commit(run.start.base))?);
    };
    let config = Config::parse(&file.to_string_lossy(), &journal.get(&run.start.config)?)?;
    Ok(Project::new(host.clone(), Rules::File(file), config)?)
}

/// Has the host mask the `pass-env` values of a run's own configuration, which an earlier release
/// may have stored. What is wrong with the run is left for whoever reads it to report.
pub fn learn_secrets_of(host: &Host, journal: &Journal, id: &RunId) {
    let config = || {
        let chain = journal.chain(id).ok_or_trace()?;
        let Event::Started(start) =
            serde_json::from_str(chain.links().first()?.body()).ok_or_trace()?
        else {
            return None;
        };
        Config::parse("", &journal.get(&start.config).ok_or_trace()?).ok_or_trace()
    };
    if let Some(config) = config() {
        host.learn_secrets(&config);
    }
}

fn post_of<'a>(event: &'a Event, inbox: &'a [Message]) -> Post<'a, Message> {
    match event {
        Event::Sent { messages } => Post {
            queued: messages,
            ..Post::default()
        },
        Event::Delivered { messages } => Post {
            delivered: messages,
            ..Post::default()
        },
        Event::Authored { .. } | Event::Coordinated { .. } => Post {
            handled: inbox,
            ..Post::default()
        },
        _ => Post::default(),
    }
}
