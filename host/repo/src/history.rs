//! A read-only object store that holds nothing but what one commit reaches.
//!
//! Its folder has `objects/`, and the `shallow` and `packed-refs` files that go with them.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use git2::{Indexer, ObjectType, Odb, Oid, Repository};
use ringfence_trace::OkOrTrace;

use crate::id::ToOid;
use crate::{ObjectId, Repo, RepoError, Result};

/// Older commits are added until there are this many, or they have brought this many objects or
/// bytes. Packing takes time, and tools mostly want recent history and the nearest tag.
const MOST_COMMITS: usize = 500;
const MOST_OBJECTS: usize = 3000;
const MOST_BYTES: usize = 16 << 20;

/// An earlier store that already has this many packs is not built on.
const MOST_PACKS: usize = 16;

impl Repo {
    /// Fills an empty folder with a commit, its recent history and the tags in it.
    ///
    /// `earlier` are such folders, each with its commit. An ancestor's packs are shared.
    pub fn pack_history(
        &self,
        commit: ObjectId,
        folder: &Path,
        earlier: &[(ObjectId, &Path)],
        cancel: &AtomicBool,
    ) -> Result<()> {
        let git = self.git()?;
        self.fetch_whole(&[commit])?;
        let packs = folder.join("objects/pack");
        crate::make_folders(folder, "objects/pack").map_err(RepoError::at(&packs))?;
        let mut ancestors = earlier.iter().filter(|(older, _)| {
            git.graph_descendant_of(commit.oid(), older.oid())
                .unwrap_or(false)
        });
        let mut edge = ancestors
            .find_map(|(_, older)| share_packs(older, &packs))
            .unwrap_or_default();
        let held = Odb::new_ext(self.format)?;
        held.add_disk_alternate(&folder.join("objects").to_string_lossy())?;
        let mut packing = Packing {
            git,
            cancel,
            held,
            chosen: HashSet::new(),
            names: Vec::new(),
        };
        edge.extend(packing.add_commits(commit.oid())?);
        edge.retain(|id| packing.is_cut_off(*id));
        let shallow: String = edge.iter().map(|id| format!("{id}\n")).collect();
        let tags = packing.add_tags()?;
        packing.write(&packs)?;
        for (name, text) in [("shallow", shallow), ("packed-refs", tags)] {
            fs::write(folder.join(name), text).map_err(RepoError::at(folder))?;
        }
        Ok(())
    }
}

/// Links an earlier store's packs into a new one, and returns the commits at which it is cut off.
fn share_packs(earlier: &Path, packs: &Path) -> Option<Vec<Oid>> {
    let files: Vec<_> = fs::read_dir(earlier.join("objects/pack"))
        .ok_or_trace()?
        .flatten()
        .collect();
    let shallow = fs::read_to_string(earlier.join("shallow")).ok_or_trace()?;
    if files.len() >= 2 * MOST_PACKS {
        return None;
    }
    for file in files {
        fs::hard_link(file.path(), packs.join(file.file_name())).ok_or_trace()?;
    }
    let ids = shallow.lines().map(|id| ObjectId::try_from(id.to_owned()));
    Some(ids.flatten().map(|id| id.oid()).collect())
}

struct Packing<'a> {
    git: &'a Repository,
    cancel: &'a AtomicBool,
    /// What shared packs already have.
    held: Odb<'a>,
    chosen: HashSet<Oid>,
    /// The chosen objects in order. Like names make for good deltas.
    names: Vec<(Oid, String)>,
}

