//! Indexes that exist in memory only, to build trees and to look up attributes.

use git2::{Index, IndexEntry, IndexTime, Oid, Repository};

use crate::{Repo, Result};

impl Repo {
    pub(crate) fn with_empty_index(&self, git: Repository) -> Result<Repository> {
        git.set_index(&mut Index::new_ext(self.format)?)?;
        Ok(git)
    }
}

/// An entry whose times and size match no file's.
pub(crate) fn index_entry(path: &[u8], mode: u32, id: Oid) -> IndexEntry {
    IndexEntry {
        ctime: IndexTime::new(0, 0),
        mtime: IndexTime::new(0, 0),
        dev: 0,
        ino: 0,
        mode,
        uid: 0,
        gid: 0,
        file_size: 0,
        id,
        flags: 0,
        flags_extended: 0,
        path: path.into(),
    }
}
