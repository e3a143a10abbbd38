//! `report`: the briefs of runs, in the form that is asked for.

use std::fs;
use std::path::Path;

use ringfence_brief::{Brief, render};
use ringfence_journal::JournalError;

use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, Inert};
use crate::{context, runs};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Runs, or orders for their latest runs. The default is every run that waits for a decision
    #[arg(value_name = "RUN")]
    runs: Vec<String>,
    /// The default is text, or html with --open
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Save the page under the git directory and show it in a browser
    #[arg(long)]
    open: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// For a pull request. It leaves out what no agent may read
    Markdown,
    /// One page that loads nothing
    Html,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let format = args.format.unwrap_or(if args.open {
        Format::Html
    } else {
        Format::Text
    });
    if args.open && format != Format::Html {
        return Err(
            CliError::usage("`--open` shows only the HTML form").hint("leave out `--format`")
        );
    }
    let host = context::host()?;
    let (mut briefs, mut exit) = (Vec::new(), Exit::Pass);
    match (runs::journal(&host)?, args.runs.first()) {
        (Some(journal), first) => {
            let ids = match first {
                Some(_) => journal.resolve_each(&args.runs)?,
                None => journal.undecided()?,
            };
            let mut views = journal.views()?;
            for id in ids {
                ringfence_run::learn_secrets_of(&host, &journal, &id);
                match ringfence_brief::build(&host.repo, &journal, &mut views, &id) {
                    Ok(brief) => briefs.push(brief),
                    Err(error) if first.is_some() => return Err(error.into()),
                    Err(error) if error.is_damage() => runs::warn_of_damage(&id, &error),
                    Err(error) => exit = CliError::from(error).report(),
                }
            }
        }
        (None, Some(name)) => return Err(JournalError::UnknownRun(name.clone()).into()),
        (None, None) => {}
    }
    match format {
        Format::Text => terminal::print(render::text(&briefs))?,
        Format::Markdown => terminal::print(render::markdown(&briefs))?,
        Format::Html if args.open => open(&host.repo.state_dir().join("briefs"), &briefs)?,
        Format::Html => terminal::print(render::html(&briefs))?,
    }
    Ok(exit)
}

fn open(folder: &Path, briefs: &[Brief]) -> Result<(), CliError> {
    let name = if let [only] = briefs {
        &only.run
    } else {
        "runs"
    };
    let path = folder.join(format!("{name}.html"));
    let saved = ringfence_repo::make_folders(&folder.with_file_name(""), "briefs")
        .and_then(|()| fs::write(&path, render::html(briefs)));
    saved.map_err(|error| {
        CliError::inconclusive("cannot save the page")
            .because(&error)
            .hint("`--format html` prints it")
    })?;
    terminal::print(format_args!("{}\n", Inert(path.display())))?;
    if open::that_detached(&path).is_err() {
        terminal::tell("No browser could be started, so open that file yourself.\n");
    }
    Ok(())
}
