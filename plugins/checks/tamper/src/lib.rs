//! The `tamper` check: finds changes that make tests pass without making the code right.
//!
//! The gate reruns the base's tests on the new source, so edits to tests only warn here. An error
//! is for what that rerun cannot stop.
//!
//! `code` reads one version of a file, each of the `rules` finds `sign`s in that, and `change`
//! keeps the signs that the base did not have.

mod change;
mod code;
mod paths;
mod rules;
mod sign;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use ringfence_sdk::Failure;
use ringfence_sdk::check::{self, Check, File, Findings, Manifest, Report, Wants};
use serde::Deserialize;

use change::Reading;
use code::Language;
use rules::{shadowing, thresholds};

/// The check, which is no more than its settings. The gate supplies them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Tamper {
    /// Patterns for the paths that a change may not touch.
    protect: Vec<String>,
    /// Patterns for the paths whose tests may change.
    may_change: Vec<String>,
    /// The changed paths that runners call tests, test data or test configuration.
    tests: BTreeSet<String>,
}
check::export!(Tamper);

impl Check for Tamper {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self, Failure> {
        Ok(settings)
    }

    fn manifest(&self) -> Manifest {
        let sources = Language::EXTENSIONS.map(|(extension, _)| format!("*.{extension}"));
        let others = thresholds::FILES
            .iter()
            .chain(&shadowing::FILES)
            .map(|&pattern| pattern.into());
        let about = "Finds changes that make tests pass without making the code right.";
        Manifest::new(about, rules::ALL).wanting(Wants {
            files: others
                .chain(sources)
                .chain(self.protect.iter().cloned())
                .collect(),
            links: true,
            tree: true,
            diff: true,
            ..Wants::default()
        })
    }

    fn batch(&self, files: &[File], _: &[Report], findings: &mut Findings) {
        for (file, sign) in Reading::of(self, files, findings).new_signs() {
            let finding = findings.add(sign.severity, sign.rule, &file.path, sign.message);
            // Offsets are into the decoded text, which is the content itself if that is UTF-8.
            let offset = sign.offset.min(file.content.len());
            finding.span(offset..offset);
        }
    }
}
