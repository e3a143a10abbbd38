use std::io;
use std::path::{Path, PathBuf};

use ringfence_journal::{JournalError, RunId};
use ringfence_repo::{ObjectId, RepoError};
use ringfence_run::RunError;

use crate::Weakness;

/// This crate's result.
pub type Result<T, E = EvidenceError> = std::result::Result<T, E>;

/// Why evidence cannot be made or taken in.
#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    /// Something was checked and does not match, in these words.
    #[error("{0}")]
    Mismatch(String),
    /// It passed, but only with these weaknesses, each with what shows it.
    #[error("{}", Vec::from_iter(.0.iter().map(|it| &*it.1)).join("; "))]
    NotAllowed(Vec<(Weakness, String)>),
    /// None of the keys made any of its signatures.
    #[error("it was altered, or its signature is by another key")]
    Unsigned,
    /// The commit has no attestation among the notes.
    #[error("it has no attestation")]
    NoNote,
    /// A range's end does not descend from this commit, its start.
    #[error("it does not stand on {}, so it was not judged by that commit's rules and tests", .0.short())]
    Behind(ObjectId),
    /// The history that would decide it is not in this clone.
    #[error("this clone is shallow, and does not show what the commit descends from")]
    Shallow,
    /// The run has nothing to attest yet.
    #[error("run {0} has no commit")]
    NoCommit(RunId),
    /// The input is not the kind of thing that was asked for.
    #[error("it is not {0}")]
    NotA(&'static str),
    /// A later release wrote it. It is left untouched.
    #[error("it has format {found}, and this ringfence reads up to {known}")]
    TooNew {
        /// Its format.
        found: u32,
        /// The newest that this release knows.
        known: u32,
    },
    /// It is past this limit.
    #[error("it holds more than {0}")]
    TooLarge(&'static str),
    /// The export would hold a secret, in these places and maybe more.
    #[error("it would hold a secret, in\n{}", .0.join("\n"))]
    HoldsSecret(Vec<String>),
    /// The run is older than masking, and a command got this variable, whose value is not known now.
    #[error(
        "an earlier release recorded it unmasked, so it may hold the value of ${0}, which is not set"
    )]
    MayHoldValue(String),
    /// The repository lacks a commit that the evidence stands on.
    #[error("this repository does not have the commit {0}")]
    NeedsCommit(ObjectId),
    /// A run of this name is here already, with other events.
    #[error("run {0} is here already, and has gone on differently")]
    Diverged(RunId),
    /// A run of this name is here already, and its events cannot be read.
    #[error("run {0} is here already, and its record here is damaged")]
    DamagedHere(RunId),
    /// The order has another run here, which waits for a decision.
    #[error("its order has the undecided run {0} here")]
    OrderOpen(RunId),
    /// The file of the user's own key holds none that can sign.
    #[error("{} is not an OpenSSH Ed25519 key without a passphrase", .0.display())]
    OwnKey(PathBuf),
    /// A file of public keys cannot be read.
    #[error(transparent)]
    Keys(#[from] Box<ringfence_bundle::BundleError>),
    /// A file cannot be read or written.
    #[error("cannot use {}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The run cannot be read, or its gates cannot be run.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The journal cannot be used.
    #[error(transparent)]
    Journal(#[from] JournalError),
    /// The workspaces cannot be freed.
    #[error(transparent)]
    Workspace(#[from] ringfence_workspace::WorkspaceError),
    /// A built-in runner cannot say which files are tests, or read a report.
    #[error("cannot tell what the tests were: {0}")]
    Runner(String),
    /// The repository cannot be used.
    #[error(transparent)]
    Repo(#[from] RepoError),
}

impl EvidenceError {
    pub(crate) fn mismatch(what: impl ToString) -> Self {
        Self::Mismatch(what.to_string())
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io {
            path: path.into(),
            source,
        }
    }

    pub(crate) fn unless_known(found: u32, known: u32) -> Result<()> {
        if found > known {
            return Err(Self::TooNew { found, known });
        }
        Ok(())
    }
}

impl From<ringfence_record::IllegalEvent> for EvidenceError {
    fn from(error: ringfence_record::IllegalEvent) -> Self {
        Self::Journal(error.into())
    }
}
