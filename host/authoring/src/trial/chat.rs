//! A conversation's parts, as cases write them and transcripts show them.

use ringfence_runtime::chat::{self, Conversation, Message, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::Value;

use super::Transcript;

/// One of the model's turns.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Turn {
    text: String,
    calls: Vec<Call>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    id: String,
    name: String,
    arguments: Value,
}

/// One entry of a conversation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
pub(super) enum ScriptedMessage {
    User(String),
    Assistant(Turn),
    Tool {
        id: String,
        name: String,
        output: String,
        #[serde(default)]
        failed: bool,
    },
}

impl From<Turn> for chat::Turn {
    fn from(turn: Turn) -> Self {
        let call = |call: Call| ToolCall {
            id: call.id,
            name: call.name,
            arguments: call.arguments.to_string(),
        };
        Self {
            text: turn.text,
            calls: turn.calls.into_iter().map(call).collect(),
            opaque: None,
        }
    }
}

impl From<ScriptedMessage> for Message {
    fn from(said: ScriptedMessage) -> Self {
        match said {
            ScriptedMessage::User(text) => Self::User(text),
            ScriptedMessage::Assistant(turn) => Self::Assistant(turn.into()),
            ScriptedMessage::Tool {
                id,
                name,
                output,
                failed,
            } => Self::Tool(ToolResult {
                call_id: id,
                name,
                output,
                failed,
            }),
        }
    }
}

impl Transcript {
    pub(super) fn turn(&mut self, turn: &chat::Turn) {
        self.line(format_args!("  assistant {:?}", turn.text));
        for ToolCall {
            id,
            name,
            arguments,
        } in &turn.calls
        {
            self.line(format_args!("    call {id}: {name} {arguments}"));
        }
    }

    pub(super) fn conversation(&mut self, conversation: &Conversation) {
        self.line(format_args!("  system {:?}", conversation.system));
        for tool in &conversation.tools {
            self.line(format_args!("  offer {} {}", tool.name, tool.parameters));
        }
        for message in &conversation.messages {
            match message {
                Message::User(text) => self.line(format_args!("  user {text:?}")),
                Message::Assistant(turn) => self.turn(turn),
                Message::Tool(result) => {
                    let word = if result.failed { "failure" } else { "result" };
                    self.line(format_args!(
                        "  {word} {}: {:?}",
                        result.call_id, result.output
                    ));
                }
            }
        }
    }
}
