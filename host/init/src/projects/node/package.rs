//! One `package.json`, and what its scripts run.

use serde_json::Value;

use crate::InitError;
use crate::project_files::{ProjectFiles, join};
use crate::shell;

/// Programs whose arguments may name other scripts.
const SCRIPT_RUNNERS: [&str; 8] = [
    "bun",
    "npm",
    "pnpm",
    "yarn",
    "run-s",
    "run-p",
    "npm-run-all",
    "nr",
];
/// With one of these, such a program runs the scripts of other packages.
const ELSEWHERE: [&str; 10] = [
    "-r",
    "--recursive",
    "--filter",
    "-F",
    "-C",
    "--prefix",
    "--cwd",
    "--workspace",
    "workspace",
    "-w",
];
/// How many scripts may lead to one another.
const MAX_SCRIPTS: usize = 4;

pub(super) struct Package<'a> {
    pub files: ProjectFiles<'a>,
    /// Null for a project of Nx's that has none.
    pub json: Value,
}

impl<'a> Package<'a> {
    pub(super) fn read(files: ProjectFiles<'a>) -> Result<Self, InitError> {
        let json = files.parse("package.json", |text| serde_json::from_str(text))?;
        Ok(Self {
            files,
            json: json.unwrap_or_default(),
        })
    }

    pub(super) fn dir(&self) -> &str {
        &self.files.dir
    }

    /// Each with its version.
    pub(super) fn dependencies(&self) -> impl Iterator<Item = (&String, &Value)> {
        let lists = ["dependencies", "devDependencies", "peerDependencies"]
            .map(|it| self.json[it].as_object());
        lists.into_iter().flatten().flatten()
    }

    pub(super) fn needs(&self, name: &str) -> bool {
        self.dependencies().any(|(own, _)| own == name)
    }

    pub(super) fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name]
            .as_str()
            .filter(|it| !it.contains("no test specified"))
    }

    pub(super) fn script_names(&self) -> impl Iterator<Item = &str> {
        let scripts = self.json["scripts"].as_object().into_iter().flatten();
        scripts.map(|(name, _)| name.as_str())
    }

    /// The commands of a script, with those of the scripts that it runs in their place. Each has the name of its own script.
    pub(super) fn steps<'s>(&'s self, name: &'s str) -> Vec<(&'s str, &'s str)> {
        self.steps_within(name, MAX_SCRIPTS)
    }

    fn steps_within<'s>(&'s self, name: &'s str, depth: usize) -> Vec<(&'s str, &'s str)> {
        let expand = |step: &'s str| {
            let words = shell::words(step);
            let is_own = !words.iter().any(|word| {
                ELSEWHERE
                    .iter()
                    .any(|it| word.trim_end_matches('s').split('=').next() == Some(it))
            });
            let runner = words.iter().position(|it| SCRIPT_RUNNERS.contains(it));
            let named = runner
                .filter(|_| depth > 0 && is_own && !step.contains("bun test"))
                .map_or(&[][..], |at| &words[at + 1..]);
            let inner =
                Vec::from_iter(named.iter().flat_map(|it| self.steps_within(it, depth - 1)));
            if inner.is_empty() {
                vec![(name, step.trim())]
            } else {
                inner
            }
        };
        shell::commands(self.script(name).unwrap_or_default())
            // What follows is another package's.
            .take_while(|it| !it.trim_start_matches([' ', '(']).starts_with("cd "))
            .flat_map(expand)
            .collect()
    }

    /// Whether those who import it get files that only its build makes.
    pub(super) fn needs_building(&self) -> bool {
        fn first_file(entry: &Value) -> Option<&str> {
            let at_run_time = || {
                ["node", ".", "import", "default", "require"]
                    .iter()
                    .find_map(|it| first_file(entry.get(it)?))
            };
            entry
                .as_str()
                .or_else(at_run_time)
                .or_else(|| entry.as_object()?.values().find_map(first_file))
        }
        let entry = first_file(&self.json["exports"]).or(self.json["main"].as_str());
        let top = entry
            .map(|it| join("", it))
            .and_then(|it| Some(it.split_once('/')?.0.to_owned() + "/"));
        self.script("build").is_some()
            && top.is_some_and(|top| !self.files.paths().any(|it| it.starts_with(&top)))
    }
}
