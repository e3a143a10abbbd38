//! Knowing that a file is unchanged without reading it.

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ringfence_trace::OkOrTrace;
use rustix::fs::Stat;

/// A file's times may not show a second write that comes this soon after the first.
const FINE_TICK: Duration = Duration::from_millis(20);
/// The same, on a file system that keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// Bytes that change whenever the file's content does. One that was written just now has none.
pub fn stamp_of(file: &Path) -> Option<[u8; 32]> {
    let now = SystemTime::now();
    settled(&rustix::fs::stat(file).ok_or_trace()?, now)
}

/// The stamp of a file that was examined after `now`.
pub(crate) fn settled(found: &Stat, now: SystemTime) -> Option<[u8; 32]> {
    let time = |secs, nanos| Duration::new(secs as u64, nanos as u32);
    let written = time(found.st_mtime, found.st_mtime_nsec);
    let touched = time(found.st_ctime, found.st_ctime_nsec);
    let tick = match touched.subsec_nanos() {
        0 => COARSE_TICK,
        _ => FINE_TICK,
    };
    if touched.checked_add(tick)? > now.duration_since(UNIX_EPOCH).ok()? {
        return None;
    }
    let times = [written, touched].map(|time| time.as_nanos() as u64);
    let words = [times[0], times[1], found.st_size as u64, found.st_ino];
    words.map(u64::to_le_bytes).as_flattened().try_into().ok()
}
