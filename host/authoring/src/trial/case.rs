//! Reading a case's folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use heck::ToUpperCamelCase;
use ringfence_config::files::{self, ANY_SIZE, FileError};
use ringfence_config::{Settings, parse_toml};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, IntoDeserializer};
use walkdir::WalkDir;

use crate::error::Result;

/// What the cases of all kinds have.
pub(super) struct Case<'a> {
    pub(super) folder: &'a Path,
    pub(super) settings: Settings,
    pub(super) expects_error: bool,
}

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct CaseFile<I: Default> {
    settings: Settings,
    expect_error: bool,
    input: I,
}

impl<'a> Case<'a> {
    /// A case needs no `case.toml` if the defaults suit it.
    pub(super) fn read<I: Default + DeserializeOwned>(folder: &'a Path) -> Result<(Self, I)> {
        let path = folder.join("case.toml");
        let bytes = files::read_if_present(&path, ANY_SIZE)?.unwrap_or_default();
        let file: CaseFile<I> = parse_toml(&path.to_string_lossy(), &bytes)?;
        let case = Self {
            folder,
            settings: file.settings,
            expects_error: file.expect_error,
        };
        Ok((case, file.input))
    }

    /// A file of the case that must be there.
    pub(super) fn file(&self, name: &str) -> Result<Vec<u8>> {
        Ok(files::read_regular(&self.folder.join(name), ANY_SIZE)?)
    }

    /// A file of the case, if it is there.
    pub(super) fn optional_file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(files::read_if_present(&self.folder.join(name), ANY_SIZE)?)
    }

    /// The files and links below one of the case's folders, which need not exist, by their path from it.
    pub(super) fn tree(&self, name: &str) -> Result<BTreeMap<String, PathBuf>> {
        let top = self.folder.join(name);
        let mut tree = BTreeMap::new();
        let walk = WalkDir::new(&top).min_depth(1).into_iter();
        for entry in walk
            .filter_entry(|entry| entry.file_name() != ".git")
            .filter(|_| top.exists())
        {
            let entry = entry.map_err(|error| FileError::at(&top)(error.into()))?;
            if entry.file_type().is_file() || entry.file_type().is_symlink() {
                let below = entry
                    .path()
                    .strip_prefix(&top)
                    .expect("the walk starts there");
                tree.insert(below.to_string_lossy().into_owned(), entry.into_path());
            }
        }
        Ok(tree)
    }
}

/// A case of one of the interface's enums, spelt as the interface spells it.
#[derive(Clone, Copy)]
pub(super) struct Named<T>(pub(super) T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?.to_upper_camel_case();
        let in_lower_case =
            |error: de::value::Error| de::Error::custom(error.to_string().to_lowercase());
        T::deserialize(name.into_deserializer())
            .map(Self)
            .map_err(in_lower_case)
    }
}
