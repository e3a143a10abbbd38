//! Finds the commit that `gate` and `run` start from, and says what to do if it holds no rules.

use std::fmt;

use ringfence_config::FILE_NAME;
use ringfence_project::ProjectError;
use ringfence_repo::{ObjectId, Repo};

use crate::error::CliError;

/// A commit of `HEAD`'s history.
pub(super) struct Base {
    pub(super) commit: ObjectId,
    /// The revision that it was found by.
    name: String,
}

impl Base {
    pub(super) fn head(repo: &Repo) -> Result<Self, CliError> {
        Ok(Self {
            commit: repo.head()?,
            name: "HEAD".into(),
        })
    }

    /// The merge base with the revision that is named, else with the default branch.
    pub(super) fn forked_from(repo: &Repo, named: Option<String>) -> Result<Self, CliError> {
        repo.head()?;
        let name = match named {
            Some(name) => name,
            None => repo.default_branch()?.ok_or_else(no_default_branch)?,
        };
        let commit = repo.fork_point(repo.resolve(&name)?)?.ok_or_else(|| {
            CliError::usage("cannot find the base")
                .cause(format_args!(
                    "HEAD and `{name}` have no commit in common here"
                ))
                .hint("in a shallow clone, run `git fetch --unshallow`")
        })?;
        Ok(Self { commit, name })
    }

    /// An error in opening the project under this commit's rules, as its user should see it.
    pub(super) fn explain(&self, error: ProjectError, repo: &Repo) -> CliError {
        match error {
            ProjectError::NoConfig(_) => CliError::usage("cannot load the configuration")
                .cause(format_args!("the base, {self}, has no {FILE_NAME}"))
                .hint(self.way_to_rules(repo)),
            error => error.into(),
        }
    }

    /// The next step, by how far the configuration has come on its way to the base.
    fn way_to_rules(&self, repo: &Repo) -> String {
        let is_in = |revision: &str| {
            let entry = repo
                .resolve(revision)
                .and_then(|it| repo.entry(it, FILE_NAME));
            matches!(entry, Ok(Some(_)))
        };
        let (name, meanwhile) = (&self.name, format!("`--config {FILE_NAME}`"));
        if let Some(local) = local_twin(name).filter(|local| is_in(local)) {
            format!("your {local} has it: push that, or pass `--base {local}`")
        } else if is_in("HEAD") {
            format!(
                "a change cannot bring its own rules: merge it into {name}, or pass {meanwhile}"
            )
        } else if repo.root().join(FILE_NAME).exists() {
            format!("{FILE_NAME} is not committed yet: commit it, or pass {meanwhile}")
        } else {
            "run `ringfence init`, and commit the file that it writes".into()
        }
    }
}

impl fmt::Display for Base {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.name, self.commit.short())
    }
}

/// The user's own branch for one of the remote's.
pub(super) fn local_twin(branch: &str) -> Option<&str> {
    branch.strip_prefix("origin/")
}

fn no_default_branch() -> CliError {
    CliError::usage("cannot tell which branch is the default")
        .cause("there is no origin/HEAD, main or master")
        .hint(
            "name the base with `--base REV`; a single-branch clone needs `git fetch` for it first",
        )
}
