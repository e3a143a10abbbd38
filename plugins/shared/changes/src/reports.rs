//! The reports that a check is handed, from the base and from the candidate.

use std::borrow::Cow;

use ringfence_sdk::check::{Findings, Report, Wants};

/// What a check needs in order to set these kinds of report against a change.
pub fn wanting_reports(kinds: &[&str]) -> Wants {
    Wants {
        text_only: true,
        tree: true,
        diff: true,
        reports: kinds.iter().map(|&kind| kind.into()).collect(),
        ..Wants::default()
    }
}

/// A report's text, without a byte order mark.
pub fn text_of(report: &Report) -> Result<Cow<'_, str>, String> {
    let content = &report.content;
    let text = String::from_utf8_lossy(content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content));
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    Ok(text)
}

/// What the reports of the two sides say.
pub struct Sides<T> {
    /// Absent if one of the base's reports cannot be read.
    pub base: Option<Vec<T>>,
    /// Never empty.
    pub candidate: Vec<T>,
}

impl<T> Sides<T> {
    /// Reads every report. Returns nothing if there is none, or if one of the candidate's is missing
    /// or unusable, which makes the check inconclusive.
    pub fn read(
        reports: &[Report],
        findings: &mut Findings,
        mut read: impl FnMut(&Report) -> Result<T, String>,
    ) -> Option<Self> {
        let (old, new): (Vec<_>, Vec<_>) = reports.iter().partition(|report| report.on_base);
        let is_written = |report: &Report| {
            new.iter()
                .any(|it| (&it.kind, &it.command) == (&report.kind, &report.command))
        };
        let candidate = match old.iter().find(|report| !is_written(report)) {
            Some(lost) => Err((*lost, "it is missing".into())),
            None => new
                .iter()
                .map(|&report| read(report).map_err(|why| (report, why)))
                .collect(),
        };
        let candidate: Vec<T> = candidate
            .map_err(|(report, why): (&Report, String)| {
                let (kind, command) = (&report.kind, &report.command);
                findings.cannot_judge(
                    "",
                    format!("the {kind} report of `{command}` cannot be used: {why}"),
                );
            })
            .ok()?;
        let base = old.into_iter().map(|report| read(report).ok()).collect();
        (!candidate.is_empty()).then_some(Self { base, candidate })
    }
}

/// A report of the command `test`, which saw the repository at `/work`. For tests.
#[cfg(not(target_family = "wasm"))]
pub fn sample_report(kind: &str, on_base: bool, content: impl Into<Vec<u8>>) -> Report {
    Report {
        on_base,
        ..ringfence_sdk::check::testing::report(kind, content)
    }
}
