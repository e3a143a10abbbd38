//! Replacing a file's bytes in the working tree or the index, all at once or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use bstr::ByteSlice;
use gix_index::entry::{Stage, Stat};
use gix_index::hash;
use gix_index::write::{Extensions, Options};
use ringfence_trace::OkOrTrace;
use tempfile::{Builder, NamedTempFile, TempPath};

use super::index::{Index, stored_id};
use super::{Content, Listed, Listing};
use crate::id::object_id;
use crate::{ObjectId, RepoError, Result};

/// Starts the name of a file that is still being written.
const DRAFT: &str = ".ringfence-draft-";

impl Listing {
    /// Gives the working tree's regular file new bytes, if it still holds the `old` ones.
    /// Its permissions and owner stay, and no link is followed.
    pub fn rewrite(&self, file: &Listed, old: &[u8], new: &[u8]) -> Result<()> {
        let replace = || {
            let root = self.repo.root().canonicalize()?;
            let path = root.join(file.os_path());
            if path.canonicalize()? != path {
                return Err(io::Error::other("it is behind a symbolic link"));
            }
            let found = fs::symlink_metadata(&path)?;
            let by_way_of = |folder: &Path| {
                let mut fresh = draft_in(folder)?;
                fresh.write_all(new)?;
                // Only root may give a file away, and anybody else's new file is theirs as in any editor.
                fchown(fresh.as_file(), Some(found.uid()), Some(found.gid())).ok_or_trace();
                fresh.as_file().set_permissions(found.permissions())?;
                if !found.is_file() || fs::read(&path)? != old {
                    return Err(io::Error::other("it changed while it was being fixed"));
                }
                Ok(fresh.persist(&path).map(drop)?)
            };
            // A crash leaves nothing among the user's files, unless git's are on another file system.
            sweep(self.repo.git_dir());
            by_way_of(self.repo.git_dir()).or_else(|_| by_way_of(&path.with_file_name("")))
        };
        replace().map_err(RepoError::at(file.os_path()))
    }

    /// Gives staged files new bytes in the index, and leaves every other entry as it is.
    ///
    /// `meanwhile` is called once the index is locked, and before it changes. If that fails, it stays.
    pub fn restage(
        &self,
        files: &[(&Listed, &[u8])],
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (git, mut blobs) = (self.repo.users_handle()?, Vec::new());
        for (file, bytes) in files {
            blobs.push((*file, object_id(git.blob(bytes)?)));
        }
        let index = Index::path(&self.repo);
        sweep(self.repo.git_dir());
        self.replace_entries(&index, &blobs, meanwhile)?;
        // A partial commit is made from one index, while the one that will follow it waits as the lock.
        let following = self.repo.git_dir().join("index.lock");
        let name = index.file_name().unwrap_or_default().as_encoded_bytes();
        if name.starts_with(b"next-index-") && following.exists() {
            self.replace_entries(&following, &blobs, || Ok(()))?;
        }
        Ok(())
    }

    fn replace_entries(
        &self,
        path: &Path,
        blobs: &[(&Listed, ObjectId)],
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let before = fs::read(path).map_err(RepoError::at(path))?;
        let mut index = Index::open(&self.repo, path, true)?;
        for (file, blob) in blobs {
            let entry = index.entry_mut_by_path_and_stage(file.path.as_bstr(), Stage::Unconflicted);
            if let Some(entry) = entry
                && Content::Blob(stored_id(&entry.id)) == file.content
            {
                entry.id = hash::ObjectId::from_bytes_or_panic(blob.as_bytes());
                entry.stat = Stat::default();
            }
        }
        let lock_path = path.with_added_extension("lock");
        let draft = draft_of(&index, path).map_err(RepoError::at(path))?;
        let lock = make_lock(draft, &lock_path).map_err(RepoError::at(&lock_path))?;
        if fs::read(path).map_err(RepoError::at(path))? != before {
            return Err(RepoError::at(path)(io::Error::other(
                "it changed while it was being fixed",
            )));
        }
        meanwhile()?;
        lock.persist(path)
            .map(drop)
            .map_err(|failed| RepoError::at(path)(failed.error))
    }
}

fn draft_of(index: &gix_index::File, path: &Path) -> io::Result<NamedTempFile> {
    let options = Options {
        extensions: Extensions::None,
        skip_hash: false,
    };
    let draft = draft_in(&path.with_file_name(""))?;
    let mut out = BufWriter::new(draft.as_file());
    (index.write_to(&mut out, options)).map_err(|error| io::Error::other(error.to_string()))?;
    let written = out.into_inner()?;
    let old = fs::metadata(path)?;
    written.set_permissions(old.permissions())?;
    // Git distrusts entries that are as young as the index. A later time would hide their edits.
    written.set_modified(old.modified()?)?;
    written.sync_data()?;
    Ok(draft)
}

/// Git's lock comes into being whole, so one that a crash left is known by its very bytes.
fn make_lock(draft: NamedTempFile, lock: &Path) -> io::Result<NamedTempFile> {
    let is_left_over = |draft: &NamedTempFile| {
        Ok::<_, io::Error>(is_abandoned(lock) && fs::read(lock)? == fs::read(draft)?)
    };
    let file = match draft.persist_noclobber(lock) {
        Err(taken)
            if taken.error.kind() == ErrorKind::AlreadyExists && is_left_over(&taken.file)? =>
        {
            taken.file.persist(lock)?
        }
        made => made?,
    };
    Ok(NamedTempFile::from_parts(
        file,
        TempPath::try_from_path(lock)?,
    ))
}

/// A new file, locked for as long as this process has it.
fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let draft = Builder::new().prefix(DRAFT).tempfile_in(folder)?;
    draft.as_file().try_lock().ok_or_trace();
    Ok(draft)
}

fn is_abandoned(draft: &Path) -> bool {
    File::open(draft).is_ok_and(|file| file.try_lock_shared().is_ok())
}

/// Removes the drafts of processes that died.
fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder)
        .ok_or_trace()
        .into_iter()
        .flatten()
        .flatten()
    {
        if entry.file_name().to_string_lossy().starts_with(DRAFT) && is_abandoned(&entry.path()) {
            fs::remove_file(entry.path()).ok_or_trace();
        }
    }
}
