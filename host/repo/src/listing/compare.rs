//! Where the index differs from a tree, without opening the folders that git knows to be the same.

use std::cmp::Ordering;

use bstr::ByteSlice;
use gix_index::extension::Tree as Known;

use super::Listed;
use super::index::Index;
use crate::id::object_id;
use crate::{Change, Entry, Mode, ObjectId, Repo, Result};

/// A file that has no blob yet counts as changed, and has no `after`.
pub(super) fn with_tree(repo: &Repo, index: &Index, tree: Option<ObjectId>) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    let mut pending = vec![Folder {
        prefix: Vec::new(),
        tree: tree.map(|commit| repo.tree_of(commit)).transpose()?,
        files: &index.files,
        known: index.raw.tree(),
    }];
    while let Some(folder) = pending.pop() {
        if !folder.is_known_to_be_same() {
            folder.compare(repo, &mut pending, &mut changes)?;
        }
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(changes)
}

struct Folder<'a> {
    /// Empty, or ending in a slash.
    prefix: Vec<u8>,
    tree: Option<ObjectId>,
    files: &'a [Listed],
    known: Option<&'a Known>,
}

/// A name in a tree, with a slash after it for a folder, which is how git sorts both sides.
struct Stored {
    key: Vec<u8>,
    mode: Option<Mode>,
    id: ObjectId,
}

impl<'a> Folder<'a> {
    fn is_known_to_be_same(&self) -> bool {
        self.known.zip(self.tree).is_some_and(|(known, tree)| {
            known.num_entries.is_some() && known.id.as_bytes() == tree.as_bytes()
        })
    }

    fn compare(&self, repo: &Repo, pending: &mut Vec<Self>, found: &mut Vec<Change>) -> Result<()> {
        let stored = self.stored(repo)?;
        let (mut stored, mut files) = (&stored[..], self.files);
        loop {
            let staged_key = files.first().map(|file| self.key_of(file));
            let (order, key) = match (stored.first(), staged_key) {
                (None, None) => return Ok(()),
                (Some(old), None) => (Ordering::Less, &old.key[..]),
                (None, Some(new)) => (Ordering::Greater, new),
                (Some(old), Some(new)) => (old.key[..].cmp(new), new.min(&old.key[..])),
            };
            let old = order.is_le().then(|| stored.split_off_first()).flatten();
            let count = files.partition_point(|file| self.key_of(file) == key);
            let new = files.split_off(..count).unwrap_or_default();
            let path = || [&self.prefix, key].concat();
            if let Some(name) = key.strip_suffix(b"/") {
                let mut known = self.known.into_iter().flat_map(|known| &known.children);
                pending.push(Self {
                    prefix: path(),
                    tree: old.map(|old| old.id),
                    files: new,
                    known: known.find(|child| child.name[..] == *name),
                });
                continue;
            }
            let before = old.and_then(|&Stored { mode, id, .. }| Some(Entry { mode: mode?, id }));
            let after = new.first().and_then(Listed::entry);
            if before != after || before.is_none() {
                found.push(Change {
                    path: path().into(),
                    before,
                    after,
                });
            }
        }
    }

    fn key_of(&self, file: &'a Listed) -> &'a [u8] {
        let rest = &file.path[self.prefix.len()..];
        rest.find_byte(b'/').map_or(rest, |slash| &rest[..=slash])
    }

    fn stored(&self, repo: &Repo) -> Result<Vec<Stored>> {
        let Some(tree) = self.tree else {
            return Ok(Vec::new());
        };
        let tree = repo.tree(tree)?;
        let entries = tree.iter().map(|entry| {
            let mode = Mode::from_bits(entry.filemode());
            let slash: &[u8] = if mode.is_none() { b"/" } else { b"" };
            Stored {
                key: [entry.name_bytes(), slash].concat(),
                mode,
                id: object_id(entry.id()),
            }
        });
        Ok(entries.collect())
    }
}
