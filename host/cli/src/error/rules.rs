//! Errors in finding the repository, its configuration and its components.

use ringfence_config::{FILE_NAME, NoHome, Problem, TrustError};
use ringfence_project::ProjectError;
use ringfence_repo::RepoError;
use ringfence_runtime::LoadError;

use super::CliError;

impl From<RepoError> for CliError {
    fn from(error: RepoError) -> Self {
        match error {
            RepoError::NotARepository(_) | RepoError::Bare(_) => Self::usage("there is no working tree here")
                .because(&error)
                .hint("change to your project's folder, or run `git init`"),
            RepoError::NoCommit => Self::usage("there is no commit to start from")
                .because(&error)
                .hint(format_args!("commit your project and its {FILE_NAME} first")),
            RepoError::UnknownRevision(_) => Self::usage("cannot find the revision")
                .because(&error)
                .hint("check its spelling; a shallow or single-branch clone may need `git fetch` first"),
            RepoError::NotOwned(_) => Self::usage("the repository belongs to another user")
                .because(&error)
                .hint("if you trust it, name it in git's `safe.directory`"),
            RepoError::NotFetched(..) => Self::inconclusive("cannot fetch what the clone lacks")
                .because(&error)
                .hint("check that `git fetch` works here, or use a clone that was made with no `--filter`"),
            RepoError::Filter { .. } => Self::inconclusive("one of git's filters failed")
                .because(&error)
                .hint("set it up as for git itself, as with `git lfs install` or `git-crypt unlock`"),
            RepoError::Refused(_) => Self::usage("git refused, and your branch and files are as they were")
                .because(&error)
                .hint("mend what it names, and try again"),
            RepoError::HalfDone(_) => Self::inconclusive("git failed, and may have changed some of your files but not your branch")
                .because(&error)
                .hint("mend what it names and repeat the command, which puts those files right"),
            RepoError::Io { .. } | RepoError::Store { .. } | RepoError::Git(_) => Self::inconclusive("cannot use the repository")
                .because(&error)
                .hint("check the free space and the permissions there, and try again"),
            _ => Self::inconclusive("cannot use the repository").because(&error),
        }
    }
}

impl From<Box<Problem>> for CliError {
    fn from(problem: Box<Problem>) -> Self {
        Self::in_file("cannot load the configuration", &problem)
    }
}

impl From<ProjectError> for CliError {
    fn from(error: ProjectError) -> Self {
        match error {
            ProjectError::NoConfig(_) => Self::usage("cannot load the configuration").because(&error).hint(
                format_args!("a change cannot bring its own rules: commit {FILE_NAME} on the base, or name a file with `--config FILE`"),
            ),
            ProjectError::File(_) | ProjectError::Repo(RepoError::Io { .. }) => {
                Self::usage("cannot load the configuration").because(&error).hint("check the path and its permissions")
            }
            ProjectError::Bundle(name, error) => Self::of_pinned(&name, *error),
            ProjectError::Signers(error) => (*error).into(),
            ProjectError::Config(problem) => problem.into(),
            ProjectError::Load(error) => error.into(),
            ProjectError::Repo(error) => error.into(),
        }
    }
}

impl From<LoadError> for CliError {
    fn from(error: LoadError) -> Self {
        let title = "cannot load a component";
        match error {
            LoadError::Unfit { .. } | LoadError::NoPlugin { .. } => Self::usage(title)
                .because(&error)
                .hint("name the .wasm file that `ringfence plugin build` makes with this ringfence's SDK"),
            LoadError::Compiler { .. } => Self::inconclusive(title)
                .because(&error)
                .hint("an optimised build, with no huge function, compiles fastest"),
            LoadError::AddressSpace(_) => Self::inconclusive(title)
                .because(&error)
                .hint("components are isolated by unused address space, not memory; run `ulimit -v unlimited`"),
        }
    }
}

impl From<NoHome> for CliError {
    fn from(error: NoHome) -> Self {
        Self::usage("there is no place for ringfence's own files")
            .because(&error)
            .hint("set RINGFENCE_HOME to a folder")
    }
}

impl From<TrustError> for CliError {
    fn from(error: TrustError) -> Self {
        let title = "cannot use the list of what you trust";
        match error {
            TrustError::Invalid(problem) => Self::in_file(title, &problem),
            TrustError::File(_) => Self::usage(title).because(&error).hint(
                "check its permissions, or set RINGFENCE_HOME to a folder that you can write",
            ),
        }
    }
}
