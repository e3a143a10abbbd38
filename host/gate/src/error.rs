//! Why the gate reached no verdict.

use std::io;
use std::path::{Path, PathBuf};

use ringfence_check::CheckError;
use ringfence_config::{Problem, TrustError};
use ringfence_jail::JailError;
use ringfence_project::ProjectError;
use ringfence_repo::RepoError;
use ringfence_runtime::Fault;
use ringfence_runtime::runner::Runner;
use ringfence_workspace::WorkspaceError;

pub(crate) type Result<T, E = GateError> = std::result::Result<T, E>;

/// What kept the gate from judging. A candidate that is wrong gets a [`Judgement`](crate::Judgement).
#[derive(Debug, thiserror::Error)]
pub enum GateError {
    /// `Host::interrupted` was set.
    #[error("the gate was interrupted")]
    Interrupted,
    /// The deadline passed.
    #[error("the gate ran out of time")]
    OutOfTime,
    /// A file or folder that the options name cannot be used.
    #[error("cannot use {}", path.display())]
    Input {
        /// As it was named.
        path: PathBuf,
        /// What is wrong with it.
        source: io::Error,
    },
    /// A pattern of `may-change` is malformed.
    #[error(transparent)]
    Pattern(#[from] ringfence_config::PatternError),
    /// A runner gave no answer.
    #[error("the runner `{name}` {fault}")]
    Runner {
        /// A built-in's id, or a path.
        name: String,
        /// What it did instead.
        fault: Fault,
    },
    /// A throwaway copy cannot be written or read.
    #[error("cannot use a copy of the tree")]
    Copy(#[source] io::Error),
    /// The configuration or a component is wrong.
    #[error(transparent)]
    Project(#[from] ProjectError),
    /// The checks cannot run.
    #[error(transparent)]
    Check(#[from] CheckError),
    /// The list of what the user trusts cannot be read.
    #[error(transparent)]
    Trust(#[from] TrustError),
    /// A command cannot be started.
    #[error(transparent)]
    Jail(#[from] JailError),
    /// The base cannot be prepared or copied.
    #[error(transparent)]
    Workspace(#[from] WorkspaceError),
    /// The repository cannot be read or written.
    #[error(transparent)]
    Repo(#[from] RepoError),
}

impl GateError {
    pub(crate) fn input(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Input {
            path: path.into(),
            source,
        }
    }

    pub(crate) fn runner(runner: &Runner, fault: Fault) -> Self {
        Self::Runner {
            name: runner.plugin.source().name().into(),
            fault,
        }
    }
}

impl From<Box<Problem>> for GateError {
    fn from(problem: Box<Problem>) -> Self {
        Self::Project(problem.into())
    }
}
