//! Reads a workspace into a tree. Only what was written since its checkout is looked at, and
//! nothing in it is trusted: not its `.git`, its names, its links or its sizes.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};
use git2::{FileMode, ObjectType, Oid, Repository, Tree};

use crate::checkout::is_safe_name;
use crate::ignores::Ignores;
use crate::line_endings::LineEndings;
use crate::{ObjectId, Repo, RepoError, Result};

/// What the large hosts accept in a push.
const LARGEST_FILE: u64 = 100 << 20;
const DEEPEST: usize = 100;
const MOST_FILES: (u64, &str) = (100_000, "100,000 entries");
const MOST_BYTES: (u64, &str) = (1 << 30, "1 GiB");

/// A checkout with a copy-on-write layer over it.
pub struct Overlay<'a> {
    /// The tree that was checked out.
    pub start: ObjectId,
    /// All that it holds now.
    pub merged: &'a Dir,
    /// The layer. Only its names are used: what it does not name is as it was.
    pub written: &'a Dir,
}

/// The state of a workspace.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// In the user's object store.
    pub tree: ObjectId,
    /// What is not ignored and yet is not in the tree. A tracked path among them is as it was.
    pub left_out: Vec<(PathBuf, LeftOut)>,
}

/// Why a path is not in a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LeftOut {
    /// Such as `.GIT`, or a `.gitmodules` that is a link.
    #[error("git does not allow its name")]
    Name,
    /// A pipe, socket or device.
    #[error("it is not a file, folder or link")]
    Special,
    /// Over 100 MiB.
    #[error("it is larger than 100 MiB")]
    Size,
    /// Over 100 folders down.
    #[error("it is more than 100 folders deep")]
    Depth,
    /// Its commit is kept, whatever was done in its folder.
    #[error("it is a submodule")]
    Submodule,
}

impl Repo {
    /// What `git add --all` would make of a workspace, less all that is new at or under `foreign`.
    pub fn snapshot(&self, overlay: &Overlay, foreign: &BTreeSet<PathBuf>) -> Result<Snapshot> {
        let mut walk = Walk::new(self, overlay, Some(foreign))?;
        let tree = walk.top(overlay)?;
        Ok(Snapshot {
            tree,
            left_out: walk.left_out,
        })
    }

    /// The present state of a workspace's tracked paths, and the topmost of the others that were written.
    pub fn snapshot_tracked(&self, overlay: &Overlay) -> Result<(ObjectId, Vec<PathBuf>)> {
        let mut walk = Walk::new(self, overlay, None)?;
        Ok((walk.top(overlay)?, walk.passed_over))
    }
}

/// Opens a regular file in a folder that someone else controls. A pipe is refused, not waited for.
pub fn open_regular(folder: &Dir, path: &Path) -> io::Result<std::fs::File> {
    let without_waiting = rustix::fs::OFlags::NONBLOCK.bits() as i32;
    let file = folder
        .open_with(
            path,
            OpenOptions::new().read(true).custom_flags(without_waiting),
        )?
        .into_std();
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "not a regular file",
        ))
    }
}

/// What a tree has under one name.
type Item = Option<(Oid, i32)>;

struct Walk<'a> {
    repo: &'a Repo,
    git: &'a Repository,
    endings: LineEndings<'a>,
    ignores: Ignores,
    /// `None` if nothing new is wanted.
    foreign: Option<&'a BTreeSet<PathBuf>>,
    left_out: Vec<(PathBuf, LeftOut)>,
    passed_over: Vec<PathBuf>,
    files: u64,
    bytes: u64,
}

struct Folder<'a> {
    path: &'a Path,
    merged: &'a Dir,
    written: &'a Dir,
    /// It is ignored, and entered only for its tracked files.
    closed: bool,
}

impl<'a> Walk<'a> {
    fn new(
        repo: &'a Repo,
        overlay: &Overlay,
        foreign: Option<&'a BTreeSet<PathBuf>>,
    ) -> Result<Self> {
        Ok(Self {
            repo,
            git: repo.git()?,
            endings: LineEndings::of(repo, overlay.start),
            ignores: Ignores::of_user(repo)?,
            foreign,
            left_out: Vec::new(),
            passed_over: Vec::new(),
            files: 0,
            bytes: 0,
        })
    }

    fn top(
        &mut self,
        &Overlay {
            start,
            merged,
            written,
        }: &Overlay,
    ) -> Result<ObjectId> {
        let top = Folder {
            path: Path::new(""),
            merged,
            written,
            closed: self.foreign.is_none(),
        };
        Ok(ObjectId(
            self.folder(&top, Some(self.repo.tree(start)?))?.id(),
        ))
    }

