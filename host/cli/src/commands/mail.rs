//! `send` and `mail`: a person's side of the mailbox.

use std::time::SystemTime;

use ringfence_journal::{Journal, StoredMessage};
use ringfence_project::Host;
use ringfence_record::{Draft, Message, Party, Run, RunView, State};
use ringfence_run::decide;
use serde::Serialize;

use crate::context;
use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::{self, RunFormat};
use crate::terminal::{self, FAINT, Inert, STRONG};

#[derive(clap::Subcommand)]
pub(crate) enum Mail {
    /// Leave a message for a run's next turn. It approves nothing
    Send {
        /// A run, or an order for its latest run
        run: String,
        /// What it is to know
        text: String,
        /// A file to hand over with it, as HEAD has it
        #[arg(long = "file", value_name = "PATH")]
        files: Vec<String>,
        /// A second message to this run with this id is dropped
        #[arg(long)]
        id: Option<String>,
        /// Write to the coordinator about the run, not to its worker
        #[arg(long)]
        coordinator: bool,
        #[arg(long, value_enum, default_value_t)]
        format: RunFormat,
    },
    /// Show the messages between orders, the coordinator and you
    Mail {
        /// Only those from, to or about this run's order
        run: Option<String>,
        #[arg(long, value_enum, default_value_t)]
        format: RunFormat,
    },
}

pub(crate) fn run(command: Mail) -> Result<Exit, CliError> {
    let host = context::host()?;
    match command {
        Mail::Send {
            run,
            text,
            files,
            id,
            coordinator,
            format,
        } => {
            let (journal, run) = runs::find(&host, &run)?;
            let to = if coordinator {
                Party::Coordinator
            } else {
                run.party()
            };
            let draft = Draft {
                to: to.to_string(),
                text,
                paths: files,
                id,
            };
            send(&host, &journal, &run, to, &draft, format)?;
        }
        Mail::Mail { run, format } => list(&host, run, format)?,
    }
    Ok(Exit::Pass)
}

fn send(
    host: &Host,
    journal: &Journal,
    run: &Run,
    to: Party,
    draft: &Draft,
    format: RunFormat,
) -> Result<(), CliError> {
    let (message, is_new) = decide::send(host, journal, run, to, draft)?;
    let news = if !is_new {
        "was sent before. Nothing changed.".into()
    } else if run.lacks_a_round() && message.to == run.party() {
        "is queued. No round is left, so it is read only after `rework`.".into()
    } else {
        format!("is queued. {}", when_read(&journal.view(run)?))
    };
    match format {
        RunFormat::Json => terminal::print_json(&message),
        RunFormat::Text => terminal::print(format_args!("Message {} {news}\n", message.id)),
    }
}

fn list(host: &Host, run: Option<String>, format: RunFormat) -> Result<(), CliError> {
    let run = run.map(|name| runs::find(host, &name)).transpose()?;
    let order = run.map(|(_, run)| run.start.order.id);
    let letters = match runs::journal(host)? {
        Some(journal) => decide::read_mail(&journal, order.as_deref())?,
        None => Vec::new(),
    };
    match format {
        RunFormat::Json => letters
            .iter()
            .try_for_each(|letter| terminal::print_json(&Listed::from(letter))),
        RunFormat::Text if letters.is_empty() => terminal::print("No messages.\n"),
        RunFormat::Text => terminal::print(Vec::from_iter(letters.iter().map(text)).join("\n")),
    }
}

fn when_read(run: &RunView) -> String {
    match (run.state, run.awaits) {
        (State::Running, _) => "It is read before the next turn, if there is one.".into(),
        (_, Some(_)) => "It is read when `ringfence watch` wakes the run.".into(),
        (state @ (State::Ready | State::Failed), None) => {
            format!("The run is {state}, so it is read only after `rework`.")
        }
        (state, None) => {
            format!("The run is {state}, so it is read only after `resume` or `rework`.")
        }
    }
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    message: &'a Message,
    queued: String,
    delivered: Option<String>,
    handled: Option<String>,
}

impl<'a> From<&'a StoredMessage<Message>> for Listed<'a> {
    fn from(letter: &'a StoredMessage<Message>) -> Self {
        Self {
            message: &letter.message,
            queued: time(letter.queued),
            delivered: letter.delivered.map(time),
            handled: letter.handled.map(time),
        }
    }
}

fn time(at: SystemTime) -> String {
    humantime::format_rfc3339_millis(at).to_string()
}

fn text(letter: &StoredMessage<Message>) -> String {
    let Message {
        from,
        to,
        text,
        references,
        ..
    } = &letter.message;
    let (step, at) = match (letter.handled, letter.delivered) {
        (Some(at), _) => ("handled", at),
        (None, Some(at)) => ("delivered", at),
        (None, None) => ("queued", letter.queued),
    };
    let is_named = matches!(from, Party::Order(_)) || matches!(to, Party::Order(_));
    let about = if is_named {
        String::new()
    } else {
        format!(", about order `{}`", letter.message.order)
    };
    let files = references
        .iter()
        .map(|file| format!("  {} at {}\n", Inert(&file.path), file.commit.short()));
    format!(
        "{STRONG}From {from} to {}{}{STRONG:#} {FAINT}({step} {}){FAINT:#}\n{}{}",
        Inert(to),
        Inert(about),
        humantime::format_rfc3339_seconds(at),
        terminal::indented("  | ", text),
        files.collect::<String>()
    )
}
