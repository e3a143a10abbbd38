//! Works on several runs at once, each after those that it needs.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};
use std::time::Duration;

use ringfence_journal::RunId;
use ringfence_project::Host;
use ringfence_record::Ending;

use super::BacklogContext;
use super::needs::Placement;
use super::wake::Waker;
use crate::Result;
use crate::host::{Halt, Recorder};

/// How often a person's `pause` and `revoke` are looked for.
const GLANCE: Duration = Duration::from_millis(50);

pub(super) struct Schedule<'a> {
    context: &'a BacklogContext<'a>,
    jobs: NonZeroUsize,
    waker: Waker,
    queue: Vec<Arc<Recorder>>,
    going: Vec<Arc<Job>>,
}

/// A run that has a thread.
struct Job {
    run: RunId,
    order: String,
    /// Stands in for Ctrl-C, for this run alone.
    stop: Arc<AtomicBool>,
}

type Reports = Sender<(Arc<Job>, Vec<Arc<Recorder>>)>;

/// Tells that a job is over, and which runs are to be queued, even if its thread panics.
struct Report {
    job: Arc<Job>,
    again: Vec<Arc<Recorder>>,
    to: Reports,
}

impl Drop for Report {
    fn drop(&mut self) {
        _ = self
            .to
            .send((self.job.clone(), std::mem::take(&mut self.again)));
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
        }
    }

    /// Works until these runs, and all that are woken meanwhile, have ended.
    pub(super) fn work(&mut self, queue: Vec<Arc<Recorder>>) -> Result<()> {
        self.queue = queue;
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
            let is_idle = self.queue.is_empty() && self.going.is_empty();
            if !self.context.is_interrupted() {
                self.queue.extend(self.waker.wake(self.context, is_idle)?);
            }
            if is_idle
                && self.queue.is_empty()
                && (self.context.is_interrupted() || !self.waker.stays())
            {
                return Ok(());
            }
            while let Some(recorder) = self.next() {
                self.start(scope, recorder, sender.clone());
            }
            if let Ok((over, again)) = reports.recv_timeout(GLANCE) {
                self.going.retain(|job| !Arc::ptr_eq(job, &over));
                self.queue.splice(..0, again);
            }
        }
    }

    /// Gives a run a thread.
    fn start<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        recorder: Arc<Recorder>,
        to: Reports,
    ) where
        'a: 'scope,
    {
        let job = Arc::new(Job {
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
        let mut report = Report {
            job,
            again: Vec::new(),
            to,
        };
        scope.spawn(move || {
            match context.drive(&host, recorder) {
                Ok(again) => report.again = again,
                Err(error) => context.audience.trouble(error),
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

    /// The first queued run that needs none that is queued or going, if a job is free.
    fn next(&mut self) -> Option<Arc<Recorder>> {
        if self.going.len() >= self.jobs.get() || self.queue.is_empty() {
            return None;
        }
        let queued = self
            .queue
            .iter()
            .map(|recorder| recorder.view(|run| run.start.order.id.clone()));
        let unfinished: Vec<_> = self
            .going
            .iter()
            .map(|job| job.order.clone())
            .chain(queued)
            .collect();
        let is_free = |recorder: &Arc<Recorder>| {
            recorder.view(|run| {
                !run.start
                    .order
                    .needs
                    .iter()
                    .any(|need| unfinished.contains(need))
            })
        };
        let index = self
            .queue
            .iter()
            .position(is_free)
            .or(self.going.is_empty().then_some(0))?;
        Some(self.queue.remove(index))
    }
}

impl BacklogContext<'_> {
    /// Works on a run until it ends. If others have to go first, returns them and it.
    fn drive(&self, host: &Host, recorder: Arc<Recorder>) -> Result<Vec<Arc<Recorder>>> {
        match self.placement(&recorder, host) {
            Ok(Placement::Taken) => self.session(host, &recorder)?.drive()?,
            Ok(Placement::After(others)) => {
                return Ok(others.into_iter().chain([recorder]).collect());
            }
            Err(Halt::Cut(ending)) => recorder.end(ending)?,
            Err(Halt::Fatal(error)) => return Err(error),
        }
        self.release(recorder);
        Ok(Vec::new())
    }
}
