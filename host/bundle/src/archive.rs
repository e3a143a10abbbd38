//! The file of a bundle: a tar archive with one possible layout.
//!
//! It is not compressed, so it cannot unpack to more than its size, and it is never unpacked to
//! disk. A file is read by writing it again from its signed parts and comparing, so no byte of it
//! is free to change.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use bytes::Bytes;
use ringfence_config::files::{self, Draft};

use crate::error::Result;
use crate::manifest::ITEMS;
use crate::{BUNDLE_BYTES, BundleError, Digest, Manifest, Signer, signature};

const MANIFEST: &str = "manifest.json";
const SIGNATURE: &str = "manifest.json.sig";
/// Bytes of the largest manifest.
const MANIFEST_BYTES: usize = 1 << 20;

/// A bundle whose components are those of its manifest, and whose signature, if any, is valid.
/// Whether its signer is trusted is for [`Signers`](crate::Signers) to say.
#[derive(Clone)]
pub struct Bundle {
    file: Bytes,
    digest: Digest,
    manifest: Manifest,
    signer: Option<Signer>,
    parts: Parts,
}

/// The content of each entry, by its name.
#[derive(Clone, Default)]
struct Parts(BTreeMap<String, Bytes>);

impl Bundle {
    /// An unsigned bundle. The same manifest and components always give the same bytes.
    pub fn new(manifest: &Manifest, components: impl IntoIterator<Item = Vec<u8>>) -> Result<Self> {
        let named = |wasm: Vec<u8>| (component_name(&Digest::of(&wasm)), wasm.into());
        let mut parts = Parts(components.into_iter().map(named).collect());
        parts.0.insert(MANIFEST.into(), manifest.to_json().into());
        Self::open(parts.write())
    }

    /// Reads a bundle's file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::open(files::read(path, BUNDLE_BYTES)?)
    }

    /// Verifies the bytes of a bundle's file.
    pub fn open(file: Vec<u8>) -> Result<Self> {
        if file.len() as u64 > BUNDLE_BYTES {
            let limit = BUNDLE_BYTES >> 20;
            return Err(BundleError::damaged(format_args!("it is over {limit} MiB")));
        }
        let file = Bytes::from(file);
        let parts = Parts::read(&file)?;
        let json = parts.get(MANIFEST)?;
        let signed = parts.0.get(SIGNATURE);
        let signer = signed.map(|pem| signature::verify(json, pem)).transpose()?;
        let manifest = Manifest::parse(json)?;
        parts.require_only(&manifest)?;
        if parts.write() != file {
            return Err(BundleError::damaged("the archive was altered or cut off"));
        }
        Ok(Self {
            digest: Digest::of(&file),
            file,
            manifest,
            signer,
            parts,
        })
    }

    /// The same bundle with the signature of this key, in place of any other.
    ///
    /// `key` is a private key's file, or the public key's of one that ssh-agent holds.
    pub fn signed_with(&self, key: &Path) -> Result<Self> {
        let signature = signature::sign(self.parts.get(MANIFEST)?, key)?;
        let mut parts = self.parts.clone();
        (parts.0).insert(SIGNATURE.into(), signature::armor(&signature)?.into());
        Self::open(parts.write())
    }

    /// Replaces the file in one step.
    pub fn write(&self, path: &Path) -> Result<()> {
        Ok(Draft::new(path, &self.file)?.commit()?)
    }

    /// The bytes of its file.
    pub fn bytes(&self) -> &Bytes {
        &self.file
    }

    /// The digest of its file.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// What it says about itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The key that signed it.
    pub fn signer(&self) -> Result<&Signer> {
        self.signer.as_ref().ok_or(BundleError::Unsigned)
    }

    /// The WebAssembly of one of its components.
    pub fn wasm(&self, digest: &Digest) -> Result<Vec<u8>> {
        Ok(self.parts.get(&component_name(digest))?.to_vec())
    }
}

impl Parts {
    fn read(file: &Bytes) -> Result<Self> {
        if !file.starts_with(MANIFEST.as_bytes()) {
            return Err(BundleError::damaged("it is not a bundle"));
        }
        let broken = |_: io::Error| BundleError::damaged("the archive was altered or cut off");
        let mut parts = Self::default();
        let mut archive = tar::Archive::new(&file[..]);
        // Raw entries are as they stand: no header extends another, and none is sparse.
        for entry in archive.entries().map_err(broken)?.raw(true).take(ITEMS + 2) {
            let entry = entry.map_err(broken)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let rest = file.slice(entry.raw_file_position() as usize..);
            if entry.size() > rest.len() as u64 {
                return Err(broken(io::ErrorKind::UnexpectedEof.into()));
            }
            let content = rest.slice(..entry.size() as usize);
            if name == MANIFEST {
                if content.len() > MANIFEST_BYTES {
                    return Err(BundleError::damaged("its manifest is over 1 MiB"));
                }
                Manifest::require_known_format(&content)?;
            }
            parts.0.insert(name, content);
        }
        Ok(parts)
    }

    fn get(&self, name: &str) -> Result<&Bytes> {
        let missing = || BundleError::damaged(format_args!("`{name}` is missing from it"));
        self.0.get(name).ok_or_else(missing)
    }

    /// Each listed component must be there under its true digest, and nothing else.
    fn require_only(&self, manifest: &Manifest) -> Result<()> {
        let mut listed = BTreeSet::from([MANIFEST.to_owned(), SIGNATURE.to_owned()]);
        for (id, component) in &manifest.components {
            let name = component_name(&component.digest);
            let wasm = self.get(&name)?;
            if listed.insert(name) && Digest::of(wasm) != component.digest {
                return Err(BundleError::damaged(format_args!("`{id}` was altered")));
            }
        }
        match self.0.keys().find(|name| !listed.contains(*name)) {
            Some(stray) => Err(BundleError::damaged(format_args!(
                "it holds `{stray}`, which its manifest does not list"
            ))),
            None => Ok(()),
        }
    }

    /// The manifest and its signature first, and then the components by name.
    fn write(&self) -> Vec<u8> {
        let (first, rest): (Vec<_>, _) = self.0.iter().partition(|it| it.0.starts_with(MANIFEST));
        let mut archive = tar::Builder::new(Vec::new());
        for (name, content) in first.into_iter().chain(rest) {
            let mut header = tar::Header::new_ustar();
            header.set_entry_type(tar::EntryType::Regular);
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            header.set_size(content.len() as u64);
            (archive.append_data(&mut header, name, &content[..])).expect("the names are our own");
        }
        archive.into_inner().expect("memory can be written")
    }
}

fn component_name(digest: &Digest) -> String {
    format!("components/{}.wasm", digest.hex())
}
