//! Trying a model, and the ledger that trials run under.

use std::num::NonZeroU32;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ringfence_gateway::{
    Call, CallError, CallId, Gateway, Ledger, LedgerError, Left, Model, Notice, Settlement,
    nano_usd,
};
use ringfence_project::Project;
use ringfence_runtime::chat::{Conversation, Message};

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
    let ledger = Arc::new(Trial::allowing(Some(Left {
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
        Ok(answer) => {
            let who = answer
                .answered_by
                .map_or("answered, and gave no model's name".into(), |model| {
                    format!("{model} answered")
                });
            let unmetered = if answer.reply.usage.is_none() {
                "; it reports no usage, so each call is charged its worst case"
            } else {
                ""
            };
            Ok(who + unmetered)
        }
        Err(CallError::OutOfTime) => Err(CliError::inconclusive(
            "the model did not answer within a minute",
        )
        .hint("check its server and its `base-url`")),
        Err(error) => Err(error.into()),
    }
}

/// A ledger that keeps no accounts.
pub(super) struct Trial {
    /// For each call. With none, no call is sent, not even a free one.
    allowance: Option<Left>,
    /// Why the gateway first turned a request away.
    pub(super) refusal: OnceLock<String>,
}

impl Trial {
    pub(super) fn allowing(allowance: Option<Left>) -> Self {
        Self {
            allowance,
            refusal: OnceLock::new(),
        }
    }
}

impl Ledger for Trial {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        Ok(self.allowance.and_then(plan).map(|_| 0))
    }

    fn settle(&self, _: CallId, _: &Settlement) -> Result<(), LedgerError> {
        Ok(())
    }

    fn note(&self, notice: &Notice) {
        if let Notice::Refused { reason } = notice {
            self.refusal.get_or_init(|| reason.clone());
        }
    }
}
