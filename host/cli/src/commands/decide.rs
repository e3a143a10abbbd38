//! `accept`, `reject` and `revert`: a person's last word.

use clap::builder::NonEmptyStringValueParser;
use ringfence_journal::Journal;
use ringfence_project::Host;
use ringfence_run::decide::{self, Acceptance, Accepted};
use ringfence_run::{Run, RunError};

use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::progress::Progress;
use crate::runs::{self, RunFormat};
use crate::terminal::{self, GOOD, Inert};

#[derive(clap::Subcommand)]
pub(crate) enum Decide {
    /// Squash runs onto the branch that they started on, and tag them
    Accept {
        /// Runs, or orders for their latest runs. All land, or none
        #[arg(value_name = "RUN", required = true)]
        runs: Vec<String>,
        /// Take work that did not pass, for this reason. Its verdict stays
        #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
        risk: Option<String>,
        /// Write to this new branch instead, as for a pull request
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        /// Allow changes to these existing tests, and gate the run again
        #[arg(long, value_name = "GLOB")]
        may_change: Vec<String>,
        /// Accept only up to this milestone
        #[arg(long, value_name = "N")]
        milestone: Option<usize>,
        #[arg(long, value_enum, default_value_t)]
        format: RunFormat,
    },
    /// Turn a run down, and close its order
    Reject {
        /// A run, or an order for its latest run
        run: String,
        /// Turn down only this milestone and those after it
        #[arg(long, value_name = "N")]
        milestone: Option<usize>,
        #[arg(long, value_enum, default_value_t)]
        format: RunFormat,
    },
    /// Undo an accepted milestone with a new commit
    Revert {
        /// A run, or an order for its latest run
        run: String,
        /// The default is the last that still stands
        #[arg(long, value_name = "N")]
        milestone: Option<usize>,
        #[arg(long, value_enum, default_value_t)]
        format: RunFormat,
    },
}

pub(crate) fn run(decision: Decide) -> Result<Exit, CliError> {
    let host = context::host()?;
    context::catch_interrupts(&host);
    match decision {
        Decide::Accept {
            runs,
            risk,
            branch,
            may_change,
            milestone,
            format,
        } => {
            accept(
                &host,
                &runs,
                &Acceptance {
                    risk,
                    branch,
                    may_change,
                    milestone,
                },
                format,
            )?;
        }
        Decide::Reject {
            run,
            milestone,
            format,
        } => {
            let run = decide::reject(&host, &run, milestone, Progress::new(None))?;
            match format {
                RunFormat::Text => terminal::print(rejected(&run, milestone))?,
                RunFormat::Json => print_json(&host, &run)?,
            }
        }
        Decide::Revert {
            run,
            milestone,
            format,
        } => revert(&host, &run, milestone, format)?,
    }
    Ok(Exit::Pass)
}

pub(crate) fn accept(
    host: &Host,
    names: &[String],
    how: &Acceptance,
    format: RunFormat,
) -> Result<(), CliError> {
    let outcome = decide::accept(host, names, how, Progress::new(None));
    if format == RunFormat::Json && matches!(outcome, Err(RunError::Regate(_))) {
        names
            .iter()
            .try_for_each(|name| print_json(host, &runs::find(host, name)?.1))?;
    }
    for accepted in outcome? {
        match format {
            RunFormat::Text => terminal::print(landed(&accepted))?,
            RunFormat::Json => print_json(host, &accepted.run)?,
        }
        ringfence_evidence::note_accepted(host, &accepted.run.id).map_err(|error| {
            CliError::inconclusive("the work has landed, but its attestation was not written")
                .because(&error)
                .hint("mend that, and repeat this `accept`; nothing lands twice")
        })?;
    }
    Ok(())
}

fn revert(
    host: &Host,
    name: &str,
    milestone: Option<usize>,
    format: RunFormat,
) -> Result<(), CliError> {
    let (branch, commit) = decide::revert(host, name, milestone, Progress::new(None))?;
    let (_, run) = runs::find(host, name)?;
    let prove = "`ringfence gate --base HEAD~ --attest`";
    match format {
        RunFormat::Text => terminal::print(format_args!(
            "Reverted in {} on {}.\nNo gate judged it. If the branch demands proof, run {prove} there.\n",
            commit.short(),
            Inert(branch)
        ))?,
        RunFormat::Json => print_json(host, &run)?,
    }
    ringfence_evidence::note_reverted(host, &run, commit).map_err(|error| {
        CliError::inconclusive("the work is reverted, but its attestation was not written")
            .because(&error)
            .hint(format_args!("mend that, and run {prove}"))
    })
}

fn rejected(run: &Run, milestone: Option<usize>) -> String {
    match milestone {
        Some(first) => format!("Rejected run {} from milestone {first} on.\n", run.id),
        None => format!("Rejected run {}.\n", run.id),
    }
}

fn landed(Accepted { run, tags }: &Accepted) -> String {
    if tags.is_empty() {
        return format!("Run {} was accepted before. Nothing changed.\n", run.id);
    }
    let landed = run.milestones.iter().filter_map(|stage| {
        let (branch, commit) = stage.landed.as_ref()?;
        let (title, commit, branch) = (Inert(&stage.goal.title), commit.short(), Inert(branch));
        Some(format!(
            "{GOOD}accepted:{GOOD:#} {title}\n  {commit} on {branch}"
        ))
    });
    let landed = Vec::from_iter(landed);
    let new = landed[landed.len() - tags.len()..].iter().zip(tags);
    new.map(|(text, tag)| format!("{text}, tagged {tag}\n"))
        .collect()
}

fn print_json(host: &Host, run: &Run) -> Result<(), CliError> {
    let journal = Journal::open(&host.repo.state_dir())?;
    terminal::print_json(&run.summary(&journal)?)
}
