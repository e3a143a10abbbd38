//! Making trees that differ a little from another. They are stored privately.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use git2::{Diff, ObjectType, Oid};

use crate::checkout::is_safe_name;
use crate::id::{ToOid, object_id};
use crate::{Entry, ObjectId, Repo, RepoError, Result};

const FOLDER: u32 = 0o40_000;

/// A path, and the file to put there. With none, whatever is there is removed.
pub(crate) type Edit<'a> = (&'a [u8], Option<Entry>);

impl Repo {
    /// Stores bytes as a blob.
    pub fn store(&self, content: &[u8]) -> Result<ObjectId> {
        self.write_object(ObjectType::Blob, content)
    }

    /// The id that these bytes would have as a blob.
    pub(crate) fn id_of(&self, content: &[u8]) -> Result<ObjectId> {
        Ok(object_id(Oid::hash_object_ext(
            ObjectType::Blob,
            content,
            self.format,
        )?))
    }

    /// The tree with each of these files set, or removed. A file replaces a folder in its way, and the reverse.
    pub fn edited(&self, tree: ObjectId, edits: &[(BString, Option<Entry>)]) -> Result<ObjectId> {
        let mut kept = Vec::new();
        for (path, entry) in BTreeMap::from_iter(edits.iter().map(|(path, it)| (path, *it))) {
            if entry.is_some() && !path.split_str("/").all(is_safe_name) {
                return Err(RepoError::UnsafePath(path.clone()));
            } else if entry.is_some() || self.entry(tree, crate::listing::os_path(path))?.is_some()
            {
                kept.push((path.as_bytes(), entry));
            }
        }
        self.with_edits(tree, kept)
    }

    /// Removals come first. Only the folders on the way to an edit are read.
    pub(crate) fn with_edits(&self, tree: ObjectId, mut edits: Vec<Edit>) -> Result<ObjectId> {
        let tree = self.tree_of(tree)?;
        if edits.is_empty() {
            return Ok(tree);
        }
        edits.sort_by_key(|(_, entry)| entry.is_some());
        match self.edited_folder(Some(tree), edits)? {
            Some(edited) => Ok(edited),
            None => self.write_object(ObjectType::Tree, b""),
        }
    }

    /// `None` if the folder is left empty.
    fn edited_folder(&self, tree: Option<ObjectId>, edits: Vec<Edit>) -> Result<Option<ObjectId>> {
        let mut entries = BTreeMap::new();
        for entry in tree.map(|id| self.tree(id)).transpose()?.iter().flatten() {
            let held = (entry.filemode_raw() as u32, object_id(entry.id()));
            entries.insert(entry.name_bytes().to_vec(), held);
        }
        let (before, mut below) = (entries.clone(), BTreeMap::<_, Vec<Edit>>::new());
        for (path, entry) in edits {
            if let Some((name, rest)) = path.split_once_str("/") {
                below.entry(name).or_default().push((rest, entry));
                continue;
            }
            below.remove(path);
            match entry {
                Some(entry) => entries.insert(path.into(), (entry.mode.bits(), entry.id)),
                None => entries.remove(path),
            };
        }
        for (name, edits) in below {
            let folder = entries.get(name).filter(|(mode, _)| *mode == FOLDER);
            let folder = folder.map(|(_, id)| *id);
            match self.edited_folder(folder, edits)? {
                Some(id) => entries.insert(name.into(), (FOLDER, id)),
                None => folder.and_then(|_| entries.remove(name)),
            };
        }
        if entries.is_empty() || entries == before {
            return Ok(tree.filter(|_| !entries.is_empty()));
        }
        // libgit2's builder would write to the user's store, and opens every object that it is given.
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_cached_key(|(name, (mode, _))| match *mode {
            FOLDER => [name, &b"/"[..]].concat(),
            _ => name.clone(),
        });
        let mut content = Vec::new();
        for (name, (mode, id)) in entries {
            for part in [format!("{mode:o} ").as_bytes(), &name, b"\0", id.as_bytes()] {
                content.extend_from_slice(part);
            }
        }
        self.write_object(ObjectType::Tree, &content).map(Some)
    }

    /// The tree with a patch in git's format applied.
    pub fn patched(&self, tree: ObjectId, patch: &[u8]) -> Result<ObjectId> {
        self.fetch_whole(&[tree])?;
        let (git, tree) = (self.handle_in_memory()?, self.tree_of(tree)?.oid());
        let mut index =
            git.apply_to_tree(&git.find_tree(tree)?, &Diff::from_buffer(patch)?, None)?;
        let patched = index.write_tree_to(&git)?;
        self.copy_tree(&git, patched, &[tree])?;
        Ok(object_id(patched))
    }
}
