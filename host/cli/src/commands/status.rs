//! `status`: one run as it stands, or the register of all.

use ringfence_run::record::{State, Summary};

use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::{self, RunFormat, count, money, outcome};
use crate::terminal::{self, FAINT, Inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run, or an order for its latest run. The default is every run
    run: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: RunFormat,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let host = context::host()?;
    if let Some(name) = args.run {
        let (journal, run) = runs::find(&host, &name)?;
        outcome::print(&run, &journal, args.format)?;
        return Ok(Exit::Pass);
    }
    let all = runs::journal(&host)?
        .map(|journal| Summary::all(&journal))
        .transpose()?
        .unwrap_or_default();
    match args.format {
        RunFormat::Json => {
            terminal::print(all.iter().map(terminal::json_line).collect::<String>())?
        }
        RunFormat::Text if all.is_empty() => {
            terminal::print("No runs yet. Start one with `ringfence run ORDER.md`.\n")?
        }
        RunFormat::Text => terminal::print(register(&all))?,
    }
    Ok(Exit::Pass)
}

fn register(all: &[Summary]) -> String {
    let width = all
        .iter()
        .map(|summary| summary.run.to_string().len())
        .max()
        .unwrap_or(0);
    let heading = format!(
        "{FAINT}{:width$}  {:12}  {:11}  {:10}  {:>6}  {:>8}  order{FAINT:#}\n",
        "run", "state", "owner", "commit", "rounds", "spent"
    );
    all.iter()
        .fold(heading, |text, summary| text + &entry(summary, width))
}

fn entry(summary: &Summary, width: usize) -> String {
    let Summary {
        run, state, rounds, ..
    } = summary;
    let (style, owner) = (
        outcome::style_of(*state),
        summary.owner.as_deref().unwrap_or("-"),
    );
    let commit = summary.commit.map_or("-".into(), |commit| commit.short());
    let mut text = format!(
        "{run:width$}  {style}{state:12}{style:#}  {owner:11}  {commit:10}  {rounds:6}  {:>8}  {}\n",
        money(summary.spent.usd),
        Inert(&summary.title)
    );
    let owed = summary.owed.iter().map(|owed| ("owed", owed.clone()));
    let unread = summary.unread.iter().map(|(reader, unread)| {
        (
            "mail",
            format!(
                "{} for the {reader}; see `ringfence mail {run}`",
                count(*unread, "message")
            ),
        )
    });
    let asked = summary
        .questions
        .iter()
        .map(|question| ("asks", question.text.clone()));
    let why = summary.reason.iter().filter(|_| *state != State::Ready);
    let why = why.map(|reason| ("why", reason.clone()));
    for (label, line) in why.chain(owed).chain(unread).chain(asked) {
        text += &format!(
            "  {FAINT}{label:4}{FAINT:#} {}\n",
            Inert(line.lines().next().unwrap_or_default())
        );
    }
    text
}
