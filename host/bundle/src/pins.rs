//! Editing a repository's configuration, lock and vendored bundles together.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ringfence_config::files::{self, Draft, FileError};
use ringfence_config::{BundleName, Config, FILE_NAME};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::error::Result;
use crate::lock::FORMAT;
use crate::toml_file::TomlFile;
use crate::{Bundle, LOCK_FILE, Lock, Pin, VENDOR_FOLDER, vendored_path};

/// Git must store a vendored bundle's very bytes, whatever the repository says of other files.
const ATTRIBUTES: &str = "*.rfb binary -filter\n";

/// A repository's bundles while they are changed. Nothing is written before [`save`](Self::save),
/// and other editors wait until this is dropped.
pub struct Pins {
    root: PathBuf,
    config: TomlFile,
    lock: TomlFile,
    /// The vendored bundles to write.
    copies: Vec<(PathBuf, Bundle)>,
    /// Those to delete.
    dropped: Vec<PathBuf>,
    _exclusive: File,
}

impl Pins {
    /// Those of the working tree at `root`, which need not have a configuration or a lock.
    pub fn open(root: &Path) -> Result<Self> {
        let _exclusive = files::lock(root)?;
        // A clone's links must not lead a read or a write out of it.
        let folders = Path::new(VENDOR_FOLDER).ancestors().take(2);
        for path in folders.chain([FILE_NAME, LOCK_FILE].map(Path::new)) {
            if root.join(path).is_symlink() {
                return Err(FileError::because(path, "it is a link").into());
            }
        }
        let blank =
            format!("# `ringfence bundle` writes this file. Commit it.\nformat = {FORMAT}\n");
        let parse = |bytes: &[u8]| Config::parse(FILE_NAME, bytes);
        Ok(Self {
            root: root.into(),
            config: TomlFile::open(&root.join(FILE_NAME), "", parse)?.0,
            lock: TomlFile::open(&root.join(LOCK_FILE), &blank, Lock::parse)?.0,
            copies: Vec::new(),
            dropped: Vec::new(),
            _exclusive,
        })
    }

    /// The configuration as it would be saved.
    pub fn config(&self) -> Result<Config> {
        Ok(Config::parse(FILE_NAME, &self.config.to_bytes())?)
    }

    /// The lock as it would be saved.
    pub fn lock(&self) -> Result<Lock> {
        Ok(Lock::parse(&self.lock.to_bytes())?)
    }

    /// Names the bundle in the configuration, and pins it in the lock.
    pub fn pin(&mut self, name: &BundleName, pin: &Pin) {
        let sources = bundles(&mut self.config.document);
        set(sources, name.as_str(), pin.source.clone());
        let table = bundles(&mut self.lock.document).entry(name.as_str());
        let table = table.or_insert(toml_edit::table()).as_table_like_mut();
        let table = table.expect("the lock was parsed");
        set(table, "version", pin.version.to_string());
        set(table, "source", pin.source.clone());
        set(table, "digest", pin.digest.to_string());
        set(table, "signer", pin.signer.clone().into());
    }

    /// Whether the repository has a file in the place of this bundle's copy.
    pub fn is_vendored(&self, name: &BundleName) -> bool {
        self.root.join(vendored_path(name)).exists()
    }

    /// Keeps a copy of the bundle in the repository.
    pub fn vendor(&mut self, bundle: &Bundle) {
        let path = self.root.join(vendored_path(&bundle.manifest().name));
        self.copies.push((path, bundle.clone()));
    }

    /// Drops the bundle's name, its pin and its copy.
    pub fn remove(&mut self, name: &BundleName) {
        for file in [&mut self.config, &mut self.lock] {
            bundles(&mut file.document).remove(name.as_str());
        }
        if self.is_vendored(name) {
            self.dropped.push(self.root.join(vendored_path(name)));
        }
    }

    /// Writes all, the configuration last, so that it never names a bundle that was not pinned.
    pub fn save(self) -> Result<()> {
        let attributes = self.root.join(VENDOR_FOLDER).join(".gitattributes");
        let mut drafts = Vec::new();
        for (path, bundle) in &self.copies {
            drafts.push(Draft::new(path, bundle.bytes())?);
        }
        if !drafts.is_empty() && !attributes.exists() {
            drafts.push(Draft::new(&attributes, ATTRIBUTES.as_bytes())?);
        }
        for file in [&self.lock, &self.config]
            .into_iter()
            .filter(|it| it.is_edited())
        {
            drafts.push(Draft::new(&file.path, &file.to_bytes())?);
        }
        drafts.into_iter().try_for_each(Draft::commit)?;
        for path in &self.dropped {
            fs::remove_file(path).map_err(FileError::at(path))?;
        }
        Ok(())
    }
}

/// The `bundles` table. A new one goes at the very end, below any last comments.
fn bundles(document: &mut DocumentMut) -> &mut dyn TableLike {
    if !document.contains_key("bundles") {
        let mut table = Table::new();
        table.set_implicit(true);
        table.set_position(Some(isize::MAX));
        let last = document.trailing().as_str().unwrap_or_default();
        if !last.trim().is_empty() {
            table
                .decor_mut()
                .set_prefix(format!("{}\n\n", last.trim_end()));
            table.set_implicit(false);
            document.set_trailing("");
        }
        document.insert("bundles", table.into());
    }
    let table = document["bundles"].as_table_like_mut();
    table.expect("the file was parsed")
}

/// Keeps the comments above and beside the key.
fn set(table: &mut dyn TableLike, key: &str, text: String) {
    let mut value = Value::from(text);
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, value.into())),
    }
}