    fn folder(&mut self, folder: &Folder, before: Option<Tree>) -> Result<Tree<'a>> {
        let present = names(folder.merged).map_err(RepoError::at(folder.path))?;
        let touched = names(folder.written).map_err(RepoError::at(folder.path))?;
        let mut tree = self.git.treebuilder(before.as_ref())?;
        tree.filter(|entry| present.contains(OsStr::from_bytes(entry.name_bytes())))?;
        self.ignores.enter(folder.path, folder.merged);
        for name in touched
            .intersection(&present)
            .filter(|name| *name != ".git")
        {
            let before = tree
                .get(name.as_bytes())?
                .map(|entry| (entry.id(), entry.filemode()));
            match self.item(folder, name, before)? {
                after if after == before => {}
                None => tree.remove(name.as_bytes())?,
                Some((id, mode)) => _ = tree.insert(name.as_bytes(), id, mode)?,
            }
        }
        self.ignores.leave();
        Ok(self.git.find_tree(tree.write()?)?)
    }

    fn item(&mut self, folder: &Folder, name: &OsStr, before: Item) -> Result<Item> {
        let path = folder.path.join(name);
        let found = folder
            .merged
            .symlink_metadata(name)
            .map_err(RepoError::at(&path))?;
        let was = |mode: FileMode| before.is_some_and(|(_, bits)| bits == i32::from(mode));
        let is_tracked =
            before.is_some() && found.is_dir() == (was(FileMode::Tree) || was(FileMode::Commit));
        let closed = folder.closed
            || self.foreign.is_some_and(|foreign| foreign.contains(&path))
            || self.ignores.cover(&path, found.is_dir());
        if closed && !is_tracked {
            self.passed_over.push(path);
            return Ok(None);
        }
        if let Some(reason) = objection(&path, name, &found)
            .or((is_tracked && was(FileMode::Commit)).then_some(LeftOut::Submodule))
        {
            self.left_out.push((path, reason));
            return Ok(before);
        }
        make_readable(folder.merged, name, &found).map_err(RepoError::at(&path))?;
        let before = before.map(|(id, _)| id).filter(|_| is_tracked);
        if !found.is_dir() {
            return self
                .file(folder.merged, &path, name, &found, before)
                .map(Some);
        }
        self.count(before.is_none().into(), 0)?;
        let open = |parent: &Dir| parent.open_dir(name).map_err(RepoError::at(&path));
        let inner = Folder {
            path: &path,
            merged: &open(folder.merged)?,
            written: &open(folder.written)?,
            closed,
        };
        let tree = self.folder(&inner, before.map(|id| self.git.find_tree(id)).transpose()?)?;
        Ok((!tree.is_empty()).then(|| (tree.id(), FileMode::Tree.into())))
    }

    fn file(
        &mut self,
        folder: &Dir,
        path: &Path,
        name: &OsStr,
        found: &Metadata,
        before: Option<Oid>,
    ) -> Result<(Oid, i32)> {
        let mut content = Vec::new();
        let mode = if found.is_symlink() {
            let target = folder
                .read_link_contents(name)
                .map_err(RepoError::at(path))?;
            content = target.into_os_string().into_vec();
            FileMode::Link
        } else {
            let file = open_regular(folder, name.as_ref());
            file.and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut content))
                .map_err(RepoError::at(path))?;
            match found.permissions().mode() & 0o100 {
                0 => FileMode::Blob,
                _ => FileMode::BlobExecutable,
            }
        };
        if let Some(same) = before.filter(|id| {
            Oid::hash_object_ext(ObjectType::Blob, &content, id.object_format()).ok() == Some(*id)
        }) {
            return Ok((same, mode.into()));
        }
        if !found.is_symlink() {
            content = self
                .endings
                .for_commit(path, content, before.map(ObjectId))?;
        }
        self.count(1, content.len() as u64)?;
        Ok((self.git.blob(&content)?, mode.into()))
    }

    fn count(&mut self, files: u64, bytes: u64) -> Result<()> {
        self.files += files;
        self.bytes += bytes;
        let totals = [(self.files, MOST_FILES), (self.bytes, MOST_BYTES)];
        match totals.into_iter().find(|(total, (most, _))| total > most) {
            Some((_, (_, limit))) => Err(RepoError::TooMuchChanged(limit)),
            None => Ok(()),
        }
    }
}

fn objection(path: &Path, name: &OsStr, found: &Metadata) -> Option<LeftOut> {
    let is_read_by_git = [".gitmodules", ".gitattributes", ".gitignore", ".mailmap"]
        .iter()
        .any(|own| name.eq_ignore_ascii_case(own));
    if !is_safe_name(name.as_bytes()) || is_read_by_git && found.is_symlink() {
        Some(LeftOut::Name)
    } else if found.is_dir() {
        (path.components().count() > DEEPEST).then_some(LeftOut::Depth)
    } else if found.is_file() {
        (found.len() > LARGEST_FILE).then_some(LeftOut::Size)
    } else {
        (!found.is_symlink()).then_some(LeftOut::Special)
    }
}

/// A command may close a file even to its owner, who the host is too.
fn make_readable(folder: &Dir, name: &OsStr, found: &Metadata) -> io::Result<()> {
    let needed = if found.is_dir() { 0o500 } else { 0o400 };
    match found.permissions().mode() {
        mode if mode & needed == needed => Ok(()),
        mode => folder.set_permissions(name, Permissions::from_mode(mode & 0o777 | needed)),
    }
}

fn names(folder: &Dir) -> io::Result<BTreeSet<OsString>> {
    folder
        .entries()?
        .map(|entry| Ok(entry?.file_name()))
        .collect()
}
