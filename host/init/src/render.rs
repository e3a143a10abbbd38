//! Writes the configuration as a person would.

use toml::Value;

use crate::hooks::{HOOKS_FILE, HookMigration};
use crate::projects::Project;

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

pub(crate) fn config(projects: &[Project], migration: Option<&HookMigration>) -> String {
    let mut text = String::from(HEAD);
    let steps: Vec<_> = projects
        .iter()
        .flat_map(|project| project.setup.iter().map(String::as_str))
        .collect();
    if !steps.is_empty() {
        text += SETUP;
        text += &run(&steps.join(" &&\n"));
    }
    for project in projects {
        let suffix = if projects.len() > 1 {
            format!("-{}", project.id)
        } else {
            String::new()
        };
        text += &format!(
            "\n# {}. Runs in the jail, offline.\n[commands.test{suffix}]\n",
            project.about
        );
        text += &run(&project.test);
        text.extend(
            project
                .report
                .map(|glob| format!("reports = {{ junit = {} }}\n", Value::from(glob))),
        );
        if !project.env.is_empty() {
            let pairs: Vec<_> = project
                .env
                .iter()
                .map(|&(name, value)| format!("{name} = {}", Value::from(value)))
                .collect();
            text += &format!("env = {{ {} }}\n", pairs.join(", "));
        }
    }
    if projects.is_empty() {
        text += NO_PROJECT;
    }
    let mut comment = format!("# From {HOOKS_FILE}.\n");
    for (id, check) in migration.iter().flat_map(|migration| &migration.checks) {
        text += &format!("\n{}[checks.{id}]\n", std::mem::take(&mut comment));
        if !check.exclude.is_empty() {
            text += &format!("exclude = {}\n", Value::from(check.exclude.clone()));
        }
        text.extend(
            check
                .settings
                .iter()
                .map(|settings| format!("settings = {{ {settings} }}\n")),
        );
    }
    text
}

fn run(script: &str) -> String {
    format!("run = {}\n", Value::from(script))
}
