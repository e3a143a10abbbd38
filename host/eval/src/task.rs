//! One task, and the repository that it is run in.

use std::fs;
use std::path::{Path, PathBuf};

use ringfence_config::Order;
use ringfence_repo::Repo;

use crate::{EvalError, Result, exercise};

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

    /// The repository under `out` that it is run in. One that is there is kept, so later trials get the same code.
    pub(crate) fn repository(&self, out: &Path) -> Result<Repo> {
        let root = match &self.code {
            Code::Clone(_) => out.join("repository"),
            Code::Exercise(_) => out.join("exercises").join(self.id()),
        };
        if !root.exists() {
            let unfinished = root.with_extension("unfinished");
            _ = fs::remove_dir_all(&unfinished);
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
            fs::rename(&unfinished, &root).map_err(EvalError::at(&root))?;
        }
        Repo::open(&root).map_err(EvalError::run)
    }
}
