//! The lists of whose bundles count, and of where they may be fetched from unasked.

use std::env;
use std::path::{Path, PathBuf};

use ringfence_config::files::{self, Draft};
use ringfence_config::{Home, Problem, parse_versioned};
use serde::Deserialize;
use toml_edit::{Array, Value};
use url::Url;

use crate::error::Result;
use crate::toml_file::TomlFile;
use crate::{Bundle, BundleError, Signer, TEXT_BYTES};

const FORMAT: u32 = 1;
const MACHINE_LIST: &str = "/etc/ringfence/signers.toml";
/// Names one more list.
const LIST_VARIABLE: &str = "RINGFENCE_SIGNERS";

/// The user's list and their organisation's, together. A revocation in any of them wins.
pub struct Signers(Vec<(PathBuf, List)>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct List {
    #[serde(rename = "format")]
    _format: u32,
    trusted: Vec<Signer>,
    revoked: Vec<Signer>,
    sources: Vec<Url>,
}

impl List {
    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Box<Problem>> {
        parse_versioned(&path.to_string_lossy(), bytes, FORMAT)
    }
}

impl Signers {
    /// Reads every list. One that is named and missing is an error, as it may have revoked a key.
    pub fn load(home: &Home) -> Result<Self> {
        let mut lists = Vec::new();
        let mut add = |path: PathBuf, bytes: Vec<u8>| {
            List::parse(&path, &bytes).map(|list| lists.push((path, list)))
        };
        for path in [SignerList::of_user(home), MACHINE_LIST.into()] {
            if let Some(bytes) = files::read_if_present(&path, TEXT_BYTES)? {
                add(path, bytes)?;
            }
        }
        if let Some(path) = env::var_os(LIST_VARIABLE).filter(|path| !path.is_empty()) {
            let bytes = files::read(path.as_ref(), TEXT_BYTES)?;
            add(path.into(), bytes)?;
        }
        Ok(Self(lists))
    }

    /// The bundle's signer as a list has it, with its comment.
    pub fn vouch_for(&self, bundle: &Bundle) -> Result<&Signer> {
        let signer = bundle.signer()?;
        self.require_unrevoked(signer)?;
        let mut trusted = self.0.iter().flat_map(|(_, list)| &list.trusted);
        let unknown = || BundleError::Untrusted(signer.clone().into());
        trusted.find(|it| *it == signer).ok_or_else(unknown)
    }

    /// Fails if any list revokes the key.
    pub fn require_unrevoked(&self, signer: &Signer) -> Result<()> {
        (self.0.iter()).try_for_each(|(path, list)| require_unrevoked(path, list, signer))
    }

    pub(crate) fn has_source(&self, url: &Url) -> bool {
        let mut sources = self.0.iter().flat_map(|(_, list)| &list.sources);
        sources.any(|source| source.origin() == url.origin())
    }
}

fn require_unrevoked(path: &Path, list: &List, signer: &Signer) -> Result<()> {
    match list.revoked.iter().find(|it| *it == signer) {
        Some(revoked) => Err(BundleError::Revoked {
            signer: revoked.clone().into(),
            list: path.into(),
        }),
        None => Ok(()),
    }
}

/// One list, while it is edited.
pub struct SignerList {
    file: TomlFile,
    list: List,
}

impl SignerList {
    /// The file of the user's own list.
    pub fn of_user(home: &Home) -> PathBuf {
        home.config().join("signers.toml")
    }

    /// Changes the list in this file, or starts one. Concurrent changes are all kept.
    pub fn edit(path: &Path, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (path, _lock) = &files::lock_list(path)?;
        let blank = format!("format = {FORMAT}\n");
        let (file, list) = TomlFile::open(path, &blank, |bytes| List::parse(path, bytes))?;
        let mut edited = Self { file, list };
        change(&mut edited)?;
        Ok(Draft::new(path, &edited.file.to_bytes())?.commit()?)
    }

    /// Lets bundles that this key signed be added.
    pub fn trust(&mut self, signer: &Signer) -> Result<()> {
        require_unrevoked(&self.file.path, &self.list, signer)?;
        if !self.list.trusted.contains(signer) {
            self.append("trusted", signer.clone().into());
        }
        Ok(())
    }

    /// Refuses all that this key signed, pinned or not.
    pub fn revoke(&mut self, signer: &Signer) {
        if !self.list.revoked.contains(signer) {
            self.append("revoked", signer.clone().into());
        }
    }

    /// Lets pinned bundles be fetched from this URL's scheme, host and port.
    pub fn add_source(&mut self, url: &Url) {
        if !(self.list.sources.iter()).any(|it| it.origin() == url.origin()) {
            self.append("sources", url.origin().ascii_serialization());
        }
    }

    fn append(&mut self, key: &str, text: String) {
        let item = self.file.document.entry(key).or_insert(Array::new().into());
        let array = item.as_array_mut().expect("the list was parsed");
        // What follows the last item may be its comment.
        let before = array.trailing().as_str().unwrap_or_default().trim_end();
        let entry = Value::from(text).decorated(format!("{before}\n  "), "");
        array.push_formatted(entry);
        array.set_trailing_comma(true);
        array.set_trailing("\n");
    }
}
