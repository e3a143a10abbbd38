//! Measures what a cell holds on disk.
//!
//! An ordinary user can set no quota, so the cell's files are added up. That is slow for many files,
//! so it is done in slices, and seldom unless the disk's free space, which is cheap to watch, has
//! fallen by enough to matter.

use std::collections::{BTreeMap, HashSet};
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags, Stat, fstatvfs, openat, statat};
use rustix::io::Errno;

use crate::disk::{DiskExcess, DiskPlan, Measurement, Space};

/// What even an empty file counts for.
const BLOCK: u64 = 4096;
/// The longest that measuring keeps the helper from its other work.
const SLICE: Duration = Duration::from_millis(20);
/// The shortest time between two measurements that nothing calls for.
const REST: Duration = Duration::from_millis(250);
/// Bytes that a command is taken to write in a microsecond at most.
const FASTEST: u64 = 4_000;
/// A disk with less than this many bytes free, for this long, is full.
const FULL: (u64, Duration) = (1 << 20, Duration::from_secs(1));
const DELETED: &str = "deleted files that are still open";

pub(super) struct DiskMeter {
    limit: Option<u64>,
    folders: Vec<(String, OwnedFd)>,
    pub(super) last: Option<Measurement>,
    rested_since: Instant,
    full_since: Option<Instant>,
    walk: Option<Walk>,
    /// How long it may be left alone.
    pub(super) patience: Duration,
}

/// A measurement under way.
struct Walk {
    free: Space,
    took: Duration,
    /// The folders that are being read, the innermost last, each with the index of its topmost one.
    open: Vec<(usize, Dir)>,
    used: Space,
    /// Bytes by that index. Deleted files have the one past the last.
    places: BTreeMap<usize, u64>,
    linked: HashSet<(u64, u64)>,
    /// A folder too deep to open, or a process that hides its descriptors, was not counted.
    is_partial: bool,
}

impl DiskMeter {
    /// Must be called while the host's files are in sight.
    pub(super) fn new(plan: &DiskPlan) -> io::Result<Self> {
        let mut folders = Vec::new();
        for (name, path) in &plan.folders {
            folders.push((name.clone(), open_folder(CWD, path)?));
        }
        Ok(Self {
            limit: plan.limit,
            folders,
            last: plan.last,
            rested_since: Instant::now(),
            full_since: None,
            walk: None,
            patience: Duration::ZERO,
        })
    }

    /// The most bytes that one call may set aside, which takes no time and so cannot be watched.
    pub(super) fn largest_allocation(&self) -> io::Result<u64> {
        Ok(self.free()?.bytes / 4 * 3)
    }

    fn free(&self) -> io::Result<Space> {
        let disk = fstatvfs(&self.folders[0].1)?;
        // Some file systems count no blocks, or no files.
        let known = |total: u64, free: u64| if total == 0 { u64::MAX } else { free };
        Ok(Space {
            bytes: known(disk.f_blocks, disk.f_bavail.saturating_mul(disk.f_frsize)),
            files: known(disk.f_files, disk.f_favail),
        })
    }

    /// What the cell holds if all that the disk has lost since the last measurement is its doing.
    fn estimate(&self, free: Space) -> Option<Space> {
        let last = self.last?;
        let files = last.free.files.saturating_sub(free.files);
        let bytes = last.free.bytes.saturating_sub(free.bytes);
        Some(Space {
            bytes: last.used.bytes + bytes.max(files.saturating_mul(BLOCK)),
            files: last.used.files + files,
        })
    }

    /// Whether the cell is past its limit. Once the command `has_ended`, no measurement is left half done.
    pub(super) fn exceeded(&mut self, has_ended: bool) -> io::Result<Option<DiskExcess>> {
        let free = self.free()?;
        let estimate = self.estimate(free);
        let is_urgent = estimate.is_none_or(|it| DiskExcess::of(it, free, self.limit).is_some());
        let took = self.last.map_or(Duration::ZERO, |last| last.took);
        // What another process frees can hide the cell's growth from the estimate.
        let is_due = self.rested_since.elapsed() > REST.max(took * 20) || has_ended && took < SLICE;
        let room = free
            .bytes
            .saturating_sub(estimate.unwrap_or_default().bytes)
            / 2;
        self.patience = Duration::from_micros((room / FASTEST).max(1_000));

        if has_ended && is_urgent {
            self.walk = None;
        }
        let mut walk = match self.walk.take() {
            Some(walk) => walk,
            None if is_urgent || is_due => Walk::begin(&self.folders, free)?,
            None => return self.require_room(free).map(|()| None),
        };
        while !walk.open.is_empty() && DiskExcess::of(walk.used, free, self.limit).is_none() {
            walk.advance();
            if !(walk.open.is_empty() || has_ended && is_urgent) {
                self.patience = Duration::ZERO;
                break;
            }
        }
        let mut used = walk.used;
        if let Some(estimate) = estimate.filter(|_| walk.is_partial && walk.open.is_empty()) {
            used.bytes = used.bytes.max(estimate.bytes);
            used.files = used.files.max(estimate.files);
        }
        if let Some(mut excess) = DiskExcess::of(used, self.free()?, self.limit) {
            let largest = walk.places.iter().max_by_key(|(_, bytes)| **bytes);
            let place = largest.and_then(|(index, _)| self.folders.get(*index));
            excess.place = place.map_or(DELETED, |(name, _)| name).into();
            return Ok(Some(excess));
        }
        if !walk.open.is_empty() {
            self.walk = Some(walk);
            return Ok(None);
        }
        // After a partial one, the estimate goes on from the last that was whole.
        if !walk.is_partial || self.last.is_none() {
            let (free, took) = (walk.free, walk.took);
            self.last = Some(Measurement { used, free, took });
        }
        self.rested_since = Instant::now();
        self.require_room(free).map(|()| None)
    }

