//! One task, and the repository that it is run in.

use std::fs;
use std::path::{Path, PathBuf};

use ringfence_config::Order;
use ringfence_journal::Digest;
use ringfence_repo::Repo;
use ringfence_trace::OkOrTrace;
use walkdir::WalkDir;

use crate::{EvalError, Result, exercise};

/// Says which version of the code a task's repository was made from.
const VERSION_FILE: &str = ".git/ringfence-eval-version";

/// An order, the code that it is about, and the tests that judge the result.
pub struct Task {
    /// As a run gets it, which is without the held-out tests.
    pub(crate) order: Order,
    /// With none, the tests in sight judge, as the task has them.
    pub(crate) held_out: Option<PathBuf>,
    pub(crate) code: Code,
}

pub(crate) enum Code {
    /// What is checked out in the repository with this root.
    Clone(PathBuf),
    /// An exercise's folder.
    Exercise(PathBuf),
}

impl Task {
    /// An order about a repository's `HEAD`.
    pub fn of_order(mut order: Order, repo: &Repo) -> Result<Self> {
        if !order.needs.is_empty() {
            return Err(EvalError::NotAlone(order.id));
        }
        let held_out = order
            .held_out
            .take()
            .ok_or_else(|| EvalError::NoJudge(order.id.clone()))?;
        Ok(Self {
            order,
            held_out: Some(held_out),
            code: Code::Clone(repo.root().into()),
        })
    }

    /// Each folder in Exercism's layout at or below this one, by path.
    pub fn exercises_in(folder: &Path) -> Result<Vec<Self>> {
        exercise::find(folder)
    }

    /// Its order's id.
    pub fn id(&self) -> &str {
        &self.order.id
    }

    /// Changes with its code and with the tests that judge it.
    pub(crate) fn version(&self, out: &Path) -> Result<[String; 2]> {
        let held_out = self.held_out.as_ref().map(|folder| digest_of(folder, out));
        Ok([self.code.version(out)?, held_out.unwrap_or_default()])
    }

    /// The repository under `out` that it is run in. One of an earlier version of the code is set
    /// aside, since it holds the runs of earlier trials.
    pub(crate) fn repository(&self, out: &Path) -> Result<Repo> {
        let root = match &self.code {
            Code::Clone(_) => out.join("repository"),
            Code::Exercise(_) => out.join("exercises").join(self.id()),
        };
        let version = self.code.version(out)?;
        let is_current = fs::read_to_string(root.join(VERSION_FILE)).is_ok_and(|it| it == version);
        if root.exists() && !is_current {
            let mut names = (1..).map(|number| root.with_added_extension(format!("old-{number}")));
            let aside = names
                .find(|it| !it.exists())
                .expect("there is no last number");
            fs::rename(&root, aside).map_err(EvalError::at(&root))?;
        }
        if !root.exists() {
            let unfinished = root.with_extension("unfinished");
            fs::remove_dir_all(&unfinished).ok_or_trace();
            fs::create_dir_all(&unfinished).map_err(EvalError::at(&unfinished))?;
            match &self.code {
                Code::Clone(source) => {
                    Repo::clone_into(source, &unfinished).map_err(EvalError::run)?
                }
                Code::Exercise(folder) => {
                    exercise::copy(folder, &unfinished)?;
                    Repo::create_from_files(&unfinished).map_err(EvalError::run)?;
                }
            }
            fs::write(unfinished.join(VERSION_FILE), version)
                .map_err(EvalError::at(&unfinished))?;
            fs::rename(&unfinished, &root).map_err(EvalError::at(&root))?;
        }
        Repo::open(&root).map_err(EvalError::run)
    }
}

impl Code {
    fn version(&self, out: &Path) -> Result<String> {
        match self {
            Self::Clone(root) => {
                let tree = Repo::open(root).and_then(|repo| repo.tree_of(repo.head()?));
                Ok(tree.map_err(EvalError::run)?.to_string())
            }
            Self::Exercise(folder) => Ok(digest_of(folder, out)),
        }
    }
}

/// Of the names and bytes of a folder's files. What cannot be read is refused when it is needed.
fn digest_of(folder: &Path, out: &Path) -> String {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let walk = walk.filter_entry(|it| it.file_name() != ".git" && it.path() != out);
    let files = walk.flatten().filter(|it| it.file_type().is_file());
    let lines = files.map(|file| {
        let content = Digest::of(&fs::read(file.path()).unwrap_or_default());
        format!("{content} {:?}\n", file.path().strip_prefix(folder).ok())
    });
    Digest::of(String::from_iter(lines).as_bytes()).to_string()
}
