//! Finds what a workspace changed, by its files' names and times.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::{Dir, Permissions, PermissionsExt};
use git2::{FileMode, Tree};
use ringfence_trace::OkOrTrace;
use rustix::fs::{AtFlags, FileType, Stat};

use super::read::{Reader, largest};
use super::{LeftOut, Overlay};
use crate::checkout::is_safe_name;
use crate::filters::FilterRules;
use crate::id::object_id;
use crate::ignores::Ignores;
use crate::stamp::settled;
use crate::{Entry, Mode, ObjectId, Repo, RepoError, Result, open_regular};

/// Bytes of one `.gitattributes` that are read. Git disregards a larger one.
const LONGEST_RULES: u64 = 100 << 20;
const DEEPEST: usize = 100;

/// A file or link that was written, and that git would add.
pub(super) struct Written {
    /// From the top of the workspace.
    pub(super) path: PathBuf,
    pub(super) mode: Mode,
    pub(super) size: u64,
    pub(super) stamp: Option<[u8; 32]>,
    pub(super) filter: Option<String>,
    /// The file that the tree has there.
    pub(super) before: Option<Entry>,
    /// How many bytes of `path` name the topmost new folder above it. Without one, all of them.
    pub(super) group: usize,
}

#[derive(Default)]
pub(super) struct Changes {
    pub(super) written: Vec<Written>,
    pub(super) removed: Vec<PathBuf>,
    pub(super) left_out: Vec<(PathBuf, LeftOut)>,
    /// The topmost untracked paths that are not wanted.
    pub(super) passed_over: Vec<PathBuf>,
}

pub(super) struct Scan<'a> {
    repo: &'a Repo,
    overlay: &'a Overlay<'a>,
    /// Those of the base, and then those in the workspace.
    rules: [FilterRules<'a>; 2],
    ignores: Ignores,
    /// Where the repository is in the workspace. It is empty but for a submodule.
    top: &'a Path,
    /// `None` if nothing new is wanted.
    foreign: Option<&'a BTreeSet<PathBuf>>,
    began: SystemTime,
    changes: Changes,
}

