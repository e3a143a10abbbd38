//! The `plan` check: the form rules for plans and orders, which need no model to apply.

mod lines;
mod mention;
mod outline;
mod rules;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

use ringfence_sdk::Failure;
use ringfence_sdk::check::{
    self, Check, Feature, File, Findings, Manifest, Report, Rule, Text, Wants,
};
use serde::Deserialize;

use outline::Outline;
use rules::{assumption, green_tests, milestone, mock, placeholder, stale, verification};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Plan {
    /// More patterns, for plain orders.
    files: Vec<String>,
}
check::export!(Plan);

/// What a rule found, and at which bytes of the text.
struct Fault {
    rule: Rule,
    span: Range<usize>,
    message: String,
}

impl Check for Plan {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self, Failure> {
        Ok(settings)
    }

    fn manifest(&self) -> Manifest {
        let rules = [
            milestone::INCOMPLETE_MILESTONE,
            verification::NO_VERIFICATION,
            green_tests::GREEN_TESTS,
            mock::MOCK_AS_PROOF,
            stale::STALE_REFERENCE,
            placeholder::PLACEHOLDER,
            assumption::INCOMPLETE_ASSUMPTION,
        ];
        let mut files = vec!["*.[pP][lL][aA][nN].[mM][dD]".into()];
        files.extend(self.files.iter().cloned());
        let about = "Checks the form of `*.plan.md` files, and of the orders that its `files` setting names.";
        Manifest::new(about, rules).wanting(Wants {
            files,
            tree: true,
            ..Wants::default()
        })
    }

    fn features(&self) -> Vec<Feature> {
        vec![Feature::Plans]
    }

    fn batch(&self, files: &[File], _: &[Report], findings: &mut Findings) {
        // Cursor keeps notes of its own under the same ending.
        for file in files.iter().filter(|it| !it.path.starts_with(".cursor/")) {
            let text = Text::new(&file.content);
            let mut faults = faults(&file.path, &text);
            faults.sort_by_key(|fault| fault.span.start);
            for fault in faults {
                findings.error(fault.rule, &file.path, fault.message).place =
                    text.place(fault.span);
            }
        }
    }
}

fn faults(path: &str, text: &str) -> Vec<Fault> {
    let lines = lines::read(text);
    let outline = Outline::of(&lines);
    let mut faults = stale::check(path, &lines);
    faults.extend(placeholder::check(&lines, &outline));
    faults.extend(outline.criteria.iter().filter_map(green_tests::check));
    faults.extend(outline.criteria.iter().filter_map(mock::check));
    // An order says what is wanted. Tying that to tests is the plan's job.
    if path.to_lowercase().ends_with(".plan.md") {
        faults.extend(outline.milestones.iter().flat_map(milestone::check));
        faults.extend(outline.criteria.iter().flat_map(verification::check));
        faults.extend(outline.assumptions.iter().filter_map(assumption::check));
    }
    faults
}
