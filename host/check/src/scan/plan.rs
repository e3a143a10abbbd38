//! Where batches start and end, and in which order they are taken.

use std::cmp::Reverse;
use std::ops::Range;

use ringfence_repo::Listed;

use crate::check_set::Check;

/// The least and the greatest unit of a batch, in files. A batch has from one to four units.
const UNIT: Range<usize> = 32..256;
/// Between those, a list is cut into about this many units: enough to keep the cores busy, and few
/// enough that starting the checks afresh costs little.
const UNITS: usize = 64;

/// Bytes of a file that takes long to parse.
const LARGE: u32 = 128 << 10;
/// Batches that are taken out of turn. A check that always faults is tried on each of them.
const EARLY: usize = 4;

/// Adding or removing a file moves no border but those next to it, unless the unit doubles or halves.
pub(super) fn borders(files: &[&Listed]) -> Vec<Range<usize>> {
    let unit = (files.len() / UNITS)
        .next_power_of_two()
        .clamp(UNIT.start, UNIT.end);
    let (mut batches, mut start) = (Vec::new(), 0);
    for (end, file) in (1..).zip(files) {
        let count = end - start;
        let is_border = count >= unit && mix(&file.path).is_multiple_of(unit as u64 / 2);
        if is_border || count == 4 * unit || end == files.len() {
            batches.push(start..end);
            start = end;
        }
    }
    batches
}

/// The batches with the largest files to parse come first, or one lock file at the end of the list
/// would keep all other cores waiting. No result depends on the order.
pub(super) fn order(batches: &[Range<usize>], files: &[&Listed], checks: &[&Check]) -> Vec<usize> {
    let is_slow = |file: &&&Listed| {
        file.size_hint >= LARGE
            && checks
                .iter()
                .any(|it| it.filters_by_name() && it.takes(file))
    };
    let slowest = |(at, batch): (usize, &Range<usize>)| {
        let sizes = files[batch.clone()].iter().filter(is_slow);
        Some((Reverse(sizes.map(|it| it.size_hint).max()?), at))
    };
    let mut slow = Vec::from_iter(batches.iter().enumerate().filter_map(slowest));
    slow.sort();
    let early = Vec::from_iter(slow.iter().take(EARLY).map(|it| it.1));
    let rest = (0..batches.len()).filter(|at| !early.contains(at));
    early.iter().copied().chain(rest).collect()
}

/// A hash that is the same on every machine.
fn mix(path: &[u8]) -> u64 {
    let (words, tail) = path.as_chunks();
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    let step = |hash: u64, word: u64| {
        (hash ^ word)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(23)
    };
    words
        .chain(tail.iter().map(|&byte| byte.into()))
        .fold(0, step)
}
