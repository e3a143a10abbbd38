//! Required checks, as far as they are not settled by their tables alone.

use ringfence_config::{CheckConfig, FILE_NAME, Loosening};
use ringfence_project::{Project, Rules};

use crate::{Finding, Severity};

/// The rule of the note that stands for a waiver in every report.
pub const WAIVER_RULE: &str = "bundle/waiver";

pub(super) fn notes(project: &Project) -> Vec<Finding> {
    let path = match project.rules {
        Rules::File(_) => "",
        _ => FILE_NAME,
    };
    let mut notes = Vec::new();
    for (id, table) in &project.config.checks {
        let Some(bundle) = &table.required_by else {
            continue;
        };
        for (way, reason) in &table.waivers {
            let message = format!("waives `{way}` of `{id}`, which `{bundle}` requires: {reason}");
            notes.push(Finding::new(Severity::Note, WAIVER_RULE, path, message));
        }
    }
    notes
}

pub(super) fn forbidden(table: &CheckConfig) -> Vec<Loosening> {
    use Loosening::{Attributes, Baseline, Comments, Skip};
    let outside = [Attributes, Baseline, Comments, Skip].into_iter();
    outside.filter(|way| table.forbids(*way)).collect()
}
