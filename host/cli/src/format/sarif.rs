//! SARIF 2.1.0, with all that GitHub's code scanning demands beyond the standard.
//!
//! A report lists far fewer findings than the 5,000 that GitHub keeps.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ringfence_check::{Finding, Report};
use ringfence_config::FILE_NAME;
use ringfence_project::Project;
use serde_json::{Value, json};

use super::rule_docs::RuleDocs;
use super::{gaps, message, omission, severity};

/// All but a path's separator and what RFC 3986 leaves unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Characters of a rule's description that GitHub takes.
const DESCRIPTION_CHARS: usize = 1024;

pub(super) fn log(report: &Report, project: Option<&Project>) -> Value {
    let docs = RuleDocs::new(project);
    let rules: BTreeSet<_> = report.findings.iter().map(|it| &it.rule).collect();
    let mut notifications = Vec::from_iter(gaps(report).map(|(id, reason)| {
        json!({ "level": "error", "message": text(&format!("{id} is inconclusive: {reason}")) })
    }));
    // GitHub closes the alerts that a successful run lacks, so one with a gap must not be one.
    let is_complete = notifications.is_empty();
    notifications
        .extend(omission(report).map(|it| json!({ "level": "warning", "message": text(&it) })));
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "ringfence",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.iter().map(|id| rule(id, &docs.of(id)))),
            } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": is_complete,
                "toolExecutionNotifications": notifications,
            }],
            "results": Vec::from_iter(report.findings.iter().map(result)),
        }],
    })
}

fn rule(id: &str, doc: &str) -> Value {
    let described = |text: &str| {
        let line = Vec::from_iter(text.split_whitespace()).join(" ");
        json!({ "text": line[..line.floor_char_boundary(DESCRIPTION_CHARS)] })
    };
    json!({
        "id": id,
        "shortDescription": described(doc.split("\n\n").next().unwrap_or(doc)),
        "fullDescription": described(doc),
        "help": { "text": doc },
    })
}

/// GitHub refuses the whole file for one result without a location. So what is about no file
/// stands at the configuration, and what is about a whole file at its first line.
fn result(finding: &Finding) -> Value {
    let path = Some(&*finding.path).filter(|it| !it.is_empty());
    let uri = utf8_percent_encode(path.unwrap_or(FILE_NAME), ESCAPED).to_string();
    let [line, column] = [finding.line, finding.column].map(|it| path.and(it).unwrap_or(1));
    let said = Some(message(finding)).filter(|it| !it.trim().is_empty());
    json!({
        "ruleId": finding.rule,
        "level": severity(finding),
        "message": text(said.as_ref().unwrap_or(&finding.rule)),
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" },
            "region": { "startLine": line, "startColumn": column },
        } }],
    })
}

/// Viewers read square brackets as a link.
fn text(message: &str) -> Value {
    json!({ "text": message.replace('[', "\\[").replace(']', "\\]") })
}
