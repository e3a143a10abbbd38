//! How an artifact's bytes are stored.

use std::borrow::Cow;
use std::io::Read;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use ringfence_trace::OkOrTrace;

/// Less than a page of the database is not worth the time.
const SMALLEST: usize = 4096;

/// The bytes to store, and their length before if they are deflated.
pub(crate) fn pack(bytes: &[u8]) -> (Cow<'_, [u8]>, Option<u32>) {
    let mut packed = Vec::new();
    // Components are put again with every verdict, and would be compressed each time.
    let is_smaller = bytes.len() >= SMALLEST
        && !bytes.starts_with(b"\0asm")
        && (DeflateEncoder::new(bytes, Compression::new(2)).read_to_end(&mut packed))
            .is_ok_and(|length| length < bytes.len());
    match u32::try_from(bytes.len()) {
        Ok(length) if is_smaller => (packed.into(), Some(length)),
        _ => (bytes.into(), None),
    }
}

/// Damaged bytes give whatever can be read of them, which then fails to match its digest.
pub(crate) fn unpack(stored: Vec<u8>, inflated: Option<u32>) -> Vec<u8> {
    let Some(length) = inflated else {
        return stored;
    };
    let (mut bytes, mut reader) = (
        Vec::new(),
        DeflateDecoder::new(&stored[..]).take(length.into()),
    );
    reader.read_to_end(&mut bytes).ok_or_trace();
    bytes
}
