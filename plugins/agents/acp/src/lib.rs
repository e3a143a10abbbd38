//! A client of the Agent Client Protocol, version 1: starts the role's `command` and gives it one prompt.
//!
//! It offers no files and no terminal, so the agent uses its own tools, inside the jail.

#[cfg(test)]
mod tests;

use ringfence_sdk::agent::{self, Action, Agent, Command, Ending, Event, Ran, Task};
use ringfence_sdk::{Failure, NoSettings, Role};
use serde_json::{Value, json};

const PROTOCOL_VERSION: u32 = 1;
const METHOD_NOT_FOUND: i32 = -32601;

/// Our requests, in their order. Each one's number is its id.
#[derive(Clone, Copy)]
enum Request {
    Initialize = 1,
    NewSession,
    Prompt,
}

impl Request {
    fn method(self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::NewSession => "session/new",
            Self::Prompt => "session/prompt",
        }
    }
}

struct Client {
    role: Role,
    prompt: String,
    folder: String,
    awaited: Request,
    to_send: Vec<String>,
    /// What the agent has said since its last tool call.
    message: String,
    /// How the exchange ended, once it has.
    ended: Option<Result<(), String>>,
}

impl Agent for Client {
    type Settings = NoSettings;

    fn start(_: NoSettings, task: Task) -> Result<(Self, Action), Failure> {
        let command = Command {
            model_access: task.model.is_some(),
            ..Command::new(task.required_command()?)
        };
        let client = Self {
            role: task.role,
            prompt: task.prompt,
            folder: String::new(),
            awaited: Request::Initialize,
            to_send: Vec::new(),
            message: String::new(),
            ended: None,
        };
        Ok((client, Action::Open(command)))
    }

    fn step(&mut self, event: Event) -> Action {
        match event {
            Event::Opened(folder) => {
                self.folder = folder;
                self.request(
                    Request::Initialize,
                    json!({"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}),
                );
            }
            // Some agents log to standard output, though the protocol forbids it.
            Event::Heard(lines) => lines
                .iter()
                .filter_map(|line| serde_json::from_str(line).ok())
                .for_each(|message| self.hear(&message)),
            Event::Ran(ran) => return Action::Finish(self.ending(ran)),
            other => return Action::Finish(Ending::unexpected(other)),
        }
        match self.ended {
            Some(_) => Action::Close,
            None => Action::Talk(std::mem::take(&mut self.to_send)),
        }
    }
}

impl Client {
    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.to_send.push(message.to_string());
    }

    fn request(&mut self, request: Request, params: Value) {
        self.awaited = request;
        self.send(json!({"id": request as u8, "method": request.method(), "params": params}));
    }

    fn hear(&mut self, message: &Value) {
        match (message["method"].as_str(), message.get("id")) {
            _ if self.ended.is_some() => {}
            (Some("session/request_permission"), Some(id)) => {
                let outcome = permit(&message["params"]["options"]);
                self.send(json!({"id": id, "result": {"outcome": outcome}}));
            }
            (Some(_), Some(id)) => {
                let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
                self.send(json!({"id": id, "error": error}));
            }
            (Some("session/update"), None) => self.follow(&message["params"]["update"]),
            // A null id marks an error in reading the request.
            (None, Some(id)) if *id == self.awaited as u8 || id.is_null() => {
                if let Err(reason) = self.take_response(message) {
                    self.ended = Some(Err(reason));
                }
            }
            _ => {}
        }
    }

    fn follow(&mut self, update: &Value) {
        match update["sessionUpdate"].as_str() {
            Some("agent_message_chunk") => self.message.extend(update["content"]["text"].as_str()),
            Some("tool_call") => self.message.clear(),
            _ => {}
        }
    }

    fn take_response(&mut self, response: &Value) -> Result<(), String> {
        if !response["error"].is_null() {
            return Err(format!(
                "answered `{}` with the error {}",
                self.awaited.method(),
                response["error"]
            ));
        }
        let result = &response["result"];
        match self.awaited {
            Request::Initialize if result["protocolVersion"] != PROTOCOL_VERSION => {
                return Err(format!(
                    "speaks version {} of the protocol, not {PROTOCOL_VERSION}",
                    result["protocolVersion"]
                ));
            }
            Request::Initialize => self.request(
                Request::NewSession,
                json!({"cwd": self.folder, "mcpServers": []}),
            ),
            Request::NewSession => {
                let session = result["sessionId"].as_str().ok_or("gave no session id")?;
                let prompt = json!([{"type": "text", "text": self.prompt}]);
                self.request(
                    Request::Prompt,
                    json!({"sessionId": session, "prompt": prompt}),
                );
            }
            Request::Prompt if result["stopReason"] == "end_turn" => self.ended = Some(Ok(())),
            Request::Prompt => {
                return Err(format!(
                    "stopped early, for the reason {}",
                    result["stopReason"]
                ));
            }
        }
        Ok(())
    }

    fn ending(&mut self, ran: Ran) -> Ending {
        let unanswered = || {
            Err(format!(
                "{} before it answered `{}`",
                ran.exit,
                self.awaited.method()
            ))
        };
        match self.ended.take().unwrap_or_else(unanswered) {
            Ok(()) => Ending::after_message(self.role, &self.message, ran.answer),
            Err(reason) => Ending::Broke(format!("the ACP agent {reason}")),
        }
    }
}

/// The jail is the limit, so all is allowed. Once is enough: "always" may write settings into the tree.
fn permit(options: &Value) -> Value {
    let of_kind = |kind| {
        options
            .as_array()?
            .iter()
            .find(|option| option["kind"] == kind)
    };
    match ["allow_once", "allow_always"].into_iter().find_map(of_kind) {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    }
}

agent::export!(Client);
