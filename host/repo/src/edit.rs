//! Making trees that differ a little from another. No branch or file of the user's is touched.

use bstr::{BString, ByteSlice};
use git2::{Diff, Index, ObjectType, Oid};

use crate::id::{ToOid, object_id};
use crate::scratch_index::index_entry;
use crate::{Entry, Mode, ObjectId, Repo, Result};

impl Repo {
    /// Stores bytes as a blob.
    pub fn store(&self, content: &[u8]) -> Result<ObjectId> {
        Ok(object_id(self.git()?.blob(content)?))
    }

    /// The id that these bytes would have as a blob.
    pub(crate) fn id_of(&self, content: &[u8]) -> Result<ObjectId> {
        Ok(object_id(Oid::hash_object_ext(
            ObjectType::Blob,
            content,
            self.format,
        )?))
    }

    /// The tree with each of these paths set, or removed. A file replaces a folder in its way, and the reverse.
    pub fn edited(&self, tree: ObjectId, edits: &[(BString, Option<Entry>)]) -> Result<ObjectId> {
        if edits.is_empty() {
            return self.tree_of(tree);
        }
        // libgit2 builds no tree with a blob that it lacks.
        self.fetch_whole(&[tree])?;
        let added = edits.iter().filter_map(|(_, entry)| *entry);
        self.fetch_missing(
            added
                .filter(|it| it.mode != Mode::Submodule)
                .map(|it| it.id),
        )?;
        let mut index = Index::new_ext(self.format)?;
        index.read_tree(&self.tree(tree)?)?;
        for (path, entry) in edits {
            match entry {
                Some(entry) => index.add(&index_entry(path, entry.mode.bits(), entry.id.oid()))?,
                None => index.remove_path(&path.to_path_lossy())?,
            }
        }
        Ok(object_id(index.write_tree_to(self.git()?)?))
    }

    /// The tree with a patch in git's format applied.
    pub fn patched(&self, tree: ObjectId, patch: &[u8]) -> Result<ObjectId> {
        let git = self.git()?;
        self.fetch_whole(&[tree])?;
        let mut index = git.apply_to_tree(&self.tree(tree)?, &Diff::from_buffer(patch)?, None)?;
        Ok(object_id(index.write_tree_to(git)?))
    }
}
