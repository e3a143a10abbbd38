//! Editing a TOML file that people edit too.

use std::path::{Path, PathBuf};

use ringfence_config::Problem;
use ringfence_config::files::{self, FileError};
use toml_edit::DocumentMut;

use crate::TEXT_BYTES;
use crate::error::Result;

const BOM: &str = "\u{feff}";

/// A TOML file that is edited with its comments, line endings and byte order mark kept.
pub(crate) struct TomlFile {
    pub(crate) path: PathBuf,
    pub(crate) document: DocumentMut,
    /// The document as it was written out before any edit.
    unedited: String,
    has_bom: bool,
    has_crlf: bool,
}

impl TomlFile {
    /// A file that is not there starts as `blank`. Its content must pass `parse`.
    pub(crate) fn open<T>(
        path: &Path,
        blank: &str,
        parse: impl Fn(&[u8]) -> Result<T, Box<Problem>>,
    ) -> Result<(Self, T)> {
        let bytes = files::read_if_present(path, TEXT_BYTES)?.unwrap_or(blank.into());
        let parsed = parse(&bytes)?;
        let text = Problem::decode(&path.to_string_lossy(), &bytes)?;
        let document = text.replace("\r\n", "\n").parse::<DocumentMut>();
        let document = document.map_err(|error| FileError::because(path, error))?;
        let file = Self {
            path: path.into(),
            unedited: document.to_string(),
            document,
            has_bom: bytes.starts_with(BOM.as_bytes()),
            has_crlf: text.contains("\r\n"),
        };
        Ok((file, parsed))
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.document.to_string() != self.unedited
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let ending = if self.has_crlf { "\r\n" } else { "\n" };
        let start = if self.has_bom { BOM } else { "" };
        (start.to_owned() + &self.document.to_string().replace('\n', ending)).into()
    }
}
