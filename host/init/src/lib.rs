//! Proposes a first `ringfence.toml`, from what a project's own files say.

mod hooks;
mod project_files;
mod projects;
mod render;

use std::path::Path;

pub use hooks::{HOOKS_FILE, Hooks, LeftHook};

use project_files::ProjectFiles;

/// A configuration, and what its user should know about it.
#[derive(Debug)]
pub struct Proposal {
    /// The text of the file.
    pub text: String,
    /// What was recognised, such as "Python, tested by pytest".
    pub projects: Vec<String>,
    /// What became of pre-commit's hooks, if the project has any.
    pub hooks: Option<Hooks>,
    /// Where the configuration does less than one might expect.
    pub notes: Vec<String>,
}

/// One of the project's files could not be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {file}")]
pub struct InitError {
    /// Its path from the repository's root.
    pub file: String,
    /// Why not.
    #[source]
    pub cause: Box<dyn std::error::Error + Send + Sync>,
}

/// Looks at the working tree at `root`, and writes nothing.
pub fn propose(root: &Path) -> Result<Proposal, InitError> {
    let project_files = ProjectFiles::of(root);
    let projects = projects::recognise(&project_files)?;
    let migration = hooks::take_over(&project_files)?;
    let text = render::config(&projects, migration.as_ref());
    let mut notes: Vec<_> = projects
        .iter()
        .flat_map(|project| project.notes.clone())
        .collect();
    notes.extend(
        migration
            .iter()
            .flat_map(|migration| migration.notes.clone()),
    );
    Ok(Proposal {
        text,
        projects: projects.into_iter().map(|project| project.about).collect(),
        hooks: migration.map(|migration| migration.hooks),
        notes,
    })
}
