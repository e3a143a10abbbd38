//! Making folders inside a git directory.

use std::path::Path;
use std::{fs, io};

/// Makes the folders of a relative path. Unlike `create_dir_all` it fails if `top` is gone, so a
/// repository that was moved is not made again at its old path.
pub fn make_folders(top: &Path, below: impl AsRef<Path>) -> io::Result<()> {
    let mut folder = top.to_path_buf();
    for name in below.as_ref() {
        folder.push(name);
        match fs::create_dir(&folder) {
            Err(_) if folder.is_dir() => {}
            made => made?,
        }
    }
    Ok(())
}
