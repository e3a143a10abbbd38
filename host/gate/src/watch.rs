//! How a caller follows the gate's work, and ends it.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use ringfence_project::Host;

use crate::{CommandRun, GateError, Purpose, Result};

/// The caller's hold on one call. `Host::interrupted` ends it too.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    /// Called from any thread, since commands run side by side.
    pub progress: &'a (dyn Fn(Progress) + Sync),
    /// When the call gives up.
    pub deadline: Option<Instant>,
}

/// A step of the gate's.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// The base is being checked out and set up, unless that is cached.
    Preparing,
    /// A command starts.
    Started {
        /// Its name in the configuration.
        name: &'a str,
        /// Why it runs.
        purpose: Purpose,
    },
    /// A command is taking long.
    Running {
        /// Its name in the configuration.
        name: &'a str,
        /// Why it runs.
        purpose: Purpose,
        /// How long it has run.
        elapsed: Duration,
    },
    /// `commands.setup` has ended, in whatever way.
    SetUp(&'a CommandRun),
    /// Any other command has ended.
    Finished(&'a CommandRun),
    /// The checks are running.
    Checking,
}

/// How often a call looks whether it is to end.
const POLL: Duration = Duration::from_millis(25);

/// When a command is first said to be still running, and how often after that.
const FIRST_REPORT: Duration = Duration::from_secs(10);
const LATER_REPORTS: Duration = Duration::from_secs(30);

impl Watch<'_> {
    /// Runs a command through `run`, and reports now and then that it is still running.
    pub(crate) fn while_running<T>(
        &self,
        name: &str,
        purpose: Purpose,
        run: impl FnOnce() -> T,
    ) -> T {
        let (running, done) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let (started, mut wait) = (Instant::now(), FIRST_REPORT);
                while done.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    let elapsed = started.elapsed();
                    (self.progress)(Progress::Running {
                        name,
                        purpose,
                        elapsed,
                    });
                    wait = LATER_REPORTS;
                }
            });
            let _running = running;
            run()
        })
    }

    /// Does some work, calling `halt` from another thread if it is to end early. What it returns then is void.
    pub(crate) fn over<T>(
        &self,
        host: &Host,
        halt: impl Fn() + Sync,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.check(host)?;
        let (working, done) = mpsc::channel::<()>();
        let halt = &halt;
        let result = thread::scope(|scope| {
            scope.spawn(move || {
                while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    if self.check(host).is_err() {
                        return halt();
                    }
                }
            });
            let _working = working;
            work()
        });
        self.check(host).and(result)
    }

    fn check(&self, host: &Host) -> Result<()> {
        if host.interrupted.load(Ordering::Relaxed) {
            return Err(GateError::Interrupted);
        }
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(GateError::OutOfTime),
            _ => Ok(()),
        }
    }
}