impl Packing<'_> {
    fn has(&self, id: Oid) -> bool {
        self.chosen.contains(&id) || self.held.exists_ext(id, git2::OdbLookupFlags::NO_REFRESH)
    }

    fn add(&mut self, id: Oid, name: &str) -> bool {
        let is_new = !self.has(id);
        if is_new {
            self.chosen.insert(id);
            self.names.push((id, name.into()));
        }
        is_new
    }

    /// Adds `tip` whole, then its ancestors while they are cheap and the user's clone has them.
    fn add_commits(&mut self, tip: Oid) -> Result<Vec<Oid>> {
        let mut waiting: VecDeque<_> = self.add_commit(tip)?.0.into();
        let (mut commits, first, mut bytes) = (vec![tip], self.names.len(), 0);
        while let Some(id) = waiting.pop_front().filter(|_| commits.len() < MOST_COMMITS) {
            if self.has(id) {
                continue;
            }
            let before = self.names.len();
            match self.add_commit(id) {
                Ok((parents, size))
                    if bytes + size <= MOST_BYTES && self.names.len() - first <= MOST_OBJECTS =>
                {
                    bytes += size;
                    commits.push(id);
                    waiting.extend(parents);
                }
                _ => {
                    self.names
                        .drain(before..)
                        .for_each(|(id, _)| _ = self.chosen.remove(&id));
                    break;
                }
            }
        }
        Ok(commits)
    }

    /// Returns its parents, and the size of the files that it brought.
    fn add_commit(&mut self, id: Oid) -> Result<(Vec<Oid>, usize)> {
        let (commit, store) = (self.git.find_commit(id)?, self.git.odb()?);
        self.add(id, "");
        let mut trees = Vec::from_iter(self.add(commit.tree_id(), "").then(|| commit.tree_id()));
        let mut size = 0;
        while let Some(tree) = trees.pop() {
            RepoError::unless(self.cancel)?;
            for entry in &self.git.find_tree(tree)? {
                let name = entry.name().unwrap_or_default();
                match entry.kind() {
                    Some(ObjectType::Tree) if self.add(entry.id(), name) => trees.push(entry.id()),
                    Some(ObjectType::Blob) if self.add(entry.id(), name) => {
                        size += store.read_header(entry.id())?.0
                    }
                    _ => {}
                }
            }
        }
        Ok((commit.parent_ids().collect(), size))
    }

    /// Reads the commit's own text, since libgit2 hides the parents at the edge of a shallow clone.
    fn is_cut_off(&self, id: Oid) -> bool {
        self.git.find_commit(id).map_or(true, |commit| {
            let header = String::from_utf8_lossy(commit.raw_header_bytes());
            let mut parents = header.lines().filter_map(|line| {
                Oid::from_str_ext(line.strip_prefix("parent ")?, id.object_format()).ok()
            });
            parents.any(|parent| !self.has(parent))
        })
    }

    /// Versions are often made from `git describe`. Returns the lines of `packed-refs`.
    fn add_tags(&mut self) -> Result<String> {
        let mut lines = String::new();
        for reference in self.git.references_glob("refs/tags/*")?.flatten() {
            let (Ok(name), Some(id)) = (reference.name(), reference.target()) else {
                continue;
            };
            let target = self.git.find_tag(id).map_or(id, |tag| tag.target_id());
            if self.has(target) && !name.starts_with("refs/tags/ringfence/") {
                self.add(id, "");
                lines += &format!("{id} {name}\n");
            }
        }
        Ok(lines)
    }

    fn write(&self, packs: &Path) -> Result<()> {
        let mut pack = self.git.packbuilder()?;
        pack.set_threads(0);
        let goes_on = || RepoError::unless(self.cancel).is_ok();
        pack.set_progress_callback(move |_, _, _| goes_on())?;
        for (id, name) in &self.names {
            pack.insert_object(*id, Some(name))?;
        }
        // This is `pack.write`, which cannot be stopped.
        let mut indexer = Indexer::new_ext(None, packs, 0o444, false, self.git.object_format())?;
        indexer.progress(move |_| goes_on());
        let mut written = Ok(());
        let packed = pack.foreach(|bytes| {
            written = indexer.write_all(bytes);
            written.is_ok()
        });
        written.map_err(RepoError::at(packs))?;
        Ok(packed.and_then(|()| indexer.commit()).map(drop)?)
    }
}
