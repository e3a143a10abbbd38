//! `doctor --probe`: holds a real API against all that the gateway assumes of it.

use std::num::NonZeroU32;
use std::sync::Arc;

use ringfence_gateway::{Amount, Call, CallError, Gateway, Model, Settlement};
use ringfence_project::Project;
use ringfence_runtime::chat::{Conversation, Message, Stop, Tool, ToolResult};
use ringfence_runtime::provider::{Question, Request};
use serde_json::json;

use super::model::unforgiving;
use crate::error::CliError;
use crate::memory_ledger::MemoryLedger;

/// For one model. Reservations need this much room, though far less is spent.
const MOST_NANO_USD: u64 = 1_000_000_000;

/// Leaves room for the least count of thinking tokens that an API takes.
const CAP: u32 = 2048;
const SMALLEST_CAP: u32 = 16;

/// Some models cache nothing under 4,096 tokens.
const FILLER_LINES: u32 = 700;

const RED_SQUARE: &str = "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEX/AAAZ4gk3AAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC";

/// What was found where an assumption holds, or what differs.
type Finding = Result<String, String>;

type Assumption = fn(&Probe) -> Finding;

/// Each assumption by name, in the order in which they are tried.
pub(super) const ASSUMPTIONS: [(&str, Assumption); 8] = [
    ("tools", Probe::tools),
    ("cache", Probe::cache),
    ("cap", Probe::cap),
    ("image", Probe::image),
    ("reservations", Probe::reservations),
    ("price", Probe::price),
    ("wrong key", Probe::wrong_key),
    ("outage check", Probe::outage_check),
];

/// One model under trial, and all calls to it so far.
pub(super) struct Probe {
    project: Project,
    name: String,
    calls: Arc<MemoryLedger>,
}

impl Probe {
    pub(super) fn new(project: &Project, name: &str) -> Self {
        Self {
            project: project.clone(),
            name: name.into(),
            calls: MemoryLedger::new(MOST_NANO_USD, None).into(),
        }
    }

    pub(super) fn try_out(&self, assumption: Assumption) -> Result<String, CliError> {
        assumption(self).map_err(|differs| {
            CliError::inconclusive("the API differs from what ringfence assumes")
                .cause(differs)
                .hint("please report this, with the model's table")
        })
    }

    pub(super) fn spent(&self) -> Amount {
        self.calls.spent()
    }

    fn model(&self, cap: u32) -> Result<Model, String> {
        let project = unforgiving(&self.project, NonZeroU32::new(cap));
        Model::prepare(&project, &self.name).map_err(words)
    }

    fn gateway(&self, model: Model) -> Gateway {
        Gateway::new(
            model,
            self.calls.clone(),
            self.project.host.interrupted.clone(),
        )
    }

    fn answered(&self) -> Result<Vec<(Call, Settlement)>, String> {
        let mut calls = self.calls.settled();
        calls.retain(|(_, end)| end.trouble.is_none());
        expect(!calls.is_empty(), "no call was answered").map(|()| calls)
    }

    fn tools(&self) -> Finding {
        let gateway = self.gateway(self.model(CAP)?);
        let filler = (0..FILLER_LINES).map(|line| format!("{line} is {}.\n", line * 7));
        let mut conversation = saying("Look up the word fence, and tell me only its code.");
        conversation.system = format!("Ignore this list.\n{}", String::from_iter(filler));
        conversation.tools.push(Tool {
            name: "look_up".into(),
            description: "Gives a word's code.".into(),
            parameters: json!({"type": "object", "properties": {"word": {"type": "string"}}})
                .to_string(),
        });
        let turn = gateway.ask(&conversation).map_err(words)?.reply.turn;
        let calls = turn.calls.clone();
        expect(
            calls.iter().any(|it| it.arguments.contains("fence")),
            "it did not call the tool",
        )?;
        let has_reasoning = turn.opaque.is_some();
        conversation.messages.push(Message::Assistant(turn));
        conversation.messages.extend(calls.into_iter().map(|call| {
            Message::Tool(ToolResult {
                call_id: call.id,
                name: call.name,
                output: "4817".into(),
                failed: false,
            })
        }));
        let text = gateway.ask(&conversation).map_err(words)?.reply.turn.text;
        expect(text.contains("4817"), "it did not read the tool's result")?;
        Ok(match has_reasoning {
            true => "calls one, reads its result, and takes its own reasoning back".into(),
            false => "calls one, and reads its result".into(),
        })
    }

    fn cache(&self) -> Finding {
        let usages = self
            .calls
            .settled()
            .into_iter()
            .filter_map(|(_, end)| end.usage);
        match usages.map(|usage| usage.cache_read).max() {
            Some(tokens @ 1..) => Ok(format!(
                "{tokens} tokens of a repeated request were read from it"
            )),
            _ => {
                Err("nothing of a repeated request was cached, so long turns cost far more".into())
            }
        }
    }

