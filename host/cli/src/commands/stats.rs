//! `stats`: how the nights have gone.

use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::{self, RunFormat};
use crate::stats::Stats;
use crate::{context, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: RunFormat,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let journal = runs::journal(&context::host()?)?;
    let stats = journal
        .as_ref()
        .map(Stats::of)
        .transpose()?
        .unwrap_or_default();
    match args.format {
        RunFormat::Text => terminal::print(stats)?,
        RunFormat::Json => terminal::print_json(&stats)?,
    }
    Ok(Exit::Pass)
}