struct Folder<'a> {
    path: &'a Path,
    merged: &'a Dir,
    written: &'a Dir,
    /// It is ignored, and entered only for its tracked files.
    closed: bool,
    /// As [`Written::group`], if the tree lacks it.
    group: Option<usize>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(
        repo: &'a Repo,
        overlay: &'a Overlay<'a>,
        foreign: Option<&'a BTreeSet<PathBuf>>,
    ) -> Result<Self> {
        let merged = overlay.merged;
        let in_workspace = move |path: &Path| {
            let read = open_regular(merged, path).and_then(|file| {
                let mut text = Vec::new();
                file.take(LONGEST_RULES).read_to_end(&mut text)?;
                Ok(text)
            });
            let is_file = merged.symlink_metadata(path).is_ok_and(|it| it.is_file());
            Ok(read.ok().filter(|_| is_file))
        };
        Ok(Self {
            repo,
            overlay,
            rules: [
                FilterRules::of_tree(repo, overlay.base),
                FilterRules::new(repo, Box::new(in_workspace)),
            ],
            ignores: Ignores::of_user(repo)?,
            top: Path::new(""),
            foreign,
            began: SystemTime::now(),
            changes: Changes::default(),
        })
    }

    pub(super) fn run(&mut self) -> Result<Changes> {
        let top = Folder {
            path: self.top,
            merged: self.overlay.merged,
            written: self.overlay.written,
            closed: self.foreign.is_none(),
            group: None,
        };
        self.folder(&top, Some(self.repo.tree(self.overlay.start)?))?;
        Ok(std::mem::take(&mut self.changes))
    }

    /// Whether a submodule's folder holds anything but its commit. Nothing of it is stored.
    fn is_edited(&mut self, folder: &Folder, commit: ObjectId) -> Result<bool> {
        let filled = self.repo.submodule_with(self.within(folder.path), commit);
        let module = filled.as_ref().unwrap_or(self.repo);
        let start = match filled {
            Some(_) => module.tree_of(commit)?,
            None => module.write_object(git2::ObjectType::Tree, b"")?,
        };
        let overlay = Overlay {
            base: start,
            start,
            merged: folder.merged,
            written: folder.written,
            ..*self.overlay
        };
        let mut inner = Scan::new(module, &overlay, self.foreign)?;
        inner.top = folder.path;
        std::mem::swap(&mut inner.ignores, &mut self.ignores);
        let found = inner.run();
        std::mem::swap(&mut inner.ignores, &mut self.ignores);
        let mut found = found?;
        self.changes.passed_over.append(&mut found.passed_over);
        self.changes.left_out.append(&mut found.left_out);
        let mut reader = Reader::new(module, &overlay);
        let mut differs = |file: &Written| !reader.is_unchanged(inner.within(&file.path), file);
        Ok(!found.removed.is_empty() || found.written.iter().any(&mut differs))
    }

    /// A path of the workspace, from the top of the repository that is being scanned.
    fn within<'p>(&self, path: &'p Path) -> &'p Path {
        match self.top.as_os_str().is_empty() {
            true => path,
            false => path.strip_prefix(self.top).unwrap_or(path),
        }
    }

    /// The base's word stands, so that no edit to `.gitattributes` gets a file stored in the clear.
    fn filter_of(&mut self, path: &Path) -> Result<Option<String>> {
        let path = self.within(path);
        let mut names = self.rules.iter_mut().map(|rules| rules.filter_of(path));
        names.find_map(Result::transpose).transpose()
    }

    fn folder(&mut self, folder: &Folder, before: Option<Tree>) -> Result<()> {
        let mut touched = names(folder.written).map_err(RepoError::at(folder.path))?;
        if let Some(tree) = &before {
            let present = names(folder.merged).map_err(RepoError::at(folder.path))?;
            touched.retain(|name| present.contains(name));
            for entry in tree {
                let name = OsStr::from_bytes(entry.name_bytes());
                if !present.contains(name) {
                    self.changes.removed.push(folder.path.join(name));
                }
            }
        }
        self.ignores.enter(folder.path, folder.merged);
        for name in &touched {
            let path = folder.path.join(name);
            if name != ".git" {
                let entry = before
                    .as_ref()
                    .and_then(|it| it.get_name_bytes(name.as_bytes()));
                let before = entry.map(|it| (object_id(it.id()), it.filemode()));
                self.item(folder, path, name, before)?;
            } else if !folder.closed && folder.path != Path::new("") {
                self.changes.left_out.push((path, LeftOut::Repository));
            }
        }
        self.ignores.leave();
        Ok(())
    }

    /// `before` is what the tree has under that name, with its mode.
    fn item(
        &mut self,
        folder: &Folder,
        path: PathBuf,
        name: &OsStr,
        before: Option<(ObjectId, i32)>,
    ) -> Result<()> {
        let found = match rustix::fs::statat(folder.merged, name, AtFlags::SYMLINK_NOFOLLOW) {
            // The layer names what was deleted, too.
            Err(rustix::io::Errno::NOENT) => return Ok(()),
            found => found.map_err(|error| RepoError::at(&path)(error.into()))?,
        };
        let kind = FileType::from_raw_mode(found.st_mode);
        let was = |mode: FileMode| before.is_some_and(|(_, bits)| bits == i32::from(mode));
        let was_folder = was(FileMode::Tree) || was(FileMode::Commit);
        let tracked = before.filter(|_| kind.is_dir() == was_folder);
        let is_foreign = self.foreign.is_some_and(|foreign| foreign.contains(&path));
        let is_ignored = folder.closed || self.ignores.cover(&path, kind.is_dir());
        let closed = is_ignored || is_foreign;
        if closed && tracked.is_none() {
            // Tools give their caches such names.
            let is_cache = [".", "__"]
                .iter()
                .any(|it| name.as_bytes().starts_with(it.as_bytes()));
            let why = match () {
                () if !is_ignored => Some(LeftOut::Setup),
                () if is_foreign || is_cache || self.foreign.is_none() => None,
                () if folder.closed || self.ignores.cover_in_sight(&path, kind.is_dir()) => {
                    Some(LeftOut::Ignored)
                }
                () => Some(LeftOut::Excluded),
            };
            let changes = &mut self.changes;
            changes.left_out.extend(why.map(|why| (path.clone(), why)));
            changes.removed.extend(before.map(|_| path.clone()));
            changes.passed_over.push(path);
            return Ok(());
        }
        let filter = match kind.is_file() {
            true => self.filter_of(&path)?,
            false => None,
        };
        if let Some(reason) = objection(&path, name, &found, filter.as_deref()) {
            if !before.is_some_and(|(id, _)| self.holds(folder.merged, name, &found, id)) {
                self.changes.left_out.push((path, reason));
            }
            return Ok(());
        }
        make_readable(folder.merged, name, &found).map_err(RepoError::at(&path))?;
        let group = folder.group.unwrap_or(path.as_os_str().len());
        if !kind.is_dir() {
            self.changes.written.push(Written {
                mode: match found.st_mode & 0o100 {
                    _ if kind.is_symlink() => Mode::Symlink,
                    0 => Mode::File,
                    _ => Mode::Executable,
                },
                size: found.st_size as u64,
                stamp: settled(&found, self.began),
                before: tracked.and_then(|(id, bits)| {
                    Some(Entry {
                        mode: Mode::from_bits(bits)?,
                        id,
                    })
                }),
                path,
                filter,
                group,
            });
            return Ok(());
        }
        let open = |parent: &Dir| parent.open_dir(name).map_err(RepoError::at(&path));
        let inner = Folder {
            path: &path,
            merged: &open(folder.merged)?,
            written: &open(folder.written)?,
            closed,
            group: tracked.is_none().then_some(group),
        };
        match tracked {
            Some((commit, _)) if was(FileMode::Commit) => {
                if self.is_edited(&inner, commit)? {
                    self.changes.left_out.push((path, LeftOut::Submodule));
                }
                Ok(())
            }
            Some((tree, _)) => self.folder(&inner, Some(self.repo.tree(tree)?)),
            None => {
                self.changes.removed.extend(before.map(|_| path.clone()));
                self.folder(&inner, None)
            }
        }
    }

    /// Whether a file that is too large to take is the blob that the tree has anyway.
    fn holds(&self, folder: &Dir, name: &OsStr, found: &Stat, blob: ObjectId) -> bool {
        let compare = || {
            let size = self.repo.size_of(blob).ok()?;
            let file = open_regular(folder, name.as_ref()).ok_or_trace();
            let (file, mut content) = (file.filter(|_| found.st_size as u64 == size)?, Vec::new());
            file.take(size).read_to_end(&mut content).ok()?;
            Some(self.repo.id_of(&content).ok()? == blob)
        };
        compare().unwrap_or(false)
    }
}

fn objection(path: &Path, name: &OsStr, found: &Stat, filter: Option<&str>) -> Option<LeftOut> {
    let kind = FileType::from_raw_mode(found.st_mode);
    let is_read_by_git = [".gitmodules", ".gitattributes", ".gitignore", ".mailmap"]
        .iter()
        .any(|own| name.eq_ignore_ascii_case(own));
    if !is_safe_name(name.as_bytes()) || is_read_by_git && kind.is_symlink() {
        Some(LeftOut::Name)
    } else if kind.is_dir() {
        (path.components().count() > DEEPEST).then_some(LeftOut::Depth)
    } else if kind.is_file() {
        (found.st_size as u64 > largest(filter)).then_some(LeftOut::Size)
    } else {
        (!kind.is_symlink()).then_some(LeftOut::Special)
    }
}

/// A command may close a file even to its owner, who the host is too.
fn make_readable(folder: &Dir, name: &OsStr, found: &Stat) -> io::Result<()> {
    let is_folder = FileType::from_raw_mode(found.st_mode).is_dir();
    let needed = if is_folder { 0o500 } else { 0o400 };
    match u64::from(found.st_mode) as u32 {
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
