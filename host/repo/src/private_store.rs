//! ringfence's own git objects, in `objects/` of its state folder.
//!
//! All that ringfence makes is written here, where the user's git neither sees nor prunes it, and
//! every [`Repo`] reads both stores. An object reaches the user's store only by being
//! [published](Repo::publish).

use std::collections::HashSet;
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use git2::{ObjectType, OdbLookupFlags, Oid, Repository};

use crate::id::{ToOid, object_id};
use crate::{ObjectId, Repo, RepoError, Result, make_folders};

const FOLDER: &str = "ringfence/objects";

/// The commits and trees that the private store must go on holding.
#[derive(Default)]
pub struct Roots {
    /// With all that they reach.
    pub whole: Vec<ObjectId>,
    /// Those that were [archived](Repo::archive), which do without their large files.
    pub archived: Vec<ObjectId>,
}

/// A folder of loose objects.
pub(crate) struct PrivateStore {
    path: PathBuf,
    /// The folder, once it is known to exist. A process that has written holds a shared lock on it.
    opened: OnceLock<File>,
    locked: OnceLock<()>,
}

impl PrivateStore {
    pub(crate) fn new(common_dir: &Path) -> Self {
        Self {
            path: common_dir.join(FOLDER),
            opened: OnceLock::new(),
            locked: OnceLock::new(),
        }
    }

    fn open(&self) -> io::Result<&File> {
        match self.opened.get() {
            Some(folder) => Ok(folder),
            None => File::open(&self.path).map(|folder| self.opened.get_or_init(|| folder)),
        }
    }

    /// Lets a handle read from it. Returns false if nothing was ever stored.
    pub(crate) fn attach(&self, git: &Repository) -> Result<bool> {
        let Ok(folder) = self.open() else {
            return Ok(false);
        };
        // git2 takes only paths that are UTF-8.
        let by_descriptor = format!("/proc/self/fd/{}", folder.as_raw_fd());
        let name = self.path.to_str().unwrap_or(&by_descriptor);
        git.odb()?.add_disk_alternate(name)?;
        Ok(true)
    }

    /// A power cut may leave a file empty.
    fn has(&self, id: Oid) -> bool {
        fs::metadata(loose_file(&self.path, id)).is_ok_and(|file| file.len() > 0)
    }

    fn write(&self, common_dir: &Path, id: Oid, header: &str, content: &[u8]) -> io::Result<()> {
        if self.locked.get().is_none() {
            make_folders(common_dir, FOLDER)?;
            self.open()?.lock_shared()?;
            _ = self.locked.set(());
        }
        if self.has(id) {
            return Ok(());
        }
        let draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o444))
            .tempfile_in(&self.path)?;
        // A small object takes one block of the disk either way.
        let level = Compression::new(u32::from(content.len() > 4000));
        let mut packed = ZlibEncoder::new(io::BufWriter::new(draft), level);
        packed.write_all(header.as_bytes())?;
        packed.write_all(content)?;
        let draft = packed.finish()?.into_inner()?;
        make_folders(&self.path, &id.to_string()[..2])?;
        draft.persist(loose_file(&self.path, id))?;
        Ok(())
    }
}

pub(crate) fn loose_file(store: &Path, id: Oid) -> PathBuf {
    let digits = id.to_string();
    store.join(&digits[..2]).join(&digits[2..])
}

/// What a commit or a tree names, less the commits of submodules.
pub(crate) fn named_by(git: &Repository, id: Oid) -> Result<Vec<(Oid, ObjectType)>> {
    let object = git.find_object(id, None)?;
    if let Some(commit) = object.as_commit() {
        let parents = commit.parent_ids().map(|id| (id, ObjectType::Commit));
        return Ok(Vec::from_iter(
            parents.chain([(commit.tree_id(), ObjectType::Tree)]),
        ));
    }
    let entries = object.as_tree().into_iter().flatten();
    let named = entries.filter_map(|entry| Some((entry.id(), entry.kind()?)));
    Ok(Vec::from_iter(
        named.filter(|(_, kind)| *kind != ObjectType::Commit),
    ))
}

/// All that these roots reach by way of objects that are `wanted`, each after what it names.
pub(crate) fn reached(
    git: &Repository,
    roots: impl IntoIterator<Item = Oid>,
    mut wanted: impl FnMut(Oid) -> Result<bool>,
) -> Result<Vec<Oid>> {
    // An object with a type has yet to be looked into.
    let mut waiting = Vec::from_iter(roots.into_iter().map(|id| (id, Some(ObjectType::Any))));
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some((id, kind)) = waiting.pop() {
        match kind {
            None => found.push(id),
            Some(_) if !seen.insert(id) || !wanted(id)? => {}
            Some(ObjectType::Blob) => found.push(id),
            Some(_) => {
                waiting.push((id, None));
                let named = named_by(git, id)?.into_iter();
                waiting.extend(named.map(|(id, kind)| (id, Some(kind))));
            }
        }
    }
    Ok(found)
}

