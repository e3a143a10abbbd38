//! Turns the difference between two trees into files. The user's filters run, and no hook.

use std::ffi::OsStr;
use std::io::{self, Cursor, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;
use rayon::prelude::*;
use ringfence_trace::OkOrTrace;

use crate::filters::{FilterRules, Filters};
use crate::line_endings::LineEndings;
use crate::{Change, Entry, Mode, ObjectId, Repo, RepoError, Result};

/// Files per task. Each task loads the tree's attributes anew.
const BATCH: usize = 512;

/// Where a checkout goes. Paths are from its top, and never lead upwards or into a `.git`.
pub trait Checkout: Sync {
    /// Puts a file or link at a path, in place of whatever is there or in the way.
    /// A submodule arrives as an empty folder, then as its files.
    fn put(&self, path: &Path, mode: Mode, content: &mut dyn Read) -> io::Result<()>;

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
        let written = changes.iter().filter_map(|change| change.after);
        self.fetch_missing(
            written
                .filter(|it| it.mode != Mode::Submodule)
                .map(|it| it.id),
        )?;
        changes.par_chunks(BATCH).try_for_each(|batch| {
            let mut endings = LineEndings::of(self, to);
            let (mut rules, mut filters) = (FilterRules::of_tree(self, to), Filters::new(self));
            let mut content_of = |path: &Path, entry: Entry| -> Result<Box<dyn Read>> {
                let blob = match entry.mode {
                    Mode::Submodule => return Ok(Box::new(io::empty())),
                    Mode::Symlink => return Ok(Box::new(Cursor::new(self.blob(entry.id)?))),
                    _ => endings.for_checkout(path, self.blob(entry.id)?)?,
                };
                match rules.filter_of(path)? {
                    Some(name) => filters.smudge(&name, path, blob),
                    None => Ok(Box::new(Cursor::new(blob))),
                }
            };
            let mut written = batch
                .iter()
                .filter_map(|change| Some((path_of(change), change.after?)));
            written.try_for_each(|(path, entry)| {
                RepoError::unless(cancel)?;
                let place = top.join(path);
                into.put(&place, entry.mode, &mut content_of(path, entry)?)
                    .map_err(RepoError::at(&place))?;
                if entry.mode == Mode::Submodule
                    && let Some(module) = self.submodule_with(path, entry.id)
                {
                    module.check_out_at(&place, None, entry.id, into, cancel)?;
                }
                Ok(())
            })
        })
    }

    /// Whether a checkout can fill the submodule at this path with this commit.
    pub fn can_fill(&self, path: &Path, commit: ObjectId) -> bool {
        self.submodule_with(path, commit).is_some()
    }

    pub(crate) fn submodule_with(&self, path: &Path, commit: ObjectId) -> Option<Self> {
        self.submodule(path).filter(|it| it.tree(commit).is_ok())
    }

    /// The repository at a path of the working tree, unless a link leads there.
    pub(crate) fn submodule(&self, path: &Path) -> Option<Self> {
        let root = self.root().canonicalize().ok_or_trace()?.join(path);
        (root.canonicalize().ok_or_trace()? == root).then(|| Self::open(&root).ok_or_trace())?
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
        fn put(&self, _: &Path, _: Mode, _: &mut dyn Read) -> io::Result<()> {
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
