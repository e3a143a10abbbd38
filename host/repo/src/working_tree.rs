//! The user's working tree as a tree object. Their index is read and never written.

use std::collections::HashSet;

use bstr::BString;
use git2::{Delta, DiffOptions, FileMode, Index, IndexEntry, IndexTime, Oid};
use gix_index::entry::{Flags, Stage};

use crate::scratch_index::index_entry;
use crate::{ObjectId, Repo, Result, listing};

impl Repo {
    /// Tracked files as they are on disk, and untracked ones that are not ignored.
    ///
    /// Paths outside a sparse checkout are as the index has them.
    pub fn snapshot_working_tree(&self) -> Result<ObjectId> {
        let git = self.handle_with_empty_index()?;
        let mut index = git.index()?;
        let sparse = self.copy_index(&mut index)?;
        let mut options = DiffOptions::new();
        options
            .include_untracked(true)
            .recurse_untracked_dirs(true)
            .include_typechange(true);
        let diff = git.diff_index_to_workdir(Some(&index), Some(&mut options))?;
        let (deleted, present): (Vec<_>, Vec<_>) = diff
            .deltas()
            .partition(|delta| delta.status() == Delta::Deleted);
        for file in deleted.iter().map(|delta| delta.old_file()) {
            if let Some(path) = file
                .path()
                .filter(|_| !sparse.contains(file.path_bytes().unwrap_or_default()))
            {
                index.remove_path(path)?;
            }
        }
        for file in present.iter().map(|delta| delta.new_file()) {
            let (Some(path), Some(name)) = (file.path(), file.path_bytes()) else {
                continue;
            };
            let id = match file.mode() {
                // Another repository that was never added as a submodule.
                FileMode::Tree => None,
                FileMode::Commit if name.ends_with(b"/") || index.get_path(path, 0).is_none() => {
                    None
                }
                FileMode::Commit => self
                    .submodule(path)
                    .and_then(|module| module.head().ok())
                    .map(|head| head.0),
                _ => Some(git.blob_path(&self.root().join(path))?),
            };
            if let Some(id) = id {
                index.add(&index_entry(name, file.mode().into(), id))?;
            }
        }
        Ok(ObjectId(index.write_tree()?))
    }

    /// Goes through gix, since libgit2 opens no sparse or split index. Returns the sparse paths.
    fn copy_index(&self, copy: &mut Index) -> Result<HashSet<BString>> {
        let path = self.git()?.path().join("index");
        let theirs = listing::index::Index::open(self, &path, false)?;
        let mut sparse = HashSet::new();
        for entry in theirs.entries() {
            let (name, id) = (entry.path(&theirs), Oid::from_bytes(entry.id.as_bytes())?);
            if entry.mode.is_sparse() {
                for (rest, file) in self.files(ObjectId(id))? {
                    let name = BString::from([name.as_ref(), rest.as_slice()].concat());
                    copy.add(&index_entry(&name, file.mode.bits(), file.id.0))?;
                    sparse.insert(name);
                }
                continue;
            }
            if entry.flags.contains(Flags::SKIP_WORKTREE) {
                sparse.insert(name.to_owned());
            }
            // A file written in the second that the index was can differ with the same times.
            let is_settled = i64::from(entry.stat.mtime.secs) < theirs.timestamp().unix_seconds();
            let unread = index_entry(name, entry.mode.bits(), id);
            copy.add(&match entry.stage() {
                Stage::Unconflicted if is_settled => with_stat(unread, &entry.stat),
                _ => unread,
            })?;
        }
        Ok(sparse)
    }
}

fn with_stat(entry: IndexEntry, stat: &gix_index::entry::Stat) -> IndexEntry {
    IndexEntry {
        ctime: IndexTime::new(stat.ctime.secs as i32, stat.ctime.nsecs),
        mtime: IndexTime::new(stat.mtime.secs as i32, stat.mtime.nsecs),
        dev: stat.dev,
        ino: stat.ino,
        uid: stat.uid,
        gid: stat.gid,
        file_size: stat.size,
        ..entry
    }
}
