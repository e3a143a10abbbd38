//! The record of one run of one command: why it ran, how it ended and what it wrote.

use std::collections::BTreeMap;
use std::time::Duration;

use ringfence_jail::{Command, End, Outcome};
use ringfence_record::Purpose;
use ringfence_repo::ObjectId;
use serde::{Deserialize, Serialize};

use crate::MediaFile;

/// One run of one command.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct CommandRun {
    /// The command's name in the configuration.
    pub name: String,
    /// What `sh -c` was given.
    pub script: String,
    /// Its variables beyond the jail's own, less any value that may be secret.
    pub env: BTreeMap<String, Option<String>>,
    /// Why it ran.
    pub purpose: Purpose,
    /// The tree that it ran on, before any canary, probe or held-out file was laid over it.
    pub tree: ObjectId,
    /// How it ended.
    pub end: End,
    /// How long it took.
    pub duration: Duration,
    /// It ran outside the jail.
    pub unconfined: bool,
    /// Standard output and standard error, masked and inert.
    pub output: Vec<u8>,
    /// What it wrote, sorted by kind and path.
    pub reports: Vec<ReportFile>,
    /// The tests, test data and test configuration that it wrote to, if the gate watched for that.
    #[serde(default)]
    pub rewritten: Vec<String>,
    /// The screenshots and videos that it left, if it ran on the candidate as written.
    pub media: Vec<MediaFile>,
}

impl CommandRun {
    pub(crate) fn new(
        name: &str,
        purpose: Purpose,
        tree: ObjectId,
        command: &Command,
        outcome: Outcome,
    ) -> Self {
        Self {
            name: name.into(),
            script: command.script().into(),
            env: command.shown_env(),
            purpose,
            tree,
            end: outcome.end,
            duration: outcome.elapsed,
            unconfined: command.is_unconfined(),
            output: outcome.output,
            reports: Vec::new(),
            rewritten: Vec::new(),
            media: Vec::new(),
        }
    }

    /// Its reports of one kind, or why they do not count. That reads on from the command's name.
    pub(crate) fn reports_of(&self, kind: &str) -> Result<Vec<&[u8]>, String> {
        let files = self.reports.iter().filter(|file| file.kind == kind);
        let contents = files.map(|ReportFile { path, content, .. }| {
            content
                .as_deref()
                .map_err(|reason| format!("wrote {path}, but {reason}"))
        });
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        if contents.is_empty() {
            return Err(format!("{} and wrote no `{kind}` report", self.end));
        }
        Ok(contents)
    }

    /// Whether it holds text that no worker or reviewer may see.
    pub fn is_held_out(&self) -> bool {
        self.purpose == Purpose::HeldOut
    }

    /// Whether its output tells a worker about its own change. Other runs are meant to fail, or are secret.
    pub fn is_for_worker(&self) -> bool {
        matches!(
            self.purpose,
            Purpose::Setup
                | Purpose::Lock
                | Purpose::Format
                | Purpose::Candidate
                | Purpose::BaseTests
                | Purpose::LikeliestTests
        )
    }
}

/// Whether the shell says that it cannot find or start a program.
pub(crate) fn lacks_a_program(end: End) -> bool {
    matches!(end, End::Exited(126 | 127))
}

/// A file that a command's `reports` names.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReportFile {
    /// Its format.
    pub kind: String,
    /// Under `$RINGFENCE_OUT`, else in the workspace.
    pub path: String,
    /// Its bytes less any secret, or why they were not read.
    pub content: Result<Vec<u8>, String>,
}
