//! The files of ringfence's own repository that the binary carries.

use std::fs;
use std::path::Path;

use ringfence_config::files::FileError;

use crate::error::Result;

/// By path from the repository's root.
static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// Writes a carried file, or all of a carried folder, to `to`.
pub(crate) fn unpack(from: &str, to: &Path) -> Result<()> {
    for (path, content) in FILES {
        match Path::new(path).strip_prefix(from) {
            Ok(_) if *path == from => write(to, content)?,
            Ok(below) => write(&to.join(below), content)?,
            Err(_) => {}
        }
    }
    Ok(())
}

/// Writes a file, and any folders above it.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let written =
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, content));
    Ok(written.map_err(FileError::at(path))?)
}
