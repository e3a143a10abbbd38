//! Fetching and pushing, over HTTPS and the OCI distribution protocol.
//!
//! Every reply is bounded in size and time, and no server is believed: what comes is held against
//! its digest, and then against its signature.
//!
//! The `oci-client` crate cannot keep these promises as of 0.18. It reads manifests, tokens and
//! errors without a limit, follows redirects out of HTTPS, and sends a password to a token service
//! over plain HTTP. It takes no HTTP client of ours that would prevent this.

mod http;
mod login;
mod registry;

use std::sync::atomic::AtomicBool;

use reqwest::Method;
use ringfence_http::is_loopback;

use self::http::{Http, Request};
use self::registry::Registry;
use crate::error::Result;
use crate::{BUNDLE_BYTES, Bundle, BundleError, Digest, Location, Reference, Signers};

/// Why a server gave no answer that is of use. Each names its origin.
#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    /// It cannot be reached, broke off, or fell silent.
    #[error("{0} gave no whole answer")]
    Unreachable(String, #[source] Box<dyn std::error::Error + Send + Sync>),
    /// It wants a login, or another one. The text says which was tried.
    #[error("{0} refused access: {1}")]
    Denied(String, String),
    /// It has nothing under that name. The text is a registry's own reason, if it gave one.
    #[error("{0} has no such bundle{1}")]
    NotFound(String, String),
    /// It takes no upload under that name. The text is its own reason, if it gave one.
    #[error("{0} has no such repository{1}")]
    NoRepository(String, String),
    /// It did something else, which the text goes on to say.
    #[error("{0} {1}")]
    Misbehaved(String, String),
    /// The user pressed Ctrl-C.
    #[error("the transfer was interrupted")]
    Interrupted,
}

/// Talks to servers.
#[derive(Clone, Copy)]
pub struct Remote<'a> {
    /// Ends any wait once it is set.
    pub interrupted: &'a AtomicBool,
    /// Whether the user asked for this transfer. If not, Docker's credential store is asked only
    /// about a registry that they logged in to.
    pub is_asked_for: bool,
}

impl Remote<'_> {
    /// The bytes that are there now. From a registry, `pinned` takes the place of the tag.
    pub fn fetch(self, location: &Location, pinned: Option<&Digest>) -> Result<Vec<u8>> {
        match location {
            Location::File(path) => Err(BundleError::Location(format!(
                "{} is a file that this repository does not hold",
                path.display()
            ))),
            Location::Web(url) => {
                let http = Http::new(self.interrupted);
                let reply = http.send(&Request::new(Method::GET, url.clone()), None)?;
                Ok(http.body(reply, BUNDLE_BYTES)?)
            }
            Location::Registry(reference) => Registry::new(self, reference, "pull").pull(pinned),
        }
    }

    /// Uploads a signed bundle, and returns the digest of the registry's manifest for it.
    pub fn push(self, bundle: &Bundle, reference: &Reference) -> Result<Digest> {
        bundle.signer()?;
        Registry::new(self, reference, "pull,push").push(bundle)
    }
}

impl Location {
    /// Fails unless a repository may have its server contacted unasked: a listed source, a
    /// registry that the user logged in to, or a registry on this machine.
    pub fn require_chosen(&self, signers: &Signers) -> Result<()> {
        let is_own = matches!(self, Self::Registry(it) if is_loopback(&it.base) || login::is_listed(&it.login));
        match self
            .server()
            .filter(|url| !is_own && !signers.has_source(url))
        {
            Some(url) => Err(BundleError::Unchosen(http::origin(url))),
            None => Ok(()),
        }
    }
}
