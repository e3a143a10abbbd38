//! Remembers the digest of each component's file for as long as the file is untouched. So a plugin
//! that has nothing to judge is never read, however large it is.

use std::path::Path;

use ringfence_config::Home;
use ringfence_config::files::{ANY_SIZE, FileError, read_if_present};
use ringfence_repo::stamp_of;
use ringfence_runtime::{Kind, Source, sealed};
use ringfence_trace::OkOrTrace;

/// The component in this file, if there is one.
pub(crate) fn source(
    home: &Home,
    kind: Kind,
    name: &str,
    file: &Path,
) -> Result<Option<Source>, FileError> {
    // The stamp is taken first, so an edit before the read leaves a note that nothing finds.
    let note = stamp_of(file).map(|stamp| {
        let key = blake3::keyed_hash(&stamp, file.as_os_str().as_encoded_bytes());
        home.cache().join("digests").join(&key.to_hex()[..32])
    });
    let noted = note.as_deref().and_then(sealed::read);
    if let Some(digest) = noted.and_then(|bytes| String::from_utf8(bytes).ok()) {
        let file = file.to_owned();
        let read = move || read_if_present(&file, ANY_SIZE).ok_or_trace()?;
        return Ok(Some(Source::unread(kind, name, digest, read)));
    }
    let source = read_if_present(file, ANY_SIZE)?.map(|wasm| Source::new(kind, name, wasm));
    if let Some((note, source)) = note.zip(source.as_ref()) {
        sealed::keep(&note, source.digest().as_bytes());
    }
    Ok(source)
}
