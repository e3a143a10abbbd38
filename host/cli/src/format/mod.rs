//! A report in each of the forms that `--format` offers.

mod github;
mod junit;
mod rule_docs;
mod sarif;
mod text;

use std::fs;
use std::path::PathBuf;

use ringfence_check::{CheckEntry, Finding, Report, Severity};
use ringfence_project::Project;

use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal;

pub(crate) use rule_docs::own_rules;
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

/// The options that say where a report goes.
#[derive(Default, clap::Args)]
pub(crate) struct Output {
    /// How the report is written
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: Format,
    /// Also write the report to this file, as SARIF
    #[arg(long, value_name = "FILE")]
    pub(crate) sarif: Option<PathBuf>,
}

impl Output {
    /// Writes a report, and returns the exit code of its verdict.
    pub(crate) fn write(&self, report: &Report, project: &Project) -> Result<Exit, CliError> {
        self.save(report, Some(project))?;
        self.print(report, Some(project))?;
        Ok(report.verdict.into())
    }

    /// The project's checks describe their rules.
    pub(crate) fn print(&self, report: &Report, project: Option<&Project>) -> Result<(), CliError> {
        match self.format {
            Format::Text => terminal::print(text::render(report)),
            Format::Json => terminal::print_json(report),
            Format::Sarif => terminal::print_json(&sarif::log(report, project)),
            Format::Junit => terminal::print(junit::render(report)),
            Format::Github => terminal::print(github::render(report)),
        }
    }

    /// Writes the file of `--sarif`, if there is one.
    pub(crate) fn save(&self, report: &Report, project: Option<&Project>) -> Result<(), CliError> {
        let Some(path) = &self.sarif else {
            return Ok(());
        };
        fs::write(path, terminal::json_line(&sarif::log(report, project))).map_err(|error| {
            CliError::inconclusive(format_args!("cannot write {}", path.display()))
                .because(&error)
                .hint("give `--sarif` a file in a folder that exists and can be written")
        })
    }
}

/// A sentence for a report that does not list all that was found.
fn omission(report: &Report) -> Option<String> {
    let more = terminal::count(report.omitted(), "more finding");
    (report.omitted() > 0).then(|| {
        format!("{more} did not fit in this report; `ringfence check` takes paths and `--only`")
    })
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
