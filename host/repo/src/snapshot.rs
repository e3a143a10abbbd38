//! Reads a workspace into a tree. Only what was written since its checkout is looked at, and
//! nothing in it is trusted: not its `.git`, its names, its links or its sizes.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};
use git2::{FileMode, Oid, Repository, Tree};

use crate::checkout::is_safe_name;
use crate::filters::{FilterRules, Filters, LFS, encrypts};
use crate::id::{ToOid, object_id};
use crate::ignores::Ignores;
use crate::line_endings::LineEndings;
use crate::{ObjectId, Repo, RepoError, Result};

/// What the large hosts accept in a push.
const LARGEST_FILE: u64 = 100 << 20;
/// The same, for a file of which only a pointer is stored.
const LARGEST_IN_LFS: u64 = 2 << 30;
/// Bytes of one `.gitattributes` that are read. Git disregards a larger one.
const LONGEST_RULES: u64 = 100 << 20;
const DEEPEST: usize = 100;
const MOST_FILES: (u64, &str) = (100_000, "100,000 entries");
const MOST_BYTES: (u64, &str) = (1 << 30, "1 GiB");

/// A checkout with a copy-on-write layer over it.
pub struct Overlay<'a> {
    /// The commit that the work is a change to. A path keeps the filter that this gives it.
    pub base: ObjectId,
    /// The base's [`plaintexts`](Repo::plaintexts), which are stored only encrypted.
    pub plaintexts: &'a BTreeSet<ObjectId>,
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
    /// What was written and is not in the tree. A tracked path among them is as it was.
    pub left_out: Vec<(PathBuf, LeftOut)>,
}

