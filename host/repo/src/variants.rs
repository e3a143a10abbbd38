//! Making trees that differ a little from another. No branch or file of the user's is touched.

use bstr::BString;
use git2::{Delta, Diff, Index, IndexEntry, IndexTime};

use crate::{Entry, Mode, ObjectId, Repo, Result};

impl Repo {
    /// Stores bytes as a blob.
    pub fn store(&self, content: &[u8]) -> Result<ObjectId> {
        Ok(ObjectId(self.git()?.blob(content)?))
    }

    /// The tree with each of these paths set, or removed. A file replaces a folder in its way, and the reverse.
    pub fn edited(&self, tree: ObjectId, edits: &[(BString, Option<Entry>)]) -> Result<ObjectId> {
        if edits.is_empty() {
            return self.tree_of(tree);
        }
        let mut index = Index::new_ext(self.format)?;
        index.read_tree(&self.tree(tree)?)?;
        for (path, entry) in edits {
            match entry {
                Some(entry) => index.add(&index_entry(path, *entry))?,
                None => index.remove_path(bstr::ByteSlice::to_path_lossy(&path[..]).as_ref())?,
            }
        }
        Ok(ObjectId(index.write_tree_to(self.git()?)?))
    }

    /// The tree with a patch in git's format applied.
    pub fn patched(&self, tree: ObjectId, patch: &[u8]) -> Result<ObjectId> {
        let git = self.git()?;
        let mut index = git.apply_to_tree(&self.tree(tree)?, &Diff::from_buffer(patch)?, None)?;
        Ok(ObjectId(index.write_tree_to(git)?))
    }

    /// The old and the new path of each file that moved between two trees, edited or not.
    pub fn moves(&self, from: ObjectId, to: ObjectId) -> Result<Vec<(BString, BString)>> {
        let mut diff =
            self.git()?
                .diff_tree_to_tree(Some(&self.tree(from)?), Some(&self.tree(to)?), None)?;
        diff.find_similar(Some(git2::DiffFindOptions::new().renames(true)))?;
        let path = |file: git2::DiffFile| BString::from(file.path_bytes().unwrap_or_default());
        let moved = diff
            .deltas()
            .filter(|delta| delta.status() == Delta::Renamed);
        Ok(moved
            .map(|delta| (path(delta.old_file()), path(delta.new_file())))
            .collect())
    }
}

fn index_entry(path: &BString, entry: Entry) -> IndexEntry {
    IndexEntry {
        ctime: IndexTime::new(0, 0),
        mtime: IndexTime::new(0, 0),
        dev: 0,
        ino: 0,
        mode: match entry.mode {
            Mode::File => 0o100_644,
            Mode::Executable => 0o100_755,
            Mode::Symlink => 0o120_000,
            Mode::Submodule => 0o160_000,
        },
        uid: 0,
        gid: 0,
        file_size: 0,
        id: entry.id.0,
        flags: 0,
        flags_extended: 0,
        path: path.to_vec(),
    }
}
