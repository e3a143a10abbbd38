//! Writes the configuration as a person would.

use std::collections::{BTreeMap, BTreeSet};

use toml::Value;

use crate::command::{Command, Role};
use crate::hooks::{HOOKS_FILE, HookMigration};
use crate::project_files::file_name;
use crate::projects::Survey;
use crate::reach;
use crate::services::Service;
use crate::shell::Variables;

const HEAD: &str = "\
# `ringfence gate` reads this file from the base commit, so a change cannot alter its own rules.
";

const SETUP: &str = "
# Runs on the base commit, and again when its lock files change. Only this command has network.
[commands.setup]
";

const NO_PROJECT: &str = "
# `ringfence check` needs no more than this. For `ringfence gate`, name the command that runs the tests:
#
# [commands.test]
# run = \"make test JUNIT=$RINGFENCE_OUT/junit.xml\"
# reports = { junit = \"junit.xml\" }
";

/// One of each kind, as the first command that needs it describes it.
pub(crate) fn services_of(commands: &[Command]) -> Vec<&Service> {
    let all = commands.iter().flat_map(|it| &it.services).rev();
    BTreeMap::from_iter(all.map(|it| (it.kind, it)))
        .into_values()
        .collect()
}

pub(crate) fn commands(survey: &Survey) -> String {
    let (mut text, services) = (String::from(HEAD), services_of(&survey.commands));
    let steps = survey
        .setup
        .iter()
        .cloned()
        .chain(services.iter().map(|it| it.setup()));
    let steps = Vec::from_iter(steps).join(" &&\n");
    if !steps.is_empty() {
        text += &[SETUP, &line("run", steps)].concat();
    }
    for (command, name) in survey.commands.iter().zip(names(&survey.commands)) {
        let (about, report) = match command.role {
            Role::Test(glob) => (
                "Runs in the jail, offline",
                format!("junit = {}", Value::from(glob)),
            ),
            Role::Browser => (
                "Its screenshots go into the brief",
                "junit = \"junit.xml\"".into(),
            ),
            Role::PlainTest => ("Runs in the jail, offline", String::new()),
            Role::Lint | Role::Types => ("Only its new findings block", "lint = \"-\"".into()),
            Role::Format => (
                "Its edits to changed files go into a worker's commit",
                String::new(),
            ),
        };
        text += &format!("\n# {}. {about}.\n[commands.{name}]\n", command.about);
        text.extend((!command.dir.is_empty()).then(|| line("dir", &*command.dir)));
        text.extend(
            reach::paths(command, survey.files, &survey.folders).map(|it| line("paths", it)),
        );
        text += &line("run", &*command.run);
        text.extend((!report.is_empty()).then(|| format!("reports = {{ {report} }}\n")));
        text.extend((command.role == Role::Format).then(|| line("fix", true)));
        let is_own = |it: &&&Service| command.services.iter().any(|own| own.kind == it.kind);
        let own = Vec::from_iter(services.iter().filter(is_own).map(|it| it.name()));
        text.extend((own.len() < services.len()).then(|| line("services", own)));
        text += &variables(&command.env);
    }
    for service in services {
        text += &format!(
            "\n# Starts afresh, on the jail's own loopback.\n[services.{}]\n",
            service.name()
        );
        text += &[
            line("run", service.run()),
            line("ready", service.ready()),
            variables(&service.variables()),
        ]
        .concat();
    }
    if !survey.commands.iter().any(Command::runs_tests) {
        text += NO_PROJECT;
    }
    text
}

/// Each is its role, with as much of its folder and its tool as tells it from the others.
fn names(commands: &[Command]) -> Vec<String> {
    let name = |command: &Command, detail: usize| {
        let role = match command.role {
            Role::Test(_) | Role::PlainTest => "test",
            Role::Browser => "test-browser",
            Role::Lint => "lint",
            Role::Types => "types",
            Role::Format => "format",
        };
        let folder = file_name(&command.dir);
        let details = [
            ["", ""],
            [folder, ""],
            [folder, command.id],
            [&command.dir, command.id],
        ][detail];
        let words = [role]
            .into_iter()
            .chain(details)
            .flat_map(|it| it.split(|it: char| !it.is_ascii_alphanumeric()));
        Vec::from_iter(words.filter(|it| !it.is_empty())).join("-")
    };
    let mut taken = BTreeSet::new();
    let unique = |(at, command): (usize, &Command)| {
        let is_unique = |detail: &usize| {
            commands
                .iter()
                .filter(|it| name(it, *detail) == name(command, *detail))
                .count()
                == 1
        };
        let found = name(command, (0..4).find(is_unique).unwrap_or(3));
        if taken.insert(found.clone()) {
            found
        } else {
            format!("{found}-{at}")
        }
    };
    commands.iter().enumerate().map(unique).collect()
}

pub(crate) fn checks(migration: &HookMigration) -> String {
    let (mut text, mut comment) = (String::new(), format!("# From {HOOKS_FILE}.\n"));
    for (id, check) in &migration.checks {
        text += "\n";
        if !check.exclude.is_empty() || check.settings.is_some() {
            text += &std::mem::take(&mut comment);
        }
        text += &format!("[checks.{id}]\n");
        text.extend((!check.exclude.is_empty()).then(|| line("exclude", check.exclude.clone())));
        text.extend(
            check
                .settings
                .iter()
                .map(|settings| format!("settings = {{ {settings} }}\n")),
        );
        if !check.off.is_empty() {
            text += &[
                "# The project's files do not keep these rules.\n",
                &line("off", check.off.clone()),
            ]
            .concat();
        }
    }
    text
}

fn variables(env: &Variables) -> String {
    let table = toml::Table::from_iter(
        env.iter()
            .map(|(name, value)| (name.clone(), value.as_str().into())),
    );
    if env.is_empty() {
        String::new()
    } else {
        line("env", table)
    }
}

fn line(key: &str, value: impl Into<Value>) -> String {
    format!("{key} = {}\n", value.into())
}