/// Why a path is not in a snapshot.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LeftOut {
    /// Such as `.GIT`, or a `.gitmodules` that is a link.
    #[error("git does not allow its name")]
    Name,
    /// A pipe, socket or device.
    #[error("it is not a file, folder or link")]
    Special,
    /// Over 100 MiB, or 2 GiB in Git LFS.
    #[error("it is larger than 100 MiB, or than 2 GiB in Git LFS")]
    Size,
    /// Over 100 folders down.
    #[error("it is more than 100 folders deep")]
    Depth,
    /// Files were edited in a submodule, of which only the commit is kept.
    #[error("it is a submodule, and edits inside it are not part of this repository")]
    Submodule,
    /// A submodule of the user's has untracked files, and no other change.
    #[error("it is a submodule, and its untracked files are not part of this repository")]
    Untracked,
    /// Another repository that is no submodule. In a workspace, only its `.git` is left out.
    #[error("it is another repository")]
    Repository,
    /// In the user's working tree, a special file or a folder that they may not read.
    #[error("it cannot be read as a file or a folder")]
    Unreadable,
    /// It was written to, is not ignored, and was there before the work began.
    #[error("setup or an earlier command made it")]
    Setup,
    /// It is new, and may be a build's output as well as work.
    #[error("git ignores it")]
    Ignored,
    /// No `.gitignore` of the workspace says so, so its author cannot have known.
    #[error("the user's own git settings ignore it")]
    Excluded,
    /// It would be stored in the clear, and an encrypted file of the base has the same content.
    #[error("it is a copy of an encrypted file, at a path that is not encrypted")]
    InTheClear,
    /// Its filter, of this name, failed for this reason.
    #[error("its filter `{0}` failed: {1}")]
    Filter(String, String),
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
    /// Those of the base, and then those in the workspace.
    rules: Vec<FilterRules<'a>>,
    filters: Filters<'a>,
    plaintexts: &'a BTreeSet<ObjectId>,
    ignores: Ignores,
    /// Where the repository is in the workspace. It is empty but for a submodule.
    top: &'a Path,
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
        overlay: &Overlay<'a>,
        foreign: Option<&'a BTreeSet<PathBuf>>,
    ) -> Result<Self> {
        let merged = overlay.merged;
        let in_workspace = move |path: &Path| {
            let mut text = Vec::new();
            let read = open_regular(merged, path)
                .and_then(|file| file.take(LONGEST_RULES).read_to_end(&mut text));
            let is_file = merged.symlink_metadata(path).is_ok_and(|it| it.is_file());
            Ok(read.ok().filter(|_| is_file).map(|_| text))
        };
        Ok(Self {
            repo,
            git: repo.git()?,
            endings: LineEndings::of(repo, overlay.start),
            rules: vec![
                FilterRules::of_tree(repo, overlay.base),
                FilterRules::new(repo, Box::new(in_workspace)),
            ],
            filters: Filters::new(repo),
            plaintexts: overlay.plaintexts,
            ignores: Ignores::of_user(repo)?,
            top: Path::new(""),
            foreign,
            left_out: Vec::new(),
            passed_over: Vec::new(),
            files: 0,
            bytes: 0,
        })
    }

    fn top(&mut self, overlay: &Overlay) -> Result<ObjectId> {
        let top = Folder {
            path: self.top,
            merged: overlay.merged,
            written: overlay.written,
            closed: self.foreign.is_none(),
        };
        let start = self.repo.tree(overlay.start)?;
        Ok(object_id(self.folder(&top, Some(start))?.id()))
    }

    /// Whether a submodule's folder holds anything but its commit. Nothing of it is stored.
    fn is_edited(&mut self, folder: &Folder, commit: ObjectId) -> Result<bool> {
        let filled = self.repo.submodule_with(self.within(folder.path), commit);
        let module = filled.as_ref().unwrap_or(self.repo).in_memory()?;
        let start = match filled {
            Some(_) => module.tree_of(commit)?,
            None => object_id(module.git()?.treebuilder(None)?.write()?),
        };
        let overlay = Overlay {
            base: start,
            plaintexts: self.plaintexts,
            start,
            merged: folder.merged,
            written: folder.written,
        };
        let mut inner = Walk::new(&module, &overlay, self.foreign)?;
        inner.top = folder.path;
        std::mem::swap(&mut inner.ignores, &mut self.ignores);
        let present = inner.top(&overlay);
        std::mem::swap(&mut inner.ignores, &mut self.ignores);
        self.passed_over.append(&mut inner.passed_over);
        self.left_out.append(&mut inner.left_out);
        Ok(present? != start)
    }

    /// A path of the workspace, from the top of the repository that is being walked.
    fn within<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.top).unwrap_or(path)
    }

    /// The base's word stands, so that no edit to `.gitattributes` gets a file stored in the clear.
    fn filter_of(&mut self, path: &Path) -> Result<Option<String>> {
        let path = self.within(path);
        let mut names = self.rules.iter_mut().map(|rules| rules.filter_of(path));
        names.find_map(Result::transpose).transpose()
    }

    fn folder(&mut self, folder: &Folder, before: Option<Tree>) -> Result<Tree<'a>> {
        let present = names(folder.merged).map_err(RepoError::at(folder.path))?;
        let touched = names(folder.written).map_err(RepoError::at(folder.path))?;
        let mut tree = self.git.treebuilder(before.as_ref())?;
        tree.filter(|entry| present.contains(OsStr::from_bytes(entry.name_bytes())))?;
        self.ignores.enter(folder.path, folder.merged);
        for name in touched.intersection(&present) {
            if name == ".git" {
                if !folder.closed && folder.path != Path::new("") {
                    let path = folder.path.join(name);
                    self.left_out.push((path, LeftOut::Repository));
                }
                continue;
            }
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
        let is_foreign = self.foreign.is_some_and(|foreign| foreign.contains(&path));
        let is_ignored = folder.closed || self.ignores.cover(&path, found.is_dir());
        let closed = is_ignored || is_foreign;
        if closed && !is_tracked {
            // Tools give their caches such names.
            let is_cache = [".", "__"]
                .iter()
                .any(|it| name.as_bytes().starts_with(it.as_bytes()));
            let why = match () {
                () if !is_ignored => Some(LeftOut::Setup),
                () if is_foreign || is_cache || self.foreign.is_none() => None,
                () if folder.closed || self.ignores.cover_in_sight(&path, found.is_dir()) => {
                    Some(LeftOut::Ignored)
                }
                () => Some(LeftOut::Excluded),
            };
            self.left_out.extend(why.map(|why| (path.clone(), why)));
            self.passed_over.push(path);
            return Ok(None);
        }
        let filter = match found.is_file() {
            true => self.filter_of(&path)?,
            false => None,
        };
        if let Some(reason) = objection(&path, name, &found, filter.as_deref()) {
            if !self.is_as_before(folder.merged, name, &found, before) {
                self.left_out.push((path, reason));
            }
            return Ok(before);
        }
        make_readable(folder.merged, name, &found).map_err(RepoError::at(&path))?;
        let tracked = before.map(|(id, _)| id).filter(|_| is_tracked);
        if !found.is_dir() {
            let mode = match found.permissions().mode() & 0o100 {
                _ if found.is_symlink() => FileMode::Link,
                0 => FileMode::Blob,
                _ => FileMode::BlobExecutable,
            };
            let stored = match mode {
                FileMode::Link => self.link(folder.merged, &path, name, tracked),
                _ => self.file(folder.merged, &path, name, filter, tracked),
            };
            let reason = match stored {
                Err(RepoError::Filter { name, said, .. }) => LeftOut::Filter(name, said),
                Err(RepoError::InTheClear) => LeftOut::InTheClear,
                stored => return Ok(Some((stored?, mode.into()))),
            };
            self.left_out.push((path, reason));
            return Ok(before);
        }
        self.count(tracked.is_none().into(), 0)?;
        let open = |parent: &Dir| parent.open_dir(name).map_err(RepoError::at(&path));
        let inner = Folder {
            path: &path,
            merged: &open(folder.merged)?,
            written: &open(folder.written)?,
            closed,
        };
        if let Some(commit) = tracked.filter(|_| was(FileMode::Commit)) {
            if self.is_edited(&inner, object_id(commit))? {
                self.left_out.push((path, LeftOut::Submodule));
            }
            return Ok(before);
        }
        let tree = self.folder(
            &inner,
            tracked.map(|id| self.git.find_tree(id)).transpose()?,
        )?;
        Ok((!tree.is_empty()).then(|| (tree.id(), FileMode::Tree.into())))
    }

    /// Whether a file that is too large to take is the one that the tree has anyway.
    fn is_as_before(&self, folder: &Dir, name: &OsStr, found: &Metadata, before: Item) -> bool {
        let compare = || {
            let (id, _) = before?;
            let size = self.git.odb().ok()?.read_header(id).ok()?.0 as u64;
            let file = open_regular(folder, name.as_ref()).ok();
            let (file, mut content) = (file.filter(|_| found.len() == size)?, Vec::new());
            file.take(size).read_to_end(&mut content).ok()?;
            Some(self.repo.id_of(&content).ok()?.oid() == id)
        };
        compare().unwrap_or(false)
    }

    fn link(
        &mut self,
        folder: &Dir,
        path: &Path,
        name: &OsStr,
        before: Option<Oid>,
    ) -> Result<Oid> {
        let target = (folder.read_link_contents(name)).map_err(RepoError::at(path))?;
        self.store(target.as_os_str().as_bytes(), before)
    }

    fn file(
        &mut self,
        folder: &Dir,
        path: &Path,
        name: &OsStr,
        filter: Option<String>,
        before: Option<Oid>,
    ) -> Result<Oid> {
        let file = open_regular(folder, name.as_ref()).map_err(RepoError::at(path))?;
        let (mut file, path) = (file.take(largest(filter.as_deref())), self.within(path));
        let mut content = Vec::new();
        (file.by_ref().take(LARGEST_FILE).read_to_end(&mut content))
            .map_err(RepoError::at(path))?;
        let as_it_is = self.repo.id_of(&content)?;
        if before == Some(as_it_is.oid()) {
            return Ok(as_it_is.oid());
        } else if self.plaintexts.contains(&as_it_is) && !filter.as_deref().is_some_and(encrypts) {
            return Err(RepoError::InTheClear);
        }
        if let Some(name) = filter {
            if let Some(same) = before.filter(|_| name != LFS)
                && (self.filters).checks_out_as(&name, path, object_id(same), &content)?
            {
                return Ok(same);
            }
            content = (self.filters).clean(&name, path, &mut content.chain(file))?;
        }
        let content = (self.endings).for_commit(path, content, before.map(object_id))?;
        self.store(&content, before)
    }

    fn store(&mut self, content: &[u8], before: Option<Oid>) -> Result<Oid> {
        let id = self.repo.id_of(content)?.oid();
        if before == Some(id) {
            return Ok(id);
        }
        self.count(1, content.len() as u64)?;
        Ok(self.git.blob(content)?)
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

fn largest(filter: Option<&str>) -> u64 {
    match filter {
        Some(LFS) => LARGEST_IN_LFS,
        _ => LARGEST_FILE,
    }
}

fn objection(path: &Path, name: &OsStr, found: &Metadata, filter: Option<&str>) -> Option<LeftOut> {
    let is_read_by_git = [".gitmodules", ".gitattributes", ".gitignore", ".mailmap"]
        .iter()
        .any(|own| name.eq_ignore_ascii_case(own));
    if !is_safe_name(name.as_bytes()) || is_read_by_git && found.is_symlink() {
        Some(LeftOut::Name)
    } else if found.is_dir() {
        (path.components().count() > DEEPEST).then_some(LeftOut::Depth)
    } else if found.is_file() {
        (found.len() > largest(filter)).then_some(LeftOut::Size)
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
