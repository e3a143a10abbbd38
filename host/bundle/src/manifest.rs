//! What a bundle says about itself. This is what is signed.

use std::collections::BTreeMap;

use ringfence_config::{BundleName, BundledCheck, is_id};
use ringfence_runtime::Kind;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{BundleError, Digest, Version};

const FORMAT: u32 = 1;
/// The most checks, and the most components, of one bundle.
pub(crate) const ITEMS: usize = 256;

/// The `manifest.json` of a bundle.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format: u32,
    /// What repositories call it.
    pub name: BundleName,
    /// Which of its versions this is.
    pub version: Version,
    /// By id. One that has no component of its id is built in.
    pub checks: BTreeMap<String, BundledCheck>,
    /// By id.
    pub components: BTreeMap<String, Component>,
}

/// One component of a bundle.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Component {
    /// The world that it implements.
    #[serde(with = "KindName")]
    pub kind: Kind,
    /// Of its WebAssembly.
    pub digest: Digest,
    /// A check's rules under the bundle's settings, so that an update can be shown without running the old one.
    pub rules: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Kind", rename_all = "lowercase")]
enum KindName {
    Check,
    Runner,
    Provider,
    Agent,
    Policy,
}

impl Manifest {
    /// With nothing in it yet.
    pub fn new(name: BundleName, version: Version) -> Self {
        Self {
            format: FORMAT,
            name,
            version,
            checks: BTreeMap::new(),
            components: BTreeMap::new(),
        }
    }

    /// Looks at nothing else, because a newer format may change all the rest.
    pub(crate) fn require_known_format(json: &[u8]) -> Result<()> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match serde_json::from_slice(json).map_err(unreadable)? {
            Versioned { format } if format > FORMAT => Err(BundleError::Newer(format)),
            _ => Ok(()),
        }
    }

    pub(crate) fn parse(json: &[u8]) -> Result<Self> {
        let manifest: Self = serde_json::from_slice(json).map_err(unreadable)?;
        manifest.require_form()?;
        Ok(manifest)
    }

    pub(crate) fn to_json(&self) -> Vec<u8> {
        let json = serde_json::to_string_pretty(self).expect("a manifest is plain data");
        (json + "\n").into()
    }

    fn require_form(&self) -> Result<()> {
        if self.checks.len().max(self.components.len()) > ITEMS {
            let reason = format!("a bundle may have {ITEMS} checks and as many components");
            return Err(BundleError::unfit(self.name.as_str(), reason));
        }
        for id in self.checks.keys().chain(self.components.keys()) {
            if let Some(flaw) = self.flaw(id) {
                return Err(BundleError::unfit(id, flaw));
            }
        }
        Ok(())
    }

    fn flaw(&self, id: &str) -> Option<String> {
        let check = self.checks.get(id);
        let component = self.components.get(id);
        let flaw = if !is_id(id) {
            "an id may hold only a-z, 0-9, `-` and `_`"
        } else if component.is_some_and(|it| (it.kind == Kind::Check) != check.is_some()) {
            "a check's component, and no other kind, must have a table under [checks]"
        } else if check?.component.is_some() {
            "it names a file outside the bundle"
        } else {
            return check?.flaw();
        };
        Some(flaw.into())
    }
}

fn unreadable(error: serde_json::Error) -> BundleError {
    BundleError::damaged(format_args!("its manifest cannot be read: {error}"))
}
