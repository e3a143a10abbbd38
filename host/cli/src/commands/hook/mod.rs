//! `ringfence hook`: has git, or a coding agent, run `check`.

mod agents;
mod git;
mod stop;

use std::env;
use std::path::Path;

use ringfence_config::files::{self, ANY_SIZE, Draft, FileError};
use ringfence_repo::Repo;

use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, Inert};

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// Check what is staged before each commit, beside any hook that is there
    Install {
        /// Also check this agent's work each time it stops
        #[arg(long, value_delimiter = ',')]
        agent: Vec<agents::Agent>,
    },
    /// Take out all that `install` added
    Uninstall,
    /// Answer an agent's stop hook
    #[command(hide = true)]
    Stop,
}

pub(crate) fn run(action: Action) -> Result<Exit, CliError> {
    match action {
        Action::Install { agent } => install(&Repo::discover()?, &agent)?,
        Action::Uninstall => uninstall(&Repo::discover()?)?,
        Action::Stop => return Ok(stop::answer()),
    }
    Ok(Exit::Pass)
}

fn install(repo: &Repo, agents: &[agents::Agent]) -> Result<(), CliError> {
    git::install(repo)?;
    agents.iter().try_for_each(|agent| agent.install(repo))
}

fn uninstall(repo: &Repo) -> Result<(), CliError> {
    let mut changed = git::uninstall(repo)?;
    for agent in <agents::Agent as clap::ValueEnum>::value_variants() {
        changed |= agent.uninstall(repo)?;
    }
    if !changed {
        terminal::print("No hook runs ringfence here.\n")?;
    }
    Ok(())
}

/// This program as a word for `sh`, to be written into `file`.
fn program(repo: &Repo, file: &Path) -> String {
    let on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join("ringfence").is_file());
    let may_be_committed = file.starts_with(repo.root()) && !file.starts_with(repo.common_dir());
    let exe = env::current_exe().unwrap_or_default();
    match exe.to_str().filter(|it| !it.contains('\n')) {
        // Editors start git with a short PATH, and an upgrade may move the program: try both.
        Some(exe) if !(on_path && may_be_committed) => {
            format!(
                "\"$(command -v {} || echo ringfence)\"",
                shell_words::quote(exe)
            )
        }
        _ => "ringfence".into(),
    }
}

fn say(repo: &Repo, done: &str, file: &Path) -> Result<(), CliError> {
    let file = file.strip_prefix(repo.root()).unwrap_or(file);
    terminal::print(format_args!("{done} {}.\n", Inert(file.display())))
}

fn cannot_change(FileError { path, source }: FileError) -> CliError {
    CliError::usage(format_args!("cannot change {}", path.display()))
        .because(&source)
        .hint("check that it is a file in a folder that you can write")
}

fn read(file: &Path) -> Result<Option<Vec<u8>>, CliError> {
    files::read_if_present(file, ANY_SIZE).map_err(cannot_change)
}

/// A file that is there keeps its mode. A link is refused, as it may serve other projects.
fn write(file: &Path, content: &[u8], new_mode: u32) -> Result<(), CliError> {
    let draft = Draft::with_mode(file, content, new_mode);
    draft.and_then(Draft::commit).map_err(cannot_change)
}
