//! `log`: a run's events, and the artifacts that they name.

use std::io::{self, IsTerminal, Write};

use ringfence_journal::{Entry, Journal};
use ringfence_record::Event;
use ringfence_run::readable;
use serde::Serialize;

use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::{self, RunFormat, describe};
use crate::terminal::{self, FAINT};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run, or an order for its latest run
    run: String,
    /// Print one prompt, request, reply or output instead, by the digits that the log shows for it
    #[arg(long, value_name = "DIGEST", conflicts_with = "format")]
    artifact: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: RunFormat,
}

#[derive(Serialize)]
struct Line<'a> {
    at: String,
    #[serde(flatten)]
    event: &'a Event,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let (journal, run) = runs::find(&context::host()?, &args.run)?;
    if let Some(digits) = args.artifact {
        return print_artifact(&journal, &digits);
    }
    for Entry { at, event } in &journal.events::<Event>(&run.id)? {
        match args.format {
            RunFormat::Json => terminal::print_json(&Line {
                at: humantime::format_rfc3339_millis(*at).to_string(),
                event,
            })?,
            RunFormat::Text => {
                let lines = terminal::indented(&" ".repeat(24), &describe::event(event));
                terminal::print(format_args!(
                    "{FAINT}{}{FAINT:#}  {}",
                    humantime::format_rfc3339_seconds(*at),
                    lines.trim_start()
                ))?;
            }
        }
    }
    Ok(Exit::Pass)
}

fn print_artifact(journal: &Journal, digits: &str) -> Result<Exit, CliError> {
    let digest = journal.find_artifact(digits)?.ok_or_else(|| {
        CliError::usage(format_args!(
            "no one artifact's digest starts with `{digits}`"
        ))
        .hint("copy its digits from `ringfence log`")
    })?;
    let bytes = journal.get(&digest)?;
    // What passed between an agent, its model and its files is stored as it was, for replay.
    let (masker, bytes) = (journal.masker(), readable(&bytes));
    let shown = if is_media(&bytes) && !io::stdout().is_terminal() {
        masker.file(&bytes).into_owned()
    } else {
        masker.output(&bytes).into()
    };
    terminal::written(io::stdout().write_all(&shown))?;
    Ok(Exit::Pass)
}

/// Whether it is a screenshot, a video or a component, which only its own bytes will do for.
fn is_media(bytes: &[u8]) -> bool {
    let starts: [&[u8]; 6] = [
        b"\x89PNG",
        b"\xff\xd8\xff",
        b"GIF8",
        b"RIFF",
        b"\x1a\x45\xdf\xa3",
        b"\0asm",
    ];
    starts.iter().any(|start| bytes.starts_with(start)) || bytes.get(4..8) == Some(b"ftyp")
}
