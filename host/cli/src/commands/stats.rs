//! `stats`: how the nights have gone.

use ringfence_brief::Stats;

use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::{self, RunFormat};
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
        .map(|journal| Stats::of(journal, runs::warn_of_damage))
        .transpose()?
        .unwrap_or_default();
    match args.format {
        RunFormat::Text => terminal::print(stats)?,
        RunFormat::Json => terminal::print_json(&stats)?,
    }
    Ok(Exit::Pass)
}
