//! A model that is ready to be called, and what may be asked of it without a call.

use std::sync::Arc;
use std::time::SystemTime;

use ringfence_project::Project;
use ringfence_runtime::provider::Instance;
use ringfence_runtime::{Fault, Source};
use ringfence_trace::OkOrTrace;

use crate::price::Pricing;
use crate::table::{Environment, Prepared, Table};
use crate::{CallError, PrepareError, family, retry};

/// A configured model that is ready to be called, with its fallback. It is cheap to clone.
#[derive(Clone)]
pub struct Model {
    /// All but the fallback.
    pub(crate) own: Arc<Prepared>,
    fallback: Option<Box<Model>>,
}

impl Model {
    /// Checks the model of this name in `[models]`, and its fallback. Nothing is sent.
    pub fn prepare(project: &Project, name: &str) -> Result<Self, PrepareError> {
        Self::prepare_in(project, name, &|variable| std::env::var_os(variable))
    }

    /// As [`prepare`](Self::prepare), with keys from this environment instead of the process's.
    pub fn prepare_in(
        project: &Project,
        name: &str,
        environment: Environment,
    ) -> Result<Self, PrepareError> {
        let alone = |name: &str| -> Result<Self, PrepareError> {
            let own = Table::find(project, name)?.prepare(environment)?.into();
            let fallback = None;
            Ok(Self { own, fallback })
        };
        let model = alone(name)?;
        let fallback = model.own.config.fallback.as_deref().map(alone);
        let fallback = fallback.transpose()?.map(Box::new);
        Ok(Self { fallback, ..model })
    }

    /// Its name in `[models]`.
    pub fn name(&self) -> &str {
        &self.own.name
    }

    /// The name that its provider knows.
    pub fn id(&self) -> &str {
        &self.own.config.model
    }

    /// Its provider component.
    pub fn provider(&self) -> &Source {
        self.own.plugin.source()
    }

    /// Its maker, in lower case, if that is known.
    pub fn family(&self) -> Option<String> {
        self.family_as(self.id())
    }

    /// Its maker, given the name in one of its replies. `family` counts only where that shows none.
    pub fn family_as(&self, name: &str) -> Option<String> {
        let stated = self.own.config.family.as_deref();
        let known = family(name).or_else(|| family(stated?));
        known.or(stated).map(str::to_lowercase)
    }

    /// The only model that may replace it in an outage. That one has no fallback in turn.
    pub fn fallback(&self) -> Option<&Self> {
        self.fallback.as_deref()
    }

    /// The model alone, for when its fallback would not keep a reviewer independent.
    pub fn without_fallback(self) -> Self {
        let fallback = None;
        Self { fallback, ..self }
    }

    /// Whether a call is worth trying again: no recorded wait lasts, and the server answers a
    /// request that is free. This takes up to 10 seconds, and says nothing of the fallback.
    pub fn is_back(&self) -> bool {
        !self.own.health.snapshot().asks_for_quiet() && self.own.transport.answers()
    }

    /// Drops a recorded wait that is too long to sit out, for a person who wants a try now.
    pub fn forget_outage(&self) {
        let limit = SystemTime::now() + retry::LONGEST_WAIT;
        for model in self.with_fallback() {
            (model.own.health).clear_if(|backoff| backoff.not_before > limit);
        }
    }

    /// The model of this name, if it is the same maker's, and both are at list prices and it is cheaper.
    pub(crate) fn cheaper(&self, id: &str) -> Option<Self> {
        let (own, other) = (self.own.pricing.price, Pricing::listed(id)?);
        let is_cheaper = other.price.input < own.input && other.price.output < own.output;
        let is_comparable = self.own.config.price.is_none() && family(id) == family(self.id());
        (is_cheaper && is_comparable).then(|| Self {
            own: self.own.sibling(id, other).into(),
            fallback: None,
        })
    }

    /// A fresh instance of its provider.
    pub(crate) fn instance(&self) -> Result<Instance, Fault> {
        let spare = self.own.replace_spare(None);
        spare.map_or_else(|| Instance::start(&self.own.plugin), Ok)
    }

    /// Makes the next call's instance while an agent is still busy with its answer.
    pub(crate) fn start_spare(&self) {
        self.own.replace_spare(self.instance().ok_or_trace());
    }

    /// Instances come from a pool, and a model can outlive its agent by hours.
    pub(crate) fn drop_spares(&self) {
        for model in self.with_fallback() {
            model.own.replace_spare(None);
        }
    }

    pub(crate) fn with_fallback(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.fallback())
    }

    /// Whether a run waits for it when it is out.
    pub fn is_waited_for(&self) -> bool {
        !self.own.config.max_wait.is_zero()
    }

    pub(crate) fn retries(&self) -> u32 {
        self.own.config.retries
    }

    pub(crate) fn blame(&self, fault: Fault) -> CallError {
        let provider = self.provider().name().into();
        CallError::Provider { provider, fault }
    }
}
