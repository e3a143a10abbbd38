//! The folders under the repository's state, shared by every ringfence process that uses it.
//!
//! A process holds a lock on each folder that it uses, and the kernel drops it when the process
//! dies. So a scratch folder without a lock is a left-over, and an entry without one can be evicted.
//! An entry is built in scratch and renamed onto its shelf, so it is whole or absent.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use ringfence_repo::{Repo, make_folders};
use ringfence_trace::OkOrTrace;

use crate::lasting::{MARK, UNSAVED};
use crate::lock::Lock;
use crate::remove::{Remover, remove_path};
use crate::{Result, WorkspaceError};

/// Part of the path, so that entries in another format are never read.
const FORMAT: &str = "v1";

/// Holds the boot in which an entry was made, or nothing if the entry was synced to disk.
const VALID_FOR: &str = "valid-for";

/// Syncing waits for all of the disk's writes, so what is quicker to make again after a reboot is not synced.
const WORTH_SYNCING: Duration = Duration::from_secs(5);

const WAIT: Duration = Duration::from_millis(25);

/// A kind of entry. Past its capacity, the least recently used go.
#[derive(Clone, Copy)]
pub(crate) struct Category {
    name: &'static str,
    capacity: usize,
}

pub(crate) const SETUPS: Category = Category {
    name: "setups",
    capacity: 3,
};
pub(crate) const COMMITS: Category = Category {
    name: "commits",
    capacity: 4,
};
pub(crate) const KEPT: Category = Category {
    name: "kept",
    capacity: 4,
};
pub(crate) const HISTORIES: Category = Category {
    name: "histories",
    capacity: 4,
};
/// Unlike the others, these change in place and have one user at a time.
const LASTING: Category = Category {
    name: "lasting",
    capacity: 16,
};
const SHELVES: [Category; 5] = [SETUPS, COMMITS, KEPT, HISTORIES, LASTING];

pub(crate) struct Store {
    top: PathBuf,
    remover: Arc<Remover>,
}

/// A finished folder, which stays while this is held.
pub(crate) struct Entry {
    pub(crate) path: PathBuf,
    _lock: Lock,
}

/// A folder of this process alone, removed once it is dropped unless it is a lasting one.
pub(crate) struct Scratch {
    pub(crate) path: PathBuf,
    made: Instant,
    lock: Option<Lock>,
    remover: Option<Arc<Remover>>,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(remover) = &self.remover {
            remover.remove(self.path.clone(), self.lock.take());
        }
    }
}

impl Store {
    fn place(repo: &Repo) -> PathBuf {
        repo.state_dir().join("workspaces").join(FORMAT)
    }

    /// For removing, which has to work on a full disk. It makes nothing.
    pub(crate) fn existing(repo: &Repo) -> Option<Self> {
        Some(Self {
            top: Self::place(repo).canonicalize().ok()?,
            remover: Arc::default(),
        })
    }

    pub(crate) fn open(repo: &Repo) -> Result<Self> {
        let top = Self::place(repo);
        let make = || {
            repo.make_state_folder(&format!("workspaces/{FORMAT}"))?;
            // Also clears an inherited group bit: an overlay knows only the user's own group.
            fs::set_permissions(&top, Permissions::from_mode(0o700))?;
            let shelves = SHELVES.map(|category| category.name);
            shelves
                .iter()
                .chain(&["scratch"])
                .try_for_each(|name| make_folders(&top, name))?;
            top.canonicalize()
        };
        let store = Self {
            top: make().map_err(WorkspaceError::at(&top))?,
            remover: Arc::default(),
        };
        store.sweep()?;
        Ok(store)
    }

    pub(crate) fn scratch(&self) -> Result<Scratch> {
        self.exclusively(|| {
            self.take(self.new_folder()?)?
                .ok_or_else(|| io::ErrorKind::ResourceBusy.into())
        })
    }

