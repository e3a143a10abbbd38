//! Where two trees differ. Wherever a tree is asked for, a commit will do.

use std::collections::BTreeMap;

use bstr::BString;
use git2::{Delta, Diff, DiffFile, DiffFindOptions, DiffFormat, DiffOptions, Oid};

use crate::id::{ToOid, object_id};
use crate::{Entry, Mode, ObjectId, Repo, Result};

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

    /// Unlike libgit2's own diff, this does not open a folder that is the same on both sides.
    pub(crate) fn compare(&self, from: Option<ObjectId>, to: ObjectId) -> Result<Vec<Change>> {
        let from = from.map(|id| self.tree_of(id)).transpose()?;
        let top = [from, Some(self.tree_of(to)?)].map(|side| side.map(|id| id.oid()));
        let (mut folders, mut changes) = (vec![(Vec::new(), top)], Vec::new());
        // Level by level, so that a partial clone fetches each level's folders at once.
        while !folders.is_empty() {
            let trees = folders.iter().flat_map(|(_, trees)| trees.iter().flatten());
            self.fetch_missing(trees.copied().map(object_id))?;
            for (prefix, trees) in std::mem::take(&mut folders) {
                let Contents { inner, files } = self.side_by_side(&prefix, trees)?;
                folders.extend(inner.into_iter().filter(|(_, [old, new])| old != new));
                let differing = files.into_iter().filter(|(_, [old, new])| old != new);
                changes.extend(differing.map(|(path, [before, after])| Change {
                    path: path.into(),
                    before,
                    after,
                }));
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    fn side_by_side(&self, prefix: &[u8], trees: [Option<Oid>; 2]) -> Result<Contents> {
        let mut contents = Contents::default();
        for (side, tree) in trees.into_iter().enumerate() {
            let Some(tree) = tree else { continue };
            for entry in &self.git()?.find_tree(tree)? {
                let (name, id) = (entry.name_bytes(), object_id(entry.id()));
                if let Some(mode) = Mode::from_bits(entry.filemode()) {
                    let path = [prefix, name].concat();
                    contents.files.entry(path).or_default()[side] = Some(Entry { mode, id });
                } else {
                    let prefix = [prefix, name, b"/"].concat();
                    contents.inner.entry(prefix).or_default()[side] = Some(id.oid());
                }
            }
        }
        Ok(contents)
    }

    /// The old and the new path of each file that moved between two trees, edited or not.
    pub fn moves(&self, from: ObjectId, to: ObjectId) -> Result<Vec<(BString, BString)>> {
        let mut diff = self.diff(from, to, None)?;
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
        let mut options = DiffOptions::new();
        options.include_typechange(true).ignore_submodules(false);
        let mut diff = self.diff(from, to, Some(&mut options))?;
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

    fn diff(
        &self,
        from: ObjectId,
        to: ObjectId,
        options: Option<&mut DiffOptions>,
    ) -> Result<Diff<'_>> {
        self.fetch_differences(from, &[to])?;
        let (from, to) = (self.tree(from)?, self.tree(to)?);
        Ok(self
            .git()?
            .diff_tree_to_tree(Some(&from), Some(&to), options)?)
    }
}

/// What one folder holds before and after, by path.
#[derive(Default)]
struct Contents {
    /// Each ends in a slash.
    inner: BTreeMap<Vec<u8>, [Option<Oid>; 2]>,
    files: BTreeMap<Vec<u8>, [Option<Entry>; 2]>,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its names sort differently as files and as folders.
    fn random_tree(repo: &Repo, random: &mut fastrand::Rng, start: ObjectId) -> ObjectId {
        let mut edit = || {
            let depth = random.usize(1..4);
            let names = (0..depth).map(|_| ["a", "a.b", "a0", "A"][random.usize(..4)]);
            let path = Vec::from_iter(names).join("/");
            let modes = [Mode::File, Mode::Executable, Mode::Symlink];
            let (mode, id) = (modes[random.usize(..3)], repo.store(&[random.u8(..2)]));
            let id = id.unwrap();
            (path.into(), Some(Entry { mode, id }))
        };
        repo.edited(start, &[edit(), edit(), edit()]).unwrap()
    }

    #[test]
    fn the_changes_are_those_that_libgit2_finds() {
        let folder = tempfile::tempdir().unwrap();
        let repo = Repo::create_from_files(folder.path()).unwrap();
        let (mut random, mut trees) = (fastrand::Rng::with_seed(3), vec![repo.head().unwrap()]);
        for _ in 0..200 {
            let [start, from] = [(); 2].map(|()| trees[random.usize(..trees.len())]);
            let to = random_tree(&repo, &mut random, start);
            let diff = repo.diff(from, to, Some(DiffOptions::new().include_typechange(true)));
            let expected = Vec::from_iter(diff.unwrap().deltas().map(|delta| {
                let path = delta.new_file().path().unwrap();
                Change {
                    path: path.to_str().unwrap().into(),
                    before: repo.entry(from, path).ok().flatten(),
                    after: repo.entry(to, path).ok().flatten(),
                }
            }));
            assert_eq!(repo.changes(from, to).unwrap(), expected);
            trees.push(to);
        }
    }
}
