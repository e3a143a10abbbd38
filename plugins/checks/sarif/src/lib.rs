//! The `sarif` check: blocks the findings of any linter that the base does not have.

mod log;
mod novelty;
mod printed;
#[cfg(test)]
mod tests;

use ringfence_changes::{Locator, Sides, wanting_reports};
use ringfence_sdk::Failure;
use ringfence_sdk::check::{self, Check, Feature, File, Findings, Manifest, Report, Severity};
use serde::Deserialize;

use log::Level;

check::rule! {
    /// Reports a linter's finding that its report on the base lacks.
    ///
    /// A finding stays the same one when its line moves, within its file or to another, or is edited.
    /// The linter's errors and warnings fail; `settings = { level = "error" }` lets its warnings through.
    const NEW_FINDING = "new-finding";
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sarif {
    /// The least level at which a new finding fails.
    level: Level,
}
check::export!(Sarif);

impl Check for Sarif {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self, Failure> {
        Ok(settings)
    }

    fn manifest(&self) -> Manifest {
        Manifest::new("Blocks a linter's new findings.", [NEW_FINDING])
            .wanting(wanting_reports(&["sarif", "lint"]))
    }

    fn features(&self) -> Vec<Feature> {
        vec![Feature::JudgesFailures]
    }

    fn batch(&self, files: &[File], reports: &[Report], findings: &mut Findings) {
        let locator = Locator::default();
        let read = |report: &Report| match &*report.kind {
            "lint" => printed::read(report, &locator),
            _ => log::read(report, &locator),
        };
        let Some(sides) = Sides::read(reports, findings, read) else {
            return;
        };
        let candidate: Vec<_> = sides.candidate.into_iter().flatten().collect();
        if sides.base.is_none() && !candidate.is_empty() {
            let reason = "the base's report cannot be read, \
                so new findings cannot be told from old ones";
            return findings.cannot_judge("", reason);
        }
        let base: Vec<_> = sides.base.into_iter().flatten().flatten().collect();
        for lint in novelty::only_new(files, &base, candidate) {
            let severity = match lint.level {
                level if level >= self.level => Severity::Error,
                Level::Warning => Severity::Warning,
                _ => Severity::Note,
            };
            let finding = findings.add(
                severity,
                NEW_FINDING,
                &lint.path,
                format!("{}: {}", lint.rule, lint.message),
            );
            if lint.line > 0 {
                finding.at(lint.line, lint.column.max(1));
            }
        }
    }
}
