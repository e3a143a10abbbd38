//! Turns the difference between two trees into files. No hook or filter program runs.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;
use rayon::prelude::*;

use crate::line_endings::LineEndings;
use crate::{Change, Entry, Mode, ObjectId, Repo, RepoError, Result};

/// Files per task. Each task loads the tree's attributes anew.
const BATCH: usize = 512;

/// Where a checkout goes. Paths are from its top, and never lead upwards or into a `.git`.
pub trait Checkout: Sync {
    /// Puts a file or link at a path, in place of whatever is there or in the way.
    /// A submodule arrives as an empty folder, then as its files.
    fn put(&self, path: &Path, mode: Mode, content: &[u8]) -> io::Result<()>;

    /// Takes a path away, and the folders that this leaves empty.
    fn take(&self, path: &Path) -> io::Result<()>;
}

impl Repo {
    /// Makes a checkout of `from`, or an empty one, into a checkout of `to`.
    ///
    /// A submodule is filled if the user's own checkout of it has the commit.
    pub fn check_out(
        &self,
        from: Option<ObjectId>,
        to: ObjectId,
        into: &impl Checkout,
        cancel: &AtomicBool,
    ) -> Result<()> {
        self.check_out_at(Path::new(""), from, to, into, cancel)
    }

    fn check_out_at(
        &self,
        top: &Path,
        from: Option<ObjectId>,
        to: ObjectId,
        into: &impl Checkout,
        cancel: &AtomicBool,
    ) -> Result<()> {
        let changes = self.compare(from, to)?;
        if let Some(change) = changes
            .iter()
            .find(|change| !change.path.split_str("/").all(is_safe_name))
        {
            return Err(RepoError::UnsafePath(change.path.clone()));
        }
        for change in changes.iter().filter(|change| change.after.is_none()) {
            let place = top.join(path_of(change));
            into.take(&place).map_err(RepoError::at(&place))?;
        }
        changes.par_chunks(BATCH).try_for_each(|batch| {
            let mut endings = LineEndings::of(self, to);
            let mut written = batch
                .iter()
                .filter_map(|change| Some((path_of(change), change.after?)));
            written.try_for_each(|(path, entry)| {
                RepoError::unless(cancel)?;
                self.put(top, path, entry, &mut endings, into, cancel)
            })
        })
    }

    fn put(
        &self,
        top: &Path,
        path: &Path,
        entry: Entry,
        endings: &mut LineEndings,
        into: &impl Checkout,
        cancel: &AtomicBool,
    ) -> Result<()> {
        let content = match entry.mode {
            Mode::File | Mode::Executable => endings.for_checkout(path, self.blob(entry.id)?)?,
            Mode::Symlink => self.blob(entry.id)?,
            Mode::Submodule => Vec::new(),
        };
        let place = top.join(path);
        into.put(&place, entry.mode, &content)
            .map_err(RepoError::at(&place))?;
        if entry.mode == Mode::Submodule
            && let Some(module) = self
                .submodule(path)
                .filter(|module| module.tree(entry.id).is_ok())
        {
            module.check_out_at(&place, None, entry.id, into, cancel)?;
        }
        Ok(())
    }

    /// The repository at a path of the working tree, unless a link leads there.
    pub(crate) fn submodule(&self, path: &Path) -> Option<Self> {
        let root = self.root().canonicalize().ok()?.join(path);
        (root.canonicalize().ok()? == root).then(|| Self::open(&root).ok())?
    }
}

fn path_of(change: &Change) -> &Path {
    Path::new(OsStr::from_bytes(&change.path))
}

/// False for `..`, and for whatever some file system takes to mean `.git`.
pub(crate) fn is_safe_name(name: &[u8]) -> bool {
    let is_ignored_by_hfs = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let folded: String = name
        .chars()
        .filter(|c| !is_ignored_by_hfs(c))
        .map(|c| c.to_ascii_lowercase())
        .collect();
    let is_git = |part: &str| {
        let stem = part.split(':').next().unwrap_or(part);
        matches!(stem.trim_end_matches([' ', '.']), ".git" | "git~1")
    };
    !matches!(name, b"" | b"." | b"..") && !folded.split('\\').any(is_git)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// Cancels the checkout at its first file.
    #[derive(Default)]
    struct Impatient {
        cancel: AtomicBool,
        files: AtomicUsize,
    }

    impl Checkout for Impatient {
        fn put(&self, _: &Path, _: Mode, _: &[u8]) -> io::Result<()> {
            self.cancel.store(true, Ordering::Relaxed);
            self.files.fetch_add(1, Ordering::Relaxed);
            Ok(())
        }

        fn take(&self, _: &Path) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_checkout_and_a_packing_stop_when_they_are_cancelled() {
        let (folder, packed) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for name in ["a", "b"] {
            fs::write(folder.path().join(name), name).unwrap();
        }
        let repo = Repo::create_from_files(folder.path()).unwrap();
        let (head, into) = (repo.head().unwrap(), Impatient::default());
        let checkout = repo.check_out(None, head, &into, &into.cancel);
        assert!(matches!(checkout, Err(RepoError::Cancelled)));
        let packing = repo.pack_history(head, packed.path(), &[], &into.cancel);
        assert!(matches!(packing, Err(RepoError::Cancelled)));
        assert_eq!(into.files.into_inner(), 1);
    }
}
