//! What every command starts from, whatever the configuration says.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ringfence_config::{Config, Home};
use ringfence_journal::{Journal, JournalError};
use ringfence_mask::Masker;
use ringfence_repo::Repo;
use ringfence_runtime::Runtime;

use crate::Rules;
use crate::scanner::SecretsCheck;

/// What does not depend on any configuration. It is cheap to clone.
#[derive(Clone)]
pub struct Host {
    /// The user's repository.
    pub repo: Arc<Repo>,
    /// The user's own state.
    pub home: Home,
    /// Loads components.
    pub runtime: Arc<Runtime>,
    /// Masks what the `secrets` check finds, and the `pass-env` values of each configuration that was read.
    pub masker: Arc<Masker>,
    /// Set when the user interrupts. Whatever waits looks at it at least ten times a second.
    pub interrupted: Arc<AtomicBool>,
}

impl Host {
    /// One that has not been interrupted.
    pub fn new(repo: Repo, home: Home, runtime: Arc<Runtime>) -> Self {
        Self {
            repo: repo.into(),
            home,
            masker: Masker::new(SecretsCheck::new(runtime.clone())).into(),
            runtime,
            interrupted: Arc::default(),
        }
    }

    /// Opens the repository's journal, making it if need be. Its records are masked as they are read.
    pub fn journal(&self) -> Result<Journal, JournalError> {
        // A command that needs the configuration reports what is wrong with it.
        if let Ok(config) = Rules::WorkingTree.config(&self.repo) {
            self.learn_secrets(&config);
        }
        Ok(Journal::open(&self.repo.state_dir())?.masked_by(self.masker.clone()))
    }

    /// Masks from now on the values of the variables that this configuration passes to commands.
    pub fn learn_secrets(&self, config: &Config) {
        for name in config.commands.values().flat_map(|it| &it.pass_env) {
            if let Some(value) = std::env::var_os(name) {
                self.masker.learn(name, &value.to_string_lossy());
            }
        }
    }
}
