use std::path::PathBuf;

use ringfence_check::{CheckError, Undescribed};
use ringfence_config::Problem;
use ringfence_config::files::FileError;
use ringfence_repo::RepoError;
use ringfence_runtime::{Kind, LoadError};

use crate::Language;

/// Why a project cannot be made, built, tried or inspected.
#[derive(Debug, thiserror::Error)]
pub enum AuthoringError {
    /// A new project's name could not be a check's id.
    #[error("`{0}` must be from 1 to 100 of a-z, 0-9, `-` and `_`")]
    BadName(String),
    /// Something is where a new project would go.
    #[error("{} is there already, and is no empty folder", .0.display())]
    Occupied(PathBuf),
    /// There is no SDK for this kind in this language.
    #[error("in {language} there is a template for a check, and none for the kind {kind}")]
    NoTemplate {
        /// What was asked for.
        kind: Kind,
        /// In which language.
        language: Language,
    },
    /// The folder holds no plugin's source.
    #[error("{} has no Cargo.toml, plugin.py or plugin.js", .0.display())]
    NoProject(PathBuf),
    /// Something that the build needs is not installed.
    #[error("{tool} is not installed; run `{install}`")]
    MissingTool {
        /// What is missing.
        tool: &'static str,
        /// The command that installs it.
        install: &'static str,
    },
    /// This tool failed, and has said why on standard error.
    #[error("{0} failed")]
    BuildFailed(&'static str),
    /// Cargo built the package, but no component.
    #[error("cargo made no .wasm file of this package")]
    NoComponent,
    /// This folder has no case to try.
    #[error("{} has no folder with a case", .0.display())]
    NoCases(PathBuf),
    /// This file would be passed over.
    #[error("{} is in no case's folder", .0.display())]
    Stray(PathBuf),
    /// The case in this folder would pass whatever the check did.
    #[error("{} has no file in `files` for the check to judge", .0.display())]
    NothingToJudge(PathBuf),
    /// A case was named that does not exist.
    #[error("there is no case `{name}`")]
    UnknownCase {
        /// As it was given.
        name: String,
        /// The one that was probably meant.
        nearest: Option<String>,
    },
    /// A `case.toml` is wrong.
    #[error(transparent)]
    Case(#[from] Box<Problem>),
    /// The component cannot be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The check does not say what it is.
    #[error("it {0}")]
    Undescribed(Undescribed),
    /// The checks could not be run.
    #[error(transparent)]
    Check(#[from] CheckError),
    /// A file cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
}

impl From<RepoError> for AuthoringError {
    fn from(error: RepoError) -> Self {
        Self::Check(error.into())
    }
}

pub(crate) type Result<T, E = AuthoringError> = std::result::Result<T, E>;
