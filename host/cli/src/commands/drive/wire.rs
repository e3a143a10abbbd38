//! What `drive` and its harness say to each other: one JSON object on each line.

use std::io::{self, Lines, StdinLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ringfence_gateway::{CallError, PrepareError};
use ringfence_record::Spent;
use ringfence_runtime::agent::{Action, Event, Exit, Ran};
use serde::{Deserialize, Serialize};

use crate::error::CliError;
use crate::terminal;

/// Our lines. The first three are answered.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outgoing {
    Run {
        script: String,
        timeout_seconds: Option<u32>,
    },
    Read {
        path: String,
    },
    Write {
        path: String,
        base64: String,
    },
    Spent(Spent),
    Finish(Option<String>),
    Failed(Failure),
}

/// Why the model gave no answer, so that a harness does not count it against the agent.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Failure {
    Outage,
    BadKey,
    Rejected,
}

impl Failure {
    pub(super) fn of_preparing(error: &PrepareError) -> Option<Self> {
        match error {
            PrepareError::NoKey { .. }
            | PrepareError::UnfitKey { .. }
            | PrepareError::UntrustedKey { .. }
            | PrepareError::UntrustedOrigin { .. } => Some(Self::BadKey),
            _ => None,
        }
    }

    pub(super) fn of_call(error: &CallError) -> Option<Self> {
        match error {
            CallError::Outage { .. } => Some(Self::Outage),
            CallError::BadKey { .. } => Some(Self::BadKey),
            CallError::Rejected { .. } => Some(Self::Rejected),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Incoming {
    Task(String),
    Ran { code: i32, output: String },
    Content { base64: String },
    Written {},
    Refused(String),
}

pub(super) struct Harness(Lines<StdinLock<'static>>);

impl Harness {
    pub(super) fn new() -> Self {
        Self(io::stdin().lines())
    }

    pub(super) fn task(&mut self) -> Result<String, CliError> {
        match self.hear()? {
            Incoming::Task(text) => Ok(text),
            _ => Err(misheard("the first line is not the task")),
        }
    }

    pub(super) fn say(&self, said: &Outgoing) -> Result<(), CliError> {
        terminal::print_json(said)
    }

    pub(super) fn perform(&mut self, action: Action) -> Result<Event, CliError> {
        self.say(&match action {
            Action::Run(command) if !command.model_access && command.env.is_empty() => {
                Outgoing::Run {
                    script: command.script,
                    timeout_seconds: command.timeout_seconds,
                }
            }
            Action::Read(path) => Outgoing::Read { path },
            Action::Write(file) => Outgoing::Write {
                path: file.path,
                base64: STANDARD.encode(file.content),
            },
            _ => {
                return Err(CliError::usage(
                    "this agent starts a program of its own, which needs ringfence's jail",
                )
                .hint("use the `loop` agent"));
            }
        })?;
        Ok(match self.hear()? {
            Incoming::Ran { code, output } => Event::Ran(Ran {
                exit: Exit::Code(code),
                output,
                answer: None,
            }),
            Incoming::Content { base64 } => {
                Event::Content(STANDARD.decode(base64).map_err(misheard)?)
            }
            Incoming::Written {} => Event::Written,
            Incoming::Refused(reason) => Event::Refused(reason),
            Incoming::Task(_) => return Err(misheard("it sent a second task")),
        })
    }

    fn hear(&mut self) -> Result<Incoming, CliError> {
        let line = self
            .0
            .next()
            .ok_or_else(|| misheard("its output has ended"))?;
        serde_json::from_str(&line.map_err(misheard)?).map_err(misheard)
    }
}

fn misheard(cause: impl std::fmt::Display) -> CliError {
    CliError::inconclusive("cannot understand the harness")
        .cause(cause)
        .hint("docs/eval.md lists the lines that `drive` reads")
}
