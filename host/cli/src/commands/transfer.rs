//! `export` and `import`: a run as one file.

use std::path::{Path, PathBuf};

use ringfence_evidence::{Imported, Keys, Secrets};
use ringfence_project::Host;

use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::{self, RunFormat};
use crate::terminal::{self, Inert, UNSURE};

#[derive(clap::Subcommand)]
pub(crate) enum Transfer {
    /// Write a run with its commits, journal and artifacts to one signed file
    Export {
        /// A run, or an order for its latest run
        run: String,
        /// The default is RUN.tar.gz
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Write it even if a file, a reply or an output in it holds a secret
        #[arg(long)]
        allow_secrets: bool,
    },
    /// Check exported runs, and add them to this repository
    Import {
        /// Files that `export` wrote. One that is refused does not hold up the others
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Believe the verdicts of exporters whose public keys are in this file, as you do your own
        #[arg(long, value_name = "FILE")]
        key: Option<PathBuf>,
        #[arg(long, value_enum, default_value_t)]
        format: RunFormat,
    },
}

pub(crate) fn run(transfer: Transfer) -> Result<Exit, CliError> {
    let host = context::host()?;
    match transfer {
        Transfer::Export {
            run,
            output,
            allow_secrets,
        } => {
            let secrets = if allow_secrets {
                Secrets::Allow
            } else {
                Secrets::Refuse
            };
            let refused = |error| CliError::evidence("cannot export the run", error);
            let (journal, run) = runs::locate(&host, &run)?;
            let path = output.unwrap_or_else(|| format!("{run}.tar.gz").into());
            ringfence_evidence::export(&host, &journal, &run, &path, secrets).map_err(refused)?;
            terminal::print(format_args!("{}\n", Inert(path.display())))?;
            Ok(Exit::Pass)
        }
        Transfer::Import { files, key, format } => {
            let named = key.map(|path| Keys::read(&path)).transpose()?;
            let trusted = Keys::own(&host.home)?.and(named.unwrap_or_default());
            let mut exit = Exit::Pass;
            for file in &files {
                if let Err(error) = import(&host, file, &trusted, format) {
                    if format == RunFormat::Json {
                        terminal::print_json(&error.to_json())?;
                    }
                    let refused = error.report();
                    exit = if exit == Exit::Fail { exit } else { refused };
                }
            }
            Ok(exit)
        }
    }
}

fn import(host: &Host, file: &Path, trusted: &Keys, format: RunFormat) -> Result<(), CliError> {
    let refused = |error| CliError::import(file, error);
    let Imported { run, is_new } =
        ringfence_evidence::import(host, file, trusted).map_err(refused)?;
    if !is_new {
        terminal::tell(format_args!(
            "Run {} is here already. Nothing changed.\n",
            run.id
        ));
    } else if let Some(stranger) = run.stranger() {
        terminal::tell(format_args!(
            "{UNSURE}note:{UNSURE:#} run {} comes from the key {}, which `--key` does not name.\n      \
             So `accept` and `attest` gate it here, without its order's may-change, held-out tests or probes.\n",
            run.id,
            Inert(stranger)
        ));
    }
    runs::outcome::print(&run, &host.journal()?, format).map(drop)
}
