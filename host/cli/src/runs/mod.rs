//! What the commands that are about runs share: reading orders, and showing a run as it goes and ends.

pub(crate) mod cost;
pub(crate) mod describe;
pub(crate) mod limits;
pub(crate) mod orders;
pub(crate) mod outcome;
pub(crate) mod progress;
pub(crate) mod reporter;
pub(crate) mod unattended;

use std::time::Duration;

use ringfence_journal::{Journal, JournalError, RunId};
use ringfence_project::Host;
use ringfence_run::{Run, RunError};

use crate::error::CliError;
pub(crate) use crate::terminal::count;
use crate::terminal::{self, UNSURE};

/// The `--format` of commands that print runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum RunFormat {
    /// For people
    #[default]
    Text,
    /// One object on each line
    Json,
}

/// The repository's journal, if it has one. Reading about runs never makes one.
pub(crate) fn journal(host: &Host) -> Result<Option<Journal>, CliError> {
    let exists = Journal::exists(&host.repo.state_dir());
    Ok(exists.then(|| host.journal()).transpose()?)
}

/// The run of this name, or the latest run of the order of this name.
pub(crate) fn find(host: &Host, name: &str) -> Result<(Journal, Run), CliError> {
    let (journal, id) = locate(host, name)?;
    let run = Run::load(&journal, &id)?;
    Ok((journal, run))
}

/// As [`find`], without reading the run.
pub(crate) fn locate(host: &Host, name: &str) -> Result<(Journal, RunId), CliError> {
    let journal = journal(host)?.ok_or_else(|| JournalError::UnknownRun(name.into()))?;
    let id = journal.resolve(name)?;
    ringfence_run::learn_secrets_of(host, &journal, &id);
    Ok((journal, id))
}

/// What was read of one run among many. A damaged one is left out, with a warning.
pub(crate) fn unless_damaged<T>(
    id: &RunId,
    read: Result<T, RunError>,
) -> Result<Option<T>, CliError> {
    match read {
        Err(error) if error.is_damage() => {
            terminal::tell(format_args!(
                "{UNSURE}warning:{UNSURE:#} run {id} is damaged, and is left out: {error}\n"
            ));
            Ok(None)
        }
        read => Ok(Some(read?)),
    }
}

/// Cents, or enough digits to show that a small amount is not nothing.
pub(crate) fn money(usd: f64) -> String {
    if usd > 0.0 && usd < 0.095 {
        format!("${usd:.4}")
    } else {
        format!("${usd:.2}")
    }
}

/// Tenths of a second while those matter, then `2m 5s`.
pub(crate) fn duration(time: Duration) -> String {
    match time.as_secs() {
        ..60 => format!("{:.1} s", time.as_secs_f64()),
        whole => humantime::format_duration(Duration::from_secs(whole)).to_string(),
    }
}

/// As [`duration`].
pub(crate) fn seconds(seconds: f64) -> String {
    duration(Duration::from_secs_f64(seconds))
}
