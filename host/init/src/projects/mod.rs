//! Finds the repository's projects, and knows how each installs, tests and lints.

mod cargo;
mod go;
mod node;
mod others;
mod python;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use crate::InitError;
use crate::ci::Ci;
use crate::command::Command;
use crate::project_files::{ProjectFiles, file_name, is_within};
use crate::shell::elsewhere;
use crate::versions::Runtime;

/// A manifest in or below such a folder is data, or a sample for others.
const NO_PROJECTS: [&str; 16] = [
    "__fixtures__",
    "benches",
    "benchmarks",
    "example",
    "examples",
    "fixture",
    "fixtures",
    "fuzz",
    "playground",
    "samples",
    "template",
    "templates",
    "test-data",
    "testdata",
    "third_party",
    "vendor",
];
const MAX_DEPTH: usize = 4;

/// The most folders that one note names.
const NAMED: usize = 8;

/// What has been found so far.
pub(crate) struct Survey<'a> {
    pub files: &'a ProjectFiles<'a>,
    ci: &'a Ci,
    /// Scripts for the repository's root.
    pub setup: Vec<String>,
    pub commands: Vec<Command>,
    /// The folder of each project, whether or not it has a command.
    pub folders: BTreeSet<String>,
    pub notes: Vec<String>,
    /// The folders of packages whose build another project's tests need, as pages need their scripts.
    assets: BTreeSet<String>,
    /// For each runtime that projects share, the oldest release that serves, and the place of its step in `setup`.
    shared_runtimes: BTreeMap<&'static str, (u32, usize)>,
}

impl<'a> Survey<'a> {
    pub(crate) fn of(files: &'a ProjectFiles, ci: &'a Ci) -> Result<Self, InitError> {
        let mut survey = Self {
            files,
            ci,
            setup: Vec::new(),
            commands: Vec::new(),
            folders: BTreeSet::new(),
            notes: Vec::new(),
            assets: BTreeSet::new(),
            shared_runtimes: BTreeMap::new(),
        };
        cargo::add(&mut survey)?;
        python::add(&mut survey)?;
        node::add(&mut survey)?;
        go::add(&mut survey)?;
        others::add(&mut survey)?;
        let is_tested = |dir: &&String| {
            survey
                .commands
                .iter()
                .any(|it| it.runs_tests() && is_within(&it.dir, dir))
        };
        let untested = Vec::from_iter(
            survey
                .folders
                .iter()
                .filter(|it| !it.is_empty() && !is_tested(it))
                .cloned(),
        );
        if !untested.is_empty() {
            let more = if untested.len() > NAMED {
                ", and more"
            } else {
                ""
            };
            let named = untested[..untested.len().min(NAMED)].join(", ");
            survey.notes.push(format!(
                "these have no test command of their own: {named}{more}"
            ));
        }
        Ok(survey)
    }

