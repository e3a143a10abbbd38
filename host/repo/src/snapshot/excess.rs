//! Choosing what to leave out of a workspace that holds too much for one change.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::LeftOut;
use super::scan::Written;
use crate::filters::LFS;

/// A number of new files, and the bytes in new and changed ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// New files.
    pub files: u64,
    /// Their bytes and those of changed files, less what is in Git LFS.
    pub bytes: u64,
}

impl Amount {
    /// The most that a change can hold.
    pub const MOST: Self = Self {
        files: 100_000,
        bytes: 1 << 30,
    };

    /// What is kept of a workspace that is past its limit. It is far less, so that all that does
    /// not belong is named at once, and none of it is committed.
    const KEPT: Self = Self {
        files: 1_000,
        bytes: 10 << 20,
    };

    pub(super) fn of<'a>(files: impl IntoIterator<Item = &'a Written>) -> Self {
        let mut sum = Self::default();
        for file in files {
            sum.files += u64::from(file.before.is_none());
            sum.bytes += file.size * u64::from(file.filter.as_deref() != Some(LFS));
        }
        sum
    }

    pub(super) fn fits(self, most: Self) -> bool {
        self.files <= most.files && self.bytes <= most.bytes
    }
}

/// Takes away the largest new folders and files, and names them. What stays is well within `most`.
pub(super) fn shed(written: &mut Vec<Written>, most: Amount) -> Vec<(PathBuf, LeftOut)> {
    fn group_of(file: &Written) -> &OsStr {
        OsStr::from_bytes(&file.path.as_os_str().as_bytes()[..file.group])
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for file in written.iter() {
        groups.entry(group_of(file)).or_default().push(file);
    }
    let mut groups = Vec::from_iter((groups.into_iter()).map(|(path, it)| (path, Amount::of(it))));
    let kept = Amount {
        files: Amount::KEPT.files.min(most.files),
        bytes: Amount::KEPT.bytes.min(most.bytes),
    };
    let weight = |it: &Amount| it.bytes + it.files * (kept.bytes / kept.files.max(1));
    groups.sort_by_key(|(_, amount)| std::cmp::Reverse(weight(amount)));

    let (mut rest, mut named) = (Amount::of(written.iter()), Vec::new());
    for (path, amount) in groups {
        if (rest.files > kept.files && amount.files > 0)
            || (rest.bytes > kept.bytes && amount.bytes > 0)
        {
            (rest.files, rest.bytes) = (rest.files - amount.files, rest.bytes - amount.bytes);
            named.push((PathBuf::from(path), LeftOut::TooMuch(amount)));
        }
    }
    let shed = HashSet::<_>::from_iter(named.iter().map(|(path, _)| path.as_os_str()));
    written.retain(|file| !shed.contains(group_of(file)));
    named
}
