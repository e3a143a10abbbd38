//! Tries a component on its fixtures, through the host that would run it.
//!
//! A case is a folder. Its kind's module plays it and writes a transcript of what the component
//! did, which must equal the case's `expected.txt`.

mod agent;
mod case;
mod chat;
mod check;
mod policy;
mod provider;
mod runner;
mod transcript;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ringfence_config::{Home, files, nearest};
use ringfence_runtime::{Builtin, Fault, Kind, Plugin, Runtime, Source, Usage, Watch};
use ringfence_trace::OkOrTrace;
use serde::de::DeserializeOwned;

use self::case::Case;
use self::transcript::{Transcript, difference};
use crate::carried;
use crate::error::{AuthoringError, Result};

const EXPECTED: &str = "expected.txt";

/// A loaded component, ready for its cases.
pub struct CaseRunner {
    plugin: Plugin,
    runtime: Arc<Runtime>,
    home: Home,
    watch: Arc<Watch>,
}

/// What came of one case.
pub struct Tried {
    /// What the component did, a line for each thing.
    pub transcript: String,
    /// What its calls used and logged.
    pub usage: Usage,
    /// It passed if there are none.
    pub mismatches: Vec<Mismatch>,
    /// Whether its `expected.txt` was written anew.
    pub updated: bool,
}

/// Why a case did not pass.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    /// The component crashed, ran past a limit, refused, or could not judge.
    #[error("it gave no result; if that is right, put `expect-error = true` in case.toml")]
    NoResult,
    /// The case says `expect-error`.
    #[error("it gave a result, and the case expects an error")]
    NoError,
    /// The case is new.
    #[error(
        "the case has no {EXPECTED}; if what it did is right, run `ringfence plugin test --update`"
    )]
    Unrecorded,
    /// The lines that differ from the case's.
    #[error(
        "it did (+) other than {EXPECTED} says (-); if that is right, run `ringfence plugin test --update`\n{0}"
    )]
    Differs(String),
    /// The lines that differ when each file is judged by a fresh instance.
    #[error(
        "its result depends on batching: files judged alone (+) differ from files judged together (-)\n{0}"
    )]
    DependsOnBatching(String),
    /// Why `--fix` would leave a file as it is.
    #[error("{0}")]
    Unfixed(String),
}

/// What a kind's cases hold under `[input]`, and how it is played.
trait Input: Default + DeserializeOwned {
    fn play(self, case: &Case, runner: &CaseRunner, run: &mut CaseRun) -> Result<(), CaseError>;
}

#[derive(Default)]
struct CaseRun {
    transcript: Transcript,
    mismatches: Vec<Mismatch>,
    /// Set where some calls are only made for comparison, and so do not count.
    usage: Option<Usage>,
}

/// Why a case was not played to its end.
enum CaseError {
    /// The component's doing, with the reason.
    NoResult(String),
    Error(AuthoringError),
}

impl From<Fault> for CaseError {
    fn from(fault: Fault) -> Self {
        Self::NoResult(format!("it {fault}"))
    }
}

impl From<AuthoringError> for CaseError {
    fn from(error: AuthoringError) -> Self {
        Self::Error(error)
    }
}

/// The cases of the project in this folder, sorted. If `only` names any, just those.
pub fn cases(project: &Path, only: &[String]) -> Result<Vec<PathBuf>> {
    let fixtures = project.join("fixtures");
    let mut names = Vec::new();
    for entry in fs::read_dir(&fixtures)
        .ok_or_trace()
        .into_iter()
        .flatten()
        .flatten()
    {
        match entry.file_name().to_string_lossy() {
            name if name.starts_with('.') || name == "README.md" => {}
            name if entry.path().is_dir() => names.push(name.into_owned()),
            _ => return Err(AuthoringError::Stray(entry.path())),
        }
    }
    if names.is_empty() {
        return Err(AuthoringError::NoCases(fixtures));
    }
    if let Some(name) = only.iter().find(|name| !names.contains(name)) {
        return Err(AuthoringError::UnknownCase {
            name: name.clone(),
            nearest: nearest(name, names.iter().map(String::as_str)).map(String::from),
        });
    }
    names.retain(|name| only.is_empty() || only.contains(name));
    names.sort();
    Ok(names.iter().map(|name| fixtures.join(name)).collect())
}

impl CaseRunner {
    /// Loads a component that [`read_component`](crate::read_component) gave.
    pub fn new(builtins: &'static [Builtin], home: Home, source: &Source) -> Result<Self> {
        let watch = Arc::<Watch>::default();
        let runtime = Runtime::new(builtins, home.cache()).watched(watch.clone());
        Ok(Self {
            plugin: runtime.load(source)?,
            runtime: runtime.into(),
            home,
            watch,
        })
    }

    /// Plays the case in this folder. With `update`, a result that has no other flaw becomes the expected one.
    pub fn try_case(&self, folder: &Path, update: bool) -> Result<Tried> {
        let mut tried = match self.plugin.source().kind() {
            Kind::Check => self.play::<check::Files>(folder),
            Kind::Runner => self.play::<runner::Run>(folder),
            Kind::Provider => self.play::<provider::Exchange>(folder),
            Kind::Agent => self.play::<agent::Round>(folder),
            Kind::Policy => self.play::<policy::History>(folder),
        }?;
        if !tried.mismatches.is_empty() {
            return Ok(tried);
        }
        let file = folder.join(EXPECTED);
        let mismatch = match files::read_if_present(&file, files::ANY_SIZE)? {
            Some(expected) => difference(&String::from_utf8_lossy(&expected), &tried.transcript)
                .map(Mismatch::Differs),
            None => Some(Mismatch::Unrecorded),
        };
        tried.updated = update && mismatch.is_some();
        match tried.updated {
            true => carried::write(&file, &tried.transcript)?,
            false => tried.mismatches.extend(mismatch),
        }
        Ok(tried)
    }

    fn play<I: Input>(&self, folder: &Path) -> Result<Tried> {
        let (case, input) = Case::read::<I>(folder)?;
        let mut run = CaseRun::default();
        match input.play(&case, self, &mut run) {
            Ok(()) => run
                .mismatches
                .extend(case.expects_error.then_some(Mismatch::NoError)),
            Err(CaseError::NoResult(reason)) => {
                run.transcript.line(format_args!("error: {reason}"));
                run.mismatches
                    .extend((!case.expects_error).then_some(Mismatch::NoResult));
            }
            Err(CaseError::Error(error)) => return Err(error),
        }
        let rest = self.watch.take();
        Ok(Tried {
            transcript: run.transcript.into(),
            usage: run.usage.unwrap_or(rest),
            mismatches: run.mismatches,
            updated: false,
        })
    }
}
