//! Tells a person how a backlog goes: progress, errors, and the `--notify` command.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use ringfence_journal::{Journal, RunId};
use ringfence_record::{Ending, Run, RunView};
use ringfence_run::{BacklogListener, Listener, RunError};

use super::notify::Notifier;
use super::progress::Progress;
use super::unattended::WorkOptions;
use super::{RunFormat, outcome};
use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, Inert};

#[derive(Default)]
pub(crate) struct Reporter {
    /// Whether each line has to name its order.
    is_for_several: bool,
    notify: Option<Notifier>,
    /// With no end to wait for, each run is printed as it ends.
    print_each: Option<RunFormat>,
    /// The ends that `--notify` has had, each by its reason.
    told: Mutex<HashSet<(RunId, Option<String>)>>,
    troubles: Mutex<Vec<Exit>>,
}

impl Reporter {
    pub(crate) fn new(work: &WorkOptions, runs: usize) -> Self {
        Self {
            is_for_several: runs > 1,
            notify: work.notify.as_deref().map(Notifier::new),
            ..Self::default()
        }
    }

    pub(crate) fn for_watch(work: &WorkOptions) -> Self {
        Self {
            print_each: Some(work.format),
            ..Self::new(work, usize::MAX)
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
    pub(crate) fn notify_once(&self, view: &RunView) {
        let told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = !told.contains(&(view.run.clone(), view.reason.clone()));
        drop(told);
        if is_new {
            self.notify(view);
        }
    }

    fn notify(&self, view: &RunView) {
        let Some(notifier) = &self.notify else {
            return;
        };
        self.told
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert((view.run.clone(), view.reason.clone()));
        notifier.send(&terminal::json_line(view));
    }

    fn report(&self, error: CliError) {
        let exit = Progress::around(|| error.report());
        self.troubles
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(exit);
    }
}

impl BacklogListener for Reporter {
    fn listener(&self, order: Option<&str>) -> Arc<dyn Listener> {
        Progress::new(self.is_for_several.then(|| order.unwrap_or("together")))
    }

    fn ended(&self, run: &Run, journal: &Journal) {
        // A stop is told at once. Ready work may yet be sent back, when it is gated with the rest.
        let is_final = self.notify.is_some() && run.ending() != Some(&Ending::Ready);
        if self.print_each.is_none() && !is_final {
            return;
        }
        let view = match journal.view(run) {
            Ok(view) => view,
            Err(error) => return self.report(error.into()),
        };
        if let Some(Err(error)) = self.print_each.map(|format| outcome::show(&view, format)) {
            self.report(error);
        }
        self.notify(&view);
    }

    fn went_badly(&self, log: &Path) {
        let text = format!("the run's log is {}\n", Inert(log.display()));
        Progress::around(|| terminal::tell(text));
    }

    fn trouble(&self, error: RunError) {
        self.report(error.into());
    }
}
