//! The file of an export: a compressed tar archive, which is read into memory and never unpacked.

use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use super::MANIFEST;
use crate::{EvidenceError, Result};

/// The most bytes of an archive before it is compressed.
const BYTES: u64 = 1 << 30;
const TOO_LARGE: EvidenceError = EvidenceError::TooLarge("1 GiB");

/// The most that tar adds to a member.
const OVERHEAD: u64 = 1024;

/// Gzip's checksum does not cover its header, so only this one is allowed.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// The content of each member, by its name.
pub(super) struct Members(BTreeMap<String, Vec<u8>>);

impl Members {
    /// `vet` sees the manifest, which comes first, before anything else is read.
    pub(super) fn read<T>(path: &Path, vet: impl FnOnce(&[u8]) -> Result<T>) -> Result<(T, Self)> {
        let not_an_export = || EvidenceError::NotA("an export of a run");
        let mut file = BufReader::new(File::open(path).map_err(EvidenceError::at(path))?);
        let start = file.fill_buf().map_err(EvidenceError::at(path))?;
        if !start.starts_with(&HEADER[..2]) {
            return Err(not_an_export());
        }
        let has_our_header = start.starts_with(&HEADER);
        let mut archive = tar::Archive::new(GzDecoder::new(file));
        let mut room = BYTES;
        // Raw entries are as they stand: no header extends another, and none is sparse.
        let mut entries = archive.entries().map_err(damaged)?.raw(true).map(|entry| {
            let mut entry = entry.map_err(damaged)?;
            let size = entry.size().saturating_add(OVERHEAD);
            room = room.checked_sub(size).ok_or(TOO_LARGE)?;
            let mut content = Vec::new();
            entry.read_to_end(&mut content).map_err(damaged)?;
            Ok((String::from_utf8_lossy(&entry.path_bytes()).into(), content))
        });
        let first: Option<Result<(String, _)>> = entries.next();
        let manifest = match first.transpose()? {
            Some((name, content)) if name == MANIFEST => vet(&content)?,
            _ => return Err(not_an_export()),
        };
        let members = Self(entries.collect::<Result<_>>()?);

        // Only reading to the end checks the checksum.
        let mut rest = archive.into_inner().take(1 << 20);
        io::copy(&mut rest, &mut io::sink()).map_err(damaged)?;
        let mut after = rest.into_inner().into_inner();
        if !has_our_header || !after.fill_buf().map_err(damaged)?.is_empty() {
            return Err(damaged(io::Error::other("bytes were added or changed")));
        }
        Ok((manifest, members))
    }

    pub(super) fn take(&mut self, name: &str) -> Result<Vec<u8>> {
        let missing = || EvidenceError::Mismatch(format!("its member {name} is missing"));
        self.0.remove(name).ok_or_else(missing)
    }

    pub(super) fn require_all_taken(self) -> Result<()> {
        self.0.into_keys().next().map_or(Ok(()), |name| {
            let stray = format!("it holds {name}, which its manifest does not list");
            Err(EvidenceError::Mismatch(stray))
        })
    }
}

fn damaged(error: io::Error) -> EvidenceError {
    EvidenceError::Mismatch(format!("its archive was altered or cut off: {error}"))
}

/// Writes the file wholly or not at all.
pub(super) fn write(path: &Path, members: &[(String, Vec<u8>)]) -> Result<()> {
    let sizes = members.iter().map(|(_, content)| content.len() as u64);
    if sizes.map(|size| size + OVERHEAD).sum::<u64>() > BYTES {
        return Err(TOO_LARGE);
    }
    let write = || {
        let file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(std::path::absolute(path)?.with_file_name(""))?;
        let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::new(2)));
        for (name, content) in members {
            let mut header = tar::Header::new_ustar();
            header.set_mode(0o644);
            header.set_size(content.len() as u64);
            archive.append_data(&mut header, name, &content[..])?;
        }
        archive.into_inner()?.finish()?.persist(path)?;
        Ok(())
    };
    write().map_err(EvidenceError::at(path))
}
