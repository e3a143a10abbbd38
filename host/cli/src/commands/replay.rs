use ringfence_check::Verdict;
use ringfence_gate::Watch;
use ringfence_journal::RunId;
use ringfence_run::replay::{Replay, replay};
use serde::Serialize;

use super::gate::show_progress;
use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::{self, RunFormat, describe};
use crate::terminal::{self, BAD, GOOD, Inert, UNSURE, count};

/// How many remarks of a kind the text lists.
const LISTED: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run, or an order for its latest run
    run: String,
    /// Run the gates' commands again too, in the jail
    #[arg(long)]
    execute: bool,
    #[arg(long, value_enum, default_value_t)]
    format: RunFormat,
}

#[derive(Serialize)]
struct Object<'a> {
    run: &'a RunId,
    verdict: Verdict,
    #[serde(flatten)]
    replay: &'a Replay,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let host = context::host()?;
    let (journal, run) = &runs::locate(&host, &args.run)?;
    let execute = args.execute.then(|| {
        context::catch_interrupts(&host);
        Watch {
            progress: &show_progress,
            deadline: None,
        }
    });
    let refused =
        |error: ringfence_run::RunError| CliError::evidence("cannot replay the run", error.into());
    let replay = &replay(&host, journal, run, execute).map_err(refused)?;
    let verdict = replay.verdict();
    match args.format {
        RunFormat::Json => terminal::print_json(&Object {
            run,
            verdict,
            replay,
        })?,
        RunFormat::Text => terminal::print(text(run, replay))?,
    }
    Ok(verdict.into())
}

fn text(run: &RunId, replay: &Replay) -> String {
    let mut text = match replay.verdict() {
        Verdict::Pass => {
            format!("{GOOD}same:{GOOD:#} run {run} replays to the same decisions, fuel and trees\n")
        }
        Verdict::Fail => {
            format!("{BAD}different:{BAD:#} run {run} does not replay as it was recorded\n")
        }
        Verdict::Inconclusive => {
            format!("{UNSURE}inconclusive:{UNSURE:#} some of run {run} cannot be replayed\n")
        }
    };
    let done = &replay.replayed;
    let amounts = [
        (done.actions, "agent action"),
        (done.calls, "model call"),
        (done.decisions, "policy decision"),
        (done.checks, "check"),
        (done.runner_calls, "runner call"),
        (done.gates, "whole gate"),
    ];
    let amounts = amounts.iter().filter(|(number, _)| *number > 0);
    let amounts = Vec::from_iter(amounts.map(|(number, noun)| count(*number, noun)));
    if !amounts.is_empty() {
        text += &format!("  replayed {}\n", amounts.join(", "));
    }
    for it in &replay.from_journal {
        let (kind, name, digest) = (
            Inert(&it.kind),
            Inert(&it.name),
            describe::short(&it.digest),
        );
        text +=
            &format!("  {kind} {name} {digest} is not built in here, and came from the journal\n");
    }
    for (how, remarks) in [
        ("differs", &replay.differences),
        ("is unchecked", &replay.unchecked),
    ] {
        for remark in remarks.iter().take(LISTED) {
            text += &format!(
                "  event {} {how}: {}\n",
                remark.event,
                Inert(&remark.message)
            );
        }
        if remarks.len() > LISTED {
            text += &format!("  and {} more\n", remarks.len() - LISTED);
        }
    }
    text
}
