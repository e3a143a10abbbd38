//! What components were handed, kept as artifacts for replay. These have the plugin interface's own shapes.

use std::sync::Arc;

use ringfence_check::{Context, ResolvedCheck};
use ringfence_journal::{Digest, Journal};
use ringfence_record::Component;
use ringfence_runtime::agent::Task;
use ringfence_runtime::call_log::LoggedCall;
use serde::{Deserialize, Serialize};

/// The artifact that a verdict's `scope.inputs` names.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Inputs {
    pub(crate) checks: Vec<(Component, ResolvedCheck)>,
    pub(crate) reports: Vec<HandedReport>,
    pub(crate) runners: Vec<RunnerCalls>,
    #[serde(default)]
    pub(crate) context: Arc<Context>,
}

/// A [`CommandReport`](ringfence_check::CommandReport) by its digest.
#[derive(Deserialize, Serialize)]
pub(crate) struct HandedReport {
    pub(crate) kind: String,
    pub(crate) command: String,
    pub(crate) root: String,
    pub(crate) on_base: bool,
    pub(crate) content: Digest,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct RunnerCalls {
    pub(crate) component: Component,
    pub(crate) settings: String,
    pub(crate) calls: Vec<LoggedCall<Digest>>,
}

/// What an agent is started with. The task's prompt is kept apart.
#[derive(Deserialize, Serialize)]
pub(crate) struct Briefing {
    pub(crate) settings: String,
    pub(crate) task: Task,
}

/// Keeps a value as an artifact.
pub(crate) fn put_json(
    journal: &Journal,
    value: &impl Serialize,
) -> ringfence_journal::Result<Digest> {
    journal.put(&serde_json::to_vec(value)?)
}
