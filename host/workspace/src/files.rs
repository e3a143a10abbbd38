use std::ffi::OsStr;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt, PermissionsExt};
use ringfence_repo::{Checkout, Mode, open_regular};
use ringfence_trace::OkOrTrace;

use crate::clock::Clock;
use crate::glob::glob;
use crate::remove::remove;

/// A folder that a jail controls, for the host to use.
///
/// A path is relative to it, or absolute as commands see it. Whatever leads out of it, by `..` or
/// by a link, is an error, and nothing waits on a pipe.
pub struct Files {
    folder: Dir,
    seen_at: &'static str,
    clock: Clock,
}

impl Files {
    /// What is written is newer than `built`, so that build tools see it as changed.
    pub(crate) fn new(folder: Dir, seen_at: &'static str, built: SystemTime) -> Self {
        Self {
            folder,
            seen_at,
            clock: Clock::After(Mutex::new(built)),
        }
    }

    /// What is written is a little old, so that any edit falls in a later second.
    pub(crate) fn for_first_checkout(folder: Dir) -> Self {
        let clock = Clock::Fixed(SystemTime::now() - Duration::from_secs(2));
        Self {
            folder,
            seen_at: ringfence_jail::TREE,
            clock,
        }
    }

    /// Opens a regular file, to read it piece by piece.
    pub fn open(&self, path: impl AsRef<Path>) -> io::Result<File> {
        open_regular(&self.folder, self.relative(path.as_ref()))
    }

    /// Reads a regular file. Past `limit` bytes the error is of the kind `FileTooLarge`, at once.
    pub fn read(&self, path: impl AsRef<Path>, limit: u64) -> io::Result<Vec<u8>> {
        let file = self.open(path)?;
        let size = file.metadata()?.len();
        if size > limit {
            return Err(io::Error::new(
                ErrorKind::FileTooLarge,
                format!("it has {size} bytes, and the limit is {limit}"),
            ));
        }
        let mut content = Vec::with_capacity(size as usize);
        file.take(limit).read_to_end(&mut content)?;
        Ok(content)
    }

    /// Writes a file as an editor would: through links that stay inside, keeping its mode, and
    /// making the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
        let path = self.relative(path.as_ref());
        let (path, mode) = match self.folder.metadata(path) {
            Ok(found) if found.is_file() => {
                (self.folder.canonicalize(path)?, found.permissions().mode())
            }
            Ok(_) => {
                return Err(io::Error::new(
                    ErrorKind::InvalidInput,
                    "not a regular file",
                ));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => (path.into(), 0o644),
            Err(error) => return Err(error),
        };
        self.folder.create_dir_all(path.with_file_name(""))?;
        self.replace(&path, Mode::File, mode & 0o777, &mut content.as_ref())
    }

    /// Puts a file at exactly this path, in place of any link, folder or file there or in the way.
    pub fn place(
        &self,
        path: impl AsRef<Path>,
        content: impl AsRef<[u8]>,
        executable: bool,
    ) -> io::Result<()> {
        let mode = if executable {
            Mode::Executable
        } else {
            Mode::File
        };
        self.put(self.below(path.as_ref())?, mode, &mut content.as_ref())
    }

    /// Removes a file, link or whole folder, if there is one.
    pub fn remove(&self, path: impl AsRef<Path>) -> io::Result<()> {
        remove(&self.folder, self.below(path.as_ref())?)
    }

    /// All but folders that match, sorted. `*` stays within a name, and `**` spans folders but
    /// enters no link.
    pub fn glob(&self, pattern: &str) -> io::Result<Vec<PathBuf>> {
        glob(&self.folder, self.below(Path::new(pattern))?)
    }

    /// No earlier than any time given to a file so far.
    pub(crate) fn latest(&self) -> SystemTime {
        self.clock.stamp(None)
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(self.seen_at).unwrap_or(path)
    }

    fn below<'a>(&self, path: &'a Path) -> io::Result<&'a Path> {
        let path = self.relative(path);
        let only_descends = path
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if only_descends && path.file_name().is_some() {
            Ok(path)
        } else {
            Err(io::Error::new(
                ErrorKind::PermissionDenied,
                format!("the path is not below {}", self.seen_at),
            ))
        }
    }

    fn replace(
        &self,
        path: &Path,
        kind: Mode,
        permissions: u32,
        content: &mut dyn Read,
    ) -> io::Result<()> {
        let before = self.folder.symlink_metadata(path).ok_or_trace();
        if before.is_some() {
            remove(&self.folder, path)?;
        }
        match kind {
            Mode::Submodule => self.folder.create_dir(path),
            Mode::Symlink => {
                let mut target = Vec::new();
                content.read_to_end(&mut target)?;
                self.folder
                    .symlink_contents(OsStr::from_bytes(&target), path)?;
                // Build tools go by the time of the file that a link now leads to.
                self.open(path).map_or(Ok(()), |file| {
                    file.set_modified(self.clock.stamp(file.metadata()?.modified().ok_or_trace()))
                })
            }
            Mode::File | Mode::Executable => {
                let mut options = OpenOptions::new();
                options.write(true).create_new(true).mode(permissions);
                let mut file = self.folder.open_with(path, &options)?.into_std();
                io::copy(content, &mut file)?;
                file.set_modified(self.clock.stamp(
                    before.and_then(|found| Some(found.modified().ok_or_trace()?.into_std())),
                ))?;
                if permissions & 0o111 != 0 {
                    self.close_everywhere(file, path)?;
                }
                Ok(())
            }
        }
    }

    /// A process that another thread is starting has a copy of every descriptor, and a file that is
    /// open for writing cannot be run. A lock lasts until the last copy is closed.
    fn close_everywhere(&self, file: File, path: &Path) -> io::Result<()> {
        file.try_lock().ok_or_trace();
        drop(file);
        let again = self.open(path)?;
        // Not for ever: a command may have taken the lock since.
        for _ in 0..1000 {
            match again.try_lock_shared() {
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
                _ => break,
            }
        }
        Ok(())
    }

    /// Makes every step of a path a real folder.
    fn clear_way(&self, path: &Path) -> io::Result<()> {
        let mut reached = PathBuf::new();
        for part in path.with_file_name("").components() {
            reached.push(part);
            let is_folder = || {
                self.folder
                    .symlink_metadata(&reached)
                    .is_ok_and(|found| found.is_dir())
            };
            if !is_folder() {
                // Another thread of a checkout may make it meanwhile, and a folder is not unlinked.
                self.folder.remove_file(&reached).ok_or_trace();
                self.folder
                    .create_dir(&reached)
                    .or_else(|error| is_folder().then_some(()).ok_or(error))?;
            }
        }
        Ok(())
    }
}

impl Checkout for Files {
    fn put(&self, path: &Path, mode: Mode, content: &mut dyn Read) -> io::Result<()> {
        self.clear_way(path)?;
        let permissions = match mode {
            Mode::Executable => 0o755,
            _ => 0o644,
        };
        self.replace(path, mode, permissions, content)
    }

    fn take(&self, path: &Path) -> io::Result<()> {
        remove(&self.folder, path)?;
        path.ancestors()
            .skip(1)
            .try_for_each(|folder| self.folder.remove_dir(folder))
            .ok_or_trace();
        Ok(())
    }
}
