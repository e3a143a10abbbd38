//! Works on several runs at once, each after those that it needs.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};
use std::time::Duration;

use ringfence_journal::RunId;
use ringfence_project::{Host, with_causes};
use ringfence_record::Ending;
use ringfence_trace::OkOrTrace;

use super::BacklogContext;
use super::needs::Placement;
use super::wake::Waker;
use crate::Result;
use crate::host::{ActionError, Recorder};

/// How often a person's `pause` and `revoke` are looked for.
const POLL: Duration = Duration::from_millis(50);

pub(super) struct Schedule<'a> {
    context: &'a BacklogContext<'a>,
    jobs: NonZeroUsize,
    waker: Waker,
    queue: Vec<Arc<Recorder>>,
    going: Vec<Arc<RunThread>>,
    /// The runs that have had to wait for the merge queue, each with whether it still does.
    deferred: HashMap<RunId, bool>,
}

/// A run that has a thread.
struct RunThread {
    run: RunId,
    order: String,
    /// Stands in for Ctrl-C, for this run alone.
    stop: Arc<AtomicBool>,
}

/// A run that could not start yet, and why.
type Unstarted = Option<(Arc<Recorder>, Placement)>;

type Completions = Sender<(Arc<RunThread>, Unstarted)>;

/// Tells that a job is over, even if its thread panics.
struct Completion {
    job: Arc<RunThread>,
    unstarted: Unstarted,
    to: Completions,
}

impl Drop for Completion {
    fn drop(&mut self) {
        self.to
            .send((self.job.clone(), self.unstarted.take()))
            .ok_or_trace();
    }
}

impl<'a> Schedule<'a> {
    pub(super) fn new(context: &'a BacklogContext<'a>, jobs: NonZeroUsize, waker: Waker) -> Self {
        Self {
            context,
            jobs,
            waker,
            queue: Vec::new(),
            going: Vec::new(),
            deferred: HashMap::new(),
        }
    }

    /// Whether any run is left that is deferred, or stands on one that is.
    pub(super) fn has_queued(&self) -> bool {
        !self.queue.is_empty()
    }

    /// The merge queue is empty, so those that waited for it may start.
    pub(super) fn release_deferred(&mut self) {
        self.deferred.values_mut().for_each(|waits| *waits = false);
    }

    /// Works until these runs, and all that are woken meanwhile, have ended or are deferred.
    pub(super) fn work(&mut self, queue: Vec<Arc<Recorder>>) -> Result<()> {
        self.queue.splice(..0, queue);
        thread::scope(|scope| {
            let worked = self.tend(scope);
            // Nobody would pass a person's wish on to the jobs that an error leaves behind.
            self.going
                .drain(..)
                .for_each(|job| job.stop.store(true, Ordering::Relaxed));
            worked
        })
    }

    fn tend<'scope>(&mut self, scope: &'scope Scope<'scope, '_>) -> Result<()>
    where
        'a: 'scope,
    {
        let (sender, reports) = mpsc::channel();
        loop {
            self.pass_on_stops()?;
            let is_idle = self.going.is_empty() && self.next().is_none();
            if !self.context.is_interrupted() {
                self.queue.extend(self.waker.wake(self.context, is_idle)?);
            }
            if is_idle
                && self.next().is_none()
                && (self.context.is_interrupted() || !self.waker.stays())
            {
                return Ok(());
            }
            while let Some(index) = self.next() {
                let recorder = self.queue.remove(index);
                self.start(scope, recorder, sender.clone());
            }
            if let Ok((over, unstarted)) = reports.recv_timeout(POLL) {
                self.going.retain(|job| !Arc::ptr_eq(job, &over));
                if let Some((recorder, placement)) = unstarted {
                    self.queue.insert(0, recorder);
                    if let Placement::After(sent_back) = placement {
                        self.queue.insert(0, sent_back);
                    } else {
                        self.deferred.insert(over.run.clone(), true);
                    }
                }
            }
        }
    }

    /// Gives a run a thread.
    fn start<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        recorder: Arc<Recorder>,
        to: Completions,
    ) where
        'a: 'scope,
    {
        let job = Arc::new(RunThread {
            run: recorder.id.clone(),
            order: recorder.view(|run| run.start.order.id.clone()),
            stop: Arc::default(),
        });
        let context = self.context;
        let host = Host {
            interrupted: job.stop.clone(),
            ..context.host.clone()
        };
        self.going.push(job.clone());
        let mut report = Completion {
            job,
            unstarted: None,
            to,
        };
        let may_defer = !self.deferred.contains_key(&recorder.id);
        scope.spawn(move || {
            let _run = recorder.span.clone().entered();
            match context.drive(&host, recorder, may_defer) {
                Ok(unstarted) => report.unstarted = unstarted,
                Err(error) => {
                    tracing::error!("{}", with_causes(&error));
                    context.listener.trouble(error);
                    context
                        .listener
                        .went_badly(&context.journal.log_file(&report.job.run));
                }
            }
            drop(report);
        });
    }

    /// Stops the runs that a person has asked to, or all after Ctrl-C.
    fn pass_on_stops(&mut self) -> Result<()> {
        let asked = self.context.journal.asked_to_stop()?;
        let is_to_stop = |run: &RunId| self.context.is_interrupted() || asked.contains(run);
        for job in self.going.iter().filter(|job| is_to_stop(&job.run)) {
            job.stop.store(true, Ordering::Relaxed);
        }
        for recorder in self
            .queue
            .extract_if(.., |recorder| is_to_stop(&recorder.id))
        {
            recorder.end(Ending::Interrupted)?;
            self.context.release(recorder);
        }
        Ok(())
    }

    /// The first queued run that is not deferred and stands on none that is queued or going, if a job is free.
    fn next(&self) -> Option<usize> {
        if self.going.len() >= self.jobs.get() || self.queue.is_empty() {
            return None;
        }
        let queued = (self.queue.iter()).map(|it| it.view(|run| run.start.order.id.clone()));
        let going = self.going.iter().map(|job| job.order.clone());
        let unfinished: HashSet<_> = going.chain(queued).collect();
        let is_deferred = |it: &Arc<Recorder>| self.deferred.get(&it.id) == Some(&true);
        let is_free = |it: &Arc<Recorder>| {
            !is_deferred(it) && it.view(|run| !run.stands_on().any(|it| unfinished.contains(it)))
        };
        let is_stuck = || self.going.is_empty() && !self.queue.iter().any(is_deferred);
        (self.queue.iter().position(is_free)).or_else(|| is_stuck().then_some(0))
    }
}

impl BacklogContext<'_> {
    /// Works on a run until it ends, unless others have to go first.
    fn drive(&self, host: &Host, recorder: Arc<Recorder>, may_defer: bool) -> Result<Unstarted> {
        match self.placement(&recorder, host, may_defer) {
            Ok(Placement::Taken) => self.session(host, &recorder)?.drive()?,
            Ok(later) => return Ok(Some((recorder, later))),
            Err(ActionError::Cut(ending)) => recorder.end(ending)?,
            Err(ActionError::Fatal(error)) => return Err(error),
        }
        self.release(recorder);
        Ok(None)
    }
}
