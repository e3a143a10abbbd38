//! The `coverage` check: holds line coverage to a minimum, on the whole and on the changed lines.

mod lcov;
mod lines;
#[cfg(test)]
mod tests;
mod xml;

use ringfence_changes::{
    Measure, Measured, Minimums, Share, Written, changed_lines, wanting_reports,
};
use ringfence_sdk::Failure;
use ringfence_sdk::check::{self, Check, File, Findings, Manifest, Report};

use lines::Lines;

check::rule! {
    /// Reports the share of all lines that the tests run, and fails if it is under `min-total`.
    ///
    /// A project that was already under it gets a warning, as long as the change makes it no worse.
    /// A file that the base's report has and the candidate's drops counts as not run.
    const TOTAL = "total";

    /// Reports the share of the changed lines that the tests run, and fails if it is under `min-changed`.
    ///
    /// The changed lines of a source file that the report leaves out count as not run.
    const CHANGED_LINES = "changed-lines";

    /// Warns of changed lines that no test runs.
    const UNCOVERED = "uncovered";
}

struct Coverage(Minimums);
check::export!(Coverage);

impl Check for Coverage {
    type Settings = Minimums;

    fn new(minimums: Minimums) -> Result<Self, Failure> {
        minimums.checked().map(Self)
    }

    fn manifest(&self) -> Manifest {
        Manifest::new(
            "Holds line coverage to a minimum.",
            [TOTAL, CHANGED_LINES, UNCOVERED],
        )
        .wanting(wanting_reports(&["lcov", "cobertura", "jacoco"]))
    }

    fn batch(&self, files: &[File], reports: &[Report], findings: &mut Findings) {
        if reports.is_empty() {
            return self
                .0
                .without_report("`lcov`, `cobertura` or `jacoco`", findings);
        }
        let Some(measured) = Measured::read(reports, findings, parse) else {
            return;
        };
        let mut changed = Share::default();
        for file in files {
            let path = &file.path;
            let (lines, why) = match measured.candidate.get(path) {
                Some(lines) => (lines, "no test runs"),
                None if measured.base.contains_key(path) || measured.would_cover(path) => (
                    &Lines::unmeasured(&file.content),
                    "the coverage report leaves out this file, and so",
                ),
                None => continue,
            };
            let touched = lines.among(changed_lines(file));
            changed.extend(touched.outcomes());
            warn_of_gaps(path, &touched, why, findings);
        }
        let scores = measured.scores("coverage", changed);
        self.0.judge(&scores, TOTAL, CHANGED_LINES, findings);
    }
}

fn parse(kind: &str, text: &str) -> Result<Written<Lines>, String> {
    let written = match kind {
        "lcov" => lcov::read(text),
        "jacoco" => xml::read(text, &xml::JACOCO),
        _ => xml::read(text, &xml::COBERTURA),
    }?;
    if written.files.iter().all(|(_, lines)| lines.is_empty()) {
        return Err("it measures no line".into());
    }
    Ok(written)
}

/// One warning for the file, which lists its runs of uncovered lines.
fn warn_of_gaps(path: &str, lines: &Lines, why: &str, findings: &mut Findings) {
    const MOST_SHOWN: usize = 12;
    let gaps = lines.gaps();
    let (start, noun) = match gaps[..] {
        [] => return,
        [(first, last)] if first == last => (first, "line"),
        [(first, _), ..] => (first, "lines"),
    };
    let show = |&(first, last): &(usize, usize)| match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    };
    let shown: Vec<_> = gaps.iter().take(MOST_SHOWN).map(show).collect();
    let mut message = format!("{why} changed {noun} {}", shown.join(", "));
    if gaps.len() > MOST_SHOWN {
        message += " and more";
    }
    findings
        .warning(UNCOVERED, path, message)
        .at(start as u32, 1);
}