    /// The folders that have a file with one of these names, each before those below it.
    fn folders_with(&self, names: &[&str]) -> Vec<ProjectFiles<'a>> {
        let found = self
            .files
            .paths()
            .filter(|path| names.contains(&file_name(path)));
        let dirs =
            BTreeSet::from_iter(found.map(|path| path.rsplit_once('/').map_or("", |(dir, _)| dir)));
        let is_a_project = |dir: &&str| {
            let parts = Vec::from_iter(dir.split_terminator('/'));
            let is_in_tests = parts
                .iter()
                .rev()
                .skip(1)
                .any(|it| ["test", "tests", "__tests__"].contains(it))
                && !dir.ends_with("e2e");
            parts.len() <= MAX_DEPTH
                && !is_in_tests
                && !parts
                    .iter()
                    .any(|it| NO_PROJECTS.contains(it) || it.starts_with(['.', '{']))
        };
        dirs.into_iter()
            .filter(is_a_project)
            .map(|dir| self.files.at(dir))
            .collect()
    }

    /// As [`folders_with`](Self::folders_with), without those that lie below another.
    fn topmost_with(&self, names: &[&str]) -> Vec<ProjectFiles<'a>> {
        let all = self.folders_with(names);
        let is_topmost = |it: &&ProjectFiles| {
            !all.iter()
                .any(|other| other.dir != it.dir && is_within(&it.dir, &other.dir))
        };
        all.iter().filter(is_topmost).cloned().collect()
    }

    /// Adds a step to setup, unless it has that one.
    fn install(&mut self, dir: &str, script: &str) {
        let script = elsewhere("", dir, script);
        if !self.setup.contains(&script) {
            self.setup.push(script);
        }
    }

    /// Has setup fetch the version that the project in this folder states. Where all must share one, it is the newest.
    fn install_runtime(&mut self, runtime: &Runtime, files: &ProjectFiles, demand: &str) {
        let Some((oldest, step)) = runtime.setup(files, self.ci, demand) else {
            return;
        };
        let shared = runtime.shared_as();
        match shared.and_then(|it| self.shared_runtimes.get_mut(it)) {
            Some((release, at)) if oldest > *release => {
                (*release, self.setup[*at]) = (oldest, step)
            }
            Some(_) => {}
            None => {
                self.shared_runtimes
                    .extend(shared.map(|it| (it, (oldest, self.setup.len()))));
                self.setup.push(step);
            }
        }
    }

    fn note_unlocked(&mut self, dir: &str, lock: &str) {
        let place = if dir.is_empty() {
            String::new()
        } else {
            format!(" in {dir}")
        };
        (self.notes).push(format!(
            "no {lock} is committed{place}, so setup installs whichever versions are newest"
        ));
    }
}

/// The folders that `start` uses, directly or not. `uses` gives those of one.
fn used_by(start: &str, uses: impl Fn(&str) -> Vec<String>) -> Vec<String> {
    fn visit(
        dir: &str,
        uses: &dyn Fn(&str) -> Vec<String>,
        seen: &mut BTreeSet<String>,
        order: &mut Vec<String>,
    ) {
        for used in uses(dir) {
            if seen.insert(used.clone()) {
                visit(&used, uses, seen, order);
                order.push(used);
            }
        }
    }
    // Each follows those that it uses, which is the order in which to build them.
    let mut order = Vec::new();
    visit(
        start,
        &uses,
        &mut BTreeSet::from([start.into()]),
        &mut order,
    );
    order
}

/// The files of a project that are not in one of the `others` below it.
fn own_files<'f>(
    files: &'f ProjectFiles,
    others: &[ProjectFiles],
) -> impl Iterator<Item = &'f str> + use<'f> {
    let below = others
        .iter()
        .filter(|it| it.dir != files.dir && is_within(&it.dir, &files.dir));
    let below = Vec::from_iter(
        below.map(|it| it.dir[files.dir.len()..].trim_start_matches('/').to_owned()),
    );
    let is_a_sample = |path: &str| {
        path.split('/')
            .rev()
            .skip(1)
            .any(|it| NO_PROJECTS.contains(&it))
    };
    (files.paths())
        .filter(move |path| !is_a_sample(path) && !below.iter().any(|dir| is_within(path, dir)))
}

/// Whether a workspace's patterns for its members name this folder, which is given from the workspace's own.
fn is_member(patterns: &[String], dir: &str) -> bool {
    let matches = |pattern: &str| {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        let glob = globset::GlobBuilder::new(pattern)
            .literal_separator(true)
            .build();
        glob.is_ok_and(|it| it.compile_matcher().is_match(dir.trim_end_matches('/')))
    };
    let (left_out, taken): (Vec<_>, Vec<_>) = patterns.iter().partition(|it| it.starts_with('!'));
    taken.iter().any(|it| matches(it)) && !left_out.iter().any(|it| matches(&it[1..]))
}

/// The strings of a list in TOML.
fn strings(list: Option<&toml::Value>) -> Vec<String> {
    let items = list.and_then(toml::Value::as_array).into_iter().flatten();
    items.filter_map(|it| Some(it.as_str()?.into())).collect()
}