impl Repo {
    /// Stores an object privately, even if the user's store has it, since `git gc` may take that copy.
    pub(crate) fn write_object(&self, kind: ObjectType, content: &[u8]) -> Result<ObjectId> {
        let id = Oid::hash_object_ext(kind, content, self.format)?;
        let header = format!("{kind} {}\0", content.len());
        let written = (self.private).write(self.common_dir(), id, &header, content);
        written.map_err(|source| RepoError::Store {
            path: self.private.path.clone(),
            source,
        })?;
        Ok(object_id(id))
    }

    /// Stores privately all that a tree of `source` has and the `known` trees lack at the same path.
    pub(crate) fn copy_tree(&self, source: &Repository, tree: Oid, known: &[Oid]) -> Result<()> {
        if known.contains(&tree) {
            return Ok(());
        }
        let known = Vec::from_iter(known.iter().filter_map(|id| source.find_tree(*id).ok()));
        for entry in &source.find_tree(tree)? {
            let namesakes = known.iter().map(|it| it.get_name_bytes(entry.name_bytes()));
            let namesakes = Vec::from_iter(namesakes.flatten().map(|it| it.id()));
            match entry.kind() {
                Some(ObjectType::Tree) => self.copy_tree(source, entry.id(), &namesakes)?,
                Some(ObjectType::Blob) if !namesakes.contains(&entry.id()) => {
                    self.copy_object(source, entry.id())?;
                }
                _ => {}
            }
        }
        self.copy_object(source, tree)
    }

    /// Stores privately what a tree adds to `base`, if the tree is still there. An earlier release left a
    /// worker's trees in the user's store, with nothing to keep `git gc` from them.
    pub fn keep_privately(&self, tree: ObjectId, base: ObjectId) -> Result<()> {
        if self.private.has(tree.oid()) || !self.has(tree)? {
            return Ok(());
        }
        self.copy_tree(self.git()?, tree.oid(), &[self.tree_of(base)?.oid()])
    }

    pub(crate) fn copy_object(&self, source: &Repository, id: Oid) -> Result<()> {
        if !self.private.has(id) {
            let store = source.odb()?;
            let object = store.read(id)?;
            self.write_object(object.kind(), object.data())?;
        }
        Ok(())
    }

    /// Gives the user's store an object with all that it reaches, so that their git can use it.
    pub(crate) fn publish(&self, root: ObjectId) -> Result<()> {
        let (git, users) = (self.git()?, self.users_handle()?);
        let (theirs, folder) = (users.odb()?, self.users_objects());
        let has = |id| theirs.exists_ext(id, OdbLookupFlags::NO_REFRESH);
        let is_private = |id| match self.private.has(id) {
            false if !self.is_partial() && !has(id) && !theirs.exists(id) => {
                Err(RepoError::Reclaimed(object_id(id)))
            }
            is_private => Ok(is_private),
        };
        // History that they have is whole, and is not walked.
        let wanted = |id| Ok(is_private(id)? && !has(id));
        for id in reached(git, [root.oid()], wanted)? {
            let linked = make_folders(&folder, &id.to_string()[..2]).and_then(|()| {
                fs::hard_link(loose_file(&self.private.path, id), loose_file(&folder, id))
            });
            if linked.is_err() {
                let store = git.odb()?;
                let object = store.read(id)?;
                theirs.write(object.kind(), object.data())?;
            }
        }
        Ok(())
    }

    /// Removes each private object that the `roots` do not need.
    ///
    /// It removes nothing if they are not known, or while another process may be adding objects.
    /// They are asked for once that is ruled out.
    pub fn prune_private<E: From<RepoError>>(
        &self,
        roots: impl FnOnce() -> Result<Option<Roots>, E>,
    ) -> Result<(), E> {
        let path = &self.private.path;
        let Ok(folder) = self.private.open() else {
            return Ok(());
        };
        let pruned = match folder.try_lock() {
            Ok(()) => {
                roots().and_then(|roots| Ok(roots.map_or(Ok(()), |it| self.remove_unreached(&it))?))
            }
            Err(TryLockError::WouldBlock) => Ok(()),
            Err(TryLockError::Error(error)) => Err(RepoError::at(path)(error).into()),
        };
        folder.lock_shared().map_err(RepoError::at(path))?;
        pruned
    }

    fn remove_unreached(&self, roots: &Roots) -> Result<()> {
        let (git, path) = (self.git()?, &self.private.path);
        let [whole, archived] = [&roots.whole, &roots.archived].map(|it| it.iter().map(ToOid::oid));
        let is_small = |id| Ok(self.private.has(id) && !self.is_large(id)?);
        let mut kept = reached(git, whole, |id| Ok(self.private.has(id)))?;
        kept.extend(reached(git, archived, is_small)?);
        let kept = HashSet::<_>::from_iter(kept.into_iter().map(|id| loose_file(path, id)));
        for entry in walkdir::WalkDir::new(path)
            .min_depth(1)
            .contents_first(true)
        {
            let remove = || {
                let entry = entry?;
                if entry.file_type().is_dir() {
                    // This fails for one that still holds objects.
                    _ = fs::remove_dir(entry.path());
                } else if !kept.contains(entry.path()) {
                    fs::remove_file(entry.path())?;
                }
                io::Result::Ok(())
            };
            remove().map_err(RepoError::at(path))?;
        }
        Ok(())
    }
}
