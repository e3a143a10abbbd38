//! `drive`: the worker acts on a sandbox that another program keeps, as a benchmark's harness does.
//!
//! The model, its key and the budget stay here. There is no jail, gate or journal.

mod wire;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use ringfence_agent::MAX_ACTIONS;
use ringfence_config::Home;
use ringfence_gateway::nano_usd;
use ringfence_gateway::{Answer, CallError, Gateway, Model};
use ringfence_project::{Project, Rules};
use ringfence_record::Role;
use ringfence_repo::Repo;
use ringfence_runtime::agent::{Action, Ending, Event, Instance};
use ringfence_runtime::{Fault, Kind};

use self::wire::{Failure, Harness, Outgoing};
use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::memory_ledger::MemoryLedger;

const BROKE: &str = "the agent broke down";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A ringfence.toml with the worker, its model and the budget
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let scratch = tempfile::tempdir().map_err(|error| {
        CliError::inconclusive("cannot make a temporary folder").because(&error)
    })?;
    let host = context::host_of(Repo::create_from_files(scratch.path())?, Home::locate()?);
    let project = Project::open(host, Rules::File(args.config))?;
    let config = &project.config;
    let worker = config
        .roles
        .worker
        .as_ref()
        .and_then(|table| Some((table, table.model.as_ref()?)));
    let (table, model) = worker.ok_or_else(|| {
        config.problem(
            &["roles", "worker"],
            "`drive` needs `[roles.worker]` with a `model`",
        )
    })?;
    let mut harness = Harness::new();
    let model = Model::prepare(&project, model);
    if let Some(failure) = model.as_ref().err().and_then(Failure::of_preparing) {
        harness.say(&Outgoing::Failed(failure))?;
    }
    let model = model?;
    let plugin = project.plugin(Kind::Agent, &table.agent, &["roles", "worker", "agent"])?;

    let task = ringfence_agent::task(Role::Worker, table, Some(&model), harness.task()?);
    let budget = config.mandate.budget;
    let ledger = Arc::new(MemoryLedger::new(nano_usd(budget.usd()), budget.tokens));
    let mut gateway = Gateway::new(model, ledger.clone(), project.host.interrupted.clone());
    if let Some(deadline) = Instant::now().checked_add(budget.time) {
        gateway = gateway.until(deadline);
    }
    let agent = Instance::start(&plugin, &table.settings.to_json(), &task).map_err(broke)?;
    let answer = take_turn(agent, &gateway, &ledger, &mut harness)?;
    harness.say(&Outgoing::Finish(answer))?;
    Ok(Exit::Pass)
}

/// Does each of the agent's actions, from its first. Returns its answer, if it gives one.
fn take_turn(
    (mut agent, mut action): (Instance, Action),
    gateway: &Gateway,
    ledger: &MemoryLedger,
    harness: &mut Harness,
) -> Result<Option<String>, CliError> {
    for _ in 0..MAX_ACTIONS {
        let event = match action {
            Action::Ask(conversation) => {
                let answer = gateway.ask(&conversation);
                harness.say(&Outgoing::Spent(ledger.spent().into()))?;
                if let Some(failure) = answer.as_ref().err().and_then(Failure::of_call) {
                    harness.say(&Outgoing::Failed(failure))?;
                }
                event_of(answer)?
            }
            Action::Finish(Ending::Broke(reason)) => {
                return Err(CliError::inconclusive(BROKE).cause(reason));
            }
            Action::Finish(Ending::Answered(answer)) => return Ok(Some(answer)),
            Action::Finish(Ending::Done) => return Ok(None),
            action => harness.perform(action)?,
        };
        action = agent.step(&event).map_err(broke)?;
    }
    Err(CliError::inconclusive(format_args!(
        "the agent did not finish within {MAX_ACTIONS} actions"
    )))
}

fn event_of(answer: Result<Answer, CallError>) -> Result<Event, CliError> {
    match answer {
        Ok(answer) => Ok(Event::Replied(answer.reply)),
        Err(CallError::TooLong { .. }) => Ok(Event::TooLong),
        Err(error @ (CallError::BudgetSpent { .. } | CallError::OutOfTime)) => {
            Err(CliError::new(Exit::Stopped, "the budget is spent").because(&error))
        }
        Err(error) => Err(error.into()),
    }
}

fn broke(fault: Fault) -> CliError {
    CliError::inconclusive(BROKE).because(&fault)
}
