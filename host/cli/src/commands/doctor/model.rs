//! Trying a model: one real call, of a few tokens.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ringfence_gateway::{Answer, CallError, Gateway, Left, Model, nano_usd};
use ringfence_project::Project;
use ringfence_runtime::chat::{Conversation, Message};

use super::ledger::NullLedger;
use crate::error::CliError;

/// The least that every API takes.
const OUTPUT_TOKENS: NonZeroU32 = NonZeroU32::new(16).unwrap();

const PATIENCE: Duration = Duration::from_mins(1);

/// Makes one small call, with no retry and no fallback to hide a fault.
pub(super) fn try_out(project: &Project, name: &str) -> Result<String, CliError> {
    let mut config = (*project.config).clone();
    for model in config.models.values_mut() {
        (model.max_output_tokens, model.retries, model.fallback) = (OUTPUT_TOKENS, 0, None);
    }
    let usd = config.mandate.budget.usd();
    let model = Model::prepare(
        &Project {
            config: config.into(),
            ..project.clone()
        },
        name,
    )?;
    model.forget_outage();
    let ledger = Arc::new(NullLedger::allowing(Some(Left {
        nano_usd: nano_usd(usd),
        tokens: None,
    })));
    let gateway = Gateway::new(model, ledger, project.host.interrupted.clone())
        .until(Instant::now() + PATIENCE);
    let question = Conversation {
        system: "Answer in one word.".into(),
        messages: vec![Message::User("Say OK.".into())],
        tools: Vec::new(),
    };
    match gateway.ask(&question) {
        Ok(answer) => Ok(describe(answer)),
        Err(CallError::OutOfTime) => Err(CliError::inconclusive(
            "the model did not answer within a minute",
        )
        .hint("check its server and its `base-url`")),
        Err(error) => Err(error.into()),
    }
}

fn describe(answer: Answer) -> String {
    let mut said = match answer.answered_by {
        Some(model) => format!("{model} answered"),
        None => "answered, and gave no model's name".into(),
    };
    if answer.reply.usage.is_none() {
        said += "; it reports no usage, so each call is charged its worst case";
    }
    said
}
