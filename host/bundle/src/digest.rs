use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::BundleError;
use crate::error::Result;

const PREFIX: &str = "sha256:";

/// `sha256:` and 64 hex digits, so it is safe in a path or a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Digest {
    /// The digest of these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        Self(format!("{PREFIX}{:x}", Sha256::digest(bytes)))
    }

    pub(crate) fn hex(&self) -> &str {
        &self.0[PREFIX.len()..]
    }

    pub(crate) fn require_of(&self, bytes: &[u8]) -> Result<()> {
        match Self::of(bytes) {
            found if found == *self => Ok(()),
            found => Err(BundleError::OtherBytes {
                wanted: self.clone(),
                found,
            }),
        }
    }
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(mut text: String) -> Result<Self, Self::Error> {
        text.make_ascii_lowercase();
        let is_hash = |hex: &str| hex.len() == 64 && hex.bytes().all(|it| it.is_ascii_hexdigit());
        match text.strip_prefix(PREFIX).is_some_and(is_hash) {
            true => Ok(Self(text)),
            false => Err("a digest is `sha256:` and 64 hex digits"),
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
