//! `ringfence.lock`: the very bytes that each of a repository's bundles stands for.

use std::collections::BTreeMap;

use ringfence_config::{BundleName, Problem, parse_versioned};
use serde::Deserialize;

use crate::error::Result;
use crate::{Bundle, BundleError, Digest, Manifest, Signer, Version};

/// The lock's name, beside the configuration.
pub const LOCK_FILE: &str = "ringfence.lock";
/// Where a repository keeps copies of its bundles, beside the configuration.
pub const VENDOR_FOLDER: &str = ".ringfence/bundles";

pub(crate) const FORMAT: u32 = 1;

/// A whole lock. The default is that of a repository without one.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lock {
    #[serde(rename = "format")]
    _format: u32,
    /// By the bundle's name.
    pub bundles: BTreeMap<BundleName, Pin>,
}

/// One `[bundles.NAME]` table of the lock.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// The bundle's own.
    pub version: Version,
    /// As the configuration had it when the bundle was pinned.
    pub source: String,
    /// Of the bundle's file.
    pub digest: Digest,
    /// The key that signed it.
    pub signer: Signer,
}

impl Lock {
    /// Parses a lock's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, Box<Problem>> {
        parse_versioned(LOCK_FILE, bytes, FORMAT)
    }
}

impl Pin {
    /// The pin of a signed bundle.
    pub fn of(bundle: &Bundle, source: String) -> Result<Self> {
        Ok(Self {
            version: bundle.manifest().version.clone(),
            source,
            digest: bundle.digest().clone(),
            signer: bundle.signer()?.clone(),
        })
    }

    /// The bundle in these bytes, if they are the pinned ones.
    pub fn open(&self, name: &BundleName, file: Vec<u8>) -> Result<Bundle> {
        crate::error::require_digest(&self.digest, &file)?;
        let bundle = Bundle::open(file)?;
        self.require_true(name, bundle.manifest(), bundle.signer()?)?;
        Ok(bundle)
    }

    /// People review a lock, and revocation goes by it, so it must not misdescribe its bundle.
    pub(crate) fn require_true(
        &self,
        name: &BundleName,
        manifest: &Manifest,
        signer: &Signer,
    ) -> Result<()> {
        let claims = [
            ("name", *name == manifest.name),
            ("version", self.version == manifest.version),
            ("signer", self.signer == *signer),
        ];
        match claims.into_iter().find(|(_, is_true)| !is_true) {
            Some((claim, _)) => Err(BundleError::Mispinned(claim)),
            None => Ok(()),
        }
    }
}

/// Where the repository's own copy of a bundle is, if it has one.
pub fn vendored_path(name: &BundleName) -> String {
    format!("{VENDOR_FOLDER}/{}.rfb", name.as_str().replace('/', "+"))
}
