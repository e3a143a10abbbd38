//! Removes what a jail left, however closed or deep.

use std::io::{self, ErrorKind};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use cap_std::fs::{Dir, Permissions, PermissionsExt};
use ringfence_trace::{OkOrTrace, in_current_span};

use crate::lock::Lock;

/// Folders below this are first moved to the top, which bounds the stack and the open descriptors.
const DEEPEST: usize = 32;

/// A large folder is shared out among this many threads, by the folders in its upper levels.
const THREADS: usize = 8;
const SHARED_LEVELS: usize = 4;

/// Removes folders while work goes on, as some disks take milliseconds over each one in them.
/// Dropping it waits for them all.
#[derive(Default)]
pub(crate) struct Remover(Mutex<Vec<JoinHandle<()>>>);

impl Remover {
    /// Holds the lock until the folder is gone. What cannot be removed is left for a later sweep.
    pub(crate) fn remove(&self, path: PathBuf, lock: Option<Lock>) {
        let started = thread::Builder::new().spawn(in_current_span(move || {
            thin_out(&path);
            remove_path(&path).ok_or_trace();
            drop(lock);
        }));
        let mut threads = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        threads.retain(|thread| !thread.is_finished());
        threads.extend(started);
    }
}

impl Drop for Remover {
    fn drop(&mut self) {
        let threads = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

/// Removes the bulk of a large folder. The wait is for the disk, so more threads than cores help.
fn thin_out(path: &Path) {
    let Some(top) = Dir::open_ambient_dir(path, cap_std::ambient_authority()).ok_or_trace() else {
        return;
    };
    let below = |above: &Vec<PathBuf>| Some(folders_in(&top, above));
    let levels = iter::successors(Some(vec![PathBuf::from(".")]), below);
    let levels = Vec::from_iter(levels.take(1 + SHARED_LEVELS));
    for level in levels.iter().rev().filter(|it| it.len() > 2 * THREADS) {
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(folder) = level.get(next.fetch_add(1, Ordering::Relaxed)) {
                remove(&top, folder).ok_or_trace();
            }
        };
        thread::scope(|scope| {
            (0..THREADS).for_each(|_| {
                _ = thread::Builder::new()
                    .spawn_scoped(scope, in_current_span(work))
                    .ok_or_trace()
            });
        });
    }
}

fn folders_in(top: &Dir, parents: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for parent in parents {
        let entries = top
            .read_dir(parent)
            .ok_or_trace()
            .into_iter()
            .flatten()
            .flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        found.extend(folders.map(|entry| parent.join(entry.file_name())));
    }
    found
}

/// Removes whatever is at a path of the host's own.
pub(crate) fn remove_path(path: &Path) -> io::Result<()> {
    let parent = Dir::open_ambient_dir(path.with_file_name(""), cap_std::ambient_authority())?;
    remove(&parent, path.file_name().unwrap_or_default().as_ref())
}

/// Removes whatever is at a path, if anything is. A link is removed and not followed.
pub(crate) fn remove(parent: &Dir, path: &Path) -> io::Result<()> {
    match parent.symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        Err(error) => Err(error),
        Ok(found) if !found.is_dir() => parent.remove_file(path),
        Ok(_) => {
            let top = open_up(parent, path)?;
            let mut lifted = 0;
            while top.entries()?.next().is_some() {
                empty(&top, &top, 0, &mut lifted)?;
            }
            parent.remove_dir(path)
        }
    }
}

fn empty(folder: &Dir, top: &Dir, depth: usize, lifted: &mut u64) -> io::Result<()> {
    for entry in folder.entries()?.collect::<io::Result<Vec<_>>>()? {
        let name = PathBuf::from(entry.file_name());
        if !entry.file_type()?.is_dir() {
            folder.remove_file(&name)?;
            continue;
        }
        let inner = open_up(folder, &name)?;
        if depth >= DEEPEST && lift(folder, &name, top, lifted)? {
            continue;
        }
        empty(&inner, top, depth + 1, lifted)?;
        folder.remove_dir(&name)?;
    }
    Ok(())
}

/// False for a folder of a lower layer, which an overlay cannot move.
fn lift(folder: &Dir, name: &Path, top: &Dir, lifted: &mut u64) -> io::Result<bool> {
    while top.symlink_metadata(lifted.to_string()).is_ok() {
        *lifted += 1;
    }
    match folder.rename(name, top, lifted.to_string()) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => Ok(false),
        moved => moved.map(|()| true),
    }
}

fn open_up(parent: &Dir, path: &Path) -> io::Result<Dir> {
    if parent.symlink_metadata(path)?.permissions().mode() & 0o700 != 0o700 {
        parent.set_permissions(path, Permissions::from_mode(0o700))?;
    }
    parent.open_dir(path)
}
