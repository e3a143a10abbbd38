//! `watch`: wakes each waiting run whose wait is over.

use ringfence_run::Backlog;

use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::reporter::Reporter;
use crate::runs::unattended::WorkOptions;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Do what is due and exit, for cron, systemd or launchd
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    work: WorkOptions,
}

pub(crate) fn run(Args { once, work }: Args) -> Result<Exit, CliError> {
    let host = context::host()?;
    context::catch_interrupts(&host);
    let reporter = Reporter::for_watch(&work);
    Backlog::watch(&host, work.jobs, once, &reporter)?;
    Ok(Exit::most_urgent(reporter.troubles()))
}
