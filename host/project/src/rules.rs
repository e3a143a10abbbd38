//! Where the rules come from, and reading a file from there.

use std::path::{Component, Path, PathBuf};

use ringfence_config::files::{self, ANY_SIZE};
use ringfence_config::{Config, FILE_NAME};
use ringfence_repo::{ObjectId, Repo};

use crate::ProjectError;

/// Where a configuration and its components are read from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rules {
    /// The working tree, which need not have a configuration.
    WorkingTree,
    /// A commit, which must have one.
    Commit(ObjectId),
    /// The file that `--config` names. Its components' paths start at its folder.
    File(PathBuf),
}

impl Rules {
    /// The configuration as it is written, without what its bundles add.
    pub fn config(&self, repo: &Repo) -> Result<Config, ProjectError> {
        if let Self::File(path) = self {
            let bytes = files::read(path, ANY_SIZE)?;
            return Ok(Config::parse(&path.to_string_lossy(), &bytes)?);
        }
        match (self.read(repo, FILE_NAME)?, self) {
            (Some(bytes), _) => Ok(Config::parse(FILE_NAME, &bytes)?),
            (None, Self::Commit(base)) => Err(ProjectError::NoConfig(*base)),
            (None, _) => Ok(Config::default()),
        }
    }

    /// The file at this path from the configuration's folder.
    pub(crate) fn read(&self, repo: &Repo, path: &str) -> Result<Option<Vec<u8>>, ProjectError> {
        Ok(match self {
            Self::WorkingTree => files::read_if_present(&repo.root().join(path), ANY_SIZE)?,
            Self::File(config) => files::read_if_present(&config.with_file_name(path), ANY_SIZE)?,
            Self::Commit(base) => {
                inside_repository(path).map_or(Ok(None), |inside| repo.read(*base, inside))?
            }
        })
    }

    pub(crate) fn place(&self) -> &'static str {
        match self {
            Self::WorkingTree => "the working tree",
            Self::File(_) => "the configuration's folder",
            Self::Commit(_) => "the base commit",
        }
    }
}

/// The path as git spells it, unless it leaves the repository.
fn inside_repository(path: &str) -> Option<PathBuf> {
    let parts = Path::new(path)
        .components()
        .filter(|part| *part != Component::CurDir);
    parts
        .map(|part| matches!(part, Component::Normal(_)).then_some(part))
        .collect()
}
