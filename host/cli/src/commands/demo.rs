//! `demo`: a real run that needs no key, network or project.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ringfence_config::Home;
use ringfence_project::{Project, Rules};
use ringfence_repo::Repo;
use ringfence_run::decide::Acceptance;
use ringfence_run::{Backlog, Request};

use super::decide;
use crate::context;
use crate::demo::{self, ScriptedModel};
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::reporter::Reporter;
use crate::runs::{RunFormat, outcome};
use crate::terminal::{self, Inert};

const INTRODUCTION: &str = "\
This is a real run on a copy of examples/duration, a small shell project with a bug.
The model is scripted: it makes the same edits every time, and needs no key or network.
The jail, the gates, the budget and the journal are the real ones.

";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Leave the project in this new folder, with the run undecided, to try `log` and `accept` yourself
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: RunFormat,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let failed =
        |error: io::Error| CliError::usage("cannot set up the demonstration").because(&error);
    let scratch = tempfile::tempdir().map_err(failed)?;
    let folder = args
        .keep
        .clone()
        .unwrap_or_else(|| scratch.path().join("duration"));
    fs::create_dir(&folder)
        .map_err(|error| failed(error).hint("name a folder that does not exist yet"))?;
    let model = ScriptedModel::start().map_err(failed)?;
    demo::copy_example(&folder, &model.address.to_string()).map_err(failed)?;

    let host = context::host_of(
        Repo::create_from_files(&folder)?,
        Home::at(&scratch.path().join("home")),
    );
    context::catch_interrupts(&host);
    terminal::tell(INTRODUCTION);
    let base = host.repo.head()?;
    let order = ringfence_config::parse_order(
        Path::new(demo::ORDER),
        &fs::read(folder.join(demo::ORDER)).map_err(failed)?,
    )?;
    let project = Project::open(host.clone(), Rules::Commit(base))?;
    let reporter = Reporter::default();
    let mut backlog = Backlog::begin(project, &Request::from_commit(base), &[order], &reporter)?;
    backlog.work(NonZeroUsize::MIN)?;
    let (journal, runs) = backlog.finish()?;
    let Some(run) = runs.first() else {
        return Ok(Exit::most_urgent(reporter.troubles()));
    };
    terminal::tell("\n");
    let exit = outcome::print(run, &journal, args.format)?;

    if args.keep.is_some() {
        terminal::tell(format_args!(
            "\nThe project is in {}. Try those commands there.\n",
            Inert(folder.display())
        ));
        return Ok(exit);
    }
    if exit == Exit::Pass && args.format == RunFormat::Text {
        terminal::tell(
            "\nThe demonstration accepts it for you. To decide yourself, run `ringfence demo --keep DIR`.\n",
        );
        decide::accept(
            &host,
            &[run.id.to_string()],
            &Acceptance::default(),
            args.format,
        )?;
    }
    // Workspaces hold folders that a plain removal cannot enter.
    ringfence_workspace::Workspaces::clear(&host.repo)?;
    Ok(exit)
}
