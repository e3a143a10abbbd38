//! Any number of runs, and what lies between them. All of it is decided by rule.
//!
//! A backlog holds an order's lock only while its run is queued or going. All else it reads from
//! the journal when it needs it, so a person or another process may act on an ended run at any time.

mod admit;
mod integrate;
mod merger;
mod needs;
mod queue;
mod schedule;
mod wake;

pub(crate) use needs::Need;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use ringfence_config::Order;
use ringfence_journal::{Journal, JournalError, RunId};
use ringfence_project::{Host, Project};
use ringfence_record::{Ending, Event};

use self::admit::Admitted;
use self::merger::Merged;
use self::queue::MergeQueue;
use self::schedule::Schedule;
use self::wake::Waker;
use crate::decide::{Budgets, Steering, require_own, require_unlanded};
use crate::host::{Agents, Recorder, Session, Starter};
use crate::{Listener, Request, Result, Run, RunError};

/// Follows a backlog. It is called from any thread.
pub trait BacklogListener: Sync {
    /// For the run of this order, or for the gates on several runs' work.
    fn listener(&self, order: Option<&str>) -> Arc<dyn Listener>;

    /// A run has ended, and its lock is free. It may yet be woken or sent back.
    fn ended(&self, run: &Run, journal: &Journal);

    /// A run has failed or is inconclusive, and the host's trace of it is in this file.
    fn went_badly(&self, _log: &Path) {}

    /// One order cannot start or go on. The others do.
    fn trouble(&self, error: RunError);
}

/// Runs that one process works on.
pub struct Backlog<'a> {
    context: BacklogContext<'a>,
    queue: Vec<Arc<Recorder>>,
}

/// What a backlog's threads share.
struct BacklogContext<'a> {
    host: Host,
    journal: Arc<Journal>,
    listener: &'a dyn BacklogListener,
    /// The runs that were given, in their order. Only these are integrated or sent back.
    members: Vec<RunId>,
    /// The crew of the members that began here, under one configuration, and those members.
    agents: Option<(Arc<Agents>, Vec<RunId>)>,
    /// The combinations that were gated. One thread merges at a time, and holds this meanwhile.
    merged: Mutex<Merged>,
}

impl<'a> Backlog<'a> {
    /// Records a run for each order that can start. What is wrong with all of them is an error, and starts none.
    ///
    /// # Panics
    ///
    /// If there is no order.
    pub fn begin(
        project: Project,
        request: &Request,
        orders: &[Order],
        listener: &'a dyn BacklogListener,
    ) -> Result<Self> {
        let host = project.host.clone();
        let orders = &(host.masker.record(orders.to_vec())).map_err(JournalError::from)?;
        let starter = Starter::new(project, request, orders)?;
        let mut backlog = Self::new(host, starter.journal.clone(), listener);
        let Admitted { kept, begun } = admit::admit(&backlog.context, &starter, request, orders)?;
        let new: Vec<_> = begun.iter().map(|recorder| recorder.id.clone()).collect();
        // Of two that clash, the later is at fault, and that should be the one that nobody has read yet.
        backlog.context.members = [kept, new.clone()].concat();
        backlog.context.agents = Some((starter.agents.clone(), new));
        backlog.queue = begun;
        Ok(backlog)
    }

    /// Takes up the runs of these names again. If one cannot be, none is.
    pub fn steer(
        host: &Host,
        names: &[String],
        how: &Steering,
        budgets: &Budgets,
        listener: &'a dyn BacklogListener,
    ) -> Result<Self> {
        let journal = Arc::new(host.journal()?);
        let mut backlog = Self::new(host.clone(), journal.clone(), listener);
        let mut steered = Vec::new();
        backlog.context.members = journal.resolve_each(names)?;
        for id in &backlog.context.members {
            let recorder = backlog.context.hold(id)?;
            let mut event = how.event(&recorder)?;
            require_unlanded(&host.repo, &recorder)?;
            let run = recorder.run();
            if event.is_none() && run.ending().is_some() && backlog.context.has_stale_base(&run)? {
                event = Some(Event::Resumed {
                    allow_dependencies: false,
                    kind: None,
                });
            }
            require_own(&run, &host.repo, run.start.base)?;
            require_own(&run, &host.repo, run.run_base.commit)?;
            let session = backlog.context.session(host, &recorder)?;
            session.preflight()?;
            session.forget_outages();
            steered.push((recorder, event));
        }
        for (recorder, event) in steered {
            budgets.apply(&recorder)?;
            if let Some(event) = event {
                journal.request(&recorder.id, None)?;
                recorder.record(event)?;
            } else if recorder.view(|run| run.ending().is_some()) {
                recorder.take_in_amendment(&host.repo)?;
            }
            if recorder.view(|run| run.ending().is_none()) {
                backlog.queue.push(recorder);
            }
        }
        Ok(backlog)
    }

