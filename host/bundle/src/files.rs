//! Reading files within a limit, and replacing them so that a failure leaves them as they were.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ringfence_config::Problem;
use tempfile::NamedTempFile;
use toml_edit::DocumentMut;

use crate::BundleError;
use crate::error::Result;

/// Bytes of the largest recipe, list, key or lock.
pub(crate) const TEXT_BYTES: u64 = 4 << 20;

const BOM: &str = "\u{feff}";

pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        // A pipe or a device has no length.
        if file.metadata()?.len() > limit
            || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
        {
            return Err(io::Error::other(format!("it is over {} MiB", limit >> 20)));
        }
        Ok(bytes)
    };
    read().map_err(BundleError::at(path))
}

pub(crate) fn read_text_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match read(path, TEXT_BYTES) {
        Err(BundleError::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// Writes all the new contents beside their files before it renames the first into place.
pub(crate) fn replace(files: &[(&Path, &[u8])]) -> Result<()> {
    let stage = |&(path, bytes): &(&Path, &[u8])| stage(path, bytes).map_err(BundleError::at(path));
    let staged: Vec<_> = files.iter().map(stage).collect::<Result<_>>()?;
    for (fresh, (path, _)) in staged.into_iter().zip(files) {
        let renamed = fresh.persist(path).map_err(io::Error::from);
        renamed.map_err(BundleError::at(path))?;
    }
    Ok(())
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = std::path::absolute(path)?.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut fresh = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    match fs::symlink_metadata(path) {
        Ok(old) if old.is_file() => fresh.as_file().set_permissions(old.permissions())?,
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(_) => {}
    }
    fresh.write_all(bytes)?;
    fresh.as_file().sync_all()?;
    Ok(fresh)
}

/// Keeps other writers out of a folder until the result is dropped.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    let lock = || {
        fs::create_dir_all(folder)?;
        let folder = File::open(folder)?;
        folder.lock().map(|()| folder)
    };
    lock().map_err(BundleError::at(folder))
}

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
        let bytes = read_text_if_present(path)?.unwrap_or(blank.into());
        let parsed = parse(&bytes)?;
        let text = Problem::decode(&path.to_string_lossy(), &bytes)?;
        let document = text.replace("\r\n", "\n").parse::<DocumentMut>();
        let document = document.map_err(|error| BundleError::at(path)(io::Error::other(error)))?;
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
