//! Trying a model: one real call, of a few tokens.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ringfence_gateway::{Answer, CallError, Gateway, Left, Model, nano_usd};
use ringfence_project::Project;

use super::ledger::NullLedger;
use crate::error::CliError;

const PATIENCE: Duration = Duration::from_mins(1);

/// The project with no retry and no fallback to hide a fault, and with any other `cap`.
pub(super) fn unforgiving(project: &Project, cap: Option<NonZeroU32>) -> Project {
    let mut config = (*project.config).clone();
    for model in config.models.values_mut() {
        (model.retries, model.fallback) = (0, None);
        model.max_output_tokens = cap.or(model.max_output_tokens);
    }
    Project {
        config: config.into(),
        ..project.clone()
    }
}

/// Makes one small call.
pub(super) fn try_out(project: &Project, name: &str) -> Result<String, CliError> {
    let model = Model::prepare(&unforgiving(project, None), name)?;
    model.forget_outage();
    let ledger = Arc::new(NullLedger::allowing(Some(Left {
        nano_usd: nano_usd(project.config.mandate.budget.usd()),
        tokens: None,
    })));
    let gateway = Gateway::new(model, ledger, project.host.interrupted.clone())
        .until(Instant::now() + PATIENCE);
    match gateway.greet() {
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
