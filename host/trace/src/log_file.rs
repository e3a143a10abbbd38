//! A run's log file, which keeps its latest lines.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// Past this, a file becomes `NAME.old` in place of the one before, and a new one begins.
pub(crate) const MAX_BYTES: u64 = 2 << 20;

/// The file is opened for each line, since a backlog may have more runs than a process has descriptors.
pub(crate) fn append(path: &Path, text: &str) -> io::Result<()> {
    static WRITING: Mutex<()> = Mutex::new(());
    let _alone = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
    match fs::metadata(path) {
        Ok(file) if file.len() + text.len() as u64 > MAX_BYTES => {
            fs::rename(path, path.with_added_extension("old"))?;
        }
        Ok(_) => {}
        // Only the last folder is made, so that a repository that was moved does not come back.
        Err(_) => match fs::create_dir(path.with_file_name("")) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => made?,
        },
    }
    let mut options = File::options();
    let mut file = options.create(true).append(true).mode(0o600).open(path)?;
    file.write_all(text.as_bytes())
}
