//! The linters, type checkers and formatter that a package's own scripts run.

use super::Member;
use super::script::variables;
use crate::command::{Command, Role};
use crate::project_files::is_within;
use crate::shell::{arguments_without, words};

/// Where they are started, those that change no file first.
const SCRIPTS: [&str; 16] = [
    "lint:check",
    "lint",
    "lint:js",
    "lint:eslint",
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "test:types",
    "types",
    "tsc",
    "check",
    "format:check",
    "prettier:check",
    "format",
    "prettier",
];

/// How options start that change files, or what is printed.
const DROPPED: [&str; 15] = [
    "--output-file",
    "--fix",
    "--write",
    "--apply",
    "--unsafe",
    "--cache",
    "--format",
    "--reporter",
    "--pretty",
    "--watch",
    "--check",
    "--list-different",
    "--color",
    "-l",
    "-w",
];
const VALUED: [&str; 6] = [
    "--output-file",
    "--cache-location",
    "--cache-strategy",
    "--format",
    "--reporter",
    "--pretty",
];

/// A program, its role, and the options that make it print a finding on each line or, for a formatter, write.
const TOOLS: [(&str, Role, &str); 7] = [
    ("eslint", Role::Lint, ""),
    ("oxlint", Role::Lint, " --format=unix"),
    (
        "biome",
        Role::Lint,
        " --reporter=github --max-diagnostics=none",
    ),
    ("tsc", Role::Types, " --pretty false"),
    ("tsgo", Role::Types, " --pretty false"),
    ("vue-tsc", Role::Types, " --pretty false"),
    ("prettier", Role::Format, " --write"),
];

/// `known` are those of the packages before it. A linter or formatter above a package covers that too.
pub(super) fn of(member: &Member, known: &[Command]) -> Vec<Command> {
    let (package, mut commands) = (member.package, Vec::<Command>::new());
    let mut steps = Vec::from_iter(
        SCRIPTS
            .iter()
            .flat_map(|name| package.steps(name))
            .map(|(_, step)| step),
    );
    // A build that checks the types first.
    let checks_types = |step: &&str| {
        step.contains("tsc")
            && (step.contains("--noEmit")
                || package
                    .script("build")
                    .is_some_and(|it| it.contains("vite build")))
    };
    steps.extend(
        package
            .steps("build")
            .into_iter()
            .map(|(_, step)| step)
            .filter(checks_types),
    );
    for step in steps {
        let words = Vec::from_iter(words(step).into_iter().map(String::from));
        let found = words
            .iter()
            .enumerate()
            .find_map(|(at, word)| Some((at, TOOLS.iter().find(|(name, ..)| word == name)?)));
        let Some((at, &(name, role, options))) = found else {
            continue;
        };
        let is_covered = role != Role::Types
            && known.iter().any(|it| {
                it.id == name && is_within(package.dir(), &it.dir) && it.run.contains(" .")
            });
        if is_covered
            || commands.iter().any(|it| it.id == name)
            || words[..at]
                .iter()
                .any(|it| it.starts_with('-') || it == "turbo")
        {
            continue;
        }
        let options = if name == "biome" && has_old_biome(member) {
            ""
        } else {
            options
        };
        let run = format!(
            "{}{}{name}{}{options}",
            variables(&words[..at]),
            member.bin(),
            arguments_without(&words[at + 1..], &DROPPED, &VALUED)
        );
        let mut command = member.command(vec![run.clone()]);
        if role == Role::Format {
            command.run = member.path() + &run;
        }
        commands.push(command.tool(role, name, command.run.clone()));
    }
    commands
}

/// Before 1.9, Biome refuses the options that it gets here.
fn has_old_biome(member: &Member) -> bool {
    let packages = [member.package, member.workspace.root()];
    let mut all = packages.iter().flat_map(|it| it.dependencies());
    let version = all
        .find(|(name, _)| *name == "@biomejs/biome")
        .and_then(|(_, it)| it.as_str());
    let version = version.unwrap_or_default().trim_start_matches(['^', '~']);
    version.starts_with("1.") && !version.starts_with("1.9")
}
