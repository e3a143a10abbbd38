//! A report in each of the forms that `--format` offers.

mod github;
mod junit;
mod sarif;
mod text;

use ringfence_check::{CheckEntry, Finding, Report, Severity};

use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal;

pub(crate) use text::{is_for_a_person, render as as_text};

/// How a report is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Annotated source on a terminal, else one line for each finding
    #[default]
    Text,
    /// One JSON object
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for a CI system's test view
    Junit,
    /// Annotations for GitHub Actions
    Github,
}

/// Writes a report to standard output, and returns the exit code of its verdict.
pub(crate) fn print(report: &Report, format: Format) -> Result<Exit, CliError> {
    match format {
        Format::Text => terminal::print(text::render(report)),
        Format::Json => terminal::print_json(report),
        Format::Sarif => terminal::print_json(&sarif::log(report)),
        Format::Junit => terminal::print(junit::render(report)),
        Format::Github => terminal::print(github::render(report)),
    }?;
    Ok(report.verdict.into())
}

/// As the JSON, SARIF and text forms all spell it.
fn severity(finding: &Finding) -> &'static str {
    match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

/// The message, with the commit to look in if the working tree no longer shows it.
fn message(finding: &Finding) -> String {
    match &finding.commit {
        Some(commit) => format!("{} (in commit {commit:.10})", finding.message),
        None => finding.message.clone(),
    }
}

/// Each check that could not check everything, and why.
fn gaps(report: &Report) -> impl Iterator<Item = (&str, &str)> {
    fn gap(check: &CheckEntry) -> Option<(&str, &str)> {
        Some((&check.id, check.reason.as_deref()?))
    }
    report.checks.iter().filter_map(gap)
}
