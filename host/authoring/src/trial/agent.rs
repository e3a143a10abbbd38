//! Answers an agent's actions with a case's events. No action is carried out.

use bstr::ByteSlice;
use ringfence_runtime::Role;
use ringfence_runtime::agent::{Action, Command, Ending, Event, Exit, Instance, Model, Ran, Task};
use ringfence_runtime::chat::{Reply, Stop};
use serde::Deserialize;
use serde_json::Value;

use super::case::{Case, Named};
use super::chat::Turn;
use super::transcript::{flags, variables};
use super::{CaseError, CaseRun, CaseRunner, Input, Transcript};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Round {
    role: Option<Named<Role>>,
    prompt: String,
    command: Option<String>,
    model: Option<String>,
    provider: Option<String>,
    events: Vec<ScriptedEvent>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
enum ScriptedEvent {
    Replied(Turn),
    TooLong,
    Ran {
        exit: i32,
        #[serde(default)]
        output: String,
        answer: Option<Value>,
    },
    Stopped(String),
    Content(String),
    Written,
    Opened(String),
    Heard(Vec<String>),
    Refused(String),
}

impl Input for Round {
    fn play(self, case: &Case, runner: &CaseRunner, run: &mut CaseRun) -> Result<(), CaseError> {
        let provider = self.provider.unwrap_or("openai-chat".into());
        let task = Task {
            role: self.role.map_or(Role::Worker, |role| role.0),
            prompt: self.prompt,
            command: self.command,
            model: self.model.map(|name| Model { name, provider }),
        };
        let (mut agent, mut action) =
            Instance::start(&runner.plugin, &case.settings.to_json(), &task)?;
        run.transcript.action(&action);
        for event in self.events {
            if let Action::Finish(_) = action {
                return Err(CaseError::NoResult(
                    "it finished before the case's last event".into(),
                ));
            }
            action = agent.step(&event.into())?;
            run.transcript.action(&action);
        }
        Ok(())
    }
}

impl From<ScriptedEvent> for Event {
    fn from(happened: ScriptedEvent) -> Self {
        match happened {
            ScriptedEvent::Replied(turn) => Self::Replied(Reply {
                turn: turn.into(),
                stop: Stop::Complete,
                usage: None,
            }),
            ScriptedEvent::TooLong => Self::TooLong,
            ScriptedEvent::Ran {
                exit,
                output,
                answer,
            } => Self::Ran(Ran {
                exit: Exit::Code(exit),
                output,
                answer: answer.map(|answer| answer.to_string()),
            }),
            ScriptedEvent::Stopped(reason) => Self::Ran(Ran {
                exit: Exit::Stopped(reason),
                output: String::new(),
                answer: None,
            }),
            ScriptedEvent::Content(text) => Self::Content(text.into()),
            ScriptedEvent::Written => Self::Written,
            ScriptedEvent::Opened(folder) => Self::Opened(folder),
            ScriptedEvent::Heard(lines) => Self::Heard(lines),
            ScriptedEvent::Refused(reason) => Self::Refused(reason),
        }
    }
}

impl Transcript {
    fn action(&mut self, action: &Action) {
        self.line(match action {
            Action::Ask(_) => "ask".into(),
            Action::Run(command) => format!("run {}", words(command)),
            Action::Read(path) => format!("read {path}"),
            Action::Write(file) => format!("write {} {:?}", file.path, file.content.as_bstr()),
            Action::Open(command) => format!("open {}", words(command)),
            Action::Talk(lines) => format!("talk {lines:?}"),
            Action::Close => "close".into(),
            Action::Finish(Ending::Answered(answer)) => format!("finish: answered {answer}"),
            Action::Finish(Ending::Done) => "finish: done".into(),
            Action::Finish(Ending::Broke(reason)) => format!("finish: broke, since {reason}"),
        });
        if let Action::Ask(conversation) = action {
            self.conversation(conversation);
        }
    }
}

fn words(command: &Command) -> String {
    let limit = command
        .timeout_seconds
        .map(|seconds| format!(", for at most {seconds} s"));
    let access = flags([(command.model_access, "with access to the model")]);
    format!(
        "{:?}{}{}{access}",
        command.script,
        variables(&command.env),
        limit.unwrap_or_default()
    )
}
