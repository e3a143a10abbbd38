//! The file of an export: a compressed tar archive, which is read into memory and never unpacked.

use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use super::{MANIFEST, is_exported};
use crate::{EvidenceError, Result};

/// The most bytes of an archive before it is compressed.
const BYTES: u64 = 1 << 30;
const TOO_LARGE: EvidenceError = EvidenceError::TooLarge("1 GiB");
const NOT_AN_EXPORT: EvidenceError = EvidenceError::NotA("an export of a run, which is a .tar.gz");

/// The most that tar adds to a member.
const OVERHEAD: u64 = 1024;

/// Gzip's checksum does not cover its header, so only this one is allowed.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// What an archive holds.
#[derive(Default)]
pub(super) struct Members {
    by_name: BTreeMap<String, Vec<u8>>,
    /// How its packing differs from an export's. Such a file is read only to tell what else does.
    pub(super) repacked: Option<&'static str>,
}

impl Members {
    /// `vet` sees the manifest, which an export has first, before anything after it is read.
    pub(super) fn read<T>(path: &Path, vet: impl Fn(&[u8]) -> Result<T>) -> Result<(T, Self)> {
        let mut file = BufReader::new(File::open(path).map_err(EvidenceError::at(path))?);
        let start = file.fill_buf().map_err(EvidenceError::at(path))?;
        let has_our_header = start.starts_with(&HEADER);
        let mut members = Self {
            repacked: (!has_our_header)
                .then_some("it was compressed anew, or its gzip header was changed"),
            ..Self::default()
        };
        let mut archive = tar::Archive::new(GzDecoder::new(&mut file));
        let manifest = match members.fill(&mut archive, vet) {
            Ok(Some(manifest)) => manifest,
            Ok(None) if members.by_name.is_empty() => return Err(NOT_AN_EXPORT),
            Ok(None) => return Err(missing(MANIFEST)),
            Err(Fault::Unreadable(None)) if !has_our_header => return Err(NOT_AN_EXPORT),
            Err(Fault::Unreadable(member)) => return Err(unreadable(member)),
            Err(Fault::Refused(error)) => return Err(error),
        };

        // Only reading to the end checks the checksum.
        let rest = io::copy(&mut archive.into_inner().take(1 << 20), &mut io::sink());
        if rest.is_err() {
            members.repacked = Some("its end was altered or cut off");
        } else if !file.fill_buf().map_err(EvidenceError::at(path))?.is_empty() {
            members.repacked = Some("bytes were added after its end");
        }
        Ok((manifest, members))
    }

    fn fill<T>(
        &mut self,
        archive: &mut tar::Archive<impl Read>,
        vet: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<Option<T>, Fault> {
        let (mut manifest, mut last, mut room) = (None, None, BYTES);
        // Raw entries are as they stand: no header extends another, and none is sparse.
        for entry in archive
            .entries()
            .map_err(|_| Fault::Unreadable(None))?
            .raw(true)
        {
            let mut entry = entry.map_err(|_| Fault::Unreadable(last.clone()))?;
            let size = entry.size().saturating_add(OVERHEAD);
            room = room.checked_sub(size).ok_or(TOO_LARGE)?;
            let path = entry.path_bytes().escape_ascii().to_string();
            let name = path.trim_start_matches("./").to_owned();
            // Other packers add folders and extended headers, and that of macOS a `._` twin of each file.
            let is_twin = name.split('/').any(|part| part.starts_with("._"));
            let is_member = entry.header().entry_type().is_file() && !is_twin;
            if !is_member || name != path || (last.is_none() && name != MANIFEST) {
                self.repacked = Some("it was unpacked and packed again");
            }
            if !is_member {
                continue;
            } else if last.is_none() && !is_exported(&name) {
                return Err(NOT_AN_EXPORT.into());
            }
            last = Some(name.clone());
            let mut content = Vec::new();
            let read = entry.read_to_end(&mut content);
            if !read.is_ok_and(|length| length as u64 == entry.size()) {
                return Err(Fault::Unreadable(last));
            }
            if name == MANIFEST && manifest.is_none() {
                manifest = Some(vet(&content)?);
            } else if name == MANIFEST || self.by_name.insert(name.clone(), content).is_some() {
                return Err(EvidenceError::Mismatch(format!("it holds {name} twice")).into());
            }
        }
        Ok(manifest)
    }

    pub(super) fn take(&mut self, name: &str) -> Result<Vec<u8>> {
        self.by_name.remove(name).ok_or_else(|| missing(name))
    }

    pub(super) fn require_all_taken(self) -> Result<()> {
        self.by_name.into_keys().next().map_or(Ok(()), |name| {
            let stray = format!("it holds {name}, which its manifest does not list");
            Err(EvidenceError::Mismatch(stray))
        })
    }
}

/// Why the members could not all be read.
enum Fault {
    /// The archive makes no sense in or after this member. The library's own words would quote its bytes.
    Unreadable(Option<String>),
    Refused(EvidenceError),
}

impl From<EvidenceError> for Fault {
    fn from(error: EvidenceError) -> Self {
        Self::Refused(error)
    }
}

fn missing(name: &str) -> EvidenceError {
    EvidenceError::Mismatch(format!("its member {name} is missing"))
}

fn unreadable(member: Option<String>) -> EvidenceError {
    let place = member.map_or("at its start".into(), |name| format!("in or after {name}"));
    EvidenceError::Mismatch(format!("its archive was altered or cut off {place}"))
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
