//! Turns a `[models.NAME]` table into something that can be called, or says what is wrong with it.

use std::ffi::OsString;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use reqwest::header::{HeaderName, HeaderValue};
use ringfence_config::{ModelConfig, Reasoning, Trust};
use ringfence_http::is_loopback;
use ringfence_project::Project;
use ringfence_runtime::provider::{self, Instance, Manifest};
use ringfence_runtime::{Fault, Kind, Plugin, Source};
use url::Url;

use crate::key::Scrubber;
use crate::price::Tariff;
use crate::standing::Standing;
use crate::transport::Transport;
use crate::{CallError, PrepareError, family, retry};

/// A configured model that is ready to be called, with its fallback. It is cheap to clone.
#[derive(Clone)]
pub struct Model {
    pub(crate) own: Arc<Prepared>,
    fallback: Option<Box<Model>>,
}

pub(crate) struct Prepared {
    name: String,
    pub(crate) config: ModelConfig,
    plugin: Plugin,
    pub(crate) settings: String,
    pub(crate) shown: provider::Model,
    pub(crate) tariff: Tariff,
    pub(crate) transport: Transport,
    pub(crate) scrubber: Scrubber,
    pub(crate) standing: Standing,
    /// An instance of the provider that has served no call.
    spare: Mutex<Option<Instance>>,
}

type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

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
        !self.own.standing.news().asks_for_quiet() && self.own.transport.answers()
    }

    /// Drops a recorded wait that is too long to sit out, for a person who wants a try now.
    pub fn forget_outage(&self) {
        let limit = SystemTime::now() + retry::LONGEST_WAIT;
        for model in self.with_fallback() {
            (model.own.standing).clear_if(|setback| setback.not_before > limit);
        }
    }

    /// A fresh instance of its provider.
    pub(crate) fn instance(&self) -> Result<Instance, Fault> {
        let spare = self.own.spare.lock().expect("no holder panics").take();
        spare.map_or_else(|| Instance::start(&self.own.plugin), Ok)
    }

    /// Makes the next call's instance while an agent is still busy with its answer.
    pub(crate) fn start_spare(&self) {
        let instance = self.instance().ok();
        *self.own.spare.lock().expect("no holder panics") = instance;
    }

    /// Instances come from a pool, and a model can outlive its agent by hours.
    pub(crate) fn drop_spares(&self) {
        for model in self.with_fallback() {
            *model.own.spare.lock().expect("no holder panics") = None;
        }
    }

    fn with_fallback(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.fallback())
    }

    pub(crate) fn retries(&self) -> u32 {
        self.own.config.retries
    }

    pub(crate) fn blame(&self, fault: Fault) -> CallError {
        let provider = self.provider().name().into();
        CallError::Provider { provider, fault }
    }
}

/// One model's table, and the project around it.
struct Table<'a> {
    project: &'a Project,
    name: &'a str,
    config: &'a ModelConfig,
}

impl<'a> Table<'a> {
    fn find(project: &'a Project, name: &'a str) -> Result<Self, PrepareError> {
        let models = &project.config.models;
        let known = models.keys().map(String::as_str);
        let unknown = || project.config.unknown(&["models"], "model", name, known);
        Ok(Self {
            project,
            name,
            config: models.get(name).ok_or_else(unknown)?,
        })
    }

    fn prepare(&self, environment: Environment) -> Result<Prepared, PrepareError> {
        let keys = ["models", self.name, "provider"];
        let provider = &self.config.provider;
        let plugin = self.project.plugin(Kind::Provider, provider, &keys)?;
        let (settings, shown) = (self.config.settings.to_json(), self.shown());
        let manifest = provider::describe(&plugin, &settings, &shown)
            .map_err(|fault| self.provider_error(fault))?;
        let url = self.url(&manifest)?;
        let tariff = self.tariff(&url)?;
        // A stranger's component could name any place as its own, and any variable.
        let at_home = plugin.source().is_builtin() && is_own_origin(&manifest, &url);
        let usual = manifest.key_env.as_ref().filter(|_| at_home);
        let (header, key) = match self.config.key_env.as_ref().or(usual) {
            None => (None, String::new()),
            Some(variable) => {
                if !at_home {
                    self.check_origin(&url, variable)?;
                }
                let key = self.key(variable, environment)?;
                let header = key_header(&manifest, &key).map_err(|f| self.provider_error(f))?;
                (Some(header), key)
            }
        };
        let transport = Transport::new(url, header);
        let transport = transport.map_err(|error| PrepareError::Http(error.into()))?;
        let state_dir = self.project.host.repo.state_dir();
        Ok(Prepared {
            name: self.name.into(),
            config: self.config.clone(),
            standing: Standing::new(&state_dir, &transport.origin(), &key, &self.config.model),
            scrubber: Scrubber::new(&key),
            spare: Mutex::default(),
            transport,
            plugin,
            settings,
            shown,
            tariff,
        })
    }

