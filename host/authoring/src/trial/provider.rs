//! Has a provider write a request and read a case's reply. Nothing is sent.

use std::collections::BTreeMap;

use ringfence_runtime::chat::{Conversation, Tool};
use ringfence_runtime::provider::{
    self, Bound, Instance, Model, Outcome, Progress, Question, Reasoning, Request, Terms,
};
use serde::Deserialize;
use serde_json::Value;

use super::case::Case;
use super::chat::ScriptedMessage;
use super::transcript::{name, variables};
use super::{CaseError, CaseRun, CaseRunner, Input, Transcript};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Exchange {
    model: String,
    effort: Option<String>,
    system: String,
    messages: Vec<ScriptedMessage>,
    tools: Vec<Offered>,
    /// An outside agent's request, in place of the conversation.
    relayed: Option<Relayed>,
    cap: u32,
    status: u16,
    headers: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Offered {
    name: String,
    description: String,
    parameters: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Relayed {
    path: String,
    body: Value,
}

impl Default for Exchange {
    fn default() -> Self {
        Self {
            model: "some-model".into(),
            effort: None,
            system: String::new(),
            messages: vec![ScriptedMessage::User("Hello".into())],
            tools: Vec::new(),
            relayed: None,
            cap: 1000,
            status: 200,
            headers: BTreeMap::new(),
        }
    }
}

impl Input for Exchange {
    fn play(
        mut self,
        case: &Case,
        runner: &CaseRunner,
        run: &mut CaseRun,
    ) -> Result<(), CaseError> {
        let (transcript, settings) = (&mut run.transcript, case.settings.to_json());
        let model = Model {
            name: self.model.clone(),
            reasoning: self.effort.take().map(Reasoning::Effort),
            web_tools: false,
        };
        let base_url = provider::describe(&runner.plugin, &settings, &model)?.base_url;
        let terms = Terms {
            base_path: String::new(),
            input_price: 1.0,
            output_price: 1.0,
        };
        let (mut instance, question) = (Instance::start(&runner.plugin)?, self.question());
        let drafted = match instance.draft(&settings, &model, &terms, &question)? {
            Ok(drafted) => drafted,
            Err(refusal) => {
                let path = self.relayed.map(|it| it.path).unwrap_or_default();
                let response = instance.refuse(&path, &refusal)?;
                transcript.line(format_args!(
                    "refused with {}: {}",
                    response.status, response.body
                ));
                return Ok(());
            }
        };
        let Request {
            path,
            headers,
            body,
        } = instance.write(self.cap)?;
        transcript.line(format_args!(
            "POST {}{path}{}",
            base_url.unwrap_or_default(),
            variables(&headers)
        ));
        transcript.line(format_args!("  {body}"));
        let Bound {
            input,
            outputs,
            fees,
        } = drafted.bound;
        transcript.line(format_args!(
            "bound: input {input}, outputs {outputs}, fees {fees}"
        ));

        let Some(reply) = case.optional_file("reply.txt")? else {
            return Ok(());
        };
        instance.open(self.status, &Vec::from_iter(self.headers))?;
        for line in String::from_utf8_lossy(&reply).split_inclusive('\n') {
            if instance.read(line)? == Progress::Ended {
                break;
            }
        }
        transcript.outcome(instance.finish()?);
        Ok(())
    }
}

impl Exchange {
    fn question(&mut self) -> Question {
        if let Some(Relayed { path, body }) = &self.relayed {
            return Question::Relayed(Request {
                path: path.clone(),
                headers: Vec::new(),
                body: body.to_string(),
            });
        }
        let tool = |offered: Offered| Tool {
            name: offered.name,
            description: offered.description,
            parameters: offered.parameters.to_string(),
        };
        Question::Conversation(Conversation {
            system: self.system.clone(),
            messages: self.messages.drain(..).map(Into::into).collect(),
            tools: self.tools.drain(..).map(tool).collect(),
        })
    }
}

impl Transcript {
    fn outcome(&mut self, outcome: Outcome) {
        match &outcome.reply {
            Ok(reply) => {
                let model = outcome.model.as_deref().unwrap_or("no named model");
                self.line(format_args!("reply from {model}: {}", name(reply.stop)));
                self.turn(&reply.turn);
            }
            Err(trouble) => self.line(format_args!(
                "trouble {}: {}",
                name(trouble.class),
                trouble.message
            )),
        }
        if let Some(usage) = outcome.usage {
            self.line(format_args!(
                "usage: input {}, cache-read {}, cache-write {}, output {}, fees {}",
                usage.input, usage.cache_read, usage.cache_write, usage.output, outcome.fees
            ));
        }
    }
}
