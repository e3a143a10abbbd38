//! Git objects on their way to another repository. Those that arrive are checked before any is stored.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use git2::{ObjectType, Oid, Repository};

use crate::checkout::is_safe_name;
use crate::id::{ToOid, object_id};
use crate::{ObjectId, Repo, RepoError, Result};

/// The most paths in a tree that arrives, and the deepest. A few small objects can spell out billions.
const PATHS: u64 = 5_000_000;
const DEPTH: usize = 256;

/// Some commits and trees, with all that they reach and the receiver lacks.
#[derive(Default)]
pub struct ObjectPack {
    /// The commits that the receiver must have.
    pub needs: BTreeSet<ObjectId>,
    /// Each as git hashes it: its type, a space, its length, a NUL and its content.
    pub objects: BTreeMap<ObjectId, Vec<u8>>,
}

impl Repo {
    /// Whether the repository has this object.
    pub fn has(&self, id: ObjectId) -> Result<bool> {
        Ok(self.git()?.odb()?.exists(id.oid()))
    }

    /// Gathers these commits and trees for a receiver who has what `base` shares with `branch`.
    /// Those that `gc` has pruned are left out.
    pub fn parcel(
        &self,
        roots: &[ObjectId],
        base: ObjectId,
        branch: ObjectId,
    ) -> Result<ObjectPack> {
        let git = self.git()?;
        let (odb, mut parcel) = (git.odb()?, ObjectPack::default());
        let shared = git
            .merge_base(base.oid(), branch.oid())
            .map_or(base, object_id);
        let (mut waiting, mut trees) =
            (Vec::from_iter(roots.iter().map(|id| id.oid())), Vec::new());
        let mut seen = HashSet::new();
        while let Some(id) = waiting.pop() {
            match git.find_commit(id) {
                Err(_) => trees.extend(odb.exists(id).then_some(id)),
                Ok(_) if !seen.insert(id) => {}
                Ok(commit) if self.history_has(shared, object_id(id))? => {
                    parcel.needs.insert(object_id(id));
                    self.fetch_trees(&[object_id(id)])?;
                    reach(git, commit.tree_id(), &mut seen)?;
                }
                Ok(commit) => {
                    parcel.add(git, id)?;
                    waiting.extend(commit.parent_ids());
                    trees.push(commit.tree_id());
                }
            }
        }
        for tree in trees {
            self.fetch_trees(&[object_id(tree)])?;
            let reached = reach(git, tree, &mut seen)?;
            self.fetch_missing(reached.iter().copied().map(object_id))?;
            for id in reached {
                parcel.add(git, id)?;
            }
        }
        Ok(parcel)
    }

    /// Checks a stranger's parcel, and that each of `commits` has that tree. Nothing is stored.
    pub fn inspect(&self, parcel: &ObjectPack, commits: &[(ObjectId, ObjectId)]) -> Result<()> {
        let mut shared = Vec::from_iter(parcel.needs.iter().copied());
        shared.retain(|id| {
            self.git()
                .is_ok_and(|git| git.find_commit(id.oid()).is_ok())
        });
        self.fetch_whole(&shared)?;
        let git = self.handle_in_memory()?;
        let odb = git.odb()?;
        parcel.write(|kind, content| Ok(object_id(odb.write(kind, content)?)))?;
        let mut trees = Trees {
            git: &git,
            sizes: HashMap::new(),
        };
        for &id in parcel.objects.keys() {
            let object = git
                .find_object(id.oid(), None)
                .map_err(|_| bad(id.oid(), MALFORMED))?;
            if let Some(commit) = object.as_commit() {
                for parent in commit.parent_ids() {
                    git.find_commit(parent).map_err(|_| bad(parent, MISSING))?;
                }
                trees.size(commit.tree_id(), 0)?;
            } else if object.as_tree().is_some() {
                trees.size(id.oid(), 0)?;
            }
        }
        for (commit, tree) in commits {
            let found = git
                .find_commit(commit.oid())
                .map_err(|_| bad(commit.oid(), MISSING))?;
            if found.tree_id() != tree.oid() {
                return Err(bad(
                    commit.oid(),
                    "does not have the tree that was recorded",
                ));
            }
        }
        Ok(())
    }

