//! The user's copies of bundles that were verified, by digest.

use std::path::PathBuf;

use ringfence_config::files::{self, FileError};
use ringfence_config::{BundleName, Home};
use ringfence_runtime::sealed;
use ringfence_trace::OkOrTrace;

use crate::error::Result;
use crate::{BUNDLE_BYTES, Bundle, Manifest, Pin, Signer};

/// Holds each bundle, and beside it a small record of its signer and manifest.
/// What is missing or damaged is as good as never stored.
pub struct Store(PathBuf);

impl Store {
    /// In the user's cache.
    pub fn of_user(home: &Home) -> Self {
        Self(home.cache().join("bundles"))
    }

    /// Stores a signed bundle.
    pub fn keep(&self, bundle: &Bundle) -> Result<()> {
        let record = serde_json::to_vec(&(bundle.signer()?, bundle.manifest()));
        let file = self.0.join(bundle.digest().hex());
        bundle.write(&file.with_extension("rfb"))?;
        let record = record.expect("it is plain data");
        Ok(sealed::write(&file, &record).map_err(FileError::at(&file))?)
    }

    /// The manifest of the pinned bundle, without reading or verifying the bundle again.
    pub fn manifest(&self, name: &BundleName, pin: &Pin) -> Option<Manifest> {
        let record = sealed::read(&self.0.join(pin.digest.hex()))?;
        let (signer, manifest): (Signer, _) = serde_json::from_slice(&record).ok_or_trace()?;
        pin.require_true(name, &manifest, &signer).ok_or_trace()?;
        Some(manifest)
    }

    /// Drops the record of a bundle whose file is lost.
    pub fn forget(&self, pin: &Pin) {
        std::fs::remove_file(self.0.join(pin.digest.hex())).ok_or_trace();
    }

    /// The whole of the pinned bundle, verified again.
    pub fn bundle(&self, name: &BundleName, pin: &Pin) -> Option<Bundle> {
        let file = self.0.join(pin.digest.hex()).with_extension("rfb");
        pin.open(name, files::read(&file, BUNDLE_BYTES).ok_or_trace()?)
            .ok_or_trace()
    }
}
