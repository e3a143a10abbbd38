use std::io;
use std::path::{Path, PathBuf};

use ringfence_config::Problem;
use ringfence_run::RunError;

pub(crate) type Result<T, E = EvalError> = std::result::Result<T, E>;

/// Why an evaluation cannot begin or go on.
#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    /// This order names no tests to judge it by.
    #[error("the order `{0}` has no `held-out` folder")]
    NoJudge(String),
    /// Several tasks have this id.
    #[error("two tasks have the id `{0}`")]
    SameId(String),
    /// This order needs another, and each task is run alone.
    #[error("the order `{0}` has `needs`")]
    NotAlone(String),
    /// Two configurations would not be measured alike.
    #[error("{one} and {other} differ in {what}")]
    Unfair {
        /// The first configuration's name.
        one: String,
        /// The other's.
        other: String,
        /// The table or key.
        what: &'static str,
    },
    /// A task's or a configuration's text is wrong.
    #[error(transparent)]
    Text(#[from] Box<Problem>),
    /// A file or folder cannot be used.
    #[error("cannot use {}", path.display())]
    Io {
        /// Which.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A run cannot be begun, read or judged.
    #[error(transparent)]
    Run(Box<RunError>),
}

impl EvalError {
    pub(crate) fn at<E: Into<io::Error>>(path: &Path) -> impl FnOnce(E) -> Self {
        |source| Self::Io {
            path: path.into(),
            source: source.into(),
        }
    }

    pub(crate) fn run(error: impl Into<RunError>) -> Self {
        Self::Run(error.into().into())
    }
}