    /// Stores privately a parcel that has passed [`inspect`](Self::inspect).
    pub fn receive(&self, parcel: &ObjectPack) -> Result<()> {
        parcel.write(|kind, content| self.write_object(kind, content))
    }
}

const MALFORMED: &str = "is malformed";
const MISSING: &str = "is missing";

fn bad(id: Oid, why: &'static str) -> RepoError {
    RepoError::BadObject(object_id(id), why)
}

impl ObjectPack {
    fn add(&mut self, git: &Repository, id: Oid) -> Result<()> {
        let odb = git.odb()?;
        let object = odb.read(id).map_err(|error| match error.code() {
            git2::ErrorCode::NotFound => RepoError::Reclaimed(object_id(id)),
            _ => error.into(),
        })?;
        let header = format!("{} {}\0", object.kind().str(), object.len());
        let bytes = [header.as_bytes(), object.data()].concat();
        self.objects.insert(object_id(id), bytes);
        Ok(())
    }

    fn write(&self, store: impl Fn(ObjectType, &[u8]) -> Result<ObjectId>) -> Result<()> {
        for (id, bytes) in &self.objects {
            let altered = || bad(id.oid(), "was changed");
            let (header, content) = bytes.split_once_str("\0").ok_or_else(altered)?;
            let fits = |kind: &ObjectType| header == format!("{kind} {}", content.len()).as_bytes();
            let mut kinds = [ObjectType::Blob, ObjectType::Tree, ObjectType::Commit].into_iter();
            if store(kinds.find(fits).ok_or_else(altered)?, content)? != *id {
                return Err(altered());
            }
        }
        Ok(())
    }
}

/// The trees and blobs that a tree reaches and that were not seen before.
fn reach(git: &Repository, tree: Oid, seen: &mut HashSet<Oid>) -> Result<Vec<Oid>> {
    let (mut waiting, mut found) = (vec![tree], Vec::new());
    while let Some(id) = waiting.pop() {
        if !seen.insert(id) {
            continue;
        }
        found.push(id);
        for entry in &git.find_tree(id)? {
            match entry.kind() {
                Some(ObjectType::Tree) => waiting.push(entry.id()),
                Some(ObjectType::Blob) if seen.insert(entry.id()) => found.push(entry.id()),
                _ => {}
            }
        }
    }
    Ok(found)
}

/// Checks trees, each once.
struct Trees<'a> {
    git: &'a Repository,
    /// The paths in each, and how deep they go.
    sizes: HashMap<Oid, (u64, usize)>,
}

impl Trees<'_> {
    fn size(&mut self, id: Oid, above: usize) -> Result<(u64, usize)> {
        let too_large = || bad(id, "has too many paths, or nests them too deeply");
        if let Some(known) = self.sizes.get(&id) {
            return Ok(*known);
        } else if above > DEPTH {
            return Err(too_large());
        }
        let (odb, mut names) = (self.git.odb()?, HashSet::new());
        let (mut paths, mut depth) = (0, 0);
        for entry in &self.git.find_tree(id).map_err(|_| bad(id, MISSING))? {
            let name = entry.name_bytes();
            if !is_safe_name(name) || name.contains(&b'/') || !names.insert(name.to_vec()) {
                return Err(bad(id, "holds a name that is not safe to check out"));
            }
            let below = match entry.kind() {
                Some(ObjectType::Tree) => self.size(entry.id(), above + 1)?,
                Some(ObjectType::Blob) if !odb.exists(entry.id()) => {
                    return Err(bad(entry.id(), MISSING));
                }
                _ => (0, 0),
            };
            (paths, depth) = (paths + below.0 + 1, depth.max(below.1 + 1));
            if paths > PATHS || depth > DEPTH {
                return Err(too_large());
            }
        }
        self.sizes.insert(id, (paths, depth));
        Ok((paths, depth))
    }
}
