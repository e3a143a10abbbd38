//! How much of the disk a cell may take.

// Elsewhere no helper measures a cell.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

const DEFAULT_LIMIT: u64 = 20 << 30;

/// With `[jail] disk` set, a cell may outgrow the free space until only this much is left.
const RESERVE: Space = Space {
    bytes: 1 << 30,
    files: 100_000,
};

/// A cell that holds no more than this is not why a disk is full.
const BLAMELESS: Space = Space {
    bytes: 4 << 20,
    files: 500,
};

/// Bytes and files, either used or free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct Space {
    pub(crate) bytes: u64,
    pub(crate) files: u64,
}

/// What the helper needs to hold a command to the limit.
#[derive(Deserialize, Serialize)]
pub(crate) struct DiskPlan {
    /// `[jail] disk`.
    pub(crate) limit: Option<u64>,
    /// Each folder of the host's that commands write to, with what a person calls it.
    pub(crate) folders: Vec<(String, PathBuf)>,
    pub(crate) last: Option<Measurement>,
}

/// What a cell held when it was last measured. Its next command goes on from that.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) struct Measurement {
    pub(crate) used: Space,
    pub(crate) free: Space,
    pub(crate) took: Duration,
}

/// A cell took more of the disk than it may.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct DiskExcess {
    used: Space,
    bound: Bound,
    /// Where most of it is.
    pub(crate) place: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
enum Bound {
    Limit(u64),
    FreeBytes(u64),
    FreeFiles(u64),
}

impl DiskExcess {
    /// A cell may never hold more than it leaves free. So any number of them cannot fill the disk,
    /// and the largest is ended first.
    pub(crate) fn of(used: Space, free: Space, limit: Option<u64>) -> Option<Self> {
        let crowds = |of: fn(Space) -> u64| {
            of(used) > of(free).max(of(BLAMELESS)) && (limit.is_none() || of(free) < of(RESERVE))
        };
        let most = limit.unwrap_or(DEFAULT_LIMIT);
        let bound = match () {
            () if used.bytes > most => Bound::Limit(most),
            () if crowds(|it| it.bytes) => Bound::FreeBytes(free.bytes),
            () if crowds(|it| it.files) => Bound::FreeFiles(free.files),
            () => return None,
        };
        let place = String::new();
        Some(Self { used, bound, place })
    }

    /// The bytes that the cell could have held.
    pub fn allowed(&self) -> u64 {
        match self.bound {
            Bound::Limit(bytes) => bytes,
            Bound::FreeBytes(free) => free.midpoint(self.used.bytes),
            Bound::FreeFiles(_) => self.used.bytes,
        }
    }

    /// What the user can do if the commands really need that much.
    pub fn remedy(&self) -> &'static str {
        match self.bound {
            Bound::Limit(_) => "raise `disk` under [jail] in ringfence.toml and commit that",
            _ => "make room on the disk, as with `ringfence gc`",
        }
    }
}

impl fmt::Display for DiskExcess {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Space { bytes, files }, place) = (self.used, &self.place);
        write!(
            out,
            "the jail wrote {} to disk, most of it in {place}, ",
            ByteSize(bytes)
        )?;
        match self.bound {
            Bound::Limit(most) => write!(out, "and `[jail] disk` allows {}", ByteSize(most)),
            Bound::FreeBytes(free) => write!(
                out,
                "and `[jail] disk` allows no more than the {} that it left free",
                ByteSize(free)
            ),
            Bound::FreeFiles(free) => write!(
                out,
                "and `[jail] disk` allows no {files} files where there is room for only {free} more"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_leaves_as_much_free_as_it_holds_unless_it_has_a_limit_and_leaves_the_reserve() {
        let mib = |count: u64| Space {
            bytes: count << 20,
            files: 1,
        };
        let is_over = |used, free, limit: Option<u64>| {
            DiskExcess::of(mib(used), mib(free), limit.map(|it| it << 20)).is_some()
        };
        assert!(!is_over(20_480, 900_000, None) && is_over(20_481, 900_000, None));
        assert!(!is_over(5_000, 5_000, None) && is_over(5_001, 4_999, None));
        assert!(!is_over(9_000, 1_024, Some(9_000)) && is_over(8_000, 1_023, Some(9_000)));
        assert!(!is_over(4, 0, None));
    }
}
