use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use ringfence_project::Host;
use ringfence_runtime::{LoadError, Plugin, Source};

use crate::CheckError;
use crate::conceal::SecretSearch;
use crate::error::Result;

/// What all the scans of one judgement share.
pub(crate) struct Session<'a> {
    pub(crate) host: &'a Host,
    pub(crate) secrets: SecretSearch,
    /// Why no component at all can run, once that has shown.
    fatal: OnceLock<LoadError>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(host: &'a Host) -> Self {
        Self {
            host,
            secrets: SecretSearch::new(host),
            fatal: OnceLock::new(),
        }
    }

    pub(crate) fn load(&self, source: &Source) -> Result<Plugin, LoadError> {
        self.host.runtime.load(source).inspect_err(|error| {
            if let LoadError::AddressSpace(_) = error {
                self.fatal.get_or_init(|| error.clone());
            }
        })
    }

    /// Whether further work would be in vain.
    pub(crate) fn has_stopped(&self) -> bool {
        self.require_running().is_err()
    }

    pub(crate) fn require_running(&self) -> Result<()> {
        match self.fatal.get() {
            Some(error) => Err(error.clone().into()),
            None if self.host.interrupted.load(Ordering::Relaxed) => Err(CheckError::Interrupted),
            None => Ok(()),
        }
    }
}
