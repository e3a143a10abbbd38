//! What ringfence knows of Git LFS: its pointers, and where it keeps their content.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use ringfence_trace::OkOrTrace;

use crate::Repo;

/// The name of its filter.
pub(crate) const LFS: &str = "lfs";
/// No pointer is larger.
const POINTER_BYTES: u64 = 1024;

/// The SHA-256 of the content, if these bytes are a pointer.
pub(super) fn pointee(bytes: &[u8]) -> Option<&str> {
    let rest = bytes.strip_prefix(b"version https://git-lfs.github.com/spec/")?;
    let digits = rest
        .lines()
        .find_map(|it| it.strip_prefix(b"oid sha256:"))?;
    let is_hash = digits.len() == 64 && digits.iter().all(u8::is_ascii_hexdigit);
    digits.to_str().ok().filter(|_| is_hash)
}

impl Repo {
    /// Whether the user chose not to download this file: their checkout has a pointer at its path,
    /// and their store lacks the content.
    pub(super) fn skips_download(&self, path: &Path, blob: &[u8]) -> bool {
        let Some(hash) = pointee(blob) else {
            return false;
        };
        let (file, mut start) = (self.root().join(path), Vec::new());
        if file.symlink_metadata().is_ok_and(|found| found.is_file()) {
            File::open(file)
                .and_then(|file| file.take(POINTER_BYTES).read_to_end(&mut start))
                .ok_or_trace();
        }
        pointee(&start).is_some() && !self.has_lfs_content(hash)
    }

    fn has_lfs_content(&self, hash: &str) -> bool {
        let named = || self.git().ok()?.config().ok()?.get_path("lfs.storage").ok();
        let store = self.common_dir().join(named().unwrap_or(LFS.into()));
        let file = format!("objects/{}/{}/{hash}", &hash[..2], &hash[2..4]);
        store.join(file).exists()
    }
}
