//! The user's working tree as a tree object. Their index is read and never written.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use ringfence_trace::OkOrTrace;

use crate::checkout::is_safe_name;
use crate::id::{ToOid, object_id};
use crate::listing::index::Index;
use crate::listing::os_path;
use crate::scratch_index::index_entry;
use crate::{Content, LeftOut, Listed, Listing, Mode, ObjectId, Repo, RepoError, Result, Snapshot};

impl Repo {
    /// Tracked files as they are on disk, and untracked ones that are not ignored.
    ///
    /// Paths outside a sparse checkout are as the index has them.
    pub fn snapshot_working_tree(&self) -> Result<Snapshot> {
        let repo = Arc::new(self.clone());
        let staged = Index::read(&repo)?;
        let listing = Listing::of_disk(&repo, &staged)?;
        let passed_over = listing.passed_over().iter();
        let mut left_out =
            Vec::from_iter(passed_over.map(|path| (os_path(path).into(), LeftOut::Unreadable)));
        let (mut entries, mut touched) = (Vec::new(), Vec::new());
        for file in listing.files() {
            let (path, before) = (file.os_path(), staged.find(&file.path));
            let mut leave = |why| left_out.push((PathBuf::from(path), why));
            let id = match file.content {
                _ if !file.path.split_str("/").all(is_safe_name) => {
                    leave(LeftOut::Name);
                    continue;
                }
                Content::NotCheckedOut(id) => id,
                Content::Blob(id) => self.submodule_now(path, leave)?.unwrap_or(id),
                // The index has no commit for a submodule that is in conflict.
                Content::Disk if file.mode == Mode::Submodule => {
                    let head = before.and_then(|_| self.submodule(path)?.head().ok_or_trace());
                    let Some(head) = head else {
                        leave(LeftOut::Repository);
                        continue;
                    };
                    head
                }
                Content::Disk if listing.is_special(file) => {
                    leave(LeftOut::Special);
                    continue;
                }
                Content::Disk => match listing.untouched(file, &staged) {
                    Some(id) => id,
                    None => {
                        touched.push(file);
                        continue;
                    }
                },
            };
            entries.push((file, id));
        }
        // libgit2 builds no tree with a blob that it lacks.
        let blobs = staged.files.iter().filter_map(Listed::entry);
        self.fetch_missing(
            blobs
                .filter(|it| it.mode != Mode::Submodule)
                .map(|it| it.id),
        )?;
        let stored = self.store_from_disk(&listing, &staged, &touched)?;
        entries.extend(touched.into_iter().zip(stored));
        entries.sort_by_key(|(file, _)| &file.path);
        let mut index = git2::Index::new_ext(self.format)?;
        for (file, id) in entries {
            index.add(&index_entry(
                &file.path,
                listing.mode(file).bits(),
                id.oid(),
            ))?;
        }
        left_out.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Snapshot {
            tree: object_id(index.write_tree_to(&self.users_handle()?)?),
            left_out,
        })
    }

    /// The commit that a submodule has checked out. What is not committed there is left out.
    fn submodule_now(&self, path: &Path, leave: impl FnOnce(LeftOut)) -> Result<Option<ObjectId>> {
        let Some(module) = self.submodule(path) else {
            return Ok(None);
        };
        if module.has_edits()? {
            leave(LeftOut::Submodule);
        } else if !module.uncommitted()?.is_empty() {
            leave(LeftOut::Untracked);
        }
        Ok(module.head().ok_or_trace())
    }

    /// Stores files as `git add` would.
    fn store_from_disk(
        &self,
        listing: &Listing,
        staged: &Index,
        files: &[&Listed],
    ) -> Result<Vec<ObjectId>> {
        let converted = listing.hash_converted(files, staged, true)?;
        let git = self.with_empty_index(self.users_handle()?)?;
        let mut index = git.index()?;
        // libgit2 looks there for the line endings that a file had, and for attributes.
        let is_consulted = |file: &&Listed| file.path.ends_with(b".gitattributes");
        let before = files.iter().filter_map(|file| staged.find(&file.path));
        for file in before.chain(staged.files.iter().filter(is_consulted)) {
            if let Some(entry) = file.entry() {
                index.add(&index_entry(&file.path, entry.mode.bits(), entry.id.oid()))?;
            }
        }
        let store = |file: &&Listed| match converted.get(&file.path) {
            Some(id) => Ok(*id),
            // libgit2 would follow the link.
            None if file.mode == Mode::Symlink => {
                let target = listing.read_whole(file, u64::MAX).map_err(io::Error::other);
                Ok(object_id(
                    git.blob(&target.map_err(RepoError::at(file.os_path()))?)?,
                ))
            }
            None => Ok(object_id(git.blob_path(&self.root().join(file.os_path()))?)),
        };
        files.iter().map(store).collect()
    }
}
