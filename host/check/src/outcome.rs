//! What a check found, before it is compared with what is known and becomes a report.

use std::collections::BTreeMap;
use std::ops::Range;

use ringfence_runtime::check::Edit;
use serde::{Deserialize, Serialize};

use crate::lineup::Lineup;
use crate::{CheckEntry, Excerpt, Finding, Report, Severity, Verdict};

/// Reasons that an inconclusive check gives in full.
const REASONS: usize = 20;

/// By check id.
pub(crate) type Outcomes = BTreeMap<String, Outcome>;

/// The result of handing some files to one check.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Outcome {
    pub(crate) findings: Vec<Located>,
    /// What it could not judge, and why.
    pub(crate) unjudged: Vec<String>,
    pub(crate) fuel: u64,
    /// What went wrong in each call that gave no result.
    pub(crate) faults: Vec<String>,
}

/// A finding that has been validated and placed. It holds none of the file's text.
#[derive(Deserialize, Serialize)]
pub(crate) struct Located {
    /// Which of the scanned files it is in, if any.
    pub(crate) file: Option<usize>,
    pub(crate) rule: String,
    pub(crate) path: String,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    /// Line and column.
    pub(crate) position: Option<(u32, u32)>,
    pub(crate) span: Option<Range<usize>>,
    /// Stays the same when its line or its file moves.
    pub(crate) fingerprint: u64,
    pub(crate) is_secret: bool,
    pub(crate) is_fixable: bool,
    /// Kept only while a file is being fixed.
    #[serde(skip)]
    pub(crate) edits: Vec<Edit>,
    #[serde(skip)]
    pub(crate) commit: Option<String>,
    #[serde(skip)]
    pub(crate) excerpt: Option<Box<Excerpt>>,
}

impl Outcome {
    pub(crate) fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unjudged.extend(other.unjudged);
        self.fuel += other.fuel;
        self.faults.extend(other.faults);
    }

    fn reason(&self) -> Option<String> {
        let (named, rest) = self.unjudged.split_at(self.unjudged.len().min(REASONS));
        let more = (!rest.is_empty()).then(|| format!("; and {} more", rest.len()));
        (!named.is_empty()).then(|| named.join("; ") + &more.unwrap_or_default())
    }
}

pub(crate) fn absorb(outcomes: &mut Outcomes, others: Outcomes) {
    for (id, other) in others {
        outcomes.entry(id).or_default().absorb(other);
    }
}

pub(crate) fn findings(outcomes: &Outcomes) -> impl Iterator<Item = &Located> {
    outcomes.values().flat_map(|outcome| &outcome.findings)
}

/// An entry for each check that has an outcome, or is broken.
pub(crate) fn report(lineup: &Lineup, mut outcomes: Outcomes) -> Report {
    let mut report = lineup.settled.clone();
    for check in &lineup.checks {
        let Some(outcome) = outcomes.remove(&check.id) else {
            continue;
        };
        let reason = outcome.reason();
        let entry = CheckEntry {
            id: check.id.clone(),
            verdict: match reason {
                Some(_) => Verdict::Inconclusive,
                None => Verdict::Pass,
            },
            fuel: outcome.fuel,
            digest: Some(check.source.digest().into()),
            reason,
        };
        report.add(
            entry,
            outcome.findings.into_iter().map(Into::into).collect(),
        );
    }
    report.checks.sort_by(|a, b| a.id.cmp(&b.id));
    report
}

impl From<Located> for Finding {
    fn from(found: Located) -> Self {
        Self {
            line: found.position.map(|(line, _)| line),
            column: found.position.map(|(_, column)| column),
            commit: found.commit,
            fixable: found.is_fixable,
            excerpt: found.excerpt.map(|excerpt| *excerpt),
            ..Self::new(found.severity, found.rule, found.path, found.message)
        }
    }
}
