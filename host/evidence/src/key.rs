//! The user's own signing key, and the public keys that they trust.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use ringfence_config::Home;
use signature::{Signer, Verifier};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey, Signature};

use crate::{EvidenceError, Result};

/// An Ed25519 key in the user's own state, which every jail hides.
pub struct SigningKey(PrivateKey);

/// Public keys, of which any will do.
#[derive(Default)]
pub struct Keys(Vec<PublicKey>);

impl SigningKey {
    /// The user's key, which is made when it is first needed.
    pub fn open(home: &Home) -> Result<Self> {
        let path = key_file(home);
        if !path.exists() {
            create(&path).map_err(EvidenceError::at(&path))?;
        }
        let text = fs::read(&path).map_err(EvidenceError::at(&path))?;
        let key = PrivateKey::from_openssh(text.trim_ascii()).ok();
        let key = key.filter(|key| key.key_data().ed25519().is_some());
        key.map(Self).ok_or(EvidenceError::OwnKey(path))
    }

    /// The public key, as a line of `authorized_keys`.
    pub fn public(&self) -> String {
        self.0.public_key().to_string()
    }

    pub(crate) fn fingerprint(&self) -> String {
        fingerprint(self.0.public_key())
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Vec<u8> {
        let signature: Signature = Signer::sign(&self.0, message);
        signature.as_bytes().into()
    }
}

fn key_file(home: &Home) -> PathBuf {
    home.config().join("keys/ed25519")
}

/// Of several processes that make one at once, the first wins.
fn create(path: &Path) -> io::Result<()> {
    let folder = path.with_file_name("");
    (DirBuilder::new().recursive(true).mode(0o700)).create(&folder)?;
    // Where the user's state is inside a working tree, a snapshot of that would carry the key into a jail.
    fs::write(folder.join(".gitignore"), "*\n")?;
    let mut seed = [0; 32];
    ssh_key::getrandom::fill(&mut seed).map_err(|error| io::Error::other(error.to_string()))?;
    let key = PrivateKey::new(Ed25519Keypair::from_seed(&seed).into(), "ringfence");
    let text = key.and_then(|key| key.to_openssh(LineEnding::LF));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.map_err(io::Error::other)?.as_bytes())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    }
}

fn fingerprint(key: &PublicKey) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

impl Keys {
    /// The user's own, if they have one yet.
    pub fn own(home: &Home) -> Result<Self> {
        if !key_file(home).exists() {
            return Ok(Self::default());
        }
        Ok(Self(vec![SigningKey::open(home)?.0.public_key().clone()]))
    }

    /// Those of a file that has one on each line.
    pub fn read(path: &Path) -> Result<Self> {
        let listed = ringfence_bundle::Signer::read_all(path).map_err(Box::new)?;
        Ok(Self::of(listed.into_iter().map(String::from)))
    }

    /// Those of these lines that are keys.
    pub(crate) fn of(lines: impl IntoIterator<Item = String>) -> Self {
        let keys = lines
            .into_iter()
            .flat_map(|line| PublicKey::from_openssh(&line));
        Self(keys.collect())
    }

    /// These and those.
    #[must_use]
    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// The fingerprint of the key that made this signature.
    pub(crate) fn signer(&self, message: &[u8], signature: &[u8]) -> Option<String> {
        let signature = Signature::new(Algorithm::Ed25519, signature).ok()?;
        let made_it = |key: &&PublicKey| Verifier::verify(*key, message, &signature).is_ok();
        self.0.iter().find(made_it).map(fingerprint)
    }
}
