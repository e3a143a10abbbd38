use std::fmt;
use std::sync::{Arc, LazyLock};

use sha2::{Digest, Sha256};

use crate::shape::Shape;
use crate::{Builtin, LoadError};

/// Which world a component implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Judges files, changes and reports.
    Check,
    /// Understands one test runner.
    Runner,
    /// Speaks one model API.
    Provider,
    /// Does a round of a role's work.
    Agent,
    /// Picks a run's next step.
    Policy,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 5] = [
        Self::Check,
        Self::Runner,
        Self::Provider,
        Self::Agent,
        Self::Policy,
    ];

    /// The world's name in `wit/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Runner => "runner",
            Self::Provider => "provider",
            Self::Agent => "agent",
            Self::Policy => "policy",
        }
    }

    /// The interface that a component of this kind exports, less its version.
    pub(crate) fn interface(self) -> String {
        format!("ringfence:plugin/{}-api", self.name())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// A component that has not been loaded. It is cheap to clone.
#[derive(Clone)]
pub struct Source(pub(crate) Origin);

#[derive(Clone)]
pub(crate) enum Origin {
    Builtin(&'static Builtin),
    External(Arc<External>),
}

pub(crate) struct External {
    kind: Kind,
    name: String,
    digest: String,
    wasm: LazyLock<Vec<u8>, Reader>,
}

type Reader = Box<dyn FnOnce() -> Vec<u8> + Send>;

impl Source {
    /// A component from outside the binary, which is expected to be of this kind. Messages call it `name`.
    pub fn new(kind: Kind, name: &str, wasm: Vec<u8>) -> Self {
        Self::stranger(kind, name, digest_of(&wasm), Box::new(|| wasm))
    }

    /// As [`new`](Self::new), for a component whose digest is known. `read` is called only if its
    /// bytes are needed, as for compiling it. If they have another digest, it counts as empty.
    pub fn unread(
        kind: Kind,
        name: &str,
        digest: String,
        read: impl FnOnce() -> Option<Vec<u8>> + Send + 'static,
    ) -> Self {
        let expected = digest.clone();
        let verified = move || {
            read()
                .filter(|it| digest_of(it) == expected)
                .unwrap_or_default()
        };
        Self::stranger(kind, name, digest, Box::new(verified))
    }

    fn stranger(kind: Kind, name: &str, digest: String, read: Reader) -> Self {
        Self(Origin::External(Arc::new(External {
            kind,
            name: name.into(),
            digest,
            wasm: LazyLock::new(read),
        })))
    }

    /// As [`new`](Self::new), of the kind that the file itself shows. Whatever is no component of
    /// an interface that this host speaks is refused, and nothing is compiled for that.
    pub fn identify(name: &str, wasm: Vec<u8>) -> Result<Self, LoadError> {
        let kind = Shape::read(&wasm).and_then(|shape| {
            let kind = shape.kind()?;
            shape.require(kind).map(|_| kind)
        });
        match kind {
            Ok(kind) => Ok(Self::new(kind, name, wasm)),
            Err(reason) => Err(LoadError::NoPlugin {
                name: name.into(),
                reason,
            }),
        }
    }

    /// The world that it should implement.
    pub fn kind(&self) -> Kind {
        match &self.0 {
            Origin::Builtin(builtin) => builtin.kind,
            Origin::External(stranger) => stranger.kind,
        }
    }

    /// A built-in's id, or the name that was given.
    pub fn name(&self) -> &str {
        match &self.0 {
            Origin::Builtin(builtin) => builtin.id,
            Origin::External(stranger) => &stranger.name,
        }
    }

    /// `sha256:` and the hash of its WebAssembly.
    pub fn digest(&self) -> &str {
        match &self.0 {
            Origin::Builtin(builtin) => builtin.digest,
            Origin::External(stranger) => &stranger.digest,
        }
    }

    /// Its WebAssembly.
    pub fn wasm(&self) -> &[u8] {
        match &self.0 {
            Origin::Builtin(builtin) => builtin.wasm(),
            Origin::External(stranger) => &stranger.wasm,
        }
    }

    /// The interface of its kind that it exports, with its version.
    pub fn interface(&self) -> Option<&str> {
        Shape::read(self.wasm()).ok()?.require(self.kind()).ok()
    }

    /// Whether it came with ringfence.
    pub fn is_builtin(&self) -> bool {
        matches!(self.0, Origin::Builtin(_))
    }
}

fn digest_of(wasm: &[u8]) -> String {
    format!("sha256:{:x}", Sha256::digest(wasm))
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} `{}`", self.kind(), self.name())
    }
}
