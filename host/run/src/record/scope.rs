//! What a verdict holds for, and what its components were handed.

use ringfence_check::ResolvedCheck;
use ringfence_gate::Options;
use ringfence_journal::{Digest, Journal};
use ringfence_repo::ObjectId;
use ringfence_runtime::agent::Task;
use ringfence_runtime::tape::Taped;
use serde::{Deserialize, Serialize};

use super::Component;

/// The code, rules and terms of one verdict. It says nothing about any others.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Scope {
    /// The commit that was judged against.
    pub base: ObjectId,
    /// What was judged.
    pub tree: ObjectId,
    /// The configuration's text.
    pub config: Digest,
    /// It came from `--config`.
    pub config_named: bool,
    /// What was asked beyond the configuration.
    pub options: Options,
    /// The checks and runners. The journal keeps each by its digest.
    pub components: Vec<Component>,
    /// What they were handed, for replay.
    pub inputs: Digest,
}

/// The artifact that [`Scope::inputs`] names.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Inputs {
    pub(crate) checks: Vec<(Component, ResolvedCheck)>,
    pub(crate) reports: Vec<HandedReport>,
    pub(crate) runners: Vec<RunnerCalls>,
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
    pub(crate) calls: Vec<Taped<Digest>>,
}

/// What an agent is started with. The task's prompt is kept apart.
#[derive(Deserialize, Serialize)]
pub(crate) struct Briefing {
    pub(crate) settings: String,
    pub(crate) task: Task,
}

/// What the provider was handed in one call, besides the reply.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Exchange {
    /// What it was to turn into a request.
    pub question: Digest,
    /// Its settings, and each call to it.
    pub transcript: Digest,
    /// What it used.
    pub fuel: u64,
}

/// Keeps a value as an artifact.
pub(crate) fn put_json(
    journal: &Journal,
    value: &impl Serialize,
) -> ringfence_journal::Result<Digest> {
    journal.put(&serde_json::to_vec(value)?)
}
