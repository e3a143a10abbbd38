//! The linters, type checkers and formatters that a Python project uses.

use super::install::{Installer, Manifest};
use crate::InitError;
use crate::command::{Command, Role};
use crate::hooks::HOOKS_FILE;
use crate::project_files::ProjectFiles;
use crate::projects::Survey;
use crate::shell::arguments_without;

/// How options start that change files, or what is printed.
const DROPPED: [&str; 13] = [
    "--statistics",
    "--count",
    "--show-",
    "--fix",
    "--unsafe-fixes",
    "--check",
    "--diff",
    "--output",
    "--format",
    "--pretty",
    "--exit-",
    "--install-types",
    "--non-interactive",
];

/// How a project starts a tool, its pre-commit hook, its role, and the options that it gets here.
const TOOLS: [(&str, &str, Role, &str); 6] = [
    (
        "ruff check",
        "ruff",
        Role::Lint,
        " --no-fix --output-format concise",
    ),
    ("flake8", "flake8", Role::Lint, " --extend-exclude .venv"),
    ("mypy", "", Role::Types, " --no-pretty"),
    ("ty check", "", Role::Types, " --output-format concise"),
    ("ruff format", "ruff-format", Role::Format, ""),
    ("black", "black", Role::Format, ""),
];

/// The `.venv` is in the folder `home`, and `bin` is the way to its programs.
pub(super) fn of(
    survey: &mut Survey,
    test: &Command,
    (home, installer): (&str, Installer),
    bin: &str,
) -> Result<Vec<Command>, InitError> {
    let (files, ci) = (survey.files.at(&test.dir), survey.ci);
    let hooks = survey.files.text(HOOKS_FILE)?;
    let hooks = Vec::from_iter(
        hooks
            .lines()
            .filter_map(|it| Some(it.split_once("id: ")?.1.trim().trim_end_matches("-check"))),
    );
    let has_ruff = |it: ProjectFiles| {
        it.has_any(&["ruff.toml", ".ruff.toml"])
            || Manifest::of(&it).is_ok_and(|it| it.at(&["tool", "ruff"]).is_some())
    };
    let mut commands = Vec::new();
    for (start, hook, role, options) in TOOLS {
        let (program, length) = (
            start.split(' ').next().unwrap_or(start),
            start.split(' ').count(),
        );
        let step = ci.find_in(&test.dir, |it| it.starts(start));
        if step.is_none()
            && !hooks.contains(&hook)
            && !(hook == "ruff" && files.upwards().any(has_ruff))
        {
            continue;
        }
        // Two formatters would undo each other's work.
        if role == Role::Format && commands.iter().any(|it: &Command| it.role == role) {
            continue;
        }
        let given = step.map(|it| {
            arguments_without(
                &it.step.words[length..],
                &DROPPED,
                &["--output-format", "--format"],
            )
        });
        let given = given
            .filter(|it| !it.is_empty() || program == "mypy")
            .unwrap_or(" .".into());
        survey.install(
            home,
            &format!(
                "(test -x .venv/bin/{program} || {} {program})",
                installer.add
            ),
        );
        commands.push(test.tool(role, program, format!("{bin}/{start}{given}{options}")));
    }
    Ok(commands)
}
