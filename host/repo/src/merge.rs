//! Moving a change onto another tree. The working tree is not touched.

use bstr::{BString, ByteSlice};
use git2::{IndexConflict, IndexEntry, MergeFileOptions, Repository};

use crate::id::{ToOid, object_id};
use crate::{ObjectId, Repo, RepoError, Result};

/// What came of applying a change to another tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The merged tree. Where texts clash it has both, between markers; any other clash has the change's side.
    pub tree: ObjectId,
    /// The paths that both sides changed in ways that clash.
    pub conflicts: Vec<BString>,
}

impl Repo {
    /// Applies the change from one tree to another `onto` a third. Where the third gives one of
    /// its files another filter, that file is stored anew.
    pub fn apply_change(&self, from: ObjectId, to: ObjectId, onto: ObjectId) -> Result<Merge> {
        let mut conflicts = Vec::new();
        if self.tree_of(from)? == self.tree_of(onto)? {
            let tree = self.tree_of(to)?;
            return Ok(Merge { tree, conflicts });
        }
        // libgit2 builds no tree with a blob that it lacks.
        self.fetch_whole(&[from, to, onto])?;
        let git = &self.handle_in_memory()?;
        let tree = |id| Ok::<_, RepoError>(git.find_tree(self.tree_of(id)?.oid())?);
        let [ancestor, ours, theirs] = [tree(from)?, tree(onto)?, tree(to)?];
        let mut merged = git.merge_trees(&ancestor, &ours, &theirs, None)?;
        let clashes = merged.conflicts()?.collect::<Result<Vec<_>, _>>()?;
        let mut kept = Vec::new();
        for clash in clashes {
            let sides = [&clash.our, &clash.their, &clash.ancestor];
            conflicts.extend(
                sides
                    .into_iter()
                    .flatten()
                    .take(1)
                    .map(|side| side.path.clone().into()),
            );
            kept.extend(marked(git, clash)?);
        }
        for path in &conflicts {
            merged.conflict_remove(&path.to_path_lossy())?;
        }
        kept.iter().try_for_each(|entry| merged.add(entry))?;
        let merged = merged.write_tree_to(git)?;
        self.copy_tree(git, merged, &[ours.id()])?;
        Ok(Merge {
            tree: self.refilter((from, to), object_id(merged))?,
            conflicts,
        })
    }
}

/// What stands at a path where the sides clash.
fn marked(git: &Repository, clash: IndexConflict) -> Result<Option<IndexEntry>> {
    let is_text = |entry: &IndexEntry| {
        entry.mode & 0o170_000 == 0o100_000
            && git.find_blob(entry.id).is_ok_and(|blob| !blob.is_binary())
    };
    // The flags hold the stage, which a settled entry has none of.
    let settled = |entry| IndexEntry { flags: 0, ..entry };
    let (Some(ours), Some(theirs)) = (&clash.our, &clash.their) else {
        return Ok(clash.their.map(settled));
    };
    if !is_text(ours) || !is_text(theirs) {
        return Ok(clash.their.map(settled));
    }
    let ancestor = match clash.ancestor {
        Some(ancestor) => ancestor,
        None => IndexEntry {
            id: git.blob(b"")?,
            path: ours.path.clone(),
            ..*ours
        },
    };
    let mut labels = MergeFileOptions::new();
    labels
        .our_label("the new base")?
        .their_label("this change")?;
    let text = git.merge_file_from_index(&ancestor, ours, theirs, Some(&mut labels))?;
    let id = git.blob(text.content())?;
    Ok(clash.their.map(|entry| IndexEntry {
        id,
        ..settled(entry)
    }))
}