    /// Nothing is believed of a command on a full disk, and ending it frees any file that it
    /// holds only by a mapping or in a socket.
    fn require_room(&mut self, free: Space) -> io::Result<()> {
        let is_full = free.bytes < FULL.0 || free.files == 0;
        self.full_since = is_full.then(|| self.full_since.unwrap_or_else(Instant::now));
        match self.full_since {
            Some(since) if since.elapsed() > FULL.1 => Err(Errno::NOSPC.into()),
            _ => Ok(()),
        }
    }
}

impl Walk {
    fn begin(folders: &[(String, OwnedFd)], free: Space) -> io::Result<Self> {
        let began = Instant::now();
        let mut walk = Self {
            free,
            took: Duration::ZERO,
            open: Vec::new(),
            used: Space::default(),
            places: BTreeMap::new(),
            linked: HashSet::new(),
            is_partial: false,
        };
        for (place, (_, folder)) in folders.iter().enumerate() {
            walk.open.push((place, Dir::read_from(folder)?));
        }
        walk.add_deleted(folders.len())?;
        walk.took = began.elapsed();
        Ok(walk)
    }

    fn add_deleted(&mut self, place: usize) -> io::Result<()> {
        let is_commands = |name: &str| name.parse::<u32>().is_ok_and(|pid| pid != 1);
        for process in fs::read_dir("/proc")?.flatten() {
            if !process.file_name().to_str().is_some_and(is_commands) {
                continue;
            }
            let descriptors = fs::read_dir(process.path().join("fd"));
            // One that has ended and is not yet reaped is closed too, and has no memory.
            self.is_partial |= descriptors.is_err()
                && fs::read_to_string(process.path().join("statm"))
                    .is_ok_and(|pages| !pages.starts_with("0 "));
            for link in descriptors.into_iter().flatten().flatten() {
                let is_on_disk = fs::read_link(link.path())
                    .is_ok_and(|file| file.starts_with("/tmp") || file.starts_with("/ringfence"));
                if is_on_disk
                    && let Ok(found) = rustix::fs::stat(link.path())
                    && found.st_nlink == 0
                {
                    self.add(place, &found);
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, place: usize, found: &Stat) {
        let is_single = found.st_nlink == 1 || FileType::from_raw_mode(found.st_mode).is_dir();
        if is_single || self.linked.insert((found.st_dev, found.st_ino)) {
            let bytes = (found.st_blocks as u64 * 512).max(BLOCK);
            self.used.bytes += bytes;
            self.used.files += 1;
            *self.places.entry(place).or_default() += bytes;
        }
    }

    /// Goes on for one [`SLICE`]. What vanishes meanwhile is passed over.
    fn advance(&mut self) {
        let began = Instant::now();
        while began.elapsed() < SLICE
            && let Some((place, folder)) = self.open.last_mut()
        {
            let (Some(Ok(entry)), Ok(folder)) = (folder.read(), folder.fd()) else {
                self.open.pop();
                continue;
            };
            let (place, name) = (*place, entry.file_name());
            let found = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok();
            let Some(found) = found.filter(|_| name != c"." && name != c"..") else {
                continue;
            };
            if FileType::from_raw_mode(found.st_mode).is_dir() {
                match open_folder(folder, name).and_then(Dir::new) {
                    Ok(inner) => self.open.push((place, inner)),
                    Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => {}
                    Err(_) => self.is_partial = true,
                }
            }
            self.add(place, &found);
        }
        self.took += began.elapsed();
    }
}

fn open_folder(parent: impl AsFd, name: impl rustix::path::Arg) -> rustix::io::Result<OwnedFd> {
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    openat(parent, name, flags, Mode::empty())
}
