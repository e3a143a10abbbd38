//! A folder that holds one plugin's source.

use std::fs;
use std::path::{Path, PathBuf};

use ringfence_config::files::FileError;
use ringfence_runtime::Kind;
use ringfence_trace::OkOrTrace;

use crate::error::{AuthoringError, Result};
use crate::template::Template;
use crate::{Language, carried, read_component};

/// A plugin's source, with a copy of its language's SDK in `sdk/`.
pub struct Project {
    /// Absolute, and with no link in it.
    folder: PathBuf,
    language: Language,
}

impl Project {
    /// Makes a working project in a folder that is new or empty, and is named for the plugin.
    pub fn create(folder: &Path, kind: Kind, language: Language) -> Result<Self> {
        let template = Template::find(kind, language)?;
        let absolute = std::path::absolute(folder).unwrap_or_default();
        let name = absolute.file_name().unwrap_or_default().to_string_lossy();
        if !ringfence_config::is_id(&name) {
            return Err(AuthoringError::BadName(name.into()));
        }
        let is_empty = || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
        if folder.symlink_metadata().is_ok() && !is_empty() {
            return Err(AuthoringError::Occupied(folder.into()));
        }
        template.write(folder, &name)?;
        let project = Self::open(folder)?;
        project.supply_sdk()?;
        Ok(project)
    }

    /// The project in this folder.
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(FileError::at(folder))?;
        match Language::of(&folder) {
            Some(language) => Ok(Self { folder, language }),
            None => Err(AuthoringError::NoProject(folder)),
        }
    }

    /// Builds the component beside its source, and returns its absolute path.
    /// What the language's tool has to say goes to standard error.
    pub fn build(&self) -> Result<PathBuf> {
        if self.uses_own_sdk() {
            self.supply_sdk()?;
            let lock = self.folder.join("Cargo.lock");
            // Cargo keeps these versions, which the SDK is tested with, and drops the rest.
            if self.language == Language::Rust && !lock.exists() {
                carried::unpack("Cargo.lock", &lock)?;
            }
        }
        let name = self.folder.file_name().unwrap_or("plugin".as_ref());
        let component = self.folder.join(name).with_added_extension("wasm");
        self.language.build(&self.folder, &component)?;
        read_component(&component)?;
        Ok(component)
    }

    /// A Rust project may take its SDK from elsewhere.
    fn uses_own_sdk(&self) -> bool {
        let sdk_path = || {
            let manifest = fs::read_to_string(self.folder.join("Cargo.toml")).ok_or_trace()?;
            let manifest: toml::Value = toml::from_str(&manifest).ok()?;
            manifest
                .get("dependencies")?
                .get("ringfence-sdk")?
                .get("path")
                .cloned()
        };
        self.language != Language::Rust || sdk_path() == Some("sdk".into())
    }

    /// An SDK that is there stays as it is, whichever ringfence wrote it.
    fn supply_sdk(&self) -> Result<()> {
        let sdk = self.folder.join("sdk");
        if sdk.exists() {
            return Ok(());
        }
        let mut parts = self.language.sdk().iter();
        parts.try_for_each(|(from, to)| carried::unpack(from, &sdk.join(to)))
    }
}
