//! `ringfence doctor`: tries each part of the set-up, and goes on after one fails.

mod agent;
mod model;

use std::fmt::Display;
use std::sync::atomic::Ordering::Relaxed;

use ringfence_config::{FILE_NAME, Trust};
use ringfence_jail::{Jail, User};
use ringfence_project::{Project, Rules};
use ringfence_run::record::role_name;
use ringfence_workspace::{Prepared, Recipe, Workspaces};

use crate::context::{self, ConfigOption};
use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, BAD, GOOD, Inert, UNSURE};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    config: ConfigOption,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let project = args.config.open(context::host()?, Rules::WorkingTree)?;
    context::catch_interrupts(&project.host);
    let config = &project.config;
    let mut report = Report {
        project: &project,
        exit: Exit::Pass,
    };

    let workspaces = report.part("jail", || {
        Ok(("runs commands".into(), open_workspaces(&project)?))
    })?;
    for name in config.models.keys() {
        report.part(format_args!("model {name}"), || {
            Ok((model::try_out(&project, name)?, ()))
        })?;
    }
    let base = match workspaces.filter(|_| config.roles.iter().next().is_some()) {
        Some(workspaces) => report.part("workspace", || {
            Ok(("prepared from HEAD".into(), prepare(&project, &workspaces)?))
        })?,
        None => None,
    };
    for (role, table) in ringfence_agent::roles(&config.roles) {
        let part = format!("{} ({})", role_name(role), table.agent);
        match &base {
            Some(base) => {
                _ = report.part(part, || {
                    Ok((agent::try_out(&project, base, role, table)?, ()))
                })?
            }
            None => note(part, "not tried, for want of a workspace")?,
        }
    }
    if config.roles.worker.is_none() {
        note(
            "worker",
            format_args!("none; `ringfence run` needs [roles.worker] in {FILE_NAME}"),
        )?;
    }
    Ok(report.exit)
}

struct Report<'a> {
    project: &'a Project,
    exit: Exit,
}

impl Report<'_> {
    /// Tries one part and prints how it went. Only an interruption or a closed output is an error.
    fn part<T>(
        &mut self,
        name: impl Display,
        trial: impl FnOnce() -> Result<(String, T), CliError>,
    ) -> Result<Option<T>, CliError> {
        let (name, result) = (Inert(name), trial());
        if self.project.host.interrupted.load(Relaxed) {
            return Err(CliError::inconclusive("interrupted"));
        }
        match result {
            Ok((found, value)) => terminal::print(format_args!(
                "{GOOD}ok{GOOD:#}    {name}: {}\n",
                Inert(found)
            ))
            .map(|()| Some(value)),
            Err(error) => {
                terminal::print(format_args!("{BAD}FAIL{BAD:#}  {name}\n"))?;
                error.report();
                self.exit = Exit::Fail;
                Ok(None)
            }
        }
    }
}

fn note(name: impl Display, text: impl Display) -> Result<(), CliError> {
    terminal::print(format_args!(
        "{UNSURE}note{UNSURE:#}  {}: {text}\n",
        Inert(name)
    ))
}

fn open_workspaces(project: &Project) -> Result<Workspaces, CliError> {
    let (repo, home) = (&project.host.repo, &project.host.home);
    let user = User::current(repo.root(), repo.common_dir(), home);
    let jail = Jail::new(&project.config.jail, &Trust::load(home)?, user)?;
    Ok(Workspaces::open(repo, &jail)?)
}

/// An agent may be something that setup installs. The next run finds this base cached.
fn prepare(project: &Project, workspaces: &Workspaces) -> Result<Prepared, CliError> {
    let setup = project
        .config
        .setup()
        .map(|setup| workspaces.jail().command("setup", setup))
        .transpose()?;
    let on_setup = &|| terminal::tell("Running `commands.setup`…\n");
    let recipe = Recipe {
        on_setup,
        ..Recipe::new(project.host.repo.head()?, setup.as_ref())
    };
    Ok(workspaces.prepare(&recipe, &project.host.interrupted)?)
}