    pub(crate) fn lasting_folder(&self, name: &str) -> PathBuf {
        self.top.join(LASTING.name).join(name)
    }

    /// The folder of this name as it was left, or an empty one.
    pub(crate) fn lasting(&self, name: &str) -> Result<Scratch> {
        let path = self.lasting_folder(name);
        let mut taken = self.exclusively(|| {
            make_folders(&self.top.join(LASTING.name), name)?;
            File::open(&path)?.set_modified(SystemTime::now())?;
            self.take(path)?.ok_or(io::ErrorKind::ResourceBusy.into())
        })?;
        taken.remover = None;
        self.trim(LASTING.name, LASTING.capacity)?;
        Ok(taken)
    }

    pub(crate) fn forget(&self, name: &str) -> Result<()> {
        let path = self.lasting_folder(name);
        self.exclusively(|| match Lock::if_free(&path) {
            Ok(Some(_)) => self.discard(&path),
            _ => Ok(()),
        })?;
        self.sweep()
    }

    pub(crate) fn find(&self, category: Category, key: &str) -> Result<Option<Entry>> {
        self.exclusively(|| self.hold(&self.top.join(category.name).join(key)))
    }

    /// All of a shelf, the most recently used first.
    pub(crate) fn all(&self, category: Category) -> Result<Vec<Entry>> {
        self.exclusively(|| {
            let paths = self
                .by_use(category.name)?
                .into_iter()
                .filter(|path| is_valid(path));
            paths.map(Entry::hold).collect()
        })
    }

    /// Finds an entry, or has `build` publish it. Of several processes, one builds and the rest wait.
    pub(crate) fn find_or_build(
        &self,
        category: Category,
        key: &str,
        cancel: &AtomicBool,
        build: impl FnOnce() -> Result<Entry>,
    ) -> Result<Entry> {
        let (scratch, name) = (self.top.join("scratch"), format!("{}-{key}", category.name));
        let path = scratch.join(&name);
        let mut claim = None;
        loop {
            if let Some(entry) = self.find(category, key)? {
                return Ok(entry);
            } else if cancel.load(Ordering::Relaxed) {
                return Err(WorkspaceError::Cancelled);
            } else if claim.is_some() {
                let built = build();
                self.exclusively(|| fs::remove_dir(&path)).ok_or_trace();
                let is_cancelled = cancel.load(Ordering::Relaxed);
                return built.map_err(|error| {
                    if is_cancelled {
                        WorkspaceError::Cancelled
                    } else {
                        error
                    }
                });
            }
            claim = self.exclusively(|| {
                make_folders(&scratch, &name).and_then(|()| Lock::if_free(&path))
            })?;
            if claim.is_none() {
                std::thread::sleep(WAIT);
            }
        }
    }

    /// Moves a folder inside `scratch` onto a shelf. If another process was first, its entry stands.
    pub(crate) fn publish(
        &self,
        category: Category,
        key: &str,
        scratch: &Scratch,
        folder: &Path,
    ) -> Result<Entry> {
        let is_synced = scratch.made.elapsed() > WORTH_SYNCING && sync(folder).is_ok();
        let valid_for = if is_synced {
            String::new()
        } else {
            this_boot()
        };
        fs::write(folder.join(VALID_FOR), valid_for + ".").map_err(WorkspaceError::at(folder))?;
        let path = self.top.join(category.name).join(key);
        let entry = self.exclusively(|| match self.hold(&path)? {
            Some(theirs) => Ok(theirs),
            None => fs::rename(folder, &path).and_then(|()| Entry::hold(path)),
        })?;
        self.trim(category.name, category.capacity)?;
        Ok(entry)
    }

    /// Removes all that no process is using, and that is not the only copy of some work.
    pub(crate) fn clear(&self) -> Result<()> {
        self.trim(LASTING.name, 0)?;
        let left = self.exclusively(|| self.by_use(LASTING.name))?;
        let needs_its_base = left.iter().any(|it| it.join(UNSAVED).exists());
        let is_base = |category: &Category| [SETUPS.name, COMMITS.name].contains(&category.name);
        (SHELVES.iter().filter(|it| !(needs_its_base && is_base(it))))
            .try_for_each(|category| self.trim(category.name, 0))
    }

