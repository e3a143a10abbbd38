//! Gives a model tools for the shell and for files, and runs its calls until it finishes.

mod files;
mod history;
mod schema;
#[cfg(test)]
mod tests;
mod text;
mod tools;

use std::collections::VecDeque;
use std::num::NonZeroU32;

use ringfence_sdk::agent::{self, Action, Agent, Ending, Event, Task};
use ringfence_sdk::chat::{Conversation, Message, Reply, Stop, ToolCall, ToolResult};
use ringfence_sdk::{Failure, Role};
use serde::Deserialize;

use crate::history::History;
use crate::tools::{Progress, Running};

/// Replies in a row that may come to nothing before the round ends as broken.
const MAX_STUMBLES: u32 = 5;

/// A rough figure for code and English.
const BYTES_PER_TOKEN: usize = 4;

const CUT_OFF: &str = "Your reply was cut off at the output limit. Go on in smaller steps.";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// The conversation is compacted when it grows past about this size.
    context_tokens: NonZeroU32,
    /// For a command whose call names no limit.
    shell_timeout_seconds: NonZeroU32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            context_tokens: const { NonZeroU32::new(120_000).unwrap() },
            shell_timeout_seconds: const { NonZeroU32::new(600).unwrap() },
        }
    }
}

struct Loop {
    role: Role,
    shell_timeout_seconds: u32,
    history: History,
    batch: Batch,
    /// The call whose action the host is doing. With none, it is asking the model.
    running: Option<(ToolCall, Running)>,
    stumbles: u32,
    answer_file: Option<String>,
}

/// The calls of one reply.
#[derive(Default)]
struct Batch {
    waiting: VecDeque<ToolCall>,
    /// The reply reached the output cap, so its last call may be incomplete.
    cut_off: bool,
    any_failed: bool,
}

impl Agent for Loop {
    type Settings = Settings;

    fn start(settings: Settings, task: Task) -> Result<(Self, Action), Failure> {
        task.required_model()?;
        if task.command.is_some() {
            return Err(Failure::Settings(
                "it takes no `command`; to run one, set `agent = \"command\"`".into(),
            ));
        }
        let room = (settings.context_tokens.get() as usize).saturating_mul(BYTES_PER_TOKEN);
        let mut agent = Self {
            role: task.role,
            shell_timeout_seconds: settings.shell_timeout_seconds.get(),
            history: History::new(task.prompt, room),
            batch: Batch::default(),
            running: None,
            stumbles: 0,
            answer_file: None,
        };
        let first = agent.ask();
        Ok((agent, first))
    }

    fn step(&mut self, event: Event) -> Action {
        if let Event::Ran(ran) = &event {
            self.answer_file = ran.answer.clone().or(self.answer_file.take());
        }
        match (self.running.take(), event) {
            (Some((call, running)), event) => {
                let progress = running.advance(event);
                self.follow(call, progress)
                    .unwrap_or_else(|| self.next_call())
            }
            (None, Event::Replied(reply)) => self.take_reply(reply),
            (None, Event::TooLong) if self.history.shrink() => self.ask(),
            (None, Event::TooLong) => broke(
                "the task alone does not fit the model's context; use a model with a larger one",
            ),
            (None, other) => Action::Finish(Ending::unexpected(other)),
        }
    }
}

impl Loop {
    fn ask(&mut self) -> Action {
        Action::Ask(Conversation {
            system: schema::SYSTEM.into(),
            messages: self.history.for_model(),
            tools: schema::tools(self.role),
        })
    }

    fn take_reply(&mut self, Reply { turn, stop, .. }: Reply) -> Action {
        match stop {
            Stop::Refused => {
                return broke(format!("the model declined to answer. {}", turn.text).trim_end());
            }
            Stop::Complete if turn.calls.is_empty() => {
                return Action::Finish(Ending::after_message(
                    self.role,
                    &turn.text,
                    self.answer_file.take(),
                ));
            }
            _ => {}
        }
        self.stumbles += 1;
        self.batch = Batch {
            waiting: turn.calls.clone().into(),
            cut_off: stop == Stop::Length,
            any_failed: false,
        };
        // Work that follows `finish` in one reply would otherwise be lost.
        self.batch
            .waiting
            .make_contiguous()
            .sort_by_key(|call| stop == Stop::Complete && call.name == "finish");
        if turn.calls.is_empty() {
            // A reply that was cut off in mid-thought has no text, and APIs refuse an empty turn.
            if !turn.text.trim().is_empty() {
                self.history.push_turn(turn);
            }
            self.history.push(Message::User(CUT_OFF.into()));
        } else {
            self.history.push_turn(turn);
        }
        self.next_call()
    }

    fn next_call(&mut self) -> Action {
        while let Some(call) = self.batch.waiting.pop_front() {
            let progress = if self.batch.cut_off && self.batch.waiting.is_empty() {
                Progress::failed(format!("{CUT_OFF} This call was not run."))
            } else {
                self.begin(&call)
            };
            if let Some(action) = self.follow(call, progress) {
                return action;
            }
        }
        if self.stumbles >= MAX_STUMBLES {
            return broke(&format!(
                "{MAX_STUMBLES} replies in a row were cut off at `max-output-tokens` or had no valid tool call"
            ));
        }
        self.ask()
    }

    fn begin(&mut self, call: &ToolCall) -> Progress {
        match tools::begin(call, self.role, self.shell_timeout_seconds) {
            Ok(Progress::Finish(_)) if self.batch.any_failed => Progress::failed(
                "Not finished, because another call of this reply failed. See to that first.",
            ),
            Ok(progress) => {
                self.stumbles = 0;
                progress
            }
            Err(mistake) => Progress::failed(mistake),
        }
    }

    /// The action that a call needs next, or none once its result is in the history.
    fn follow(&mut self, call: ToolCall, progress: Progress) -> Option<Action> {
        match progress {
            Progress::Finish(answer) => Some(Action::Finish(Ending::Answered(answer))),
            Progress::Needs(action, running) => {
                self.running = Some((call, running));
                Some(action)
            }
            Progress::Over(result) => {
                let failed = result.is_err();
                self.batch.any_failed |= failed;
                let output =
                    text::cut_middle(&result.unwrap_or_else(|error| error), text::RESULT_BYTES);
                self.history.push(Message::Tool(ToolResult {
                    call_id: call.id,
                    name: call.name,
                    output,
                    failed,
                }));
                None
            }
        }
    }
}

fn broke(reason: &str) -> Action {
    Action::Finish(Ending::Broke(reason.into()))
}

agent::export!(Loop);
