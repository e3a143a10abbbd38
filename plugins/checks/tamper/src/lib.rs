//! The `tamper` check: finds changes that make tests pass without making the code right.
//!
//! The gate reruns the base's tests on the new source, so edits to tests only warn here. An error
//! is for what that rerun cannot stop.
//!
//! Each of the `rules` finds `sign`s in one version of a file, and `change` keeps the signs that
//! the base did not have.

mod change;
mod paths;
mod rules;
mod sign;
#[cfg(test)]
mod tests;

use ringfence_sdk::check::{self, Check, Feature, File, Findings, Manifest, Report, Wants};
use ringfence_sdk::{Failure, NoSettings};
use ringfence_syntax::Language;

use change::Reading;
use rules::{shadowing, thresholds};

struct Tamper;
check::export!(Tamper);

impl Check for Tamper {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self, Failure> {
        Ok(Self)
    }

    fn manifest(&self) -> Manifest {
        let sources = Language::EXTENSIONS.map(|(extension, _)| format!("*.{extension}"));
        let others = thresholds::FILES
            .iter()
            .chain(&shadowing::FILES)
            .map(|&pattern| pattern.into());
        let about = "Finds changes that make tests pass without making the code right.";
        Manifest::new(about, rules::ALL).wanting(Wants {
            files: others.chain(sources).collect(),
            links: true,
            tree: true,
            diff: true,
            ..Wants::default()
        })
    }

    fn features(&self) -> Vec<Feature> {
        vec![Feature::ProtectedFiles, Feature::GuardsTests]
    }

    fn batch(&self, files: &[File], _: &[Report], findings: &mut Findings) {
        for (file, sign) in Reading::of(files, findings).new_signs() {
            let finding = findings.add(sign.severity, sign.rule, &file.path, sign.message);
            // Offsets are into the decoded text, which is the content itself if that is UTF-8.
            let offset = sign.offset.min(file.content.len());
            finding.span(offset..offset);
        }
    }
}
