//! Conveniences on the generated types.

use std::fmt;

use super::{Command, Ending, Event, Exit, Model, Task};
use crate::Failure;

impl Task {
    /// The role's command, for an agent that cannot do without one.
    ///
    /// ```
    /// # use ringfence_sdk::agent::testing;
    /// assert!(testing::task(" ").required_command().is_err());
    /// ```
    pub fn required_command(&self) -> Result<&str, Failure> {
        let command = self
            .command
            .as_deref()
            .filter(|command| !command.trim().is_empty());
        command.ok_or_else(|| Failure::Settings("it needs a `command` to run".into()))
    }

    /// The role's model, for an agent that cannot do without one.
    ///
    /// ```
    /// # use ringfence_sdk::agent::{Task, testing};
    /// assert!(Task { model: None, ..testing::task("") }.required_model().is_err());
    /// ```
    pub fn required_model(&self) -> Result<&Model, Failure> {
        self.model.as_ref().ok_or_else(|| {
            Failure::Settings("it needs a `model`, which names a table under [models]".into())
        })
    }
}

impl Ending {
    /// The end of a round in which an action was refused, or answered with another's event.
    ///
    /// ```
    /// # use ringfence_sdk::agent::{Ending, Event};
    /// let ending = Ending::unexpected(Event::Refused("no such file".into()));
    /// assert_eq!(ending, Ending::Broke("no such file".into()));
    /// ```
    pub fn unexpected(event: Event) -> Self {
        Self::Broke(match event {
            Event::Refused(reason) => reason,
            _ => "an event came that does not answer the last action".into(),
        })
    }
}

impl Command {
    /// A script with no time limit of its own and no way to the model.
    ///
    /// ```
    /// # use ringfence_sdk::agent::Command;
    /// let command = Command { timeout_seconds: Some(60), ..Command::new("make test") };
    /// assert!(!command.model_access);
    /// ```
    pub fn new(script: impl Into<String>) -> Self {
        Self {
            script: script.into(),
            env: Vec::new(),
            timeout_seconds: None,
            model_access: false,
        }
    }

    /// Sets a variable. Text that is handed over this way needs no quoting.
    ///
    /// ```
    /// # use ringfence_sdk::agent::Command;
    /// let command = Command::new(r#"grep -r -- "$WORD" ."#).env("WORD", "it's");
    /// assert_eq!(command.env, [("WORD".into(), "it's".into())]);
    /// ```
    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }
}

/// Reads on from the command's name.
impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Code(code) => write!(out, "exited with code {code}"),
            Self::Stopped(reason) => write!(out, "was stopped: {reason}"),
        }
    }
}
