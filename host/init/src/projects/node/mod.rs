//! JavaScript and TypeScript: installs with npm, pnpm, Yarn or Bun, and tests with Jest, Vitest, Node or Bun.

mod script;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Project, REPORT, REPORT_GLOB, unlocked};
use crate::InitError;
use crate::project_files::ProjectFiles;
use script::{Call, Tool, call, steps};

const JEST_JUNIT: &str = "jest-junit@16.0.0";
/// By default it names no file, and leaves out a file that fails to load.
const JEST_JUNIT_SETTINGS: [(&str, &str); 3] = [
    ("JEST_JUNIT_CLASSNAME", "{filepath}"),
    ("JEST_JUNIT_TITLE", "{title}"),
    ("JEST_JUNIT_REPORT_TEST_SUITE_ERRORS", "true"),
];

/// Programs whose arguments may name other scripts.
const SCRIPT_RUNNERS: [&str; 7] = [
    "bun",
    "npm",
    "pnpm",
    "yarn",
    "run-s",
    "run-p",
    "npm-run-all",
];
/// How many scripts may lead to one another.
const MAX_SCRIPTS: usize = 4;
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    scripts: BTreeMap<String, serde_json::Value>,
    dependencies: BTreeMap<String, IgnoredAny>,
    dev_dependencies: BTreeMap<String, IgnoredAny>,
    workspaces: Option<IgnoredAny>,
    package_manager: String,
}

pub(super) fn recognise(project_files: &ProjectFiles) -> Result<Option<Project>, InitError> {
    let Some(package) =
        project_files.parse("package.json", |text| serde_json::from_str::<Package>(text))?
    else {
        return Ok(None);
    };
    let mut project = Project {
        id: "node",
        report: REPORT_GLOB,
        ..Project::default()
    };
    project
        .setup
        .extend(install(project_files, &package, &mut project.notes)?);
    let script = package
        .script("test")
        .filter(|script| !script.contains("no test specified"));
    let call = match script {
        Some(script) => package
            .call_in(script, 0)
            .or_else(|| call(package.test_tool()?)),
        None => package
            .test_tool()
            .or_else(|| built_in_tool(project_files))
            .and_then(call),
    };
    let name = match call {
        Some(call) => call.fill_in(&package, &mut project),
        None if script.is_none() => return Ok(None),
        None => {
            (project.test, project.report) = ("npm test".into(), None);
            let note = "`npm test` runs none of Jest, Vitest, `node --test` and `bun test`, \
                so only its exit code is judged; have it write JUnit and name that in `reports`";
            project.notes.push(note.into());
            "its own script"
        }
    };
    project.about = format!("JavaScript, tested by {name}");
    Ok(Some(project))
}

/// The runtime's own test tool, if there are files for it.
fn built_in_tool(project_files: &ProjectFiles) -> Option<&'static str> {
    if has_bun(project_files) && project_files.paths().any(|path| path.contains(".test.")) {
        return Some("bun test");
    }
    let endings = [".test.js", ".test.mjs", ".test.cjs"];
    let is_test = |path: &str| endings.iter().any(|end| path.ends_with(end));
    project_files.paths().any(is_test).then_some("node --test")
}

fn has_bun(project_files: &ProjectFiles) -> bool {
    project_files.has("bun.lock") || project_files.has("bun.lockb")
}

fn install(
    project_files: &ProjectFiles,
    package: &Package,
    notes: &mut Vec<String>,
) -> Result<Option<String>, InitError> {
    Ok(Some(if project_files.has("pnpm-lock.yaml") {
        let lock = project_files.text("pnpm-lock.yaml")?.replace('\'', "");
        let oldest = [
            ("lockfileVersion: 5", "pnpm@7"),
            ("lockfileVersion: 6", "pnpm@8"),
        ];
        let fitting = oldest
            .iter()
            .find(|(format, _)| lock.starts_with(format))
            .map_or("pnpm@10", |(_, tool)| tool);
        format!(
            "npx --yes {} install --frozen-lockfile",
            package.stated("pnpm").unwrap_or(fitting.into())
        )
    } else if project_files.has("package-lock.json") || project_files.has("npm-shrinkwrap.json") {
        "npm ci".into()
    } else if has_bun(project_files) {
        format!("npx --yes {} install --frozen-lockfile", package.bun())
    } else if project_files.text("yarn.lock")?.contains("__metadata:") {
        "YARN_NODE_LINKER=node-modules npx --yes corepack yarn install --immutable".into()
    } else if project_files.has("yarn.lock") {
        "npx --yes yarn@1 install --frozen-lockfile".into()
    } else if package.dependencies.is_empty()
        && package.dev_dependencies.is_empty()
        && package.workspaces.is_none()
    {
        return Ok(None);
    } else {
        notes.push(unlocked("package-lock.json"));
        "npm install --no-package-lock".into()
    }))
}

impl Package {
    /// The tool with its version, if `packageManager` names it.
    fn stated(&self, tool: &str) -> Option<String> {
        let version = self.package_manager.split('+').next()?;
        version
            .starts_with(&format!("{tool}@"))
            .then(|| shell_words::quote(version).into())
    }

    /// The one that it depends on.
    fn test_tool(&self) -> Option<&'static str> {
        let is_installed = |tool: &&str| self.dev_dependencies.contains_key(*tool);
        ["vitest", "jest"].into_iter().find(is_installed)
    }

    fn bun(&self) -> String {
        self.stated("bun").unwrap_or("bun@1".into())
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.scripts.get(name)?.as_str()
    }

    /// The first step of the script, or of one that it runs, that starts a test tool.
    fn call_in(&self, script: &str, depth: usize) -> Option<Call> {
        steps(script).find_map(|step| {
            let mut words = step.split_whitespace();
            let runs_scripts = SCRIPT_RUNNERS.contains(&words.next()?) && depth < MAX_SCRIPTS;
            let mut scripts = words
                .filter(|_| runs_scripts)
                .filter_map(|name| self.script(name));
            scripts
                .find_map(|script| self.call_in(script, depth + 1))
                .or_else(|| call(step))
        })
    }
}

impl Call {
    /// Returns the tool's name.
    fn fill_in(self, package: &Package, project: &mut Project) -> &'static str {
        let Self {
            tool,
            start,
            arguments,
        } = self;
        match tool {
            Tool::Vitest => {
                project.test = format!(
                    "{start} run{arguments} --reporter=default --reporter=junit --outputFile.junit={REPORT}"
                );
                "Vitest"
            }
            Tool::Node => {
                let spec = "--test-reporter=spec --test-reporter-destination=stdout";
                project.test = format!(
                    "{start} {spec} --test-reporter=junit --test-reporter-destination={REPORT}{arguments}"
                );
                "node --test"
            }
            Tool::Bun => {
                project
                    .setup
                    .push(format!("npm install --prefix ~/bun {}", package.bun()));
                project.test =
                    format!("{start}{arguments} --reporter=junit --reporter-outfile={REPORT}");
                "bun test"
            }
            Tool::Jest => {
                project
                    .setup
                    .push(format!("npm install --prefix ~/junit {JEST_JUNIT}"));
                let reporters =
                    "--reporters=default --reporters=$HOME/junit/node_modules/jest-junit";
                project.test = format!(
                    "JEST_JUNIT_OUTPUT_DIR=$RINGFENCE_OUT {start}{arguments} --ci {reporters}"
                );
                project.env = &JEST_JUNIT_SETTINGS;
                "Jest"
            }
        }
    }
}
