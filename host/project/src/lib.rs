//! A repository together with the rules that it is judged by.
//!
//! This crate owns one promise: the configuration and every component that it names come from
//! the same place, so a change cannot bring its own rules.

mod digests;

use std::error::Error;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use ringfence_config::{Config, FILE_NAME, Home, Problem};
use ringfence_repo::{ObjectId, Repo, RepoError};
use ringfence_runtime::{Kind, LoadError, Plugin, Runtime, Source};

/// What does not depend on any configuration. It is cheap to clone.
#[derive(Clone)]
pub struct Host {
    /// The user's repository.
    pub repo: Arc<Repo>,
    /// The user's own state.
    pub home: Home,
    /// Loads components.
    pub runtime: Arc<Runtime>,
    /// Set when the user interrupts. Whatever waits looks at it at least ten times a second.
    pub interrupted: Arc<AtomicBool>,
}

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

/// A [`Host`] with a configuration.
#[derive(Clone)]
pub struct Project {
    /// What does not depend on the configuration.
    pub host: Host,
    /// The parsed configuration.
    pub config: Arc<Config>,
    /// Where it came from.
    pub rules: Rules,
}

/// Why the rules cannot be had.
#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    /// The base commit has no configuration.
    #[error("the base commit {} has no {FILE_NAME}", .0.short())]
    NoConfig(ObjectId),
    /// The configuration is wrong.
    #[error(transparent)]
    Config(#[from] Box<Problem>),
    /// A component cannot be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The repository or a file cannot be read.
    #[error(transparent)]
    Repo(#[from] RepoError),
}

impl Project {
    /// Reads and parses the configuration.
    pub fn open(host: Host, rules: Rules) -> Result<Self, ProjectError> {
        let config = match &rules {
            Rules::File(path) => Config::parse(
                &path.to_string_lossy(),
                &fs::read(path).map_err(RepoError::at(path))?,
            )?,
            Rules::WorkingTree => match read_if_present(&host.repo.root().join(FILE_NAME))? {
                Some(bytes) => Config::parse(FILE_NAME, &bytes)?,
                None => Config::default(),
            },
            Rules::Commit(base) => {
                let bytes = host
                    .repo
                    .read(*base, FILE_NAME)?
                    .ok_or(ProjectError::NoConfig(*base))?;
                Config::parse(FILE_NAME, &bytes)?
            }
        };
        Ok(Self {
            host,
            config: config.into(),
            rules,
        })
    }

    /// The component that the configuration calls `name` at `keys`: a built-in's id, or a path.
    pub fn component(&self, kind: Kind, name: &str, keys: &[&str]) -> Result<Source, ProjectError> {
        if name.contains(['/', '.']) {
            return self.component_file(kind, name, keys);
        }
        self.host.runtime.builtin(kind, name).ok_or_else(|| {
            let builtins: Vec<_> = self.host.runtime.builtins(kind).collect();
            let known = builtins.iter().map(Source::name);
            self.config
                .unknown(keys, &format!("built-in {kind}"), name, known)
                .into()
        })
    }

    /// As [`component`](Self::component), loaded.
    pub fn plugin(&self, kind: Kind, name: &str, keys: &[&str]) -> Result<Plugin, ProjectError> {
        Ok(self.host.runtime.load(&self.component(kind, name, keys)?)?)
    }

    /// The component in the file that the configuration names at `keys`.
    pub fn component_file(
        &self,
        kind: Kind,
        path: &str,
        keys: &[&str],
    ) -> Result<Source, ProjectError> {
        let whole = |wasm: Option<Vec<u8>>| wasm.map(|wasm| Source::new(kind, path, wasm));
        let (source, place) = match &self.rules {
            Rules::WorkingTree => (
                digests::source(
                    &self.host.home,
                    kind,
                    path,
                    &self.host.repo.root().join(path),
                )?,
                "the working tree",
            ),
            Rules::File(config) => (
                whole(read_if_present(&config.with_file_name(path))?),
                "the configuration's folder",
            ),
            Rules::Commit(base) => match inside_repository(path) {
                Some(inside) => (
                    whole(self.host.repo.read(*base, inside)?),
                    "the base commit",
                ),
                None => (None, "the base commit"),
            },
        };
        let missing = || {
            self.config
                .problem(keys, &format!("{place} has no file `{path}`"))
        };
        Ok(source.ok_or_else(missing)?)
    }
}

/// An error and those behind it, in one line.
pub fn with_causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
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

/// A clone can hold a link to a device that never ends, so only a regular file is read.
fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, RepoError> {
    let read = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => fs::read(path),
    };
    read.map(Some).map_err(RepoError::at(path))
}