    /// What the provider is told.
    fn shown(&self) -> provider::Model {
        let reasoning = self.config.reasoning.clone();
        provider::Model {
            name: self.config.model.clone(),
            reasoning: reasoning.map(|reasoning| match reasoning {
                Reasoning::Effort(level) => provider::Reasoning::Effort(level),
                Reasoning::Tokens(count) => provider::Reasoning::Tokens(count),
            }),
            web_tools: self.project.config.mandate.web_tools,
        }
    }

    fn url(&self, manifest: &Manifest) -> Result<Url, PrepareError> {
        let own = || manifest.base_url.as_ref()?.parse().ok();
        match self.config.base_url.clone().or_else(own) {
            Some(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
            Some(_) => Err(self.wrong("base-url", "the URL must start with http:// or https://")),
            None => Err(self.wrong("provider", "this provider needs a `base-url`")),
        }
    }

    fn tariff(&self, url: &Url) -> Result<Tariff, PrepareError> {
        let stated = self.config.price.map(Tariff::flat);
        stated
            .or_else(|| Tariff::listed(&self.config.model))
            .or_else(|| is_loopback(url).then_some(Tariff::FREE))
            .ok_or_else(|| {
                let model = &self.config.model;
                let message = format!("`{model}` has no known price, so no budget could hold");
                let keys = ["models", self.name, "model"];
                PrepareError::NoPrice(self.project.config.problem(&keys, &message))
            })
    }

    fn check_origin(&self, url: &Url, variable: &str) -> Result<(), PrepareError> {
        if is_loopback(url) || Trust::load(&self.project.host.home)?.has_origin(url) {
            return Ok(());
        }
        Err(PrepareError::UntrustedOrigin {
            name: self.name.into(),
            variable: variable.into(),
            origin: url.origin().ascii_serialization(),
        })
    }

    fn key(&self, variable: &str, environment: Environment) -> Result<String, PrepareError> {
        let value = environment(variable).unwrap_or_default();
        let (name, variable) = (self.name.into(), variable.into());
        // A key that was read from a file often brings its line ending along.
        match value.to_string_lossy().trim() {
            "" => Err(PrepareError::NoKey { name, variable }),
            key if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(key.into()),
            _ => Err(PrepareError::UnfitKey { variable }),
        }
    }

    fn provider_error(&self, fault: Fault) -> PrepareError {
        let provider = self.config.provider.clone();
        match fault {
            Fault::Settings(reason) => {
                self.wrong("settings", &format!("provider `{provider}`: {reason}"))
            }
            fault => PrepareError::Provider { provider, fault },
        }
    }

    fn wrong(&self, key: &str, message: &str) -> PrepareError {
        let keys = ["models", self.name, key];
        self.project.config.problem(&keys, message).into()
    }
}

fn is_own_origin(manifest: &Manifest, url: &Url) -> bool {
    let own = manifest.base_url.as_deref().map(Url::parse);
    matches!(own, Some(Ok(own)) if own.origin() == url.origin())
}

fn key_header(manifest: &Manifest, key: &str) -> Result<(HeaderName, HeaderValue), Fault> {
    let value = HeaderValue::from_str(&format!("{}{key}", manifest.key_prefix));
    let (Ok(name), Ok(mut value)) = (manifest.key_header.parse(), value) else {
        return Err(Fault::Denied(format!("header `{}`", manifest.key_header)));
    };
    value.set_sensitive(true);
    Ok((name, value))
}
