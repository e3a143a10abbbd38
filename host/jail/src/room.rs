use std::io::Write;
use std::path::Path;

use crate::{JailError, Result};

/// A disk that cannot take this many bytes counts as full.
const MARGIN: usize = 1 << 20;

/// Fails unless a folder can still be written to. What a command does on a full disk says nothing
/// about the command, so its outcome must not be recorded, cached or shown to a model.
///
/// It really writes, because free space says nothing of quotas, inodes or root's reserve.
pub fn require_room(folder: &Path) -> Result<()> {
    tempfile::tempfile_in(folder)
        .and_then(|mut file| file.write_all(&vec![0; MARGIN]))
        .map_err(JailError::at(folder))
}
