//! Turns a `[models.NAME]` table into something that can be called, or says what is wrong with it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use reqwest::header::{HeaderName, HeaderValue};
use ringfence_config::{ModelConfig, Reasoning, Trust};
use ringfence_http::is_loopback;
use ringfence_project::{Project, Rules};
use ringfence_repo::Repo;
use ringfence_runtime::provider::{self, Instance, Manifest};
use ringfence_runtime::{Fault, Kind, Plugin};
use url::Url;

use crate::PrepareError;
use crate::cap::Cap;
use crate::health::ProviderHealth;
use crate::key::Scrubber;
use crate::price::Pricing;
use crate::transport::Transport;

/// Gives a variable's value.
pub(crate) type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// All that calls to one model need. The key is in the transport and the scrubber alone.
pub(crate) struct Prepared {
    pub(crate) name: String,
    pub(crate) config: ModelConfig,
    /// Its provider.
    pub(crate) plugin: Plugin,
    /// The provider's, as JSON.
    pub(crate) settings: String,
    /// What the provider is told of the model.
    pub(crate) shown: provider::Model,
    pub(crate) pricing: Pricing,
    pub(crate) cap: Cap,
    /// It has been waited for in vain since it last answered.
    pub(crate) gave_up: AtomicBool,
    pub(crate) transport: Transport,
    pub(crate) scrubber: Scrubber,
    pub(crate) health: ProviderHealth,
    /// An instance of the provider that has served no call.
    spare: Mutex<Option<Instance>>,
}

impl Prepared {
    /// Another model at the same place and under the same key, which reasons as its caller asks.
    pub(crate) fn sibling(&self, id: &str, pricing: Pricing) -> Self {
        let mut config = self.config.clone();
        (config.model, config.reasoning) = (id.into(), None);
        Self {
            name: self.name.clone(),
            plugin: self.plugin.clone(),
            settings: self.settings.clone(),
            shown: provider::Model {
                name: id.into(),
                reasoning: None,
                ..self.shown
            },
            pricing,
            cap: Cap::new(config.max_output_tokens),
            gave_up: false.into(),
            transport: self.transport.clone(),
            scrubber: self.scrubber.clone(),
            health: self.health.of_model(id),
            spare: Mutex::default(),
            config,
        }
    }

    /// Returns the one that was there.
    pub(crate) fn replace_spare(&self, new: Option<Instance>) -> Option<Instance> {
        std::mem::replace(&mut self.spare.lock().expect("no holder panics"), new)
    }
}

/// One model's table, and the project around it.
pub(crate) struct Table<'a> {
    project: &'a Project,
    name: &'a str,
    config: &'a ModelConfig,
}

impl<'a> Table<'a> {
    pub(crate) fn find(project: &'a Project, name: &'a str) -> Result<Self, PrepareError> {
        let models = &project.config.models;
        let known = models.keys().map(String::as_str);
        let unknown = || project.config.unknown(&["models"], "model", name, known);
        Ok(Self {
            project,
            name,
            config: models.get(name).ok_or_else(unknown)?,
        })
    }

    pub(crate) fn prepare(&self, environment: Environment) -> Result<Prepared, PrepareError> {
        let keys = ["models", self.name, "provider"];
        let provider = &self.config.provider;
        let plugin = self.project.plugin(Kind::Provider, provider, &keys)?;
        let (settings, shown) = (self.config.settings.to_json(), self.shown());
        let manifest = provider::describe(&plugin, &settings, &shown)
            .map_err(|fault| self.provider_error(fault))?;
        let url = self.url(&manifest)?;
        let pricing = self.pricing(&url)?;
        // A stranger's component could name any place as its own, and any variable.
        let at_home = plugin.source().is_builtin() && is_own_origin(&manifest, &url);
        let usual = manifest.key_env.as_ref().filter(|_| at_home);
        let (header, key) = match self.config.key_env.as_ref().or(usual) {
            None => (None, String::new()),
            Some(variable) => {
                if Some(variable) != usual {
                    self.check_variable(variable)?;
                }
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
            health: ProviderHealth::new(&state_dir, &transport.origin(), &key, &self.config.model),
            scrubber: Scrubber::new(&key),
            spare: Mutex::default(),
            cap: Cap::new(self.config.max_output_tokens),
            gave_up: false.into(),
            transport,
            plugin,
            settings,
            shown,
            pricing,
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

    fn pricing(&self, url: &Url) -> Result<Pricing, PrepareError> {
        // A server on this machine that wants a key is most likely a proxy to one that bills.
        let is_local = is_loopback(url) && self.config.key_env.is_none();
        let stated = self.config.price.map(Pricing::flat);
        stated
            .or_else(|| Pricing::listed(&self.config.model))
            .or_else(|| is_local.then_some(Pricing::FREE))
            .ok_or_else(|| {
                let model = &self.config.model;
                let message = format!("`{model}` has no known price, so no budget could hold");
                let keys = ["models", self.name, "model"];
                PrepareError::NoPrice(self.project.config.problem(&keys, &message))
            })
    }

    /// A cloned configuration could name any variable, and have its value sent off as a key.
    fn check_variable(&self, variable: &str) -> Result<(), PrepareError> {
        let Project { host, rules, .. } = self.project;
        let trust = Trust::load(&host.home)?;
        let trusts = |repo: &Repo| trust.has_key(repo.common_dir(), variable);
        let file = match rules {
            Rules::File(path) => Some(path.canonicalize().unwrap_or_else(|_| path.clone())),
            _ => None,
        };
        // `eval` and `drive` work in repositories of their own, for the one that they were started in.
        let trusts_file = |file: &PathBuf| {
            trust.has_key(file, variable) || Repo::discover().is_ok_and(|repo| trusts(&repo))
        };
        if trusts(&host.repo) || file.as_ref().is_some_and(trusts_file) {
            return Ok(());
        }
        Err(PrepareError::UntrustedKey {
            name: self.name.into(),
            variable: variable.into(),
            file,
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
        ringfence_trace::conceal("KEY", &value.to_string_lossy());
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
