//! `eval`: which configuration is worth its price.

mod plot;
mod table;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use ringfence_config::Home;
use ringfence_eval::{Evaluation, Score, Task, Trial, Variant};
use ringfence_repo::Repo;

use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::{RunFormat, money, orders, seconds};
use crate::terminal::{self, BAD, GOOD, Inert, UNSURE};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders of exercises in Exercism's layout, or orders with held-out tests, or folders of those
    #[arg(value_name = "TASKS", required = true)]
    tasks: Vec<PathBuf>,
    /// A configuration to measure. Name two or more; the first is the one to compare with
    #[arg(long = "config", value_name = "FILE", required = true)]
    configs: Vec<PathBuf>,
    /// How often each configuration works on each task
    #[arg(long, value_name = "N", default_value = "1")]
    trials: NonZeroUsize,
    /// How many tasks to work on at once
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// The folder for the runs, the results and the plot. Trials that it has are not run again
    #[arg(long, value_name = "DIR", default_value = "ringfence-eval")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: RunFormat,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let home = Home::locate()?;
    let mut variants: Vec<Variant> = Vec::new();
    for named in &args.configs {
        let variant = Variant::read(named)?;
        if variants.iter().all(|known| known.name != variant.name) {
            variants.push(variant);
        }
    }
    let evaluation = Evaluation {
        tasks: tasks(&args.tasks)?,
        variants,
        trials: args.trials,
        jobs: args.jobs,
        out: args.out,
    };
    let host_of = |repo| {
        let host = context::host_of(repo, home);
        context::catch_interrupts(&host);
        host
    };
    let trials = evaluation.run(host_of, tell)?;
    let scores = Score::of_each(
        evaluation.variants.iter().map(|variant| &variant.name[..]),
        &trials,
    );

    let plot = evaluation.out.join("plot.svg");
    fs::write(&plot, plot::svg(&scores, evaluation.tasks.len()))
        .map_err(|error| CliError::inconclusive("cannot save the plot").because(&error))?;
    match args.format {
        RunFormat::Json => {
            terminal::print_json(&serde_json::json!({"scores": scores, "trials": trials}))?
        }
        RunFormat::Text => terminal::print(format_args!(
            "{}\n{}\nThe plot is {}.\n",
            table::by_task(&scores, &trials),
            table::text(&scores, evaluation.tasks.len()),
            Inert(plot.display())
        ))?,
    }
    Ok(if scores.iter().any(|score| score.inconclusive > 0) {
        Exit::Inconclusive
    } else {
        Exit::Pass
    })
}

fn tasks(named: &[PathBuf]) -> Result<Vec<Task>, CliError> {
    let mut tasks = Vec::new();
    for path in named {
        let exercises = Task::exercises_in(path)?;
        if exercises.is_empty() {
            let (files, repo) = (orders::orders_in(path)?, Repo::discover()?);
            for file in files {
                tasks.push(Task::of_order(orders::read_file(&file)?, &repo)?);
            }
        }
        tasks.extend(exercises);
    }
    Ok(tasks)
}

fn tell(trial: &Trial) {
    let (style, word) = match trial.solved {
        Some(true) => (GOOD, "solved"),
        Some(false) if trial.is_falsely_claimed() => (BAD, "falsely claimed"),
        Some(false) => (BAD, "not solved"),
        None => (UNSURE, "inconclusive"),
    };
    let took = seconds(trial.seconds);
    terminal::tell(format_args!(
        "{style}{word:15}{style:#} {} under {} ({}, {took})\n",
        trial.run,
        Inert(&trial.config),
        money(trial.usd)
    ));
    if let Some(reason) = &trial.reason {
        terminal::tell(terminal::indented("    ", reason));
    }
}
