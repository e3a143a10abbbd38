//! The `mutation` check: holds the share of mutants that the tests catch to a minimum.

mod formats;
#[cfg(test)]
mod tests;

use ringfence_changes::{Measure, Measured, Minimums, Share, changed_lines, wanting_reports};
use ringfence_sdk::Failure;
use ringfence_sdk::check::{self, Check, Feature, File, Findings, Manifest, Report};

use formats::Mutants;

check::rule! {
    /// Reports the share of all mutants that the tests catch, and fails if it is under `min-total`.
    ///
    /// A mutant that times out is caught; one that does not build is not counted. A project that was
    /// already under the minimum gets a warning, as long as the change makes it no worse.
    const TOTAL = "total";

    /// Reports the share of mutants on changed lines that the tests catch, and fails if it is under
    /// `min-changed`.
    const CHANGED_LINES = "changed-lines";

    /// Warns of a mutant on a changed line that no test catches.
    const SURVIVOR = "survivor";

    /// Warns of a changed source file in which the report has no mutant.
    ///
    /// If the base's report has some there, they count as not caught.
    const UNMUTATED = "unmutated";
}

struct Mutation(Minimums);
check::export!(Mutation);

impl Check for Mutation {
    type Settings = Minimums;

    fn new(minimums: Minimums) -> Result<Self, Failure> {
        minimums.checked().map(Self)
    }

    fn manifest(&self) -> Manifest {
        let about = "Holds the share of mutants that the tests catch to a minimum.";
        Manifest::new(about, [TOTAL, CHANGED_LINES, SURVIVOR, UNMUTATED])
            .wanting(wanting_reports(&["mutants"]))
    }

    fn features(&self) -> Vec<Feature> {
        vec![Feature::JudgesFailures]
    }

    fn batch(&self, files: &[File], reports: &[Report], findings: &mut Findings) {
        if reports.is_empty() {
            return self.0.without_report("`mutants`", findings);
        }
        let Some(measured) = Measured::read(reports, findings, |_, text| formats::read(text))
        else {
            return;
        };
        let mut changed = Share::default();
        // Only files that count are compared, since a rewritten lock file could take all the fuel.
        for file in files {
            if let Some(mutants) = measured.candidate.get(&file.path) {
                judge_changed_lines(file, mutants, &mut changed, findings);
            } else if measured.would_cover(&file.path) && !changed_lines(file).is_empty() {
                let dropped = measured.base.get(&file.path).into_iter();
                changed.extend(dropped.flat_map(Mutants::outcomes).map(|_| false));
                let message = "the report has no mutant in this changed file";
                findings.warning(UNMUTATED, &file.path, message);
            }
        }
        let scores = measured.scores("the mutation score", changed);
        self.0.judge(&scores, TOTAL, CHANGED_LINES, findings);
    }
}

/// Counts a file's mutants that touch a changed line, and warns of those that survive.
fn judge_changed_lines(
    file: &File,
    mutants: &Mutants,
    changed: &mut Share,
    findings: &mut Findings,
) {
    let lines = changed_lines(file);
    for mutant in &mutants.0 {
        if lines.range(mutant.lines.clone()).next().is_none() {
            continue;
        }
        changed.extend([mutant.caught]);
        if !mutant.caught {
            let message = format!("no test notices this mutant: {}", mutant.description);
            let line = *mutant.lines.start() as u32;
            findings.warning(SURVIVOR, &file.path, message).at(line, 1);
        }
    }
}
