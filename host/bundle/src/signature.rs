//! SSH signatures, as `ssh-keygen -Y` makes and verifies them.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};

use ringfence_config::Problem;
use ringfence_config::files::{self, FileError};
use serde::{Deserialize, Serialize};
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use crate::error::Result;
use crate::{BundleError, TEXT_BYTES};

/// Keeps a signature that was made for anything else, such as a commit, from counting for a bundle.
pub const NAMESPACE: &str = "ringfence-bundle";

/// A public key. Two are equal whatever their comments.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Signer(PublicKey);

impl Signer {
    /// The keys of a file that has one on each line, as `ssh-keygen` and code hosts write them.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let bytes = files::read(path, TEXT_BYTES)?;
        let text = Problem::decode(&path.to_string_lossy(), &bytes)?;
        let wrong = |reason: &str| BundleError::Key(format!("{} {reason}", path.display()));
        if text.contains("PRIVATE KEY-----") {
            return Err(wrong("holds a private key; name its .pub file"));
        }
        let lines = text.split(['\n', '\r']).map(str::trim);
        let keys = lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| Self::try_from(line.to_owned()));
        match keys.collect::<Result<Vec<_>, _>>() {
            Ok(keys) if keys.is_empty() => Err(wrong("holds no key")),
            keys => keys.map_err(|why| wrong(&format!("has a line that is no key: {why}"))),
        }
    }
}

impl TryFrom<String> for Signer {
    type Error = &'static str;

    fn try_from(line: String) -> Result<Self, Self::Error> {
        let line = Vec::from_iter(line.split_whitespace()).join(" ");
        let key = PublicKey::from_openssh(&line);
        key.map(Self)
            .map_err(|_| "a public key is one line, such as `ssh-ed25519 AAAA… comment`")
    }
}

impl From<Signer> for String {
    fn from(signer: Signer) -> Self {
        signer.0.to_string()
    }
}

impl PartialEq for Signer {
    fn eq(&self, other: &Self) -> bool {
        self.0.key_data() == other.0.key_data()
    }
}

/// Its fingerprint as `ssh-keygen -l` prints it, and its comment.
impl fmt::Display for Signer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.0.fingerprint(HashAlg::Sha256))?;
        match self.0.comment().as_str_lossy() {
            "" => Ok(()),
            comment => write!(out, " ({comment})"),
        }
    }
}

/// The signer, if the signature is valid and in the one form that [`armor`] gives it.
pub(crate) fn verify(message: &[u8], pem: &[u8]) -> Result<Signer> {
    let altered = || BundleError::damaged("its signature does not match its manifest");
    let signature = SshSig::from_pem(pem).map_err(|_| altered())?;
    let key = PublicKey::from(signature.public_key().clone());
    match key.verify(NAMESPACE, message, &signature) {
        Ok(()) if armor(&signature)?.as_bytes() == pem => Ok(Signer(key)),
        _ => Err(altered()),
    }
}

/// Made anew from its parts, because a signature does not cover its own version.
pub(crate) fn armor(signature: &SshSig) -> Result<String> {
    let (key, made) = (signature.public_key().clone(), signature.signature());
    SshSig::new(key, NAMESPACE, signature.hash_alg(), made.clone())
        .and_then(|signature| signature.to_pem(LineEnding::LF))
        .map_err(BundleError::damaged)
}

/// A key that the library can use as it is needs no other program.
pub(crate) fn sign(message: &[u8], key: &Path) -> Result<SshSig> {
    let text = files::read(key, TEXT_BYTES)?;
    PrivateKey::from_openssh(text.trim_ascii())
        .and_then(|key| key.sign(NAMESPACE, HashAlg::Sha512, message))
        .or_else(|_| sign_with_ssh_keygen(message, key))
}

/// For passphrases, ssh-agent and hardware. It keeps the terminal, where it may ask the user.
fn sign_with_ssh_keygen(message: &[u8], key: &Path) -> Result<SshSig> {
    let failed = |reason: String| {
        let key = key.display();
        BundleError::Key(format!("{key} is no plain private key, and {reason}"))
    };
    let folder = tempfile::tempdir().map_err(FileError::at(&std::env::temp_dir()))?;
    let file = folder.path().join("manifest");
    std::fs::write(&file, message).map_err(FileError::at(&file))?;
    let status = Command::new("ssh-keygen")
        .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
        .args([key, &file])
        .stdout(Stdio::null())
        .status()
        .map_err(|error| failed(format!("ssh-keygen cannot be started: {error}")))?;
    if !status.success() {
        return Err(failed("ssh-keygen could not sign with it".into()));
    }
    SshSig::from_pem(files::read(&file.with_extension("sig"), TEXT_BYTES)?)
        .map_err(|error| failed(format!("ssh-keygen's signature cannot be read: {error}")))
}
