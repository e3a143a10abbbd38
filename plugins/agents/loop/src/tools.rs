//! Turns a model's call into actions, and their events into its result.

use ringfence_sdk::Role;
use ringfence_sdk::agent::{Action, Command, Event, Exit, NewFile, Ran, deciding_field};
use ringfence_sdk::chat::ToolCall;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::files::{Edit, Read};
use crate::schema;

/// Where a call stands.
pub(crate) enum Progress {
    /// The host has to do this.
    Needs(Action, Running),
    /// This is what the model is told.
    Over(Result<String, String>),
    /// The round ends with this answer.
    Finish(String),
}

impl Progress {
    pub(crate) fn failed(reason: impl Into<String>) -> Self {
        Self::Over(Err(reason.into()))
    }

    fn write(path: String, content: Vec<u8>, report: String) -> Self {
        Self::Needs(
            Action::Write(NewFile { path, content }),
            Running::Write { report },
        )
    }
}

/// A call that waits for an event.
pub(crate) enum Running {
    Shell,
    Search,
    Read(Read),
    Edit(Edit),
    Write { report: String },
}

#[derive(Deserialize)]
struct Shell {
    command: String,
    timeout: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    pattern: String,
    path: Option<String>,
    ignore_case: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Write {
    path: String,
    content: String,
}

/// Starts on a call, or says what is wrong with it.
pub(crate) fn begin(call: &ToolCall, role: Role, usual_timeout: u32) -> Result<Progress, String> {
    let run = |script: String, timeout: Option<u32>| {
        let timeout = timeout
            .filter(|&seconds| seconds > 0)
            .unwrap_or(usual_timeout);
        Action::Run(Command {
            timeout_seconds: Some(timeout),
            ..Command::new(script)
        })
    };
    Ok(match call.name.as_str() {
        "shell" => {
            let Shell { command, timeout } = arguments(call)?;
            Progress::Needs(run(command, timeout), Running::Shell)
        }
        "search" => Progress::Needs(
            run(arguments::<Search>(call)?.script(), None),
            Running::Search,
        ),
        "read" => {
            let read: Read = arguments(call)?;
            Progress::Needs(Action::Read(read.path.clone()), Running::Read(read))
        }
        "edit" => {
            let edit: Edit = arguments(call)?;
            Progress::Needs(Action::Read(edit.path.clone()), Running::Edit(edit))
        }
        "write" => {
            let Write { path, content } = arguments(call)?;
            let report = format!("Wrote {} bytes to {path}.", content.len());
            Progress::write(path, content.into(), report)
        }
        "finish" => Progress::Finish(answer(role, arguments(call)?)?),
        unknown => {
            let known: Vec<_> = schema::tools(role)
                .into_iter()
                .map(|tool| tool.name)
                .collect();
            return Err(format!(
                "There is no tool `{unknown}`. The tools are: {}.",
                known.join(", ")
            ));
        }
    })
}

fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, String> {
    serde_json::from_str::<Map<String, Value>>(&call.arguments)
        .map_err(|error| {
            format!(
                "The arguments of `{}` are not a valid JSON object: {error}.",
                call.name
            )
        })
        .and_then(|object| {
            serde_json::from_value(object.into())
                .map_err(|error| format!("The arguments of `{}` are wrong: {error}.", call.name))
        })
}

/// The host judges the answer. This catches the slip that would waste the whole round.
fn answer(role: Role, mut answer: Map<String, Value>) -> Result<String, String> {
    // Models that must fill every field give null for those they have nothing to say in.
    answer.retain(|_, value| !value.is_null());
    match (
        deciding_field(role).map(|field| (field, answer.get(field))),
        schema::choices(role),
    ) {
        (Some((field, given)), Some([one, other]))
            if !given.is_some_and(|given| given == one || given == other) =>
        {
            Err(format!("`{field}` must be \"{one}\" or \"{other}\"."))
        }
        (Some((field, given)), None) if !given.is_some_and(Value::is_array) => {
            Err(format!("`{field}` must be a list."))
        }
        _ => Ok(Value::from(answer).to_string()),
    }
}

impl Search {
    fn script(&self) -> String {
        let case = if self.ignore_case == Some(true) {
            "i"
        } else {
            ""
        };
        let path = self
            .path
            .as_deref()
            .filter(|path| !path.is_empty())
            .unwrap_or(".");
        format!(
            "git grep --untracked -nIE{case} -e {} -- {}",
            shell_words::quote(&self.pattern),
            shell_words::quote(path)
        )
    }
}

impl Running {
    pub(crate) fn advance(self, event: Event) -> Progress {
        match (self, event) {
            (Self::Shell, Event::Ran(ran)) => Progress::Over(Ok(report(&ran))),
            (Self::Search, Event::Ran(ran)) => Progress::Over(match ran.exit {
                Exit::Code(0) => Ok(ran.output),
                Exit::Code(1) => Ok("No line matches.".into()),
                _ => Err(report(&ran)),
            }),
            (Self::Read(read), Event::Content(content)) => Progress::Over(read.show(&content)),
            (Self::Edit(edit), Event::Content(content)) => match edit.apply(&content) {
                Ok((edited, report)) => Progress::write(edit.path, edited, report),
                Err(reason) => Progress::failed(reason),
            },
            (Self::Write { report }, Event::Written) => Progress::Over(Ok(report)),
            (_, Event::Refused(reason)) => Progress::failed(reason),
            _ => Progress::failed("The tool gave no result."),
        }
    }
}

fn report(ran: &Ran) -> String {
    format!("{}\n[the command {}]", ran.output.trim_end(), ran.exit)
        .trim_start_matches('\n')
        .into()
}
