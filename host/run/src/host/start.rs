//! Beginning a run. All that can be refused is refused before anything is recorded.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ringfence_config::Order;
use ringfence_gate::{Gate, GateError, Options};
use ringfence_journal::{Claim, Journal, RunId};
use ringfence_project::{Project, Rules};
use ringfence_repo::ObjectId;
use ringfence_runtime::Role;

use super::crew::Crew;
use super::evidence::keep_component;
use super::{Listener, Recorder, Session};
use crate::record::{Ending, Event, Start, normal_class};
use crate::{Result, Run, RunError};

/// The classes of assumption that stop every run.
const STOP_CLASSES: [&str; 5] = [
    "data-loss",
    "security",
    "external-contract",
    "spec-contradiction",
    "process-change",
];

/// What a person asks of a new run.
pub struct Request {
    /// What is to be done. Its paths must be absolute.
    pub order: Order,
    /// The commit to start from.
    pub base: ObjectId,
    /// Stop once the plan has passed.
    pub plan_only: bool,
    /// Let setup run for changed dependencies, whatever the mandate says.
    pub allow_dependencies: bool,
}

impl Session {
    /// Checks the configuration, the models and the jail, and records a new run.
    pub fn begin(project: Project, request: Request, listener: Arc<dyn Listener>) -> Result<Self> {
        let needed = if request.plan_only {
            &[Role::Worker, Role::Planner][..]
        } else {
            &[Role::Worker]
        };
        let crew = Crew::prepare(&project, needed)?;
        Gate::preflight(&project, request.base, &Options::from(&request.order))?;

        if project
            .host
            .repo
            .reference("refs/heads/ringfence")?
            .is_some()
        {
            return Err(RunError::BranchInTheWay);
        }
        if project.host.interrupted.load(Ordering::Relaxed) {
            return Err(GateError::Interrupted.into());
        }

        let journal = Journal::open(&project.host.repo.state_dir())?;
        let lock = journal.lock(&request.order.id)?;
        let earlier = journal.open_runs(&request.order.id)?;
        let earlier = earlier
            .iter()
            .map(|id| Run::load(&journal, id))
            .collect::<Result<Vec<_>>>()?;
        let start = Start {
            rulings: standing_rulings(&journal, &request.order)?,
            ..describe(&project, request, &crew, &journal)?
        };
        let order = start.order.clone();
        let path = order.path.as_ref().map(|path| path.to_string_lossy());
        let started = Event::Started(Box::new(start));
        let id = journal.begin(
            &Claim {
                id: &order.id,
                text: &order.text,
                path: path.as_deref(),
            },
            &started,
        )?;
        supersede(&journal, &earlier, &id)?;

        let recorder = Recorder::new(journal, id, lock, listener.clone())?;
        listener.event(&recorder.run(), &started);
        Ok(Self::new(project, crew, recorder))
    }
}

fn describe(project: &Project, request: Request, crew: &Crew, journal: &Journal) -> Result<Start> {
    let (repo, mandate) = (&project.host.repo, &project.config.mandate);
    let mut components = Vec::new();
    for source in crew.components() {
        components.push(keep_component(journal, source)?);
    }
    components.sort();
    components.dedup();
    let stop_classes = STOP_CLASSES
        .into_iter()
        .chain(mandate.stop.iter().map(String::as_str));
    Ok(Start {
        version: env!("CARGO_PKG_VERSION").into(),
        order: request.order,
        base: request.base,
        target: repo.current_branch()?,
        config: journal.put(project.config.text().as_bytes())?,
        config_file: match &project.rules {
            Rules::File(path) => Some(std::path::absolute(path).unwrap_or_else(|_| path.clone())),
            _ => None,
        },
        components,
        roles: crew.roles(),
        fix_rounds: mandate.fix_rounds,
        budget: mandate.budget,
        stop_classes: stop_classes.map(normal_class).collect(),
        spike: mandate.spike,
        rulings: Vec::new(),
        plan_only: request.plan_only,
        allow_dependencies: request.allow_dependencies,
        left_out: repo
            .uncommitted()?
            .iter()
            .map(ToString::to_string)
            .collect(),
    })
}

/// What a person ruled in the order's last run, unless its id has since passed to other work.
fn standing_rulings(journal: &Journal, order: &Order) -> Result<Vec<String>> {
    let last = journal
        .runs_of(&order.id)?
        .pop()
        .map(|id| Run::load(journal, &id))
        .transpose()?
        .filter(|run| !run.is_foreign());
    let same_work = last.filter(|run| !run.is_closed() || run.start.order.text == order.text);
    Ok(same_work.as_ref().map(Run::rulings).unwrap_or_default())
}

fn supersede(journal: &Journal, earlier: &[Run], by: &RunId) -> Result<()> {
    for run in earlier
        .iter()
        .filter(|run| !matches!(run.ending, Some(Ending::Superseded(_))))
    {
        journal.append(
            &run.id,
            &Event::Ended {
                ending: Ending::Superseded(by.to_string()),
            },
        )?;
    }
    Ok(())
}
