//! Adds up one check's outcomes in bounded memory.
//!
//! Past a budget, the findings of one rule in one file are folded into one. That keeps all that
//! the verdict, a baseline and `--fix` need, and loses only their messages and lines.

use std::collections::BTreeMap;

use super::FAULTS;
use crate::Severity;
use crate::outcome::{Located, Outcome, REASONS};

/// Bytes of findings of each severity that are kept whole, which is about 50,000 usual ones.
const WHOLE_BYTES: usize = 16 << 20;
/// Bytes of folded findings, besides [`FOLDED_BYTES_A_FILE`]. Past it the check is handed no more.
const FOLDED_BYTES: usize = 64 << 20;
const FOLDED_BYTES_A_FILE: usize = 16 << 10;

pub(super) struct Collector {
    pub(super) outcome: Outcome,
    /// By severity.
    whole_bytes: [usize; 3],
    folded_bytes: usize,
    folded_limit: usize,
}

impl Collector {
    /// For the outcomes of this many files.
    pub(super) fn new(files: usize) -> Self {
        Self {
            outcome: Outcome::default(),
            whole_bytes: [0; 3],
            folded_bytes: 0,
            folded_limit: FOLDED_BYTES + files * FOLDED_BYTES_A_FILE,
        }
    }

    /// Whether the check is to be handed no more files.
    pub(super) fn has_given_up(&self) -> bool {
        self.outcome.faults.len() >= FAULTS || self.folded_bytes > self.folded_limit
    }

    /// Whether a finding of this severity would be kept with its message.
    pub(super) fn has_room_for(&self, severity: Severity) -> bool {
        self.whole_bytes[severity as usize] < WHOLE_BYTES
    }

    pub(super) fn add(&mut self, mut other: Outcome) {
        let mut folded = BTreeMap::<_, Located>::new();
        for mut found in std::mem::take(&mut other.findings) {
            found.edits = Vec::new();
            if self.has_room_for(found.severity) && !found.is_folded {
                self.whole_bytes[found.severity as usize] += weight(&found);
                self.outcome.findings.push(found);
                continue;
            }
            let kind = (found.severity as u8, found.position.is_some());
            let key = (found.file, found.path.clone(), found.rule.clone(), kind);
            match folded.get_mut(&key) {
                Some(first) => {
                    first.fingerprints.append(&mut found.fingerprints);
                    first.is_fixable |= found.is_fixable;
                    first.is_secret |= found.is_secret;
                }
                None => {
                    (found.message, found.span, found.is_folded) = (String::new(), None, true);
                    folded.insert(key, found);
                }
            }
        }
        for mut found in folded.into_values() {
            join_equal(&mut found.fingerprints);
            self.folded_bytes += weight(&found);
            self.outcome.findings.push(found);
        }
        self.outcome.absorb(other);
        let unjudged = &mut self.outcome.unjudged;
        self.outcome.more_unjudged += unjudged.drain(REASONS.min(unjudged.len())..).count();
        if self.folded_bytes > self.folded_limit {
            let reason = "it was handed no more files, since it has too many findings to keep";
            unjudged.insert(0, reason.into());
        }
    }
}

fn join_equal(fingerprints: &mut Vec<(u64, usize)>) {
    fingerprints.sort_unstable();
    fingerprints.dedup_by(|next, kept| {
        let is_equal = next.0 == kept.0;
        kept.1 += if is_equal { next.1 } else { 0 };
        is_equal
    });
    fingerprints.shrink_to_fit();
}

/// About the bytes of memory that it takes. It is the same on every machine, as results must be.
fn weight(found: &Located) -> usize {
    let texts = found.rule.len() + found.path.len() + found.message.len();
    256 + texts + 16 * found.fingerprints.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::known::Known;
    use crate::outcome::Outcomes;

    fn of_file(file: usize, severity: Severity, marks: impl Iterator<Item = u64>) -> Outcome {
        let found = |mark| Located {
            file: Some(file),
            rule: "mine/said".into(),
            path: format!("f{file}"),
            severity,
            message: "x".repeat(2000),
            position: Some((1, 1)),
            span: None,
            fingerprints: vec![(mark, 1)],
            is_folded: false,
            is_secret: false,
            is_fixable: mark == 7,
            edits: Vec::new(),
            commit: None,
            excerpt: None,
        };
        Outcome {
            findings: marks.map(found).collect(),
            ..Outcome::default()
        }
    }

    fn flooded() -> Collector {
        let mut all = Collector::new(100);
        for file in 0..100 {
            all.add(of_file(file, Severity::Warning, (0..500).map(|it| it % 50)));
        }
        all
    }

    #[test]
    fn a_flood_is_counted_in_little_memory_and_leaves_room_for_an_error() {
        let mut all = flooded();
        all.add(of_file(100, Severity::Error, 0..1));
        let findings = &all.outcome.findings;
        assert!(findings.iter().map(weight).sum::<usize>() < WHOLE_BYTES + (1 << 20));
        assert_eq!(findings.iter().map(Located::count).sum::<usize>(), 50_001);
        let [.., warning, error] = &findings[..] else {
            panic!("there are many");
        };
        assert!(warning.is_folded && warning.is_fixable && warning.file == Some(99));
        assert!(!error.is_folded && !all.has_given_up());
    }

    #[test]
    fn a_folded_finding_is_excused_only_as_often_as_it_is_known() {
        let mut known = Known::default();
        for (file, mark) in (0..100).flat_map(|file| (0..50).map(move |mark| (file, mark))) {
            let times = if (file, mark) == (99, 3) { 9 } else { 10 };
            known.add(&format!("f{file}"), (mark, times), false);
        }
        let mut outcomes = Outcomes::from([("mine".into(), flooded().outcome)]);
        assert_eq!(known.subtract_from(&mut outcomes), 49_999);
        let left = outcomes["mine"].findings.iter();
        let left = Vec::from_iter(left.map(|it| (&*it.path, &it.fingerprints[..])));
        assert_eq!(left, [("f99", &[(3, 1)][..])]);
    }

    #[test]
    fn a_check_whose_findings_do_not_fit_even_folded_is_inconclusive() {
        let mut all = flooded();
        all.folded_limit = all.folded_bytes;
        all.add(of_file(100, Severity::Warning, 0..1));
        assert!(all.has_given_up());
        assert!(all.outcome.unjudged[0].contains("too many findings"));
    }
}
