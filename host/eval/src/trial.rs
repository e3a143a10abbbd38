//! One run of one task, and the judge's word on it.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use ringfence_gate::{Gate, GateError, Options, Proof, Watch};
use ringfence_journal::{Journal, RunId};
use ringfence_project::Project;
use ringfence_record::{Run, RunView, State, Verdict, finding_line};
use ringfence_run::{Backlog, BacklogListener, Listener, Request, Result, RunError, decide};

use crate::Task;

/// The most findings that say why a task is not solved.
const MAX_REASONS: usize = 3;

pub(crate) struct Outcome {
    pub(crate) run: RunId,
    pub(crate) state: State,
    pub(crate) solved: Option<bool>,
    pub(crate) reason: Option<String>,
    pub(crate) usd: f64,
    pub(crate) seconds: f64,
}

pub(crate) fn run(task: &Task, project: &Project) -> Result<Outcome> {
    let host = &project.host;
    let request = Request::from_commit(host.repo.head()?);
    let options = Options {
        held_out: task.held_out.clone(),
        ..Options::default()
    };
    ringfence_gate::validate_options(&options, project)?;
    // Closing the last trial gives this one a whole budget.
    if !host.journal()?.open_runs(task.id())?.is_empty() {
        decide::reject(host, task.id(), None, Arc::new(NoListener))?;
    }
    let trouble = FirstTrouble::default();
    let mut backlog = Backlog::begin(
        project.clone(),
        &request,
        std::slice::from_ref(&task.order),
        &trouble,
    )?;
    backlog.work(NonZeroUsize::MIN)?;
    let (journal, mut runs) = backlog.finish()?;
    if let Some(error) = trouble.0.into_inner() {
        return Err(error);
    } else if host.interrupted.load(Ordering::Relaxed) {
        return Err(GateError::Interrupted.into());
    }
    let run = runs.pop().expect("an order begins, or there is trouble");
    let view = journal.view(&run)?;
    let (solved, reason) = judge(task, project, &run, &view)?;
    Ok(Outcome {
        solved,
        reason,
        seconds: journal.spent_by_run(&run.id)?.time.as_secs_f64(),
        usd: view.spent.usd,
        state: view.state,
        run: run.id,
    })
}

/// Whether the run's code passes the judge's tests, if that can be told, and else why not.
fn judge(
    task: &Task,
    project: &Project,
    run: &Run,
    view: &RunView,
) -> Result<(Option<bool>, Option<String>)> {
    let tree = match (view.state, run.candidate()) {
        (State::Inconclusive, _) => return Ok((None, view.reason.clone())),
        // Its own gates had the very same tests.
        (State::Ready, _) if task.held_out.is_none() => return Ok((Some(true), None)),
        (_, Some((.., attempt))) => attempt.tree,
        (_, None) => {
            let why = view.reason.as_deref().unwrap_or_default();
            return Ok((Some(false), Some(format!("it made no commit: {why}"))));
        }
    };
    let options = Options {
        held_out: task.held_out.clone(),
        proves: task.order.proves.clone(),
        may_change: task.order.may_change.clone(),
        proof: Proof::None,
        ..Options::default()
    };
    let watch = Watch {
        progress: &|_| {},
        deadline: None,
    };
    let report =
        Gate::prepare(project, run.start.base, &options, watch)?.grade(tree, &options, watch)?;
    Ok(match report.verdict {
        Verdict::Pass => (Some(true), None),
        Verdict::Fail => {
            let errors = report.findings.iter().filter(|it| it.is_error());
            let lines: Vec<_> = errors.take(MAX_REASONS).map(finding_line).collect();
            (Some(false), Some(lines.join("\n")))
        }
        Verdict::Inconclusive => (None, report.checks.into_iter().find_map(|it| it.reason)),
    })
}

#[derive(Default)]
struct FirstTrouble(OnceLock<RunError>);

impl BacklogListener for FirstTrouble {
    fn listener(&self, _: Option<&str>) -> Arc<dyn Listener> {
        Arc::new(NoListener)
    }

    fn ended(&self, _: &Run, _: &Journal) {}

    fn trouble(&self, error: RunError) {
        _ = self.0.set(error);
    }
}

struct NoListener;

impl Listener for NoListener {}
