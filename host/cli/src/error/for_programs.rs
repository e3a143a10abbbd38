//! Errors for the programs that read a command's output. A command that fails before it has a
//! result still writes one, so that no reader finds nothing, or something that looks like a pass.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use clap::ValueEnum;
use ringfence_check::{CheckEntry, Report, Verdict};
use serde_json::{Value, json};

use super::CliError;
use crate::exit::Exit;
use crate::format::{Format, Output};
use crate::{diagnosis, terminal};

/// The errors that have been shown so far. A command that works on many things goes on after one.
static REPORTED: Mutex<Vec<CliError>> = Mutex::new(Vec::new());

/// A command that never ends may report errors for ever.
const MAX_KEPT: usize = 100;

pub(super) fn keep(error: &CliError) {
    let mut reported = REPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    if reported.len() < MAX_KEPT {
        reported.push(error.clone());
    }
}

/// The forms of output that the command line asks for.
pub(crate) struct Readers(Output);

impl Readers {
    /// The arguments are read as they stand, since it may be they that are wrong.
    pub(crate) fn of_this_process() -> Self {
        let mut output = Output::default();
        let mut words = std::env::args_os().take_while(|word| word != "--");
        while let Some(word) = words.next() {
            let word = word.to_string_lossy();
            let mut value = |option: &str| match word.strip_prefix(option)? {
                "" => words.next(),
                rest => rest.strip_prefix('=').map(Into::into),
            };
            if let Some(name) = value("--format") {
                output.format =
                    Format::from_str(&name.to_string_lossy(), false).unwrap_or_default();
            } else if let Some(path) = value("--sarif") {
                output.sarif = Some(PathBuf::from(path));
            }
        }
        Self(output)
    }

    /// Writes the errors as one result, unless the command has printed a result of its own.
    pub(crate) fn tell_of_errors(self) {
        let errors = std::mem::take(&mut *REPORTED.lock().unwrap_or_else(PoisonError::into_inner));
        // What was printed before a panic may look like a pass.
        if errors.is_empty() || (terminal::has_printed() && !diagnosis::has_panicked()) {
            return;
        }
        // The error is on standard error already, and decides the exit code.
        let report = report_of(&errors);
        self.0.save(&report, None).ok();
        match self.0.format {
            Format::Text => Ok(()),
            Format::Json => terminal::print_json(&object_of(&errors)),
            _ => self.0.print(&report, None),
        }
        .ok();
    }
}

impl CliError {
    /// For arguments that the parser has refused, and shown in its own way.
    pub(crate) fn keep_refusal(error: &clap::Error) {
        let text = error.to_string();
        let first = text.split("\n\n").next().unwrap_or_default();
        let cause = Vec::from_iter(first.trim_start_matches("error: ").split_whitespace());
        keep(
            &Self::usage("the arguments are wrong")
                .cause(cause.join(" "))
                .hint("see `--help`"),
        );
    }

    /// As a line of `--format json`, for one of many things that a command works on.
    pub(crate) fn to_json(&self) -> Value {
        object_of(std::slice::from_ref(self))
    }

    fn reason(&self) -> String {
        match &self.cause {
            Some(cause) => format!("{}: {cause}", self.title),
            None => self.title.clone(),
        }
    }
}

fn report_of(errors: &[CliError]) -> Report {
    let reasons = Vec::from_iter(errors.iter().map(CliError::reason));
    let mut entry = CheckEntry::inconclusive("ringfence", reasons.join("; "));
    if errors.iter().any(|error| error.exit == Exit::Fail) {
        entry.verdict = Verdict::Fail;
    }
    let mut report = Report::default();
    report.add(entry, Vec::new());
    report
}

/// A report with no findings, which also has the fields by which a run says why it ended.
fn object_of(errors: &[CliError]) -> Value {
    let mut object = json!(report_of(errors));
    object["reason"] = object["checks"][0]["reason"].clone();
    let each = |it: &CliError| json!({"title": it.title, "cause": it.cause, "hint": it.hint});
    object["errors"] = errors.iter().map(each).collect();
    object
}
