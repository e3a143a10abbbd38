//! What every command starts from, whatever the configuration says.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use ringfence_config::{Config, Home};
use ringfence_journal::{Journal, JournalError};
use ringfence_mask::Masker;
use ringfence_repo::Repo;
use ringfence_runtime::Runtime;
use ringfence_trace::OkOrTrace;

use crate::{Rules, SecretScanner};

/// What does not depend on any configuration. It is cheap to clone.
#[derive(Clone)]
pub struct Host {
    /// The user's repository.
    pub repo: Arc<Repo>,
    /// The user's own state.
    pub home: Home,
    /// Loads components.
    pub runtime: Arc<Runtime>,
    /// Masks what the scanners find, and the `pass-env` values of each configuration that was read.
    pub masker: Arc<Masker>,
    /// The checks that find secrets for masking.
    pub scanners: Arc<Mutex<Vec<Arc<SecretScanner>>>>,
    /// Set when the user interrupts. Whatever waits looks at it at least ten times a second.
    pub interrupted: Arc<AtomicBool>,
}

impl Host {
    /// One that has not been interrupted.
    pub fn new(repo: Repo, home: Home, runtime: Arc<Runtime>) -> Self {
        ringfence_trace::scan_with(SecretScanner::builtin(&runtime, &home));
        let host = Self {
            repo: repo.into(),
            home,
            masker: Arc::default(),
            scanners: Arc::default(),
            runtime,
            interrupted: Arc::default(),
        };
        host.add_scanner(SecretScanner::builtin(&host.runtime, &host.home));
        host
    }

    /// The checks that find secrets for masking: the built-in one, and those of each project so far.
    pub fn scanners(&self) -> Vec<Arc<SecretScanner>> {
        (self.scanners.lock().unwrap_or_else(PoisonError::into_inner)).clone()
    }

    pub(crate) fn add_scanner(&self, scanner: SecretScanner) {
        let mut all = self.scanners.lock().unwrap_or_else(PoisonError::into_inner);
        if all.iter().all(|it| it.identity() != scanner.identity()) {
            self.masker.add(all.push_mut(scanner.into()).clone());
        }
    }

    /// Opens the repository's journal, making it if need be. Its records are masked as they are read.
    pub fn journal(&self) -> Result<Journal, JournalError> {
        // A command that needs the configuration reports what is wrong with it.
        if let Some(config) = Rules::WorkingTree.config(&self.repo).ok_or_trace() {
            self.learn_secrets(&config);
        }
        Ok(Journal::open(&self.repo.state_dir())?.masked_by(self.masker.clone()))
    }

    /// Masks from now on the values of the variables that this configuration passes to commands.
    pub fn learn_secrets(&self, config: &Config) {
        for name in config.commands.values().flat_map(|it| &it.pass_env) {
            if let Some(value) = std::env::var_os(name) {
                self.masker.learn(name, &value.to_string_lossy());
                ringfence_trace::conceal(name, &value.to_string_lossy());
            }
        }
    }
}
