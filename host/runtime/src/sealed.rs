//! Files of a cache: written whole or not at all, and read only if they are intact.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use ringfence_trace::OkOrTrace;

/// Files in a folder of [`keep`].
pub const KEPT: usize = 512;

/// What [`write`] put there. A damaged file is as good as none.
pub fn read(file: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(file).ok_or_trace()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::hash(&bytes) == *checksum).then_some(bytes)
}

/// Whether [`read`] would give the file's bytes. It holds only few of them in memory.
pub(crate) fn is_intact(file: &Path) -> bool {
    let verify = || {
        let (mut file, mut checksum) = (fs::File::open(file).ok_or_trace()?, [0; blake3::OUT_LEN]);
        let length = (file.metadata().ok_or_trace()?.len()).checked_sub(checksum.len() as u64)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader((&file).take(length)).ok_or_trace()?;
        file.read_exact(&mut checksum).ok_or_trace()?;
        Some(hasher.finalize() == checksum)
    };
    verify() == Some(true)
}

/// As [`write`], in a folder that is emptied when it holds [`KEPT`] files. If this fails the next
/// run does the work again, which is slower but right.
pub fn keep(file: &Path, bytes: &[u8]) {
    let folder = file.with_file_name("");
    if fs::read_dir(&folder).is_ok_and(|entries| entries.count() >= KEPT) {
        fs::remove_dir_all(folder).ok_or_trace();
    }
    write(file, bytes).ok_or_trace();
}

/// Replaces the file, and makes its folder if need be. Of several writers the last wins.
pub fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = file.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut fresh = tempfile::NamedTempFile::new_in(folder)?;
    fresh.write_all(bytes)?;
    fresh.write_all(blake3::hash(bytes).as_bytes())?;
    fresh.persist(file)?;
    Ok(())
}