    fn cap(&self) -> Finding {
        let gateway = self.gateway(self.model(SMALLEST_CAP)?);
        let question = saying("Count from 1 to 300, and leave no number out.");
        let reply = gateway.ask(&question).map_err(words)?.reply;
        expect(
            reply.stop == Stop::Length,
            "a reply over its cap was not reported as cut off",
        )?;
        Ok("a reply is cut off there, and says so".into())
    }

    /// Only outside agents send images, each in its API's form. The provider refuses the other forms.
    fn image(&self) -> Finding {
        let gateway = self.gateway(self.model(CAP)?);
        let (ask, url) = (
            "Name this colour in one word.",
            format!("data:image/png;base64,{RED_SQUARE}"),
        );
        let user = |content| json!([{"role": "user", "content": content}]);
        let source = json!({"type": "base64", "media_type": "image/png", "data": RED_SQUARE});
        let inline = json!({"mimeType": "image/png", "data": RED_SQUARE});
        let forms = [
            (
                "/messages",
                json!({"messages": user(json!([{"type": "image", "source": source}, {"type": "text", "text": ask}]))}),
            ),
            (
                "/chat/completions",
                json!({"messages": user(json!([{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": ask}]))}),
            ),
            (
                "/responses",
                json!({"input": user(json!([{"type": "input_image", "image_url": url, "detail": "auto"}, {"type": "input_text", "text": ask}]))}),
            ),
            (
                "/models/any:generateContent",
                json!({"contents": [{"role": "user", "parts": [{"inlineData": inline}, {"text": ask}]}]}),
            ),
        ];
        let before = self.calls.settled().len();
        for (path, body) in forms {
            let answer = gateway.send(&Question::Relayed(Request {
                path: path.into(),
                headers: Vec::new(),
                body: body.to_string(),
            }));
            if self.calls.settled().len() > before {
                let text = answer.map_err(words)?.reply.turn.text.to_lowercase();
                expect(text.contains("red"), "it did not see the image")?;
                return Ok("is seen, in a call that is not streamed".into());
            }
        }
        Ok("not tried, since the provider relays no API that is known here".into())
    }

    fn reservations(&self) -> Finding {
        let answered = self.answered()?;
        for (call, end) in &answered {
            let (used, reserved) = (end.charged, call.reserved);
            expect(
                end.usage.is_some(),
                "a reply reported no usage, so each is charged its worst case",
            )?;
            for (what, used, reserved) in [
                ("tokens of input", used.input_tokens, reserved.input_tokens),
                (
                    "tokens of output",
                    used.output_tokens,
                    reserved.output_tokens,
                ),
                ("billionths of a dollar", used.nano_usd, reserved.nano_usd),
            ] {
                let over = format!("a call took {used} {what} where {reserved} were reserved");
                expect(used <= reserved, &over)?;
            }
        }
        Ok(format!("all {} calls stayed within theirs", answered.len()))
    }

    fn price(&self) -> Finding {
        let bare = |name: &str| {
            name.rsplit('/')
                .next()
                .unwrap_or_default()
                .replace('.', "-")
        };
        for (call, end) in self.answered()? {
            let model = end.answered_by.unwrap_or_default();
            let (asked, named) = (bare(&call.model), bare(&model));
            let is_same =
                !named.is_empty() && (named.starts_with(&asked) || asked.ends_with(&named));
            expect(is_same, &format!("`{model}` answered for `{}`", call.model))?;
            let tier = end.reply.rsplit_once("\"service_tier\"");
            let tier =
                tier.and_then(|(_, rest)| rest.trim_start_matches([':', ' ']).strip_prefix('"'));
            let tier = tier
                .and_then(|rest| rest.split('"').next())
                .unwrap_or("default");
            let is_usual = matches!(tier, "default" | "standard");
            expect(is_usual, &format!("a call was served in the tier `{tier}`"))?;
        }
        Ok("the model that was asked for answered, in the standard tier".into())
    }

    fn wrong_key(&self) -> Finding {
        let (project, has_key) = (
            unforgiving(&self.project, NonZeroU32::new(SMALLEST_CAP)),
            std::cell::Cell::new(false),
        );
        let wrong = |_: &str| {
            has_key.set(true);
            Some("no-key-of-anyone".into())
        };
        let model = Model::prepare_in(&project, &self.name, &wrong).map_err(words)?;
        match has_key.get().then(|| self.gateway(model).greet()) {
            None => Ok("not tried, since the model takes no key".into()),
            Some(Err(CallError::BadKey { .. })) => Ok("is told from an outage".into()),
            Some(Err(error)) => Err(format!("a wrong key is not recognised: {error}")),
            Some(Ok(_)) => Err("the server takes any key".into()),
        }
    }

    fn outage_check(&self) -> Finding {
        expect(
            self.model(CAP)?.is_back(),
            "the list of models fails, so the end of an outage may be missed",
        )?;
        Ok("the server answers a request that is free".into())
    }
}

fn saying(text: &str) -> Conversation {
    Conversation {
        system: String::new(),
        messages: vec![Message::User(text.into())],
        tools: Vec::new(),
    }
}

fn expect(holds: bool, otherwise: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| otherwise.into())
}

fn words(error: impl std::error::Error) -> String {
    ringfence_project::with_causes(&error)
}
