//! Tells a person how a backlog goes: progress, errors, and the `--notify` command.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use ringfence_journal::{Journal, RunId};
use ringfence_run::record::Ending;
use ringfence_run::{Audience, Listener, Run, RunError};

use super::progress::Progress;
use super::unattended::Working;
use super::{RunFormat, outcome};
use crate::error::CliError;
use crate::exit::Exit;

#[derive(Default)]
pub(crate) struct Reporter {
    /// Whether each line has to name its order.
    is_for_several: bool,
    notify: Option<String>,
    /// With no end to wait for, each run is printed as it ends.
    print_each: Option<RunFormat>,
    /// The ends that `--notify` has had.
    told: Mutex<Vec<(RunId, Option<Ending>)>>,
    troubles: Mutex<Vec<Exit>>,
}

impl Reporter {
    pub(crate) fn new(working: &Working, runs: usize) -> Self {
        Self {
            is_for_several: runs > 1,
            notify: working.notify.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn for_watch(working: &Working) -> Self {
        Self {
            print_each: Some(working.format),
            ..Self::new(working, usize::MAX)
        }
    }

    /// The exit codes of the errors that were reported.
    pub(crate) fn troubles(&self) -> Vec<Exit> {
        self.troubles
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Hands a run to the `--notify` command, unless that has had this end of it.
    pub(crate) fn notify_once(&self, run: &Run, journal: &Journal) {
        let told = self
            .told
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .contains(&(run.id.clone(), run.ending.clone()));
        if !told {
            self.notify(run, journal);
        }
    }

    fn notify(&self, run: &Run, journal: &Journal) {
        let Some(command) = &self.notify else {
            return;
        };
        self.told
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((run.id.clone(), run.ending.clone()));
        let object = run
            .summary(journal)
            .map_err(io::Error::other)
            .and_then(|summary| Ok(serde_json::to_vec(&summary)?));
        if let Err(error) = object.and_then(|object| pipe_to(command, &object)) {
            // The run's own exit code matters more.
            Progress::around(|| {
                CliError::inconclusive("the `--notify` command failed")
                    .because(&error)
                    .report()
            });
        }
    }

    fn report(&self, error: CliError) {
        let exit = Progress::around(|| error.report());
        self.troubles
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(exit);
    }
}

impl Audience for Reporter {
    fn listener(&self, order: Option<&str>) -> Arc<dyn Listener> {
        Progress::new(self.is_for_several.then(|| order.unwrap_or("together")))
    }

    fn ended(&self, run: &Run, journal: &Journal) {
        if let Some(Err(error)) = self
            .print_each
            .map(|format| outcome::print(run, journal, format))
        {
            self.report(error);
        }
        // A stop is told at once. Ready work may yet be sent back, when it is gated with the rest.
        if self.print_each.is_some() || run.ending != Some(Ending::Ready) {
            self.notify(run, journal);
        }
    }

    fn trouble(&self, error: RunError) {
        self.report(error.into());
    }
}

fn pipe_to(command: &str, run: &[u8]) -> io::Result<()> {
    let mut child = Command::new("sh")
        .args(["-c", command])
        .stdin(Stdio::piped())
        .stdout(io::stderr())
        .spawn()?;
    // A command that only rings a bell need not read it.
    let _ = child
        .stdin
        .take()
        .expect("it is piped")
        .write_all(&[run, b"\n"].concat());
    match child.wait()? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(status.to_string())),
    }
}