    /// Wakes each waiting run whose wait is over, until it is interrupted or, with `once`, none is left.
    pub fn watch(
        host: &Host,
        jobs: NonZeroUsize,
        once: bool,
        listener: &'a dyn BacklogListener,
    ) -> Result<()> {
        let journal = host.journal()?;
        let context = Self::new(host.clone(), journal.into(), listener).context;
        Schedule::new(&context, jobs, Waker::for_all(once)).work(Vec::new())
    }

    fn new(host: Host, journal: Arc<Journal>, listener: &'a dyn BacklogListener) -> Self {
        Self {
            context: BacklogContext {
                host,
                journal,
                listener,
                members: Vec::new(),
                agents: None,
                merged: Mutex::default(),
            },
            queue: Vec::new(),
        }
    }

    /// Runs setup and the baseline and calls each model once, so that a mistake shows while the
    /// person is still there. If one does, every run ends with it.
    pub fn try_out(&mut self) -> Result<()> {
        let Some(first) = self.queue.first() else {
            return Ok(());
        };
        let Some(ending) = self.context.session(&self.context.host, first)?.try_out()? else {
            return Ok(());
        };
        // A spent budget is that one order's affair.
        let struck = if matches!(ending, Ending::BudgetSpent(_)) {
            1
        } else {
            self.queue.len()
        };
        for recorder in self.queue.drain(..struck) {
            recorder.end(ending.clone())?;
            self.context.release(recorder);
        }
        Ok(())
    }

    /// Works on up to `jobs` runs at once, and then on their combination, until all have ended.
    pub fn work(&mut self, jobs: NonZeroUsize) -> Result<()> {
        let mut schedule = Schedule::new(&self.context, jobs, Waker::for_members());
        let mut merge_queue = MergeQueue::default();
        loop {
            schedule.work(std::mem::take(&mut self.queue))?;
            if !self.context.is_interrupted() {
                self.queue = (self.context).integrate(&mut merge_queue, schedule.has_queued())?;
            }
            if self.queue.is_empty() {
                if !schedule.has_queued() {
                    return Ok(());
                }
                schedule.release_deferred();
            }
        }
    }

    /// Lets go of the runs that are still queued. Returns the journal, and all the runs as they stand.
    pub fn finish(self) -> Result<(Arc<Journal>, Vec<Run>)> {
        Ok((self.context.journal.clone(), self.context.runs()?))
    }
}

impl BacklogContext<'_> {
    fn is_interrupted(&self) -> bool {
        self.host.interrupted.load(Ordering::Relaxed)
    }

    fn runs(&self) -> Result<Vec<Run>> {
        self.members
            .iter()
            .map(|id| Ok(self.journal.load(id)?))
            .collect()
    }

    fn session(&self, host: &Host, recorder: &Arc<Recorder>) -> Result<Session> {
        let own = self
            .agents
            .as_ref()
            .filter(|(_, runs)| runs.contains(&recorder.id));
        Session::open(
            host,
            recorder.clone(),
            own.map(|(agents, _)| agents.clone()),
        )
    }

    fn hold(&self, id: &RunId) -> Result<Arc<Recorder>> {
        let listener = self.listener.listener(Some(&self.journal.order_of(id)?));
        Recorder::hold(self.journal.clone(), id.clone(), listener).map(Arc::new)
    }

    /// Takes an ended run's lock, unless someone else has it or the run no longer `holds` to what was seen.
    fn hold_if(
        &self,
        id: &RunId,
        holds: impl FnOnce(&Run) -> bool,
    ) -> Result<Option<Arc<Recorder>>> {
        match self.hold(id) {
            Err(RunError::Journal(JournalError::Busy(_))) => Ok(None),
            held => {
                let recorder = held?;
                let is_free = self.journal.requested(id)?.is_none();
                Ok(
                    (is_free && recorder.view(|run| !run.is_closed() && holds(run)))
                        .then_some(recorder),
                )
            }
        }
    }

    /// Frees an ended run's lock, and tells of it.
    fn release(&self, recorder: Arc<Recorder>) {
        let run = recorder.run();
        drop(recorder);
        if let Some(Ending::Failed(_) | Ending::Inconclusive(_) | Ending::Outage(_)) = run.ending()
        {
            self.listener.went_badly(&self.journal.log_file(&run.id));
        }
        self.listener.ended(&run, &self.journal);
    }
}
