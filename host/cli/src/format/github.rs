//! The workflow commands that GitHub Actions shows as annotations.

use ringfence_check::{Finding, Report, Severity};

use super::{gaps, message, omission};
use crate::terminal::Inert;

pub(super) fn render(report: &Report) -> String {
    let gap = |(id, reason)| {
        let title = property(&format!("{id} is inconclusive"));
        format!("::error title={title}::{}\n", data(reason))
    };
    (report
        .findings
        .iter()
        .map(annotation)
        .chain(gaps(report).map(gap)))
    .chain(omission(report).map(|words| format!("::notice::{}\n", data(&words))))
    .collect()
}

fn annotation(finding: &Finding) -> String {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let properties = [
        (!finding.path.is_empty()).then(|| format!("file={}", property(&finding.path))),
        finding.line.map(|line| format!("line={line}")),
        finding.column.map(|column| format!("col={column}")),
        Some(format!("title={}", property(&finding.rule))),
    ];
    let properties = Vec::from_iter(properties.into_iter().flatten()).join(",");
    format!("::{command} {properties}::{}\n", data(&message(finding)))
}

fn data(text: &str) -> String {
    let escaped = text
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    Inert(escaped).to_string()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
