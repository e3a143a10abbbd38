//! What the caller hears of each step.

use std::fmt;

use ringfence_runtime::agent::{Action, Ending, Event};
use serde::{Deserialize, Serialize};

/// Hears of each step of a turn. An error from it ends the turn at once.
pub trait Observer {
    /// Why it cannot go on.
    type Error;

    /// Step `number` is about to be done. Numbers count from 1, and go on where a resumed turn
    /// does, so a turn that had to start over shows by its 1.
    fn before(&mut self, number: usize, intent: &Intent) -> Result<(), Self::Error>;

    /// The step was done. One that was cut short gets no such call, and is repeated on resuming.
    fn after(&mut self, performed: &Performed) -> Result<(), Self::Error>;

    /// The turn ends in the middle of a command, which had printed this.
    fn abandoned(&mut self, _output: &[u8]) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// An action, in short.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Intent {
    /// Call the model.
    Ask,
    /// Run a command to its end.
    Run {
        /// Its script.
        command: String,
    },
    /// Read a file.
    Read {
        /// As the agent named it.
        path: String,
    },
    /// Write a file.
    Write {
        /// As the agent named it.
        path: String,
    },
    /// Start a command to talk to.
    Open {
        /// Its script.
        command: String,
    },
    /// Exchange lines with it. These come in thousands, so progress displays may skip them.
    Talk,
    /// End it.
    Close,
}

impl Intent {
    /// The action in short, or the ending that it is.
    pub(crate) fn of(action: &Action) -> Result<Self, &Ending> {
        Ok(match action {
            Action::Ask(_) => Self::Ask,
            Action::Run(command) => Self::Run {
                command: command.script.clone(),
            },
            Action::Read(path) => Self::Read { path: path.clone() },
            Action::Write(file) => Self::Write {
                path: file.path.clone(),
            },
            Action::Open(command) => Self::Open {
                command: command.script.clone(),
            },
            Action::Talk(_) => Self::Talk,
            Action::Close => Self::Close,
            Action::Finish(ending) => return Err(ending),
        })
    }
}

/// One line for a person. It holds the agent's own text, control characters and all.
impl fmt::Display for Intent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ask => write!(out, "asks the model"),
            Self::Run { command } => write!(out, "runs {command}"),
            Self::Read { path } => write!(out, "reads {path}"),
            Self::Write { path } => write!(out, "writes {path}"),
            Self::Open { command } => write!(out, "starts {command}"),
            Self::Talk => write!(out, "talks to its program"),
            Self::Close => write!(out, "ends its program"),
        }
    }
}

/// A step that was done.
#[derive(Clone, Debug, PartialEq)]
pub struct Performed {
    /// What came of it, with any output whole.
    pub event: Event,
    /// What the component used in choosing it.
    pub fuel: u64,
    /// Whether the workspace may have changed. What an opened command does counts when it ends.
    pub changed: bool,
}
