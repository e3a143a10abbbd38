//! Reading commits, trees and blobs. Wherever a tree is asked for, a commit will do.

use std::path::Path;

use bstr::BString;
use git2::{Delta, DiffFile, DiffFindOptions, DiffFormat, DiffOptions, ErrorCode, Tree};

use crate::{ObjectId, Repo, Result};

/// What a tree holds at a path, other than a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A regular file.
    File,
    /// A regular file with the executable bit.
    Executable,
    /// A symbolic link, whose blob is its target.
    Symlink,
    /// A commit of another repository.
    Submodule,
}

impl Mode {
    /// From git's octal mode. `None` for a folder.
    pub(crate) fn from_bits(bits: i32) -> Option<Self> {
        match bits & 0o170_000 {
            0o100_000 if bits & 0o100 != 0 => Some(Self::Executable),
            0o100_000 => Some(Self::File),
            0o120_000 => Some(Self::Symlink),
            0o160_000 => Some(Self::Submodule),
            _ => None,
        }
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::File => 0o100_644,
            Self::Executable => 0o100_755,
            Self::Symlink => 0o120_000,
            Self::Submodule => 0o160_000,
        }
    }

    /// Whether it is a regular file, executable or not.
    pub fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// One file of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What it is.
    pub mode: Mode,
    /// Its blob, or a submodule's commit.
    pub id: ObjectId,
}

/// One path at which two trees differ. A move is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// From the repository's root.
    pub path: BString,
    /// Absent if the file is added.
    pub before: Option<Entry>,
    /// Absent if the file is deleted.
    pub after: Option<Entry>,
}

impl Repo {
    pub(crate) fn tree(&self, id: ObjectId) -> Result<Tree<'_>> {
        Ok(self.git()?.find_object(id.0, None)?.peel_to_tree()?)
    }

    /// The tree of a commit.
    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        Ok(ObjectId(self.tree(commit)?.id()))
    }

    /// A blob's bytes.
    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        Ok(self.git()?.find_blob(id.0)?.content().to_vec())
    }

    /// The file at a path of a tree, if there is one.
    pub fn entry(&self, tree: ObjectId, path: impl AsRef<Path>) -> Result<Option<Entry>> {
        match self.tree(tree)?.get_path(path.as_ref()) {
            Ok(found) => Ok(Mode::from_bits(found.filemode()).map(|mode| Entry {
                mode,
                id: ObjectId(found.id()),
            })),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The bytes of the regular file at a path of a tree, if there is one.
    pub fn read(&self, tree: ObjectId, path: impl AsRef<Path>) -> Result<Option<Vec<u8>>> {
        let entry = self.entry(tree, path)?;
        let file = entry.filter(|entry| entry.mode.is_regular());
        file.map(|file| self.blob(file.id)).transpose()
    }

    /// Every file of a tree, sorted by path.
    pub fn files(&self, tree: ObjectId) -> Result<Vec<(BString, Entry)>> {
        let added = self.compare(None, tree)?.into_iter();
        Ok(added
            .filter_map(|change| Some((change.path, change.after?)))
            .collect())
    }

    /// Where two trees differ, sorted by path.
    pub fn changes(&self, from: ObjectId, to: ObjectId) -> Result<Vec<Change>> {
        self.compare(Some(from), to)
    }

    pub(crate) fn compare(&self, from: Option<ObjectId>, to: ObjectId) -> Result<Vec<Change>> {
        let entry = |file: DiffFile| {
            let mode = Mode::from_bits(file.mode().into()).filter(|_| file.exists())?;
            Some(Entry {
                mode,
                id: ObjectId(file.id()),
            })
        };
        let diff = self.diff(from, to)?;
        let changes = diff.deltas().map(|delta| Change {
            path: delta.new_file().path_bytes().unwrap_or_default().into(),
            before: entry(delta.old_file()),
            after: entry(delta.new_file()),
        });
        Ok(changes.collect())
    }

    /// The old and the new path of each file that moved between two trees, edited or not.
    pub fn moves(&self, from: ObjectId, to: ObjectId) -> Result<Vec<(BString, BString)>> {
        let mut diff =
            self.git()?
                .diff_tree_to_tree(Some(&self.tree(from)?), Some(&self.tree(to)?), None)?;
        diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
        let path = |file: DiffFile| BString::from(file.path_bytes().unwrap_or_default());
        let moved = diff
            .deltas()
            .filter(|delta| delta.status() == Delta::Renamed);
        Ok(moved
            .map(|delta| (path(delta.old_file()), path(delta.new_file())))
            .collect())
    }

    /// The unified diff between two trees, with moves shown as such.
    pub fn patch(&self, from: ObjectId, to: ObjectId) -> Result<BString> {
        let mut diff = self.diff(Some(from), to)?;
        diff.find_similar(None)?;
        let mut patch = BString::default();
        diff.print(DiffFormat::Patch, |_, _, line| {
            if let origin @ ('+' | '-' | ' ') = line.origin() {
                patch.push(origin as u8);
            }
            patch.extend_from_slice(line.content());
            true
        })?;
        Ok(patch)
    }

    fn diff(&self, from: Option<ObjectId>, to: ObjectId) -> Result<git2::Diff<'_>> {
        let from = from.map(|id| self.tree(id)).transpose()?;
        let mut options = DiffOptions::new();
        options.include_typechange(true).ignore_submodules(false);
        Ok(self.git()?.diff_tree_to_tree(
            from.as_ref(),
            Some(&self.tree(to)?),
            Some(&mut options),
        )?)
    }
}
