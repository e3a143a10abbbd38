//! Findings that were there before, and so do not count.

use std::collections::HashMap;

use crate::outcome::Outcomes;

/// Each known finding excuses one finding with its fingerprint: in its own file if there is one,
/// else, if it may have moved, in any file.
#[derive(Default)]
pub(crate) struct Known(HashMap<(String, u64), Count>);

struct Count {
    left: usize,
    may_have_moved: bool,
}

impl Known {
    pub(crate) fn add(
        &mut self,
        path: &str,
        (fingerprint, times): (u64, usize),
        may_have_moved: bool,
    ) {
        let none = Count {
            left: 0,
            may_have_moved,
        };
        let count = self.0.entry((path.into(), fingerprint)).or_insert(none);
        count.left = count.left.saturating_add(times);
    }

    /// Removes the findings that are known, and counts them.
    pub(crate) fn subtract_from(mut self, outcomes: &mut Outcomes) -> usize {
        let in_place = remove(outcomes, |path, fingerprint, wanted| {
            let count = self.0.get_mut(&(path.into(), fingerprint));
            count.map_or(0, |count| take(&mut count.left, wanted))
        });
        let mut moved = HashMap::<u64, usize>::new();
        for ((_, fingerprint), count) in self.0.iter().filter(|(_, it)| it.may_have_moved) {
            let left = moved.entry(*fingerprint).or_default();
            *left = left.saturating_add(count.left);
        }
        in_place
            + remove(outcomes, |_, fingerprint, wanted| {
                (moved.get_mut(&fingerprint)).map_or(0, |left| take(left, wanted))
            })
    }
}

fn take(left: &mut usize, wanted: usize) -> usize {
    let taken = wanted.min(*left);
    *left -= taken;
    taken
}

/// `excuse` is told a path, a fingerprint and how many findings have both, and says how many go.
fn remove(outcomes: &mut Outcomes, mut excuse: impl FnMut(&str, u64, usize) -> usize) -> usize {
    let mut removed = 0;
    for outcome in outcomes.values_mut() {
        outcome.findings.retain_mut(|found| {
            found.fingerprints.retain_mut(|(fingerprint, count)| {
                let excused = excuse(&found.path, *fingerprint, *count);
                removed += take(count, excused);
                *count > 0
            });
            !found.fingerprints.is_empty()
        });
    }
    removed
}
