//! JUnit XML: a suite for each check, and a case for each finding.

use std::fmt::Display;

use ringfence_check::{CheckEntry, Finding, Report};

use super::{message, severity};
use crate::terminal::Inert;

pub(super) fn render(report: &Report) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += "<testsuites name=\"ringfence\">\n";
    for check in &report.checks {
        let own = report.findings.iter().filter(|it| it.check() == check.id);
        xml += &suite(check, &Vec::from_iter(own));
    }
    // A gate's rules need not be named after the entry that they came with.
    let is_listed = |id| report.checks.iter().any(|check| check.id == id);
    let others = Vec::from_iter(report.findings.iter().filter(|it| !is_listed(it.check())));
    if !others.is_empty() {
        xml += &suite(&CheckEntry::checked("ringfence"), &others);
    }
    xml + "</testsuites>\n"
}

fn suite(check: &CheckEntry, findings: &[&Finding]) -> String {
    let id = escape(&check.id);
    let mut cases: Vec<_> = findings
        .iter()
        .map(|finding| finding_case(finding))
        .collect();
    if check.reason.is_some() || cases.is_empty() {
        let error = |reason| {
            format!(
                "<error type=\"inconclusive\" message=\"{}\"/>",
                escape(reason)
            )
        };
        cases.push(case(
            &id,
            &id,
            &check.reason.as_ref().map(error).unwrap_or_default(),
        ));
    }
    if check.omitted > 0 {
        let note = format!(
            "<system-out>{} more findings are not listed</system-out>",
            check.omitted
        );
        cases.push(case(&id, "omitted", &note));
    }
    let failures = findings.iter().filter(|it| it.is_error()).count();
    let (tests, errors) = (cases.len(), usize::from(check.reason.is_some()));
    format!(
        "  <testsuite name=\"{id}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\">\n{}  </testsuite>\n",
        cases.concat()
    )
}

fn finding_case(finding: &Finding) -> String {
    let (rule, message) = (escape(&finding.rule), escape(message(finding)));
    let body = match finding.is_error() {
        true => format!("<failure type=\"{rule}\" message=\"{message}\"/>"),
        false => format!("<system-out>{}: {message}</system-out>", severity(finding)),
    };
    let name = escape(finding.place());
    case(&rule, if name.is_empty() { &rule } else { &name }, &body)
}

fn case(class: &str, name: &str, body: &str) -> String {
    format!("    <testcase classname=\"{class}\" name=\"{name}\">{body}</testcase>\n")
}

/// XML cannot hold control characters, nor these two, even as references.
fn escape(text: impl Display) -> String {
    let text = Inert(text)
        .to_string()
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    quick_xml::escape::escape(text).into_owned()
}
