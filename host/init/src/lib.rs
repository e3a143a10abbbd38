//! Proposes a first `ringfence.toml`, from what a project's own files say.

mod ci;
mod command;
mod compose;
mod expressions;
mod hooks;
mod image;
mod justfile;
mod makefile;
mod preparation;
mod project_files;
mod projects;
mod reach;
mod render;
mod services;
mod shell;
mod tasks;
mod tox;
mod versions;
mod worker;
mod workflow;

use std::collections::BTreeSet;
use std::path::Path;

pub use hooks::{HOOKS_FILE, Hooks, LeftHook};
pub use image::{ProposedContainer, usual_container};
pub use worker::Worker;

use ci::Ci;
use hooks::HookMigration;
use project_files::{ProjectFiles, join};
use projects::Survey;

/// The built-in rules that are a matter of form, each with the hooks of pre-commit that demand it.
const RULES_OF_FORM: [(&str, &str); 6] = [
    ("text/trailing-whitespace", "trailing-whitespace"),
    ("text/final-newline", "end-of-file-fixer"),
    ("text/mixed-line-endings", "mixed-line-ending"),
    ("text/bom", "byte-order-marker"),
    (
        "files/shebang-not-executable",
        "check-shebang-scripts-are-executable",
    ),
    (
        "files/executable-without-shebang",
        "check-executables-have-shebangs",
    ),
];

/// A configuration, and what its user should know about it.
pub struct Proposal {
    /// What was recognised, such as "Python, tested by pytest".
    pub projects: Vec<String>,
    /// The linters, type checkers and formatters that became commands.
    pub tools: Vec<String>,
    /// The names of the services.
    pub services: Vec<&'static str>,
    /// Where the configuration does less than one might expect.
    pub notes: Vec<String>,
    /// It depends on the user and not on the project, so the caller sets it.
    pub worker: Option<Worker>,
    /// It depends on the worker and on the machine, so the caller sets it.
    pub container: Option<ProposedContainer>,
    /// All of the file but those and its checks.
    commands: String,
    migration: HookMigration,
    has_hooks: bool,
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
    let (files, mut notes) = (ProjectFiles::of(root), Vec::new());
    let ci = Ci::of(&files, &mut notes);
    let survey = Survey::of(&files, &ci)?;
    let migration = hooks::take_over(&files).unwrap_or_else(|error| {
        let cause = error.cause.to_string();
        let cause = cause
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        notes.push(format!(
            "no hook was taken over, since {HOOKS_FILE} cannot be read: {cause}"
        ));
        None
    });
    notes.extend(
        survey
            .notes
            .iter()
            .chain(migration.iter().flat_map(|it| &it.notes))
            .cloned(),
    );
    let (tests, tools): (Vec<_>, Vec<_>) = survey.commands.iter().partition(|it| it.runs_tests());
    let folders = BTreeSet::from_iter(tests.iter().map(|it| it.dir.as_str()).chain([""]));
    let settings = folders
        .iter()
        .flat_map(|dir| [".env", ".env.test", ".env.local"].map(|name| join(dir, name)));
    if let Some(path) = settings.into_iter().find(|path| files.ignores(path)) {
        notes.push(format!("git ignores {path}, so tests lack it; if they need it, add `copy = [{path:?}]` under [jail]"));
    }
    let services = render::services_of(&survey.commands);
    let about = |it: &&command::Command| match it.dir.as_str() {
        "" => it.about.clone(),
        dir => format!("{}, in {dir}", it.about),
    };
    Ok(Proposal {
        projects: tests.iter().map(about).collect(),
        tools: Vec::from_iter(BTreeSet::from_iter(tools.iter().map(|it| it.about.clone()))),
        services: services.iter().map(|it| it.kind.name()).collect(),
        notes,
        worker: None,
        container: None,
        commands: render::commands(&survey),
        has_hooks: migration.is_some(),
        migration: migration.unwrap_or_default(),
    })
}

impl Proposal {
    /// The text of the file.
    pub fn text(&self) -> String {
        self.commands.clone()
            + &self.worker.map(Worker::tables).unwrap_or_default()
            + &self
                .container
                .as_ref()
                .map(ProposedContainer::table)
                .unwrap_or_default()
            + &render::checks(&self.migration)
    }

    /// What became of pre-commit's hooks, if the project has any.
    pub fn hooks(&self) -> Option<&Hooks> {
        self.has_hooks.then_some(&self.migration.hooks)
    }

    /// Leaves to pre-commit the hooks whose work this finding's rule, or this inconclusive check's
    /// id, shows not to be done.
    pub fn give_back(&mut self, rule: &str, reason: &str) {
        self.migration.give_back(rule, reason);
    }

    /// Turns off the rules of form among those that the project's files break, unless a hook of
    /// its own demands them. Returns those.
    pub fn turn_off(&mut self, broken: &BTreeSet<&str>) -> Vec<&'static str> {
        let taken = &self.migration.hooks.taken;
        let unkept = RULES_OF_FORM.iter().filter(|(rule, hook)| {
            broken.contains(rule) && !taken.iter().any(|it| it.contains(hook))
        });
        let unkept = Vec::from_iter(unkept.map(|(rule, _)| *rule));
        for (check, rule) in unkept.iter().filter_map(|it| it.split_once('/')) {
            self.migration
                .checks
                .entry(check)
                .or_default()
                .off
                .push(rule);
        }
        unkept
    }
}