    fn trim(&self, category: &str, capacity: usize) -> Result<()> {
        self.exclusively(|| {
            for path in self.by_use(category)?.into_iter().skip(capacity) {
                if !path.join(UNSAVED).exists() && Lock::if_free(&path)?.is_some() {
                    self.discard(&path)?;
                }
            }
            Ok(())
        })?;
        self.sweep()
    }

    /// Removes the scratch folders that nobody holds.
    fn sweep(&self) -> Result<()> {
        let left_over = self.exclusively(|| {
            // An empty one may be a claim, which must not vanish while another process makes it.
            let is_cleared = |path: &Path| {
                matches!(Lock::if_free(path), Ok(Some(_))) && fs::remove_dir(path).is_ok()
            };
            let paths = self
                .by_use("scratch")?
                .into_iter()
                .filter(|path| !is_cleared(path));
            Ok(paths
                .filter_map(|path| self.take(path).ok_or_trace()?)
                .collect::<Vec<_>>())
        });
        left_over.map(drop)
    }

    fn hold(&self, path: &Path) -> io::Result<Option<Entry>> {
        if is_valid(path) {
            let entry = Entry::hold(path.into())?;
            File::open(path)?.set_modified(SystemTime::now())?;
            return Ok(Some(entry));
        }
        if path.exists() {
            self.discard(path)?;
        }
        Ok(None)
    }

    /// Leaves an entry for the next sweep. A full disk may not even allow that.
    fn discard(&self, path: &Path) -> io::Result<()> {
        let moved = self.new_folder().and_then(|to| fs::rename(path, to));
        moved.or_else(|_| {
            remove_path(&path.join(VALID_FOR))?;
            remove_path(&path.join(MARK))?;
            remove_path(path)
        })
    }

    /// `None` if it is in use.
    fn take(&self, path: PathBuf) -> io::Result<Option<Scratch>> {
        let remover = Some(Arc::clone(&self.remover));
        Ok(Lock::if_free(&path)?.map(|lock| Scratch {
            path,
            made: Instant::now(),
            lock: Some(lock),
            remover,
        }))
    }

    fn new_folder(&self) -> io::Result<PathBuf> {
        Ok(tempfile::Builder::new()
            .prefix("")
            .rand_bytes(12)
            .tempdir_in(self.top.join("scratch"))?
            .keep())
    }

    fn by_use(&self, category: &str) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(self.top.join(category)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.flatten(),
        };
        let mut used: Vec<_> = entries
            .filter_map(|entry| {
                Some((
                    entry.metadata().ok_or_trace()?.modified().ok_or_trace()?,
                    entry.path(),
                ))
            })
            .collect();
        used.sort();
        Ok(used.into_iter().rev().map(|(_, path)| path).collect())
    }

    /// Keeps other threads and processes from adding, taking or evicting folders meanwhile.
    fn exclusively<T>(&self, step: impl FnOnce() -> io::Result<T>) -> Result<T> {
        let locked = || {
            let _lock = Lock::exclusive(&self.top)?;
            step()
        };
        locked().map_err(WorkspaceError::at(&self.top))
    }
}

impl Entry {
    fn hold(path: PathBuf) -> io::Result<Self> {
        Ok(Self {
            _lock: Lock::shared(&path)?,
            path,
        })
    }
}

/// After a power cut, an entry that was not synced may have files that lost their content.
fn is_valid(entry: &Path) -> bool {
    fs::read_to_string(entry.join(VALID_FOR))
        .is_ok_and(|mark| mark == "." || mark == this_boot() + ".")
}

pub(crate) fn this_boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

#[cfg(target_os = "linux")]
fn sync(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
fn sync(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
